"""The `train` command."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgebayes_runtime import InputError

from .data import DataPath, Table, open_data
from .fitting.budget import DEFAULT_BUDGET, usable_bytes
from .inputs import refuse_options

if TYPE_CHECKING:
    from .tables.training import TableTraining
    from .vibration.training import RecordingTraining

_TABLE_OPTIONS = {
    "likelihood",
    "alpha",
    "priors",
    "prior_alpha",
    "refine",
    "pairs",
    "group",
    "weight",
}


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
) -> "RecordingTraining | TableTraining":
    """Trains a model of at most `budget` bytes, and saves it as `output` if that is given. The
    options are those of the command line; for a table, those of NaiveBayes."""
    usable_bytes(budget)
    found = open_data(data, label)
    if output is not None:
        recordings = [] if isinstance(found, Table) else found
        _check_output(Path(output), [Path(data), *(recording.path for recording in recordings)])
    training: RecordingTraining | TableTraining
    if isinstance(found, Table):
        from .tables.training import train_on_table

        refuse_options(options.keys() - _TABLE_OPTIONS, "recordings")
        training = train_on_table(found, budget, label, **options)
    else:
        from .vibration.training import train_on_recordings

        refuse_options(options.keys() & _TABLE_OPTIONS, "tables")
        training = train_on_recordings(found, budget, label, **options)
    if output is not None:
        training.model.save(output)
    return training
