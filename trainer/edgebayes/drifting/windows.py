"""The held-out windows of a training, as the sample for a reference."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from edgebayes_runtime import Array, Model
from edgebayes_runtime.results import OK, REASONS, UNFAMILIAR

from ..data import Recording
from ..vibration.holdout import NEVER_TESTED
from ..vibration.windows import answered_windows
from .reference import Sample

if TYPE_CHECKING:
    from ..vibration.classes import Labelled
    from ..vibration.fitted import Trial


def _make_unfamiliar(answers: Array, which: Array, reason: str) -> None:
    which = which[answers["status"][which] == OK]
    answers["status"][which], answers["reason"][which] = UNFAMILIAR, REASONS.index(reason)


def _recordings(window_counts: Sequence[int]) -> Array:
    return np.repeat(np.arange(len(window_counts)), window_counts)


def held_out_windows(
    model: Model, recordings: Sequence[Recording], data: "Labelled", trial: "Trial"
) -> Sample:
    """The finished model answers the windows that could not be held out."""
    results, tested = model.results(data.features), data.folds != NEVER_TESTED
    finished = results.probability.copy()
    results.answers[tested] = trial.answers[tested]
    # Without a specimen that blurs two classes, a model is surer than the finished one.
    np.minimum(results.probability, finished, out=results.probability)
    if not model.window:  # an order model's stream has doubts of its own
        streamed = [own.answers for _, own in answered_windows(recordings, model)]
        reasons = np.concatenate(streamed)["reason"][np.concatenate(data.usable)]
        for reason in ("speed_unconfirmed", "unexplained_lines"):
            doubted = np.flatnonzero(reasons == REASONS.index(reason))
            _make_unfamiliar(results.answers, doubted, reason)
    units = _recordings([own.sum() for own in data.usable])
    return Sample(results, data.features, data.classes, units, sum(map(len, data.usable)))


def healthy_windows(
    model: Model, bands: Array, window_counts: Sequence[int], odd: Array, overlap: int
) -> Sample:
    """`odd` are the windows that were unfamiliar when held out."""
    added = model.feature_count - bands.shape[1]
    rows = np.pad(bands, [(0, 0), (0, added)], constant_values=np.nan)
    results = model.results(rows)
    _make_unfamiliar(results.answers, odd, "poor_fit")
    inputs = sum(-(-count // overlap) for count in window_counts)
    return Sample(results, rows, np.zeros(len(rows), int), _recordings(window_counts), inputs)
