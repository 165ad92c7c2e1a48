"""Excel and OpenDocument workbooks, read as the CSV that they would be saved as."""

import csv
import io
import logging
from functools import partial
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from edgebayes_runtime import InputError
from edgebayes_runtime.cells import Dialect
from edgebayes_runtime.rows import find_name

from .delimited import split_text
from .reading import Reading
from .table import Table
from .text_file import TextFile

log = logging.getLogger("edgebayes")


def _written(cell: Any) -> Any:
    if type(cell) is not float:
        return cell
    if cell.is_integer():
        return int(cell)
    text = repr(cell)
    return text + "e0" * (text[-4:-3] == ".")  # so that 1.234 cannot be taken for thousands


def _chosen(path: Path, workbook: CalamineWorkbook, wanted: str | None) -> Any:
    names = workbook.sheet_names
    load = partial(workbook.get_sheet_by_name, load_merged_cells=False)
    if wanted is not None:
        index = find_name(str(wanted), names)
        index = (
            find_name(str(wanted), [str(i + 1) for i in range(len(names))])
            if index is None
            else index
        )
        if index is None:
            raise InputError(f"{path}: no sheet {wanted!r}; it has {', '.join(map(repr, names))}")
        return load(names[index])
    sheet = max(map(load, names), key=lambda sheet: sheet.height)
    if len(names) > 1:
        log.info("%s: reading the longest sheet, %r; --sheet names another.", path, sheet.name)
    return sheet


def read_spreadsheet(path: Path, reading: Reading) -> Table:
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            sheet = _chosen(path, workbook, reading.sheet)
            top, _ = sheet.start or (0, 0)
            rows = sheet.to_python()
    except (CalamineError, OSError) as error:
        raise InputError(f"{path}: not a readable workbook: {error}") from error
    text = io.StringIO()
    text.write("\n" * top)  # lines in messages are the sheet's rows
    csv.writer(text).writerows(map(_written, row) for row in rows)
    return split_text(TextFile(str(path), text.getvalue().encode()), reading.decimal, Dialect(","))
