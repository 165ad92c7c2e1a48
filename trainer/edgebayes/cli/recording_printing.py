"""The results of work on recordings, as text."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from .printing import HELD_OUT, percent, shown, table

if TYPE_CHECKING:
    from ..vibration.bearing_model import BearingTraining
    from ..vibration.training import RecordingTraining


def bearing_training(training: BearingTraining, output: Path) -> None:
    model, orders = training.model, training.model.contents.front_end
    assert orders is not None
    print(f"Wrote {output}: {len(model.blob):,} bytes; classes {', '.join(model.classes)}.")
    print(f"Input: {orders.summary}.")
    print(f"Trained on {training.machines:,} simulated machines, and on no recording.")
    print("It finds real race faults. Real ball faults mostly read as normal, and cage faults")
    print(
        "are tested on simulation only. State the speed within 3%: --rpm, or eb_stream_set_speed."
    )


def recording_training(training: RecordingTraining, output: Path, budget: int) -> None:
    model, bands = training.model, training.model.contents.front_end
    assert bands is not None
    print(f"Wrote {output}: {len(model.blob):,} of {budget:,} bytes, {len(model.classes)} classes.")
    print(f"Input: {bands.summary}.")
    rows = [
        (c.label, c.recordings, c.windows, c.regimes, percent(c.recall), HELD_OUT[c.held_out_by])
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
