"""The `explain` command."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from edgebayes_runtime import Explanation

from .data import DataPath
from .inputs import ModelSource, as_model, open_inputs


class Explained(NamedTuple):
    source: str
    details: dict[str, Any]  # such as the row, or the window and its start
    explanation: Explanation


def explain(model: ModelSource, data: DataPath, **options: Any) -> Iterator[Explained]:
    """The reasons for the answer to each row or window, in order, as the data is read."""
    opened = as_model(model)
    inputs = open_inputs(opened, data, **options)
    return (
        Explained(part.source, details, opened.explain(features)._replace(result=result))
        for part in inputs.answers(features=True)
        if part.results.features is not None
        for (result, details), features in zip(part.each(), part.results.features, strict=True)
    )
