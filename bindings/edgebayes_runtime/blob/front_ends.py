"""The sections that say how a signal becomes features."""

import struct
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from .._c import Array, lib
from .container import Reader
from .orders import Orders
from .sparse import Sparse

MAX_AXES: int = lib.EB_MAX_AXES
MIN_WINDOW: int = lib.EB_MIN_WINDOW
MAX_WINDOW: int = lib.EB_MAX_WINDOW
STATISTICS = ("rms", "crest", "kurtosis")


@dataclass(frozen=True)
class Bands:
    """The band front end. Each run is (bins skipped after bin 0, bins per band, bands)."""

    TAG: ClassVar[bytes] = b"BAND"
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
        return self.band_names

    @cached_property
    def band_names(self) -> list[str]:
        names = [f"{low:.5g}-{high:.5g} Hz" for low, high in self.edges_hz]
        names += [name for name in STATISTICS if name in self.statistics]
        if self.axes == 1:
            return names
        return [f"axis {axis + 1}: {name}" for axis in range(self.axes) for name in names]

    @property
    def summary(self) -> str:
        kind = "energy shares" if self.shares else "energies"
        return (
            f"{self.axes} {'axis' if self.axes == 1 else 'axes'} at {self.sample_rate} Hz, windows "
            f"of {self.window} samples ({self.window / self.sample_rate:.3g} s), "
            + ", ".join([f"{len(self.edges_hz)} band {kind}", *self.statistics])
        )

    def describe(self, index: int, features: Array) -> str:
        """One of a window's features, in the user's terms."""
        return f"{self.feature_names[index]} at {features[index]:.1f} dB"

    def readings(self, features: Array) -> dict[str, Array]:
        """What is reported beside each window's class, by name."""
        return {}

    def encode(self) -> bytes:
        flags = self.shares + sum(2 << STATISTICS.index(name) for name in self.statistics)
        head = struct.pack(
            "<2I2HI", self.sample_rate, self.window, self.axes, flags, len(self.runs)
        )
        return head + np.array(self.runs, "<u2").tobytes()

    @classmethod
    def decode(cls, reader: Reader) -> "Bands":
        rate, window, axes, flags, run_count = reader.unpack("<2I2HI")
        runs = tuple(reader.unpack("<3H") for _ in range(run_count))
        statistics = tuple(name for i, name in enumerate(STATISTICS) if flags & 2 << i)
        return cls(rate, window, axes, runs, bool(flags & 1), statistics)


def _fields_and_trailer(reader: Reader) -> tuple[Any, ...]:
    fields = astuple(Bands.decode(reader))
    reader.at += -reader.at % 4
    return fields


def _with_trailer(bands: bytes, trailer: bytes) -> bytes:
    return bands + bytes(-len(bands) % 4) + trailer


@dataclass(frozen=True)
class Baseline(Bands):
    """Bands for a model of healthy data alone. Per score column, the lowest and the highest speed
    that it was learnt at (0 for any), and its usual score."""

    TAG: ClassVar[bytes] = b"BASE"
    points: tuple[tuple[float, float, int], ...] = ()

    @property
    def feature_names(self) -> list[str]:
        return [*self.band_names, "rpm", "anomaly"]

    def readings(self, features: Array) -> dict[str, Array]:
        return {"rpm": features[:, -2], "anomaly": features[:, -1]}

    def encode(self) -> bytes:
        points = b"".join(struct.pack("<2fi", *point) for point in self.points)
        return _with_trailer(super().encode(), points)

    @classmethod
    def decode(cls, reader: Reader) -> "Baseline":
        fields = _fields_and_trailer(reader)
        return cls(*fields, *[tuple(struct.iter_unpack("<2fi", reader.data[reader.at :]))])


@dataclass(frozen=True)
class Life(Bands):
    """Bands for remaining life. Class i is for i to i + 1 times `stage_s` seconds left."""

    TAG: ClassVar[bytes] = b"LIFE"
    SCORED: ClassVar[tuple[str, ...]] = ("age", "rpm", "rise")
    QUANTILES: ClassVar[tuple[str, ...]] = ("rul_low_s", "rul_s", "rul_high_s")
    stage_s: float = 1.0

    @property
    def feature_names(self) -> list[str]:
        return [*self.band_names, *self.SCORED, *self.QUANTILES]

    def describe(self, index: int, features: Array) -> str:
        value = features[index]
        return {
            "age": f"has run for {value / 3600:.3g} h",
            "rpm": f"turns at {value:.0f} rpm",
            "rise": f"vibration is {value:.1f} dB above its quietest",
        }.get(self.feature_names[index]) or super().describe(index, features)

    def readings(self, features: Array) -> dict[str, Array]:
        return dict(zip(self.QUANTILES, features[:, -3:].T, strict=True))

    def encode(self) -> bytes:
        return _with_trailer(super().encode(), struct.pack("<f", self.stage_s))

    @classmethod
    def decode(cls, reader: Reader) -> "Life":
        return cls(*_fields_and_trailer(reader), *reader.unpack("<f"))


FrontEnd = Bands | Orders
FRONT_ENDS: dict[bytes, type[FrontEnd | Sparse]] = {
    kind.TAG: kind for kind in (Bands, Baseline, Life, Orders, Sparse)
}
