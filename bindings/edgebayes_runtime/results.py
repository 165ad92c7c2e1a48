"""What classifying returns, for one input and for many."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import count, takewhile
from typing import Any, NamedTuple

import numpy as np

from ._c import Array, lib, pointer, text

STATUSES = tuple(takewhile(bool, (text(lib.eb_status_name(code)) for code in count())))
REASONS = (None, *takewhile(bool, (text(lib.eb_reason_name(code)) for code in count(1))))
OK, UNFAMILIAR, BAD_INPUT = lib.EB_OK, lib.EB_UNFAMILIAR, lib.EB_BAD_INPUT

ANSWER = np.dtype(
    [
        ("class_index", "<i4"),
        ("probability", "<f4"),
        ("status", "u1"),
        ("reason", "u1"),
        ("missing", "<u2"),
    ]
)


class Result(NamedTuple):
    """One answer. `label` is None when the status is "bad_input", `reason` when it is "ok"."""

    label: Any
    probability: float
    status: str
    reason: str | None


@dataclass(frozen=True)
class Results:
    """A sequence of Result, stored as arrays. Scores, probabilities and features are filled on
    request. A stream's `ends` count the instants that it had taken when each window ended."""

    classes: Array
    answers: Array
    scores: Array | None = None
    probabilities: Array | None = None
    features: Array | None = None
    ends: Array | None = None
    terms: Array | None = None  # per input with text: its known terms, and all its terms

    @property
    def class_index(self) -> Array:
        """Into `classes`; -1 for bad input."""
        return self.answers["class_index"]

    @property
    def probability(self) -> Array:
        return self.answers["probability"]

    @property
    def status(self) -> Array:
        return np.array(STATUSES).take(self.answers["status"])

    def __len__(self) -> int:
        return len(self.answers)

    def __iter__(self) -> Iterator[Result]:
        labels = [*self.classes.tolist(), None]
        for index, probability, status, reason, _ in self.answers.tolist():
            yield Result(labels[index], probability, STATUSES[status], REASONS[reason])

    def __getitem__(self, index: int) -> Result:
        return next(iter(Results(self.classes, self.answers[[index]])))

    def first(self, count: int) -> "Results":
        arrays = (getattr(self, field.name) for field in fields(self)[1:])
        answers, *others = (None if array is None else array[:count] for array in arrays)
        assert answers is not None
        return Results(self.classes, answers, *others)

    def reject(self, index: int, reason: int) -> None:
        """Withdraws an answer whose input is known, from elsewhere, to be unusable."""
        self.answers[index] = (-1, 0.0, BAD_INPUT, reason, 0)
        if self.features is not None:
            self.features[index] = np.nan

    @classmethod
    def joined(cls, parts: Sequence["Results"]) -> "Results":
        arrays = {
            field.name: np.concatenate([getattr(part, field.name) for part in parts])
            for field in fields(cls)[1:]
            if getattr(parts[0], field.name) is not None
        }
        return cls(parts[0].classes, **arrays)


def allocate(
    model: Any, classes: Array, size: int, scores: bool, probabilities: bool, features: bool
) -> Results:
    return Results(
        classes,
        np.empty(size, ANSWER),
        np.empty((size, model.column_count), np.int32) if scores else None,
        np.empty((size, model.class_count), np.float32) if probabilities else None,
        np.empty((size, model.feature_count), np.float32) if features else None,
    )


def outputs_from(results: Results, start: int = 0) -> tuple[Any, ...]:
    """The host_outputs through which C fills the results from this one on."""
    arrays = (results.answers, results.scores, results.probabilities, results.features)
    return tuple(
        pointer(None if array is None else array[start:], c_type)
        for array, c_type in zip(arrays, ("host_answer", "int32_t", "float", "float"), strict=True)
    )
