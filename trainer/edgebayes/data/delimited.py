"""Delimited text in any encoding and with any common separator, in bounded memory."""

import copy
import logging
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgebayes_runtime import Array, InputError
from edgebayes_runtime.cells import (
    CODE,
    COMMA_OR_GROUP,
    EMPTY,
    MARKER,
    POINT_OR_GROUP,
    WHOLE,
    WORD,
    Cells,
    Dialect,
)

from .dialect import Block, find_dialect, opening_rows, opening_text, row_blocks
from .footer import MOST_FOOTER_ROWS, find_footer
from .layout import Layout, find_layout
from .reading import Reading
from .spelling import Spelling, find_amounts, numeric_column, settle
from .table import StoredTable, Table
from .text_file import TextFile, open_text

log = logging.getLogger("edgebayes")

MAX_COLUMNS = 65_536
_KEPT_BLOCKS = 16  # are split only once
_PART_BYTES = 64 << 20


class _Survey(NamedTuple):
    """What only the whole file can tell."""

    spelling: Spelling
    part_starts: list[tuple[int, int]]  # as a byte and a row
    rows: int


class Delimited(StoredTable):
    def __init__(
        self, file: TextFile, dialect: Dialect, opening: Cells, layout: Layout, decimal: str | None
    ) -> None:
        self._file, self._decimal, self.width = file, decimal, layout.width
        self.titles, self._start = layout.titles, opening.start(layout.first_row)
        self._stop: int | None = None
        self._survey: _Survey | None = None
        self._dialect = dialect
        if layout.header_row is not None and layout.width > 1:
            line = opening.text[opening.start(layout.header_row) : self._start].splitlines()[0]
            self._dialect = dialect._replace(header=line)
        body = opening[layout.first_row :]
        self._amounts = {at: own for at, own in find_amounts(body).items() if at < layout.width}
        self._kept: Sequence[int] = range(layout.width)
        names = [str(at + 1) for at in self._kept[: MAX_COLUMNS + 1]]
        if layout.names is not None:
            # Spreadsheets put empty columns without a name around a table.
            is_used = (body.spellings != EMPTY).any(axis=0)
            self._kept = [at for at, name in enumerate(layout.names) if name or is_used[at]]
            names = [layout.names[at] for at in self._kept]
        self.units = [layout.units[at] for at in self._kept] if layout.units else ()
        has_numbers = (np.mean(body.spellings >= WHOLE, axis=0) > 0.5).any()
        self.may_hold_samples = bool(has_numbers or self._amounts)
        words = np.flatnonzero(body.spellings[0, self._kept] == WORD).tolist()
        self.clocks = [at for at in words if np.isfinite(body[:1].clocks(self._kept[at])[0])]
        super().__init__(file.source, names, layout.names is not None)

    def _place(self, start: int, cells: Cells, row: int) -> str:
        return f"{self.source}: line {self._file.line_at(start + cells.start(row))}"

    def _blocks(self, are_samples: bool = False, first_byte: int = 0) -> Iterator[Block]:
        first_byte = max(first_byte, self._start)
        blocks = row_blocks(self._file, self._dialect, self.width, first_byte, self._stop)
        for start, cells in blocks:
            if cells.counts[:, 0].min() < self.width or cells.counts[:, 1].max() > self.width:
                cells = self._regular(start, cells, are_samples)
            for column, affixes in self._amounts.items():
                cells.read_amounts(column, *affixes)
            if len(cells):
                yield start, cells

    def _regular(self, start: int, cells: Cells, are_samples: bool) -> Cells:
        """Without comments. A row with too many cells would put them under the wrong names."""
        counts = cells.counts[:, 0]
        is_comment = cells.start_with("#", np.s_[:, 0]) & (counts != self.width)
        if not self.may_hold_samples:  # a text may start with a hashtag
            rows = np.flatnonzero(is_comment & (counts > 1))
            is_comment[rows] = [not (text or "")[1:2].isalnum() for text in cells.texts((rows, 0))]
        cells = cells[~is_comment]
        for row in np.flatnonzero(cells.counts[:, 1] > self.width)[:2]:
            # Oscilloscopes add figures to the first line.
            if not are_samples or start + cells.start(row) > self._start:
                raise InputError(
                    f"{self._place(start, cells, row)} has {cells.counts[row, 1]} cells, where the "
                    f"table has {self.width}; put quotes around a cell that holds the separator"
                )
        return cells

    def _refuse_unsettled(self, spelling: Spelling) -> None:
        for start, cells in self._blocks() if spelling.is_unsettled.any() else ():
            is_either = np.isin(cells.spellings, (POINT_OR_GROUP, COMMA_OR_GROUP))
            for row, column in np.argwhere(is_either & spelling.is_unsettled)[:1]:
                raise InputError(
                    f"{self._place(start, cells, row)}, column "
                    f"{self.names[self._kept.index(column)]!r}: the mark in "
                    f"{cells.texts(([row], column))[0]} could be for decimals or thousands; name "
                    "the decimal mark with --decimal"
                )

    def _surveyed(self, see: Callable[[Block, int], None] | None = None) -> _Survey:
        if self._survey is not None:
            return self._survey
        if self.width > MAX_COLUMNS:
            raise InputError(
                f"{self.source}: {self.width:,} columns; a table has at most {MAX_COLUMNS:,}"
            )
        tally: Array = np.zeros((self.width, 1), np.int64)
        rows, starts, short = 0, [(self._start, 0)], None
        last: list[Block] = []
        for start, cells in self._blocks():
            tally = tally + cells.tally
            if start - starts[-1][0] >= _PART_BYTES:
                starts.append((start, rows))
            if short is None and (is_short := cells.counts[:, 0] <= self._kept[-1]).any():
                short = rows + is_short.argmax(), self._place(start, cells, int(is_short.argmax()))
            last = [*last[-1:], (start, cells[-MOST_FOOTER_ROWS:])]
            if see:
                see((start, cells), rows)
            rows += len(cells)
        if not rows:
            raise InputError(f"{self.source}: the table has a header and no rows")
        spelling = settle(tally, self._dialect.separator, self._decimal)
        self._refuse_unsettled(spelling)
        notes = find_footer(last, spelling, rows, self._blocks)
        for start, row in notes:
            log.info("%s is a total or a note, and is left out.", self._place(start, row, 0))
            tally -= row.tally
        if count := len(notes):
            spelling = settle(tally, self._dialect.separator, self._decimal)
        if short and short[0] < rows - count:
            log.warning("%s has too few cells; its last ones count as missing.", short[1])
        for at in sorted(set(np.flatnonzero(tally[:, WORD:].any(axis=1))) - set(self._kept)):
            log.warning("%s: column %d has no name, and is left out.", self.source, at + 1)
        starts = [one for one in starts if one[1] < rows - count]
        self._survey = _Survey(spelling, starts, rows - count)
        return self._survey

    def __len__(self) -> int:
        return self._surveyed().rows - self.first_row

    @property
    def parts(self) -> Sequence[Table]:
        survey = self._surveyed()
        if not self._file.is_seekable or len(survey.part_starts) == 1:
            return [self]
        parts = []
        ends: list[tuple[int | None, int]] = [*survey.part_starts[1:], (None, survey.rows)]
        for (start, first), (stop, end) in zip(survey.part_starts, ends, strict=True):
            part = copy.copy(self)
            part._start, part._stop, part.first_row = start, stop, first
            part._survey = survey._replace(part_starts=[(start, first)], rows=end)
            parts.append(part)
        return parts

    def chunks(self, as_text: Collection[int] = ()) -> Iterator[Table]:
        return self._chunks(as_text, _KEPT_BLOCKS)

    def _all_chunks(self) -> Iterator[Table]:
        return self._chunks((), sys.maxsize)

    def _table(self, cells: Cells, spelling: Spelling, as_text: Collection[int], row: int) -> Table:
        numbers = spelling.numbers(cells).T
        has_others = cells.tally[:, [MARKER, WORD, CODE]].sum(axis=1).tolist()
        columns = []
        for index, at in enumerate(self._kept):
            if index in as_text or not spelling.is_numeric[at]:
                columns.append(cells.texts(np.s_[:, at]))
            else:
                own = numbers[at].copy()  # a view would keep the whole block alive
                columns.append(numeric_column(cells, at, own) if has_others[at] else own)
        return Table(self.source, self.names, columns, self.has_header, row)

    def _read_while_surveying(self, as_text: Collection[int], most: int) -> tuple[list[Table], int]:
        """The first chunks, and the byte at which the others start. They are read as the first
        block suggests, so there are none if the whole file disagrees."""
        chunks: list[Table] = []
        starts: list[int] = []
        guesses: list[Spelling] = []

        def read(block: Block, row: int) -> None:
            start, cells = block
            starts.append(start)
            if not guesses:
                guesses.append(settle(cells.tally, self._dialect.separator, self._decimal))
            if len(chunks) < most:
                chunks.append(self._table(cells, guesses[0], as_text, row))

        survey = self._surveyed(read)
        if not np.array_equal(guesses[0], survey.spelling):
            return [], 0
        chunks = [one for one in chunks if one.first_row + len(one) <= survey.rows]  # no footer
        return chunks, starts[len(chunks)] if len(chunks) < len(starts) else 0

    def _chunks(self, as_text: Collection[int], most_kept: int) -> Iterator[Table]:
        kept, byte = ([], 0) if self._survey else self._read_while_surveying(as_text, most_kept)
        survey, row = self._surveyed(), self.first_row + sum(map(len, kept))
        while kept:
            yield kept.pop(0)
        for _, cells in self._blocks(first_byte=byte) if row < survey.rows else ():
            if row < survey.rows:
                yield self._table(cells[: survey.rows - row], survey.spelling, as_text, row)
            row += len(cells)

    def _refuse_shared_clock(self, start: int, cells: Cells) -> None:
        """Arduino's serial monitor puts its time into the first value's cell."""
        if 0 in self.clocks and " -> " in (cell := cells.texts(np.s_[0, :1])[0] or ""):
            raise InputError(
                f"{self._place(start, cells, 0)}: {cell!r} is a time and a value in one cell; "
                "replace each ' -> ' with the separator"
            )

    def matrices(self) -> Iterator[Array]:
        """A recording needs no survey, if its first block shows what its marks mean."""
        spelling = None
        for start, cells in self._blocks(are_samples=True):
            if spelling is None:
                self._refuse_shared_clock(start, cells)
                tally = cells.tally.copy()
                tally[:, WORD], tally[:, WHOLE] = 0, 0
                spelling = settle(tally, self._dialect.separator, self._decimal)
                if spelling.is_unsettled.any():
                    spelling = self._surveyed().spelling
            numbers = spelling.numbers(cells)
            for clock in self.clocks:
                numbers[:, self._kept[clock]] = cells.clocks(self._kept[clock])
            yield numbers if len(self._kept) == self.width else numbers[:, self._kept]


def split_text(file: TextFile, decimal: str | None, dialect: Dialect | None = None) -> Delimited:
    text = opening_text(file)
    dialect = dialect or find_dialect(text)
    opening = opening_rows(text, dialect)
    layout = find_layout(file.source, opening, dialect.separator)
    return Delimited(file, dialect, opening, layout, decimal)


def read_delimited(path: Path, reading: Reading) -> Delimited:
    return split_text(open_text(path, reading.encoding), reading.decimal)
