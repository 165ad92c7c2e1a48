"""A random sample of a stream, in bounded memory, in which rare classes stay whole."""

import numpy as np

from edgebayes_runtime import Array


def ranks_within(keys: Array) -> Array:
    """For each key, how many equal ones come before it."""
    order = np.argsort(keys, kind="stable")
    ranks = np.empty(len(keys), int)
    ranks[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return ranks


class ClassSample:
    """Keeps every row until there are more than `most`, and then thins the commonest classes."""

    def __init__(self, most: int) -> None:
        self._most, self._held = most, 0
        self._random = np.random.default_rng(0)
        self._chances = np.ones(0)  # per class, of a row's being kept
        self._parts: list[tuple[Array, ...]] = []

    def add(self, classes: Array, *columns: Array) -> None:
        """`classes` are numbered from 0, and each column has an entry per row."""
        if (new := classes.max(initial=-1) + 1 - len(self._chances)) > 0:
            self._chances = np.append(self._chances, np.ones(new))
        self._keep((self._random.random(len(classes)), classes, *columns))
        if self._held > self._most:
            self._thin()

    def _keep(self, part: tuple[Array, ...]) -> None:
        is_kept = part[0] < self._chances[part[1]]
        self._parts.append(tuple(column[is_kept] for column in part))
        self._held += int(is_kept.sum())

    def _joined(self) -> tuple[Array, ...]:
        return tuple(map(np.concatenate, zip(*self._parts, strict=True)))

    def _thin(self) -> None:
        draws, classes, *_ = whole = self._joined()
        order = np.argsort(draws)
        quota = max(self._most // 2 // len(np.unique(classes)), 1)
        first_dropped = order[ranks_within(classes[order]) == quota]
        self._chances[classes[first_dropped]] = draws[first_dropped]
        self._parts, self._held = [], 0
        self._keep(whole)

    def rows(self) -> tuple[Array, ...]:
        """How many rows each kept one stands for, their classes, and their columns."""
        _, classes, *columns = self._joined()
        return 1 / self._chances[classes], classes, *columns
