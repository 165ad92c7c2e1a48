"""Inputs that hold text, and how they reach the C runtime."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ._c import Array, check, ffi, lib, pointer
from .parallel import in_parts
from .results import Results, allocate, outputs_from

if TYPE_CHECKING:
    from .model import Model

_STRINGS = (str, bytes)
_TEXTS_AT_ONCE = 2048
_VALUES_PER_TEXT = 256  # that take about as long to score


def text_bytes(cell: Any) -> bytes:
    """A cell as the runtime takes it: empty if it is missing, and with spaces for NULs."""
    if not isinstance(cell, _STRINGS):
        cell = "" if str(cell) in ("None", "nan", "<NA>", "NaT") else str(cell)
    return (cell if isinstance(cell, bytes) else cell.encode(errors="replace")).replace(b"\0", b" ")


def joined(cells: Sequence[Any] | Array) -> bytes:
    """With a NUL between each text and the next."""
    cells = cells.tolist() if isinstance(cells, np.ndarray) else cells
    try:
        are_bytes = len(cells) and type(cells[0]) is bytes
        run = b"\0".join(cells) if are_bytes else "\0".join(cells).encode(errors="replace")
        if len(run) - np.count_nonzero(np.frombuffer(run, np.uint8)) == len(cells) - 1:
            return run
    except TypeError:
        pass
    return b"\0".join(map(text_bytes, cells))


def c_text(data: bytes) -> tuple[Any, int]:
    """The fields of an eb_text. The caller keeps them alive."""
    return ffi.from_buffer(data), len(data)


@dataclass(frozen=True)
class TextRows:
    """Rows for a model with text. Indexed by a number, it gives that row as TextRows of one."""

    values: Array  # float32, rows by features; those of the texts are not read
    texts: Sequence[Sequence[Any] | Array]  # the cells of each of the model's texts

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, which: Any) -> "TextRows":
        if isinstance(which, slice):
            return TextRows(self.values[which], [cells[which] for cells in self.texts])
        which = np.atleast_1d(which)
        rows = (np.flatnonzero(which) if which.dtype == bool else which.astype(np.intp)).tolist()
        return TextRows(self.values[rows], [[cells[row] for row in rows] for cells in self.texts])

    def __iter__(self) -> Iterator["TextRows"]:
        return (self[row : row + 1] for row in range(len(self)))

    def encoded(self, row: int) -> list[bytes]:
        return [text_bytes(cells[row]) for cells in self.texts]

    @classmethod
    def joined(cls, parts: Sequence["TextRows"]) -> "TextRows":
        columns = zip(*(part.texts for part in parts), strict=True)
        texts = [[cell for cells in column for cell in cells] for column in columns]
        return cls(np.concatenate([part.values for part in parts]), texts)


def classify_texts(model: "Model", rows: TextRows, scores: bool, probabilities: bool) -> Results:
    results = allocate(model._c, model.classes, len(rows), scores, probabilities, False)
    terms = np.empty((len(rows), 2), np.uint32)

    def classify(start: int, stop: int) -> None:
        for at in range(start, stop, _TEXTS_AT_ONCE):
            part = rows[at : min(at + _TEXTS_AT_ONCE, stop)]
            values = np.ascontiguousarray(part.values, np.float32) if model._c.input_count else None
            inputs = pointer(values, "float"), [c_text(joined(cells)) for cells in part.texts]
            outputs = outputs_from(results, at), pointer(terms[at:], "eb_term_counts")
            check(lib.host_classify_texts(model._c, *inputs, len(part), *outputs))

    in_parts(len(rows), len(rows) * _VALUES_PER_TEXT, classify)
    return replace(results, terms=terms)
