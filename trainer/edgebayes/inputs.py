"""Data of any kind, as the commands that run a model see it."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from edgebayes_runtime import Array, Model, Result, Results
from edgebayes_runtime.device.batch import Batch

from .data import DataPath, take_reading
from .data.reading import refuse_options as refuse_options

if TYPE_CHECKING:
    from .vibration.windows import Windows

ModelSource = Model | str | os.PathLike[str]


@dataclass(frozen=True)
class Answered:
    """Consecutive inputs from one file, and the model's answers."""

    source: str
    results: Results
    truths: Sequence[str | None]
    details: dict[str, Sequence[Any]]  # per input: its place in the file, and the like
    windows: "Windows | None" = None  # the samples, if they came from a recording

    def __len__(self) -> int:
        return len(self.results)

    def each(self) -> Iterator[tuple[Result, dict[str, Any]]]:
        for result, *details in zip(self.results, *self.details.values(), strict=True):
            yield result, dict(zip(self.details, details, strict=True))


class Inputs(Protocol):
    def __len__(self) -> int:
        """The number of answers to expect."""

    def answers(self, *, probabilities: bool = False, features: bool = False) -> Iterator[Answered]:
        """Classifies them all, in order."""

    def device_batches(self, limit: int | None) -> Iterator[Batch]:
        """The raw input of all of them, or of `limit` that are evenly spread."""


def evenly_spread(first: int, count: int, total: int, limit: int | None) -> Array:
    """Which of `count` inputs, from number `first` on, are among `limit` spread over `total`."""
    wanted = min(limit or total, total)
    return np.flatnonzero(np.arange(first, first + count) * wanted % total < wanted)


def as_model(model: ModelSource) -> Model:
    return model if isinstance(model, Model) else Model.load(model)


def open_inputs(model: Model, data: DataPath, label: str | None = None, **options: Any) -> Inputs:
    """`options` are the fields of data.Reading and, for recordings, `rpm`."""
    label = None if label is None else str(label)  # a column's number may come as one
    if not model.sample_rate:
        from .data.svmlight import svmlight_parts
        from .sparse.inputs import SparseInputs
        from .tables.inputs import TableInputs

        reading = take_reading(options)
        refuse_options(options, "recordings")
        if (parts := svmlight_parts(Path(data))) or model.is_sparse:
            return SparseInputs(model, data, parts)
        return TableInputs(model, data, label, **reading)
    from .vibration.inputs import RecordingInputs

    return RecordingInputs(model, data, label, **options)
