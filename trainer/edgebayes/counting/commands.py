"""The `count`, `update` and `merge` commands, and opening data to be counted."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from edgebayes_runtime import InputError

from ..data import DataPath, Recording, Table, open_data, take_reading
from ..data.reading import refuse_options
from ..data.svmlight import svmlight_parts
from ..tables.likelihoods import Choice
from ..vibration.counting import count_recordings
from . import is_counts_file
from .cluster import cluster_of
from .counts import Counts
from .sources import Source, spelled_alike, svmlight_source, table_source
from .streaming import about, count_source

OutputPath = str | os.PathLike[str] | None
CountsSource = Counts | str | os.PathLike[str]


def check_output(output: OutputPath, inputs: Iterable[DataPath]) -> None:
    """Before the work, not after it."""
    if output is None:
        return
    path = Path(output)
    if not path.resolve().parent.is_dir():
        raise InputError(f"{path}: cannot be written: there is no folder {path.parent}")
    if path.exists() and any(path.samefile(one) for one in inputs):
        raise InputError(f"{path}: writing it would overwrite its own training data")


def blank_counts(likelihood: Choice = "auto", **read_with: str | None) -> Counts:
    blank = Counts(likelihood)
    blank.read_with = {key: str(name) for key, name in read_with.items() if name}
    return blank


def open_source(
    data: DataPath, blank: Counts, options: dict[str, Any], output: OutputPath = None
) -> Source | list[Recording]:
    """Takes out of `options` those that say how to read files. Recordings keep their `rate`."""
    reading = take_reading(options)
    if is_counts_file(Path(data)):
        raise InputError(f"{data}: these are counts, where rows are needed; `merge` adds counts")
    if parts := svmlight_parts(Path(data)):
        check_output(output, {part.path for part in parts})
        refuse_options(reading, "tables and recordings")
        return svmlight_source(str(data), parts, blank)
    found = open_data(data, blank.read_with.get("label"), **reading)
    if isinstance(found, Table):
        check_output(output, [data])
        return table_source(found, blank)
    check_output(output, [data, *(recording.path for recording in found)])
    options |= {"rate": round(reading["rate"])} if reading.get("rate") else {}
    return found


def _counted(
    data: DataPath, blank: Counts, output: OutputPath, workers: Any, scheduler: Any, **options: Any
) -> Counts:
    source = open_source(data, blank, options, output)
    kind = "recordings" if isinstance(source, list) else "rows"
    if blank.kind and (blank.kind == "recordings") != (kind == "recordings"):
        raise InputError(f"{data}: it holds {kind}, but the counts are of {blank.kind} data")
    if isinstance(source, list):
        given = ["likelihood"] * (blank.likelihood != "auto")
        refuse_options([*given, *(blank.read_with.keys() - {"label"})], "tables")
    else:
        refuse_options(options, "recordings")
    with cluster_of(workers, scheduler) as cluster:
        if isinstance(source, list):
            return count_recordings(source, blank, cluster, **options)
        return count_source(source, cluster, False)[0]


def _saved(counts: Counts, output: OutputPath) -> Counts:
    if output is not None:
        counts.save(output)
    return counts


def count(
    data: DataPath,
    output: OutputPath = None,
    *,
    label: str | None = None,
    likelihood: Choice = "auto",
    weight: str | None = None,
    group: str | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    **options: Any,
) -> Counts:
    """Counts a table, svmlight data or recordings in bounded memory, and saves the counts as
    `output` if that is given. `workers` starts that many Dask processes; `scheduler` is a running
    cluster's address, or its Client. Recordings take `rate`, `window` and `shares`."""
    blank = blank_counts(likelihood, label=label, weight=weight, group=group)
    return _saved(_counted(data, blank, output, workers, scheduler, **options), output)


def _as_counts(counts: CountsSource) -> Counts:
    return counts if isinstance(counts, Counts) else Counts.load(counts)


def _respelled(counts: Counts) -> Counts:
    if counts.kind == "recordings":
        return counts
    return counts.renamed(spelled_alike(counts.classes, counts.class_rows))


def update(
    counts: CountsSource,
    data: DataPath,
    output: OutputPath = None,
    *,
    label: str | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    **options: Any,
) -> Counts:
    """These counts and those of new data, which is read as the old was. Nothing is changed but
    `output`, which may be the file of the old counts."""
    old = _as_counts(counts)
    blank = old.emptied()
    blank.read_with = old.read_with | ({"label": label} if label else {})
    new = _counted(data, blank, output, workers, scheduler, **options)
    return _saved(_respelled(old + new), output)


def merge(counts: Iterable[CountsSource], output: OutputPath = None) -> Counts:
    """The sum of counts, or of their files, which are read one at a time."""
    check_output(output, [])
    total, seen = Counts(), set()
    for one in counts:
        other = _as_counts(one)
        if (key := id(one) if isinstance(one, Counts) else Path(one).resolve()) in seen:
            raise InputError(f"{one} is given twice, which would count its rows twice")
        seen.add(key if isinstance(key, Path) else None)
        with about(str(one)):
            total.merge(other)
    return _saved(_respelled(total), output)
