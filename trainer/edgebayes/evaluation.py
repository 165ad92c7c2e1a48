"""The `evaluate` command."""

import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support, roc_auc_score

from edgebayes_runtime import Array, InputError, Results
from edgebayes_runtime.blob.front_ends import Life
from edgebayes_runtime.results import BAD_INPUT, UNFAMILIAR
from edgebayes_runtime.rows import cell_number, plain_name

from .data import DataPath
from .inputs import ModelSource, as_model, open_inputs
from .progress import track

if TYPE_CHECKING:
    from .vibration.life import LifeFigures

log = logging.getLogger("edgebayes")

_CALIBRATION_BINS = 15
_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class ClassFigures:
    label: str
    support: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Evaluation:
    """Bad input counts as wrong, unfamiliar input by its label. Means are over the classes that
    occur in the data."""

    count: int
    accuracy: float
    precision: float
    recall: float
    f1: float
    roc_auc: float | None  # each class against the rest; None if only one occurs
    log_loss: float
    calibration_error: float
    unfamiliar: int
    bad_input: int
    classes: list[ClassFigures]
    confusion: list[list[int]]  # true by predicted class, and a last column for bad input


def _class_key(label: str) -> object:
    """The same for "Worn" and "worn", and for 2 and 2.0."""
    number = cell_number(label)
    return plain_name(label) if number is None or np.isnan(number) else number


def _roc_auc(actual: Array, probabilities: Array) -> float | None:
    present = np.unique(actual)
    if len(present) < 2:
        return None
    return float(np.mean([roc_auc_score(actual == i, probabilities[:, i]) for i in present]))


def _calibration_error(is_right: Array, confidence: Array) -> float:
    """The mean gap between confidence and accuracy, over equal ranges of confidence."""
    ranges = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(ranges, is_right - confidence)).sum() / len(ranges))


def measure(results: Results, truths: list[str]) -> Evaluation:
    names = [str(label) for label in results.classes.tolist()]
    known = {_class_key(name): i for i, name in enumerate(names)}
    known |= {name: i for i, name in enumerate(names)}
    index_of = {truth: known.get(truth, known.get(_class_key(truth))) for truth in set(truths)}
    if strangers := sorted(truth for truth, index in index_of.items() if index is None):
        if len(strangers) == len(index_of):
            raise InputError(
                f"the data's classes ({', '.join(strangers[:5])}) are none of the model's "
                f"({', '.join(names[:5])}); name the right column with --label"
            )
        log.warning("Counted wrong, since the model has no such class: %s.", ", ".join(strangers))
        index_of |= {truth: i for i, truth in enumerate(strangers, len(names))}
        names += strangers

    actual, predicted = np.array([index_of[truth] for truth in truths]), results.class_index
    indices = list(range(len(names)))
    *figures, support = precision_recall_fscore_support(
        actual, predicted, labels=indices, zero_division=0
    )
    precision, recall, f1 = (float(figure[support > 0].mean()) for figure in figures)
    assert results.probabilities is not None
    probabilities = np.pad(results.probabilities.astype(float), [(0, 0), (0, len(strangers))])
    of_truth = np.maximum(probabilities[np.arange(len(actual)), actual], _LEAST_PROBABILITY)
    statuses = results.answers["status"]
    return Evaluation(
        count=len(actual),
        accuracy=float(np.mean(actual == predicted)),
        precision=precision,
        recall=recall,
        f1=f1,
        roc_auc=_roc_auc(actual, probabilities),
        log_loss=float(-np.log(of_truth).mean()),
        calibration_error=_calibration_error(
            actual == predicted, results.probability.astype(float)
        ),
        unfamiliar=int(np.count_nonzero(statuses == UNFAMILIAR)),
        bad_input=int(np.count_nonzero(statuses == BAD_INPUT)),
        classes=[
            ClassFigures(name, int(support[i]), *(float(figure[i]) for figure in figures))
            for i, name in enumerate(names)
        ],
        confusion=confusion_matrix(actual, predicted, labels=[*indices, -1])[:-1].tolist(),
    )


def evaluate(
    model: ModelSource, data: DataPath, *, label: str | None = None, **options: Any
) -> "Evaluation | LifeFigures":
    """Measures a model on labelled data. `label` defaults to the column that it was trained on."""
    model = as_model(model)
    if isinstance(model.contents.front_end, Life):
        from .vibration.life import evaluate_life

        return evaluate_life(model, data, **options)
    if model.sample_rate:
        label = label or model.contents.notes.get("label")
    inputs = open_inputs(model, data, label, **options)
    parts: list[Results] = []
    truths: list[str | None] = []
    for part in track(inputs.answers(probabilities=True), "Evaluating", len(inputs), len):
        parts.append(
            Results(model.classes, part.results.answers, probabilities=part.results.probabilities)
        )
        truths += part.truths
    labelled = np.flatnonzero([truth is not None for truth in truths])
    if len(labelled) == 0:
        raise InputError(f"{data} has no classes to compare with; name their column with --label")
    if len(labelled) < len(truths):
        log.warning("Leaving out %d inputs that have no class.", len(truths) - len(labelled))
    whole = Results.joined(parts)
    assert whole.probabilities is not None
    results = Results(
        model.classes, whole.answers[labelled], probabilities=whole.probabilities[labelled]
    )
    return measure(results, [truth for truth in truths if truth is not None])
