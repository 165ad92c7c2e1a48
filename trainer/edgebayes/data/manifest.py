"""A table whose `file` column names recordings."""

from dataclasses import replace
from pathlib import Path

from edgebayes_runtime import InputError

from .recording import Recording
from .table import Table
from .wav import open_recording


def recordings_in_manifest(table: Table, label: str | None) -> list[Recording]:
    files = table.texts(table.require("file"))
    labels = table.texts(table.require(label) if label else table.find("label"))
    groups = table.texts(table.find("group"))
    recordings = []
    for row, (file, row_label, group) in enumerate(zip(files, labels, groups, strict=True), 1):
        if file is None:
            raise InputError(f"{table.source}: data row {row} names no file")
        path = Path(table.source).parent / file.replace("\\", "/")
        if not path.is_file():
            raise InputError(f"{table.source}: data row {row}: no such file: {path}")
        recordings.append(replace(open_recording(path), label=row_label, group=group))
    return recordings
