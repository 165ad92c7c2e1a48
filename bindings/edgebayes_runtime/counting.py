"""The C kernels that count labelled rows for the trainer. They release the GIL."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._c import Array, check, ffi, lib, pointer
from .sparse import SparseRows

_SLOT = np.dtype([("number", np.uint32), ("class", np.uint32), ("amount", np.float64)])
_MOST_LOW_TOTALS = 1 << 23
_ENTRIES_AT_ONCE = 1 << 18


class Labels(NamedTuple):
    classes: Array  # an index per row
    class_count: int
    weights: Array | None = None


class LabelledRows:
    """float32 rows in any layout, with a class index and perhaps a weight for each."""

    def __init__(
        self, rows: Array, classes: Array, class_count: int, weights: Array | None = None
    ) -> None:
        self.values = np.require(rows, np.float32, ["A"])
        self.classes = np.ascontiguousarray(classes, np.int32)
        self.weights = None if weights is None else np.ascontiguousarray(weights, np.float64)
        self.class_count = class_count
        if len(rows) >> 32:
            raise ValueError("more rows at once than a 32-bit count holds")
        lengths = {len(array) for array in (rows, classes, weights) if array is not None}
        if len(lengths) > 1 or (self.classes.view(np.uint32) >= class_count).any():
            raise ValueError("every row needs one class index, and one weight if any has")

    def _for_c(self, rows: Array) -> Any:
        labels = pointer(self.classes, "int32_t"), pointer(self.weights, "double")
        return (pointer(rows), len(rows), *rows.strides, *labels, self.class_count)

    def cells(self, shifts: Mapping[int, int], capacity: int) -> dict[int, tuple[Array, Array]]:
        """Per feature, the keys of its occupied cells in no order, and their counts by class: see
        host_counts.h. A feature with more cells than `capacity` is left out."""
        keys = np.empty((len(shifts), capacity), np.int32)
        shape = len(shifts), capacity, self.class_count
        counts = np.zeros(shape, np.uint32 if self.weights is None else np.float64)
        features = range(self.values.shape[1])
        requests = [
            (features[i], shift, capacity, 0, pointer(own, "int32_t"), pointer(sums, "void"))
            for (i, shift), own, sums in zip(shifts.items(), keys, counts, strict=True)
        ]
        columns, bits = ffi.new("host_occupied[]", requests), (capacity * 5 // 4).bit_length()
        check(lib.host_count_cells(self._for_c(self.values), columns, len(requests), bits))
        return {
            column.feature: (own[: column.found], sums[: column.found])
            for column, own, sums in zip(columns, keys, counts, strict=True)
            if column.found <= capacity
        }

    def moments(self, features: Sequence[int]) -> tuple[Array, Array, Array]:
        """The weight, mean and scatter, each as classes by features."""
        is_all = list(features) == list(range(self.values.shape[1]))
        rows = np.ascontiguousarray(self.values if is_all else self.values[:, list(features)])
        origins = np.zeros((self.class_count, len(features)))
        sums = np.zeros((self.class_count, 3, len(features)))
        results = pointer(origins, "double"), pointer(sums, "double")
        lib.host_sum_powers(self._for_c(rows), len(features), *results)
        weight, first, second = sums.transpose(1, 0, 2)
        offset = first / np.where(weight > 0, weight, 1)
        return weight, origins + offset, np.maximum(second - first * offset, 0)


class SparseTotals:
    """Sums by feature number and class. Memory follows the pairs that occur, or is under 64 MB."""

    def __init__(self, class_count: int) -> None:
        self._low, self._slots, self._used = np.zeros((0, class_count)), np.zeros(1024, _SLOT), 0

    def __reduce__(self) -> tuple[Any, ...]:
        return self.of_entries, (self._low.shape[1], *self.entries())

    @classmethod
    def of_entries(cls, class_count: int, *entries: Array) -> "SparseTotals":
        totals = cls(class_count)
        totals.add_entries(*entries)
        return totals

    def add(self, rows: SparseRows, labels: Labels, threshold: float | None = None) -> None:
        """See host_add_totals."""
        checked = LabelledRows(
            np.empty((len(rows.starts) - 1, 0)), labels.classes, self._low.shape[1], labels.weights
        )
        self._widen(rows.width)
        count, starts, *entries = rows.for_c()
        classes, weights = pointer(checked.classes, "int32_t"), pointer(checked.weights, "double")
        done = 0
        while True:
            room = len(self._slots) * 3 // 4
            slots = pointer(self._slots, "host_total"), len(self._slots).bit_length() - 1
            low = pointer(self._low, "double"), *self._low.shape
            own = ffi.new("host_totals *", (*low, *slots, room - self._used))
            rest = (
                (count - done, starts + done, *entries),
                classes + done,
                weights and weights + done,
            )
            done += lib.host_add_totals(own, *rest, np.nan if threshold is None else threshold)
            self._used = room - own.room
            if done == count:
                return
            self._grow()

    def add_entries(self, numbers: Array, classes: Array, amounts: Array) -> None:
        self._widen(int(numbers.max(initial=0)) + 1)
        for at in range(0, len(numbers), _ENTRIES_AT_ONCE):
            own = slice(at, at + _ENTRIES_AT_ONCE)
            ones = np.ones(len(numbers[own]), np.float32)
            rows = SparseRows.of(np.arange(len(ones) + 1), numbers[own], ones)
            self.add(rows, Labels(classes[own], self._low.shape[1], amounts[own]))

    def entries(self) -> tuple[Array, Array, Array]:
        """The numbers, classes and amounts of the sums that are not 0, in order."""
        places, used = np.flatnonzero(self._low), self._slots[self._slots["amount"] != 0]
        used = used[np.argsort(used["number"].astype(np.int64) << 16 | used["class"])]
        low = *np.divmod(places.astype(np.uint32), self._low.shape[1]), self._low.take(places)
        numbers, classes, amounts = (
            np.concatenate([own, used[name]])
            for own, name in zip(low, _SLOT.names or (), strict=True)
        )
        return numbers, classes.view(np.int32), amounts

    def _widen(self, width: int) -> None:
        """An array is several times as quick as the table, but must hold the lowest numbers."""
        numbers, classes = self._low.shape
        if numbers < width <= _MOST_LOW_TOTALS // classes and not self._used:
            old, self._low = (
                self._low,
                np.zeros((min(width * 9 // 8, _MOST_LOW_TOTALS // classes), classes)),
            )
            self._low[:numbers] = old

    def _grow(self) -> None:
        used = self._slots[self._slots["amount"] != 0]
        self._slots, self._used = np.zeros(2 * len(self._slots), _SLOT), 0
        self.add_entries(used["number"], used["class"], used["amount"])
