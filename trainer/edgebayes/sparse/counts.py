"""The totals of sparse features by class. Memory follows the pairs that occur."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from edgebayes_runtime import Array, InputError, blob
from edgebayes_runtime.blob.sparse import MOST_NUMBERS
from edgebayes_runtime.counting import Labels, SparseTotals
from edgebayes_runtime.rows import Columns
from edgebayes_runtime.sparse import SparseRows, canonical

from ..tables.likelihoods import SUMMED_KINDS, Choice, Likelihood, general_choice


def sparse_likelihood(choice: Choice, matrix: Any) -> Likelihood | None:
    """One under which a 0 needs no counting; None if the matrix must be read as a table."""
    asked = general_choice(choice)
    if asked and asked.kind == "auto":
        is_table = matrix.shape[1] <= blob.MAX_FEATURES and (matrix.data < 0).any()
        return None if is_table else Likelihood("multinomial")
    return asked if asked and asked.kind in SUMMED_KINDS and asked.number >= 0 else None


class Totals(NamedTuple):
    """An entry per feature and class that occur together, in order of both."""

    numbers: Array
    classes: Array
    amounts: Array

    @property
    def keys(self) -> Array:
        return np.asarray(self.numbers.astype(np.int64) * blob.MAX_COLUMNS + self.classes)

    def less(self, other: "Totals") -> "Totals":
        """Without some of the rows that were counted."""
        amounts = self.amounts.copy()
        amounts[np.searchsorted(self.keys, other.keys)] -= other.amounts
        kept = amounts > 1e-9 * self.amounts
        return Totals(self.numbers[kept], self.classes[kept], amounts[kept])


class SparseCounts:
    KIND: ClassVar[str] = "sparse"

    def __init__(
        self, likelihood: Likelihood, class_count: int, width: int = 0, totals: Totals | None = None
    ) -> None:
        self.likelihood, self.class_count, self.width = likelihood, class_count, width
        self._sums = SparseTotals(class_count)
        if totals is not None:
            self._sums.add_entries(*totals)

    @property
    def totals(self) -> Totals:
        return Totals(*self._sums.entries())

    def checked(self, matrix: Any) -> Any:
        """The matrix, or an array, as `add` takes it."""
        if isinstance(matrix, Columns):
            raise InputError("these are counts of sparse features, which take no table")
        matrix = matrix if sparse.issparse(matrix) else sparse.csr_array(matrix.astype(float))
        if matrix.shape[1] > MOST_NUMBERS:
            raise InputError(f"{matrix.shape[1]:,} features; the most is {MOST_NUMBERS:,}")
        matrix = canonical(matrix)
        if self.likelihood.kind != "bernoulli" and np.fmin.reduce(matrix.data, initial=0) < 0:
            raise InputError(
                f"Negative values in data: feature {matrix.indices[np.nanargmin(matrix.data)]} "
                f"cannot be {self.likelihood.kind}; give counts or weights, or choose bernoulli"
            )
        return matrix

    def add(self, matrix: Any, labels: Labels) -> None:
        self.width = max(self.width, matrix.shape[1])
        threshold = self.likelihood.number if self.likelihood.kind == "bernoulli" else None
        self._sums.add(SparseRows.of(matrix.indptr, matrix.indices, matrix.data), labels, threshold)

    def emptied(self) -> "SparseCounts":
        return SparseCounts(self.likelihood, self.class_count)

    def holding(self, totals: Totals, class_count: int) -> "SparseCounts":
        return SparseCounts(self.likelihood, class_count, self.width, totals)

    def regrouped(self, places: Array, count: int) -> "SparseCounts":
        totals = self.totals
        return self.holding(totals._replace(classes=places[totals.classes]), count)

    def plus(self, other: "SparseCounts") -> "SparseCounts":
        """In place, since there may be millions."""
        if self.likelihood != other.likelihood:
            raise InputError(
                f"some was counted as {self.likelihood}, and some as {other.likelihood}"
            )
        self.width = max(self.width, other.width)
        self._sums.add_entries(*other.totals)
        return self
