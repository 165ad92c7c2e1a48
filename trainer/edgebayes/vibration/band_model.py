"""Fits band features into a blob of a given size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from edgebayes_runtime import Array, Model, blob
from edgebayes_runtime.blob.front_ends import Bands

from ..fitting import heavy_tails
from ..fitting.budget import too_small, usable_bytes
from ..fitting.moments import Moments
from ..fitting.regimes import Split, assign_columns, find_splits

_FINEST_DB = 1 / 16
_NOTE_BYTES = 160
IDEAL_BINS = 16


class Plan(NamedTuple):
    bins: int
    splits: int
    features: int


class Tolerances(NamedTuple):
    """What is learnt from held-out windows."""

    temperature: float
    range_db: float  # past the training range, before a feature is unfamiliar
    fit_nats: float  # above a regime's usual cost, before a window is


@dataclass(frozen=True)
class BandModel:
    contents: blob.Contents  # before tolerances: see export
    plan: Plan
    reduced: bool  # by the budget
    usual_costs: Array  # in nats, per column

    @property
    def grid(self) -> blob.GridBlock:
        grid = self.contents.blocks[0]
        assert isinstance(grid, blob.GridBlock)
        return grid

    def export(self, tolerances: Tolerances, notes: dict[str, Any] | None = None) -> Model:
        contents, unit = self.contents, self.contents.nats_per_unit
        limits = -np.ceil((self.usual_costs + tolerances.fit_nats) / unit)
        familiar = self.grid.familiar + np.array([-tolerances.range_db, tolerances.range_db])
        finished = replace(
            contents,
            score_scale=blob.scale_for(unit / tolerances.temperature),
            limits=np.maximum(limits, blob.NO_LIMIT),
            blocks=[replace(self.grid, familiar=familiar)],
            notes=notes or {},
        )
        return Model(blob.encode(finished))

    def log_likelihoods(self, features: Array) -> Array:
        """Windows by columns, as the C runtime scores them."""
        scores = Model(blob.encode(self.contents)).results(features, scores=True).scores
        assert scores is not None
        return scores * self.contents.nats_per_unit


def _plans(splits: int, features: int) -> Iterator[Plan]:
    """From the best to the smallest: give up fine bins, then regimes, then features."""
    yield Plan(IDEAL_BINS, splits, features)
    yield Plan(12, splits, features)
    for fewer in range(splits, -1, -1):
        yield Plan(8, fewer, features)
    while features > 1:
        features = min(features - 1, round(features * 0.9))
        yield Plan(8, 0, features)


def _build(
    features: Array,
    classes: Array,
    splits: list[Split],
    plan: Plan,
    frame: blob.Contents,
    counted: bool,
) -> tuple[blob.Contents, Array]:
    """The contents and each window's column. Unless `counted`, the tables are only sized."""
    columns, regimes = assign_columns(classes, splits[: plan.splits])
    picks = None
    if plan.features < features.shape[1]:
        by_class = Moments.of(features, classes, len(regimes))
        separation = by_class.mean.var(axis=0) / (by_class.variance.mean(axis=0) + _FINEST_DB**2)
        picks = np.sort(np.argsort(-separation, kind="stable")[: plan.features])
        features = features[:, picks]
    lows, highs = features.min(axis=0).astype(float), features.max(axis=0).astype(float)
    steps, origins, sizes = heavy_tails.even_bins(lows, highs, plan.bins, _FINEST_DB)
    tables = [np.zeros((size, sum(regimes))) for size in sizes]
    if counted:
        moments = Moments.of(features, columns, sum(regimes))
        scales = heavy_tails.spreads(moments, _FINEST_DB)
        per_feature = zip(moments.mean.T, scales.T, steps, origins, sizes, strict=True)
        tables = [heavy_tails.bin_costs(*one) / frame.nats_per_unit for one in per_feature]
    rounded = [np.minimum(np.round(table), 255) for table in tables]
    contents = replace(
        frame,
        regimes=regimes,
        priors=np.zeros(sum(regimes)),
        limits=np.full(sum(regimes), blob.NO_LIMIT),
        blocks=[blob.GridBlock(steps, origins, np.stack([lows, highs], axis=1), rounded)],
        picks=picks,
    )
    return contents, columns


def fit_band_model(
    features: Array, classes: Array, labels: Sequence[str], bands: Bands, budget: int
) -> BandModel:
    """`classes` indexes `labels`, and holds each of them."""
    empty = np.zeros(0)
    scale = blob.scale_for(heavy_tails.MAX_COST_NATS / 255)
    frame = blob.Contents(features.shape[1], labels, [], scale, empty, empty, [], front_end=bands)
    splits = find_splits(features, classes, blob.MAX_COLUMNS - len(labels))
    for plan in _plans(len(splits), features.shape[1]):
        size = len(blob.encode(_build(features, classes, splits, plan, frame, False)[0]))
        if size + _NOTE_BYTES <= usable_bytes(budget):
            break
    else:
        raise too_small(budget, size + _NOTE_BYTES, "the smallest model of these classes")
    contents, columns = _build(features, classes, splits, plan, frame, True)

    # How long each class was recorded says nothing of how common it is, so they count alike.
    windows = np.bincount(columns)
    shares = windows / np.bincount(classes)[contents.column_classes]
    contents = replace(contents, priors=np.round(np.log(shares) / contents.nats_per_unit))
    model = BandModel(contents, plan, plan.bins < IDEAL_BINS, empty)
    own_costs = -model.log_likelihoods(features)[np.arange(len(columns)), columns]
    return replace(model, usual_costs=np.bincount(columns, own_costs) / windows)
