"""Counts data as it streams past, in bounded memory."""

from collections.abc import Sequence

import numpy as np

from edgebayes_runtime import Array, InputError, Model
from edgebayes_runtime.blob.reference import Reference
from edgebayes_runtime.counters import Counting, reference_of
from edgebayes_runtime.rows import find_name

from ..inputs import Answered
from .comparison import compare
from .findings import Alert, Drift
from .watching import class_table


def required_reference(model: Model) -> Reference:
    reference = reference_of(model)
    if reference is None:
        raise InputError(
            "the model has no reference for drift: give data of how things should be with "
            "--reference, or store them in the model with `edgebayes reference`"
        )
    return reference


def true_classes(model: Model, truths: Sequence[str | None]) -> Array:
    """-1 for a label that is absent, or none of the model's."""
    names = list(map(str, model.classes))
    found = {truth: None if truth is None else find_name(truth, names) for truth in set(truths)}
    indices = {truth: -1 if index is None else index for truth, index in found.items()}
    return np.fromiter(map(indices.__getitem__, truths), np.intp, len(truths))


class Survey:
    """Takes the parts of `inputs.answers(features=True)`, and then says what has drifted."""

    def __init__(self, model: Model) -> None:
        self._model, self._reference = model, required_reference(model)
        self._counting = Counting(model)
        self._tables: list[Array] = []

    def add(self, part: Answered) -> None:
        self._counting.add(part.results)
        classes, rows = true_classes(self._model, part.truths), part.results.features
        if rows is not None and len(labelled := np.flatnonzero(classes >= 0)):
            tables = [
                class_table(
                    one, rows[labelled, one.feature], classes[labelled], len(self._model.classes)
                )
                for one in self._reference.watches
            ]
            self._tables = list(map(np.add, self._tables, tables)) or tables

    def drift(self, more: Sequence[Alert] = ()) -> Drift:
        return compare(self._model, self._reference, self._counting.counters(), self._tables, more)
