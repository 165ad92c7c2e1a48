"""The `validate` command."""

from dataclasses import replace
from typing import Any

from edgebayes_runtime import InputError
from edgebayes_runtime.device.comparison import Validation, compare_under_emulation
from edgebayes_runtime.device.firmware import build_firmware
from edgebayes_runtime.device.targets import find_target

from .data import DataPath
from .inputs import ModelSource, as_model, open_inputs
from .progress import track


def validate(
    model: ModelSource,
    data: DataPath,
    target: str,
    *,
    limit: int | None = None,
    clock_mhz: float | None = None,
    **options: Any,
) -> Validation:
    """Runs the model on the raw data under QEMU, and compares every bit with the host's."""
    board = find_target(target)
    if (limit is not None and limit < 1) or (clock_mhz is not None and not clock_mhz > 0):
        raise InputError("--limit and --clock must be above 0")
    model = as_model(model)
    inputs = open_inputs(model, data, **options)
    size = min(limit or len(inputs), len(inputs)) * (model.window or 1)
    batches = track(inputs.device_batches(limit), "Comparing", size, lambda one: len(one.inputs))
    validation = compare_under_emulation(model, batches, build_firmware(board))
    return replace(validation, clock_mhz=clock_mhz or board.clock_mhz)
