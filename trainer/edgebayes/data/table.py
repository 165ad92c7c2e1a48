"""A table, whatever its file format, and finding its header."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from edgebayes_runtime import Array, InputError
from edgebayes_runtime.rows import cell_number, cell_text, find_name, plain_name

OPENING_ROWS = 200
CHUNK_CELLS = 1 << 19
_MOST_TITLE_ROWS = 20


class Table:
    """Rows in memory, or in files. chunks() reads them in bounded memory, `columns` all at once."""

    def __init__(
        self,
        source: str,
        names: Sequence[str],
        columns: Sequence[Array],
        has_header: bool = True,
        first_row: int = 0,
    ) -> None:
        self.source = source
        self.names = names  # "1", "2" and so on, if the file has no header
        self.columns = columns  # numbers with NaN, or objects with None, where a cell is empty
        self.has_header = has_header
        self.first_row = first_row  # of a chunk: how many rows of its file come before it

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def parts(self) -> Sequence["Table"]:
        """A table per file. Each can be pickled, and read in another process."""
        return [self]

    def chunks(self, as_text: Collection[int] = ()) -> Iterator["Table"]:
        """The rows in order, some megabytes at a time. Columns in `as_text` keep the spelling of
        their cells, where the file has one."""
        rows = max(CHUNK_CELLS // len(self.names), 1)
        for at in range(0, len(self), rows):
            columns = [column[at : at + rows] for column in self.columns]
            yield Table(self.source, self.names, columns, self.has_header, self.first_row + at)

    def find(self, name: str) -> int | None:
        """The index of the column with this name or, counting from 1, this number."""
        try:
            index = find_name(name, self.names)
        except InputError as error:
            raise InputError(f"{self.source}: {error}") from None
        if index is None and name.isdecimal() and 0 < int(name) <= len(self.names):
            return int(name) - 1
        return index

    @property
    def shown_names(self) -> str:
        shown = ", ".join(map(repr, self.names[:20])) + ", ..." * (len(self.names) > 20)
        return shown if self.has_header else f"{len(self.names)} columns and no header"

    def require(self, name: str, advice: str = "") -> int:
        index = self.find(name)
        if index is None:
            raise InputError(
                f"{self.source}: no column {name!r}{advice}; it has {self.shown_names}"
            )
        return index

    def texts(self, index: int | None) -> list[str | None]:
        if index is None:
            return [None] * len(self)
        column = self.columns[index]
        return list(column) if self._is_text(column) else list(map(cell_text, column.tolist()))

    @staticmethod
    def _is_text(column: Array) -> bool:
        return column.dtype == object and all(isinstance(cell, str | None) for cell in column)


def joined(pieces: Sequence[Array]) -> Array:
    """One column from its pieces. Among objects, a missing number is None."""
    if len({piece.dtype == object for piece in pieces}) > 1:
        pieces = [np.where(piece != piece, np.array(None), piece) for piece in pieces]
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


class StoredTable(Table):
    """A table that is read only when asked. A subclass gives __len__() and chunks()."""

    def __init__(self, source: str, names: Sequence[str], has_header: bool = True) -> None:
        self.source, self.names, self.has_header, self.first_row = source, names, has_header, 0

    @cached_property
    def columns(self) -> Sequence[Array]:  # type: ignore[override]
        pieces = zip(*(chunk.columns for chunk in self.chunks()), strict=True)
        return [joined(own) for own in pieces]


def filled(column: Array) -> Array:
    """A masked array, with NaN or None in its empty cells."""
    is_empty = np.ma.getmaskarray(column)
    if not is_empty.any() or column.dtype.kind in "mM":
        return np.asarray(column)
    nothing: Any = np.nan if column.dtype.kind in "iuf" else None
    return np.asarray(np.where(is_empty, nothing, column))


class Layout(NamedTuple):
    first_row: int  # of the data
    header: Sequence[Any] | None


def _is_data(first: Sequence[Any], rest: Sequence[Sequence[Any]]) -> bool:
    """Whether a first row is like those below it: a number or a repeated word in every cell."""
    texts = [cell_text(cell) for cell in first]
    if {plain_name(text or "") for text in texts} & {"label", "file"}:
        return False
    if len(first) > 2 and texts == [str(i + (texts[0] == "1")) for i in range(len(first))]:
        return False
    alike = unlike = 0
    for text, cells in zip(texts, zip(*rest, strict=True), strict=True):
        below = set(map(cell_text, cells)) - {None}
        if text is None or not below:
            continue
        is_number = cell_number(text.replace(",", ".")) is not None
        numbers = sum(cell_number(str(cell).replace(",", ".")) is not None for cell in below)
        alike += is_number or text in below
        unlike += (
            not is_number
            and (numbers > len(below) / 2 or len(below) < len(cells) / 4)
            and text not in below
        )
    return alike > 0 and (unlike == 0 or alike > 4 * unlike > 4) if len(rest) else False


def find_layout(source: str, opening: Sequence[Sequence[Any]]) -> Layout:
    """From the first rows that are not empty. Titles above the header fill few of its cells."""
    if not len(opening):
        raise InputError(f"{source}: the file is empty")
    widths = np.array([sum(cell is not None for cell in row) for row in opening[:_MOST_TITLE_ROWS]])
    first = int(np.argmax(widths > widths.max() / 2))
    if first + 1 < len(opening) and _is_data(opening[first], opening[first + 1 :]):
        return Layout(first, None)
    if first + 1 == len(opening):
        if all(cell_number(cell) is None for cell in opening[first] if cell is not None):
            raise InputError(f"{source}: the table has a header and no rows")
        return Layout(first, None)
    return Layout(first + 1, opening[first])


def assemble(source: str, layout: Layout, columns: Sequence[Array]) -> Table:
    """Leaves out the empty columns without a name that spreadsheets put around a table."""
    if layout.header is None:
        return Table(source, [str(i + 1) for i in range(len(columns))], columns, False)
    named = [
        ("" if name is None else cell_text(name) or str(name), column)
        for name, column in zip(layout.header, columns, strict=True)
        if name is not None or any(map(cell_text, column.tolist()))
    ]
    return Table(source, [name for name, _ in named], [column for _, column in named])
