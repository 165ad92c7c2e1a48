"""Sparse rows as the inputs of a model, with their features' original numbers."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from ._c import Array, check, ffi, lib, pointer
from .blob.sparse import MOST_NUMBERS, Sparse
from .errors import InputError
from .results import Results, allocate, outputs_from
from .rows import narrowed

if TYPE_CHECKING:
    from .model import Model


class SparseRows(NamedTuple):
    """Row i has the entries from starts[i] up to starts[i + 1], in order of their numbers."""

    starts: Array  # int64
    numbers: Array  # uint32
    values: Array  # float32

    @classmethod
    def of(cls, starts: Any, numbers: Array, values: Array) -> "SparseRows":
        if len(numbers) and not 0 <= numbers.min() <= numbers.max() < MOST_NUMBERS:
            raise InputError(f"feature numbers must be from 0 to {MOST_NUMBERS - 1:,}")
        starts = np.ascontiguousarray(starts, np.int64)
        if (np.diff(starts, prepend=0, append=min(len(numbers), len(values))) < 0).any():
            raise InputError("the sparse matrix is malformed")
        numbers = numbers.view(np.uint32) if numbers.dtype == np.int32 else numbers
        values = np.ascontiguousarray(narrowed(values))
        return cls(starts, np.ascontiguousarray(numbers, np.uint32), values)

    @property
    def width(self) -> int:
        """One more than the highest number."""
        return int(self.numbers.max()) + 1 if len(self.numbers) else 0

    def part(self, first: int, end: int) -> "SparseRows":
        starts = self.starts[first : end + 1]
        entries = slice(starts[0], starts[-1])
        return SparseRows(starts - starts[0], self.numbers[entries], self.values[entries])

    def mappings(self) -> list[dict[int, float]]:
        entries = list(zip(self.numbers.tolist(), self.values.tolist(), strict=True))
        return [dict(entries[first:end]) for first, end in pairwise(self.starts.tolist())]

    def dense(self, width: int) -> Array:
        rows = np.zeros((len(self.starts) - 1, width), np.float32)
        rows[np.repeat(np.arange(len(rows)), np.diff(self.starts)), self.numbers] = self.values
        return rows

    def in_order(self) -> "SparseRows":
        """With each row's numbers rising, and the values of a repeated one added up."""
        falls = np.flatnonzero(self.numbers[1:] <= self.numbers[:-1]) + 1
        if (self.starts[np.searchsorted(self.starts, falls)] == falls).all():
            return self
        rows = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
        keys, places = np.unique(rows << 32 | self.numbers, return_inverse=True)
        starts = np.searchsorted(keys >> 32, np.arange(len(self.starts)))
        return self.of(starts, keys & 0xFFFFFFFF, np.bincount(places, self.values))

    def for_c(self) -> Any:
        arrays = pointer(self.numbers, "uint32_t"), pointer(self.values, "float")
        return (len(self.starts) - 1, pointer(self.starts, "int64_t"), *arrays)


def canonical(matrix: Any) -> Any:
    """A SciPy matrix as float32 CSR, each row in order and no entry twice; itself if it is so."""
    matrix = matrix.reshape(1, -1).tocsr() if matrix.ndim == 1 else matrix.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    if matrix.dtype == np.float32:
        return matrix
    return type(matrix)((narrowed(matrix.data), matrix.indices, matrix.indptr), matrix.shape)


def _of_mappings(rows: Sequence[Mapping[Any, Any]]) -> SparseRows:
    try:
        entries = [entry for row in rows for entry in sorted(row.items())]
        numbers = np.array([number.__index__() for number, _ in entries], np.int64)
        values = np.array([value for _, value in entries], float)
    except (AttributeError, TypeError, ValueError, OverflowError):
        raise InputError(
            "a sparse row maps feature numbers to numbers, as {17: 1.0} does"
        ) from None
    return SparseRows.of(np.cumsum([0, *map(len, rows)]), numbers, values)


def sparse_rows(inputs: Any, front_end: Sparse) -> SparseRows:
    """From a SciPy matrix, dicts of values by feature number, or rows as wide as in training."""
    if isinstance(inputs, SparseRows):
        return inputs
    if type(inputs) is list and len(inputs) == 1 and hasattr(inputs[0], "tocsr"):
        inputs = inputs[0]
    if hasattr(inputs, "tocsr"):
        matrix = canonical(inputs)
        return SparseRows.of(matrix.indptr, matrix.indices, matrix.data)
    if isinstance(inputs, Sequence) and all(isinstance(row, Mapping) for row in inputs):
        return _of_mappings(inputs)
    dense = np.asarray(inputs)
    if dense.shape[1:] != (front_end.width,) or dense.dtype.kind not in "biuf":
        raise InputError(
            f"the model takes sparse rows, or rows of {front_end.width} features as numbers, not "
            f"shape {dense.shape}"
        )
    rows, numbers = np.nonzero(dense)
    starts = np.searchsorted(rows, np.arange(len(dense) + 1))
    return SparseRows.of(starts, numbers, dense[rows, numbers])


def is_sparse_input(model: "Model", inputs: Any) -> bool:
    """Whether a model of sparse features is given anything but the rows that it made itself."""
    if not model.is_sparse:
        return False
    first = inputs[0] if type(inputs) is list and inputs else None
    shape = inputs.shape[1:] if type(inputs) is np.ndarray else getattr(first, "shape", None)
    return hasattr(first, "tocsr") or shape != (model.feature_count,)


def known_entries(front_end: Sparse, inputs: Any) -> tuple[Array, tuple[Array, Array]]:
    """The values that are not 0 in the model's own rows, with the row and position of each."""
    starts, numbers, values = sparse_rows(inputs, front_end)
    every_row, last = np.arange(len(starts) - 1), len(front_end.numbers)
    positions = np.searchsorted(front_end.numbers, numbers)
    known = np.flatnonzero(np.append(front_end.numbers, MOST_NUMBERS)[positions] == numbers)
    values = values[known]
    if front_end.threshold is not None:
        values = np.where(np.isfinite(values), values > np.float32(front_end.threshold), values)
    rows = np.concatenate([np.searchsorted(starts, known, "right") - 1, every_row])
    positions = np.concatenate([positions[known], np.full_like(every_row, last)])
    return np.concatenate([values, np.ones(len(every_row), np.float32)]), (rows, positions)


def dense_rows(model: "Model", inputs: Any) -> Array:
    """What eb_sparse_row writes for each."""
    values, (rows, positions) = known_entries(cast(Sparse, model.contents.front_end), inputs)
    dense = np.zeros((rows.max(initial=-1) + 1, model.feature_count), np.float32)
    dense[rows, positions] = values
    return dense


def classify_sparse(model: "Model", inputs: Any, scores: bool, probabilities: bool) -> Results:
    rows = sparse_rows(inputs, cast(Sparse, model.contents.front_end))
    count = len(rows.starts) - 1
    results = allocate(model._c, model.classes, count, scores, probabilities, False)
    check(lib.host_classify_sparse(model._c, rows.for_c(), outputs_from(results)))
    return results


def read_svmlight(text: bytes) -> tuple[SparseRows, Array, int | None]:
    """Of whole lines: their rows; their labels, NaN for none; and the
    offset of the word at which reading stopped, if it did."""
    if not text.endswith(b"\n"):
        text += b"\n"
    letters = np.frombuffer(text, np.uint8)
    lines, entries = (np.count_nonzero(letters == ord(letter)) for letter in "\n:")
    starts, labels = np.empty(lines + 1, np.int64), np.empty(lines)
    room = SparseRows(starts, np.empty(entries, np.uint32), np.empty(entries, np.float32))
    filled = ffi.new("host_sparse_rows *", room.for_c())
    end = lib.host_read_svmlight(text, len(text), filled, pointer(labels, "double"))
    used = starts[filled.count]
    rows = SparseRows(starts[: filled.count + 1], room.numbers[:used], room.values[:used])
    return rows.in_order(), labels[: filled.count], None if end == len(text) else end
