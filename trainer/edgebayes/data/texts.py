"""Texts that are in no table: one a line, or one a file."""

from pathlib import Path

import numpy as np

from edgebayes_runtime import InputError
from edgebayes_runtime.cells import Dialect
from edgebayes_runtime.rows import plain_name

from .delimited import Delimited, split_text
from .dialect import find_dialect, opening_rows, opening_text
from .folder import data_files
from .joined import JoinedTable
from .layout import Layout
from .reading import Reading
from .table import Table
from .text_file import open_text

_TEXT_COLUMNS = ["text", "label"]


def _is_table(text: bytes, dialect: Dialect, name: str, is_csv: bool) -> bool:
    if dialect.separator in " \n\t":
        return dialect.separator == "\t"
    rows = opening_rows(text, dialect)
    cells = {plain_name(cell or "") for cell in rows.distinct(np.s_[:5, :])[0]}
    is_even = len(set(rows.counts[:, 0])) == 1
    return bool(cells & {plain_name(name), "label"}) or (is_csv and is_even)


def read_texts(path: Path, reading: Reading, name: str) -> Table:
    """For a model of one text: a table with that column, or labels and texts with a tab between
    them, or else a text a line."""
    file = open_text(path, reading.encoding)
    text = opening_text(file)
    lines = opening_rows(text, Dialect("\n", has_quotes=False))
    first = (lines.texts(np.s_[0, :])[0] or "") if len(lines) else ""
    has_header = plain_name(first.strip('"')) in (plain_name(name), "text")
    if len(lines) == has_header:
        raise InputError(f"{path}: the file holds no text")
    is_csv = path.suffix.lower() in (".csv", ".tsv")
    if not has_header and _is_table(text, dialect := find_dialect(text), name, is_csv):
        return split_text(file, reading.decimal, dialect)
    layout = Layout(int(has_header), None, [name], 1, "", ())
    return Delimited(file, Dialect("\n", has_quotes=is_csv or has_header), lines, layout, None)


def texts_in_folder(folder: Path, reading: Reading, by_file: bool = False) -> Table:
    """A row for each .txt file, which `by_file` makes the source of its row."""
    files = [(path, top) for path, top in data_files(folder) if path.suffix.lower() == ".txt"]
    if not files:
        raise InputError(f"{folder}: no table in this folder, and no .txt file below it")
    contents = (b"".join(open_text(path, reading.encoding).pieces()) for path, _ in files)
    texts = [text.decode("utf-8-sig", "replace").strip() or None for text in contents]
    columns = [np.array(cells, object) for cells in (texts, [top for _, top in files])]
    if not by_file:
        return Table(str(folder), _TEXT_COLUMNS, columns)
    rows = [
        Table(str(path), _TEXT_COLUMNS, [column[at : at + 1] for column in columns])
        for at, (path, _) in enumerate(files)
    ]
    return JoinedTable(str(folder), rows)
