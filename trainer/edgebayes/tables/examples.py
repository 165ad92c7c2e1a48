"""Labelled rows as a user gives them: checked, cut and joined."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from edgebayes_runtime import Array, InputError
from edgebayes_runtime.rows import Columns, as_columns, cell_text, is_one_column

from ..data.table import joined


@dataclass(frozen=True)
class Examples:
    inputs: Any  # Columns, an array, or a CSR matrix
    labels: Array
    weights: Array | None = None
    groups: Array | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Array | slice) -> "Examples":
        if isinstance(self.inputs, Columns):
            inputs = self.inputs._replace(arrays=[array[rows] for array in self.inputs.arrays])
        else:
            inputs = self.inputs[rows]
        extras = (None if one is None else one[rows] for one in (self.weights, self.groups))
        return Examples(inputs, self.labels[rows], *extras)

    def at_most(self, count: int) -> "Examples":
        """A uniform sample, in order, if there are more."""
        if len(self) <= count:
            return self
        return self[np.sort(np.random.default_rng(0).choice(len(self), count, replace=False))]

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        """Of parts of one table, or of sparse matrices."""
        if sparse.issparse(first := parts[0].inputs):
            width = max(part.inputs.shape[1] for part in parts)
            inputs = sparse.vstack([widened(part.inputs, width) for part in parts], format="csr")
        else:
            pieces = zip(*(part.inputs.arrays for part in parts), strict=True)
            inputs = first._replace(arrays=[joined(own) for own in pieces])
        weights, groups = (
            None if own[0] is None else np.concatenate(own)
            for own in zip(*((part.weights, part.groups) for part in parts), strict=True)
        )
        return cls(inputs, np.concatenate([part.labels for part in parts]), weights, groups)

    def weighed(self) -> "Examples":
        """Without the rows of weight 0."""
        weights = self.weights
        if weights is not None and not (np.isfinite(weights) & (weights >= 0)).all():
            raise InputError("sample weights must be finite and not negative")
        return self if weights is None or weights.all() else self[np.flatnonzero(weights)]


def widened(matrix: Any, width: int) -> Any:
    return sparse.csr_array((matrix.data, matrix.indices, matrix.indptr), (matrix.shape[0], width))


def width_of(inputs: Any) -> int:
    return len(inputs.arrays) if isinstance(inputs, Columns) else int(inputs.shape[1])


def checked_inputs(inputs: Any) -> Any:
    """A CSR matrix, an array, or columns."""
    from sklearn.utils.validation import check_array

    is_records = isinstance(inputs, list) and inputs and hasattr(inputs[0], "keys")
    if is_records or hasattr(inputs, "columns") or type(inputs) in (Columns, dict):
        table = as_columns(inputs)
        if not table.arrays or not len(table.arrays[0]):
            raise InputError("the table is empty")
        return table
    if is_one_column(inputs) and not sparse.issparse(inputs):
        cells = (
            np.fromiter(inputs, object) if isinstance(inputs, list | tuple) else np.asarray(inputs)
        )
        if cells.dtype.kind in "OUST" and any(isinstance(cell, str | bytes) for cell in cells):
            return Columns(None, [cells.astype(object, copy=False)], text=frozenset([0]))
    if isinstance(inputs, list | tuple) and np.asarray(inputs).dtype.kind in "US":
        inputs = np.array(inputs, object)
    return check_array(inputs, accept_sparse="csr", dtype=None, ensure_all_finite=False)


def _is_missing(label: Any) -> bool:
    """None, NaN or pandas' NA. The text "NA" may be a class."""
    return not isinstance(label, str | bytes) and cell_text(label) is None


def _checked_labels(labels: Any) -> Array:
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import column_or_1d

    if labels is None:
        raise InputError("NaiveBayes requires y to be passed, but the target y is None")
    labels = column_or_1d(labels, warn=True)
    if labels.dtype == object and any(map(_is_missing, labels)):
        raise InputError("y has missing labels: leave those rows out")
    if labels.dtype.kind not in "biu":
        check_classification_targets(labels)
    return np.asarray(labels)


def checked_examples(X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Examples:
    inputs, labels = checked_inputs(X), _checked_labels(y)
    count = len(inputs.arrays[0]) if isinstance(inputs, Columns) else inputs.shape[0]
    if {len(labels), len(labels if groups is None else groups)} != {count}:
        raise InputError(f"inconsistent numbers of samples: X has {count} rows")
    weights = None if sample_weight is None else np.asarray(sample_weight, float)
    if weights is not None:
        if weights.shape not in ((), (count,)):
            raise InputError(f"sample_weight has shape {weights.shape}, for {count} rows")
        if not weights.any():
            raise InputError("sample weights must not be all zero")
        weights = np.array(np.broadcast_to(weights, count))
    groups = None if groups is None else np.asarray(groups).astype(str)
    return Examples(inputs, labels, weights, groups).weighed()
