"""The one way in for data. A file format is one module here."""

import os
from importlib import import_module
from pathlib import Path

from edgebayes_runtime import InputError

from .folder import recordings_in_folder
from .joined import JoinedTable
from .manifest import recordings_in_manifest
from .recording import Recording
from .table import OPENING_ROWS, Table
from .wav import is_recording, open_recording

__all__ = ["DataPath", "Recording", "Table", "open_data", "open_recordings", "open_table"]

DataPath = str | os.PathLike[str]

# By suffix, the module with a function read_<module>. Any other file is delimited text.
_TABLE_FORMATS = dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], "spreadsheet")
_TABLE_FORMATS |= dict.fromkeys([".parquet", ".pq"], "parquet")


def _read_table(path: Path) -> Table:
    module = _TABLE_FORMATS.get(path.suffix.lower(), "delimited")
    table: Table = getattr(import_module(f".{module}", __name__), f"read_{module}")(path)
    return table


def _table_files(folder: Path) -> list[Path]:
    suffixes = {".csv", ".tsv", *_TABLE_FORMATS}
    return sorted(path for path in folder.glob("[!._]*") if path.suffix.lower() in suffixes)


def _existing(data: DataPath) -> Path:
    if not Path(data).exists():
        raise InputError(f"{data}: no such file or folder")
    return Path(data)


def _is_manifest(table: Table) -> bool:
    """A table's `file` column may be just another column: a manifest's names recordings."""
    files = table.texts(table.find("file")) if table.has_header else []
    paths = (Path(table.source).parent / file for file in files[:OPENING_ROWS] if file)
    return any(is_recording(path) or os.path.isfile(path) for path in paths)  # noqa: PTH113


def open_data(data: DataPath, label: str | None = None) -> list[Recording] | Table:
    """A table of features, or else recordings: one, a folder of them, or a manifest whose column
    `label` holds the classes."""
    path = _existing(data)
    if path.is_dir():
        manifests = [found for found in path.iterdir() if found.name.lower() == "manifest.csv"]
        if not manifests and _table_files(path):
            return open_table(path)
        if not manifests:
            return recordings_in_folder(path)
        return recordings_in_manifest(_read_table(manifests[0]), label)
    if is_recording(path):
        return [open_recording(path)]
    table = _read_table(path)
    return recordings_in_manifest(table, label) if _is_manifest(table) else table


def open_recordings(data: DataPath, label: str | None = None) -> list[Recording]:
    found = open_data(data, label)
    if isinstance(found, Table) and found.find("file") is None:
        raise InputError(
            f"{data}: a table, where recordings are needed; a manifest has a column 'file'"
        )
    return recordings_in_manifest(found, label) if isinstance(found, Table) else found


def open_table(data: DataPath) -> Table:
    path = _existing(data)
    if path.is_dir() and (files := _table_files(path)):
        return JoinedTable(str(path), [_read_table(file) for file in files])
    if path.is_dir() or is_recording(path):
        raise InputError(f"{data}: a table is needed here, not recordings")
    return _read_table(path)
