"""The `train` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgebayes_runtime import InputError

from .counting import is_counts_file
from .counting.cluster import cluster_of
from .counting.commands import CountsSource, OutputPath, blank_counts, check_output, open_source
from .counting.counts import Counts
from .counting.streaming import count_source
from .data.reading import refuse_options
from .fitting.budget import DEFAULT_BUDGET, usable_bytes

if TYPE_CHECKING:
    from .tables.training import TableTraining
    from .vibration.training import RecordingTraining

_COLUMN_OPTIONS = {"likelihood", "group", "weight"}
_FITTING_OPTIONS = {"alpha", "priors", "prior_alpha", "refine", "pairs", "keep_terms"}


def _on_counts(
    name: str, counts: Counts, budget: int, options: dict[str, Any]
) -> "RecordingTraining | TableTraining":
    if options.get("refine"):
        raise InputError(f"{name}: counts hold no rows, which refinement needs")
    for option in sorted(options.keys() - _FITTING_OPTIONS):
        raise InputError(f"{name}: --{option.replace('_', '-')} is for data, and these are counts")
    if counts.kind == "recordings":
        from .vibration.training import train_on_counts as train_on_windows

        refuse_options(options.keys() - {"refine"}, "tables")
        return train_on_windows(counts, budget)
    from .tables.learning import Settings
    from .tables.training import train_on_counts

    return train_on_counts(name, counts, None, Settings(budget=budget, **options))


def _on_data(
    data: Any, output: OutputPath, budget: int, options: dict[str, Any]
) -> "RecordingTraining | TableTraining":
    label, workers, scheduler = (
        options.pop(one, None) for one in ("label", "workers", "scheduler")
    )
    columns = {name: options.pop(name) for name in _COLUMN_OPTIONS & options.keys()}
    source = open_source(data, blank_counts(label=label, **columns), options, output)
    if isinstance(source, list):
        from .vibration.training import train_on_recordings

        refuse_options([*columns, *(options.keys() & _FITTING_OPTIONS - {"refine"})], "tables")
        with cluster_of(workers, scheduler) as cluster:
            return train_on_recordings(source, budget, label, cluster, **options)
    from .tables.learning import Settings
    from .tables.training import train_on_counts

    refuse_options(options.keys() - _FITTING_OPTIONS, "recordings")
    settings = Settings(budget=budget, **options)
    with cluster_of(workers, scheduler) as cluster:
        counts, examples = count_source(source, cluster, True)
    return train_on_counts(source.name, counts, examples, settings)


def train(
    data: CountsSource,
    output: OutputPath = None,
    *,
    label: str | None = None,
    budget: int = DEFAULT_BUDGET,
    workers: int | None = None,
    scheduler: Any = None,
    **options: Any,
) -> "RecordingTraining | TableTraining":
    """Trains a model of at most `budget` bytes on data of any size, or on counts, and saves it as
    `output` if that is given. The options are those of the command line; for a table, those of
    NaiveBayes. `workers` and `scheduler` are those of `count`, and never change the model."""
    usable_bytes(budget)
    given = {"label": label, "workers": workers, "scheduler": scheduler}
    options |= {name: value for name, value in given.items() if value is not None}
    if isinstance(data, Counts):
        training = _on_counts("the counts", data, budget, options)
    elif is_counts_file(Path(data)):
        check_output(output, [data])
        training = _on_counts(str(data), Counts.load(data), budget, options)
    else:
        training = _on_data(data, output, budget, options)
    if output is not None:
        training.model.save(output)
    return training
