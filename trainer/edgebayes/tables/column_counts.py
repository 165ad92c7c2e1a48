"""What is counted of one column. It does not say what the column is: the totals decide that, so
that no chunk has to be typical."""

import re
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from edgebayes_runtime import Array
from edgebayes_runtime.rows import cell_number, cell_text, distinct_cells, narrowed, plain_name

from ..fitting.cells import Cells, summed
from ..fitting.moments import Moments

MAX_CATEGORIES = 65_536
_MOST_NAMED_COUNTS = 1 << 24
_ID_NAME = re.compile(r"(^| )(id|uid|udi|uuid|index|serial|unnamed: 0)$|^$")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d(\d\d)?|\d\d?\.\d\d?\.\d{4}|"
    rf"\d\d\.\d\d\.\d\d|(\d\d?\.?[- ]{_MONTH}|{_MONTH} \d\d?),?[- ]\d\d(\d\d)?"
)
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|[-+]\d\d(:?\d\d)?)?"
_DATE = re.compile(rf"([a-z]+, )?({_DAY})((t|,? ){_CLOCK})?", re.IGNORECASE)


def most_categories(class_count: int) -> int:
    return min(MAX_CATEGORIES, _MOST_NAMED_COUNTS // class_count)


def is_date(text: str | None) -> bool:
    return bool(_DATE.fullmatch(text or ""))


def spaced_name(name: str) -> str:
    return plain_name(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))


def is_called_id(name: str) -> bool:
    return bool(_ID_NAME.search(spaced_name(name)))


def distinct_for_id(name: str, rows: int) -> float:
    """How many different values an ID column has at least."""
    return rows * (0.9 if is_called_id(name) else 1)


@dataclass(frozen=True)
class Named:
    """Counts of cells by their text."""

    texts: list[str]  # in order
    counts: Array  # texts by classes

    @classmethod
    def gathered(cls, texts: list[str], counts: Array) -> "Named":
        places = {text: place for place, text in enumerate(sorted(set(texts)))}
        found = np.array([places[text] for text in texts], np.intp)
        return cls(list(places), summed(counts, found, len(places)))

    @classmethod
    def of(cls, cells: Array, classes: Array, class_count: int, weights: Array | None) -> "Named":
        distinct, positions = distinct_cells(cells)
        texts = list(map(cell_text, distinct))
        kept = np.flatnonzero([text is not None for text in texts])
        masses = np.ones(len(cells)) if weights is None else weights
        counts = sparse.coo_array((masses, (positions, classes)), (len(texts), class_count))
        return cls.gathered([str(texts[i]) for i in kept], counts.tocsr()[kept].toarray())

    def merged(self, other: "Named") -> "Named":
        counts = np.concatenate([self.counts, other.counts])
        return self.gathered(self.texts + other.texts, counts)

    @property
    def numbers(self) -> Array:
        """What each text spells; NaN for a word."""
        return np.array(list(map(cell_number, self.texts)), float)


@dataclass(frozen=True)
class ColumnCounts:
    """Each cell is in `numbers` or in `named`, which takes words and the numbers among many."""

    numbers: Cells
    named: Named | None  # None once it has held more words than a column may have categories
    number_rows: int = 0
    word_rows: int = 0
    date_rows: int = 0
    may_be_id: bool = True  # whole numbers, and no chunk repeated them
    # By class, where the likelihood that was asked for needs them. The sums are of the values or,
    # for a threshold, of the rows above it.
    sums: Array | None = None
    moments: Moments | None = None
    # For messages alone, and not saved.
    first_word: tuple[int, str] | None = None
    blur: str | None = None
    text_rows: int = 0  # of free text, which only its rows can be learnt from

    def emptied(self) -> "ColumnCounts":
        nothing, zeros = self.numbers.emptied(), np.zeros(self.numbers.counts.shape[1])
        sums, moments = None if self.sums is None else zeros, self.moments and Moments(*[zeros] * 3)
        return ColumnCounts(nothing, Named([], nothing.counts), sums=sums, moments=moments)

    def regrouped(self, places: Array, count: int) -> "ColumnCounts":
        """With each class moved to its place among `count`."""

        def moved(counts: Array) -> Array:
            return summed(counts.T, places, count).T

        return replace(
            self,
            numbers=self.numbers.regrouped(places, count),
            named=self.named and replace(self.named, counts=moved(self.named.counts)),
            sums=None if self.sums is None else moved(self.sums),
            moments=self.moments and self.moments.regrouped(places, count),
        )

    def merged(self, other: "ColumnCounts", most_cells: int, rows_before: int) -> "ColumnCounts":
        named = self.named and other.named and self.named.merged(other.named)
        first, second = (one if named else one.numeric(most_cells) for one in (self, other))
        later_word = other.first_word and (rows_before + other.first_word[0], other.first_word[1])
        return ColumnCounts(
            first.numbers.merged(second.numbers, most_cells),
            named,
            self.number_rows + other.number_rows,
            self.word_rows + other.word_rows,
            self.date_rows + other.date_rows,
            self.may_be_id and other.may_be_id,
            None if self.sums is None else self.sums + other.sums,
            self.moments and other.moments and self.moments.merged(other.moments),
            self.first_word or later_word,
            self.blur or other.blur,
            self.text_rows + other.text_rows,
        ).bounded(most_cells)

    def bounded(self, most_cells: int) -> "ColumnCounts":
        most = most_categories(self.numbers.counts.shape[1])
        if self.named is None or len(self.named.texts) <= most:
            return self
        own = self.numeric(most_cells)
        return own if own.named and len(own.named.texts) <= most else replace(own, named=None)

    def numeric(self, most_cells: int) -> "ColumnCounts":
        """With only words in `named`."""
        if self.named is None or not self.named.texts:
            return self
        values, counts = narrowed(self.named.numbers), self.named.counts
        is_word = np.array([cell_number(text) is None for text in self.named.texts])
        usable = np.isfinite(values)
        numbers = Cells.of_values(values[usable], counts[usable], most_cells)
        words = Named([self.named.texts[i] for i in np.flatnonzero(is_word)], counts[is_word])
        return replace(self, numbers=self.numbers.merged(numbers, most_cells), named=words)

    def categories(self) -> Named | None:
        """Every cell by its text; None if there are too many."""
        if self.named is None or self.numbers.shift:
            return None
        texts = [str(cell_text(value)) for value in self.numbers.values]
        whole = self.named.merged(Named(texts, self.numbers.counts))
        return whole if len(whole.texts) <= most_categories(whole.counts.shape[1]) else None

    @property
    def most_whole_numbers(self) -> float:
        """How many different ones the cells can hold, at most."""
        firsts, lasts = (one.astype(float) for one in self.numbers.bounds)
        room = np.ceil(lasts - firsts + np.spacing(np.abs(lasts) / 2) * 2**30)
        masses = self.numbers.counts.sum(axis=1)
        return float(np.minimum(masses * (self.number_rows / masses.sum()), room).sum())
