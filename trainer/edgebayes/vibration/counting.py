"""Counts the band features of recordings, in bounded memory."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from edgebayes_runtime import Array, InputError
from edgebayes_runtime.blob.front_ends import Bands
from edgebayes_runtime.counting import LabelledRows

from ..counting.cluster import Cluster
from ..counting.counts import Counts, class_indices
from ..data import Recording
from ..fitting.budget import check_class_count
from .counts import WindowCounts
from .front_end import Unusable, by_parts, choose_bands, window_features

_WINDOWS_AT_ONCE = 1 << 14


def labels_of(recordings: Sequence[Recording]) -> list[str]:
    for recording in recordings:
        if recording.label is None:
            raise InputError(
                f"{recording.path} has no class: put recordings in a sub-folder per class, or "
                "list them in a manifest with the columns file and label"
            )
    labels = sorted({str(recording.label) for recording in recordings})
    check_class_count(len(labels))
    return labels


def _counts_of(bands: Bands, pending: list[tuple[str, Array]]) -> Counts:
    counts = Counts()
    labels = np.repeat([label for label, _ in pending], [len(own) for _, own in pending])
    if len(labels):
        counts.classes, classes = class_indices(labels)
        counts.class_rows = counts.class_weights = np.bincount(classes).astype(float)
        features = np.concatenate([own for _, own in pending])
        counts.features = WindowCounts.of(
            bands, LabelledRows(features, classes, len(counts.classes))
        )
    return counts


def _count_part(bands: Bands, recordings: Sequence[Recording], unusable: Unusable) -> Counts:
    counts, pending, size = Counts(), [], 0
    for recording, features in window_features(recordings, bands, unusable):
        pending.append((str(recording.label), features[np.isfinite(features).all(axis=1)]))
        if (size := size + len(features)) >= _WINDOWS_AT_ONCE:
            counts.merge(_counts_of(bands, pending))
            pending, size = [], 0
    return counts.merge(_counts_of(bands, pending))


def count_recordings(
    recordings: Sequence[Recording],
    blank: Counts,
    cluster: Cluster | None,
    *,
    rate: int | None = None,
    window: int | None = None,
    shares: bool = False,
) -> Counts:
    """On the bands of `blank`, if it has any."""
    labels = labels_of(recordings)
    if isinstance(blank.features, WindowCounts):
        bands = blank.features.bands
    else:
        bands = choose_bands(recordings, rate, window, shares=True, level=not shares)
    counts = Counts()
    for part in by_parts(recordings, bands, partial(_count_part, bands), cluster):
        counts.merge(part)
    if missing := set(labels) - set(counts.classes.tolist()):
        raise InputError(f"class {min(missing)!r} has no usable window")
    counts.read_with = blank.read_with
    return counts
