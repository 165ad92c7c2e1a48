"""Gives a device and the host the same raw inputs, and compares every bit of their answers."""

import tempfile
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._c import Array
from ..errors import DeviceError
from ..model import Model
from .commands import REPLY_TIMEOUT, Device
from .emulator import emulate, traced_spans
from .firmware import SCORING_CALLS, STREAM_CALLS, Firmware

ASSUMED_CYCLES_PER_INSTRUCTION = 2.0
_TRACED_INPUTS = 3  # tracing is a thousand times slower than running


class Batch(NamedTuple):
    inputs: Array  # rows of features, or (windows, window, axes) samples
    places: Sequence[str]  # where each came from


@dataclass(frozen=True)
class Validation:
    """Instructions are per prediction and emulated; they are not cycles."""

    target: str
    vector_path: str
    compared: int
    mismatches: int
    first_mismatch: str | None
    instructions: float
    worst_instructions: int
    instructions_counted_on: int
    code_bytes: int
    model_bytes: int
    ram_bytes: int
    stack_bytes: int
    clock_mhz: float

    @property
    def flash_bytes(self) -> int:
        return self.code_bytes + self.model_bytes

    @property
    def estimated_ms(self) -> float:
        return self.instructions * ASSUMED_CYCLES_PER_INSTRUCTION / self.clock_mhz / 1000


def _run(device: Device, model: Model, inputs: Array) -> Array:
    if model.window:
        return device.push(inputs.reshape(-1, model.axes))
    return device.classify_rows(inputs)


def differences(model: Model, inputs: Array, records: Array) -> list[str | None]:
    """For each input, the first thing in which the device's record differs from the host's."""
    if len(records) != len(inputs):
        raise DeviceError(f"the device gave {len(records)} answers to {len(inputs)} inputs")
    host = model.results(inputs, scores=True, probabilities=True, features=True)
    features = inputs if host.features is None else host.features
    expected = {
        "feature_checksum": np.array([zlib.crc32(row.tobytes()) for row in features], "<u4"),
        "scores": host.scores,
        "probabilities": host.probabilities,
        "answer": host.answers,
    }
    found: list[str | None] = [None] * len(inputs)
    for name, values in expected.items():
        assert values is not None
        ours, theirs = (
            np.ascontiguousarray(side).view(np.uint8).reshape(len(inputs), -1)
            for side in (values, records[name])
        )
        for i in np.flatnonzero((ours != theirs).any(axis=1)):
            found[i] = found[i] or (
                f"{name.replace('_', ' ')}: {records[name][i].tolist()} on the device, "
                f"{values[i].tolist()} on the host"
            )
    return found


def _traced_instructions(model: Model, inputs: Sequence[Array], firmware: Firmware) -> Array:
    """For a guest with no counter of its own, from QEMU's log of each instruction."""
    counts = []
    with tempfile.TemporaryDirectory() as scratch:
        trace = Path(scratch, "trace")
        for one in inputs:
            with emulate(firmware.target, firmware.image, trace) as port:
                device = Device(port, timeout=10 * REPLY_TIMEOUT)
                device.load(model)
                _run(device, model, one[None])
            idle, *spans = map(len, traced_spans(trace))
            counts.append(sum(spans) - idle * len(spans))
    return np.array(counts)


def compare_under_emulation(
    model: Model, batches: Iterable[Batch], firmware: Firmware, timeout: float = REPLY_TIMEOUT
) -> Validation:
    """Raises DeviceError if the guest faults or hangs, and ModelError if the model does not fit."""
    target = firmware.target
    mismatches, first_mismatch, stack_bytes = 0, None, 0
    ticks: list[Array] = []
    samples: list[Array] = []
    with emulate(target, firmware.image) as port:
        device = Device(port, timeout)
        ram_bytes = device.load(model)
        for inputs, places in batches:
            records = _run(device, model, inputs)
            for place, difference in zip(places, differences(model, inputs, records), strict=True):
                if difference:
                    mismatches += 1
                    first_mismatch = first_mismatch or f"{place}: {difference}"
            ticks.append(records["ticks"].copy())
            stack_bytes = max(stack_bytes, int(records["stack_bytes"].max()))
            samples += list(inputs[: _TRACED_INPUTS - len(samples)])
    if target.ticks_per_instruction:
        instructions = np.concatenate(ticks) / target.ticks_per_instruction
    else:
        instructions = _traced_instructions(model, samples, firmware)
    return Validation(
        target=target.name,
        vector_path=device.identity.vector_path,
        compared=sum(map(len, ticks)),
        mismatches=mismatches,
        first_mismatch=first_mismatch,
        instructions=round(float(instructions.mean()), 1),
        worst_instructions=round(float(instructions.max())),
        instructions_counted_on=len(instructions),
        code_bytes=firmware.runtime_bytes(SCORING_CALLS + STREAM_CALLS * bool(model.window)),
        model_bytes=len(model.blob),
        ram_bytes=ram_bytes,
        stack_bytes=stack_bytes,
        clock_mhz=target.clock_mhz,
    )
