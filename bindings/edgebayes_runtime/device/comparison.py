"""Gives a device and the host the same raw inputs, and compares every bit of their answers."""

import tempfile
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._c import Array
from ..errors import DeviceError
from ..model import Model
from ..results import Results
from ..stream import Stream
from .batch import Batch
from .commands import REPLY_TIMEOUT, Device
from .emulator import emulate, traced_spans
from .firmware import Firmware, runtime_bytes

ASSUMED_CYCLES_PER_INSTRUCTION = 2.0
_TRACED_ANSWERS = 3  # tracing is a thousand times slower than running
_TRACED_INSTANTS = 1024  # at a time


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


def _run(device: Device, model: Model, batch: Batch) -> Array:
    if not model.sample_rate:
        return device.classify_rows(batch.inputs)
    device.set_speed(batch.rpm)
    records = device.push(batch.inputs)
    if batch.ending == "lost":
        device.lost()
    return np.concatenate([records, device.flush()]) if batch.ending == "flush" else records


def _run_on_host(model: Model, stream: Stream | None, batch: Batch) -> Results:
    if stream is None:
        return model.results(batch.inputs.astype("<f4"), scores=True, probabilities=True)
    stream.set_speed(batch.rpm)
    results = stream.push(batch.inputs)
    if batch.ending == "lost":
        stream.lost()
    return Results.joined([results, stream.flush()]) if batch.ending == "flush" else results


def differences(host: Results, rows: Array, records: Array) -> list[str | None]:
    """For each answer, the first thing in which the device's record differs from the host's."""
    if len(records) != len(host):
        raise DeviceError(f"the device gave {len(records)} answers and the host {len(host)}")
    if not len(host):
        return []
    features = rows.astype("<f4") if host.features is None else host.features
    expected = {
        "feature_checksum": np.array([zlib.crc32(row.tobytes()) for row in features], "<u4"),
        "scores": host.scores,
        "probabilities": host.probabilities,
        "answer": host.answers,
    }
    found: list[str | None] = [None] * len(host)
    for name, values in expected.items():
        assert values is not None
        ours, theirs = (
            np.ascontiguousarray(side).view(np.uint8).reshape(len(host), -1)
            for side in (values, records[name])
        )
        for i in np.flatnonzero((ours != theirs).any(axis=1)):
            found[i] = found[i] or (
                f"{name.replace('_', ' ')}: {records[name][i].tolist()} on the device, "
                f"{values[i].tolist()} on the host"
            )
    return found


def _traced_instructions(model: Model, batches: Sequence[Batch], firmware: Firmware) -> Array:
    """For a guest with no counter of its own: QEMU's log of each instruction of a few answers."""
    step = min(model.window or _TRACED_INSTANTS, _TRACED_INSTANTS) if model.sample_rate else 1
    pieces = (
        batch._replace(
            inputs=batch.inputs[at : at + step],
            ending=batch.ending if at + step >= len(batch.inputs) else None,
        )
        for batch in batches
        for at in range(0, len(batch.inputs), step)
    )
    answers = 0
    with tempfile.TemporaryDirectory() as scratch:
        trace = Path(scratch, "trace")
        with emulate(firmware.target, firmware.image, trace) as port:
            device = Device(port, timeout=10 * REPLY_TIMEOUT)
            device.load(model)
            for piece in pieces:
                answers += len(_run(device, model, piece))
                if answers >= _TRACED_ANSWERS:
                    break
        spans = traced_spans(trace)
        idle = len(next(spans).lines)
        counts = np.zeros(answers + 1)
        for span in spans:
            counts[span.answers_before] += len(span.lines) - idle
    return counts[:answers]


def compare_under_emulation(
    model: Model, batches: Iterable[Batch], firmware: Firmware, timeout: float = REPLY_TIMEOUT
) -> Validation:
    """Raises DeviceError if the guest faults or hangs, and ModelError if the model does not fit."""
    target = firmware.target
    compared, mismatches, first_mismatch, stack_bytes = 0, 0, None, 0
    ticks: list[Array] = []
    opening: list[Batch] = []
    stream = (
        model.stream(scores=True, probabilities=True, features=True) if model.sample_rate else None
    )
    with emulate(target, firmware.image) as port:
        device = Device(port, timeout)
        ram_bytes = device.load(model)
        for batch in batches:
            if compared < _TRACED_ANSWERS:
                opening.append(batch)
            records = _run(device, model, batch)
            found = differences(_run_on_host(model, stream, batch), batch.inputs, records)
            for index, difference in enumerate(found):
                if difference:
                    mismatches += 1
                    place = f"{batch.place}, answer {index + 1} from there"
                    first_mismatch = first_mismatch or f"{place}: {difference}"
            ticks.append(records["ticks"].copy())
            compared += len(records)
            stack_bytes = int(records["stack_bytes"].max(initial=stack_bytes))
    if target.ticks_per_instruction:
        instructions = np.concatenate(ticks) / target.ticks_per_instruction
    else:
        instructions = _traced_instructions(model, opening, firmware)
    return Validation(
        target=target.name,
        vector_path=device.identity.vector_path,
        compared=compared,
        mismatches=mismatches,
        first_mismatch=first_mismatch,
        instructions=round(float(instructions.mean()), 1),
        worst_instructions=round(float(instructions.max())),
        instructions_counted_on=len(instructions),
        code_bytes=runtime_bytes(target, model),
        model_bytes=len(model.blob),
        ram_bytes=ram_bytes,
        stack_bytes=stack_bytes,
        clock_mhz=target.clock_mhz,
    )
