"""The `predict` command."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .data import DataPath
from .inputs import Answered, ModelSource, as_model, open_inputs


class Prediction(NamedTuple):
    source: str
    label: Any
    probability: float
    status: str
    reason: str | None
    details: dict[str, Any]  # such as the row, or the window and its start


class Predictions(Iterator[Prediction]):
    """One by one; or, far faster, as `batches` of arrays."""

    def __init__(self, batches: Iterator[Answered]) -> None:
        self.batches = batches
        self._each = (
            Prediction(part.source, *result, details)
            for part in batches
            for result, details in part.each()
        )

    def __next__(self) -> Prediction:
        return next(self._each)


def predict(model: ModelSource, data: DataPath, **options: Any) -> Predictions:
    """An answer per row or window, in order, as the data is read."""
    return Predictions(open_inputs(as_model(model), data, **options).answers())
