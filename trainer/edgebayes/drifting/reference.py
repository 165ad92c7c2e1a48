"""Takes a model's reference: what its answers and its inputs are like while nothing has changed."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edgebayes_runtime import Array, Model, Results, blob
from edgebayes_runtime.blob.front_ends import Bands
from edgebayes_runtime.blob.reference import (
    Reference,
    UsualAnswers,
    UsualFeatures,
    Watch,
    as_shares,
    reference_bytes,
)
from edgebayes_runtime.counters import Counting
from edgebayes_runtime.rows import narrowed

from ..fitting.budget import DEFAULT_BUDGET, REFERENCE_BYTES
from .chance import dependence
from .watching import choose_watches, class_table, scored_features, separation_in

MOST_ROWS = 20_000
_SECTION_OVERHEAD = 32  # its entry in the directory, and alignment
_SAMPLES_PER_LOOK = 80  # keeps counting within a tenth of a window's instructions


@dataclass(frozen=True)
class Sample:
    """Inputs as a model will meet them: all of the data, or a random part."""

    results: Results | None  # out of fold; None if the rows were drawn from counts
    rows: Array | None  # as the finished model takes them; None if it has no columns to watch
    classes: Array  # true indices
    units: Array | None = None  # the group or recording of each, within which they are alike
    inputs: int | None = None  # in all of the data, if that is not as many


def priors_checksum(model: Model) -> int:
    return zlib.crc32(model.contents.priors.tobytes())


def _effective(weights: Array) -> int:
    """Kish's size of a weighted sample."""
    return round(weights.sum() ** 2 / (weights**2).sum()) if weights.any() else 0


def _usual_answers(model: Model, sample: Sample, weights: Array) -> UsualAnswers:
    count = len(model.classes)
    counting = Counting(model)
    sums = [np.zeros(len(own)) for own in counting.counters().answers]
    recalls = np.zeros(count)
    if sample.results is not None:
        for index in np.unique(sample.classes):  # each class has its own weight
            own = sample.classes == index
            counting.add(_chosen(replace(sample.results, features=None), own))
            found = counting.restart().answers
            sums = [total + weights[own][0] * part for total, part in zip(sums, found, strict=True)]
            recalls[index] = found[-1][index] / own.sum()
    statuses, reasons, confidence, known, predicted = map(as_shares, sums)
    true = as_shares(np.bincount(sample.classes, weights, count))
    alike = max(dependence(1.0 * (sample.classes == one), sample.units) for one in range(count))
    if sample.units is not None and sample.results is not None:
        alike = max(alike, dependence(sample.results.probability, sample.units))
        alike = max(alike, dependence(1.0 * sample.results.answers["status"], sample.units))
    seen = 0 if sample.results is None else _effective(weights)
    by_class = np.stack([predicted, true, recalls])
    return UsualAnswers(seen, alike, statuses, reasons, confidence, known, by_class)


def _usual_feature(watch: Watch, depth: int, sample: Sample, weights: Array) -> tuple[Any, ...]:
    assert sample.rows is not None
    column = sample.rows[:, watch.feature]
    present = np.isfinite(column)
    values, own = column[present], weights[present]
    units = None if sample.units is None else sample.units[present]
    bins = watch.bins(values)
    has_level = watch.in_decibels | (np.abs(values) >= np.finfo(np.float32).tiny)
    levels = values if watch.in_decibels else np.log2(np.abs(values[has_level]), dtype=float)
    level = spread = 0.0
    if own[has_level].any():
        level = np.average(levels, weights=own[has_level])
        spread = np.average((levels - level) ** 2, weights=own[has_level]) ** 0.5
    mix = np.bincount(sample.classes, weights)
    return (
        as_shares(np.bincount(bins, own, 1 << depth)),
        weights[~present].sum() / weights.sum(),
        own[has_level].sum() / max(own.sum(), 1e-300),
        level,
        spread,
        separation_in(class_table(watch, column, sample.classes, len(mix)), mix),
        dependence(1.0 * bins, units),
    )


def _gauge(watch: Watch, sample: Sample, classes: int) -> tuple[Array, float, float]:
    """Its level per class, and how far and how alike it lies off that of the predicted class."""
    assert sample.rows is not None
    predicted = sample.classes if sample.results is None else sample.results.class_index
    values = sample.rows[:, watch.feature].astype(float)
    sizes = np.bincount(sample.classes, minlength=classes)
    levels = np.bincount(sample.classes, values, classes) / np.maximum(sizes, 1)
    levels[sizes == 0] = values.mean()
    residuals = values - levels[predicted]
    return levels, float(np.mean(residuals**2) ** 0.5), dependence(residuals, sample.units)


def per_input(results: Results) -> dict[str, Any]:
    """Its arrays that have a row for each."""
    return {key: own for key, own in vars(results).items() if own is not None and key != "classes"}


def _chosen(results: Results, kept: Array) -> Results:
    return replace(results, **{name: own[kept] for name, own in per_input(results).items()})


def _part(sample: Sample, kept: Array) -> Sample:
    results = sample.results
    return Sample(
        None if results is None else _chosen(results, kept),
        None if sample.rows is None else sample.rows[kept],
        sample.classes[kept],
        None if sample.units is None else sample.units[kept],
        sample.inputs or len(sample.classes),
    )


def _class_rows(classes: int, room: int) -> int:
    """Half of the room may go to the classes, or all of it to their predicted shares."""
    free = room - reference_bytes(0, 1, 0, 0, classes)
    return 3 if 3 * classes <= free / 2 else int(classes <= free)


def take_reference(
    model: Model,
    sample: Sample,
    room: int,
    *,
    class_shares: Array | None = None,
    like: Reference | None = None,
    most_rows: int = MOST_ROWS,
) -> Reference:
    """In at most `room` bytes, or with the watches of `like`. `class_shares` are those to expect,
    if not the sample's."""
    if len(sample.classes) > most_rows:
        kept = np.random.default_rng(0).choice(len(sample.classes), most_rows, replace=False)
        sample = _part(sample, np.sort(kept))
    inputs, classes = sample.inputs or len(sample.classes), len(model.classes)
    sample = replace(sample, rows=None if sample.rows is None else narrowed(sample.rows))
    if model.sample_rate and sample.units is None:  # at worst, each class is one recording
        sample = replace(sample, units=sample.classes)
    weights = np.ones(len(sample.classes))
    if class_shares is not None:
        weights = class_shares[sample.classes] / np.bincount(sample.classes)[sample.classes]
    answers = _usual_answers(model, sample, weights)
    answers = replace(answers, by_class=answers.by_class[: _class_rows(classes, room)])

    # The runtime counts no feature of an input that got no label.
    if sample.results is not None and not (labelled := sample.results.class_index >= 0).all():
        sample, weights = _part(sample, labelled), weights[labelled]

    def fits(watches: int, depth: int, gauges: int) -> bool:
        return reference_bytes(watches, depth, gauges, len(answers.by_class), classes) <= room

    watches: Sequence[Watch] = []
    depth, gauges = 1, 0
    if like is not None and weights.any():
        watches, depth, gauges = like.watches, like.depth, len(like.gauge_levels)
    elif sample.rows is not None and weights.any() and scored_features(model):
        watches, depth, gauges = choose_watches(model, sample.rows, sample.classes, fits)
    looks = len(watches) - gauges
    if isinstance(model.contents.front_end, Bands):
        looks = min(looks, max(model.window * model.axes // _SAMPLES_PER_LOOK - gauges, 1))

    features = [_usual_feature(watch, depth, sample, weights) for watch in watches]
    if features:  # whatever makes the features alike may do so to answers that have not varied yet
        alike = max(answers.dependence, float(np.median([one[-1] for one in features])))
        answers = replace(answers, dependence=alike)
    of_gauges = [_gauge(watch, sample, classes) for watch in watches[:gauges]]
    return Reference(
        watches,
        depth,
        looks,
        inputs,
        priors_checksum(model),
        answers,
        UsualFeatures(
            min(_effective(weights), inputs),
            *(np.array([one[i] for one in features]) for i in range(7)),
        ),
        *(np.array([one[i] for one in of_gauges]) for i in range(3)),
    )


def carrying(model: Model, reference: Reference | None) -> Model:
    section = b"" if reference is None else reference.encode()
    return Model(blob.encode(replace(model.contents, reference=section)))


def with_reference(
    model: Model, sample: Sample, budget: int = DEFAULT_BUDGET, class_shares: Array | None = None
) -> Model:
    """The model with a reference, if its budget leaves room for one."""
    model = carrying(model, None) if model.contents.reference else model
    room = min(budget - len(model.blob), REFERENCE_BYTES) - _SECTION_OVERHEAD
    if room < reference_bytes(0, 1, 0, 0, 0) or not len(sample.classes):
        return model
    return carrying(model, take_reference(model, sample, room, class_shares=class_shares))
