"""A table whose `file` column names recordings."""

import math
import os
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Any

from edgebayes_runtime import InputError
from edgebayes_runtime.rows import cell_number, cell_text

from ..formulas import unguarded
from .channels import Opened, recording_of, signals_in
from .formats import is_recording
from .reading import Reading
from .table import Table

_NUMBER_COLUMNS = ("rpm", "elapsed_s", "rul_s", "sample_rate")
_JUDGED_ROWS = 200


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _file_finder(folder: Path) -> Callable[[str], Path | None]:
    """Finds files as Windows and macOS would, also by a path on the machine they came from."""

    @cache
    def listing(parent: Path) -> dict[str, list[Path]]:
        children: dict[str, list[Path]] = {"..": [parent / ".."]}
        for child in parent.iterdir() if os.path.isdir(parent) else ():  # noqa: PTH112
            children.setdefault(_folded(child.name), []).append(child)
        return children

    def find(name: str) -> Path | None:
        for spelling in (name, name.replace("\\", "/")):
            if os.path.isfile(folder / spelling):  # noqa: PTH113 (a long text is no error)
                return folder / spelling
        windows = PureWindowsPath(name)
        parts = windows.parts[bool(windows.anchor) :]
        for start in range(len(parts) if windows.drive else 1):
            path = Path("/") if windows.root and not windows.drive else folder
            for part in parts[start:]:
                if len(matches := listing(path).get(_folded(part), [])) != 1:
                    break
                path = matches[0]
            else:
                return path if path.is_file() else None
        return None

    return find


def is_manifest(table: Table) -> bool:
    """A table's `file` column may be just another column: a manifest's names recordings."""
    at = table.find("file") if table.has_header else None
    if at is None:
        return False
    find = _file_finder(Path(table.source).parent)
    names = filter(None, next(table.chunks([at])).texts(at)[:_JUDGED_ROWS])
    return any(is_recording(Path(name)) or find(unguarded(name)) for name in names)


def _number(cell: Any, place: str) -> float | None:
    number = cell_number(cell)
    if number is None or number < 0 or math.isinf(number):
        raise InputError(f"{place} must be a number from 0 up, not {cell_text(cell)!r}")
    return None if math.isnan(number) else number


def _text(cell: Any) -> str | None:
    text = cell_text(cell)
    return text and unguarded(text)


def recordings_in_manifest(table: Table, label: str | None, reading: Reading) -> list[Opened]:
    places = {name: table.find(name) for name in ("label", "group", "channel", *_NUMBER_COLUMNS)}
    places |= {"label": table.require(label)} if label else {}
    file_at = table.require("file")
    find = _file_finder(Path(table.source).parent)
    opened: list[Opened] = []
    for chunk in table.chunks([file_at]):
        for row, file in enumerate(chunk.texts(file_at)):
            cells = {name: chunk.columns[at][row] for name, at in places.items() if at is not None}
            place = f"{table.source}: data row {chunk.first_row + row + 1}"
            if file is None:
                raise InputError(f"{place} names no file")
            if (path := find(unguarded(file))) is None:
                raise InputError(f"{place}: no such file: {Path(table.source).parent / file}")
            facts: dict[str, Any] = {
                name: _number(cells.get(name), f"{place}: {name}") for name in _NUMBER_COLUMNS
            }
            own = replace(reading, rate=facts.pop("sample_rate") or reading.rate)
            found = signals_in(path, own)
            if reading.channel is None and sum(len(one.names) for one in found) > 1:
                own = replace(own, channel=_text(cells.get("channel")))
            recording, signals = recording_of(path, found, own)
            facts |= {name: _text(cells.get(name)) for name in ("label", "group")}
            opened.append(Opened(replace(recording, **facts), signals))
    return opened
