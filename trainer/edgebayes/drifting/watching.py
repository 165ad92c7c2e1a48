"""Chooses the features that a reference watches, and their bins."""

from collections.abc import Callable

import numpy as np

from edgebayes_runtime import Array, Model
from edgebayes_runtime.blob.front_ends import Bands, Life
from edgebayes_runtime.blob.orders import SHAFT_LEVELS, Orders
from edgebayes_runtime.blob.reference import DEEPEST, Watch

from .chance import separation

_ROWS_TO_RANK = 2000
_DEPTH_TO_RANK = 3
_LEAST_DEPTH_FOR_SIGNALS = 2  # bands repeat each other, so finer bins tell more than all of them


def scored_features(model: Model) -> list[int]:
    """Those that should stay as they are, which a bearing's age and wear should not."""
    features, front_end = set(model.contents.input_features.tolist()), model.contents.front_end
    if isinstance(front_end, Life):
        features &= {front_end.feature_names.index("rpm")}
    return sorted(features)


def _in_decibels(model: Model, feature: int) -> bool:
    front_end = model.contents.front_end
    if isinstance(front_end, Orders):
        return front_end.feature_names[feature] in SHAFT_LEVELS
    return isinstance(front_end, Bands) and feature < len(front_end.band_names)


def _gauges(model: Model, rows: Array, classes: Array) -> list[int]:
    """Per axis, the scored feature that shows the signal's level best: its RMS, or else the level
    that is steadiest within a class."""
    front_end = model.contents.front_end
    if not model.sample_rate or front_end is None:
        return []
    names = [name.split(": ")[-1] for name in front_end.feature_names]
    levels = [one for one in scored_features(model) if _in_decibels(model, one)]
    per_axis = len(names)
    if isinstance(front_end, Bands):
        per_axis = len(front_end.band_names) // model.axes
        levels = [
            one
            for one in levels
            if names[one] == "rms" or (names[one].endswith("Hz") and not front_end.shares)
        ]

    def unsteadiness(feature: int) -> float:
        own = [rows[classes == one, feature].var() for one in np.unique(classes)]
        return -1.0 if names[feature] == "rms" else float(np.mean(own))

    levels = [one for one in levels if np.isfinite(rows[:, one]).all()]
    by_axis = ([one for one in levels if one // per_axis == axis] for axis in range(model.axes))
    return [min(own, key=unsteadiness) for own in by_axis if own]


def even_edges(column: Array, bins: int) -> Array:
    """Between values, for bins that are as evenly filled as common values allow."""
    values, counts = np.unique(column[np.isfinite(column)], return_counts=True)
    after = list(range(len(values) - 1))
    if len(values) > bins:
        running, taken, after = counts.cumsum(), 0, []
        for left in range(bins, 1, -1):
            first, wanted = after[-1] + 1 if after else 0, taken + (running[-1] - taken) / left
            if first == len(values) - 1:
                break
            after.append(first + int(np.abs(running[first:-1] - wanted).argmin()))
            taken = running[after[-1]]
    lower, upper = values[:-1][after], values[1:][after]
    middles = (lower.astype(float) / 2 + upper.astype(float) / 2).astype(np.float32)
    return np.where(middles > lower, middles, upper)


def class_table(watch: Watch, column: Array, classes: Array, class_count: int) -> Array:
    """Counts of classes by bins."""
    present, width = np.isfinite(column), len(watch.steps) + 1
    cells = classes[present] * width + watch.bins(column[present])
    return np.bincount(cells, minlength=class_count * width).reshape(class_count, width)


def separation_in(table: Array, class_shares: Array) -> float:
    """From 0, for bins that say nothing of the class, to 1."""
    contingency, by_chance, most = separation(table, class_shares)
    return max(contingency - by_chance, 0) / most


def _watch(model: Model, rows: Array, feature: int, depth: int) -> Watch:
    edges = even_edges(rows[:, feature], 1 << depth)
    return Watch.near(feature, edges, _in_decibels(model, feature))


def _ranked(model: Model, rows: Array, classes: Array, features: list[int]) -> list[int]:
    """Those that tell classes apart best come first. With one class, every few come first."""
    mix = np.bincount(classes)
    if np.count_nonzero(mix) < 2:
        return sorted(features, key=lambda feature: f"{feature:016b}"[::-1])
    some = np.random.default_rng(0).permutation(len(rows))[:_ROWS_TO_RANK]
    rows, classes = rows[some], classes[some]

    def telling(feature: int) -> float:
        watch = _watch(model, rows, feature, _DEPTH_TO_RANK)
        return separation_in(class_table(watch, rows[:, feature], classes, len(mix)), mix)

    return sorted(features, key=telling, reverse=True)


def choose_watches(
    model: Model, rows: Array, classes: Array, fits: Callable[[int, int, int], bool]
) -> tuple[list[Watch], int, int]:
    """The watches, the depth of their bins and the number of gauges. Bins get coarser before any
    feature is left out. `fits` takes these three numbers."""
    gauges = _gauges(model, rows, classes)
    least = _LEAST_DEPTH_FOR_SIGNALS if model.sample_rate else 1
    gauges = gauges if fits(len(gauges), least, len(gauges)) else []
    others = [one for one in scored_features(model) if one not in gauges]
    features = gauges + _ranked(model, rows, classes, others)
    depths = range(DEEPEST, least, -1)
    depth = next((one for one in depths if fits(len(features), one, len(gauges))), least)
    while features and not fits(len(features), depth, len(gauges)):
        features.pop()
    return [_watch(model, rows, feature, depth) for feature in features], depth, len(gauges)
