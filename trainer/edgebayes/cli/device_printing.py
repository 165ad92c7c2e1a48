"""The results of work with devices, as text."""

from __future__ import annotations

import re
import sys
from typing import TYPE_CHECKING

from .printing import shown, table

if TYPE_CHECKING:
    from edgebayes_runtime.device.comparison import Validation
    from edgebayes_runtime.device.identity import HeldModel, Identity

    from ..embedding import Sdk
    from ..flashing import Flashing, Status
    from ..recorder import Recorded


def _costs(result: Validation) -> list[tuple[str, str]]:
    from edgebayes_runtime.device.comparison import ASSUMED_CYCLES_PER_INSTRUCTION

    if result.ticks is not None:
        return [("Ticks", f"{result.ticks:,.0f} mean, of the board's own counter")]
    if result.instructions is None:
        return []
    counted = result.instructions_counted_on
    basis = "emulated" + (f", on the first {counted}" if counted < result.compared else "")
    return [
        (
            "Instructions",
            f"{result.instructions:,.0f} mean, {result.worst_instructions:,} worst ({basis})",
        ),
        (
            "Time",
            f"{result.estimated_ms:.3g} ms at {result.clock_mhz:g} MHz (an estimate, assuming "
            f"{ASSUMED_CYCLES_PER_INSTRUCTION:g} cycles per instruction)",
        ),
    ]


def validation(result: Validation) -> None:
    verdict = "FAILED" if result.mismatches else "Passed"
    print(
        f"{verdict}: {result.compared:,} compared, {result.mismatches:,} mismatches, on "
        f"{'an emulated ' * result.is_emulated}{shown(result.target)} "
        f"({shown(result.vector_path)} path)."
    )
    if result.first_mismatch:
        print(f"The first: {shown(result.first_mismatch)}")
    labels = [f"{label or '(bad input)'} {count:,}" for label, count in result.labels.items()]
    runtime = f"{result.code_bytes:,} bytes of runtime + " if result.code_bytes else ""
    rows = [
        ("Labels", ", ".join(labels[:6]) + ", ..." * (len(labels) > 6)),
        *_costs(result),
        ("Flash", f"{runtime}{result.model_bytes:,} {'' if runtime else 'bytes '}of model"),
        ("RAM", f"{result.ram_bytes:,} bytes + {result.stack_bytes:,} of stack"),
    ]
    table(rows, "<")


def _held(model: HeldModel | None) -> str:
    if model is None:
        return "none"
    origin = f"update {model.generation}" if model.generation else "built in, or on trial"
    return f"{model.checksum} ({model.size_bytes:,} bytes, {origin})"


def flashing(result: Flashing) -> None:
    device = result.device
    runs = "now runs" if result.changed else "already runs"
    print(f"{shown(device.board)} {runs} model {_held(device.running)}.")
    if result.changed and device.previous:
        print(f"`edgebayes rollback` returns it to {_held(device.previous)}.")
    if result.retries:
        print(f"Requests sent again, after noise or silence: {result.retries:,}.")


def rollback(device: Identity) -> None:
    print(f"{shown(device.board)} is back on model {_held(device.running)}.")


def status(result: Status) -> None:
    device, counted, sensor = result.device, result.counters, result.device.sensor
    rows = [
        ("Board", f"{device.board}{', emulated' * device.is_emulated} ({device.vector_path} path)"),
        ("Room", f"{device.store_bytes:,} bytes a model, {device.memory_bytes:,} of RAM"),
        ("Sensor", f"{sensor.axes} x {sensor.rate:,} Hz" if sensor else "none"),
        ("Model", _held(device.running)),
        ("Previous", _held(device.previous)),
        (
            "Predictions",
            f"{counted.predictions:,}: {counted.ok:,} ok, {counted.unfamiliar:,} unfamiliar, "
            f"{counted.bad_input:,} bad input",
        ),
        ("Lost samples", f"{counted.lost_samples:,}"),
        ("Frames", f"{counted.bad_frames:,} bad, {counted.repeated_requests:,} repeated"),
        ("Updates", f"{counted.updates:,} made, {counted.refused_updates:,} refused"),
    ]
    table(rows, "<")


def recording(result: Recorded) -> None:
    others = len(result.files) - 1
    print(
        f"Saved {result.instants / result.rate:.3g} s ({result.instants:,} instants of "
        f"{result.axes} {'axis' if result.axes == 1 else 'axes'} at {result.rate:,} Hz) in "
        f"{shown(result.files[0])}{f' and {others} more' if others else ''}."
    )
    if result.manifest:
        print(f"It is listed in {shown(result.manifest)}, which `edgebayes train` takes.")


def recording_faults(result: Recorded) -> None:
    notices = {
        f"The recording ended early: {result.cut_short}.": result.cut_short,
        f"Lost samples: {result.lost:,}. No file spans a gap. If the line is too slow for the "
        "sensor, raise its baud rate.": result.lost,
        f"Left out {result.discarded:,} samples between gaps, too few to train on.": (
            result.discarded
        ),
        f"The rate is given as {result.rate:,} Hz, but samples came at {result.measured_rate} Hz: "
        "correct it and record again.": result.rate_is_off,
        "The recording was too short to check its rate.": result.measured_rate is None,
    }
    for notice in filter(notices.get, notices):
        print(notice, file=sys.stderr)


def sdk(result: Sdk) -> None:
    model = [file for file in result.files if re.fullmatch(r"(?!edgebayes)\w+\.[ch]", file)]
    rows = [
        ("edgebayes.h, edgebayes.c", "the runtime"),
        (", ".join(model), "the model, and its constants"),
        ("edgebayes_self_test.*", "eb_self_test(): run it once on your board"),
        ("edgebayes_store.*", "optional: models in flash, safe from power cuts"),
        ("edgebayes_protocol.*", "optional: serves `flash`, `validate` and `record`"),
        ("edgebayes_monitor.*", "optional: alarms, and a baseline learnt on the device"),
        ("CMakeLists.txt, examples/", "the target `edgebayes`, and programs to start from"),
        ("firmware/" * bool(result.image), f"the example firmware, built as {result.image}"),
        ("edgebayes-gateway" * bool(result.gateway), "watches a machine: see its --help"),
        ("gateway/" * bool(result.gateway), "its sources, systemd unit and example settings"),
    ]
    print(f"Wrote to {shown(result.folder)}:")
    table([row for row in rows if row[0]], "<")
