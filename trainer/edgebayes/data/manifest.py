"""A table whose `file` column names recordings."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from edgebayes_runtime import InputError
from edgebayes_runtime.rows import cell_number

from .recording import Recording
from .table import Table
from .wav import open_recording

_NUMBER_COLUMNS = ("rpm", "elapsed_s", "rul_s")


def _number(text: str | None, place: str) -> float | None:
    number = cell_number(text)
    if number is None or number < 0 or math.isinf(number):
        raise InputError(f"{place} must be a number from 0 up, not {text!r}")
    return None if math.isnan(number) else number


def recordings_in_manifest(table: Table, label: str | None) -> list[Recording]:
    files = table.texts(table.require("file"))
    labels = table.texts(table.require(label) if label else table.find("label"))
    groups = table.texts(table.find("group"))
    number_texts = {name: table.texts(table.find(name)) for name in _NUMBER_COLUMNS}
    recordings = []
    for row, (file, row_label, group) in enumerate(zip(files, labels, groups, strict=True)):
        place = f"{table.source}: data row {row + 1}"
        if file is None:
            raise InputError(f"{place} names no file")
        path = Path(table.source).parent / file.replace("\\", "/")
        if not path.is_file():
            raise InputError(f"{place}: no such file: {path}")
        numbers: dict[str, Any] = {
            name: _number(texts[row], f"{place}: {name}") for name, texts in number_texts.items()
        }
        recordings.append(replace(open_recording(path), label=row_label, group=group, **numbers))
    return recordings
