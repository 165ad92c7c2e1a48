"""The `play` command: recordings as the samples that a sensor would send."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from edgebayes_runtime import Array, InputError

from .data import DataPath, open_recordings
from .vibration.windows import as_floats, resampled

_BLOCK_INSTANTS = 1 << 16


def play(*data: DataPath, rate: float | None = None, **reading: Any) -> Iterator[Array]:
    """Blocks of float32, of shape (instants, axes), at `rate` or else the lowest one. `rate` is
    also that of files that state none."""
    recordings = [
        recording for one in data for recording in open_recordings(one, rate=rate, **reading)
    ]
    slowest = min(recordings, key=lambda recording: recording.rate)
    rate = slowest.rate if rate is None else round(rate)
    if not 0 < rate <= slowest.rate:
        raise InputError(f"{slowest.path}: {slowest.rate} Hz cannot be resampled to {rate} Hz")
    for one in recordings:
        if one.axes != slowest.axes:
            raise InputError(f"{one.path} has {one.axes} axes, and {slowest.path} {slowest.axes}")
    for one in recordings:
        blocks = one.blocks(_BLOCK_INSTANTS) if one.rate == rate else resampled(one, rate)
        yield from (np.asarray(as_floats(block), "<f4") for block in blocks)
