"""Rows of totals and notes under a table's data."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import islice

import numpy as np

from edgebayes_runtime import Array
from edgebayes_runtime.cells import EMPTY, WORD, Cells

from .dialect import Block
from .spelling import Spelling

MOST_FOOTER_ROWS = 8

_TOTAL = re.compile(
    r"(?i)((grand )?totals?e?|sum(me|a)?|gesamt\w*|mean|average|avg|mittelwert|moyenne|итого|"
    r"合计|总计|合計|總計|平均值?|합계)\W*"
)


def _says_total(row: Cells) -> bool:
    words = row.texts(row.spellings == WORD)
    return len(words) == 1 and bool(_TOTAL.fullmatch(words[0] or ""))


def _is_note(row: Cells, is_numeric: Array) -> bool:
    """Such as a source, or the end of a code fence."""
    spellings = row.spellings[0]
    if len(spellings) == 1 or spellings[0] != WORD or (spellings[1:] != EMPTY).any():
        return False
    is_alone = row.counts[0, 0] == 1 and (len(spellings) > 2 or row.texts(np.s_[0, :1]) == "```")
    return bool(is_alone or is_numeric[0])


def _sums_and_means(blocks: Iterable[Block], spelling: Spelling, rows: int) -> Array:
    """Of each column's numbers in the first rows; NaN if it has under two."""
    sums, counts = np.zeros((2, len(spelling.is_numeric)))
    for _, cells in blocks:
        numbers = spelling.numbers(cells)[: max(rows, 0)]
        sums += np.nansum(numbers, axis=0)
        counts += np.count_nonzero(numbers == numbers, axis=0)
        rows -= len(cells)
    return np.where(counts > 1, [sums, sums / np.maximum(counts, 1)], np.nan)


def find_footer(
    last: Sequence[Block], spelling: Spelling, rows: int, blocks: Callable[[], Iterable[Block]]
) -> list[Block]:
    """The notes, and the totals that add up, among the last of a table's rows."""
    upwards = ((at, cells[[row]]) for at, cells in last[::-1] for row in range(len(cells))[::-1])
    suspects = []
    for start, row in islice(upwards, min(rows - 1, MOST_FOOTER_ROWS)):
        if not (_says_total(row) or _is_note(row, spelling.is_numeric)):
            break
        suspects.append((start, row))
    totals = cache(lambda: _sums_and_means(blocks(), spelling, rows - len(suspects)))
    for count, (_, row) in enumerate(suspects):
        is_note = _is_note(row, spelling.is_numeric)
        if not (is_note or np.isclose(spelling.numbers(row), totals(), 0.005, 0).any()):
            return suspects[:count]
    return suspects
