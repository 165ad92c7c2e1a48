"""Trains on recordings: decides which kind of model they call for, and sums up the result."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from edgebayes_runtime import InputError, Model
from edgebayes_runtime.blob.front_ends import Bands

from ..counting.cluster import Cluster
from ..counting.counts import Counts
from ..data import Recording
from ..drifting.reference import with_reference
from ..drifting.windows import held_out_windows
from ..fitting.alignment import with_aligned_rows
from . import simple_model
from .bearings import Numbers, named_bearings
from .classes import Labelled, Outcome, read_labelled, train_bands, train_orders, train_simple
from .counted_model import counted_model
from .counting import count_recordings, labels_of
from .counts import WindowCounts
from .front_end import choose_bands, choose_rate
from .holdout import BY_TIME, NOT_HELD_OUT
from .life import LifeFigures, fit_life
from .order_front_end import design_orders
from .windows import at_speed

log = logging.getLogger("edgebayes")


@dataclass(frozen=True)
class ClassSummary:
    label: str
    recordings: int | None  # which counts do not know
    windows: int
    regimes: int
    held_out_by: str  # "group", "recording", "time" or "none"
    recall: float | None


@dataclass(frozen=True)
class RecordingTraining:
    model: Model
    classes: list[ClassSummary]
    accuracy: float | None = None  # of held-out windows
    unfamiliar: float | None = None
    bins: int | None = None
    features_kept: int | None = None
    unlimited_accuracy: float | None = None  # with no budget, if the budget made the model smaller
    noise_regimes: int = 0  # of each class
    feature_groups: tuple[str, ...] = ()  # of an order model
    life: dict[str, LifeFigures] = field(default_factory=dict)  # held out, beside simpler answers


def _labels_of(recordings: Sequence[Recording]) -> list[str]:
    if all(recording.label is None for recording in recordings):
        log.warning("No recording has a class, so all are taken to be of a healthy machine.")
        return ["normal"]
    return labels_of(recordings)


def _refuse(what: str, **options: object) -> None:
    for name, value in options.items():
        if value:
            raise InputError(f"--{name} does not go with {what}")


def _summed_up(
    recordings: Sequence[Recording],
    data: Labelled,
    outcome: Outcome,
    label_column: str | None,
    budget: int,
) -> RecordingTraining:
    fitted, trial = outcome.fitted, outcome.trial
    accuracy = data.share(trial.right)
    notes = {
        "accuracy": accuracy and round(accuracy, 4),
        "held_out_by": sorted(set(data.held_out_by.values())),
        "label": label_column if len(ascii(label_column)) <= 32 else None,
    }
    summaries = [
        ClassSummary(
            label,
            sum(recording.label == label for recording in recordings),
            int(np.count_nonzero(data.classes == index)),
            fitted.contents.regimes[index],
            data.held_out_by[label],
            data.share(trial.right, label),
        )
        for index, label in enumerate(data.labels)
    ]
    model = fitted.export(trial.tolerances, notes)
    model = with_reference(model, held_out_windows(model, recordings, data, trial), budget)
    return RecordingTraining(
        with_aligned_rows(model, budget),
        summaries,
        accuracy,
        data.share(trial.unfamiliar),
        outcome.bins,
        len(fitted.scored),
        outcome.unlimited_accuracy,
        int(fitted.is_noisy.sum()) // len(data.labels),
        outcome.feature_groups,
    )


def _train_healthy(
    recordings: Sequence[Recording], label: str, bands: Bands, budget: int
) -> RecordingTraining:
    from .baseline import fit_baseline

    model, windows, unfamiliar = fit_baseline(recordings, bands, label, budget)
    summary = ClassSummary(
        label, len(recordings), windows, model.contents.regimes[0], BY_TIME, None
    )
    return RecordingTraining(model, [summary], unfamiliar=unfamiliar)


def train_on_counts(counts: Counts, budget: int) -> RecordingTraining:
    assert isinstance(counts.features, WindowCounts)
    model, plan = counted_model(counts.features, counts.classes.tolist(), budget)
    summaries = [
        ClassSummary(label, None, windows, 1, NOT_HELD_OUT, None)
        for label, windows in counts.rows_by_class.items()
    ]
    return RecordingTraining(model, summaries, bins=plan.bins, features_kept=plan.features)


def train_on_recordings(
    recordings: Sequence[Recording],
    budget: int,
    label_column: str | None,
    cluster: Cluster | None = None,
    *,
    refine: bool = True,
    window: int | None = None,
    rate: int | None = None,
    shares: bool = False,
    simple: bool = False,
    noise: bool = True,
    rpm: float | None = None,
    bearing: str | Sequence[str] | None = None,
    geometry: Numbers | Sequence[Numbers] | None = None,
    orders: Numbers | Sequence[Numbers] | None = None,
    ignore: Numbers | Sequence[Numbers] | None = None,
    unit: str | None = None,
    sensitivity: float | None = None,
) -> RecordingTraining:
    recordings = at_speed(recordings, rpm)
    bearings = named_bearings(bearing, geometry, orders)
    if not bearings:
        _refuse(
            "bands: it needs --bearing, --geometry or --orders",
            ignore=ignore,
            unit=unit,
            sensitivity=sensitivity,
        )
    if not refine:
        _refuse("--counting", bearing=bearing, geometry=geometry, orders=orders, simple=simple)
        counts = count_recordings(
            recordings, Counts(), cluster, rate=rate, window=window, shares=shares
        )
        return train_on_counts(counts, budget)
    if label_column is None and any(recording.rul_s is not None for recording in recordings):
        _refuse(
            "remaining life",
            bearing=bearing,
            geometry=geometry,
            orders=orders,
            shares=shares,
            simple=simple,
            workers=cluster,
        )
        life = fit_life(recordings, choose_bands(recordings, rate, window), budget)
        return RecordingTraining(life.model, [], life=life.held_out)

    labels = _labels_of(recordings)
    if len(labels) == 1:
        if bearings:
            raise InputError(
                "one class cannot teach a bearing's faults: use `edgebayes bearing`, which needs "
                "no recordings, or leave the bearing out to learn what is healthy"
            )
        _refuse("one class", simple=simple, workers=cluster)
        bands = choose_bands(recordings, rate, window, shares=shares, fewest_windows=8)
        return _train_healthy(recordings, labels[0], bands, budget)
    if bearings:
        _refuse("a bearing: its window is 32 revolutions", window=window, simple=simple)
        front_end = design_orders(
            bearings, choose_rate(recordings, rate), ignore, unit, sensitivity
        )
        data = read_labelled(recordings, labels, front_end, cluster)
        outcome = train_orders(data, front_end, budget)
    elif simple:
        rate = rate or min(simple_model.RATE, choose_rate(recordings, None))
        bands = simple_model.even_bands(
            choose_bands(recordings, rate, window or simple_model.WINDOW)
        )
        data = read_labelled(recordings, labels, bands, cluster)
        outcome = train_simple(data, bands, budget)
    else:
        bands = choose_bands(recordings, rate, window, shares=True, level=not shares)
        data = read_labelled(recordings, labels, bands, cluster)
        outcome = train_bands(recordings, data, bands, budget, noise)
    return _summed_up(recordings, data, outcome, label_column, budget)
