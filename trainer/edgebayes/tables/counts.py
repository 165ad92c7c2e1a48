"""The counts of a table, which do not depend on its chunks or their order."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from edgebayes_runtime import Array, InputError, blob
from edgebayes_runtime.counting import LabelledRows, Labels
from edgebayes_runtime.rows import (
    Columns,
    as_columns,
    cell_text,
    column_numbers,
    find_name,
    is_numeric,
    narrowed,
)

from ..fitting.cells import count_cells, most_cells
from ..fitting.moments import Moments
from ..text.columns import is_free_text
from .column_counts import ColumnCounts, Named, distinct_for_id, is_date, spaced_name
from .likelihoods import SUMMED_KINDS, TEXT_MODELS, Choice, Likelihood, resolve

DENSE_CELLS_AT_ONCE = 1 << 22
SAMPLE_ROWS = 16384
_OPENING_ROWS = 100
_ROWS_OF_SURE_TEXT = 300


def sampled(values: Any) -> Any:
    """Rows from all over, picked so that no period in the data can hide a part of it."""
    if values.shape[0] <= SAMPLE_ROWS:
        return values
    return values[np.sort(np.random.default_rng(0).integers(0, values.shape[0], SAMPLE_ROWS // 2))]


def wrapped(values: Array, period: float) -> Array:
    return np.mod(np.where(np.isfinite(values), values, np.nan), np.float32(period))


@dataclass(frozen=True)
class Heading:
    """A table's columns, and the likelihoods that were asked for."""

    names: list[str]
    is_named: bool
    general: Likelihood  # for numeric columns
    particular: dict[int, Likelihood]

    @classmethod
    def of(cls, table: Columns, choice: Choice) -> "Heading":
        width = len(table.arrays)
        check_width(width)
        names = list(table.names or (f"column {i + 1}" for i in range(width)))
        general, particular = resolve(choice, names)
        typed = dict.fromkeys(table.categorical, Likelihood("categorical"))
        typed |= dict.fromkeys(table.text, Likelihood("text"))
        particular = {i: one for i, one in (typed | particular).items() if one.kind != "auto"}
        return cls(names, table.names is not None, general, particular)

    def asked(self, feature: int) -> Likelihood:
        return self.particular.get(feature, self.general)

    def may_be_text(self, feature: int) -> bool:
        own = self.particular.get(feature)
        return own.kind in TEXT_MODELS if own else self.general.kind != "categorical"

    def order_in(self, names: Any, width: int) -> list[int]:
        """Where these columns are among others, which go by position if either has no names."""
        if not self.is_named or names is None or list(names) == self.names:
            if width != len(self.names):
                raise InputError(f"{width} columns, where earlier data had {len(self.names)}")
            return list(range(width))
        found = [find_name(name, names) for name in self.names]
        if None in found:
            raise InputError(f"earlier data had a column {self.names[found.index(None)]!r}")
        if extra := [name for index, name in enumerate(names) if index not in found]:
            raise InputError(f"earlier data had no column {extra[0]!r}")
        return [index or 0 for index in found]

    def arrays_of(self, inputs: Any) -> list[Array]:
        table = as_columns(inputs)
        return [table.arrays[index] for index in self.order_in(table.names, len(table.arrays))]


def check_width(width: int) -> None:
    if not 0 < width <= blob.MAX_FEATURES:
        raise InputError(
            f"{width:,} columns; a model takes from 1 to {blob.MAX_FEATURES:,}, or more as a "
            "sparse matrix of counts or flags"
        )


def _spread(cells: Array) -> Array:
    return cells[:: len(cells) // _OPENING_ROWS or 1]


def _holds_dates(cells: Array) -> bool:
    if cells.dtype.kind not in "OUS":
        return cells.dtype.kind in "mM"
    texts = list(filter(None, map(cell_text, _spread(cells).tolist())))
    return sum(map(is_date, texts)) > len(texts) / 2


def _blur(numbers: Array) -> str | None:
    """What float32 does to values that are close together for their size."""
    values = sampled(numbers).astype(float)
    values = values[np.isfinite(values)]
    if len(values) == 0:
        return None
    spacing = float(np.spacing(narrowed(np.abs(np.median(values, keepdims=True)) / 2))[0]) * 2
    if not 1e-6 * spacing < np.ptp(values) < 100 * spacing:
        return None
    exact, rounded = len(np.unique(values)), len(np.unique(narrowed(values)))
    return (
        f"float32 resolves only steps of {spacing:g} there, which leaves {rounded} of its {exact} "
        "values apart; subtract an offset from it"
    ) * (rounded < exact) or None


def _may_be_id(name: str, numbers: Array, counts: ColumnCounts) -> bool:
    needed = distinct_for_id(name, counts.number_rows)
    if (numbers[:_OPENING_ROWS] > np.floor(numbers[:_OPENING_ROWS])).any() or not needed:
        return not needed
    if len(counts.numbers.keys) and counts.most_whole_numbers < needed - 0.5:
        return False
    values = np.unique(numbers[np.isfinite(numbers)])
    return len(values) >= needed and bool((values == np.floor(values)).all())


class _Chunk:
    """Counts the columns of some rows."""

    def __init__(self, heading: Heading, inputs: Any, labels: Labels, full: set[int]) -> None:
        """The columns in `full` have had too many different words to count more."""
        self._heading, self._full = heading, full
        self._most = most_cells(len(heading.names), labels.class_count)
        self._arrays = heading.arrays_of(inputs)
        self._is_text = list(map(self._is_surely_text, range(len(self._arrays))))
        self._read = list(map(self._numbers_and_words, range(len(self._arrays))))
        numbers = [own for own, _ in self._read]
        asked = list(map(heading.asked, range(len(numbers))))
        is_plain = isinstance(inputs, np.ndarray) and is_numeric(inputs)
        if is_plain and not {"cyclic", "ignore"} & {one.kind for one in asked}:
            values = narrowed(inputs)
        else:
            values = np.empty((len(numbers[0]), len(numbers)), np.float32, order="F")
            for feature, (own, one) in enumerate(zip(numbers, asked, strict=True)):
                own = narrowed(own)
                values[:, feature] = wrapped(own, one.number) if one.kind == "cyclic" else own
        self._rows = LabelledRows(values, *labels)
        self._cells = count_cells(self._rows, range(len(numbers)), self._most)
        gaussian = [feature for feature, one in enumerate(asked) if one.kind == "gaussian"]
        self._moments = Moments.by_feature(self._rows, gaussian)

    def _is_surely_text(self, feature: int) -> bool:
        """Such cells would fill the memory as categories. The totals decide any other case."""
        heading, cells = self._heading, self._arrays[feature]
        if heading.particular.get(feature, Likelihood()).kind == "text":
            return True
        if cells.dtype.kind not in "OUS" or not heading.may_be_text(feature):
            return False
        some = set(cells[:: len(cells) // _ROWS_OF_SURE_TEXT or 1].tolist())
        texts = sorted(filter(None, map(cell_text, some)))
        name, once = spaced_name(heading.names[feature]), np.ones(len(texts))
        is_new = len(texts) > 0.9 * _ROWS_OF_SURE_TEXT and not _holds_dates(cells)
        return is_new and is_free_text(name, texts, once, False)

    def _numbers_and_words(self, feature: int) -> tuple[Array, Array | None]:
        """The rows that hold words are None for dates, text and a column that is left out."""
        cells, own = self._arrays[feature], self._heading.particular.get(feature, Likelihood())
        is_spelled = own.kind == "categorical" and cells.dtype.kind not in "mM"
        if (
            own.kind == "ignore"
            or self._is_text[feature]
            or (not is_spelled and _holds_dates(cells))
        ):
            return np.full(len(cells), np.nan, np.float32), None
        if feature in self._full and len(column_numbers(_spread(cells))[1]) > _OPENING_ROWS / 2:
            return np.full(len(cells), np.nan, np.float32), np.arange(len(cells))  # more IDs
        return column_numbers(cells)

    def column(self, feature: int) -> ColumnCounts:
        rows, asked = self._rows, self._heading.asked(feature)
        cells, (numbers, words) = self._arrays[feature], self._read[feature]
        found = self._cells[feature]
        number_rows = np.isfinite(numbers).sum() if rows.weights is not None else found.counts.sum()
        counts = ColumnCounts(
            found,
            Named([], found.counts[:0]),
            int(number_rows),
            sums=self._sums(rows.values[:, feature], asked),
            moments=self._moments.get(feature),
        )
        if self._is_text[feature]:
            return replace(counts, text_rows=len(cells))
        if words is None:
            return replace(counts, date_rows=len(cells) * (asked.kind != "ignore"))
        counts = replace(
            counts, may_be_id=_may_be_id(self._heading.names[feature], numbers, counts)
        )
        if numbers.dtype != np.float32 and len(found.keys) and found.shift == 0:
            counts = replace(counts, blur=_blur(numbers))
        if len(words):
            first = int(words[0]), str(cell_text(cells[words[0]]))
            counts = replace(counts, word_rows=len(words), first_word=first)
        if feature in self._full:
            return replace(counts, named=None)
        # Among words a number keeps its spelling, unless there are too many to be categories.
        is_spelled = len(words) > 0 and found.shift == 0 and asked.kind != "cyclic"
        is_spelled |= asked.kind == "categorical"
        if not is_spelled and not len(words):
            return counts
        which = slice(None) if is_spelled else words
        weights = None if rows.weights is None else rows.weights[which]
        named = Named.of(cells[which], rows.classes[which], rows.class_count, weights)
        numbers_left = found.emptied() if is_spelled else found
        return replace(counts, numbers=numbers_left, named=named).bounded(self._most)

    def _sums(self, values: Array, asked: Likelihood) -> Array | None:
        if asked.kind not in SUMMED_KINDS:
            return None
        rows, amounts = self._rows, np.where(np.isfinite(values), values, np.nan)
        is_flag = asked.kind == "bernoulli"
        amounts = amounts > np.float32(asked.number) if is_flag else np.nan_to_num(amounts)
        amounts = amounts if rows.weights is None else amounts * rows.weights
        return np.bincount(rows.classes, amounts, rows.class_count)


@dataclass(frozen=True)
class TableCounts:
    """Whole numbers, unless rows have weights: float64 keeps them exact up to 2^53."""

    KIND: ClassVar[str] = "table"
    heading: Heading
    rows: int
    columns: list[ColumnCounts]

    @classmethod
    def of(
        cls, heading: Heading, inputs: Any, labels: Labels, earlier: "TableCounts | None" = None
    ) -> "TableCounts":
        """`earlier` counts, which these will join, may spare some work."""
        full = {i for i, one in enumerate(earlier.columns if earlier else ()) if one.named is None}
        chunk = _Chunk(heading, inputs, labels, full)
        columns = list(map(chunk.column, range(len(heading.names))))
        return cls(heading, len(labels.classes), columns)

    @property
    def most_cells(self) -> int:
        return most_cells(len(self.columns), self.columns[0].numbers.counts.shape[1])

    def emptied(self) -> "TableCounts":
        return TableCounts(self.heading, 0, [one.emptied() for one in self.columns])

    def regrouped(self, places: Array, count: int) -> "TableCounts":
        return replace(self, columns=[one.regrouped(places, count) for one in self.columns])

    def plus(self, other: "TableCounts") -> "TableCounts":
        theirs = other.heading
        order = self.heading.order_in(theirs.names if theirs.is_named else None, len(theirs.names))
        columns = []
        for feature, (own, index) in enumerate(zip(self.columns, order, strict=True)):
            if (first := self.heading.asked(feature)) != (second := theirs.asked(index)):
                name = self.heading.names[feature]
                raise InputError(f"column {name!r} was counted as {first}, and also as {second}")
            columns.append(own.merged(other.columns[index], self.most_cells, self.rows))
        return TableCounts(self.heading, self.rows + other.rows, columns)
