"""Fits order features of real recordings, and chooses which of them to trust."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edgebayes_runtime import Array, blob
from edgebayes_runtime.blob.orders import (
    FAULTS,
    LEADS,
    SHAFT_HEIGHTS,
    SHAFT_LEVELS,
    Orders,
    columns,
)
from edgebayes_runtime.rows import plain_name

from ..fitting import heavy_tails
from ..fitting.budget import noted_size, too_small, usable_bytes
from ..fitting.moments import Moments
from ..fitting.regimes import assign_columns, find_splits, regime_priors
from .fitted import Fitted, as_costs, empty_contents

GROUPS = {
    "combs": (*FAULTS, LEADS[0]),  # the lead tells the two races apart when both combs are clear
    "texture": ("sidebands", "stray", "shaft_comb", "roughness"),
    "shaft lines": SHAFT_HEIGHTS,
    "shaft levels": SHAFT_LEVELS,  # the only one that depends on the sensor's gain
}
_HEALTHY = ("normal", "healthy", "good", "ok", "baseline")
_CLEAR = 20.0  # beyond this a score tells how severe a fault is, not which
_FINEST = 1.0
_BINS = (32, 16, 8)
_ANY_VALUE = 1e9


class Recipe(NamedTuple):
    groups: tuple[str, ...]
    has_regimes: bool


USUAL = Recipe(("combs",), False)
RECIPES = (
    USUAL,
    *(
        Recipe((*USUAL.groups, *more), has_regimes)
        for has_regimes in (False, True)
        for more in [(), ("texture",), ("shaft lines",), ("shaft lines", "shaft levels")]
        if more or has_regimes
    ),
    Recipe(("shaft lines", "shaft levels"), True),
)


def healthy_class(labels: Sequence[str]) -> int:
    return next((i for i, label in enumerate(labels) if plain_name(label) in _HEALTHY), -1)


def fit_order_model(
    features: Array,
    classes: Array,
    labels: Sequence[str],
    orders: Orders,
    budget: int,
    recipe: Recipe,
) -> Fitted:
    names = [name for group in recipe.groups for name in GROUPS[group]]
    picks = np.array(columns(*names))
    reach = np.array(
        [np.inf if name in (*SHAFT_HEIGHTS, *SHAFT_LEVELS) else _CLEAR for name in names]
    )
    scored = features[:, picks].clip(-reach, reach)
    splits = find_splits(scored, classes, (blob.MAX_COLUMNS - len(labels)) * recipe.has_regimes)
    owners, regimes = assign_columns(classes, splits)
    moments = Moments.of(scored, owners, sum(regimes))
    scales = heavy_tails.spreads(moments, _FINEST)
    frame = empty_contents(replace(orders, healthy_class=healthy_class(labels)), labels, regimes)
    priors = np.round(regime_priors(owners, frame.column_classes) / frame.nats_per_unit)
    lows, highs = scored.min(axis=0), scored.max(axis=0)
    is_level = np.isin(names, SHAFT_LEVELS)[:, None]
    familiar = np.where(is_level, np.stack([lows, highs], axis=1), [-_ANY_VALUE, _ANY_VALUE])
    # A new specimen's fault may be clearer than any seen, so scores get bins up to the limit.
    highs = np.where(np.isin(names, FAULTS), _CLEAR, highs)
    for bins in _BINS:
        grid = heavy_tails.even_bins(lows, highs, bins, _FINEST)
        per_feature = zip(moments.mean.T, scales.T, *grid, strict=True)
        tables = [as_costs(heavy_tails.bin_costs(*one), frame) for one in per_feature]
        block = blob.GridBlock(grid[0], grid[1], familiar, tables)
        contents = replace(frame, priors=priors, blocks=[block], picks=picks)
        if (size := noted_size(contents)) <= usable_bytes(budget):
            return Fitted.of(contents, features, owners)
    raise too_small(budget, size, "the smallest model of these classes")
