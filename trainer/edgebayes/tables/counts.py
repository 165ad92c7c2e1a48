"""Counts on a fine grid per column. On one grid they do not depend on chunks or their order."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from edgebayes_runtime import Array, InputError
from edgebayes_runtime.counting import LabelledRows

from ..fitting.moments import Moments
from .likelihoods import COUNT_KINDS
from .schema import MAX_CATEGORIES, SAMPLE_ROWS, Column, Schema, sampled

_MOST_EXACT_VALUES = 1024
_QUANTILES = np.concatenate([np.arange(1, 100) / 100, [0.001, 0.004, 0.996, 0.999]])
_MOST_SAMPLE_VALUES = 230
_BEYOND_SAMPLE = 4.0 ** np.arange(-2, 8)  # in its ranges, for data that comes later
DENSE_CELLS_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class Histogram:
    """Cell i holds what lies from edges[i - 1] up to edges[i]; `values` are typical of the cells.
    While a column has few values it is exact, with a cell for each, and its grid still grows."""

    values: Array
    edges: Array
    counts: Array  # cells by classes
    is_exact: bool = True

    def occupied(self) -> "Histogram":
        kept = np.flatnonzero(self.counts.any(axis=1))
        if self.is_exact:
            return exact_histogram(self.values[kept], self.counts[kept])
        return Histogram(self.values[kept], self.edges[kept[1:] - 1], self.counts[kept], False)


def _between(lower: Array, upper: Array) -> Array:
    middles = (lower.astype(float) / 2 + upper.astype(float) / 2).astype(np.float32)
    return np.where(middles > lower, middles, upper)


def midpoints(values: Array) -> Array:
    return _between(values[:-1], values[1:])


def exact_histogram(values: Array, counts: Array) -> Histogram:
    return Histogram(values, midpoints(values), counts)


def _fixed_grid(values: Array, masses: Array) -> tuple[Array, Array]:
    """Typical values and edges, by quantile. A common value, such as 0, gets a cell of its own."""
    after = np.arange(len(values) - 1)
    if len(values) > _MOST_SAMPLE_VALUES:
        running = masses.cumsum()
        at = np.searchsorted(running, _QUANTILES * running[-1])
        around_common = at[masses[at] > running[-1] / 100] - 1
        after = np.concatenate([at, around_common]).clip(0, after[-1])
    between = _between(values[after], values[after + 1])
    low, high = float(values[0]), float(values[-1])
    reach = ((high - low) or abs(high) or 1.0) * _BEYOND_SAMPLE
    outer = np.concatenate([low - reach, high + reach]).clip(-3e38, 3e38).astype(np.float32)
    edges = np.unique(np.concatenate([between, outer]))
    bounds = np.concatenate([[0], np.searchsorted(values, edges), [len(values)]])
    cells = np.repeat(np.arange(len(edges) + 1), np.diff(bounds))
    typical = np.concatenate([edges[:1], edges]).astype(float)
    weight = np.bincount(cells, masses, len(typical))
    total = np.bincount(cells, masses * values, len(typical))
    return np.divide(total, weight, out=typical, where=weight > 0).astype(np.float32), edges


def _regridded(old: Histogram, column: Array, is_complete: bool, most: int) -> Histogram:
    """Makes room for a new batch, given that batch or a sample of it."""
    values, masses = np.unique(column[np.isfinite(column)], return_counts=True)
    if len(old.values):
        values, positions = np.unique(np.concatenate([values, old.values]), return_inverse=True)
        masses = np.bincount(positions, np.concatenate([masses, old.counts.sum(axis=1)]))
    if len(values) == 0:
        return old
    is_exact = is_complete and len(values) <= most
    values, edges = (values, midpoints(values)) if is_exact else _fixed_grid(values, masses)
    counts = np.zeros((len(values), old.counts.shape[1]))
    np.add.at(counts, np.searchsorted(edges, old.values, "right"), old.counts)
    return Histogram(values, edges, counts, is_exact)


def wrapped(values: Array, period: float) -> Array:
    return np.mod(np.where(np.isfinite(values), values, np.nan), np.float32(period))


def dense_values(rows: Any, columns: list[Column], features: list[int]) -> Array:
    """Rows in which these features are dense, and wrapped if they are cyclic."""
    periods = {
        i: columns[i].likelihood.number for i in features if columns[i].likelihood.kind == "cyclic"
    }
    if sparse.issparse(rows) or periods:
        rows = rows.toarray() if sparse.issparse(rows) else np.array(rows)
    for feature, period in periods.items():
        rows[:, feature] = wrapped(rows[:, feature], period)
    return np.asarray(rows)


def count_matrix(rows: Any, schema: Schema) -> Any:
    """The multinomial and complement columns, with missing values as 0."""
    matrix = sparse.csr_array(rows[:, schema.count_features], dtype=float)
    matrix.data[~np.isfinite(matrix.data)] = 0
    if (matrix.data < 0).any():
        column = schema.columns[schema.count_features[matrix.indices[matrix.data.argmin()]]]
        raise InputError(
            f"Negative values in data: column {column.name!r} cannot be {column.likelihood.kind}"
        )
    return matrix


@dataclass(frozen=True)
class Counts:
    """Whole numbers, unless rows have weights: float64 keeps them exact up to 2^53."""

    schema: Schema
    class_weights: Array
    histograms: dict[int, Histogram] = field(default_factory=dict)
    moments: dict[int, Moments] = field(default_factory=dict)  # of Gaussian columns
    totals: Array | None = None  # of count columns, by class

    @classmethod
    def empty(cls, schema: Schema, class_count: int) -> "Counts":
        nothing = exact_histogram(np.zeros(0, np.float32), np.zeros((0, class_count)))
        histograms = {}
        for feature, column in enumerate(schema.columns):
            if column.likelihood.kind == "bernoulli":
                above = np.nextafter(
                    np.array([column.likelihood.number], np.float32), np.float32(np.inf)
                )
                values = np.array([column.likelihood.number, above[0]], np.float32)
                histograms[feature] = Histogram(values, above, np.zeros((2, class_count)), False)
            elif column.likelihood.kind not in ("ignore", *COUNT_KINDS):
                histograms[feature] = nothing
        totals = np.zeros((len(schema.count_features), class_count))
        return cls(schema, np.zeros(class_count), histograms, {}, totals)

    def cleared(self) -> "Counts":
        """No rows, on the same grid."""
        histograms = {
            feature: replace(histogram, counts=np.zeros_like(histogram.counts))
            for feature, histogram in self.histograms.items()
        }
        return replace(self.empty(self.schema, len(self.class_weights)), histograms=histograms)

    def with_room_for(self, rows: Any) -> "Counts":
        """The same counts, on a grid that suits these rows too."""
        columns, histograms = self.schema.columns, dict(self.histograms)
        growing = [feature for feature, histogram in histograms.items() if histogram.is_exact]
        sample = (
            np.asfortranarray(dense_values(sampled(rows), columns, growing)) if growing else None
        )
        for feature in growing:
            assert sample is not None
            old, is_complete = histograms[feature], rows.shape[0] <= SAMPLE_ROWS
            if columns[feature].likelihood.kind != "categorical":
                histograms[feature] = _regridded(
                    old, sample[:, feature], is_complete, _MOST_EXACT_VALUES
                )
                continue
            whole = dense_values(rows[:, [feature]], columns, [])[:, 0]
            histograms[feature] = _regridded(old, whole, True, MAX_CATEGORIES)
            if not histograms[feature].is_exact:
                raise InputError(
                    f"column {columns[feature].name!r} has over {MAX_CATEGORIES:,} categories"
                )
        return replace(self, histograms=histograms)

    def plus(self, rows: Any, classes: Array, weights: Array | None) -> "Counts":
        """Adds rows that the grid has room for."""
        class_count, totals = len(self.class_weights), self.totals
        if len(self.schema.count_features):
            mass = np.ones(len(classes)) if weights is None else weights
            shape = (class_count, len(classes))
            by_class = sparse.csr_array((mass, (classes, np.arange(len(classes)))), shape)
            totals = totals + (by_class @ count_matrix(rows, self.schema)).toarray().T
        class_weights = self.class_weights + np.bincount(classes, weights, class_count)
        counts = replace(self, class_weights=class_weights, totals=totals)

        step = DENSE_CELLS_AT_ONCE // rows.shape[1] if sparse.issparse(rows) else len(classes)
        for at in range(0, len(classes) if self.histograms else 0, max(step, 1)):
            part = slice(at, at + step)
            values = dense_values(rows[part], self.schema.columns, list(self.histograms))
            own_weights = None if weights is None else weights[part]
            counts = counts._plus_dense(
                LabelledRows(values, classes[part], class_count, own_weights)
            )
        return counts

    def _plus_dense(self, rows: LabelledRows) -> "Counts":
        edges = {i: own.edges for i, own in self.histograms.items() if len(own.values)}
        histograms = self.histograms | {
            feature: replace(self.histograms[feature], counts=self.histograms[feature].counts + new)
            for feature, new in rows.histograms(edges).items()
        }
        moments = dict(self.moments)
        columns = self.schema.columns
        if gaussian := [i for i in histograms if columns[i].likelihood.kind == "gaussian"]:
            for feature, *parts in zip(
                gaussian, *(one.T for one in rows.moments(gaussian)), strict=True
            ):
                new = Moments(*parts)
                moments[feature] = moments[feature].merged(new) if feature in moments else new
        return replace(self, histograms=histograms, moments=moments)
