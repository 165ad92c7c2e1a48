"""Rows of totals and notes under a table's data."""

import re

import numpy as np

from edgebayes_runtime import Array
from edgebayes_runtime.cells import EMPTY, WORD, Cells

MOST_FOOTER_ROWS = 8

_TOTAL = re.compile(
    r"(?i)((grand )?totals?e?|sum(me|a)?|gesamt\w*|mean|average|avg|mittelwert|moyenne|итого|"
    r"合计|总计|合計|總計|平均值?|합계)\W*"
)


def says_total(row: Cells) -> bool:
    words = row.texts(row.spellings == WORD)
    return len(words) == 1 and bool(_TOTAL.fullmatch(words[0] or ""))


def is_note(row: Cells, is_numeric: Array) -> bool:
    """Such as a source, or the end of a code fence."""
    spellings = row.spellings[0]
    if len(spellings) == 1 or spellings[0] != WORD or (spellings[1:] != EMPTY).any():
        return False
    is_alone = row.counts[0, 0] == 1 and (len(spellings) > 2 or row.texts(np.s_[0, :1]) == "```")
    return bool(is_alone or is_numeric[0])


def sums_up(numbers: Array, sums: Array, counts: Array) -> bool:
    """Whether a number in this row is, but for rounding, the sum or the mean of its column."""
    found = np.isfinite(numbers) & (counts > 1)
    wanted = np.stack([sums, sums / np.maximum(counts, 1)])[:, found]
    return bool(np.isclose(numbers[found], wanted, rtol=0.005, atol=0).any())
