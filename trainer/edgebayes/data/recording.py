"""A recording, whatever its file format."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from edgebayes_runtime import Array


@dataclass(frozen=True)
class Recording:
    path: Path
    rate: int
    axes: int
    instants: int
    # Streams blocks of this many instants, as float32 or full-scale int16 of shape (n, axes).
    blocks: Callable[[int], Iterator[Array]]
    label: str | None = None
    group: str | None = None  # the physical specimen
    rpm: float | None = None
    elapsed_s: float | None = None  # how long the specimen had run at the start of the recording
    rul_s: float | None = None  # and how long it then had left
