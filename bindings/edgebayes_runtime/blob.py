"""Encodes blobs, and decodes those that the C runtime has accepted. See docs/blob.md."""

import json
import math
import struct
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from ._c import Array, lib
from .errors import InputError, ModelError

MAX_BYTES = 16 << 20
MAX_AXES: int = lib.EB_MAX_AXES
MAX_COLUMNS: int = lib.EB_MAX_COLUMNS
MAX_FEATURES: int = lib.EB_MAX_FEATURES
MIN_WINDOW: int = lib.EB_MIN_WINDOW
MAX_WINDOW: int = lib.EB_MAX_WINDOW
MAX_PRIOR_COST = 1 << 27
NO_LIMIT = -(1 << 31)
ONE_BIT = 1 << 24
STATISTICS = ("rms", "crest", "kurtosis")

_MAGIC = b"EBB\x1a"
_LABEL_TYPES: tuple[type, ...] = (str, int, float, bool)
_MAGIC_STEPS = 1.5 * 2**23
_ROW_OVERREAD = 12


def _padded(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


class _Reader:
    """Takes consecutive arrays from a section."""

    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def take(self, dtype: str, *shape: int) -> Array:
        array = np.frombuffer(self.data, dtype, math.prod(shape), self.at).reshape(shape)
        self.at += array.nbytes
        return array

    def unpack(self, layout: str) -> tuple[Any, ...]:
        values = struct.unpack_from(layout, self.data, self.at)
        self.at += struct.calcsize(layout)
        return values


def _pack_rows(tables: Sequence[Array], cost_bits: int) -> tuple[int, Array, bytes]:
    """The stride, each table's offset, and the rows behind the row for dropped terms."""
    columns = tables[0].shape[1]
    stride = _padded(columns * cost_bits // 8, 4)
    sizes = np.array([1, *map(len, tables)])
    rows = np.zeros((sizes.sum(), stride * 8 // cost_bits), f"<u{cost_bits // 8}")
    rows[1:, :columns] = np.concatenate(tables)
    return stride, sizes.cumsum()[:-1] * stride, rows.tobytes() + bytes(_ROW_OVERREAD)


def _unpack_rows(
    reader: _Reader, stride: int, cost_bits: int, columns: int, offsets: Array, sizes: Array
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
    def decode(cls, reader: _Reader, columns: int) -> "GridBlock":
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
    def decode(cls, reader: _Reader, columns: int) -> "GaussianBlock":
        (count,) = reader.unpack("<I12x")
        fours = _padded(count, 4) // 4
        reader.take("<f4", columns, 4)
        means, scales = reader.take("<f4", columns, fours, 2, 4).transpose(2, 0, 1, 3)
        planes = (means, scales, reader.take("<f4", columns, fours, 4))
        return cls(*(plane.reshape(columns, -1)[:, :count] for plane in planes))


Block = GridBlock | GaussianBlock
_BLOCKS: dict[bytes, type[Block]] = {kind.TAG: kind for kind in (GridBlock, GaussianBlock)}


@dataclass(frozen=True)
class Bands:
    """The band front end. Each run is (bins skipped after bin 0, bins per band, bands)."""

    sample_rate: int
    window: int
    axes: int
    runs: tuple[tuple[int, int, int], ...]
    shares: bool = False
    statistics: tuple[str, ...] = STATISTICS

    @property
    def edges_hz(self) -> list[tuple[float, float]]:
        spacing = self.sample_rate / self.window
        return [
            ((start + 0.5) * spacing, min(start + width + 0.5, self.window / 2) * spacing)
            for skipped, width, count in self.runs
            for start in range(skipped, skipped + width * count, width)
        ]

    @property
    def feature_names(self) -> list[str]:
        names = [f"{low:.5g}-{high:.5g} Hz" for low, high in self.edges_hz]
        names += [name for name in STATISTICS if name in self.statistics]
        if self.axes == 1:
            return names
        return [f"axis {axis + 1}: {name}" for axis in range(self.axes) for name in names]

    def encode(self) -> bytes:
        flags = self.shares + sum(2 << STATISTICS.index(name) for name in self.statistics)
        head = struct.pack("<2I2HI", self.sample_rate, self.window, self.axes, flags, len(self.runs))
        return head + np.array(self.runs, "<u2").tobytes()

    @classmethod
    def decode(cls, reader: _Reader) -> "Bands":
        rate, window, axes, flags, run_count = reader.unpack("<2I2HI")
        runs = tuple(reader.unpack("<3H") for _ in range(run_count))
        statistics = tuple(name for i, name in enumerate(STATISTICS) if flags & 2 << i)
        return cls(rate, window, axes, runs, bool(flags & 1), statistics)


@dataclass(frozen=True)
class Contents:
    """A whole model. Class i owns `regimes[i]` consecutive score columns."""

    feature_count: int
    classes: Sequence[Any]
    regimes: Sequence[int]
    score_scale: int
    priors: Array
    limits: Array
    blocks: Sequence[Block]
    picks: Array | None = None
    bands: Bands | None = None
    notes: dict[str, Any] = field(default_factory=dict)

    @property
    def nats_per_unit(self) -> float:
        return self.score_scale / ONE_BIT * math.log(2)

    @property
    def column_classes(self) -> Array:
        return np.repeat(np.arange(len(self.classes)), self.regimes)

    def class_scores(self, column_scores: Array) -> Array:
        """The best of each class's columns, along the last axis."""
        return np.maximum.reduceat(column_scores, np.cumsum([0, *self.regimes[:-1]]), axis=-1)


def scale_for(nats_per_unit: float) -> int:
    """The nearest score_scale that the format can hold."""
    return min(max(round(nats_per_unit / math.log(2) * ONE_BIT), 1), ONE_BIT)


def _encode_names(names: Sequence[str]) -> bytes:
    if any("\0" in name for name in names):
        raise InputError("a name cannot hold a NUL character")
    texts = [name.encode("utf-8", "replace") + b"\0" for name in names]
    starts = np.cumsum([4 * len(texts), *map(len, texts)])[:-1]
    return starts.astype("<u4").tobytes() + b"".join(texts)


def _decode_names(section: bytes, count: int) -> list[str]:
    starts = _Reader(section).take("<u4", count).tolist()
    return [section[at : section.index(0, at)].decode("utf-8", "replace") for at in starts]


def _encode_head(contents: Contents) -> bytes:
    columns = len(contents.priors)
    label_type = _LABEL_TYPES.index(type(contents.classes[0]))
    counts = (contents.feature_count, len(contents.classes), columns)
    return b"".join(
        [
            struct.pack("<I2H2I", *counts, contents.score_scale, label_type),
            np.pad(contents.priors, (0, -columns % 16)).astype("<i4").tobytes(),
            contents.limits.astype("<i4").tobytes(),
            np.cumsum([0, *contents.regimes]).astype("<u2").tobytes(),
        ]
    )


def _sections_of(contents: Contents) -> Iterator[tuple[bytes, bytes]]:
    yield b"HEAD", _encode_head(contents)
    yield b"CLAS", _encode_names([str(label) for label in contents.classes])
    if contents.bands:
        yield b"BAND", contents.bands.encode()
    if contents.picks is not None:
        yield b"PICK", contents.picks.astype("<u2").tobytes()
    for block in contents.blocks:
        yield block.TAG, block.encode()
    if contents.notes:
        yield b"note", json.dumps(contents.notes, separators=(",", ":")).encode()


def assemble(sections: Sequence[tuple[bytes, bytes]]) -> bytes:
    """Puts a header and a directory before the sections."""
    start = _padded(16 + 12 * len(sections), lib.EB_ALIGNMENT)
    directory, body = b"", b""
    for tag, data in sections:
        body += bytes(-len(body) % lib.EB_ALIGNMENT)
        directory += struct.pack("<4s2I", tag, start + len(body), len(data))
        body += data
    body += bytes(-len(body) % 4)
    header = struct.pack("<I2H", start + len(body), lib.EB_FORMAT_VERSION, len(sections))
    covered = (header + directory).ljust(start - 8, b"\0") + body
    return _MAGIC + struct.pack("<I", zlib.crc32(covered)) + covered


def sections(blob: bytes) -> list[tuple[bytes, bytes]]:
    (count,) = struct.unpack_from("<H", blob, 14)
    directory = struct.iter_unpack("<4s2I", blob[16 : 16 + 12 * count])
    return [(tag, blob[offset : offset + length]) for tag, offset, length in directory]


def encode(contents: Contents) -> bytes:
    return assemble(list(_sections_of(contents)))


def decode_classes(blob: bytes) -> list[Any]:
    found = dict(sections(blob))
    _, count, _, _, label_type = struct.unpack_from("<I2H2I", found[b"HEAD"])
    names = _decode_names(found[b"CLAS"], count)
    kind = _LABEL_TYPES[label_type]
    try:
        return [name == "True" if kind is bool else kind(name) for name in names]
    except ValueError:
        raise ModelError("the model is malformed (CLAS)") from None


def _decode_notes(section: bytes) -> dict[str, Any]:
    """The runtime skips optional sections, so nothing has checked this one."""
    try:
        return dict(json.loads(section))
    except (ValueError, TypeError, RecursionError):
        raise ModelError("the model is malformed (note)") from None


def decode(blob: bytes) -> Contents:
    ordered = sections(blob)
    found = dict(ordered)
    head = _Reader(found[b"HEAD"])
    feature_count, class_count, columns, score_scale, _ = head.unpack("<I2H2I")
    priors = head.take("<i4", _padded(columns, 16))[:columns]
    limits = head.take("<i4", columns)
    return Contents(
        feature_count=feature_count,
        classes=decode_classes(blob),
        regimes=np.diff(head.take("<u2", class_count + 1)).tolist(),
        score_scale=score_scale,
        priors=priors,
        limits=limits,
        blocks=[
            _BLOCKS[tag].decode(_Reader(data), columns) for tag, data in ordered if tag in _BLOCKS
        ],
        picks=np.frombuffer(found[b"PICK"], "<u2") if b"PICK" in found else None,
        bands=Bands.decode(_Reader(found[b"BAND"])) if b"BAND" in found else None,
        notes=_decode_notes(found.get(b"note", b"{}")),
    )
