"""Chooses the band front end for a set of recordings, and runs any C front end over them."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median_high
from typing import TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgebayes_runtime import Array, InputError, Model, blob
from edgebayes_runtime.blob.front_ends import (
    MAX_AXES,
    MAX_WINDOW,
    MIN_WINDOW,
    STATISTICS,
    Bands,
    FrontEnd,
)

from ..counting.cluster import Cluster
from ..data import Recording
from ..progress import track
from .windows import answered_windows, check_fit, window_count

log = logging.getLogger("edgebayes")

Result = TypeVar("Result")

# Recorders' anti-alias filters differ above this part of the rate, which gives the recorder away.
_TRUSTED_PART_OF_RATE = 0.4
_OCTAVES = 3
_MOST_PARTS = 1024
_SECONDS_PER_WINDOW = 0.125
_SHORTEST_FOR_MORE = 1024  # samples: a window is not shortened further just to get more of them


def _default_window(recordings: Sequence[Recording], rate: int, fewest: int) -> int:
    wanted = min(max(2 ** math.ceil(math.log2(rate * _SECONDS_PER_WINDOW)), 256), 8192)
    typical = median_high(one.longest_stretch * rate // one.rate for one in recordings)
    while wanted > _SHORTEST_FOR_MORE and typical < fewest * wanted:
        wanted //= 2
    return max(min(wanted, 1 << max(typical.bit_length() - 1, 0)), MIN_WINDOW)


def band_runs(window: int, per_octave: int, top_bin: int) -> tuple[tuple[int, int, int], ...]:
    """Narrow bands at the bottom, where the shaft's lines are, then twice as wide each octave."""
    width = max(window // 2 // (2 * per_octave << _OCTAVES), 1)
    runs, skipped, count = [], 0, 2 * per_octave
    while count := min(count, (top_bin - skipped) // width):
        runs.append((skipped, width, count))
        skipped, width, count = skipped + width * count, 2 * width, per_octave
    return tuple(runs)


def choose_rate(recordings: Sequence[Recording], rate: int | None) -> int:
    slowest = min(recordings, key=lambda recording: recording.rate)
    if rate is not None and not 0 < rate <= slowest.rate:
        raise InputError(
            f"--rate must be from 1 to {slowest.rate}, the rate of {slowest.path}: "
            "resampling goes only downwards"
        )
    return rate or slowest.rate


def choose_bands(
    recordings: Sequence[Recording],
    rate: int | None,
    window: int | None,
    *,
    shares: bool = False,
    level: bool = False,
    fewest_windows: int = 0,
) -> Bands:
    """Shares keep their sum as a feature only with `level`. A default window is short enough to
    give a typical recording `fewest_windows`."""
    ((axes, _),) = Counter(recording.axes for recording in recordings).most_common(1)
    if axes > MAX_AXES:
        wide = next(recording for recording in recordings if recording.axes == axes)
        raise InputError(f"{wide.path}: {axes} axes, but a model takes at most {MAX_AXES}")
    rate = choose_rate(recordings, rate)
    window = _default_window(recordings, rate, fewest_windows) if window is None else window
    if window.bit_count() != 1 or not MIN_WINDOW <= window <= MAX_WINDOW:
        raise InputError(
            f"--window must be a power of two from {MIN_WINDOW} to {MAX_WINDOW}, not {window}"
        )
    top_bin = window // 2
    statistics = STATISTICS[shares and not level :]
    if any(recording.rate != rate for recording in recordings):
        top_bin, statistics = int(_TRUSTED_PART_OF_RATE * window - 0.5), ("rms",) * level
        log.warning(
            "Using nothing above %g Hz, and so no crest factor or kurtosis: recorders and "
            "resamplers differ there.",
            _TRUSTED_PART_OF_RATE * rate,
        )
    runs = band_runs(window, 16 if axes == 1 else 8, top_bin)
    return Bands(rate, window, axes, runs, shares, statistics)


def feature_extractor(front_end: FrontEnd) -> Model:
    """A model with this front end that scores nothing."""
    table = blob.GridBlock(np.ones(1), np.zeros(1, int), np.zeros((1, 2)), [np.zeros((1, 1))])
    contents = blob.Contents(
        feature_count=len(front_end.feature_names),
        classes=[""],
        regimes=[1],
        score_scale=1,
        priors=np.zeros(1),
        limits=np.zeros(1),
        blocks=[table],
        picks=np.zeros(1),
        front_end=front_end,
    )
    return Model(blob.encode(contents))


def _overlapped(samples: Array, overlap: int, model: Model) -> Array:
    """The features of (windows, window, axes) samples, and of the windows between those."""
    hop = model.window // overlap
    views = sliding_window_view(np.concatenate(samples), model.window, axis=0)[::hop]
    features = model.results(views.transpose(0, 2, 1), features=True).features
    assert features is not None
    return features


@dataclass
class Unusable:
    """Windows that are left out, by cause, and the first file that has one."""

    causes: Counter[str] = field(default_factory=Counter)
    example: Path | None = None

    def add(self, causes: Iterable[str], example: Path | None) -> None:
        self.causes.update(causes)
        self.example = self.example or example

    def report(self, total: int) -> None:
        causes = ", ".join(f"{n} {why.replace('_', ' ')}" for why, n in self.causes.items())
        if self.causes.total() == total:
            raise InputError(f"no window is usable ({causes}), starting with {self.example}")
        if self.causes:
            log.warning("Leaving out unusable windows (%s), the first in %s.", causes, self.example)


def window_features(
    recordings: Sequence[Recording], front_end: FrontEnd, unusable: Unusable, overlap: int = 1
) -> Iterator[tuple[Recording, Array]]:
    """The features of some windows at a time: NaN for those that are unusable. Band windows may
    overlap, so that each sample is in `overlap` of them."""
    model = feature_extractor(front_end)
    total = sum(window_count(recording, model) for recording in recordings)
    answered = answered_windows(recordings, model)
    for windows, results in track(answered, "Reading recordings", total, lambda one: len(one[0])):
        assert results.features is not None
        features = results.features
        if (results.class_index < 0).any():
            causes = (str(result.reason) for result in results if result.label is None)
            unusable.add(causes, windows.recording.path)
        elif overlap > 1:
            features = _overlapped(windows.samples, overlap, model)
        yield windows.recording, features


Work = Callable[[Sequence[Recording], Unusable], Result]


def _on_a_worker(work: Work[Result], recordings: Sequence[Recording]) -> tuple[Result, Unusable]:
    unusable = Unusable()
    return work(recordings, unusable), unusable


def by_parts(
    recordings: Sequence[Recording],
    front_end: FrontEnd,
    work: Work[Result],
    cluster: Cluster | None,
) -> Iterator[Result]:
    """What `work` makes of all the recordings or, on a cluster, of each run of them in turn."""
    model, unusable = feature_extractor(front_end), Unusable()
    check_fit(recordings, model)
    if cluster is None:
        yield work(recordings, unusable)
    else:
        step = -(-len(recordings) // _MOST_PARTS)
        starts = range(0, len(recordings), step)
        tasks = (partial(_on_a_worker, work, recordings[at : at + step]) for at in starts)
        for result, own in track(cluster.results(tasks), "Reading recordings", len(starts)):
            unusable.add(own.causes, own.example)
            yield result
    unusable.report(sum(window_count(recording, model) for recording in recordings))


def _features_by_recording(
    front_end: FrontEnd, overlap: int, recordings: Sequence[Recording], unusable: Unusable
) -> list[Array]:
    found = {
        id(one): [np.empty((0, len(front_end.feature_names)), np.float32)] for one in recordings
    }
    for recording, features in window_features(recordings, front_end, unusable, overlap):
        found[id(recording)].append(features)
    return [np.concatenate(parts) for parts in found.values()]


def extract_features(
    recordings: Sequence[Recording],
    front_end: FrontEnd,
    overlap: int = 1,
    cluster: Cluster | None = None,
) -> list[Array]:
    """Per recording, all of its window_features."""
    work = partial(_features_by_recording, front_end, overlap)
    return [own for part in by_parts(recordings, front_end, work, cluster) for own in part]
