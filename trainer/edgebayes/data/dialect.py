"""Finds a text file's separator, and splits the file into rows."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np

from edgebayes_runtime import InputError
from edgebayes_runtime.cells import WHOLE, WORD, Cells, Dialect, split

from .text_file import TextFile

MAX_LINE_BYTES = 16 << 20
OPENING_ROWS = 200

Block = tuple[int, Cells]  # with the byte at which its text starts

_OPENING_BYTES = 1 << 16
_OPENING_CELLS = 1 << 19
_BLOCK_BYTES = 1 << 19
_SEPARATORS = "\t;|, "  # of two that fit equally, the first is less likely to be part of a cell


def _too_long(file: TextFile, offset: int) -> InputError:
    return InputError(
        f"{file.source}: line {file.line_at(offset)} is longer than {MAX_LINE_BYTES >> 20} MiB, "
        "or opens a quote that is never closed"
    )


def opening_text(file: TextFile) -> bytes:
    """Whole lines from the start: enough to show the layout, unless they are very long."""
    text = b""
    for count, piece in enumerate(file.pieces(_OPENING_BYTES), 1):
        text += piece
        if count & (count - 1):
            continue
        end = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1
        if len(text) - end > MAX_LINE_BYTES:
            raise _too_long(file, end)
        lines = max(text.count(b"\n"), text.count(b"\r"))
        is_enough = lines > OPENING_ROWS or (lines > 2 and len(text) > _BLOCK_BYTES)
        if is_enough and len(piece) >= _OPENING_BYTES // 4:
            return text[:end]
    return text


def opening_rows(text: bytes, dialect: Dialect) -> Cells:
    """As wide as the widest."""
    width = int(split(text, dialect, 1, OPENING_ROWS)[0].counts[:, 0].max(initial=1))
    return split(text, dialect, width, min(OPENING_ROWS, max(_OPENING_CELLS // width, 2)))[0]


def commonest(counts: np.typing.ArrayLike) -> int:
    """The largest of them, in a tie."""
    values, times = np.unique(counts, return_counts=True)
    return int(values[times == times.max()][-1])


def _fit(text: bytes, separator: str) -> float:
    """The share of rows that it cuts alike, and a little more for cutting out numbers."""
    rows = split(text, Dialect(separator), 16, OPENING_ROWS)[0]
    if not len(rows):
        return 0
    counts = rows.counts[:, 0]
    usual = commonest(counts[len(rows) // 2 :] if len(rows) > 20 else counts)
    alike = rows.spellings[counts == usual, :usual]
    numbers = float(np.mean(alike >= WHOLE))
    is_grid = numbers > 0 and (counts == usual).all()
    if separator == " " and np.mean(alike == WORD) > 0.5 and not is_grid:
        return 0
    if usual == 1:
        return float(0.7 * np.mean(counts > 1) * (counts[0] > 1))
    share = 0.7 * np.mean(counts > 1) + 0.3 * np.mean(counts == usual)
    return float(share + 0.1 * numbers * (separator != ",") - 0.05 * (separator == " "))


def _is_one_column(text: bytes) -> bool:
    """Of numbers with a decimal comma. Two columns would have no such cell as -0 or 05, nor a
    header of one name."""
    lines = text[:4096].replace(b"\r", b"\n").split(b"\n")[:-1]
    rows = [line.strip() for line in lines if line.strip()]
    numbers = [row for row in rows if re.fullmatch(rb"[-+]?\d+(,\d+([eE][-+]?\d+)?)?", row)]
    has_sign = any(re.match(rb"-0,|.*,0\d", row) for row in numbers)
    if len(numbers) <= len(rows) / 2:
        return False
    above = rows[: rows.index(numbers[0])]
    if above and b"," in above[-1]:
        return False
    return has_sign or len(above) == 1


def find_dialect(text: bytes) -> Dialect:
    if told := re.match(rb'(?:\xef\xbb\xbf)?"?sep=([\t;|, ])"?[\r\n]', text):
        return Dialect(told[1].decode())
    fits = {one: _fit(text, one) for one in _SEPARATORS if one.encode() in text}
    best = max(fits, key=fits.__getitem__, default="")
    if not best or fits[best] < 0.35 or (best == "," and _is_one_column(text)):
        return Dialect("\n")
    return Dialect(best)


def row_blocks(
    file: TextFile, dialect: Dialect, width: int, start: int, stop: int | None = None
) -> Iterator[Block]:
    """The rows between these bytes, some at a time."""
    size = min(max(_BLOCK_BYTES, width << 10), MAX_LINE_BYTES // 2)
    pieces = pairwise(chain(file.pieces(size, start), [b"", b""]))
    text, is_last, taken = b"", False, 0
    while text or not is_last:
        if not is_last and (len(text) < size or not taken):
            piece, following = next(pieces)
            text += piece
            is_last = not following or (stop is not None and start + len(text) >= stop)
            text = text if stop is None else text[: stop - start]
        most_rows = min(len(text), size) // (2 * width) + 1
        cells, taken = split(text, dialect, width, most_rows, is_last)
        if not taken and len(text) > MAX_LINE_BYTES:
            raise _too_long(file, start)
        if len(cells):
            yield start, cells
        text, start = text[taken:], start + taken
