"""A model of healthy recordings alone, which says when the machine no longer sounds like them."""

from collections.abc import Sequence
from dataclasses import astuple, replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_dilation
from sklearn.cluster import KMeans

from edgebayes_runtime import Array, InputError, Model, blob
from edgebayes_runtime.blob.front_ends import Bands, Baseline

from ..data import Recording
from ..drifting.reference import with_reference
from ..drifting.windows import healthy_windows
from ..fitting import heavy_tails
from ..fitting.budget import noted_size, too_small, usable_bytes
from ..fitting.moments import Moments
from .band_model import FINEST_DB
from .fitted import (
    LEAST_NATS_PER_FEATURE,
    LEAST_RANGE_DB,
    Fitted,
    Tolerances,
    as_costs,
    empty_contents,
    with_headroom,
)
from .front_end import extract_features

_OVERLAP = 4  # windows that each sample is in, since there is often little to learn from
_ENOUGH_WINDOWS = 1000  # from which on they need not overlap
_WINDOWS_PER_REGIME = 30
_FEWEST_WINDOWS = 8
_SAME_SPEED = 0.01
_MARGIN_DB = 6.0  # of the bins, past the data
_PLANS = ((24, 14), (16, 16), (12, 16), (8, 16), (4, 16), (4, 8))  # the most regimes, and bins
_FINER_BINS = (32, 24)
_FOLDS = 4
_LONGEST_BURST_S = 0.5  # of recordings that do not say when they were taken


class BaselineFit(NamedTuple):
    model: Model
    windows: int  # that do not overlap
    unfamiliar: float | None  # of held-out ones


def _speed_groups(speeds: Array, most: int) -> Array:
    """Joins speeds that are about the same, or more if there are too many. 0 is unknown."""
    tolerance = _SAME_SPEED
    while True:
        starts: list[float] = []
        for speed in np.unique(speeds):
            if not starts or speed > starts[-1] * (1 + tolerance):
                starts.append(speed)
        if len(starts) <= most:
            return np.searchsorted(starts, speeds, side="right") - 1
        tolerance *= 1.5


def _operating_points(features: Array, speeds: Array, most: int) -> Array:
    """Each window's regime: by speed, and within a speed by what it sounds like, such as load."""
    groups = _speed_groups(speeds, most)
    share = most // (groups.max() + 1)
    within = np.zeros(len(groups), int)
    for group in np.unique(groups):
        own = features[groups == group]
        count = min(len(np.unique(own, axis=0)) // _WINDOWS_PER_REGIME, share)
        if count > 1:
            within[groups == group] = KMeans(count, n_init=3, random_state=0).fit_predict(own)
    return np.unique(groups * most + within, return_inverse=True)[1]


def _fit(features: Array, columns: Array, bands: Bands, label: str, bins: int) -> Fitted:
    columns = np.unique(columns, return_inverse=True)[1]
    moments = Moments.of(features, columns, columns.max() + 1)
    lows, highs = features.min(axis=0).astype(float), features.max(axis=0).astype(float)
    steps, origins, sizes = heavy_tails.even_bins(
        lows - _MARGIN_DB, highs + _MARGIN_DB, bins, FINEST_DB
    )
    scales = np.maximum(heavy_tails.spreads(moments, FINEST_DB, 0), steps / 2)
    frame = empty_contents(bands, [label], [len(scales)])
    per_feature = zip(moments.mean.T, scales.T, steps, origins, sizes, strict=True)
    tables = [as_costs(heavy_tails.bin_costs(*one), frame) for one in per_feature]
    grid = blob.GridBlock(steps, origins, np.stack([lows, highs], axis=1), tables)
    return Fitted.of(replace(frame, blocks=[grid]), features, columns)


def _with_speeds(fitted: Fitted, speeds: Array, columns: Array) -> Fitted:
    contents = fitted.contents
    usual = -np.round(fitted.usual_costs / contents.nats_per_unit)
    points = tuple(
        (float(speeds[columns == i].min()), float(speeds[columns == i].max()), int(score))
        for i, score in enumerate(usual)
    )
    assert isinstance(contents.front_end, Bands)
    front_end = Baseline(*astuple(contents.front_end), *[points])
    contents = replace(
        contents,
        feature_count=len(front_end.feature_names),
        picks=fitted.scored,
        front_end=front_end,
    )
    return replace(fitted, contents=contents)


def _folds(counts: Sequence[int], overlap: int) -> Array:
    """Stretches of time in each recording, since each may be an operating point of its own."""
    return np.concatenate(
        [
            np.arange(count) * _FOLDS // count
            if count >= _FOLDS * overlap
            else np.full(count, i % _FOLDS)
            for i, count in enumerate(counts)
        ]
    )


def _held_out(
    features: Array, columns: Array, counts: Sequence[int], overlap: int, bands: Bands, bins: int
) -> tuple[Array, Array, Array]:
    """Windows that a model has not seen any part of, their cost over the usual one, and how far
    they lie beyond its range."""
    folds, starts = _folds(counts, overlap), np.cumsum(counts)[:-1]
    windows, excesses, overshoots = [np.zeros(0, int)], [np.zeros(0)], [np.zeros(0)]
    for fold in np.unique(folds):
        touched = [
            binary_dilation(own, np.ones(2 * overlap - 1))
            for own in np.split(folds == fold, starts)
            if len(own)
        ]
        seen = ~np.concatenate(touched)
        # An operating point that was left out whole says nothing of the learnt ones.
        unseen = (folds == fold) & (np.bincount(columns, seen)[columns] >= overlap)
        if unseen.any():
            model = _fit(features[seen], columns[seen], bands, "", bins)
            costs = -model.log_likelihoods(features[unseen])
            windows.append(np.flatnonzero(unseen))
            excesses.append((costs - model.usual_costs).min(axis=1))
            overshoots.append(model.overshoots(features[unseen]))
    return np.concatenate(windows), np.concatenate(excesses), np.concatenate(overshoots)


def _snapshot_notes(recordings: Sequence[Recording], rate: int) -> dict[str, list[float]]:
    """Tells the gateway of a sensor that sends bursts: their samples, and the seconds between them
    (0 if not known)."""
    if len({(one.instants, one.rate) for one in recordings}) > 1 or recordings[0].rate != rate:
        return {}
    instants = recordings[0].instants
    gaps = np.diff(np.unique([one.elapsed_s for one in recordings if one.elapsed_s is not None]))
    period = float(np.median(gaps)) if len(gaps) else 0.0
    are_bursts = period > 2 * instants / rate if period else instants / rate < _LONGEST_BURST_S
    return {"snapshots": [instants, period]} if are_bursts and len(recordings) > 1 else {}


def fit_baseline(
    recordings: Sequence[Recording], bands: Bands, label: str, budget: int
) -> BaselineFit:
    seconds = sum(one.instants / one.rate for one in recordings)
    overlap = 1 if seconds * bands.sample_rate >= _ENOUGH_WINDOWS * bands.window else _OVERLAP
    found = extract_features(recordings, bands, overlap)
    parts = [own[np.isfinite(own).all(axis=1)] for own in found]
    features, counts = np.concatenate(parts), list(map(len, parts))
    if len(features) < _FEWEST_WINDOWS:
        raise InputError("too little to learn a healthy machine from: record for longer")
    speeds = np.repeat([one.rpm or 0.0 for one in recordings], counts)

    for most, coarsest in _PLANS:
        columns = _operating_points(features, speeds, most)
        for bins in (*_FINER_BINS, coarsest):
            fitted = _with_speeds(_fit(features, columns, bands, label, bins), speeds, columns)
            if (size := noted_size(fitted.contents)) <= usable_bytes(budget):
                held, excesses, overshoots = _held_out(
                    features, columns, counts, overlap, bands, bins
                )
                nats = max(with_headroom([excesses]), LEAST_NATS_PER_FEATURE * features.shape[1])
                range_db = max(with_headroom([overshoots]), LEAST_RANGE_DB)
                odd = (excesses > nats) | (overshoots > range_db)
                notes = _snapshot_notes(recordings, bands.sample_rate)
                model = fitted.export(Tolerances(1.0, range_db, nats), notes)
                sample = healthy_windows(model, features, counts, held[odd], overlap)
                model = with_reference(model, sample, budget)
                windows = sum(-(-count // overlap) for count in counts)
                return BaselineFit(model, windows, float(odd.mean()) if len(odd) else None)
    raise too_small(budget, size, "the smallest model of a healthy machine")
