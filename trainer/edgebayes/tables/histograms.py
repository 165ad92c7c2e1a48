"""A table's counts as its schema reads them: a histogram of modest size per column."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from edgebayes_runtime import Array
from edgebayes_runtime.counting import LabelledRows

from ..fitting.cells import Cells, count_cells, summed
from ..fitting.moments import Moments
from .binning import MOST_BINS, supervised_cuts
from .column_counts import MAX_CATEGORIES, ColumnCounts
from .counts import TableCounts, wrapped
from .likelihoods import COUNT_KINDS
from .schema import Column, Schema

_MOST_EXACT_VALUES = 1024
_QUANTILES = np.concatenate([np.arange(1, 100) / 100, [0.001, 0.004, 0.996, 0.999]])
_BEYOND_USUAL = 4.0 ** np.arange(-2, 8)  # in usual ranges, which keeps slips apart
_CROWDED_SHARE, _CROWDED_VALUES = 0.02, 10


@dataclass(frozen=True)
class Histogram:
    """Cell i holds what lies from edges[i - 1] up to edges[i]; `values` are typical of the cells.
    A column with few values is exact, with a cell for each."""

    values: Array
    edges: Array
    counts: Array  # cells by classes
    is_exact: bool = True

    @cached_property
    def class_cuts(self) -> list[int]:
        """Kept, since each plan for the budget takes as many as it can."""
        return supervised_cuts(self.counts, MOST_BINS - 1)

    def occupied(self) -> "Histogram":
        kept = np.flatnonzero(self.counts.any(axis=1))
        if len(kept) == len(self.values):
            return self
        if self.is_exact:
            return exact_histogram(self.values[kept], self.counts[kept])
        return Histogram(self.values[kept], self.edges[kept[1:] - 1], self.counts[kept], False)


def _between(lower: Array, upper: Array) -> Array:
    middles = (lower.astype(float) / 2 + upper.astype(float) / 2).astype(np.float32)
    return np.where(middles > lower, middles, upper)


def exact_histogram(values: Array, counts: Array) -> Histogram:
    return Histogram(values, _between(values[:-1], values[1:]), counts)


def _by_quantile(cells: Cells) -> Histogram:
    """Many cells joined into about a hundred. A common value, such as 0, keeps its own."""
    if (cells.shift == 0 and len(cells.keys) <= _MOST_EXACT_VALUES) or len(cells.keys) < 2:
        return exact_histogram(cells.values, cells.counts)
    values, masses = cells.values.astype(float), cells.counts.sum(axis=1)
    running = masses.cumsum()
    at = np.searchsorted(running, _QUANTILES * running[-1])
    low, high = values[at.min()], values[at.max()]
    reach = (high - low) * _BEYOND_USUAL
    outer = np.searchsorted(values, np.concatenate([low - reach, high + reach]))
    starts = np.concatenate([at + 1, at[masses[at] > running[-1] / 100], outer, [0]])
    starts = np.unique(starts[starts < len(values)])
    firsts, lasts = cells.bounds
    typical = np.add.reduceat(masses * values, starts) / np.add.reduceat(masses, starts)
    edges = _between(lasts[starts[1:] - 1], firsts[starts[1:]])
    return Histogram(
        typical.astype(np.float32), edges, np.add.reduceat(cells.counts, starts), False
    )


def _histogram(column: Column, counts: ColumnCounts, most_cells: int) -> Histogram:
    if column.categories is not None and (named := counts.categories()):
        return exact_histogram(np.arange(len(named.texts), dtype=np.float32), named.counts)
    if column.likelihood.kind == "categorical":
        cells = counts.numeric(MAX_CATEGORIES).numbers
        return exact_histogram(cells.values, cells.counts)
    cells = counts.numeric(most_cells).numbers
    if column.likelihood.kind != "bernoulli":
        return _by_quantile(cells)
    threshold = np.array([column.likelihood.number], np.float32)
    above = np.nextafter(threshold, np.float32(np.inf))
    assert counts.sums is not None
    sides = np.stack([np.maximum(cells.counts.sum(axis=0) - counts.sums, 0), counts.sums])
    return Histogram(np.concatenate([threshold, above]), above, sides, False)


def _is_crowded(cells: Cells, values: Array) -> bool:
    """Whether one cell hides many of these rows' values, as a narrow peak on a wide floor does."""
    if cells.shift == 0:
        return False
    masses = cells.counts.sum(axis=1)
    firsts, lasts = (one[masses > _CROWDED_SHARE * masses.sum()] for one in cells.bounds)
    inside = (
        values[(values >= low) & (values <= high)] for low, high in zip(firsts, lasts, strict=True)
    )
    return any(len(np.unique(own)) > _CROWDED_VALUES for own in inside)


@dataclass(frozen=True)
class Histograms:
    schema: Schema
    class_weights: Array
    histograms: dict[int, Histogram] = field(default_factory=dict)
    moments: dict[int, Moments] = field(default_factory=dict)  # of Gaussian columns
    totals: Array | None = None  # of count columns, by class

    @classmethod
    def of(cls, counts: TableCounts, class_weights: Array) -> "Histograms":
        schema = Schema.infer(counts)
        histograms = {
            feature: _histogram(column, counts.columns[feature], counts.most_cells)
            for feature, column in enumerate(schema.columns)
            if column.likelihood.kind not in ("ignore", *COUNT_KINDS)
        }
        moments = {i: own for i in histograms if (own := counts.columns[i].moments)}
        totals = np.array([counts.columns[feature].sums for feature in schema.count_features])
        return cls(schema, class_weights, histograms, moments, totals)

    def sharpened(self, counts: TableCounts, rows: LabelledRows) -> "Histograms":
        """With the histogram of these rows for any binned column whose cells are too coarse."""
        histograms = dict(self.histograms)
        for feature in histograms:
            values = rows.values[:, feature]
            is_binned = self.schema.columns[feature].likelihood.kind == "binned"
            if is_binned and _is_crowded(counts.columns[feature].numbers, values):
                exact = count_cells(rows, [feature], len(values))
                histograms[feature] = _by_quantile(exact[feature])
        return replace(self, histograms=histograms)

    def recounted(self, rows: LabelledRows) -> "Histograms":
        """These rows alone, on the same grid."""
        histograms, classes = {}, rows.class_count
        for feature, own in self.histograms.items():
            values, asked = rows.values[:, feature], self.schema.columns[feature].likelihood
            values = wrapped(values, asked.number) if asked.kind == "cyclic" else values
            places = np.searchsorted(own.edges, values, "right") * classes + rows.classes
            places[~np.isfinite(values)] = own.counts.size
            counts = np.bincount(places, rows.weights, own.counts.size + 1)[:-1]
            histograms[feature] = replace(own, counts=counts.reshape(-1, classes).astype(float))
        amounts = rows.values[:, self.schema.count_features].astype(float)
        amounts = np.where(np.isfinite(amounts), amounts, 0)
        amounts = amounts if rows.weights is None else amounts * rows.weights[:, None]
        return Histograms(
            self.schema,
            np.bincount(rows.classes, rows.weights, classes),
            histograms,
            Moments.by_feature(rows, list(self.moments)),
            summed(amounts, rows.classes, classes).T,
        )
