"""Finds pairs of columns that say more together than their terms do apart."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from edgebayes_runtime import Array

from .binning import quantile_cuts, supervised_cuts
from .counting import axis_at, categorical_axis
from .histograms import Histograms
from .refinement import Rows, derivatives, log_likelihoods
from .terms import Axis, Table, Term, joint_bins

MOST_PAIRS = 8
_MOST_COLUMNS = 24
_MOST_BINS = 14
_SEARCH_BINS = 40
_ROWS_PER_CELL = 20
_LEAST_GAIN = 6.0  # a low bar: cross-validation has the last word
_SHORTLIST = 20
_RIDGE = 1.0


def _pair_axis(counts: Histograms, own: Axis, bins: int, extra_edge: float | None = None) -> Axis:
    histogram = counts.histograms[own.feature].occupied()
    if own.kind == "categorical":
        return categorical_axis(own.feature, histogram, bins)[0]
    if own.kind != "binned":
        return own
    cuts = supervised_cuts(histogram.counts, bins // 3)
    cuts += quantile_cuts(histogram.counts.sum(axis=1), bins - len(cuts))
    if extra_edge is not None:
        cuts.append(int(np.searchsorted(histogram.values, extra_edge)))
    return axis_at(own.feature, own.kind, histogram, cuts)[0]


def _quadrants(cells: Array) -> Array:
    """For every pair of cuts, the sums on their four sides."""
    running = cells.cumsum(axis=-1).cumsum(axis=-2)
    both, first, second = running[:, :-1, :-1], running[:, :-1, -1:], running[:, -1:, :-1]
    return np.stack(
        [both, first - both, second - both, running[:, -1:, -1:] - first - second + both]
    )


class _Finding(NamedTuple):
    gain: float  # twice what a Newton step would take off the log-loss
    edges: tuple[float, ...]  # of the best four quadrants


def _examine(axes: Sequence[Axis], cells: Array, gradient: Array, curvature: Array) -> _Finding:
    """The better of four quadrants (the FAST test of Lou et al., 2013) and a score per cell, less
    what chance gives so many."""
    shape = len(axes[0]), len(axes[1])
    slopes, bends = (
        np.stack(
            [np.bincount(cells + 1, one, math.prod(shape) + 1)[1:].reshape(shape) for one in part]
        )
        for part in (gradient, curvature)
    )
    by_quadrant = (_quadrants(slopes) ** 2 / (_quadrants(bends) + _RIDGE)).sum(axis=(0, 1))
    by_cell = (slopes**2 / (bends + _RIDGE)).sum() - (bends / (bends + _RIDGE)).sum()
    cuts = np.unravel_index(by_quadrant.argmax(), by_quadrant.shape)
    edges = tuple(axis.bins.edges[cut] for axis, cut in zip(axes, cuts, strict=True))
    return _Finding(float(max(by_quadrant.max(), by_cell)), edges)


def find_pairs(
    counts: Histograms, terms: Sequence[Term], rows: Rows, log_priors: Array
) -> list[Table]:
    """Blank tables for the pairs that best explain what the refined terms get wrong."""
    bins = min(int(np.sqrt(len(rows) / _ROWS_PER_CELL)), _MOST_BINS)
    tables = [term for term in terms if isinstance(term, Table) and len(term.scores) > 1]
    tables = sorted(tables, key=lambda table: -table.information)[:_MOST_COLUMNS]
    if bins < 2:
        return []
    # The search looks closer than the table will, to find where an edge matters.
    axes = [_pair_axis(counts, table.axes[0], _SEARCH_BINS) for table in tables]
    located = [axis.locate(rows.values) for axis in axes]
    scores = log_likelihoods(terms, rows) + log_priors

    pairs: list[Table] = []
    candidates = list(combinations(range(len(axes)), 2))
    while candidates and len(pairs) < MOST_PAIRS:
        gradient, curvature = (part.T.copy() for part in derivatives(scores, rows))
        found = {}
        for i, j in candidates:
            cells = joint_bins(located[i], located[j], len(axes[j]))
            found[i, j] = _examine((axes[i], axes[j]), cells, gradient, curvature)
        candidates = [pair for pair in candidates if found[pair].gain > _LEAST_GAIN]
        candidates = sorted(candidates, key=lambda pair: -found[pair].gain)[:_SHORTLIST]
        if not candidates:
            break
        best = candidates.pop(0)
        own = [
            _pair_axis(counts, axes[i], bins, edge)
            for i, edge in zip(best, found[best].edges, strict=True)
        ]
        pairs.append(Table(tuple(own), np.zeros((len(own[0]) * len(own[1]), len(log_priors))), 0))
        # A rough fit of this pair, so that the next one has to say something new.
        cells = pairs[-1].locate(rows.values) + 1
        for index, (slopes, bends) in enumerate(zip(gradient, curvature, strict=True)):
            step = np.bincount(cells, slopes) / (2 * np.bincount(cells, bends) + _RIDGE)
            scores[:, index] -= step.clip(-2, 2)[cells]
    return pairs
