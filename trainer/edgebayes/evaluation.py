"""The `evaluate` command."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from edgebayes_runtime import Array, InputError, Model, Results, blob
from edgebayes_runtime.blob.front_ends import Life
from edgebayes_runtime.results import BAD_INPUT, STATUSES, UNFAMILIAR

from .class_sample import ClassSample
from .data import DataPath
from .data.labels import class_finder
from .inputs import ModelSource, as_model, open_inputs
from .progress import track

if TYPE_CHECKING:
    from .vibration.life import LifeFigures

log = logging.getLogger("edgebayes")

_CALIBRATION_BINS = 15
_LEAST_PROBABILITY = 1e-15
_RANKED_PROBABILITIES = 2_000_000  # beyond which ROC AUC is taken on a sample
NO_CLASS = -1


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


def _roc_auc(is_own: Array, scores: Array, weights: Array) -> float:
    """The chance that one of a class's own rows outscores another row. A tie counts half."""
    places = np.unique(scores, return_inverse=True)[1]
    own, others = np.bincount(places, weights * is_own), np.bincount(places, weights * ~is_own)
    return float(own @ (others.cumsum() - others / 2) / (own.sum() * others.sum()))


def _ratios(parts: Array, wholes: Array) -> Array:
    return np.asarray(parts / np.maximum(wholes, 1))


class Tally:
    """Compares answers with true classes as they come, in bounded memory."""

    def __init__(self, classes: Array) -> None:
        self.names = [str(label) for label in classes.tolist()]  # then those that the model lacks
        self._known = len(self.names)
        self._find = class_finder(self.names)
        self._indices: dict[str | None, int] = {None: NO_CLASS}
        self._confusion = np.zeros((self._known, self._known + 1), int)
        self._statuses = np.zeros(len(STATUSES), int)
        self._loss = 0.0
        self._ranked = ClassSample(_RANKED_PROBABILITIES // self._known)
        # Per range of confidence: answers, their summed confidence, and the right ones.
        self.reliability = np.zeros((3, _CALIBRATION_BINS))

    @property
    def count(self) -> int:
        return int(self._statuses.sum())

    @property
    def strangers(self) -> list[str]:
        return self.names[self._known :]

    @property
    def has_known_class(self) -> bool:
        return bool(self._confusion[: self._known].any())

    def _indices_of(self, truths: Sequence[str | None]) -> Array:
        for truth in sorted(map(str, set(truths) - self._indices.keys())):
            known = self._find(truth)
            self._indices[truth] = len(self.names) if known is None else known
            if known is None:
                self.names.append(truth)
        if len(self.strangers) > blob.MAX_COLUMNS:
            raise InputError(
                f"the data has over {blob.MAX_COLUMNS:,} classes that the model lacks, such as "
                f"{self.strangers[0]}; name the right column with --label"
            )
        if new := len(self.names) - len(self._confusion):
            self._confusion = np.pad(self._confusion, [(0, new), (0, 0)])
        return np.fromiter(map(self._indices.__getitem__, truths), int, len(truths))

    def add(self, results: Results, truths: Sequence[str | None]) -> Array:
        """Returns the true classes as indices into `names`. Those of NO_CLASS are not counted."""
        indices = self._indices_of(truths)
        labelled = indices != NO_CLASS
        assert results.probabilities is not None
        actual, answers = indices[labelled], results.answers[labelled]
        probabilities, predicted = results.probabilities[labelled], answers["class_index"]
        np.add.at(self._confusion, (actual, predicted), 1)
        self._statuses += np.bincount(answers["status"], minlength=len(STATUSES))
        of_truth = probability_of(probabilities, actual)
        self._loss -= float(np.log(np.maximum(of_truth, _LEAST_PROBABILITY)).sum())
        confidence = answers["probability"].astype(float)
        ranges = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
        self.reliability += [
            np.bincount(ranges, weights, _CALIBRATION_BINS)
            for weights in (None, confidence, actual == predicted)
        ]
        self._ranked.add(actual, probabilities)
        return indices

    def _mean_roc_auc(self) -> float | None:
        weights, actual, probabilities = self._ranked.rows()
        if len(present := np.unique(actual)) < 2:
            return None
        areas = [
            _roc_auc(actual == i, probabilities[:, i], weights) if i < self._known else 0.5
            for i in present
        ]
        return float(np.mean(areas))

    def evaluation(self) -> Evaluation:
        if not self.has_known_class:
            raise InputError(
                f"the data's classes ({', '.join(self.strangers[:5])}) are none of the model's "
                f"({', '.join(self.names[: self._known][:5])}); name the right column with --label"
            )
        if self.strangers:
            strangers = ", ".join(self.strangers)
            log.warning("Counted wrong, since the model has no such class: %s.", strangers)
        confusion = np.insert(self._confusion, [self._known] * len(self.strangers), 0, axis=1)
        right, support, given = confusion.diagonal(), confusion.sum(1), confusion.sum(0)[:-1]
        figures = (
            _ratios(right, given),
            _ratios(right, support),
            _ratios(2 * right, given + support),
        )
        precision, recall, f1 = (float(figure[support > 0].mean()) for figure in figures)
        _, confidence, accuracy = self.reliability / self.count
        return Evaluation(
            count=self.count,
            accuracy=float(right.sum() / self.count),
            precision=precision,
            recall=recall,
            f1=f1,
            roc_auc=self._mean_roc_auc(),
            log_loss=self._loss / self.count,
            calibration_error=float(np.abs(accuracy - confidence).sum()),
            unfamiliar=int(self._statuses[UNFAMILIAR]),
            bad_input=int(self._statuses[BAD_INPUT]),
            classes=[
                ClassFigures(name, int(support[i]), *(float(figure[i]) for figure in figures))
                for i, name in enumerate(self.names)
            ],
            confusion=confusion.tolist(),
        )


def probability_of(probabilities: Array, classes: Array) -> Array:
    """Each row's probability of its class: 0 for one that the model lacks."""
    is_known = classes < probabilities.shape[1]
    own = probabilities[np.arange(len(classes)), classes * is_known]
    return np.where(is_known, own, 0).astype(float)


def measure(results: Results, truths: list[str]) -> Evaluation:
    tally = Tally(results.classes)
    tally.add(results, truths)
    return tally.evaluation()


def label_column(model: Model, label: str | None) -> str | None:
    """A table's reader finds the column that the model was trained on; a manifest's is told."""
    return label or (model.contents.notes.get("label") if model.sample_rate else None)


def evaluate(
    model: ModelSource, data: DataPath, *, label: str | None = None, **options: Any
) -> "Evaluation | LifeFigures":
    """Measures a model on labelled data. `label` defaults to the column that it was trained on."""
    model = as_model(model)
    if isinstance(model.contents.front_end, Life):
        from .vibration.life import evaluate_life

        return evaluate_life(model, data, **options)
    inputs = open_inputs(model, data, label_column(model, label), **options)
    tally, count = Tally(model.classes), 0
    for part in track(inputs.answers(probabilities=True), "Evaluating", len(inputs), len):
        tally.add(part.results, part.truths)
        count += len(part)
    if not tally.count:
        raise InputError(f"{data} has no classes to compare with; name their column with --label")
    if tally.count < count:
        log.warning("Leaving out %d inputs that have no class.", count - tally.count)
    return tally.evaluation()
