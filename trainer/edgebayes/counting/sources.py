"""Tables and svmlight files as parts that any process can read, a chunk of examples at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from edgebayes_runtime import Array, InputError
from edgebayes_runtime.rows import (
    Columns,
    cell_number,
    cell_text,
    column_numbers,
    distinct_cells,
)

from ..data import Table
from ..data.labels import usual_spellings
from ..data.svmlight import SvmlightPart
from ..data.table import joined
from ..sparse.counts import sparse_likelihood
from ..tables.counts import DENSE_CELLS_AT_ONCE, TableCounts, check_width
from ..tables.examples import Examples, widened
from ..tables.likelihoods import EVERY_OTHER, Choice
from .counts import Counts

_CELLS_PER_CHUNK, _ROWS_PER_CHUNK = 1 << 21, 1 << 17


class Chunk(NamedTuple):
    examples: Examples
    unlabelled: int  # rows that were left out
    progress: int


Part = Callable[[], Iterator[Chunk]]


@dataclass(frozen=True)
class Source:
    name: str
    labels_at: str  # for messages
    blank: Counts  # to count into
    parts: Sequence[Part]
    size: int  # the sum of its chunks' progress


def _whole_if_so(labels: Array) -> Array:
    is_whole = (np.abs(labels) < 2**53).all() and (labels == np.floor(labels)).all()
    return labels.astype(np.int64) if is_whole else labels


class _Roles(NamedTuple):
    """Columns of a file."""

    label: int
    weight: int | None
    group: int | None
    features: list[int]


def _labels_in(column: Array) -> tuple[Array, Array]:
    """The labels that there are, as whole numbers or text, and their rows."""
    if column.dtype.kind in "iuf":
        rows = np.flatnonzero(~np.isnan(column))
        if (labels := _whole_if_so(column[rows])).dtype.kind == "i":
            return labels, rows
    cells, places = distinct_cells(column)
    texts = np.array(list(map(cell_text, cells)), object)
    rows = np.flatnonzero(texts.astype(bool)[places])
    return texts[places[rows]], rows


def _large_chunks(table: Table) -> Iterator[Table]:
    """Adding to counts costs by their size, however few the new rows are."""
    chunks = table.chunks()
    for first in chunks:
        more = min(_CELLS_PER_CHUNK // len(table.names), _ROWS_PER_CHUNK) // max(len(first), 1)
        pieces = zip(*(one.columns for one in (first, *islice(chunks, more))), strict=True)
        yield Table(table.source, table.names, list(map(joined, pieces)))


def _table_chunks(table: Table, roles: _Roles) -> Iterator[Chunk]:
    names = [table.names[i] for i in roles.features] if table.has_header else None
    for chunk in _large_chunks(table):
        labels, rows = _labels_in(chunk.columns[roles.label])
        which = slice(None) if len(rows) == len(chunk) else rows
        inputs = Columns(names, [chunk.columns[i][which] for i in roles.features])
        weights = groups = None
        if roles.weight is not None:
            weights = column_numbers(chunk.columns[roles.weight][which])[0].astype(float)
        if roles.group is not None:
            groups = np.array(chunk.texts(roles.group), str)[which]
        yield Chunk(Examples(inputs, labels, weights, groups), len(chunk) - len(rows), len(chunk))


def _by_feature(table: Table, features: list[int], choice: Choice) -> Choice:
    """In a file, a column may be given by its number from 1, which counts the label's too."""
    if isinstance(choice, str):
        return choice
    by_feature: dict[str | int, str] = {}
    for key, kind in choice.items():
        index = None if key == EVERY_OTHER else table.require(str(key))
        if index is not None and index not in features:
            raise InputError(f"{table.source}: column {key!r} is not a feature")
        by_feature[key if index is None else features.index(index)] = kind
    return by_feature


def table_source(table: Table, blank: Counts) -> Source:
    """`blank` says which columns hold the labels, weights and groups."""
    columns = blank.read_with
    label = table.require(
        columns.get("label", "label"), " (name the column of classes with --label)"
    )
    weight, group = (
        table.require(columns[key]) if key in columns else None for key in ("weight", "group")
    )
    features = [i for i in range(len(table.names)) if i not in (label, weight, group)]
    if not features:
        raise InputError(f"{table.source}: the table has no column to learn from")
    blank.likelihood = _by_feature(table, features, blank.likelihood)
    roles = _Roles(label, weight, group, features)
    parts = [partial(_table_chunks, part, roles) for part in table.parts]
    labels_at = f"{table.source}: column {table.names[label]!r}"
    return Source(table.source, labels_at, blank, parts, len(table))


def _sparse_chunks(part: SvmlightPart) -> Iterator[Chunk]:
    for rows, labels, progress in part.blocks():
        shape, labelled = (len(labels), max(rows.width, 1)), np.flatnonzero(~np.isnan(labels))
        index = np.int32 if shape[1] < 2**31 else np.int64
        matrix = sparse.csr_array(
            (rows.values, rows.numbers.astype(index), rows.starts.astype(index)), shape
        )
        matrix = matrix if len(labelled) == len(labels) else matrix[labelled]
        examples = Examples(matrix, _whole_if_so(labels[labelled]))
        yield Chunk(examples, len(labels) - len(labelled), progress)


def _dense_chunks(width: int, part: SvmlightPart) -> Iterator[Chunk]:
    step = DENSE_CELLS_AT_ONCE // width
    for chunk in _sparse_chunks(part):
        if (own_width := chunk.examples.inputs.shape[1]) > width:
            raise InputError(f"feature {own_width - 1}, where earlier data had 0 to {width - 1}")
        for at in range(0, len(chunk.examples), step):
            own = chunk.examples[at : at + step]
            columns = Columns(None, list(widened(own.inputs, width).toarray().T))
            yield Chunk(Examples(columns, own.labels), 0, 0)
        yield chunk._replace(examples=chunk.examples[:0])


def svmlight_source(name: str, parts: Sequence[SvmlightPart], blank: Counts) -> Source:
    """Few features whose values are no counts are read as a table, which takes one more pass."""
    for key in blank.read_with:
        raise InputError(
            f"{name}: --{key} names a column of a table, which an svmlight file is not"
        )
    width = len(blank.features.columns) if isinstance(blank.features, TableCounts) else None
    chunks = (chunk for part in parts for chunk in _sparse_chunks(part))
    first = next(chunks, None) if blank.features is None else None
    if first and sparse_likelihood(blank.likelihood, first.examples.inputs) is None:
        width = max(chunk.examples.inputs.shape[1] for chunk in chain([first], chunks))
        check_width(width)
    size = sum((part.end or part.start) - part.start for part in parts)
    read = partial(_dense_chunks, width) if width else _sparse_chunks
    readers = [partial(read, part) for part in parts]
    return Source(name, f"{name}: the first word of a line", blank, readers, size)


def spelled_alike(classes: Array, rows: Array) -> Array:
    """A file's classes as whole numbers if all are, or else as text with the commonest spelling of
    each."""
    if classes.dtype.kind not in "OU":
        return classes
    texts = [str(label) for label in classes.tolist()]
    if all(text.removeprefix("-").isdecimal() and str(int(text[:18])) == text for text in texts):
        return np.array(texts).astype(np.int64)
    spellings = usual_spellings(texts[index] for index in np.argsort(-rows, kind="stable"))
    return np.array([spellings[text] for text in texts])


def refuse_measurements(counts: Counts, labels_at: str) -> None:
    is_numeric = None not in map(cell_number, counts.classes.tolist())
    if (
        counts.classes.dtype.kind != "i"
        and is_numeric
        and len(counts.classes) > max(counts.rows / 4, 20)
    ):
        raise InputError(
            f"{labels_at} holds measurements, not classes; choose another with --label"
        )
    if len(counts.classes) > max(0.9 * counts.rows, 100):
        raise InputError(
            f"{labels_at} differs in nearly every row, so it holds no classes; choose another "
            "with --label"
        )
