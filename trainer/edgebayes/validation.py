"""The `validate` command."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from edgebayes_runtime import InputError
from edgebayes_runtime.device.comparison import Batch, Validation, compare_under_emulation
from edgebayes_runtime.device.firmware import build_firmware
from edgebayes_runtime.device.targets import find_target

from .data import DataPath
from .prediction import ModelSource, as_model, open_inputs
from .progress import track
from .vibration.windows import Windows

_INPUTS_PER_STEP = 32


def _spread(batches: Iterator[Windows], total: int, count: int) -> Iterator[Batch]:
    """`count` inputs, evenly spread over all of them."""
    seen = 0
    for windows in batches:
        positions = np.arange(seen, seen + len(windows))
        chosen = np.flatnonzero((positions * count) % total < count)
        seen += len(windows)
        for at in range(0, len(chosen), _INPUTS_PER_STEP):
            step = chosen[at : at + _INPUTS_PER_STEP]
            places = [f"{windows.recording.path}, window {windows.first + i}" for i in step]
            yield Batch(windows.samples[step], places)


def validate(
    model: ModelSource,
    data: DataPath,
    target: str,
    *,
    limit: int | None = None,
    clock_mhz: float | None = None,
) -> Validation:
    """Runs the model on the raw data under QEMU, and compares every bit with the host's."""
    board = find_target(target)
    if (limit is not None and limit < 1) or (clock_mhz is not None and not clock_mhz > 0):
        raise InputError("--limit and --clock must be above 0")
    model = as_model(model)
    total, batches = open_inputs(model, data)
    count = min(limit or total, total)
    steps = track(_spread(batches, total, count), "Comparing", count, lambda step: len(step.places))
    validation = compare_under_emulation(model, steps, build_firmware(board))
    return replace(validation, clock_mhz=clock_mhz or board.clock_mhz)
