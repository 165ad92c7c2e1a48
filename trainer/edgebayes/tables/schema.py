"""Decides from a table's counts what each column is, and turns cells into float32 values."""

import re
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from edgebayes_runtime import Array, InputError
from edgebayes_runtime.rows import (
    cell_text,
    column_numbers,
    distinct_cells,
    find_name,
    is_numeric,
    narrowed,
    plain_name,
)

from ..text.columns import is_free_text
from .column_counts import (
    ColumnCounts,
    distinct_for_id,
    is_called_id,
    most_categories,
    spaced_name,
)
from .counts import Heading, TableCounts
from .likelihoods import COUNT_KINDS, TEXT_MODELS, Likelihood

_FEWEST_ROWS_FOR_ID = 30
_SURELY_STRAY = 0.1  # words per number
_NUMBERS_PER_STRAY_WORD = 5  # different ones
_LOOKS_LIKE_ID = "it looks like an ID"
_DATE_NAME = re.compile(r"(^| )(date|day|datum)( |$)")
# A name's last word; the period; and the least that the column must span to be that cycle.
_CYCLES = [
    (re.compile(r"^(hour|hr)( of day)?$| hour$"), 24, 18),
    (re.compile(r"^(month|mnth)( of year)?$"), 12, 9),
    (re.compile(r"^(weekday|day ?of ?week|dow)$"), 7, 5),
    (re.compile(r"^day ?of ?year$"), 366, 300),
    (re.compile(r"(^| )(heading|azimuth|wind dir(ection)?)( deg)?$"), 360, 300),
]


class TableWarning(UserWarning):
    """Something about the training data that its owner should know."""


def notice(message: str) -> None:
    warnings.warn(message, TableWarning, stacklevel=2)


@dataclass
class Column:
    name: str
    likelihood: Likelihood
    why_ignored: str | None = None
    categories: list[str] | None = None  # of a text column; a category's code is its position


def _ignored(name: str, why: str) -> Column:
    return Column(name, Likelihood("ignore"), why)


def _is_numeric_id(name: str, counts: ColumnCounts, is_named: bool) -> bool:
    rows, (_, lasts) = counts.number_rows, counts.numbers.bounds
    if rows < 3 or not counts.may_be_id:
        return False
    span = float(np.ptp(counts.numbers.values.astype(float)) - 2 * abs(np.spacing(lasts[-1] / 2)))
    is_dense = rows >= _FEWEST_ROWS_FOR_ID and span < (1.5 if is_named else 1.001) * rows
    is_unique = counts.most_whole_numbers > distinct_for_id(name, rows) - 0.5
    return is_unique and (is_dense or is_called_id(name))


def _infer_number(name: str, counts: ColumnCounts, is_named: bool) -> Column:
    if not len(counts.numbers.keys):
        return Column(name, Likelihood("binned"))
    if _is_numeric_id(name, counts, is_named):
        return _ignored(name, _LOOKS_LIKE_ID)
    low, high = counts.numbers.bounds[0][[0, -1]].tolist()
    if low > 1900_00_00 and high < 2100_00_00 and _DATE_NAME.search(spaced_name(name)):
        return _ignored(name, "it holds dates")
    for pattern, period, span in _CYCLES:
        if low >= 0 and low + span <= high <= period and pattern.search(plain_name(name)):
            return Column(name, Likelihood("cyclic", float(period)))
    return Column(name, Likelihood("binned"))


def _holds_numbers(counts: ColumnCounts) -> bool:
    """Whether any words are strays: few, or a few that recur among many different numbers."""
    if counts.word_rows <= _SURELY_STRAY * counts.number_rows:
        return True
    return (
        counts.named is not None
        and counts.word_rows < counts.number_rows
        and len(counts.numbers.keys) >= _NUMBERS_PER_STRAY_WORD * len(counts.named.texts)
    )


def _some_word(counts: ColumnCounts) -> str:
    if counts.first_word:
        return f"{counts.first_word[1]!r} in row {counts.first_word[0] + 1}"
    return repr(counts.named.texts[0]) if counts.named and counts.named.texts else "a word"


def _categorical(name: str, counts: ColumnCounts) -> Column:
    named = counts.categories()
    if named is None:
        most = most_categories(counts.numbers.counts.shape[1])
        raise InputError(f"column {name!r} has over {most:,} categories")
    # Numbers stay numbers on the device, unless float32 would confuse them.
    by_name = counts.word_rows > 0 or bool((np.abs(named.numbers) > 2**24).any())
    return Column(name, Likelihood("categorical"), categories=named.texts if by_name else None)


def _holds_text(heading: Heading, feature: int, counted: ColumnCounts, most_cells: int) -> bool:
    if counted.text_rows or heading.particular.get(feature, Likelihood()).kind == "text":
        return True
    if counted.word_rows <= counted.number_rows + counted.date_rows or not heading.may_be_text(
        feature
    ):
        return False
    named = counted.numeric(most_cells).named
    if heading.asked(feature).kind in ("text", *TEXT_MODELS) and (
        feature in heading.particular or heading.general.kind == "text"
    ):
        return True
    if named is None:
        return len(heading.names) == 1
    repeats = named.counts.sum(axis=1)
    repeats *= counted.word_rows / max(repeats.sum(), 1e-300)
    name = spaced_name(heading.names[feature])
    return is_free_text(name, named.texts, repeats, len(heading.names) == 1)


def text_features(table: TableCounts) -> list[int]:
    heading, most = table.heading, table.most_cells
    return [i for i, own in enumerate(table.columns) if _holds_text(heading, i, own, most)]


def _infer(heading: Heading, feature: int, counted: ColumnCounts, most_cells: int) -> Column:
    name, general = heading.names[feature], heading.general
    own = heading.particular.get(feature, Likelihood())
    if own.kind == "ignore":
        return _ignored(name, "as asked")
    if own.kind == "text":
        return _ignored(name, "it holds text")
    if counted.date_rows > counted.number_rows + counted.word_rows:
        if own.kind != "auto":
            raise InputError(f"column {name!r} holds dates; derive a number, such as the hour")
        return _ignored(name, "it holds dates")
    if heading.asked(feature).kind == "categorical":
        return _categorical(name, counted)
    counts = counted.numeric(most_cells)
    if _holds_numbers(counts):
        column = _infer_number(name, counts, heading.is_named)
        if column.why_ignored == _LOOKS_LIKE_ID and len(heading.names) == 1:
            column = Column(name, Likelihood("binned"))
        keeps_own = general.kind in ("auto", "text") or (column.why_ignored and heading.is_named)
        if own.kind != "auto" or not keeps_own:
            column = Column(name, heading.asked(feature))
        if column.likelihood.kind != "ignore":
            _remark_on_numbers(column, counts)
        return column
    if own.kind != "auto":
        raise InputError(f"column {name!r} cannot be {own.kind}: it holds {_some_word(counts)}")
    distinct = len(counts.named.texts) if counts.named else np.inf
    is_unique = distinct >= _FEWEST_ROWS_FOR_ID / 2 and distinct > 0.5 * counts.word_rows
    if is_unique or counted.categories() is None:
        return _ignored(name, _LOOKS_LIKE_ID)
    if counts.number_rows > counts.word_rows:
        notice(
            f"column {name!r} is mostly numbers, but is taken as categories since it holds "
            f"{_some_word(counts)}; if that means no value, leave such cells empty"
        )
    return _categorical(name, counted)


def _remark_on_numbers(column: Column, counts: ColumnCounts) -> None:
    name, kind = column.name, column.likelihood.kind
    if kind in COUNT_KINDS and (counts.numbers.keys < 0).any():
        raise InputError(f"Negative values in data: column {name!r} cannot be {kind}")
    if counts.blur:
        notice(f"column {name!r}: {counts.blur}")
    if counts.word_rows:
        notice(
            f"column {name!r} holds numbers, so {counts.word_rows} other cells count as missing, "
            f"such as {_some_word(counts)}"
        )


@dataclass
class Schema:
    heading: Heading
    columns: list[Column]
    count_features: Array = field(init=False)

    def __post_init__(self) -> None:
        self.count_features = np.flatnonzero(
            [column.likelihood.kind in COUNT_KINDS for column in self.columns]
        )

    @classmethod
    def infer(cls, counts: TableCounts) -> "Schema":
        heading, most = counts.heading, counts.most_cells
        columns = [_infer(heading, i, own, most) for i, own in enumerate(counts.columns)]
        for column in columns:
            if heading.is_named and column.likelihood.kind != "ignore":
                find_name(column.name, heading.names)  # which refuses a name that is there twice
        return cls(heading, columns)

    def encode(self, inputs: Any) -> Array:
        """float32 rows, with text categories as their codes."""
        inputs = inputs.toarray() if sparse.issparse(inputs) else inputs
        is_plain = isinstance(inputs, np.ndarray) and is_numeric(inputs)
        if is_plain and all(column.categories is None for column in self.columns):
            return narrowed(inputs)
        arrays = self.heading.arrays_of(inputs)
        rows = np.full((len(arrays[0]), len(self.columns)), np.nan, np.float32, order="F")
        for feature, (column, cells) in enumerate(zip(self.columns, arrays, strict=True)):
            if column.likelihood.kind != "ignore":
                rows[:, feature] = _encode_column(column, cells)
        return rows


def _encode_column(column: Column, cells: Array) -> Array:
    if column.categories is None:
        return narrowed(column_numbers(cells)[0])
    known: dict[str | None, int] = {text: code for code, text in enumerate(column.categories)}
    distinct, positions = distinct_cells(cells)
    codes = [known.get(cell_text(cell), np.nan) for cell in distinct]
    return np.array(codes, np.float32)[positions]
