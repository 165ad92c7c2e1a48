"""The `predict` command, and the inputs that every command gives a model."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from edgebayes_runtime import InputError, Model

from .data import DataPath, open_recordings
from .vibration.windows import Windows, all_windows, window_count

ModelSource = Model | str | os.PathLike[str]


class Prediction(NamedTuple):
    source: str
    index_in_source: int  # of the window, from 0
    start_s: float
    label: Any
    probability: float
    status: str
    reason: str | None


def as_model(model: ModelSource) -> Model:
    return model if isinstance(model, Model) else Model.load(model)


def open_inputs(
    model: Model, data: DataPath, label: str | None = None
) -> tuple[int, Iterator[Windows]]:
    """The number of inputs, and the inputs in batches."""
    if not model.window:
        raise InputError("this model takes rows of features, not recordings")
    recordings = open_recordings(data, label)
    batches = all_windows(recordings, model)
    return sum(window_count(recording, model) for recording in recordings), batches


def predict(model: ModelSource, data: DataPath) -> Iterator[Prediction]:
    """An answer per window, in order, as the data is read."""
    model = as_model(model)
    _, batches = open_inputs(model, data)
    stream, seconds = model.stream(), model.window / model.sample_rate
    return (
        Prediction(str(windows.recording.path), index, index * seconds, *result)
        for windows in batches
        for index, result in enumerate(windows.classify(stream), windows.first)
    )
