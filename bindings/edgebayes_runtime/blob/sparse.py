"""The section that says which of many numbered features a model has kept."""

import struct
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from .._c import Array
from .container import Reader

MOST_NUMBERS = 2**32 - 1  # they start at 0


@dataclass(frozen=True)
class Sparse:
    """A row holds the values of these features, and then a 1. With a threshold, a value becomes 1
    if it is above it and 0 if not."""

    TAG: ClassVar[bytes] = b"SPRS"
    width: int  # of the training data
    numbers: Array  # rising
    threshold: float | None = None

    @property
    def feature_count(self) -> int:
        return len(self.numbers) + 1

    @cached_property
    def feature_names(self) -> list[str]:
        return [*(f"feature {number}" for number in self.numbers.tolist()), "constant"]

    @property
    def summary(self) -> str:
        kind = "values" if self.threshold is None else f"flags (above {self.threshold:g})"
        return f"sparse {kind}, {len(self.numbers):,} features kept of {self.width:,}"

    def describe(self, index: int, features: Array) -> str:
        if index == len(self.numbers):
            return "what every row starts from"
        return f"{self.feature_names[index]} = {features[index]:g}"

    def readings(self, features: Array) -> dict[str, Array]:
        return {}

    def encode(self) -> bytes:
        head = struct.pack("<2If", self.width, self.threshold is not None, self.threshold or 0)
        return head + self.numbers.astype("<u4").tobytes()

    @classmethod
    def decode(cls, reader: Reader) -> "Sparse":
        width, has_threshold, threshold = reader.unpack("<2If")
        numbers = np.frombuffer(reader.data, "<u4", offset=reader.at)
        return cls(width, numbers, threshold if has_threshold else None)
