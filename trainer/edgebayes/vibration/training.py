"""Trains on labelled recordings, and measures the result on held-out ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from edgebayes_runtime import Array, InputError, Model, blob
from edgebayes_runtime.results import UNFAMILIAR

from ..data import Recording
from ..fitting.calibration import fit_temperature
from ..progress import track
from .band_model import BandModel, Tolerances, fit_band_model
from .front_end import choose_bands, extract_features
from .holdout import NEVER_TESTED, assign_folds

_FAMILIAR_QUANTILE = 0.995  # for each of two tests, against a promise of 98% for both
_HEADROOM = 1.25
_LEAST_RANGE_DB = 10.0
_LEAST_NATS_PER_FEATURE = 0.5


@dataclass(frozen=True)
class ClassSummary:
    label: str
    recordings: int
    windows: int
    regimes: int
    held_out_by: str  # "group", "recording", "time" or "none"
    recall: float | None


@dataclass(frozen=True)
class RecordingTraining:
    model: Model
    classes: list[ClassSummary]
    accuracy: float | None  # of held-out windows
    unfamiliar: float | None
    bins: int
    features_kept: int
    unlimited_accuracy: float | None  # with no budget, if the budget made the model smaller


Fold = tuple[BandModel, Array]  # a model, and the windows that it has not seen


def _tolerances(folds: Sequence[Fold], features: Array, classes: Array) -> Tolerances:
    least_nats = _LEAST_NATS_PER_FEATURE * features.shape[1]
    if not folds:
        return Tolerances(1.0, _LEAST_RANGE_DB, least_nats)
    held_out, overshoots, excesses = [], [], []
    for model, unseen in folds:
        rows, picks = features[unseen], model.contents.picks
        scores = model.log_likelihoods(rows)
        held_out.append(model.contents.class_scores(scores))
        excesses.append(-scores.max(axis=1) - model.usual_costs[scores.argmax(axis=1)])
        rows = rows if picks is None else rows[:, picks]
        lows, highs = model.grid.familiar.T
        overshoots.append(np.maximum(lows - rows, rows - highs).max(axis=1))
    range_db, fit_nats = (
        _HEADROOM * float(np.quantile(np.concatenate(part), _FAMILIAR_QUANTILE, method="higher"))
        for part in (overshoots, excesses)
    )
    least_nats = _LEAST_NATS_PER_FEATURE * folds[0][0].plan.features
    truths = np.concatenate([classes[unseen] for _, unseen in folds])
    temperature = fit_temperature(np.concatenate(held_out), truths)
    return Tolerances(temperature, max(range_db, _LEAST_RANGE_DB), max(fit_nats, least_nats))


def _cross_validate(
    features: Array, classes: Array, folds: Array, fit: "partial[BandModel]"
) -> tuple[Tolerances, Array, Array]:
    """The tolerances, and which windows were labelled right or unfamiliar when held out."""
    numbers = np.unique(folds[folds != NEVER_TESTED])
    models = [
        (fit(features[folds != number], classes[folds != number]), folds == number)
        for number in track(numbers, "Holding out", len(numbers))
    ]
    tolerances = _tolerances(models, features, classes)
    right, unfamiliar = np.zeros((2, len(classes)), bool)
    for model, unseen in models:
        results = model.export(tolerances).results(features[unseen])
        right[unseen] = results.class_index == classes[unseen]
        unfamiliar[unseen] = results.answers["status"] == UNFAMILIAR
    return tolerances, right, unfamiliar


def _share(flags: Array) -> float | None:
    return float(flags.mean()) if len(flags) else None


def _labels_of(recordings: Sequence[Recording]) -> list[str]:
    for recording in recordings:
        if recording.label is None:
            raise InputError(
                f"{recording.path} has no class: put recordings in a sub-folder per class, or "
                "list them in a manifest with the columns file and label"
            )
    labels = sorted({str(recording.label) for recording in recordings})
    if len(labels) > blob.MAX_COLUMNS:
        raise InputError(f"{len(labels):,} classes; a model holds at most {blob.MAX_COLUMNS:,}")
    return labels


def train_on_recordings(
    recordings: Sequence[Recording],
    budget: int,
    label_column: str | None,
    *,
    window: int | None = None,
    rate: int | None = None,
    shares: bool = False,
) -> RecordingTraining:
    labels = _labels_of(recordings)
    bands = choose_bands(recordings, rate, window, shares)
    per_recording = extract_features(recordings, bands)
    counts = list(map(len, per_recording))
    features = np.concatenate(per_recording)
    classes = np.repeat([labels.index(str(one.label)) for one in recordings], counts)
    for index, label in enumerate(labels):
        if index not in classes:
            raise InputError(f"class {label!r} has no usable window")

    fit = partial(fit_band_model, labels=labels, bands=bands, budget=budget)
    final = fit(features, classes)
    folds, methods = assign_folds(recordings, counts)
    tested = folds != NEVER_TESTED
    tolerances, right, unfamiliar = _cross_validate(features, classes, folds, fit)
    unlimited = None
    if final.reduced:
        roomy = partial(fit, budget=blob.MAX_BYTES)
        unlimited = _share(_cross_validate(features, classes, folds, roomy)[1][tested])

    accuracy = _share(right[tested]) if len(labels) > 1 else None
    notes = {
        "accuracy": accuracy and round(accuracy, 4),
        "held_out_by": sorted(set(methods.values())),
        "label": label_column if len(ascii(label_column)) <= 32 else None,
    }
    summaries = [
        ClassSummary(
            label,
            sum(recording.label == label for recording in recordings),
            int(np.count_nonzero(classes == index)),
            final.contents.regimes[index],
            methods[label],
            _share(right[tested & (classes == index)]) if len(labels) > 1 else None,
        )
        for index, label in enumerate(labels)
    ]
    return RecordingTraining(
        final.export(tolerances, notes),
        summaries,
        accuracy,
        _share(unfamiliar[tested]),
        final.plan.bins,
        final.plan.features,
        unlimited,
    )
