"""Readings and states over any length of time, summed into a fixed number of stretches."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from edgebayes_runtime import Array

_STRETCHES = 400  # at most, and at least half as many
_PENDING = 30_000  # entries that may wait to be summed
_GAP = 5  # times the usual distance between entries


class Series(NamedTuple):
    """By stretch of time."""

    times: Array
    counts: Array
    sums: Array
    lows: Array
    highs: Array

    @property
    def means(self) -> Array:
        return np.asarray(self.sums / self.counts)

    @property
    def spacing(self) -> float:
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else np.inf

    @property
    def gaps(self) -> Array:
        """Whether a silence follows each stretch."""
        return np.asarray(np.diff(self.times, append=np.inf) >= _GAP * self.spacing)

    def broken_at_gaps(self) -> "Series":
        places = np.flatnonzero(self.gaps[:-1]) + 1
        return Series(*(np.insert(column, places, np.nan) for column in self))


class Timeline:
    def __init__(self) -> None:
        self.first, self.last = np.inf, -np.inf
        self._parts: dict[tuple[str, str], list[Series]] = defaultdict(list)
        self._pending = 0

    def add(self, times: Array, topic: str, readings: Mapping[str, ArrayLike]) -> None:
        """NaN is no reading."""
        self.first = min(self.first, float(times.min(initial=np.inf)))
        self.last = max(self.last, float(times.max(initial=-np.inf)))
        for name, given in readings.items():
            values = np.asarray(given, float)
            known = np.isfinite(values)
            if len(values := values[known]):
                part = Series(times[known], np.ones(len(values)), values, values, values)
                self._parts[topic, name].append(part)
                self._pending += len(values)
        if self._pending > _PENDING + _STRETCHES * len(self._parts):
            self._parts.update({key: [self._summed(own)] for key, own in self._parts.items()})
            self._pending = 0

    def add_states(self, times: Array, topic: str, states: Array) -> None:
        """Counts how often each occurs; "" is none."""
        for state in set(states.tolist()) - {""}:
            own = times[states == state]
            self.add(own, topic, {state: np.ones(len(own))})

    @property
    def step(self) -> float:
        """A power of two, so that the stretches summed so far lie whole within later ones."""
        return float(2 ** np.ceil(np.log2(max(self.last - self.first, 1e-3) / _STRETCHES)))

    def _summed(self, parts: list[Series]) -> Series:
        whole = Series(*map(np.concatenate, zip(*parts, strict=True)))
        order = np.argsort(whole.times, kind="stable")
        times, starts = np.unique(whole.times[order] // self.step * self.step, return_index=True)
        ways = (np.add, np.add, np.minimum, np.maximum)
        columns = zip(ways, whole[1:], strict=True)
        return Series(times, *(way.reduceat(column[order], starts) for way, column in columns))

    def series(self, topic: str) -> dict[str, Series]:
        return {name: self._summed(own) for (of, name), own in self._parts.items() if of == topic}
