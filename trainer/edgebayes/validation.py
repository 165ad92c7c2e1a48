"""The `validate` command."""

import logging
from dataclasses import replace
from typing import Any

from edgebayes_runtime import InputError
from edgebayes_runtime.device.comparison import (
    Validation,
    compare_on_device,
    compare_under_emulation,
)
from edgebayes_runtime.device.firmware import build_firmware
from edgebayes_runtime.device.serial_port import DEFAULT_BAUD
from edgebayes_runtime.device.targets import find_target

from .data import DataPath
from .flashing import PathName, connected, read_signature
from .inputs import ModelSource, as_model, open_inputs
from .progress import track

log = logging.getLogger("edgebayes")


def validate(
    model: ModelSource,
    data: DataPath,
    target: str | None = None,
    *,
    port: PathName | None = None,
    baud: int = DEFAULT_BAUD,
    signature: PathName | None = None,
    limit: int | None = None,
    clock_mhz: float | None = None,
    **options: Any,
) -> Validation:
    """Runs the model on the raw data, under QEMU or on the device at `port`, and compares every
    bit with the host's."""
    if (target is None) == (port is None):
        raise InputError("give either --target, to emulate a core, or --port, to use a device")
    board = None if target is None else find_target(target)
    if (limit is not None and limit < 1) or (clock_mhz is not None and not clock_mhz > 0):
        raise InputError("--limit and --clock must be above 0")
    model, signed = as_model(model), read_signature(signature)
    inputs = open_inputs(model, data, **options)
    size = min(limit or len(inputs), len(inputs)) * (model.window or 1)
    batches = track(inputs.device_batches(limit), "Comparing", size, lambda one: len(one.inputs))
    if board:
        validation = compare_under_emulation(model, batches, build_firmware(board))
    else:
        assert port is not None
        with connected(port, baud) as device:
            if not device.runs(model):
                log.info("The device does not run this model: trying it in the spare slot.")
            validation = compare_on_device(model, batches, device, signed)
    return replace(validation, clock_mhz=clock_mhz or validation.clock_mhz)
