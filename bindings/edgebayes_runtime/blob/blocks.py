"""The sections that hold likelihoods."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .._c import Array
from .container import Reader, padded

_MAGIC_STEPS = 1.5 * 2**23
_ROW_OVERREAD = 12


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


Block = GridBlock | GaussianBlock
BLOCKS: dict[bytes, type[Block]] = {kind.TAG: kind for kind in (GridBlock, GaussianBlock)}
