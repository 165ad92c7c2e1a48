"""Delimited text in any encoding and with any common separator."""

import tempfile
from pathlib import Path

import charset_normalizer
import duckdb
import numpy as np

from edgebayes_runtime import Array, InputError

from .table import Table

_MAX_TITLE_ROWS = 20


def _cells(path: Path) -> Array:
    """Rows by columns of stripped text, with None in empty cells."""
    try:
        decoded = charset_normalizer.from_bytes(path.read_bytes()).best()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if decoded is None:
        raise InputError(f"{path}: neither a recording nor a table")
    with tempfile.TemporaryDirectory() as scratch, duckdb.connect() as database:
        copy = Path(scratch, "table.csv")
        copy.write_text("\n".join(str(decoded).strip("\r\n").splitlines()), "utf-8")
        try:
            rows = database.read_csv(
                str(copy), header=False, all_varchar=True, null_padding=True, comment=""
            )
            return np.array(rows.select("nullif(trim(columns(*)), '')").fetchall(), object)
        except duckdb.Error as error:
            raise InputError(f"{path}: not a table: {str(error).splitlines()[0]}") from error


def read_delimited(path: Path) -> Table:
    cells = _cells(path)
    filled = np.not_equal(cells, None)  # type: ignore[call-overload]
    if not filled.any():
        raise InputError(f"{path}: the file is empty")
    cells, filled = (part[filled.any(axis=1)] for part in (cells, filled))
    widths = filled[:_MAX_TITLE_ROWS].sum(axis=1)
    header = int(np.argmax(widths > widths.max() / 2))
    if header + 1 == len(cells):
        raise InputError(f"{path}: the table has a header and no rows")
    used = filled[header:].any(axis=0)
    names = [name or "" for name in cells[header, used]]
    return Table(str(path), names, list(cells[header + 1 :, used].T))
