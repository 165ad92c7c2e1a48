"""Delimited text split into cells by C, with the numbers among them read."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ._c import Array, ffi, lib, pointer
from .rows import MISSING_NUMBER_WORDS, MISSING_WORDS

# How a cell is written: see host_cells.h.
EMPTY, MARKER, WORD, WHOLE, CODE = range(lib.HOST_EMPTY, lib.HOST_NEGATED)
NEGATED, POINT, COMMA, POINTS, POINT_OR_GROUP, COMMA_OR_GROUP = range(
    lib.HOST_NEGATED, lib.HOST_SPELLINGS
)

_MARKERS = np.array([*filter(None, MISSING_WORDS | MISSING_NUMBER_WORDS), ""], "S8").view("<u8")


class Dialect(NamedTuple):
    separator: str  # " " is any run of blanks; "\n" makes each line one cell
    has_quotes: bool = True
    header: bytes = b""  # a line to skip wherever it recurs


@dataclass(frozen=True)
class Cells:
    """Rows that are not empty. Arrays are by row, then by column."""

    text: bytes
    spans: Array
    numbers: Array
    spellings: Array
    counts: Array  # a row's cells, and those up to its last that is not empty

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: Any) -> "Cells":
        arrays = (self.spans, self.numbers, self.spellings, self.counts)
        return Cells(self.text, *(array[rows] for array in arrays))

    def start(self, row: int) -> int:
        return int(self.spans[row, 0, 0])

    def start_with(self, character: str, where: Any) -> Array:
        firsts = np.frombuffer(self.text, np.uint8).take(self.spans[..., 0][where], mode="clip")
        return np.asarray(firsts == ord(character))

    @cached_property
    def tally(self) -> Array:
        """How many cells of each column have each spelling."""
        rows, width = self.spellings.shape
        tally = np.zeros((width, lib.HOST_SPELLINGS), np.int64)
        spellings = pointer(self.spellings, "uint8_t")
        lib.host_tally_cells(spellings, rows, width, pointer(tally, "int64_t"))
        return tally

    def distinct(self, where: Any) -> tuple[list[str | None], Array]:
        """The different texts at these rows and columns, and each cell's position among them."""
        spans = np.ascontiguousarray(self.spans.view(np.uint64)[..., 0][where])
        slots = np.zeros(2 << spans.size.bit_length(), np.uint32)
        codes = np.empty(spans.shape, np.intp)
        joined = np.empty(len(self.text) + spans.size + 1, np.uint8)
        size = lib.host_distinct_cells(
            self.text,
            pointer(spans, "uint32_t"),
            spans.size,
            pointer(slots, "uint32_t"),
            len(slots),
            pointer(codes, "intptr_t"),
            pointer(joined, "char"),
        )
        run = str(joined[:size].data, "utf-8", "replace")
        texts: list[Any] = unicodedata.normalize("NFC", run).split("\0")[:-1]
        if not run.isascii():
            texts = list(map(str.strip, texts))  # of such spaces as the no-break one
        return (texts if all(texts) else [text or None for text in texts]), codes

    def texts(self, where: Any) -> Array:
        texts, codes = self.distinct(where)
        return np.fromiter(texts, object, len(texts)).take(codes)

    def clocks(self, column: int) -> Array:
        """Times such as 2024-01-31 12:00:00.25, as seconds; NaN for other cells."""
        spans, seconds = np.ascontiguousarray(self.spans[:, column]), np.empty(len(self))
        lib.host_read_clocks(
            self.text, pointer(spans, "uint32_t"), len(self), pointer(seconds, "double")
        )
        return seconds

    def read_amounts(self, column: int, prefix: str, suffix: str) -> None:
        """Takes such cells as $12 or 12 kg for numbers."""
        own = self._for_c()
        own.rows = len(self)
        lib.host_read_amounts(self.text, own, column, prefix.encode(), suffix.encode())

    def _for_c(self) -> Any:
        arrays = (
            pointer(self.spans, "uint32_t"),
            pointer(self.numbers, "double"),
            pointer(self.spellings, "uint8_t"),
            pointer(self.counts, "uint32_t"),
        )
        return ffi.new("host_cells *", (self.numbers.shape[1], len(self), *arrays))


def split(
    text: bytes, dialect: Dialect, width: int, most_rows: int, is_last: bool = True
) -> tuple[Cells, int]:
    """The first whole rows, cut or padded to this width, and the bytes that they take."""
    shape = (most_rows, width)
    # As one block, which the allocator keeps for the next call. Two it would give back each time.
    spans, numbers = np.empty((2, *shape))
    cells = Cells(
        text,
        spans.view(np.uint32).reshape(*shape, 2),
        numbers,
        np.empty(shape, np.uint8),
        np.empty((most_rows, 2), np.uint32),
    )
    header = ffi.new("char[]", dialect.header)
    markers = pointer(_MARKERS, "uint64_t")
    rules = (dialect.separator.encode(), dialect.has_quotes, markers, header, len(dialect.header))
    filled = cells._for_c()
    taken = lib.host_split_cells(text, len(text), is_last, ffi.new("host_dialect *", rules), filled)
    return cells[: filled.rows], taken
