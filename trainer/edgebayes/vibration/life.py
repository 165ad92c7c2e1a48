"""Remaining life. The classes are equal stages of the time that is left, so the posterior is a
distribution over it, and the runtime reads its quantiles off."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from edgebayes_runtime import Array, InputError, Model, blob
from edgebayes_runtime.blob.front_ends import Bands, Life

from ..data import DataPath, Recording
from ..drifting.reference import Sample, with_reference
from ..fitting.budget import noted_size, too_small, usable_bytes
from ..progress import track
from .fitted import as_costs, empty_contents
from .front_end import extract_features
from .inputs import RecordingInputs
from .windows import answered_windows

_STAGES = 32
_SHARES = (0.1, 0.5, 0.9)
_WIDTHS = 16  # a feature's range is smoothed over one of this many parts
_HIGHEST_RISE_DB = 16.0
_SAME_SPEED = 0.02
_UNFAMILIAR_BEYOND = 0.1  # of the longest life, or of the speeds seen
_FLOOR = 1e-4  # of one bearing's weight, in each part
_MOST_FOLDS = 20
_OCTAVES = 5


@dataclass(frozen=True)
class LifeFigures:
    """Means over the specimens. Errors are those of the median."""

    specimens: int
    error_s: float
    last_tenth_error_s: float | None  # of each one's life
    covered: float  # by the interval from the 10% to the 90% quantile


class LifeFit(NamedTuple):
    model: Model
    windows: int
    held_out: dict[str, LifeFigures]  # the model's, and those of simpler answers


class _Lives(NamedTuple):
    features: Array
    left_s: Array
    specimens: Array

    def where(self, chosen: Array) -> "_Lives":
        return _Lives(*(part[chosen] for part in self))


def _octave_bands(bands: Bands) -> Life:
    top = sum(width * count for _, width, count in bands.runs)
    lowest = bands.window // 2 >> _OCTAVES
    edges = [(0, lowest), *((lowest << i, lowest << i) for i in range(_OCTAVES))]
    runs = tuple(
        (start, width if start + width <= top else width // 2, 1) for start, width in edges
    )
    return Life(*astuple(replace(bands, runs=runs, shares=False, statistics=())))


def _figures(quantiles: Array, left_s: Array, specimens: Array) -> LifeFigures:
    low, median, high = quantiles.T
    errors, covered = np.abs(median - left_s), (low <= left_s) & (left_s <= high)
    own = [specimens == specimen for specimen in np.unique(specimens)]
    ends = [end for one in own if (end := one & (left_s <= left_s[one].max() / 10)).any()]
    return LifeFigures(
        len(own),
        float(np.mean([errors[one].mean() for one in own])),
        float(np.mean([errors[end].mean() for end in ends])) if ends else None,
        float(np.mean([covered[one].mean() for one in own])),
    )


def _range_of(name: str, values: Array) -> tuple[float, float, tuple[float, float]]:
    """Where a feature's bins start, their span, and what is familiar."""
    low, high, beyond = float(values.min()), float(values.max()), _UNFAMILIAR_BEYOND
    if name == "rise":
        return 0.0, _HIGHEST_RISE_DB, (0.0, 1e9)
    if name == "age":
        return 0.0, max(high, 1e-3), (0.0, high * (1 + beyond))
    span = max(1.5 * (high - low), _WIDTHS * _SAME_SPEED * high)
    return (low + high - span) / 2, span, (low * (1 - beyond), high * (1 + beyond))


def _fit(lives: _Lives, front_end: Life) -> blob.Contents:
    """Smoothed counts. Every specimen weighs the same, however long it lived."""
    stage_s = float(np.float32(max(lives.left_s.max() * 1.001, 1e-3) / _STAGES))
    stages = (lives.left_s / stage_s).astype(int)
    weights = 1 / np.bincount(lives.specimens)[lives.specimens]
    hours = np.arange(_STAGES + 1) * stage_s / 3600
    labels = [f"{hours[i]:.3g} to {hours[i + 1]:.3g} h" for i in range(_STAGES)]
    frame = empty_contents(replace(front_end, stage_s=stage_s), labels, [1] * _STAGES)
    picks, terms = [], []
    for name in Life.SCORED:
        index = front_end.feature_names.index(name)
        known = np.isfinite(values := lives.features[:, index])
        if not known.any():
            continue
        start, span, familiar = _range_of(name, values[known])
        step = 2.0 ** np.floor(np.log2(span / _WIDTHS / 1.5))
        origin, size, width = round(start / step), round(span / step) + 1, span / _WIDTHS / step
        bins = np.clip(np.round(values[known] / step) - origin, 0, size - 1).astype(int)
        counts = np.zeros((size, _STAGES))
        np.add.at(counts, (bins, stages[known]), weights[known])
        counts = gaussian_filter(counts, (width, 1)) + _FLOOR / width
        nats = -np.log(counts / counts.sum(axis=0))
        picks.append(index)
        terms.append((step, origin, familiar, as_costs(nats - nats.min(), frame)))
    steps, origins, ranges, tables = zip(*terms, strict=True)
    shares = np.bincount(stages, weights, _STAGES) + _FLOOR
    return replace(
        frame,
        priors=np.round(np.log(shares / shares.max()) / frame.nats_per_unit),
        blocks=[blob.GridBlock(np.array(steps), np.array(origins), np.array(ranges), tables)],
        picks=np.array(picks),
    )


def _quantiles(contents: blob.Contents, features: Array) -> Array:
    assert isinstance(contents.front_end, Life)
    below = np.pad(
        Model(blob.encode(contents)).predict_proba(features).cumsum(axis=1), [(0, 0), (1, 0)]
    )
    edges = np.arange(_STAGES + 1) * contents.front_end.stage_s
    return np.array([np.interp(_SHARES, row, edges) for row in below])


def _held_out(lives: _Lives, front_end: Life) -> dict[str, LifeFigures]:
    """Specimens are left out in turn. A missing feature drops its term, which gives the rivals."""
    hidden = {"this model": (), "age and speed alone": ("rise",), "a constant": Life.SCORED}
    folds = lives.specimens % _MOST_FOLDS
    if len(numbers := np.unique(folds)) < 2:
        return {}
    found = {name: np.zeros((len(folds), len(_SHARES))) for name in hidden}
    for number in track(numbers, "Holding out", len(numbers)):
        contents = _fit(lives.where(folds != number), front_end)
        for name, without in hidden.items():
            features = np.where(
                np.isin(front_end.feature_names, without), np.nan, lives.features[folds == number]
            )
            found[name][folds == number] = _quantiles(contents, features)
    return {name: _figures(own, lives.left_s, lives.specimens) for name, own in found.items()}


def _left_s(recording: Recording, starts_s: Array) -> Array:
    if recording.rul_s is None:
        raise InputError(f"{recording.path} has no rul_s: the seconds that its bearing had left")
    return np.maximum(recording.rul_s - starts_s, 0)


def fit_life(recordings: Sequence[Recording], bands: Bands, budget: int) -> LifeFit:
    front_end = _octave_bands(bands)
    found = extract_features(recordings, front_end)
    seconds = bands.window / bands.sample_rate
    left_s = [
        _left_s(one, np.arange(len(own)) * seconds)
        for one, own in zip(recordings, found, strict=True)
    ]
    groups = np.unique([str(one.group) for one in recordings], return_inverse=True)[1]
    lives = _Lives(
        np.concatenate(found), np.concatenate(left_s), np.repeat(groups, list(map(len, found)))
    )
    lives = lives.where(np.isfinite(lives.features[:, 0]))
    model = Model(blob.encode(_fit(lives, front_end)))
    if (size := noted_size(model.contents)) > usable_bytes(budget):
        raise too_small(budget, size, "a model of remaining life")
    results = model.results(lives.features)
    sample = Sample(results, lives.features, results.class_index.clip(0), lives.specimens)
    return LifeFit(
        with_reference(model, sample, budget), len(lives.left_s), _held_out(lives, front_end)
    )


def evaluate_life(model: Model, data: DataPath, **options: Any) -> LifeFigures:
    """Measures a model of remaining life on a manifest with rul_s. Bad input is left out."""
    inputs = RecordingInputs(model, data, None, **options)
    quantiles, left_s, groups = [], [], []
    answered = answered_windows(inputs.recordings, model)
    for windows, results in track(answered, "Evaluating", len(inputs), lambda one: len(one[0])):
        assert results.features is not None
        usable = results.class_index >= 0
        quantiles.append(results.features[usable, -len(_SHARES) :])
        left_s.append(_left_s(windows.recording, windows.starts_s)[usable])
        groups += [str(windows.recording.group)] * int(usable.sum())
    if not groups:
        raise InputError(f"{data}: no window is usable")
    return _figures(np.concatenate(quantiles), np.concatenate(left_s), np.array(groups))
