"""The sections that hold likelihoods."""

import math
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, ClassVar, NamedTuple, get_args

import numpy as np

from .._c import Array
from ..errors import InputError
from .container import Reader, padded

_MAGIC_STEPS = 1.5 * 2**23
_ROW_OVERREAD = 12
_TREE_ORDER = [3, 7, 11, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14]
_MOST_UNSEARCHED_EDGES = 7
_NO_EDGE = 2**31 - 1
_SPARE_GRID_TERM = (0x4B400000, 0x4B400000, 1, 0)
_SPARE_EDGE_TERM = (0, 1, 0, 0)
_LARGEST = float(np.finfo(np.float32).max)


def _pack_rows(
    tables: Sequence[Array], cost_bits: int, aligned: bool = False
) -> tuple[int, Array, bytes]:
    """The stride, each table's offset, and the rows behind the row for dropped terms."""
    columns = tables[0].shape[1]
    stride = padded(columns * cost_bits // 8, 4)
    stride = padded(stride, 16) if aligned and stride > 8 else stride
    sizes = np.array([1, *map(len, tables)])
    rows = np.zeros((sizes.sum(), stride * 8 // cost_bits), f"<u{cost_bits // 8}")
    rows[1:, :columns] = np.concatenate(tables)
    return stride, sizes.cumsum()[:-1] * stride, rows.tobytes() + bytes(_ROW_OVERREAD)


def _head(block: "GridBlock | EdgeBlock", stride: int, detail: int) -> bytes:
    padding = stride - padded(block.tables[0].shape[1] * block.cost_bits // 8, 4)
    return struct.pack("<2I2HI", len(block), stride, block.cost_bits, padding, detail)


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
    aligned_rows: bool = False  # larger, and quicker on the A53

    def __len__(self) -> int:
        return len(self.steps)

    def encode(self) -> bytes:
        stride, offsets, rows = _pack_rows(self.tables, self.cost_bits, self.aligned_rows)
        magics = (self.steps * _MAGIC_STEPS).astype("<f4").view("<u4").astype(np.int64)
        terms = np.stack([magics, magics + self.origins, list(map(len, self.tables)), offsets], 1)
        head = _head(self, stride, self.drops_off_grid)
        spare = -len(self) % 4
        terms = np.vstack([terms, *[_SPARE_GRID_TERM] * spare]).astype("<u4")
        familiar = np.pad(self.familiar, [(0, spare), (0, 0)]).astype("<f4")
        return head + terms.tobytes() + familiar.tobytes() + rows

    @classmethod
    def decode(cls, reader: Reader, columns: int) -> "GridBlock":
        count, stride, cost_bits, padding, drops = reader.unpack("<2I2HI")
        magics, firsts, bins, offsets = reader.take("<u4", padded(count, 4), 4)[:count].T.copy()
        familiar = reader.take("<f4", padded(count, 4), 2)[:count]
        tables = _unpack_rows(reader, stride, cost_bits, columns, offsets, bins)
        steps = magics.view("<f4").astype(float) / _MAGIC_STEPS
        origins = firsts.astype(np.int64) - magics
        return cls(steps, origins, familiar, tables, cost_bits, drops == 1, padding > 0)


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

    @property
    def levels(self) -> int:
        """The places that its edges take: whole trees, unless there are few."""
        count = len(self.edges)
        return count if count <= _MOST_UNSEARCHED_EDGES else padded(count, len(_TREE_ORDER))


class _EdgeTerm(NamedTuple):
    bins: Bins
    first_row: int
    row_step: int
    is_paired: bool

    @property
    def record(self) -> tuple[int, int, int, int]:
        low, high = _keys(np.clip([self.bins.low, self.bins.high], -_LARGEST, _LARGEST)).tolist()
        return low, 0 if self.bins.exact else high - low + 1, self.first_row, self.row_step


def _places(levels: int) -> Array:
    """For each place, which edge it holds."""
    if levels < len(_TREE_ORDER):
        return np.arange(levels)
    return np.arange(levels).reshape(-1, len(_TREE_ORDER))[:, _TREE_ORDER].ravel()


def _edge_runs(terms: Sequence[_EdgeTerm]) -> Iterator[bytes]:
    """Each four neighbours get as many places as the longest of them needs."""
    for is_paired, alike in groupby(terms, lambda term: term.is_paired):
        stretch = list(alike)
        fours = [stretch[at : at + 4] for at in range(0, len(stretch), 4)]
        for levels, run in groupby(fours, lambda four: max(term.bins.levels for term in four)):
            yield _edge_run([term for four in run for term in four], levels, is_paired)


def _edge_run(terms: Sequence[_EdgeTerm], levels: int, is_paired: bool) -> bytes:
    if levels >= 2**16:
        raise InputError(f"a column has over {2**16:,} bins or values, which no table holds")
    records = [term.record for term in terms] + [_SPARE_EDGE_TERM] * (-len(terms) % 4)
    keys = np.full((len(records), levels), _NO_EDGE, "<i4")
    for own, term in zip(keys, terms, strict=False):
        own[: len(term.bins.edges)] = _keys(term.bins.edges)
    placed = keys[:, _places(levels)].reshape(len(records) // 4, 4, levels).transpose(0, 2, 1)
    body = np.array(records).astype("<u4").tobytes() + placed.tobytes()
    return struct.pack("<4I", len(terms), levels, is_paired, 16 + len(body)) + body


def _read_edge_run(reader: Reader) -> Iterator[_EdgeTerm]:
    count, levels, is_paired, _ = reader.unpack("<4I")
    records = reader.take("<u4", padded(count, 4), 4)[:count]
    placed = reader.take("<i4", padded(count, 4) // 4, levels, 4).transpose(0, 2, 1)
    keys = placed.reshape(padded(count, 4), levels)[:, _places(levels).argsort()]
    for (low, span, first_row, row_step), own in zip(records.tolist(), keys, strict=False):
        edges = _values(own[own != _NO_EDGE])
        bounds = _values(np.array([low, low + max(span, 1) - 1]).astype("<i4")).tolist()
        high = float(edges[-1]) if span == 0 and len(edges) else bounds[1]
        bins = Bins(edges, bounds[0], high, span == 0)
        yield _EdgeTerm(bins, first_row, row_step, bool(is_paired))


@dataclass(frozen=True)
class EdgeBlock:
    """Tables over the bins of one input, or of two with the second's changing fastest."""

    TAG: ClassVar[bytes] = b"EDGE"
    bins: Sequence[Sequence[Bins]]
    tables: Sequence[Array]
    cost_bits: int = 8
    aligned_rows: bool = False  # larger, and quicker on the A53

    def __len__(self) -> int:
        return sum(map(len, self.bins))

    def encode(self) -> bytes:
        stride, offsets, rows = _pack_rows(self.tables, self.cost_bits, self.aligned_rows)
        terms: list[_EdgeTerm] = []
        for (first, *second), offset in zip(self.bins, offsets.tolist(), strict=True):
            step = stride * math.prod(map(len, second))
            terms += [_EdgeTerm(first, offset, step, bool(second))]
            terms += [_EdgeTerm(bins, stride, stride, True) for bins in second]
        runs = b"".join(_edge_runs(terms))
        return _head(self, stride, len(runs)) + runs + rows

    @classmethod
    def decode(cls, reader: Reader, columns: int) -> "EdgeBlock":
        count, stride, cost_bits, padding, _ = reader.unpack("<2I2HI")
        terms: list[_EdgeTerm] = []
        while len(terms) < count:
            terms += _read_edge_run(reader)
        each = iter(terms)
        owners = [[term, next(each)] if term.is_paired else [term] for term in each]
        bins = [[term.bins for term in own] for own in owners]
        offsets = np.array([own[0].first_row for own in owners])
        sizes = np.array([math.prod(map(len, own)) for own in bins])
        tables = _unpack_rows(reader, stride, cost_bits, columns, offsets, sizes)
        return cls(bins, tables, cost_bits, padding > 0)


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
        return head + np.pad(_keys(self.thresholds), (0, -len(self) % 4)).tobytes() + rows

    @classmethod
    def decode(cls, reader: Reader, columns: int) -> "BernoulliBlock":
        count, stride, cost_bits, _ = reader.unpack("<4I")
        thresholds = _values(reader.take("<i4", padded(count, 4))[:count])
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
