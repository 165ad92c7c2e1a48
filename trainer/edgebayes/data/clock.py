"""A sample rate, and the gaps, from the time of each instant."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from edgebayes_runtime import Array

from .recording import Gap

_UNITS = {
    1e-9: r"ns|nsec|nanos\w*",
    1e-6: r"[uµμ]s(ec)?|micros\w*|微秒",
    1e-3: r"ms(ec)?|millis\w*|毫秒",
    1.0: r"s|secs?|seconds?|秒",
    60.0: r"mins?|minutes?|分钟?",
    3600.0: r"h|hrs?|hours?|小时",
    86400.0: r"days?",
}
_UNSTATED_UNITS = (1e-9, 1e-6, 1e-3, 1.0)
UNIT_NAMES = {1e-9: "nanoseconds", 1e-6: "microseconds", 1e-3: "milliseconds", 1.0: "seconds"}
UNIT_NAMES[86400.0] = "days"
_TIME_NAME = re.compile(
    r"time|\bzeit|\btemps\b|tiempo|时间|時間|时刻|^(t|ts|epoch|elapsed|x value|date)\b|"
    r"^(micro|milli|nano)?s(ec(ond)?s?)?$|^[mu]s$"
)
_SPAN = 256  # ticks over which a clock's jitter evens out
_DAY_S = 86400
_EXCEL_DAYS = (36_526, 73_051)  # the years 2000 to 2099
_SENSOR_RATES = (10, 60_000)  # Hz


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def is_time_name(name: str) -> bool:
    return bool(_TIME_NAME.search(_words(name)))


def stated_unit(*texts: str) -> float | None:
    """In seconds, from a column's name or its cell in a row of units."""
    words = _words(re.sub(r"(?i)of.day|\w+(:\w+)+", "", " ".join(texts))).split()  # nor h:min:s
    found = (u for u, names in _UNITS.items() if any(re.fullmatch(names, word) for word in words))
    return next(found, None)


class Clock(NamedTuple):
    """All in the clock's own unit."""

    first: float
    period: float  # NaN if it does not advance
    doubt: float  # of the period, as a share of it
    gaps: list[tuple[int, float]]

    def rate(self, unit: float) -> float:
        """The roundest figure that the clock allows."""
        exact = 1 / (self.period * unit)
        figures = (float(f"{exact:.{digits}g}") for digits in range(1, 8))
        return next((one for one in figures if abs(one / exact - 1) <= self.doubt), exact)

    def likely_units(self, name: str, expected: Iterable[float | None]) -> list[float]:
        """Of a clock that states none. More than one is an open question."""
        for rate in filter(None, expected):
            if fitting := [
                unit for unit in _UNSTATED_UNITS if abs(self.rate(unit) / rate - 1) < 0.05
            ]:
                return fitting
        if since_1970 := [unit for unit in _UNSTATED_UNITS if 1e9 < self.first * unit < 4e9]:
            return since_1970
        lowest, highest = _SENSOR_RATES
        if _EXCEL_DAYS[0] < self.first < _EXCEL_DAYS[1] and self.rate(1) > highest:
            return [_DAY_S]
        units = [unit for unit in (1e-3, 1e-6) if lowest <= self.rate(unit) <= highest]
        if name.lower() == "timestamp" and 1e-3 in units and self.rate(1e-3) < 50_000:
            return [1e-3]  # Edge Impulse's
        if self.rate(1) > 1 or not units:
            units.insert(0, 1.0)
        return units

    def gaps_s(self, unit: float) -> list[Gap]:
        return [Gap(instant, max(lost, 0) * unit) for instant, lost in self.gaps]


def _find_gaps(instants: Array, times: Array) -> tuple[Array, float]:
    """Which steps between ticks are gaps, and by how much the others vary."""
    counts, steps = np.diff(instants), np.diff(times)
    period = np.median((steps / counts)[:4096])
    if np.mean(np.abs(steps - counts * period) < 0.02 * period) > 0.9:
        excess = np.abs(steps - counts * period)
        is_gap = excess > 0.6 * period
        return np.flatnonzero(is_gap), float(excess[~is_gap].max())
    # A coarse or a jittery clock: only a delay that is never made up for is a gap.
    span = max(min(_SPAN, len(steps) // 4), 1)
    period = np.median((times[span:] - times[:-span]) / (instants[span:] - instants[:-span]))
    lag = times - times[0] - (instants - instants[0]) * period
    excess = np.abs(np.diff(lag))
    jitter, bursts = np.quantile(excess, [0.9, 0.99], method="lower")
    least = 0.6 * abs(period) + jitter
    # Near an end there is no time to see a burst made up for.
    is_inside = np.abs(np.arange(len(steps)) - len(steps) / 2) < len(steps) / 2 - span
    candidates = np.flatnonzero((excess > least) & (is_inside | (excess >= 1.5 * bursts)))
    is_gap = np.zeros(len(steps), bool)
    for at in candidates[np.argsort(-excess[candidates])].tolist():
        change = lag[at + 1 :][:span].min() - lag[max(at + 1 - span, 0) : at + 1].min()
        if abs(change) > max(least, excess[at] / 2):
            is_gap[at] = True
            lag[at + 1 :] -= change
    return np.flatnonzero(is_gap), float(excess[~is_gap].max(initial=0))


def read_clock(blocks: Iterable[Array], is_time_of_day: bool = False) -> Clock:
    """A tick is an instant whose time differs from that of the one before."""
    ticks: tuple[Array, Array] = np.zeros(0, int), np.zeros(0)
    seen, first, elapsed, counted, jitter, days = 0, math.nan, 0.0, 0, 0.0, 0
    gaps: list[tuple[int, int, float]] = []
    for block in blocks:
        instants = np.concatenate([ticks[0], np.arange(seen, seen + len(block))])
        times = np.concatenate([ticks[1], block + days * _DAY_S])
        seen += len(block)
        if not (is_known := np.isfinite(times)).all():
            instants, times = instants[is_known], times[is_known]
        if is_time_of_day and (is_midnight := np.diff(times) < -_DAY_S / 24).any():
            times[1:] += _DAY_S * np.cumsum(is_midnight)
            days += int(is_midnight.sum())
        if not (is_tick := np.diff(times, prepend=np.nan) != 0).all():
            is_tick[0] = len(ticks[0]) or is_tick.sum() < 3  # the first tick began before the file
            instants, times = instants[is_tick], times[is_tick]
        ticks = instants[-1:], times[-1:]
        if len(times) < 2:
            continue
        first = float(times[0]) if math.isnan(first) else first
        found, varies = _find_gaps(instants, times)
        counts, steps = instants[found + 1] - instants[found], times[found + 1] - times[found]
        gaps += zip(instants[found + 1].tolist(), counts.tolist(), steps.tolist(), strict=True)
        elapsed += float(times[-1] - times[0] - steps.sum())
        counted += int(instants[-1] - instants[0] - counts.sum())
        jitter = max(jitter, varies)
    if not elapsed > 0 < counted:
        return Clock(first, math.nan, 0, [])
    period = elapsed / counted
    doubt = min(max(1.5 * jitter * math.sqrt(len(gaps) + 1) / elapsed, 1e-6), 0.02)
    return Clock(first, period, doubt, [(at, step - count * period) for at, count, step in gaps])
