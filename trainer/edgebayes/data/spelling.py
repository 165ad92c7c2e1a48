"""Settles, for a whole file, which columns hold numbers and what their marks mean."""

import re
from typing import NamedTuple

import numpy as np

from edgebayes_runtime import Array
from edgebayes_runtime.cells import (
    CODE,
    COMMA,
    COMMA_OR_GROUP,
    EMPTY,
    NEGATED,
    POINT,
    POINT_OR_GROUP,
    POINTS,
    WHOLE,
    WORD,
    Cells,
)
from edgebayes_runtime.rows import cell_text

from .layout import UNIT

_AMOUNT = re.compile(rf"-?([$€£¥] ?)?-?\d[\d.,]*(?:([ \xa0](?:{UNIT})|[%€°℃]\w?)|({UNIT}))?")
_ENOUGH_TO_TELL = 10  # cells


class Spelling(NamedTuple):
    """Per column."""

    is_numeric: Array
    groups_by_points: Array  # so that 1.234 is a whole number
    groups_by_commas: Array
    is_unsettled: Array

    def numbers(self, cells: Cells) -> Array:
        numbers = cells.numbers
        for groups, spelling in (
            (self.groups_by_points, POINT_OR_GROUP),
            (self.groups_by_commas, COMMA_OR_GROUP),
        ):
            if groups.any() and (is_either := cells.spellings == spelling).any():
                is_grouped = is_either & groups
                numbers = np.where(is_grouped, np.round(numbers * 1000), numbers)
        return numbers


def settle(tally: Array, separator: str, decimal: str | None) -> Spelling:
    """A column that does not show what its marks mean follows the rest of the file."""
    numbers = tally[:, WHOLE:].sum(axis=1)
    is_numeric = (numbers > tally[:, WORD]) & (numbers > tally[:, NEGATED])
    is_numeric |= (numbers + tally[:, WORD]) == 0
    has = (tally > 0) & is_numeric[:, None]
    by_point, by_comma = has[:, POINT], has[:, COMMA] | has[:, POINTS]
    is_silent = ~(by_point | by_comma)
    by_point = np.where(is_silent, has[:, POINT].any(), by_point)
    by_comma = np.where(is_silent, has[:, COMMA].any(), by_comma)
    if decimal:
        by_point, by_comma = (np.full(len(tally), decimal == mark) for mark in ".,")
    is_open = by_point == by_comma
    # Fractions are written with a fixed number of decimals, or else not always with three.
    has_wholes = has[:, WHOLE] & is_silent
    looks_grouped = has_wholes & (tally[:, COMMA_OR_GROUP] >= _ENOUGH_TO_TELL) & (separator == ",")
    is_unsettled = is_open & has[:, COMMA_OR_GROUP] & ~looks_grouped
    is_unsettled |= is_open & has[:, POINT_OR_GROUP] & has_wholes & (separator == ";")
    return Spelling(
        is_numeric,
        by_comma & ~is_open,
        np.where(is_open, looks_grouped, by_point),
        is_unsettled,
    )


def find_amounts(opening: Cells) -> dict[int, tuple[str, str]]:
    """The columns of such cells as $12 or 12 kg, with what stands before and after each number."""
    amounts = {}
    is_word = opening.spellings == WORD
    for column in np.flatnonzero(is_word.any(axis=0)):
        affixes, is_joined = set(), False
        start = opening.spans[is_word[:, column].argmax(), column, 0]
        if opening.text[start : start + 1].isalpha():
            continue
        texts = opening.distinct((is_word[:, column], column))[0]
        for text in texts:
            if not (match := _AMOUNT.fullmatch(text or "")):
                break
            affixes.add((match[1] or "", match[2] or match[3] or ""))
            is_joined |= bool(match[3])
        else:
            # A few such cells as 4K or 5G are names.
            if len(affixes) == 1 and not (is_joined and len(texts) < _ENOUGH_TO_TELL):
                amounts[int(column)] = affixes.pop()
    return amounts


def numeric_column(cells: Cells, column: int, numbers: Array) -> Array:
    """Floats, unless some cells are words or such codes as 007: those stay text. `numbers`
    may be overwritten."""
    spellings = cells.spellings[:, column]
    rows = np.flatnonzero((spellings == CODE) | ((spellings > EMPTY) & (spellings < WHOLE)))
    texts, codes = cells.distinct((rows, column))
    others = np.array([cell_text(text) for text in texts], object)
    if any(others):
        numbers = np.where(spellings == EMPTY, np.array(None), numbers)
    numbers[rows] = others[codes]
    return numbers
