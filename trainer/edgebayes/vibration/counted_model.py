"""A band model from counts alone: one regime a class, no added noise, and nothing held out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edgebayes_runtime import Array, InputError, Model

from ..drifting.reference import Sample, with_reference
from ..fitting.alignment import with_aligned_rows
from ..fitting.budget import DEFAULT_BUDGET
from ..fitting.cells import Cells
from ..fitting.drawing import drawn_classes, drawn_values
from ..fitting.moments import Moments
from .band_model import Plan, filled_grid, most_separating, planned
from .counts import WindowCounts
from .fitted import LEAST_NATS_PER_FEATURE, LEAST_RANGE_DB, Fitted, Tolerances

_UNFAMILIAR_SHARE = 0.02


class CountedModel(NamedTuple):
    model: Model
    plan: Plan


def _span(cells: Cells) -> tuple[float, float]:
    """What the bins should cover: nearly all windows, and most of even the rarest class."""
    overall = cells.counts.sum(axis=1, keepdims=True)
    shares = [own.cumsum(axis=0) / own.sum(axis=0) for own in (overall, cells.counts)]
    low = min((shares[0] <= 0.01).sum(), (shares[1] <= 0.05).sum(axis=0).min())
    high = max((shares[0] < 0.99).sum(), (shares[1] < 0.95).sum(axis=0).max())
    return cells.values[low], cells.values[high]


def _usual_and_worst(costs: Array, counts: Array) -> Array:
    """Per class, the mean cost of all windows and of the costliest few."""
    order = np.argsort(-costs, axis=0, kind="stable")
    costs, shares = (np.take_along_axis(one, order, 0) for one in (costs, counts / counts.sum(0)))
    worst = np.diff(shares.cumsum(axis=0).clip(max=_UNFAMILIAR_SHARE), axis=0, prepend=0)
    return np.array([(costs * shares).sum(axis=0), (costs * worst).sum(axis=0) / _UNFAMILIAR_SHARE])


def counted_model(
    counts: WindowCounts, labels: Sequence[str], budget: int = DEFAULT_BUDGET
) -> CountedModel:
    if len(labels) < 2:
        raise InputError("counts of one class make no model: train on the recordings themselves")
    parts = [
        Moments.of_counts(cells.values.astype(float), cells.counts) for cells in counts.features
    ]
    moments = Moments(
        *np.transpose([(one.weight, one.mean, one.scatter) for one in parts], (1, 2, 0))
    )
    span = np.array(list(map(_span, counts.features)), float).T
    plan, contents = planned(
        counts.bands, labels, budget, most_separating(moments), {False: span}, [], None
    )
    picks = contents.input_features
    scored = [counts.features[feature] for feature in picks]
    familiar = np.array([cells.values[[0, -1]] for cells in scored], float)
    own = Moments(moments.weight[:, picks], moments.mean[:, picks], moments.scatter[:, picks])
    grid = filled_grid(contents, own, np.zeros(len(labels), int), familiar)

    # However the features go together, no more than that share of windows costs over `worst`.
    by_feature = []
    for cells, table, step, origin in zip(
        scored, grid.tables, grid.steps, grid.origins, strict=True
    ):
        bins = (np.round(cells.values / step) - origin).clip(0, len(table) - 1).astype(int)
        by_feature.append(_usual_and_worst(table[bins] * contents.nats_per_unit, cells.counts))
    usual, worst = np.sum(by_feature, axis=0)
    allowed = max(float(np.max(worst - usual)), LEAST_NATS_PER_FEATURE * len(picks))
    fitted = Fitted(replace(contents, blocks=[grid]), usual, usual < 0, 0 * usual)
    model = fitted.export(Tolerances(1.0, LEAST_RANGE_DB, allowed))

    windows = moments.weight[:, 0]
    classes = drawn_classes(windows, int(windows.sum()))
    rows = [
        drawn_values(*cells.bounds, cells.counts, windows, len(classes))
        for cells in counts.features
    ]
    sample = Sample(None, np.array(rows, np.float32).T, classes, inputs=int(windows.sum()))
    return CountedModel(with_aligned_rows(with_reference(model, sample, budget), budget), plan)
