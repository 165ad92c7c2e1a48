"""Finds pairs of columns that say more together than their terms do apart."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from edgebayes_runtime import Array

from .binning import quantile_cuts, supervised_cuts
from .counting import axis_at, categorical_axis
from .counts import Counts
from .refinement import Rows, derivatives, log_likelihoods
from .terms import Axis, Table, Term

MOST_PAIRS = 8
_MOST_COLUMNS = 24
_MOST_BINS = 14
_ROWS_PER_CELL = 20
_LEAST_GAIN = 6.0  # a low bar: cross-validation has the last word
_SHORTLIST = 20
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


def _quadrants(cells: Array) -> Array:
    """For every pair of cuts, the sums on their four sides."""
    running = cells.cumsum(axis=-1).cumsum(axis=-2)
    both, first, second = running[:, :-1, :-1], running[:, :-1, -1:], running[:, -1:, :-1]
    return np.stack(
        [both, first - both, second - both, running[:, -1:, -1:] - first - second + both]
    )


def _gain(cells: Array, shape: tuple[int, int], gradient: Array, curvature: Array) -> float:
    """Twice what a Newton step gains: from the best four quadrants (the FAST test of Lou et al.,
    2013), or from a score per cell beyond what chance gives so many."""
    size = shape[0] * shape[1] + 1
    slopes, bends = (
        np.stack([np.bincount(cells, one, size)[1:].reshape(shape) for one in part])
        for part in (gradient, curvature)
    )
    by_quadrant = (_quadrants(slopes) ** 2 / (_quadrants(bends) + _RIDGE)).sum(axis=(0, 1))
    by_cell = (slopes**2 / (bends + _RIDGE)).sum() - (bends / (bends + _RIDGE)).sum()
    return float(by_quadrant.max(initial=by_cell))


def find_pairs(counts: Counts, terms: Sequence[Term], rows: Rows, log_priors: Array) -> list[Table]:
    """Blank tables for the pairs that best explain what the refined terms get wrong."""
    bins = min(int(np.sqrt(len(rows) / _ROWS_PER_CELL)), _MOST_BINS)
    tables = [term for term in terms if isinstance(term, Table)]
    tables = sorted(tables, key=lambda table: -table.information)[:_MOST_COLUMNS]
    if bins < 2 or len(tables) < 2:
        return []
    axes = [_pair_axis(counts, table.axes[0], bins) for table in tables]
    located = [axis.locate(rows.values) for axis in axes]
    scores = log_likelihoods(terms, rows) + log_priors

    def cells_of(first: int, second: int) -> Array:
        cells = 1 + located[first] * len(axes[second]) + located[second]
        return np.where((located[first] < 0) | (located[second] < 0), 0, cells)

    pairs: list[Table] = []
    candidates = list(combinations(range(len(axes)), 2))
    while candidates and len(pairs) < MOST_PAIRS:
        gradient, curvature = (part.T.copy() for part in derivatives(scores, rows))
        gains = {
            (i, j): _gain(cells_of(i, j), (len(axes[i]), len(axes[j])), gradient, curvature)
            for i, j in candidates
        }
        candidates = [pair for pair in candidates if gains[pair] > _LEAST_GAIN]
        candidates = sorted(candidates, key=lambda pair: -gains[pair])[:_SHORTLIST]
        if candidates:
            first, second = candidates.pop(0)
            size = len(axes[first]) * len(axes[second])
            pairs.append(Table((axes[first], axes[second]), np.zeros((size, len(log_priors))), 0))
            # A rough fit of this pair, so that the next one has to say something new.
            cells = cells_of(first, second)
            for index, (slopes, bends) in enumerate(zip(gradient, curvature, strict=True)):
                step = np.bincount(cells, slopes) / (2 * np.bincount(cells, bends) + _RIDGE)
                scores[:, index] -= step.clip(-2, 2)[cells]
    return pairs
