"""The C kernels that count labelled rows for the trainer. They release the GIL."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._c import Array, check, ffi, lib, pointer

_SAMPLE_ROWS = 2048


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

    def _for_c(self, rows: Array) -> Any:
        labels = pointer(self._classes, "int32_t"), pointer(self._weights, "double")
        return (pointer(rows), len(rows), *rows.strides, *labels, self._class_count)

    def histograms(self, edges: Mapping[int, Array]) -> dict[int, Array]:
        """Per feature, cells by classes. A value's cell is the number of edges at or below it."""
        sample = self._rows[:: 1 + len(self._rows) // _SAMPLE_ROWS, list(edges)]
        usable = np.where(np.isfinite(sample), sample, np.nan).clip(-1e37, 1e37)
        lows, highs = (np.nan_to_num(f.reduce(usable, initial=np.nan)) for f in (np.fmin, np.fmax))
        kept, counts, requests = [], {}, []
        for (feature, own), low, high in zip(edges.items(), lows, highs, strict=True):
            kept.append(np.ascontiguousarray(own, np.float32))
            counts[feature] = np.zeros((len(own) + 1, self._class_count))
            grid = pointer(kept[-1], "float"), len(own), low, high
            column = range(self._rows.shape[1])[feature]
            requests.append((column, *grid, pointer(counts[feature], "double")))
        histograms = ffi.new("host_histogram[]", requests)
        check(lib.host_count_cells(self._for_c(self._rows), histograms, len(requests)))
        return counts

    def moments(self, features: Sequence[int]) -> tuple[Array, Array, Array]:
        """The weight, mean and scatter, each as classes by features."""
        is_all = list(features) == list(range(self._rows.shape[1]))
        rows = np.ascontiguousarray(self._rows if is_all else self._rows[:, list(features)])
        origins = np.zeros((self._class_count, len(features)))
        sums = np.zeros((self._class_count, 3, len(features)))
        results = pointer(origins, "double"), pointer(sums, "double")
        lib.host_sum_powers(self._for_c(rows), len(features), *results)
        weight, first, second = sums.transpose(1, 0, 2)
        offset = first / np.where(weight > 0, weight, 1)
        return weight, origins + offset, np.maximum(second - first * offset, 0)
