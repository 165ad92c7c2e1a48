"""The C kernels that count labelled rows for the trainer. They release the GIL."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._c import Array, ffi, lib, pointer


class LabelledRows:
    """float32 rows in any layout, with a class index and perhaps a weight for each."""

    def __init__(
        self, rows: Array, classes: Array, class_count: int, weights: Array | None = None
    ) -> None:
        self._rows = np.require(rows, np.float32, ["A"])
        self._classes = np.ascontiguousarray(classes, np.int32)
        self._weights = None if weights is None else np.ascontiguousarray(weights, np.float64)
        self._class_count = class_count
        lengths = {len(array) for array in (rows, classes, weights) if array is not None}
        if len(lengths) > 1 or (self._classes.view(np.uint32) >= class_count).any():
            raise ValueError("every row needs one class index, and one weight if any has")

    def _for_c(self, features: Sequence[int]) -> Any:
        if not all(0 <= feature < self._rows.shape[1] for feature in features):
            raise IndexError("no such feature")
        labels = pointer(self._classes, "int32_t"), pointer(self._weights, "double")
        return (
            pointer(self._rows),
            len(self._rows),
            *self._rows.strides,
            *labels,
            self._class_count,
        )

    def histograms(self, edges: Mapping[int, Array]) -> dict[int, Array]:
        """Per feature, cells by classes. A value's cell is the number of edges at or below it."""
        padded, counts, requests = [], {}, []
        for feature, own in edges.items():
            cells = 1 << len(own).bit_length()
            padded.append(np.full(cells, np.inf, np.float32))
            padded[-1][: len(own)] = own
            counts[feature] = np.zeros((len(own) + 1, self._class_count))
            tables = pointer(padded[-1], "float"), cells, pointer(counts[feature], "double")
            requests.append((feature, *tables))
        histograms = ffi.new("host_histogram[]", requests)
        lib.host_count_cells(self._for_c(list(edges)), histograms, len(requests))
        return counts

    def moments(self, features: Sequence[int]) -> tuple[Array, Array, Array]:
        """The weight, mean and scatter, each as classes by features."""
        indices = np.array(features, np.int32)
        origins = np.full((self._class_count, len(features)), np.nan)
        sums = np.zeros((*origins.shape, 3))
        results = pointer(origins, "double"), pointer(sums, "double")
        lib.host_sum_powers(
            self._for_c(features), pointer(indices, "int32_t"), len(indices), *results
        )
        weight, first, second = sums.transpose(2, 0, 1)
        offset = first / np.where(weight > 0, weight, 1)
        return weight, np.nan_to_num(origins) + offset, np.maximum(second - first * offset, 0)
