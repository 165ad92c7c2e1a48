"""Numbers in rows and columns as signals: which columns keep the time, and which are samples."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from edgebayes_runtime import Array, InputError

from .clock import UNIT_NAMES, Clock, is_time_name, read_clock, stated_unit
from .reading import Reading
from .recording import Gap, Signals, listed

MOST_SIGNALS = 15  # side by side; more could be a window a line
_SMALL_GAP = 4.5  # samples, which a window may span
_JUDGED_ROWS = 4096
_FEWEST_JUDGED_ROWS = 8


@dataclass(frozen=True)
class Time:
    """Where a file keeps it."""

    name: str
    columns: list[int]
    weights: list[float]  # of each column
    unit: float | None  # in seconds
    is_time_of_day: bool = False

    def of(self, block: Array) -> Array:
        return np.asarray(block[:, self.columns].astype(float, copy=False).dot(self.weights))

    def read(self, blocks: Iterable[Array]) -> Clock:
        return read_clock(map(self.of, blocks), self.is_time_of_day)


def _rises(values: Array, falls: float = 0.02) -> bool:
    """But for a few restarts. A signal falls as often as it rises."""
    steps = np.diff(values[np.isfinite(values)])
    return len(steps) >= _FEWEST_JUDGED_ROWS and bool(np.mean(steps < 0) < falls)


def _is_steady(values: Array) -> bool:
    """Unlike a slow signal, which also falls seldom."""
    parts = np.diff(values[np.linspace(0, len(values) - 1, 9).astype(int)])
    return bool(np.ptp(parts[np.argsort(parts)[1:-2]]) <= 0.3 * np.median(parts) > 0)


def _split_time(rows: Array, leading: int) -> Time | None:
    """Hours, minutes and seconds in a column each, and perhaps a fourth for their fraction."""
    for at in range(leading - 2):
        parts = rows[:, at : min(at + 4, leading)]
        if (parts[:, :3] % 1 == 0).all() and (parts[:, :3] < (24, 60, 61)).all():
            weights = [3600, 60, 1, 1e-6 if parts[:, -1].max() >= 1000 else 1e-3][: parts.shape[1]]
            time = Time("the clock", list(range(at, at + len(weights))), weights, 1.0, True)
            if at + len(weights) == leading and _rises(time.of(rows)):
                return time
    return None


def find_time(
    opening: Array,
    names: Sequence[str],
    are_named: bool,
    units: Sequence[str] = (),
    clocks: Collection[int] = (),
) -> tuple[Time | None, set[int]]:
    """The time of each row, and all the columns that are clocks or counters. `clocks` are known
    to hold dates or times of day."""
    rows = opening[:_JUDGED_ROWS]
    rows = np.where(np.isfinite(rows), rows, np.nan).astype(float)
    named = [at for at, name in enumerate(names) if are_named and is_time_name(name)]
    for at in named:
        if _rises(-rows[:, at]) and _is_steady(-rows[:, at]):
            raise InputError(f"its time, {names[at]!r}, runs backwards; sort the rows by it")
    # CWRU's X105_DE_time is a signal.
    named = [at for at in named if _rises(rows[:, at], 0.2) or len(rows) <= _FEWEST_JUDGED_ROWS]
    leading = 0
    for values in rows.T[:-1]:
        is_text = leading in clocks or np.isnan(values).all()
        if not (is_text or (_rises(values) and ((values % 1 == 0).all() or _is_steady(values)))):
            break
        leading += 1
    if time := _split_time(rows, leading):
        return time, {*range(leading), *named, *clocks}
    moving = [at for at in range(leading) if _rises(rows[:, at]) and _is_steady(rows[:, at])]
    others = {*range(max(moving, default=-1) + 1), *named, *clocks}
    unnamed = [at for at in moving if np.nanmedian(np.diff(rows[:, at])) != 1]
    for at in [*named, *clocks, *unnamed]:
        if (np.diff(rows[:, at]) > 0).any():
            unit = 1.0 if at in clocks else stated_unit(names[at], *units[at : at + 1])
            return Time(names[at], [at], [1], unit, at in clocks), others
    return None, others


def timed(signals: Signals, time: Time, clock: Clock, reading: Reading) -> Signals:
    """With the rate and the gaps that its clock shows."""
    if math.isnan(clock.period):
        return replace(signals, no_rate=f"its time, {time.name!r}, gives no sample rate")
    stated = signals.rate or reading.rate
    expected = (stated, reading.model_rate)
    unit, *others = [time.unit] if time.unit else clock.likely_units(time.name, expected)
    if others and not stated:
        choices = (f"{clock.rate(one):,g} Hz in {UNIT_NAMES[one]}" for one in (unit, *others))
        no_rate = f"{time.name!r} states no unit, so the sample rate is {' or '.join(choices)}"
        return replace(signals, no_rate=no_rate)
    notices = dict(signals.notices)
    if stated and (others or (not time.unit and clock.period == 1)):
        unit = 1 / (clock.period * stated)
    elif not time.unit:
        notices["unit"] = (
            f"taking {time.name!r} for {UNIT_NAMES[unit]}, which gives {clock.rate(unit):,g} Hz"
        )
    rate, gaps = clock.rate(unit), clock.gaps_s(unit)
    if gaps := [gap for gap in gaps if gap.instant < signals.instants]:
        notices["gaps"] = (
            f"{len(gaps):,} gap{'s' * (len(gaps) > 1)} in its time, of "
            f"{sum(gap.seconds for gap in gaps):.4g} s in all, the first before row "
            f"{gaps[0].instant + 1:,}"
        )
    large = tuple(gap for gap in gaps if not 0 < gap.seconds * rate < _SMALL_GAP)
    signals = replace(signals, gaps=large, notices=notices)
    return signals if signals.rate else replace(signals, rate=rate, is_rate_measured=True)


def _of_columns(signals: Signals, columns: list[int], size: int) -> Iterator[Array]:
    return (block[:, columns] for block in signals.read(size))


def channels_notice(names: Sequence[str]) -> dict[str, str]:
    """For a file that has other columns too."""
    return {"columns": f"its channels are {listed(names)}"}


def without(signals: Signals, columns: Collection[int]) -> Signals:
    if not columns:
        return signals
    kept = [at for at in range(len(signals.names)) if at not in columns]
    names = [signals.names[at] for at in kept]
    notices = signals.notices | channels_notice(names)
    return replace(signals, names=names, read=partial(_of_columns, signals, kept), notices=notices)


def _interleaved(rows: Signals, width: int, axes: int, size: int) -> Iterator[Array]:
    return (block.reshape(-1, axes) for block in rows.read(max(size * axes // width, 1)))


def window_a_row(rows: Signals, width: int, axes: int, name: str = "") -> Signals:
    """As NanoEdge AI has it: x0 y0 z0 x1 y1 z1 and so on. Time is lost between the rows."""
    window, rest = divmod(width, axes)
    if rest:
        raise InputError(f"rows of {width:,} values are not windows of {axes} axes")
    return replace(
        rows,
        names=[f"{name} {axis + 1}".strip() for axis in range(axes)],
        instants=rows.instants * window,
        read=partial(_interleaved, rows, width, axes),
        gaps=tuple(Gap(row * window, 0) for row in range(1, rows.instants)),
    )


def unknown_layout(rows: int | None, width: int) -> InputError:
    shape = f"{width:,} values in a row" if rows is None else f"{rows:,} rows of {width:,} values"
    return InputError(
        f"{shape} could be laid out in several ways; give --layout windows:AXES for a window a "
        "row with its axes interleaved, --layout rows for a signal a row, or --layout columns"
    )
