"""Fits band features into a blob of a given size."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edgebayes_runtime import Array, blob
from edgebayes_runtime.blob.front_ends import Bands

from ..fitting import heavy_tails
from ..fitting.budget import noted_size, too_small, usable_bytes
from ..fitting.moments import Moments
from ..fitting.regimes import Split, assign_columns, find_splits, regime_priors
from .fitted import Fitted, as_costs, empty_contents
from .noise import LEVELS_DB, Noisy

FINEST_DB = 1 / 16
IDEAL_BINS = 16
_NOISY_VARIANCE_FLOOR = 0.02  # added noise is known exactly, unlike another load


class Plan(NamedTuple):
    bins: int
    splits: int
    features: int
    with_noise: bool


class BandFit(NamedTuple):
    fitted: Fitted
    plan: Plan
    lost_regimes: bool  # to the budget


class _Rows(NamedTuple):
    """Windows as recorded, then their noisy copies."""

    features: Array
    columns: Array
    regimes: list[int]
    levels: Array  # per column: 0 as recorded, then each level of noise


def _plans(splits: int, features: int, with_noise: bool) -> Iterator[Plan]:
    """From the best to the smallest: give up fine bins, then regimes, then noise, then features."""
    for noise in (True, False)[not with_noise :]:
        for bins in (IDEAL_BINS, 12, 10):
            yield Plan(bins, splits, features, noise)
        for fewer in range(splits, -1, -1):
            yield Plan(8, fewer, features, noise)
    while features > 1:
        features = min(features - 1, round(features * 0.9))
        yield Plan(8, 0, features, False)


def _rows(features: Array, classes: Array, splits: list[Split], noisy: Noisy | None) -> _Rows:
    columns, regimes = assign_columns(classes, splits)
    if noisy is None:
        return _Rows(features, columns, regimes, np.zeros(sum(regimes), int))
    added = len(LEVELS_DB)
    levels = np.concatenate([[0] * own + list(range(1, added + 1)) for own in regimes])
    noisy_columns = np.flatnonzero(levels).reshape(-1, added)[classes[noisy.sources], noisy.levels]
    return _Rows(
        np.concatenate([features, noisy.features]),
        np.concatenate([np.flatnonzero(levels == 0)[columns], noisy_columns]),
        [own + added for own in regimes],
        levels,
    )


def most_separating(by_class: Moments) -> Array:
    """The features, those that tell the classes apart best first."""
    separation = by_class.mean.var(axis=0) / (by_class.variance.mean(axis=0) + FINEST_DB**2)
    return np.argsort(-separation, kind="stable")


def _spreads(moments: Moments, levels: Array) -> Array:
    """Each level of noise on its own, so that it does not blur the others."""
    scales = np.empty_like(moments.mean)
    for level in np.unique(levels):
        own = levels == level
        part = Moments(moments.weight[own], moments.mean[own], moments.scatter[own])
        floor = _NOISY_VARIANCE_FLOOR if level else heavy_tails.VARIANCE_FLOOR
        scales[own] = heavy_tails.spreads(part, FINEST_DB, floor)
    return scales


def _span(features: Array, classes: Array) -> Array:
    """What the bins should cover: nearly all windows, and most of even the rarest class."""
    own = [
        np.quantile(features[classes == one], [0.05, 0.95], axis=0) for one in np.unique(classes)
    ]
    marks = np.concatenate([np.quantile(features, [0.01, 0.99], axis=0), *own]).astype(float)
    return np.stack([marks.min(axis=0), marks.max(axis=0)])


def planned(
    bands: Bands,
    labels: Sequence[str],
    budget: int,
    ranking: Array,
    spans: dict[bool, Array],
    splits: list[Split],
    classes: Array | None,
) -> tuple[Plan, blob.Contents]:
    """The best plan that fits, with blank tables. `spans` are without noise, and perhaps with it;
    `classes` are those of the windows that the splits move."""
    for plan in _plans(len(splits), len(ranking), True in spans):
        picks = np.sort(ranking[: plan.features])
        lows, highs = spans[plan.with_noise][:, picks]
        steps, origins, sizes = heavy_tails.even_bins(lows, highs, plan.bins, FINEST_DB)
        regimes = (
            [1] * len(labels)
            if classes is None
            else assign_columns(classes, splits[: plan.splits])[1]
        )
        regimes = [own + len(LEVELS_DB) * plan.with_noise for own in regimes]
        tables = [np.zeros((size, sum(regimes))) for size in sizes]
        grid = blob.GridBlock(steps, origins, np.zeros((len(picks), 2)), tables)
        contents = replace(
            empty_contents(bands, labels, regimes),
            blocks=[grid],
            picks=picks if plan.features < len(ranking) else None,
        )
        if (size := noted_size(contents)) <= usable_bytes(budget):
            return plan, contents
    raise too_small(budget, size, "the smallest model of these classes")


def filled_grid(
    blank: blob.Contents, moments: Moments, levels: Array, familiar: Array
) -> blob.GridBlock:
    """`moments` are by column and scored feature."""
    (grid,) = blank.blocks
    assert isinstance(grid, blob.GridBlock)
    bins = grid.steps, grid.origins, map(len, grid.tables)
    per_feature = zip(moments.mean.T, _spreads(moments, levels).T, *bins, strict=True)
    tables = [as_costs(heavy_tails.bin_costs(*one), blank) for one in per_feature]
    return replace(grid, familiar=familiar, tables=tables)


def fit_band_model(
    features: Array,
    classes: Array,
    labels: Sequence[str],
    bands: Bands,
    budget: int,
    noisy: Noisy | None = None,
) -> BandFit:
    """`classes` indexes `labels`, and holds each of them."""
    noisy_columns = len(labels) * len(LEVELS_DB)
    if noisy is not None and (
        len(labels) + noisy_columns > blob.MAX_COLUMNS // 2
        or len(set(zip(classes[noisy.sources], noisy.levels, strict=True))) < noisy_columns
    ):
        noisy = None
    room = blob.MAX_COLUMNS - len(labels) - noisy_columns * (noisy is not None)
    splits = find_splits(features, classes, room)
    spans = {False: _span(features, classes)}
    if noisy is not None:
        all_classes = np.concatenate([classes, classes[noisy.sources]])
        spans[True] = _span(np.concatenate([features, noisy.features]), all_classes)
    ranking = most_separating(Moments.of(features, classes, len(labels)))

    plan, contents = planned(bands, labels, budget, ranking, spans, splits, classes)
    rows = _rows(features, classes, splits[: plan.splits], noisy if plan.with_noise else None)
    scored = rows.features[:, contents.input_features]
    moments = Moments.of(scored, rows.columns, len(rows.levels))
    familiar = np.stack([scored.min(axis=0), scored.max(axis=0)], axis=1).astype(float)
    priors = regime_priors(
        rows.columns, contents.column_classes * (len(LEVELS_DB) + 1) + rows.levels
    )
    contents = replace(
        contents,
        priors=np.round(priors / contents.nats_per_unit),
        blocks=[filled_grid(contents, moments, rows.levels, familiar)],
    )
    fitted = Fitted.of(contents, rows.features, rows.columns)
    if noisy is not None and plan.with_noise:
        fitted = fitted.with_noise(rows.levels > 0, noisy.alone)
    return BandFit(fitted, plan, plan.splits < len(splits))
