"""The sections that say how a signal becomes features."""

import struct
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .._c import Array, lib
from .container import Reader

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


FrontEnd = Bands
FRONT_ENDS: dict[bytes, type[FrontEnd]] = {Bands.TAG: Bands}
