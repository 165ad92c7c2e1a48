"""How far to trust a text's weights, and when to doubt the text itself, from held-out rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from edgebayes_runtime import Array, Results
from edgebayes_runtime.blob.text import WHOLE_SHARE

from ..fitting.calibration import fit_temperature
from .weights import Labels

_COLDEST = 0.02
_ROWS_OF_DOUBT = 30  # with this many rows, a temperature is half believed
_FEWEST_ROWS = 100
_DAMPING_STEP = 0.125
_LEAST_NATS_GAINED = 2.0  # over all rows, for another step


class Calibration(NamedTuple):
    temperature: float
    damping: float


def temperature_and_loss(scores: Array, labels: Labels) -> tuple[float, float]:
    """The best temperature, and the mean log-loss at it."""
    temperature = fit_temperature(scores, labels.classes, labels.offsets, _COLDEST, labels.weights)
    logs = log_softmax(scores / temperature + labels.offsets, axis=1)
    own = logs[np.arange(len(labels)), labels.classes]
    return temperature, -float(np.average(own, weights=labels.weights))


def calibrate(scores_at: Callable[[float], Array], labels: Labels, damping: float) -> Calibration:
    """Moves the damping for as long as short and long texts then get truer probabilities."""
    temperature, loss = temperature_and_loss(scores_at(damping), labels)
    if len(labels) < _FEWEST_ROWS:
        return Calibration(temperature ** (len(labels) / (len(labels) + _ROWS_OF_DOUBT)), damping)
    best = Calibration(temperature, damping)
    for step in -_DAMPING_STEP, _DAMPING_STEP:
        while 0 <= (other := best.damping + step) <= 1:
            temperature, own = temperature_and_loss(scores_at(other), labels)
            if (loss - own) * len(labels) < _LEAST_NATS_GAINED:
                break
            best, loss = Calibration(temperature, other), own
        if best.damping != damping:
            break
    return best


def least_known(results: Results, has_other_columns: bool) -> int:
    """Well below the share of known terms that nearly all held-out texts have."""
    assert results.terms is not None
    known, total = results.terms[results.terms[:, 1] > 0].T
    if has_other_columns and np.count_nonzero(known == 0) > 0.015 * len(results):
        return 0  # new words are usual here, and the other columns still tell
    if len(total) < _FEWEST_ROWS:
        return 1
    return int(np.clip(0.6 * np.quantile(known / total, 0.005) * WHOLE_SHARE, 1, WHOLE_SHARE / 4))
