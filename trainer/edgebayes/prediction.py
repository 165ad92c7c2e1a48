"""The `predict` command."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .data import DataPath
from .inputs import ModelSource, as_model, open_inputs


class Prediction(NamedTuple):
    source: str
    label: Any
    probability: float
    status: str
    reason: str | None
    details: dict[str, Any]  # such as the row, or the window and its start


def predict(model: ModelSource, data: DataPath, **options: Any) -> Iterator[Prediction]:
    """An answer per row or window, in order, as the data is read."""
    inputs = open_inputs(as_model(model), data, **options)
    return (
        Prediction(
            part.source, result.label, result.probability, result.status, result.reason, details
        )
        for part in inputs.answers()
        for result, details in part.each()
    )
