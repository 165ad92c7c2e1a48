"""The `evaluate` command."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from edgebayes_runtime import InputError, Results
from edgebayes_runtime.results import BAD_INPUT, UNFAMILIAR

from .data import DataPath
from .data.table import plain_name
from .inputs import ModelSource, as_model, open_inputs
from .progress import track

log = logging.getLogger("edgebayes")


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
    unfamiliar: int
    bad_input: int
    classes: list[ClassFigures]
    confusion: list[list[int]]  # true by predicted class, and a last column for bad input


def measure(results: Results, truths: list[str]) -> Evaluation:
    names = [str(label) for label in results.classes.tolist()]
    known = {plain_name(name): i for i, name in enumerate(names)}
    known |= {name: i for i, name in enumerate(names)}
    index_of = {truth: known.get(truth, known.get(plain_name(truth))) for truth in set(truths)}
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
    statuses = results.answers["status"]
    return Evaluation(
        count=len(actual),
        accuracy=float(np.mean(actual == predicted)),
        precision=precision,
        recall=recall,
        f1=f1,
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
) -> Evaluation:
    """Measures a model on labelled data. `label` defaults to the column that it was trained on."""
    model = as_model(model)
    inputs = open_inputs(model, data, label or model.contents.notes.get("label"), **options)
    parts: list[Results] = []
    truths: list[str] = []
    for part in track(inputs.answers(), "Evaluating", len(inputs), len):
        if None in part.truths:
            raise InputError(f"{part.source} has no class to compare with")
        parts.append(part.results)
        truths += map(str, part.truths)
    return measure(Results.joined(parts), truths)
