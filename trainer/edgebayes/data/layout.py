"""Tells a table's header and rows from the titles, units and notes around them."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from edgebayes_runtime import Array, InputError
from edgebayes_runtime.cells import EMPTY, MARKER, POINT, WHOLE, WORD, Cells
from edgebayes_runtime.rows import plain_name

from .dialect import commonest
from .formats import SIGNAL_FORMATS, NoSamplesError

UNIT = (
    r"[%°℃℉$€£¥]\w?|°?[CFK]|(?:[nuµμmckMG]?(?:g|m|s|Hz|V|A|W|Wh|N|Nm|Pa|l|L|J|B|bar|Ω|rad))"
    r"(?:[/·]\w{1,3}(?:\^?\d)?|\^?[23²³])?|(?i:rpm|1/min|sec(?:ond)?s?|msec|min|h|deg\w*|dB\w?|psi|"
    r"volts?|counts?|lsb|in/s\S*|ips|lbs?|ft|years?|days?|months?|usd|eur|gbp|cny|ppm|hz|kwh)"
)
_UNIT_CELL = re.compile(rf"{UNIT}|-+|\[.*\]|\(.*\)|(?i:units?:?)")
_MOMENT = re.compile(r"\d+([-/.:])\d+\1\d")
_UNSPACED = re.compile("[\u3040-\u9fff]")
_JUDGED_COLUMNS = 64
_MOST_TITLE_ROWS = 100


class Layout(NamedTuple):
    first_row: int  # of the data
    header_row: int | None
    names: Sequence[str] | None  # "" for a column without one
    width: int
    titles: str  # what stands above the header
    units: Sequence[str]  # of each column, if a row under the header gives them


class _Opening:
    """The first rows' first columns, and what the later of them show each column to hold."""

    def __init__(self, cells: Cells) -> None:
        spellings = cells.spellings[:, :_JUDGED_COLUMNS]
        self.texts = np.full(spellings.shape, None, object)
        self.is_word, self.is_number = spellings == WORD, spellings >= WHOLE
        distinct, codes = cells.distinct(np.nonzero(self.is_word))
        self.texts[self.is_word] = np.array(distinct, object)[codes]
        is_moment = np.array([bool(_MOMENT.match(text or "")) for text in distinct], bool)
        self.is_number[self.is_word] = is_moment[codes]
        self.is_word &= ~self.is_number
        body = slice(len(cells) // 2, None)
        self.is_numeric = self.is_number[body].sum(axis=0) > self.is_word[body].sum(axis=0)
        self.numbers = self.is_number[:, self.is_numeric].sum(axis=1)
        self.words = self.is_word[:, self.is_numeric].sum(axis=1)
        self._is_dash = (spellings == MARKER) & cells.start_with("-", np.s_[:, :_JUDGED_COLUMNS])
        self._has_fractions = spellings.max(axis=1) >= POINT
        self.filled = np.count_nonzero(cells.spellings != EMPTY, axis=1)
        self.is_full = self.filled > self.filled[body].max() / 2
        self.is_comment = np.array([(text or "")[:2] in ("# ", "//") for text in self.texts[:, 0]])

    def recurs(self, row: int) -> Array:
        """Which of its words stand further down in their column too."""
        return np.asarray(self.is_word[row] & (self.texts[row + 1 :] == self.texts[row]).any(0))

    def is_units(self, row: int) -> bool:
        """Units or dashes over the numbers, and no other words over the rest."""
        is_unit = self._is_dash[row] | [
            bool(_UNIT_CELL.fullmatch(t or "")) for t in self.texts[row]
        ]
        is_other = (self.is_word[row] & ~is_unit) | self.recurs(row)
        if self.is_number[row].any() or (is_other & ~self.is_numeric).any():
            return False
        return bool((is_unit & self.is_numeric).sum() >= max(is_other.sum(), 1))

    def has_name(self, row: int, *names: str) -> bool:
        return any(plain_name(text) in names for text in self.texts[row] if text)

    def could_follow_titles(self, row: int) -> bool:
        """As a header, unlike units or a first row with stray words."""
        words = self.texts[row, self.is_word[row]]
        return len(set(words)) == len(words) and not (self.is_units(row) or self.recurs(row).any())

    def is_numbering(self, row: int, numbers: Array) -> bool:
        """The header 0, 1, 2 that pandas gives to columns without names, or one of years."""
        numbers = numbers[np.isfinite(numbers)]
        if len(numbers) < 3 or (np.diff(numbers) != 1).any():
            return False
        is_unlike_rows = len(numbers) > 5 or self._has_fractions[row:].any()
        return bool(1900 <= numbers[0] <= 2100 or (numbers[0] in (0, 1) and is_unlike_rows))

    def is_data(self, row: int) -> bool:
        """Whether it is like the rows below: a number, a repeated word or prose in every cell."""
        if self.has_name(row, "label", "file"):
            return False
        below = [set(column) - {None} for column in self.texts[row + 1 :].T]
        rest = len(self.texts) - row - 1
        is_category = np.array([0 < len(words) < rest / 4 for words in below])
        alike = self.is_number[row] | self.recurs(row)
        for column, (text, words) in enumerate(zip(self.texts[row], below, strict=True)):
            is_prose = _wordiness([text]) >= 3 and _wordiness(words) >= 1.5
            alike[column] |= (is_prose and not is_category[column]) or _is_recording_name(text)
        unlike = np.count_nonzero(self.is_word[row] & ~alike & (self.is_numeric | is_category))
        # Numbers in a header, such as years, are whole.
        if self._has_fractions[row] and self.numbers[row] >= unlike:
            return True
        if not self.words[row] and self.numbers[row] > 4 * unlike:
            return True
        return bool(alike.any() and (unlike == 0 or alike.sum() > 4 * unlike > 4))


def _wordiness(texts: Iterable[str | None]) -> float:
    """The mean number of spaces, or of words in a script without them."""
    sizes = [text.count(" ") + len(_UNSPACED.findall(text)) / 2 for text in texts if text]
    return sum(sizes) / max(len(sizes), 1)


def _is_recording_name(text: str | None) -> bool:
    return (text or "").lower().endswith(tuple(SIGNAL_FORMATS))


def _find_header(cells: Cells, rows: _Opening) -> tuple[int | None, int]:
    """Its row, and the first row after it or, without one, the first of the data."""
    candidates = np.flatnonzero((rows.is_full & ~rows.is_comment)[:_MOST_TITLE_ROWS]).tolist()
    first = candidates[0] if candidates else 0
    body = next((row for row in candidates if rows.numbers[row] > rows.words[row]), first)
    wordy = [row for row in candidates if row < body and rows.words[row] and not rows.numbers[row]]
    wordy = wordy[:1] + list(filter(rows.could_follow_titles, wordy[1:]))
    wordy = [row for row in wordy if rows.has_name(row, "label")][-1:] or wordy
    if len(wordy) > 1 or (wordy and wordy[0] > first and not rows.is_data(first)):
        header = max(reversed(wordy), key=lambda row: rows.filled[row])
        return header, header + 1
    if not rows.is_data(first) or rows.is_numbering(first, cells.numbers[first]):
        return first, first + 1
    while first and rows.numbers[first - 1] and not rows.words[first - 1]:
        first -= 1
    return None, first


def _evident_names(texts: Array) -> list[str] | None:
    """For two columns without a header, of which one holds texts or recordings."""
    if all(map(_is_recording_name, texts[:, 0])):
        return ["file", "label"]
    for names, (own, other) in ((["text", "label"], texts.T), (["label", "text"], texts.T[::-1])):
        if _wordiness(own) >= 1.5 and len(set(own)) >= len(set(other)) and _wordiness(other) < 3:
            return names
    return None


def _commented_names(comment: str, width: int, separator: str) -> list[str] | None:
    """NumPy and gnuplot write the header as a comment."""
    names = comment.lstrip("#/ ").split(None if separator == " " else separator)
    return [name.strip() for name in names] if len(names) == width > 1 else None


def _has_row_names(body: Cells, width: int) -> bool:
    """R writes them in quotes, and nothing above them."""
    if not ((body.counts[:, 0] == width + 1) & body.start_with('"', np.s_[:, 0])).all():
        return False
    return len(body.distinct(np.s_[:, 0])[0]) == len(body) and bool(body.counts[:, 1].max() > width)


def find_layout(source: str, cells: Cells, separator: str) -> Layout:
    """From the first rows that are not empty."""
    if not len(cells):
        raise InputError(f"{source}: the file is empty")
    rows = _Opening(cells)
    if separator == " ":
        rows.is_comment |= rows.texts[:, 0] == "#"
    header, first = _find_header(cells, rows)
    above = cells.text[: cells.start(first if header is None else header)]
    titles = above.decode(errors="replace").strip("\ufeff \t\r\n")
    if header is None:
        width = commonest(cells.counts[first:, 0])
        width = min(width, max(int(cells.counts[first:, 1].max()), 1))
        names = None
        if first and rows.is_comment[first - 1]:
            names = _commented_names(titles.splitlines()[-1], width, separator)
        elif width == 2:
            names = _evident_names(cells.texts(np.s_[first:, :2]))
        return Layout(first, None, names, width, titles, ())
    width = int(cells.counts[header, 0])
    units: list[str] = []
    while first < min(header + 3, len(cells) - 1) and rows.is_units(first):
        units = units or [text or "" for text in cells.texts(np.s_[first, :width])]
        first += 1
    if first == len(cells):
        raise NoSamplesError(f"{source}: the table has a header and no rows")
    names = [text or "" for text in cells.texts(np.s_[header, :width])]
    if separator != "," and _has_row_names(cells[first:], width):
        names, width = ["", *names], width + 1
    return Layout(first, header, names, width, titles, units)
