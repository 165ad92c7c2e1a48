"""Gives a device and the host the same raw inputs, and compares every bit of their answers."""

import tempfile
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .._c import Array
from ..errors import DeviceError
from ..model import Model
from ..results import Results
from ..stream import Stream
from .batch import Batch
from .commands import REPLY_TIMEOUT, Device, Mode
from .emulator import emulate, traced_spans
from .firmware import Firmware, runtime_bytes
from .packing import packed_rows
from .targets import TARGETS

ASSUMED_CYCLES_PER_INSTRUCTION = 2.0
_PARTING_SECONDS = 2.0
_TRACED_ANSWERS = 3  # tracing is a thousand times slower than running
_TRACED_INSTANTS = 1024  # at a time


@dataclass(frozen=True)
class Validation:
    """Costs are per prediction. Instructions are emulated, and are not cycles; a board that is not
    emulated gives the ticks of its own counter instead. What was not measured is None."""

    target: str
    vector_path: str
    is_emulated: bool
    compared: int
    mismatches: int
    first_mismatch: str | None
    labels: dict[str, int]  # how often the device gave each; "" for bad input
    instructions: float | None
    worst_instructions: int | None
    instructions_counted_on: int
    ticks: float | None
    code_bytes: int | None
    model_bytes: int
    ram_bytes: int
    stack_bytes: int
    clock_mhz: float | None

    @property
    def flash_bytes(self) -> int | None:
        return self.code_bytes and self.code_bytes + self.model_bytes

    @property
    def estimated_ms(self) -> float | None:
        if self.instructions is None or self.clock_mhz is None:
            return None
        return self.instructions * ASSUMED_CYCLES_PER_INSTRUCTION / self.clock_mhz / 1000


def feed(device: Device, model: Model, batch: Batch) -> Array:
    """The device's answers, as result_layout records."""
    if not model.sample_rate:
        return device.classify_rows(batch.inputs)
    device.set_speed(batch.rpm)
    device.set_age(batch.age_s)
    records = device.push(batch.inputs)
    if batch.ending == "lost":
        device.lost()
    return np.concatenate([records, device.flush()]) if batch.ending == "flush" else records


def _run_on_host(model: Model, stream: Stream | None, batch: Batch) -> Results:
    if stream is None:
        return model.results(batch.inputs, scores=True, probabilities=True)
    stream.set_speed(batch.rpm)
    stream.set_age(batch.age_s)
    results = stream.push(batch.inputs)
    if batch.ending == "lost":
        stream.lost()
    return Results.joined([results, stream.flush()]) if batch.ending == "flush" else results


def differences(host: Results, inputs: Sequence[bytes], records: Array) -> list[str | None]:
    """For each answer, the first thing in which the device's record differs from the host's."""
    if len(records) != len(host):
        raise DeviceError(f"the device gave {len(records)} answers and the host {len(host)}")
    if not len(host):
        return []
    expected = {
        "feature_checksum": np.array([zlib.crc32(one) for one in inputs], "<u4"),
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
                answers += len(feed(device, model, piece))
                if answers >= _TRACED_ANSWERS:
                    break
        spans = traced_spans(trace)
        idle = len(next(spans).lines)
        counts = np.zeros(answers + 1)
        for span in spans:
            counts[span.answers_before] += len(span.lines) - idle
    return counts[:answers]


@dataclass
class _Tally:
    compared: int = 0
    mismatches: int = 0
    first_mismatch: str | None = None
    stack_bytes: int = 0
    classes: Counter[int] = field(default_factory=Counter)
    ticks: list[int] = field(default_factory=list)
    opening: list[Batch] = field(default_factory=list)  # enough to trace


def _compare(device: Device, model: Model, batches: Iterable[Batch]) -> _Tally:
    tally = _Tally()
    stream = (
        model.stream(scores=True, probabilities=True, features=True) if model.sample_rate else None
    )
    for batch in batches:
        if tally.compared < _TRACED_ANSWERS:
            tally.opening.append(batch)
        records = feed(device, model, batch)
        host = _run_on_host(model, stream, batch)
        scored = (
            packed_rows(model, batch.inputs)
            if host.features is None
            else [row.tobytes() for row in host.features]
        )
        found = differences(host, scored, records)
        for index, difference in enumerate(found):
            if difference:
                tally.mismatches += 1
                place = f"{batch.place}, answer {index + 1} from there"
                tally.first_mismatch = tally.first_mismatch or f"{place}: {difference}"
        tally.ticks += records["ticks"].tolist()
        tally.classes.update(records["answer"]["class_index"].tolist())
        tally.compared += len(records)
        tally.stack_bytes = int(records["stack_bytes"].max(initial=tally.stack_bytes))
    return tally


def _validation(
    device: Device, model: Model, tally: _Tally, ram_bytes: int, firmware: Firmware | None = None
) -> Validation:
    identity = device.identity
    target = TARGETS.get(identity.board) if identity.is_emulated else None
    counts = np.zeros(0)
    if target and target.ticks_per_instruction:
        counts = np.array(tally.ticks) / target.ticks_per_instruction
    elif firmware:
        counts = _traced_instructions(model, tally.opening, firmware)
    names = dict(enumerate(map(str, model.classes)))
    return Validation(
        target=identity.board,
        vector_path=identity.vector_path,
        is_emulated=identity.is_emulated,
        compared=tally.compared,
        mismatches=tally.mismatches,
        first_mismatch=tally.first_mismatch,
        labels={names.get(index, ""): count for index, count in tally.classes.most_common()},
        instructions=round(float(counts.mean()), 1) if len(counts) else None,
        worst_instructions=round(float(counts.max())) if len(counts) else None,
        instructions_counted_on=len(counts),
        ticks=round(float(np.mean(tally.ticks)), 1) if any(tally.ticks) and not target else None,
        code_bytes=runtime_bytes(firmware.target, model) if firmware else None,
        model_bytes=len(model.blob),
        ram_bytes=ram_bytes,
        stack_bytes=tally.stack_bytes,
        clock_mhz=target.clock_mhz if target else None,
    )


def compare_under_emulation(
    model: Model, batches: Iterable[Batch], firmware: Firmware, timeout: float = REPLY_TIMEOUT
) -> Validation:
    """Raises DeviceError if the guest faults or hangs, and ModelError if the model does not fit."""
    with emulate(firmware.target, firmware.image) as port:
        device = Device(port, timeout)
        ram_bytes = device.load(model)
        tally = _compare(device, model, batches)
    return _validation(device, model, tally, ram_bytes, firmware)


def compare_on_device(
    model: Model, batches: Iterable[Batch], device: Device, signature: bytes = b""
) -> Validation:
    """The same on a device of one's own, which then returns to its model and its sensor."""
    ram_bytes = device.load(model, signature)
    try:
        return _validation(device, model, _compare(device, model, batches), ram_bytes)
    finally:
        device.session.timeout = min(device.session.timeout, _PARTING_SECONDS)
        with suppress(DeviceError):  # a device with a sensor also returns by itself
            device.set_mode(Mode.SENSOR)
