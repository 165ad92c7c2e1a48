"""The sections that hold likelihoods."""

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, get_args

import numpy as np

from .._c import Array
from ..errors import InputError
from .container import Reader, padded

_MAGIC_STEPS = 1.5 * 2**23
_ROW_OVERREAD = 12
_EDGE_GROUP = np.dtype(
    [
        ("first_row", "<u4", 4),
        ("row_step", "<u4", 4),
        ("familiar", "<i4", (2, 4)),
        ("edge_counts", "<u2", 4),
        ("flags", "u1", 4),
        ("levels", "<u2"),
        ("depth", "<u2"),
    ]
)
_JOINS_NEXT, _JOINS_PREVIOUS = 2, 4
_LARGEST = float(np.finfo(np.float32).max)


def _pack_rows(tables: Sequence[Array], cost_bits: int) -> tuple[int, Array, bytes]:
    """The stride, each table's offset, and the rows behind the row for dropped terms."""
    columns = tables[0].shape[1]
    stride = padded(columns * cost_bits // 8, 4)
    sizes = np.array([1, *map(len, tables)])
    rows = np.zeros((sizes.sum(), stride * 8 // cost_bits), f"<u{cost_bits // 8}")
    rows[1:, :columns] = np.concatenate(tables)
    return stride, sizes.cumsum()[:-1] * stride, rows.tobytes() + bytes(_ROW_OVERREAD)


def _unpack_rows(
    reader: Reader, stride: int, cost_bits: int, columns: int, offsets: Array, sizes: Array
) -> list[Array]:
    dtype, width = f"<u{cost_bits // 8}", stride * 8 // cost_bits
    return [
        np.frombuffer(reader.data, dtype, size * width, reader.at + offset).reshape(size, width)[
            :, :columns
        ]
        for offset, size in zip(offsets.tolist(), sizes.tolist(), strict=True)
    ]


@dataclass(frozen=True)
class GridBlock:
    """Per input, a table of costs whose row r is for values nearest to (origin + r) * step."""

    TAG: ClassVar[bytes] = b"GRID"
    steps: Array
    origins: Array
    familiar: Array
    tables: Sequence[Array]
    cost_bits: int = 8
    drops_off_grid: bool = False

    def __len__(self) -> int:
        return len(self.steps)

    def encode(self) -> bytes:
        stride, offsets, rows = _pack_rows(self.tables, self.cost_bits)
        magics = (self.steps * _MAGIC_STEPS).astype("<f4").view("<u4").astype(np.int64)
        terms = np.stack([magics, magics + self.origins, list(map(len, self.tables)), offsets], 1)
        head = struct.pack("<4I", len(self), stride, self.cost_bits, self.drops_off_grid)
        return head + terms.astype("<u4").tobytes() + self.familiar.astype("<f4").tobytes() + rows

    @classmethod
    def decode(cls, reader: Reader, columns: int) -> "GridBlock":
        count, stride, cost_bits, drops = reader.unpack("<4I")
        magics, firsts, bins, offsets = reader.take("<u4", count, 4).T.copy()
        familiar = reader.take("<f4", count, 2)
        tables = _unpack_rows(reader, stride, cost_bits, columns, offsets, bins)
        steps = magics.view("<f4").astype(float) / _MAGIC_STEPS
        return cls(steps, firsts.astype(np.int64) - magics, familiar, tables, cost_bits, drops == 1)


@dataclass(frozen=True)
class GaussianBlock:
    """Cost = ((value - mean) * scale)^2 + normaliser; each array is columns by inputs."""

    TAG: ClassVar[bytes] = b"GAUS"
    means: Array
    scales: Array
    normalisers: Array

    def __len__(self) -> int:
        return int(self.means.shape[1])

    def encode(self) -> bytes:
        planes = np.stack([self.means, self.scales, self.normalisers]).astype("<f4")
        planes = np.pad(planes, [(0, 0), (0, 0), (0, -len(self) % 4)])
        means, scales, normalisers = planes.reshape(3, len(self.means), -1, 4)
        starts = normalisers.sum(axis=1, dtype=float).astype("<f4")
        parts = [starts, np.stack([means, scales], axis=2), normalisers]
        return struct.pack("<I12x", len(self)) + b"".join(part.tobytes() for part in parts)

    @classmethod
    def decode(cls, reader: Reader, columns: int) -> "GaussianBlock":
        (count,) = reader.unpack("<I12x")
        fours = padded(count, 4) // 4
        reader.take("<f4", columns, 4)
        means, scales = reader.take("<f4", columns, fours, 2, 4).transpose(2, 0, 1, 3)
        planes = (means, scales, reader.take("<f4", columns, fours, 4))
        return cls(*(plane.reshape(columns, -1)[:, :count] for plane in planes))


def _keys(values: Any) -> Array:
    """Integers that sort as these float32 values do."""
    floats = np.asarray(values, "<f4")
    return np.asarray(np.abs(floats).view("<i4") * np.where(floats < 0, -1, 1), "<i4")


def _values(keys: Array) -> Array:
    return np.asarray(np.where(keys < 0, -keys | np.int32(-(2**31)), keys), "<i4").view("<f4")


@dataclass(frozen=True)
class Bins:
    """Bin i holds edges[i - 1] <= value < edges[i]. If `exact`, the only values are `low` and the
    edges. Otherwise one outside low to high is unfamiliar."""

    edges: Array
    low: float
    high: float
    exact: bool = False

    def __len__(self) -> int:
        return len(self.edges) + 1


def _edge_group(terms: Sequence[tuple[Bins, tuple[int, int, int]]]) -> bytes:
    """Up to four terms, each with its first row, row step and flags."""
    levels = max(len(bins.edges) for bins, _ in terms)
    if levels >= 2**16:
        raise InputError(f"a column has {levels + 1:,} bins or values; a table holds 65,536")
    group, keys = np.zeros((), _EDGE_GROUP), np.full((levels, 4), 2**31 - 1, "<i4")
    familiar = np.array([[-_LARGEST] * 4, [_LARGEST] * 4])
    group["levels"], group["depth"] = levels, (levels + 1).bit_length() - 1
    for lane, (bins, (first_row, row_step, flags)) in enumerate(terms):
        group["first_row"][lane], group["row_step"][lane] = first_row, row_step
        group["edge_counts"][lane], group["flags"][lane] = len(bins.edges), flags | bins.exact
        familiar[:, lane] = bins.low, bins.high
        keys[: len(bins.edges), lane] = _keys(bins.edges)
    group["familiar"] = _keys(familiar.clip(-_LARGEST, _LARGEST))
    return group.tobytes() + keys.tobytes()


@dataclass(frozen=True)
class EdgeBlock:
    """Tables over the bins of one input, or of two with the second's changing fastest."""

    TAG: ClassVar[bytes] = b"EDGE"
    bins: Sequence[Sequence[Bins]]
    tables: Sequence[Array]
    cost_bits: int = 8

    def __len__(self) -> int:
        return sum(map(len, self.bins))

    def encode(self) -> bytes:
        stride, offsets, rows = _pack_rows(self.tables, self.cost_bits)
        terms: list[tuple[Bins, tuple[int, int, int]]] = []
        for own, offset in zip(self.bins, offsets.tolist(), strict=True):
            places = [(offset, stride, 0)]
            if len(own) == 2:
                places = [(offset, stride * len(own[1]), _JOINS_NEXT), (0, stride, _JOINS_PREVIOUS)]
            terms += zip(own, places, strict=True)
        groups = b"".join(_edge_group(terms[at : at + 4]) for at in range(0, len(terms), 4))
        return struct.pack("<4I", len(self), stride, self.cost_bits, len(groups)) + groups + rows

    @classmethod
    def decode(cls, reader: Reader, columns: int) -> "EdgeBlock":
        count, stride, cost_bits, group_bytes = reader.unpack("<4I")
        bins: list[list[Bins]] = []
        offsets = []
        for first in range(0, count, 4):
            (group,) = reader.take(_EDGE_GROUP, 1)
            edges = _values(reader.take("<i4", int(group["levels"]), 4))
            lows, highs = _values(group["familiar"]).tolist()
            for lane, flags in enumerate(group["flags"][: count - first].tolist()):
                if not flags & _JOINS_PREVIOUS:
                    bins.append([])
                    offsets.append(group["first_row"][lane])
                own = edges[: group["edge_counts"][lane], lane]
                bins[-1].append(Bins(own, lows[lane], highs[lane], bool(flags & 1)))
        reader.at = 16 + group_bytes
        sizes = np.array([math.prod(map(len, own)) for own in bins])
        tables = _unpack_rows(reader, stride, cost_bits, columns, np.array(offsets), sizes)
        return cls(bins, tables, cost_bits)


@dataclass(frozen=True)
class BernoulliBlock:
    """Per input, a row for values up to the threshold and a row for those above."""

    TAG: ClassVar[bytes] = b"BERN"
    thresholds: Array
    tables: Sequence[Array]
    cost_bits: int = 8

    def __len__(self) -> int:
        return len(self.thresholds)

    def encode(self) -> bytes:
        stride, _, rows = _pack_rows(self.tables, self.cost_bits)
        head = struct.pack("<4I", len(self), stride, self.cost_bits, 0)
        return head + _keys(self.thresholds).tobytes() + rows

    @classmethod
    def decode(cls, reader: Reader, columns: int) -> "BernoulliBlock":
        count, stride, cost_bits, _ = reader.unpack("<4I")
        thresholds = _values(reader.take("<i4", count))
        offsets = (2 * np.arange(count) + 1) * stride
        tables = _unpack_rows(reader, stride, cost_bits, columns, offsets, np.full(count, 2))
        return cls(thresholds, tables, cost_bits)


@dataclass(frozen=True)
class WeightBlock:
    """Cost = count * costs * unit, for 16-bit costs of inputs by columns."""

    TAG: ClassVar[bytes] = b"WGHT"
    costs: Array
    unit: float

    def __len__(self) -> int:
        return len(self.costs)

    def encode(self) -> bytes:
        stride, _, rows = _pack_rows([self.costs], 16)
        return struct.pack("<3If", len(self), stride, 16, self.unit) + rows[stride:]

    @classmethod
    def decode(cls, reader: Reader, columns: int) -> "WeightBlock":
        count, stride, _, unit = reader.unpack("<3If")
        return cls(reader.take("<u2", count, stride // 2)[:, :columns], unit)


Block = GridBlock | GaussianBlock | EdgeBlock | BernoulliBlock | WeightBlock
BLOCKS: dict[bytes, type[Block]] = {kind.TAG: kind for kind in get_args(Block)}
