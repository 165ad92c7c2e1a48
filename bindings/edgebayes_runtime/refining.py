"""The C kernels of the trainer's refinement."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._c import Array, lib, pointer


def _check_indices(indices: Array, end: int, first: int = 0) -> None:
    if len(indices) and not first <= indices.min() <= indices.max() < end:
        raise ValueError("an index is out of range")


class LogLoss:
    """Of labelled rows whose scores are `log_priors` plus a CSR `design` times a table."""

    def __init__(self, design: Any, classes: Array, weights: Array, log_priors: Array) -> None:
        _check_indices(classes, min(len(log_priors), lib.EB_MAX_COLUMNS))
        _check_indices(design.indptr, 2**31)
        self._shape = design.shape[1], len(log_priors)
        values = None if (design.data == 1).all() else design.data
        self._arrays = [
            None if array is None else np.ascontiguousarray(array, dtype)
            for array, dtype in zip(
                (design.indptr, design.indices, classes, values, weights, log_priors),
                [np.int32] * 3 + [np.float64] * 3,
                strict=True,
            )
        ]
        starts, picks, self._classes = (pointer(one, "int32_t") for one in self._arrays[:3])
        values, self._weights, self._priors = (pointer(one, "double") for one in self._arrays[3:])
        self._design = len(classes), starts, picks, values

    def __call__(self, table: Array) -> tuple[float, Array]:
        """The weighted loss, and its gradient with respect to the table."""
        table = np.ascontiguousarray(table, np.float64).reshape(self._shape)
        gradient = np.zeros(self._shape)
        labels = self._priors, self._shape[1], self._classes, self._weights
        own, slopes = pointer(table, "double"), pointer(gradient, "double")
        return lib.host_log_loss(self._design, own, *labels, slopes), gradient


class PairSearch:
    """Rows with a bin, or -1, on each of several axes."""

    def __init__(self, bins: Sequence[Array], sizes: Sequence[int], ridge: float) -> None:
        for own, size in zip(bins, sizes, strict=True):
            _check_indices(own, size, -1)
        self._bins, self._sizes, self._ridge = np.array(bins, np.int32), sizes, ridge

    def examine(
        self, pairs: Sequence[tuple[int, int]], gradient: Array, curvature: Array
    ) -> list[Any]:
        """A host_pair_gain for each pair of axes. The derivatives are rows by classes."""
        rows, classes = self._bins.shape[1], gradient.shape[1]
        derivatives = np.empty((rows, 2, classes), np.float32)
        derivatives[:, 0], derivatives[:, 1] = gradient, curvature
        sums = np.empty((max(self._sizes) ** 2, 2, classes), np.float32)
        axes = [
            (pointer(own, "int32_t"), n) for own, n in zip(self._bins, self._sizes, strict=True)
        ]
        shared = pointer(derivatives, "float"), classes, self._ridge, pointer(sums, "float")
        return [lib.host_examine_pair(rows, *axes[i], *axes[j], *shared) for i, j in pairs]
