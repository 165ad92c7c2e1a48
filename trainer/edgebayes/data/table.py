"""A table, whatever its file format."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

import numpy as np

from edgebayes_runtime import Array, InputError
from edgebayes_runtime.rows import cell_text, column_numbers, find_name

CHUNK_CELLS = 1 << 19


class Table:
    """Rows in memory, or in files. chunks() reads them in bounded memory, `columns` all at once."""

    may_hold_samples = True  # False if its first rows are mostly words
    titles = ""  # what stands above the header
    units: Sequence[str] = ()  # of each column, if a row gives them
    clocks: Collection[int] = ()  # the columns that hold times of day, with or without a date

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

    def matrices(self) -> Iterator[Array]:
        """Blocks of rows as numbers: clocks in seconds, and NaN for any word."""
        for chunk in self.chunks():
            yield np.column_stack([_as_numbers(column) for column in chunk.columns])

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
        cells = self.columns[index].tolist()
        return list(map({cell: cell_text(cell) for cell in set(cells)}.__getitem__, cells))


def _as_numbers(column: Array) -> Array:
    if column.dtype.kind in "mM":
        return np.asarray((column - np.zeros(1, column.dtype)) / np.timedelta64(1, "s"))
    return column_numbers(column)[0].astype(float)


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
        pieces = list(zip(*(chunk.columns for chunk in self._all_chunks()), strict=True))
        are_floats = [all(piece.dtype == float for piece in own) for own in pieces]
        # One large array gets large pages, where many small ones cost a fault for every 4 KB.
        room = iter(np.empty((sum(are_floats), sum(map(len, pieces[0])))))
        return [
            np.concatenate(own, out=next(room)) if is_float else joined(own)
            for own, is_float in zip(pieces, are_floats, strict=True)
        ]

    def _all_chunks(self) -> Iterator[Table]:
        """For a caller that keeps them, so that memory need not be spared."""
        return self.chunks()
