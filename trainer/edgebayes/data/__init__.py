"""The one way in for data. A file format is one module here, named in formats.py.

The keywords in `options` are the fields of Reading."""

import logging
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from edgebayes_runtime import InputError

from .channels import Opened, as_one_set, open_recording, recording_of
from .folder import data_files, recordings_in_folder, table_files
from .formats import TABLE_FORMATS, NoSamplesError, about, is_recording, read_file
from .joined import JoinedTable
from .labels import usual_spellings
from .manifest import is_manifest, recordings_in_manifest
from .reading import Reading, refuse_options, take_reading
from .recording import Recording
from .table import Table

__all__ = [
    "DataPath",
    "Reading",
    "Recording",
    "Table",
    "open_data",
    "open_recordings",
    "open_table",
    "take_reading",
]

log = logging.getLogger("edgebayes")

DataPath = str | os.PathLike[str]

_JUDGED_INSTANTS, _MOST_CLASSES = 4096, 20
_MOST_LISTED = 8  # columns, twice in one message


def _existing(data: DataPath) -> Path:
    if not Path(data).exists():
        raise InputError(f"{data}: no such file or folder")
    return Path(data)


def _manifest_of(path: Path) -> Path:
    """The one that a folder holds, or else the path itself."""
    files = sorted(path.glob("[Mm][Aa][Nn]*")) if path.is_dir() else []
    found = [f for f in files if f.stem.lower() == "manifest" and f.suffix.lower() in TABLE_FORMATS]
    return found[0] if found else path


def _as_set(opened: list[Opened], reading: Reading) -> list[Recording]:
    recordings = as_one_set(opened, reading)
    spellings = usual_spellings(one.label for one in recordings)
    return [replace(one, label=spellings[one.label]) for one in recordings]


def _as_listed(data: DataPath, opened: list[Opened], reading: Reading) -> list[Recording]:
    """With a notice if DATA is a folder whose manifest hides some of its recordings."""
    held = sum(is_recording(path) and path.suffix != ".json" for path, _ in data_files(Path(data)))
    if held > len(opened):
        log.warning(
            "%s holds %d recordings; using the %d in its manifest.", data, held, len(opened)
        )
    return _as_set(opened, reading)


def _recordings_in_table(table: Table, label: str | None, reading: Reading) -> list[Opened]:
    if table.has_header and table.find("file") is not None:
        return recordings_in_manifest(table, label, reading)
    from .logged import signals_in_table

    with about(table.source):
        found = signals_in_table(table, reading, label)
    return [recording_of(Path(table.source), found, reading)]


def _has_classes(table: Table, label: str | None) -> bool:
    return label is not None or table.find("label") is not None


def _without_classes(table: Table, reading: Reading) -> list[Opened]:
    """A recording, if its clock says so and no column could be the classes by another name."""
    cause = "give its sample rate with --rate"
    try:
        opened = _recordings_in_table(table, None, reading)
        samples = next(opened[0].recording.blocks(_JUDGED_INSTANTS))
        has_words = np.isnan(next(table.matrices())).all(axis=0).any()
        if not has_words and min(len(set(axis)) for axis in samples.T.tolist()) > _MOST_CLASSES:
            return opened
    except InputError as error:
        if len(table.names) <= _MOST_LISTED and not isinstance(error, NoSamplesError):
            cause = str(error).removeprefix(f"{table.source}: ")
    raise InputError(
        f"{table.source}: no column 'label' (name the column of classes with --label); it has "
        f"{table.shown_names}. If it is a recording: {cause}"
    )


def _folder_of_tables(folder: Path, files: list[Path], reading: Reading) -> Table:
    return JoinedTable(str(folder), [read_file(file, reading) for file in files])


def open_data(data: DataPath, label: str | None = None, **options: Any) -> list[Recording] | Table:
    """A table of features, or else recordings: one, a folder of them, or a manifest whose column
    `label` holds the classes. A table without classes is taken for samples."""
    path, reading = _manifest_of(_existing(data)), Reading(**options)
    if path.is_dir():
        files = [] if reading.for_recordings else table_files(path)
        if files and _has_classes(read_file(files[0], reading), label):
            return _folder_of_tables(path, files, reading)
        try:
            return _as_set(recordings_in_folder(path, reading), reading)
        except NoSamplesError:
            if not files and not any(path.rglob("*.txt")):
                raise
            return open_table(path, **options)
    if is_recording(path):
        return _as_set([open_recording(path, reading)], reading)
    table: Table = read_file(path, reading)
    if is_manifest(table):
        return _as_listed(data, recordings_in_manifest(table, label, reading), reading)
    if reading.for_recordings:
        if label:
            table.require(label)
        (only,) = opened = _recordings_in_table(table, label, reading)
        if _has_classes(table, label) and only.recording.label is None:
            raise InputError(
                f"{path}: a recording has one class, and this file has several; save a file per "
                f"class, or leave out --{reading.for_recordings[0]} to train on its rows"
            )
        return _as_set(opened, reading)
    if _has_classes(table, label):
        return table
    return _as_set(_without_classes(table, reading), reading)


def open_recordings(data: DataPath, label: str | None = None, **options: Any) -> list[Recording]:
    path, reading = _manifest_of(_existing(data)), Reading(**options)
    if path.is_dir():
        return _as_set(recordings_in_folder(path, reading), reading)
    if is_recording(path):
        return _as_set([open_recording(path, reading)], reading)
    return _as_listed(data, _recordings_in_table(read_file(path, reading), label, reading), reading)


def open_table(data: DataPath, text_column: str | None = None, **options: Any) -> Table:
    """A file, or a folder of them. With `text_column`, a plain file of lines is that column."""
    path, reading = _existing(data), Reading(**options)
    refuse_options(reading.for_recordings, "recordings")
    from .texts import read_texts, texts_in_folder

    if path.is_dir():
        if files := table_files(path):
            return _folder_of_tables(path, files, reading)
        return texts_in_folder(path, reading, by_file=text_column is not None)
    if is_recording(path):
        raise InputError(f"{data}: a table is needed here, not recordings")
    if text_column and TABLE_FORMATS.get(path.suffix.lower(), "delimited") == "delimited":
        return read_texts(path, reading, text_column)
    table: Table = read_file(path, reading)
    return table
