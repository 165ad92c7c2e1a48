"""Copies of training windows with white noise added, so that a model survives a noisier site."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgebayes_runtime import Array
from edgebayes_runtime.blob.front_ends import Bands

from ..data import Recording
from ..progress import track
from .front_end import feature_extractor
from .windows import as_floats, windows_of

# Each gets a regime of every class: the range of the signal's power over the noise's, in dB.
LEVELS_DB = ((3, 14), (-2, 3), (-6, -2))
_COPIES = 2  # of a window at each level
_WINDOWS_PER_CLASS = 200


class Noisy(NamedTuple):
    features: Array
    sources: Array  # the window that each is a copy of
    levels: Array  # into LEVELS_DB
    alone: Array  # the features of the loudest noise with no signal in it

    def of(self, chosen: Array) -> "Noisy":
        """The copies of the windows that this mask selects, numbered among those."""
        kept = chosen[self.sources]
        renumbered = (np.cumsum(chosen) - 1)[self.sources[kept]]
        return Noisy(self.features[kept], renumbered, self.levels[kept], self.alone)


def noisy_copies(recordings: Sequence[Recording], bands: Bands, usable: Sequence[Array]) -> Noisy:
    """`usable` marks each recording's windows; sources count only those."""
    model, random = feature_extractor(bands), np.random.default_rng(0)

    def features_of(samples: Array) -> Array:
        return np.asarray(model.results(samples, features=True).features)

    totals: Counter[str | None] = Counter()
    for recording, own in zip(recordings, usable, strict=True):
        totals[recording.label] += int(own.sum())
    seen: Counter[str | None] = Counter()
    parts, alone = [], []
    for recording, own in track(zip(recordings, usable, strict=True), "Adding noise", len(usable)):
        stride = -(-totals[recording.label] // _WINDOWS_PER_CLASS)
        for windows in windows_of(recording, model):
            samples = as_floats(windows.samples[own[windows.first :][: len(windows)]])
            chosen = np.flatnonzero((seen[recording.label] + np.arange(len(samples))) % stride == 0)
            first = seen.total()
            seen[recording.label] += len(samples)
            if not len(chosen):
                continue
            rms = np.sqrt(samples.var(axis=1, dtype=float).mean(axis=0))
            for level, span in list(enumerate(LEVELS_DB)) * _COPIES:
                sizes = rms * 10 ** (-random.uniform(*span, (len(chosen), 1, 1)) / 20)
                noise = random.standard_normal(samples[chosen].shape, np.float32) * sizes
                features = features_of(samples[chosen] + noise)
                parts.append((features, first + chosen, np.full(len(chosen), level)))
            alone.append(features_of(noise))
    copies, sources, levels = map(np.concatenate, zip(*parts, strict=True))
    kept = np.isfinite(copies).all(axis=1)
    return Noisy(copies[kept], sources[kept], levels[kept], np.concatenate(alone))
