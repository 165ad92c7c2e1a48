"""The totals of sparse features by class. Memory follows the pairs that occur."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from edgebayes_runtime import Array, InputError, blob
from edgebayes_runtime.blob.sparse import MOST_NUMBERS
from edgebayes_runtime.counting import Labels, Sums
from edgebayes_runtime.rows import Columns
from edgebayes_runtime.sparse import canonical

from ..tables.likelihoods import SUMMED_KINDS, Choice, Likelihood, general_choice

CLASS_BITS = blob.MAX_COLUMNS.bit_length()
_ENTRIES_AT_ONCE = 1 << 18


def sparse_likelihood(choice: Choice, matrix: Any) -> Likelihood | None:
    """One under which a 0 needs no counting; None if the matrix must be read as a table."""
    asked = general_choice(choice)
    if asked and asked.kind == "auto":
        is_table = matrix.shape[1] <= blob.MAX_FEATURES and (matrix.data < 0).any()
        return None if is_table else Likelihood("multinomial")
    return asked if asked and asked.kind in SUMMED_KINDS and asked.number >= 0 else None


class Totals(NamedTuple):
    """An entry per feature and class that occur together, in order of both."""

    keys: Array  # the feature's number, then CLASS_BITS of the class
    amounts: Array

    @property
    def numbers(self) -> Array:
        return self.keys >> np.uint64(CLASS_BITS)

    @property
    def classes(self) -> Array:
        return (self.keys & np.uint64(2**CLASS_BITS - 1)).astype(np.intp)

    def less(self, other: "Totals") -> "Totals":
        """Without some of the rows that were counted."""
        amounts = self.amounts.copy()
        amounts[np.searchsorted(self.keys, other.keys)] -= other.amounts
        kept = amounts > 1e-9 * self.amounts
        return Totals(self.keys[kept], amounts[kept])


class SparseCounts:
    KIND: ClassVar[str] = "sparse"

    def __init__(
        self, likelihood: Likelihood, width: int = 0, totals: Totals | None = None
    ) -> None:
        self.likelihood, self.width = likelihood, width
        self._sums = Sums()
        if totals is not None:
            self._sums.add(*totals)

    @property
    def totals(self) -> Totals:
        return Totals(*self._sums.items())

    def checked(self, matrix: Any) -> Any:
        """The matrix, or an array, as `add` takes it."""
        if isinstance(matrix, Columns):
            raise InputError("these are counts of sparse features, which take no table")
        matrix = matrix if sparse.issparse(matrix) else sparse.csr_array(matrix.astype(float))
        if matrix.shape[1] > MOST_NUMBERS:
            raise InputError(f"{matrix.shape[1]:,} features; the most is {MOST_NUMBERS:,}")
        matrix = canonical(matrix)
        if self.likelihood.kind != "bernoulli" and (matrix.data < 0).any():
            raise InputError(
                f"Negative values in data: feature {matrix.indices[np.nanargmin(matrix.data)]} "
                f"cannot be {self.likelihood.kind}; give counts or weights, or choose bernoulli"
            )
        return matrix

    def add(self, matrix: Any, labels: Labels) -> None:
        self.width = max(self.width, matrix.shape[1])
        starts = matrix.indptr
        step = max(_ENTRIES_AT_ONCE * matrix.shape[0] // max(matrix.nnz, 1), 1)
        for at in range(0, matrix.shape[0], step):
            rows, own = slice(at, at + step), starts[at : at + step + 1]
            entries, sizes = slice(own[0], own[-1]), np.diff(own)
            keys = matrix.indices[entries].astype(np.int64) << CLASS_BITS
            keys |= np.repeat(labels.classes[rows], sizes)
            amounts = matrix.data[entries]
            amounts = (
                amounts
                if np.isfinite(amounts).all()
                else np.nan_to_num(amounts, posinf=0, neginf=0)
            )
            if self.likelihood.kind == "bernoulli":
                amounts = amounts > np.float32(self.likelihood.number)
            if labels.weights is not None:
                amounts = amounts * np.repeat(labels.weights[rows], sizes)
            self._sums.add(keys.view(np.uint64), amounts)

    def emptied(self) -> "SparseCounts":
        return SparseCounts(self.likelihood)

    def regrouped(self, places: Array, count: int) -> "SparseCounts":
        totals = self.totals
        keys = totals.numbers << np.uint64(CLASS_BITS) | places[totals.classes].astype(np.uint64)
        return SparseCounts(self.likelihood, self.width, Totals(keys, totals.amounts))

    def plus(self, other: "SparseCounts") -> "SparseCounts":
        """In place, since there may be millions."""
        if self.likelihood != other.likelihood:
            raise InputError(
                f"some was counted as {self.likelihood}, and some as {other.likelihood}"
            )
        self.width = max(self.width, other.width)
        self._sums.add(*other.totals)
        return self
