"""The `emulate` command."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from edgebayes_runtime import InputError
from edgebayes_runtime.blob.front_ends import MAX_AXES
from edgebayes_runtime.device.emulated_board import EmulatedBoard, Replay
from edgebayes_runtime.device.targets import find_target
from edgebayes_runtime.stream import INT16_SCALE

from .data import open_recordings
from .flashing import PathName

_LONGEST_REPLAY = 1 << 24  # instants


def _replay(path: PathName, reading: dict[str, Any]) -> Replay:
    """The recording as a 16-bit sensor would give it, with a range that holds its peak."""
    recording, *others = open_recordings(path, **reading)
    if others or recording.axes > MAX_AXES:
        raise InputError(f"{path}: --sensor takes one recording of at most {MAX_AXES} axes")
    samples = next(iter(recording.blocks(_LONGEST_REPLAY)))
    if samples.dtype == np.int16:
        return Replay(samples, recording.rate, INT16_SCALE)
    peak = float(np.abs(samples).max())
    if not math.isfinite(peak):
        raise InputError(f"{path}: a sensor cannot give NaN or infinity")
    scale = 2.0 ** math.ceil(math.log2(max(peak, 1e-30) / 32767))
    return Replay(np.round(samples / scale).astype(np.int16), recording.rate, scale)


def emulate(
    target: str,
    *,
    flash: PathName | None = None,
    sensor: PathName | None = None,
    image: PathName | None = None,
    **reading: Any,
) -> EmulatedBoard:
    """Starts a board under QEMU. Its `port` serves `flash` and the rest until it is closed.

    `flash` is a file that keeps its models, `sensor` a recording for its sensor to repeat, and
    `image` a firmware to run instead of ours.
    """
    board = find_target(target)
    if image is not None:
        with Path(image).open("rb") as file:
            if file.read(4) != b"\x7fELF":
                raise InputError(f"{image}: --image takes the firmware's ELF file")
    return EmulatedBoard(
        board,
        image=None if image is None else Path(image),
        flash_file=None if flash is None else Path(flash),
        sensor=None if sensor is None else _replay(sensor, reading),
    )
