"""Adds recordings to a manifest, and leaves the rest of it as its owner wrote it."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from edgebayes_runtime import InputError
from edgebayes_runtime.files import replacing

from ..formulas import guarded, unguarded


def _names(header: Sequence[str]) -> list[str]:
    return [name.strip().lower() for name in header]


def read_for_editing(manifest: Path) -> tuple[list[list[str]], str]:
    """Its rows, the header first, and its separator."""
    try:
        text = manifest.read_text("utf-8-sig").lstrip() if manifest.exists() else ""
        separator = max(",;\t", key=text.partition("\n")[0].count)
        rows = list(csv.reader(io.StringIO(text or "file"), delimiter=separator))
    except (UnicodeError, csv.Error):
        raise InputError(f"{manifest}: to be added to, it must be saved as UTF-8 CSV") from None
    if "file" not in _names(rows[0]):
        raise InputError(f"{manifest}: to be added to, its first line must name a column `file`")
    return [row for row in rows if "".join(row).strip()], separator


def add_to_manifest(manifest: Path, files: Sequence[str], facts: dict[str, str]) -> None:
    (header, *rows), separator = read_for_editing(manifest)
    header += [name for name in facts if name not in _names(header)]
    rows = [row + [""] * (len(header) - len(row)) for row in rows]
    rows = [
        row for row in rows if unguarded(row[_names(header).index("file")].strip()) not in files
    ]
    rows += [
        [guarded({"file": file, **facts}.get(name, "")) for name in _names(header)]
        for file in files
    ]
    with replacing(manifest) as draft, draft.open("w", newline="", encoding="utf-8") as opened:
        csv.writer(opened, delimiter=separator, lineterminator="\n").writerows([header, *rows])
