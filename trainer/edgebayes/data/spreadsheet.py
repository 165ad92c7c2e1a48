"""Excel and OpenDocument workbooks."""

from datetime import date
from pathlib import Path

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook

from edgebayes_runtime import Array, InputError

from .table import OPENING_ROWS, Table, assemble, find_layout


def _typed(cells: Array) -> Array:
    kinds = {type(cell) for cell in cells if cell is not None}
    if kinds and all(issubclass(kind, date) for kind in kinds):
        return cells.astype("datetime64[s]")
    return cells.astype(float) if kinds <= {int, float} else cells


def read_spreadsheet(path: Path) -> Table:
    """The sheet with the most rows."""
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = map(workbook.get_sheet_by_name, workbook.sheet_names)
            raw = max(sheets, key=lambda sheet: sheet.height).to_python()
    except CalamineError as error:
        raise InputError(f"{path}: not a readable workbook: {error}") from error
    rows = [
        [(cell.strip() or None) if isinstance(cell, str) else cell for cell in row] for row in raw
    ]
    rows = [row for row in rows if any(cell is not None for cell in row)]
    layout = find_layout(str(path), rows[:OPENING_ROWS])
    columns = np.array(rows[layout.first_row :], object).T
    return assemble(str(path), layout, [_typed(column) for column in columns])
