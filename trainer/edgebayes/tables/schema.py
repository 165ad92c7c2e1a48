"""Decides what each column is, and turns cells into the float32 values that are counted."""

import re
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from edgebayes_runtime import Array, InputError, blob
from edgebayes_runtime.rows import (
    MOST_STRAY_WORDS,
    Columns,
    as_columns,
    cell_text,
    column_numbers,
    distinct_cells,
    find_name,
    is_numeric,
    narrowed,
    plain_name,
)

from .likelihoods import COUNT_KINDS, Choice, Likelihood, resolve

SAMPLE_ROWS = 16384  # a larger table is judged by a sample of half as many
MAX_CATEGORIES = 65_536
_FEWEST_ROWS_FOR_ID = 30
_ROWS_TO_SEE_A_ROW_NUMBER = 1000
_ID_NAME = re.compile(r"(^| )(id|uid|udi|uuid|index|serial|unnamed: 0)$|^$")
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
    categories: dict[str, int] | None = None  # of a text column, numbered as they were met


def sampled(values: Any) -> Any:
    """Rows from all over, picked so that no period in the data can hide a part of it."""
    if values.shape[0] <= SAMPLE_ROWS:
        return values
    return values[np.sort(np.random.default_rng(0).integers(0, values.shape[0], SAMPLE_ROWS // 2))]


def _is_numeric_id(name: str, values: Array, is_named: bool) -> bool:
    if len(values) < 3 or (values[:100] != np.round(values[:100])).any():
        return False
    is_long = len(values) >= _FEWEST_ROWS_FOR_ID
    if not is_named:
        return bool(is_long and (np.diff(values) == 1).all())
    is_dense = is_long and np.ptp(values) < 1.5 * len(values)
    spaced = plain_name(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    is_called_id = bool(_ID_NAME.search(spaced))
    if not (is_dense or is_called_id):
        return False
    return len(np.unique(values)) >= len(values) * (0.9 if is_called_id else 1)


def _infer_number(name: str, numbers: Array, is_named: bool) -> Column:
    values = numbers if is_named else numbers[:_ROWS_TO_SEE_A_ROW_NUMBER]
    values = values[np.isfinite(values)].astype(float)
    if _is_numeric_id(name, values, is_named):
        return Column(name, Likelihood("ignore"), "it looks like an ID")
    for pattern, period, span in _CYCLES:
        is_cycle = pattern.search(plain_name(name)) and len(values) and np.ptp(values) >= span
        if is_cycle and values.min() >= 0 and values.max() <= period:
            return Column(name, Likelihood("cyclic", float(period)))
    return Column(name, Likelihood("binned"))


def _infer(name: str, cells: Array, own: Likelihood, general: Likelihood, is_named: bool) -> Column:
    if own.kind == "ignore":
        return Column(name, own, "as asked")
    if cells.dtype.kind in "mM":
        if own.kind != "auto":
            raise InputError(f"column {name!r} holds dates; derive a number, such as the hour")
        return Column(name, Likelihood("ignore"), "it holds dates")
    numbers, words = column_numbers(cells)
    is_text = len(words) > 0 and len(words) > MOST_STRAY_WORDS * np.isfinite(numbers).sum()
    if own.kind == "categorical" or (own.kind == "auto" and general.kind == "categorical"):
        # Numbers stay numbers on the device, unless float32 would confuse them.
        by_name = len(words) > 0 or bool((np.abs(numbers[np.isfinite(numbers)]) > 2**24).any())
        return Column(name, Likelihood("categorical"), categories={} if by_name else None)
    if not is_text:
        if own.kind != "auto":
            return Column(name, own)
        inferred = _infer_number(name, numbers, is_named)
        keeps_own = general.kind == "auto" or (inferred.why_ignored and is_named)
        return inferred if keeps_own else Column(name, general)
    if own.kind != "auto":
        raise InputError(
            f"column {name!r} cannot be {own.kind}: row {words[0] + 1} holds {cells[words[0]]!r}"
        )
    distinct = len(distinct_cells(cells[words])[0])
    if distinct >= _FEWEST_ROWS_FOR_ID / 2 and distinct > 0.5 * len(words):
        return Column(name, Likelihood("ignore"), "it looks like an ID, or free text")
    return Column(name, Likelihood("categorical"), categories={})


def _check_precision(name: str, numbers: Array) -> None:
    values = sampled(numbers).astype(float)
    values = values[np.isfinite(values)]
    if len(values) == 0:
        return
    spacing = float(np.spacing(narrowed(np.abs(np.median(values, keepdims=True)) / 2))[0]) * 2
    if np.ptp(values) < 100 * spacing:
        exact, rounded = len(np.unique(values)), len(np.unique(narrowed(values)))
        if rounded < exact and np.ptp(values) > 1e-6 * spacing:
            notice(
                f"column {name!r}: float32 resolves only steps of {spacing:g} there, which leaves "
                f"{rounded} of its {exact} values apart; subtract an offset from it"
            )


@dataclass
class Schema:
    columns: list[Column]
    is_named: bool
    count_features: Array = field(init=False)

    def __post_init__(self) -> None:
        self.count_features = np.flatnonzero(
            [column.likelihood.kind in COUNT_KINDS for column in self.columns]
        )

    @classmethod
    def infer(cls, inputs: Any, choice: Choice) -> "Schema":
        is_sparse = sparse.issparse(inputs)
        table = None if is_sparse else as_columns(inputs)
        width = inputs.shape[1] if table is None else len(table.arrays)
        if not 0 < width <= blob.MAX_FEATURES:
            raise InputError(f"{width:,} columns; a model takes from 1 to {blob.MAX_FEATURES:,}")
        is_named = table is not None and table.names is not None
        names = list((table and table.names) or (f"column {i + 1}" for i in range(width)))
        general, particular = resolve(choice, names)
        if table is None:
            if general.kind == "auto":
                general = Likelihood("binned" if (inputs.data < 0).any() else "multinomial")
            kinds = [particular.get(index, general) for index in range(width)]
            return cls([Column(*pair) for pair in zip(names, kinds, strict=True)], False)

        particular = dict.fromkeys(table.categorical, Likelihood("categorical")) | particular
        columns = [
            _infer(name, cells, particular.get(index, Likelihood()), general, is_named)
            for index, (name, cells) in enumerate(zip(names, table.arrays, strict=True))
        ]
        if width == 1 and columns[0].why_ignored == "it looks like an ID":
            columns = [Column(names[0], Likelihood("binned"))]
        for column, cells in zip(columns, table.arrays, strict=True):
            if column.likelihood.kind != "ignore" and column.categories is None:
                if is_named:
                    find_name(column.name, names)
                if cells.dtype != np.float32:
                    _check_precision(column.name, column_numbers(sampled(cells))[0])
        return cls(columns, is_named)

    def encode(self, inputs: Any) -> Any:
        """float32 rows, sparse if the inputs are. Text categories that are new get new codes."""
        if sparse.issparse(inputs) or (isinstance(inputs, np.ndarray) and is_numeric(inputs)):
            self._check_width(inputs.shape[1])
            if sparse.issparse(inputs):
                return sparse.csr_array(inputs, dtype=np.float32)
            if all(column.categories is None for column in self.columns):
                return narrowed(inputs)
        table = self._aligned(as_columns(inputs))
        rows = np.full((len(table.arrays[0]), len(self.columns)), np.nan, np.float32, order="F")
        for feature, (column, cells) in enumerate(zip(self.columns, table.arrays, strict=True)):
            if column.likelihood.kind != "ignore":
                rows[:, feature] = _encode_column(column, cells)
        return rows

    def _check_width(self, width: int) -> None:
        if width != len(self.columns):
            raise InputError(f"{width} columns, where earlier data had {len(self.columns)}")

    def _aligned(self, table: Columns) -> Columns:
        self._check_width(len(table.arrays))
        names = [column.name for column in self.columns]
        if not self.is_named or table.names is None or list(table.names) == names:
            return table
        found = [find_name(name, table.names) for name in names]
        if None in found:
            raise InputError(f"earlier data had a column {names[found.index(None)]!r}")
        return Columns(names, [table.arrays[index or 0] for index in found])


def _encode_column(column: Column, cells: Array) -> Array:
    if column.categories is None:
        numbers, words = column_numbers(cells)
        if len(words):
            notice(
                f"column {column.name!r} holds numbers, so {len(words)} other cells count as "
                f"missing; the first is {cells[words[0]]!r} in row {words[0] + 1}"
            )
        return narrowed(numbers)
    known = column.categories
    distinct, positions = distinct_cells(cells)
    texts = map(cell_text, distinct)
    codes = [np.nan if text is None else known.setdefault(text, len(known)) for text in texts]
    if len(known) > MAX_CATEGORIES:
        raise InputError(f"column {column.name!r} has over {MAX_CATEGORIES:,} categories")
    return np.array(codes, np.float32)[positions]
