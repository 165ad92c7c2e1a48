"""The C kernels that count labelled rows for the trainer. They release the GIL."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._c import Array, check, ffi, lib, pointer

_SLOT = np.dtype([("key", np.uint64), ("amount", np.float64)])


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


class Sums:
    """Amounts that are not negative, added up by 64-bit key. Memory follows the number of keys."""

    def __init__(self) -> None:
        self._table, self._used = np.zeros(1024, _SLOT), 0

    def add(self, keys: Array, amounts: Array) -> None:
        keys = np.ascontiguousarray(keys, np.uint64)
        amounts = np.ascontiguousarray(amounts, np.float64)
        if len(keys) != len(amounts) or not amounts.min(initial=0) >= 0:
            raise ValueError("every key needs one amount that is not negative")
        while len(keys):
            if self._used > len(self._table) * 3 // 4:
                self._grow()
            count = min(len(keys), len(self._table) * 13 // 16 - self._used)
            table = pointer(self._table, "host_sum"), len(self._table).bit_length() - 1
            entries = pointer(keys, "uint64_t"), pointer(amounts, "double")
            self._used += lib.host_add_sums(*table, *entries, count)
            keys, amounts = keys[count:], amounts[count:]

    def items(self) -> tuple[Array, Array]:
        """The keys whose sum is not 0, in order, and their sums."""
        used = self._table[self._table["amount"] != 0]
        order = np.argsort(used["key"])
        return used["key"][order], used["amount"][order]

    def _grow(self) -> None:
        old = self._table
        self._table, self._used = np.zeros(2 * len(old), _SLOT), 0
        for part in np.array_split(old, 16):  # so that the copies stay small
            self.add(part["key"], part["amount"])
