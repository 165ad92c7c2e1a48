"""The section that scores texts."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .._c import Array, lib
from .container import Reader, padded
from .terms import TermTable

MAX_TEXTS: int = lib.EB_MAX_TEXTS
WHOLE_SHARE = 1024
_KIND_NAMES = ("words", "pairs", "triples", "pairs with a gap", "lengths of numbers")
FACTOR_ONE = 1 << 16
# The fewest counted terms that each factor is for: 0, 1, 2, 3, 4, 6, 8, 12, 16 and so on.
LENGTH_STEPS = np.array([0, 1, *((2 + step % 2) << step // 2 for step in range(30))])


def length_steps(counted: Array) -> Array:
    return np.asarray(np.searchsorted(LENGTH_STEPS, counted, "right") - 1)


def head_bytes(texts: int, columns: int) -> int:
    return padded(8 + 2 * MAX_TEXTS + 4 * len(LENGTH_STEPS) + 4 * texts * columns, 16)


@dataclass(frozen=True)
class TextSection:
    """A text weighs its start, plus each counted term's weight and `per_term`. A column costs what
    it weighs less than the best, times the factor for that many terms."""

    TAG: ClassVar[bytes] = b"TEXT"
    features: Sequence[int]
    kinds: int  # a bit for each eb_term_kind
    counts_repeats: bool
    least_known: int  # in 1 / WHOLE_SHARE of the terms
    factors: Array  # in score units per FACTOR_ONE of weight
    starts: Array  # by text and column
    per_term: Array
    table: TermTable

    @property
    def summary(self) -> str:
        """The kinds of term."""
        names = [name for kind, name in enumerate(_KIND_NAMES) if self.kinds >> kind & 1]
        sizes = [str(size) for size in (3, 4, 5) if self.kinds >> size + 2 & 1]
        return ", ".join(names + [f"runs of {' and '.join(sizes)} letters"] * bool(sizes))

    def encode(self) -> bytes:
        count = len(self.features)
        head = struct.pack("<4H", count, self.kinds, self.counts_repeats, self.least_known)
        head += np.pad(self.features, (0, MAX_TEXTS - count)).astype("<u2").tobytes()
        head += self.factors.astype("<u4").tobytes()
        head += np.stack([self.starts, self.per_term], axis=2).astype("<i2").tobytes()
        return head.ljust(head_bytes(count, self.table.columns), b"\0") + self.table.encode()

    @classmethod
    def decode(cls, reader: Reader, columns: int) -> "TextSection":
        count, kinds, counts_repeats, least_known = reader.unpack("<4H")
        features = reader.take("<u2", MAX_TEXTS)[:count].tolist()
        factors = reader.take("<u4", len(LENGTH_STEPS))
        starts, per_term = reader.take("<i2", count, columns, 2).transpose(2, 0, 1)
        reader.at = head_bytes(count, columns)
        table = TermTable.decode(reader, columns)
        return cls(
            features, kinds, counts_repeats == 1, least_known, factors, starts, per_term, table
        )
