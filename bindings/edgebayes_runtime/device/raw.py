"""Samples in the forms that edgebayes-gateway reads, from a pipe, a FIFO, a file or a port."""

import os
import re
import select
import sys
import time
from codecs import BOM_UTF8
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._c import Array
from ..errors import DeviceError, InputError
from .forwarder import Mark, typical_rate
from .sampling import Take

MAX_CHANNELS = 64
_ALIASES = {"s16": "le:s16/16", "s24": "le:s24/24", "s32": "le:s32/32"}
_SCAN_TYPE = re.compile(r"([lb])e:([sSuU])(\d\d?)/(8|16|24|32)(?:>>(\d\d?))?")
_SEPARATOR = re.compile(rb"[ \t]*[,;][ \t]*|[ \t]+")
_LONGEST_LINE = 1024
_TICK_SECONDS = 0.1
_SILENCE_SECONDS = 5.0
_SHORTEST_MEASUREMENT = 5.0


@dataclass(frozen=True)
class Layout:
    """As the gateway's options of these names. Channels count from 1."""

    format: str | None = None
    channels: int | None = None
    scale: float | None = None
    speed_column: int | None = None
    speed_scale: float = 1.0
    counter_column: int | None = None

    def __post_init__(self) -> None:
        counts = (self.channels, self.speed_column, self.counter_column)
        if not all(count is None or 0 < count <= MAX_CHANNELS for count in counts):
            raise InputError(f"--channels and the columns go from 1 to {MAX_CHANNELS}")
        if not all(one is None or 1e-20 <= one <= 1e20 for one in (self.scale, self.speed_scale)):
            raise InputError("--scale and --speed-scale must be above 0")
        if self.format not in (None, "f32", "text"):
            _Integers(self.format or "")


class _Integers:
    def __init__(self, name: str) -> None:
        found = _SCAN_TYPE.fullmatch(_ALIASES.get(name, name))
        if not found or not 0 < int(found[3]) <= int(found[4]) - int(found[5] or 0):
            raise InputError(
                f"--format cannot be {name!r}: f32, s16, s24, s32, text, or IIO's le:s12/16>>4"
            )
        self.bits, self.bytes, self._shift = int(found[3]), int(found[4]) // 8, int(found[5] or 0)
        self._is_signed = found[2] in "sS"
        self._weights = (256 ** np.arange(self.bytes))[:: 1 if found[1] == "l" else -1]

    def values(self, data: bytes) -> Array:
        words = np.frombuffer(data, np.uint8).reshape(-1, self.bytes) @ self._weights
        counts = (words >> self._shift) % 2**self.bits
        return np.asarray(counts - self._is_signed * (counts >> self.bits - 1 << self.bits))


def is_stream(port: str | os.PathLike[str]) -> bool:
    return os.fspath(port) == "-" or Path(port).is_fifo() or Path(port).is_file()


@dataclass(frozen=True)
class _Stream:
    descriptor: int

    def read(self, timeout: float) -> bytes:
        if not select.select([self.descriptor], [], [], timeout)[0]:
            return b""
        if data := os.read(self.descriptor, 1 << 16):
            return data
        raise DeviceError("the input ended")


@contextmanager
def opened_stream(port: str | os.PathLike[str]) -> Iterator[_Stream]:
    if os.fspath(port) != "-":
        with Path(port).open("rb", buffering=0) as file:
            yield _Stream(file.fileno())
    elif sys.stdin.isatty():
        raise InputError("name a device with --port, or pipe samples in")
    else:
        yield _Stream(sys.stdin.fileno())


class RawSampler:
    """Only a counter, or an unreadable line, shows a loss."""

    def __init__(
        self, read: Callable[[float], bytes], layout: Layout, rate: int, axes: Sequence[int] | None
    ) -> None:
        self._read, self._layout, self._rate = read, layout, rate
        name = layout.format or "f32"
        self._integers = None if name in ("f32", "text") else _Integers(name)
        special = [column for column in (layout.speed_column, layout.counter_column) if column]
        needed = max([*special, *(axes or [len(special) + 1])])
        self._channels = layout.channels or needed
        if self._channels < needed or set(special) & set(axes or ()):
            raise InputError("--axes and the columns must be different ones of the --channels")
        others = [channel for channel in range(1, self._channels + 1) if channel not in special]
        self._axes = np.subtract(axes or others, 1)
        self._rest = b""
        self._blocks: list[Array] = []
        self._unreadable: list[int] = []  # how many instants had come before each such line
        self._marks: list[Mark] = []
        self._count = self._wanted = 0

    def _frames(self, data: bytes) -> Array:
        if not self._count and data[:4] + data[8:12] == b"RIFFWAVE":
            raise InputError("the input is a WAV file already; give arecord `-t raw`")
        stride = self._channels * (self._integers.bytes if self._integers else 4)
        whole, self._rest = (
            data[: len(data) - len(data) % stride],
            data[len(data) // stride * stride :],
        )
        return self._integers.values(whole) if self._integers else np.frombuffer(whole, "<f4")

    def _lines(self, data: bytes) -> Array:
        *lines, rest = re.split(rb"[\r\n]", data.removeprefix(BOM_UTF8))
        self._rest, rows = rest[-2 * _LONGEST_LINE :], []
        for line in filter(bytes.strip, lines):
            try:
                row = [float(field) for field in _SEPARATOR.split(line.strip().rstrip(b",;"))]
            except ValueError:
                row = []
            if len(row) == self._channels and len(line) <= _LONGEST_LINE:
                rows.append(row)
            elif self._count or rows:
                self._unreadable.append(self._count + len(rows))
        return np.array(rows)

    def gather(self, seconds: float) -> Generator[float, None, None]:
        self._wanted, heard = max(round(seconds * self._rate), 1), time.monotonic()
        decode = self._lines if self._layout.format == "text" else self._frames
        while self._count < self._wanted:
            rows = decode(self._rest + self._read(_TICK_SECONDS)).reshape(-1, self._channels)
            if len(rows):
                heard, self._count = time.monotonic(), self._count + len(rows)
                self._blocks.append(rows)
                self._marks.append((heard, self._count))
            elif time.monotonic() > heard + _SILENCE_SECONDS:
                raise DeviceError(f"no sample came for {_SILENCE_SECONDS:g} s")
            yield min(self._count, self._wanted) / self._rate

    def _gaps(self, rows: Array) -> tuple[Sequence[int], int]:
        """Before which rows samples were lost, and how many in all."""
        if not self._layout.counter_column:
            places = [place for place in self._unreadable if place < len(rows)]
            return places, len(places)
        counts = np.nan_to_num(rows[:, self._layout.counter_column - 1].astype(float), nan=-1)
        counts = counts.clip(-1e15, 1e15).astype(np.int64)
        skipped, before = np.diff(counts) - 1, counts[:-1]
        if self._integers:
            skipped %= 2**self._integers.bits
        else:
            skipped[(counts[1:] == 0) & (before >= 255) & (before & before + 1 == 0)] = 0
        return list(np.flatnonzero(skipped) + 1), int(skipped[skipped != 0].clip(1).sum())

    def take(self) -> Take:
        if not self._blocks:
            return Take([], self._rate, None, 0)
        layout, rows = self._layout, np.concatenate(self._blocks)[: self._wanted]
        scale = layout.scale or (2.0 ** (1 - self._integers.bits) if self._integers else 1.0)
        with np.errstate(over="ignore"):
            samples = rows[:, self._axes].astype(np.float32) * np.float32(scale)
        places, lost = self._gaps(rows)
        measured = typical_rate(self._marks, _SHORTEST_MEASUREMENT)
        speeds = np.abs(rows[:, layout.speed_column - 1]) if layout.speed_column else np.zeros(0)
        speeds = speeds[np.isfinite(speeds)]
        return Take(
            [part for part in np.split(samples, places) if len(part)],
            self._rate,
            measured,
            lost,
            float(np.median(speeds)) * layout.speed_scale if len(speeds) else None,
        )
