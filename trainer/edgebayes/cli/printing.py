"""Results as text for people, or as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from edgebayes_runtime.blob import Bands
    from edgebayes_runtime.device.comparison import Validation

    from ..evaluation import Evaluation
    from ..inspection import Inspection
    from ..prediction import Prediction
    from ..vibration.training import RecordingTraining

_HELD_OUT = {
    "group": "by group",
    "recording": "by recording",
    "time": "by stretches of time",
    "none": "not at all",
}
_WIDEST_MATRIX = 16


def as_json(result: Any, **extra: Any) -> None:
    values = {field.name: getattr(result, field.name) for field in fields(result)}
    print(json.dumps(values | extra, default=asdict))


def shown(value: object) -> str:
    """Users' text, with no character that would move the cursor or start a new line."""
    text = str(value)
    return text if text.isprintable() else repr(text)[1:-1]


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}%"


def table(rows: Sequence[Sequence[object]], alignment: str) -> None:
    """`alignment` has < or > per column; its last one repeats."""
    from rich.cells import cell_len

    cells = [list(map(shown, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    sides = alignment.ljust(len(widths), alignment[-1])
    for row in cells:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        parts = zip(row, gaps, sides, strict=False)
        line = "  ".join(cell + gap if side == "<" else gap + cell for cell, gap, side in parts)
        print("  " + line.rstrip())


def front_end(bands: Bands) -> str:
    kind = "energy shares" if bands.shares else "energies"
    return (
        f"{bands.axes} {'axis' if bands.axes == 1 else 'axes'} at {bands.sample_rate} Hz, windows "
        f"of {bands.window} samples ({bands.window / bands.sample_rate:.3g} s), "
        + ", ".join([f"{len(bands.edges_hz)} band {kind}", *bands.statistics])
    )


def recording_training(training: RecordingTraining, output: Path, budget: int) -> None:
    model, bands = training.model, training.model.contents.bands
    assert bands is not None
    print(f"Wrote {output}: {len(model.blob):,} of {budget:,} bytes, {len(model.classes)} classes.")
    print(f"Input: {front_end(bands)}.")
    rows = [
        (c.label, c.recordings, c.windows, c.regimes, percent(c.recall), _HELD_OUT[c.held_out_by])
        for c in training.classes
    ]
    table([("class", "recordings", "windows", "regimes", "right", "held out"), *rows], "<>>>><")
    if training.accuracy is not None:
        print(
            f"Held-out accuracy: {percent(training.accuracy)} of windows; "
            f"{percent(training.unfamiliar)} were unfamiliar."
        )
    elif len(model.classes) == 1:
        print("With one class there is no accuracy: the model can only say `unfamiliar`.")
    if untested := [shown(one.label) for one in training.classes if one.held_out_by != "group"]:
        print(f"Never tested on another specimen: {', '.join(untested)}.")
        print("Expect less on another bearing; a manifest's `group` column names the specimens.")
    if training.unlimited_accuracy is not None:
        print(
            f"To fit the budget: about {training.bins} bins, {training.features_kept} of "
            f"{model.feature_count} features. With no budget the accuracy is "
            f"{percent(training.unlimited_accuracy)}."
        )


def predictions(answers: Iterable[Prediction], as_lines_of_json: bool) -> None:
    for count, answer in enumerate(answers):
        if as_lines_of_json:
            line = answer._asdict()
            line["window"] = line.pop("index_in_source")
            print(json.dumps(line))
            continue
        if count == 0:
            print("source\tstart_s\tlabel\tprobability\tstatus")
        label = "-" if answer.label is None else shown(answer.label)
        status = answer.status + (f" ({answer.reason})" if answer.reason else "")
        place = f"{shown(answer.source)}\t{answer.start_s:.3f}"
        print(f"{place}\t{label}\t{answer.probability:.3f}\t{status}")


def evaluation(result: Evaluation) -> None:
    print(
        f"Accuracy: {percent(result.accuracy)} of {result.count:,} "
        f"({result.unfamiliar:,} unfamiliar, {result.bad_input:,} bad input)."
    )
    rows = [
        (one.label, one.support, *map(percent, (one.precision, one.recall, one.f1)))
        for one in result.classes
    ]
    mean = ("mean", "", *map(percent, (result.precision, result.recall, result.f1)))
    table([("class", "count", "precision", "recall", "F1"), *rows, mean], "<>")
    labels = [one.label for one in result.classes]
    answers = [*labels, "bad input"][: len(labels) + (result.bad_input > 0)]
    if len(labels) <= _WIDEST_MATRIX:
        print("Confusion matrix, a row per true class:")
        matrix = zip(labels, result.confusion, strict=True)
        table([("", *answers), *((label, *row[: len(answers)]) for label, row in matrix)], "<>")
        return
    print("Commonest confusions (--json has the whole matrix):")
    errors = [
        (count, labels[true], answers[given])
        for true, row in enumerate(result.confusion)
        for given, count in enumerate(row)
        if count and given != true
    ]
    table([("count", "true", "predicted"), *sorted(errors, reverse=True)[:_WIDEST_MATRIX]], "><")


def inspection(result: Inspection) -> None:
    sections = ", ".join(f"{shown(tag)} {size:,}" for tag, size in result.sections)
    print(f"Size: {result.size_bytes:,} bytes ({sections}). RAM: {result.ram_bytes:,} bytes.")
    if result.front_end:
        print(f"Input: {front_end(result.front_end)}.")
    print(f"Features scored: {len(result.features)}.")
    table([("class", "regimes"), *zip(result.classes, result.regimes, strict=True)], "<>")
    if isinstance(accuracy := result.training.get("accuracy"), float):
        how = ", ".join(_HELD_OUT.get(way, "") for way in result.training.get("held_out_by", []))
        print(f"Held-out accuracy in training: {percent(accuracy)} ({how}).")


def validation(result: Validation) -> None:
    from edgebayes_runtime.device.comparison import ASSUMED_CYCLES_PER_INSTRUCTION

    verdict = "FAILED" if result.mismatches else "Passed"
    print(
        f"{verdict}: {result.compared:,} compared, {result.mismatches:,} mismatches, on an "
        f"emulated {result.target} ({result.vector_path} path)."
    )
    if result.first_mismatch:
        print(f"The first: {shown(result.first_mismatch)}")
    counted = result.instructions_counted_on
    basis = "emulated" + (f", on the first {counted}" if counted < result.compared else "")
    rows = [
        (
            "Instructions",
            f"{result.instructions:,.0f} mean, {result.worst_instructions:,} worst ({basis})",
        ),
        (
            "Time",
            f"{result.estimated_ms:.3g} ms at {result.clock_mhz:g} MHz (an estimate, assuming "
            f"{ASSUMED_CYCLES_PER_INSTRUCTION:g} cycles per instruction)",
        ),
        ("Flash", f"{result.code_bytes:,} bytes of runtime + {result.model_bytes:,} of model"),
        ("RAM", f"{result.ram_bytes:,} bytes + {result.stack_bytes:,} of stack"),
    ]
    table(rows, "<")
