"""Finds pairs of columns that say more together than their terms do apart."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from edgebayes_runtime import Array

from .binning import quantile_cuts, supervised_cuts
from .counting import axis_at, categorical_axis
from .counts import Counts
from .refinement import Rows, log_likelihoods, residuals
from .terms import Axis, Table, Term

MOST_PAIRS = 6
_MOST_COLUMNS = 24
_MOST_BINS = 14
_ROWS_PER_CELL = 20
_SIGNIFICANCE = 4.0  # standard deviations of what chance alone gains
_RIDGE = 1.0


def _pair_axis(counts: Counts, own: Axis, bins: int) -> Axis:
    if len(own) <= bins or own.kind == "cyclic":
        return own
    histogram = counts.histograms[own.feature].occupied()
    if own.kind == "categorical":
        return categorical_axis(own.feature, histogram, bins)[0]
    cuts = supervised_cuts(histogram.counts, bins // 3)
    cuts += quantile_cuts(histogram.counts.sum(axis=1), bins - len(cuts))
    return axis_at(own.feature, own.kind, histogram, cuts)[0]


def _excess_gain(cells: Array, gradient: Array, curvature: Array) -> float:
    """A Newton step's gain from a free score per cell, in standard deviations above chance."""
    slopes, bends, noise = (
        np.stack([np.bincount(cells, one)[1:] for one in part])
        for part in (gradient, curvature, gradient**2)
    )
    chance = np.maximum(bends, noise) / (bends + _RIDGE)
    spread = np.sqrt(2 * (chance**2).sum() * max(2 / len(gradient), 1)) + 1e-9
    return float(((slopes**2 / (bends + _RIDGE)).sum() - chance.sum()) / spread)


def find_pairs(counts: Counts, terms: Sequence[Term], rows: Rows, log_priors: Array) -> list[Table]:
    """Blank tables for the pairs that best explain what the refined terms get wrong."""
    bins = min(int(np.sqrt(len(rows) / _ROWS_PER_CELL)), _MOST_BINS)
    tables = [term for term in terms if isinstance(term, Table)]
    tables = sorted(tables, key=lambda table: -table.information)[:_MOST_COLUMNS]
    if bins < 2 or len(tables) < 2:
        return []
    axes = [_pair_axis(counts, table.axes[0], bins) for table in tables]
    located = [axis.locate(rows.values) for axis in axes]
    gradient = residuals(log_likelihoods(terms, rows) + log_priors, rows)[1].T.copy()
    shares = gradient / rows.weights + (np.arange(len(log_priors))[:, None] == rows.classes)
    curvature = rows.weights * shares * (1 - shares)

    gains = {}
    for first, second in combinations(range(len(axes)), 2):
        cells = 1 + located[first] * len(axes[second]) + located[second]
        cells[(located[first] < 0) | (located[second] < 0)] = 0
        gains[first, second] = _excess_gain(cells, gradient, curvature)
    best = sorted(gains, key=lambda pair: -gains[pair])[:MOST_PAIRS]
    pairs = [(axes[i], axes[j]) for i, j in best if gains[i, j] > _SIGNIFICANCE]
    return [
        Table(pair, np.zeros((len(pair[0]) * len(pair[1]), len(log_priors))), 0) for pair in pairs
    ]
