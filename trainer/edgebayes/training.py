"""The `train` command."""

import os
from pathlib import Path
from typing import Any

from edgebayes_runtime import InputError

from .data import DataPath, open_recordings
from .fitting.budget import DEFAULT_BUDGET, usable_bytes
from .vibration.training import RecordingTraining, train_on_recordings


def _check_output(output: Path, inputs: list[Path]) -> None:
    """Before the work, not after it."""
    if not output.resolve().parent.is_dir():
        raise InputError(f"{output}: cannot be written: there is no folder {output.parent}")
    if output.exists() and any(output.samefile(path) for path in inputs):
        raise InputError(f"{output}: the model would overwrite its own training data")


def train(
    data: DataPath,
    output: str | os.PathLike[str] | None = None,
    *,
    label: str | None = None,
    budget: int = DEFAULT_BUDGET,
    **options: Any,
) -> RecordingTraining:
    """Trains a model of at most `budget` bytes, and saves it as `output` if that is given."""
    usable_bytes(budget)
    recordings = open_recordings(data, label)
    if output is not None:
        _check_output(Path(output), [Path(data), *(recording.path for recording in recordings)])
    training = train_on_recordings(recordings, budget, label, **options)
    if output is not None:
        training.model.save(output)
    return training
