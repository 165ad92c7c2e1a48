"""Turns counts into terms: textbook naive Bayes."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr, softmax

from edgebayes_runtime import Array, blob

from .binning import (
    MOST_BINS,
    familiar_range,
    quantile_cuts,
    rounded_edge,
    without_slips,
)
from .column_counts import MAX_CATEGORIES
from .gaussians import fit_gaussian
from .histograms import Histogram, Histograms
from .likelihoods import COUNT_KINDS
from .schema import Column
from .terms import Axis, Table, Term, Weights

_LEAST_PROBABILITY = 1e-10  # keeps scores finite with alpha = 0
_CYCLE_BINS = 24
_FEWEST_BINS = 4
_QUICK_BINS = 16  # the runtime searches 15 edges in a step
_BLUR_WIDTHS = np.array([0.3, 0.6, 1, 1.6, 2.5, 4, 8])  # in bins
_BINS_TO_RANK_GAUSSIANS = 12


class Plan(NamedTuple):
    """What the budget allows."""

    cost_bits: int = 16
    bins: int = MOST_BINS
    categories: int = MAX_CATEGORIES
    features: frozenset[int] | None = None  # all, by default

    @property
    def costs_detail(self) -> bool:
        return self.categories < Plan().categories


def log_shares(counts: Array, alpha: float | Array) -> Array:
    """Of each row within its class. A class with no counts gets the shares of all classes."""
    counts = np.where(counts.any(axis=0), counts, counts.sum(axis=-1, keepdims=True)) + alpha
    shares = counts / np.maximum(counts.sum(axis=0), 1e-300)
    return np.asarray(np.log(np.maximum(shares, _LEAST_PROBABILITY)))


def information_per_row(counts: Array) -> Array:
    """Each row's part of the mutual information with the class."""
    joint = counts / max(counts.sum(), 1e-300)
    return np.asarray(rel_entr(joint, np.outer(joint.sum(axis=1), joint.sum(axis=0))).sum(axis=1))


def _information(counts: Array) -> float:
    """Less what chance alone gives a table of this size."""
    chance = (len(counts) - 1) * (counts.shape[1] - 1) / (2 * counts.sum())
    return max(float(information_per_row(counts).sum() - chance), 1e-9)


def axis_at(feature: int, kind: str, histogram: Histogram, cuts: list[int]) -> tuple[Axis, Array]:
    """The axis whose bins start at these cells, and its counts."""
    starts = np.array([0, *sorted(set(cuts))])
    values, masses = histogram.values.astype(float), histogram.counts.sum(axis=1)
    edges = list(histogram.edges[starts[1:] - 1])
    if histogram.is_exact:
        edges = list(map(rounded_edge, edges, values[starts[1:] - 1], values[starts[1:]]))
    running = np.concatenate([[0], masses.cumsum()])
    middles = (running[starts] + running[np.append(starts[1:], len(masses))]) / 2
    medians = values[np.searchsorted(running[1:], middles).clip(max=len(values) - 1)]
    counts = np.add.reduceat(histogram.counts, starts)
    # Any value is on one side of a user's threshold.
    is_threshold = kind == "bernoulli" and not histogram.is_exact
    familiar = (-np.inf, np.inf) if is_threshold else familiar_range(histogram)
    bins = blob.Bins(np.array(edges, np.float32), *familiar)
    return Axis(feature, kind, bins, counts.sum(axis=1) / counts.sum(), medians), counts


def categorical_axis(feature: int, histogram: Histogram, most: int) -> tuple[Axis, Array]:
    kept = np.sort(np.argsort(-histogram.counts.sum(axis=1), kind="stable")[:most])
    values, counts = histogram.values[kept], histogram.counts[kept]
    bins = blob.Bins(values[1:], float(values[0]), float(values[-1]), exact=True)
    return Axis(feature, "categorical", bins, counts.sum(axis=1) / counts.sum(), values), counts


def _cyclic_axis(
    feature: int, period: float, histogram: Histogram, most: int
) -> tuple[Axis, Array]:
    """Even bins around the circle, the last being the first again, each counting its neighbours."""
    size = min(most, int(period) if period.is_integer() and 2 < period <= 31 else _CYCLE_BINS)
    width = period / size
    edges = ((np.arange(size) + 0.5) * width).astype(np.float32)
    counts = np.zeros((size, histogram.counts.shape[1]))
    np.add.at(counts, np.searchsorted(edges, histogram.values, "right") % size, histogram.counts)
    counts = (np.roll(counts, 1, axis=0) + 2 * counts + np.roll(counts, -1, axis=0)) / 4
    masses = np.append(counts.sum(axis=1), 0) / counts.sum()
    bins, wrap = blob.Bins(edges, 0.0, period), blob.Transform("wrap", parameter=period)
    return Axis(feature, "cyclic", bins, masses, np.arange(size + 1) * width, wrap), counts


@cache
def _blurs(bins: int) -> Array:
    steps = np.arange(bins)
    return np.asarray(np.exp(-0.5 * ((steps[:, None] - steps) / _BLUR_WIDTHS[:, None, None]) ** 2))


def _smoothed(counts: Array) -> Array:
    """Counts whose class shares are borrowed from neighbouring bins, at several widths, each
    counting by how well it predicts a left-out row."""
    totals, overall = counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / counts.sum()
    blurs, (bins, classes) = _blurs(len(counts)), np.nonzero(counts)
    near, near_totals, met = blurs @ counts, blurs @ totals, counts[bins, classes]
    own = np.minimum(met, 1)
    shares = (near[:, bins, classes] - own + overall[classes]) / (near_totals[:, bins, 0] - own + 1)
    fits = softmax(np.log(np.maximum(shares, _LEAST_PROBABILITY)) @ met)
    return np.asarray(np.tensordot(fits, near / near_totals, 1) * totals)


def _cuts(histogram: Histogram, bins: int, is_fine: bool) -> list[int]:
    """Where the classes change, and at quantiles, which see what no single cut does: several
    peaks, or a slope in few rows."""
    masses = histogram.counts.sum(axis=1)
    if not is_fine:
        even = int(
            np.clip(0.8 * masses.sum() ** (1 / 3), _FEWEST_BINS, min(bins, _QUICK_BINS) // 2)
        )
        return histogram.class_cuts[: bins - 1] or quantile_cuts(masses, even)
    cuts = histogram.class_cuts[: 2 * bins // 3 if bins > _QUICK_BINS else bins // 2]
    bins = bins if 2 * len(cuts) > _QUICK_BINS else min(bins, _QUICK_BINS)
    return cuts + quantile_cuts(masses, bins - len(cuts))


def _table(
    feature: int, column: Column, histogram: Histogram, alpha: float, plan: Plan, is_fine: bool
) -> Table:
    kind, masses = column.likelihood.kind, histogram.counts.sum(axis=1)
    if kind == "categorical":
        axis, counts = categorical_axis(feature, histogram, plan.categories)
    elif kind == "cyclic":
        axis, counts = _cyclic_axis(feature, column.likelihood.number, histogram, plan.bins)
        scores = log_shares(counts, alpha)
        return Table((axis,), np.concatenate([scores, scores[:1]]), _information(counts))
    elif kind == "bernoulli" or len(masses) == 2:
        is_flag = kind == "bernoulli" or histogram.values.tolist() == [0, 1]
        axis, counts = axis_at(feature, "bernoulli" if is_flag else kind, histogram, [1])
    else:
        histogram = without_slips(histogram)
        cuts = _cuts(histogram, plan.bins, is_fine)
        axis, counts = axis_at(feature, kind, histogram, cuts)
        if is_fine:
            shared = _smoothed(counts)
            return Table((axis,), log_shares(shared, alpha / 4), _information(counts))
    return Table((axis,), log_shares(counts, alpha), _information(counts))


def _weights(counts: Histograms, kind: str, alpha: float, plan: Plan) -> Weights | None:
    schema = counts.schema
    is_own = [schema.columns[i].likelihood.kind == kind for i in schema.count_features]
    if counts.totals is None or not counts.totals[is_own].any():
        return None
    features, totals = schema.count_features[is_own], counts.totals[is_own]
    scores = log_shares(totals, alpha)
    if kind == "complement":
        scores = -log_shares(totals.sum(axis=1, keepdims=True) - totals, alpha)
    kept = [plan.features is None or feature in plan.features for feature in features.tolist()]
    information = information_per_row(totals)[kept]
    return Weights(tuple(features[kept].tolist()), scores[kept], information) if any(kept) else None


def counted_terms(
    counts: Histograms, alpha: float, plan: Plan, is_fine: bool = False
) -> list[Term]:
    """A term per column that varies. `is_fine` gives the finer bins that refinement starts from."""
    terms: list[Term] = []
    for feature, whole in counts.histograms.items():
        column = counts.schema.columns[feature]
        histogram = whole.occupied()
        if len(histogram.values) < 2 or not (plan.features is None or feature in plan.features):
            continue
        if column.likelihood.kind == "gaussian":
            starts = [0, *quantile_cuts(histogram.counts.sum(axis=1), _BINS_TO_RANK_GAUSSIANS)]
            information = _information(np.add.reduceat(histogram.counts, starts))
            terms.append(
                fit_gaussian(feature, column, histogram, counts.moments[feature], information)
            )
        else:
            terms.append(_table(feature, column, histogram, alpha, plan, is_fine))
    weights = (_weights(counts, kind, alpha, plan) for kind in COUNT_KINDS)
    return [*terms, *filter(None, weights)]
