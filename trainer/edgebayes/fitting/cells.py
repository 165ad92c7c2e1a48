"""Counts of one feature's values on a grid that needs no knowledge of the data.

A cell is all float32 values that agree but for their last `shift` bits, and the shift is the least
that leaves no more than a given number of cells occupied. That depends only on which values there
are, so counts made apart merge into exactly those of all the data together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from edgebayes_runtime import Array
from edgebayes_runtime.counting import LabelledRows
from edgebayes_runtime.parallel import in_parts

WIDEST_SHIFT = 23  # a cell per octave, of which there are fewer than _FEWEST_CELLS
_FEWEST_CELLS, _MOST_CELLS = 1024, 16384
_COUNTS_IN_ALL = 1 << 19
_COLUMNS_AT_ONCE = 16  # whose counts stay in the processor's cache
_INFINITY = 0x7F800000


def most_cells(features: int, classes: int) -> int:
    """Per feature. It never grows with the classes, so later ones only coarsen what is there."""
    return min(max(_COUNTS_IN_ALL // max(features * classes, 1), _FEWEST_CELLS), _MOST_CELLS)


def _least_shift(keys: Array, most: int) -> int:
    """For sorted keys: two neighbours share a cell once the bits in which they differ are gone."""
    if len(keys) <= most:
        return 0
    differences = (keys[1:] ^ keys[:-1]).view(np.uint32)
    return int(np.partition(differences, -most)[-most]).bit_length()


def _flipped(words: Array) -> Array:
    """The bits of floats to integers in the same order, and back."""
    return np.asarray(words ^ (words >> 31 & 0x7FFFFFFF), np.int32)


def _keys(values: Array) -> Array:
    return _flipped((values + np.float32(0)).view(np.int32))  # the sum makes -0 into 0


@dataclass(frozen=True)
class Cells:
    shift: int
    keys: Array  # of the occupied cells, in order
    counts: Array  # cells by classes

    @classmethod
    def empty(cls, class_count: int) -> "Cells":
        return cls(0, np.zeros(0, np.int32), np.zeros((0, class_count)))

    @classmethod
    def of_values(cls, values: Array, counts: Array, most: int) -> "Cells":
        """From finite float32 values, in any order, that have been counted."""
        return cls._gathered(0, _keys(values), counts, most)

    @classmethod
    def _gathered(cls, shift: int, keys: Array, counts: Array, most: int) -> "Cells":
        order = np.argsort(keys, kind="stable")
        further = _least_shift(keys[order], most)
        keys = keys[order] >> further
        is_first = np.diff(keys, prepend=keys[:1] - 1) != 0
        places = np.empty_like(order)
        places[order] = is_first.cumsum() - 1
        return cls(shift + further, keys[is_first], summed(counts, places, int(is_first.sum())))

    def emptied(self) -> "Cells":
        return self.empty(self.counts.shape[1])

    def regrouped(self, places: Array, count: int) -> "Cells":
        """With each class moved to its place among `count`."""
        return Cells(self.shift, self.keys, summed(self.counts.T, places, count).T)

    def merged(self, other: "Cells", most: int) -> "Cells":
        shift = max(self.shift, other.shift)
        keys = np.concatenate([one.keys >> (shift - one.shift) for one in (self, other)])
        return self._gathered(shift, keys, np.concatenate([self.counts, other.counts]), most)

    @property
    def is_sound(self) -> bool:
        keys, limit = self.keys.astype(np.int64), _INFINITY >> self.shift
        return bool((np.diff(keys, prepend=-limit - 1, append=limit) > 0).all())

    @property
    def bounds(self) -> tuple[Array, Array]:
        """The least and the greatest value of each cell."""
        firsts = self.keys << self.shift
        lasts = firsts + ((1 << self.shift) - 1)
        return _flipped(firsts).view(np.float32), _flipped(lasts).view(np.float32)

    @property
    def values(self) -> Array:
        """The middle of each cell."""
        return _flipped((self.keys << self.shift) + (1 << self.shift >> 1)).view(np.float32)


def summed(rows: Array, places: Array, count: int) -> Array:
    """`count` rows, each the sum of those that have it as their place."""
    ones = np.ones(len(places)), places, np.arange(len(places) + 1)
    return np.asarray(sparse.csc_array(ones, (count, len(places))) @ rows)


def count_cells(rows: LabelledRows, features: Sequence[int], most: int) -> dict[int, Cells]:
    """Values that are not finite are left out."""
    found: dict[int, Cells] = {}
    sample = rows.values[:: max(len(rows.values) // (4 * most), 1)]

    def count(start: int, stop: int) -> None:
        for at in range(start, stop, _COLUMNS_AT_ONCE):
            some = list(features[at : min(at + _COLUMNS_AT_ONCE, stop)])
            shifts = dict.fromkeys(some, 0)
            if len(sample) > most:  # all rows need at least the shift that some of them do
                for feature, own in zip(some, np.ascontiguousarray(sample[:, some].T), strict=True):
                    shifts[feature] = _least_shift(np.sort(_keys(own[np.isfinite(own)])), most)
            while shifts:
                for feature, (keys, counts) in rows.cells(
                    shifts, min(3 * most, len(rows.values))
                ).items():
                    shift = shifts.pop(feature)
                    kept = keys != _INFINITY >> shift
                    if not kept.all():
                        keys, counts = keys[kept], counts[kept]
                    found[feature] = Cells._gathered(shift, keys, counts, most)
                shifts = {feature: shift + 1 for feature, shift in shifts.items()}

    in_parts(len(features), len(features) * len(rows.values), count)
    return found
