"""Finds pairs of columns that say more together than their terms do apart."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from edgebayes_runtime import Array
from edgebayes_runtime.refining import PairSearch

from ..fitting.cells import summed
from .binning import quantile_cuts
from .counting import axis_at, categorical_axis
from .histograms import Histograms
from .refinement import Rows, derivatives, log_likelihoods
from .terms import Axis, Table, Term

MOST_PAIRS = 8
_MOST_COLUMNS = 24
_MOST_BINS = 14
_SEARCH_BINS = 40
_ROWS_PER_CELL = 20
_LEAST_GAIN = 6.0  # a low bar: cross-validation has the last word
_SHORTLIST = 20
_RIDGE = 1.0


def _pair_axis(counts: Histograms, own: Axis, bins: int, extra_edges: Any = ()) -> Axis:
    histogram = counts.histograms[own.feature].occupied()
    if own.kind == "categorical":
        return categorical_axis(own.feature, histogram, bins)[0]
    if own.kind != "binned":
        return own
    cuts = histogram.class_cuts[: bins // 3]
    cuts += quantile_cuts(histogram.counts.sum(axis=1), bins - len(cuts))
    cuts += np.searchsorted(histogram.values, extra_edges).tolist()
    return axis_at(own.feature, own.kind, histogram, cuts)[0]


def find_pairs(
    counts: Histograms, terms: Sequence[Term], rows: Rows, log_priors: Array
) -> Iterator[Table]:
    """Blank tables for the pairs that best explain what the refined terms get wrong, the best
    first. A pair scores by the better of four quadrants (the FAST test of Lou et al., 2013) and a
    score per cell, less what chance gives so many."""
    bins = min(int(np.sqrt(len(rows) / _ROWS_PER_CELL)), _MOST_BINS)
    tables = [term for term in terms if isinstance(term, Table) and len(term.scores) > 1]
    tables = sorted(tables, key=lambda table: -table.information)[:_MOST_COLUMNS]
    if bins < 2 or len(tables) < 2:
        return
    # The search looks closer than the table will, to find where an edge matters.
    axes = [_pair_axis(counts, table.axes[0], _SEARCH_BINS) for table in tables]
    search = PairSearch([axis.locate(rows.values) for axis in axes], list(map(len, axes)), _RIDGE)
    scores = log_likelihoods(terms, rows) + log_priors

    candidates = list(combinations(range(len(axes)), 2))
    for _ in range(MOST_PAIRS):
        gradient, curvature = derivatives(scores, rows)
        found = dict(zip(candidates, search.examine(candidates, gradient, curvature), strict=True))
        gains = {pair: max(own.by_cell, own.by_quadrant) for pair, own in found.items()}
        candidates = [pair for pair in candidates if gains[pair] > _LEAST_GAIN]
        candidates = sorted(candidates, key=lambda pair: -gains[pair])[:_SHORTLIST]
        if not candidates:
            return
        best = candidates.pop(0)
        own = [
            _pair_axis(counts, axes[i], bins, axes[i].bins.edges[cut : cut + 1])
            for i, cut in zip(best, (found[best].first_cut, found[best].second_cut), strict=True)
        ]
        size = len(own[0]) * len(own[1])
        yield (pair := Table(tuple(own), np.zeros((size, len(log_priors))), 0))
        # A rough fit of this pair, so that the next one has to say something new.
        cells = pair.locate(rows.values) + 1
        slopes, bends = (summed(part, cells, size + 1) for part in (gradient, curvature))
        scores -= (slopes / (2 * bends + _RIDGE)).clip(-2, 2)[cells]
