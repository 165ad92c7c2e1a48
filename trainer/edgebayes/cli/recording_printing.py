"""The results of work on recordings, as text."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .printing import HELD_OUT, percent, shown, table

if TYPE_CHECKING:
    from ..vibration.bearing_model import BearingTraining
    from ..vibration.life import LifeFigures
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


def _hours(seconds: float | None) -> str:
    return "-" if seconds is None else f"{seconds / 3600:.3g} h"


def _life_table(figures: dict[str, LifeFigures]) -> None:
    rows = [
        (name, _hours(one.error_s), _hours(one.last_tenth_error_s), percent(one.covered))
        for name, one in figures.items()
    ]
    table([("", "mean error", "in the last tenth", "within the 80% interval"), *rows], "<>")


def life_figures(figures: LifeFigures) -> None:
    _life_table({f"{figures.specimens} specimens": figures})


def _life(training: RecordingTraining) -> None:
    print("It gives the median of the remaining life, and an 80% interval.")
    if training.life:
        print(f"On {training.life['this model'].specimens} specimens, each left out in turn:")
        _life_table(training.life)
    else:
        print("With one specimen nothing can be held out: name them in a `group` column.")


def _baseline(training: RecordingTraining, points: Sequence[tuple[float, float, int]]) -> None:
    (only,) = training.classes
    print(
        f"One class, {shown(only.label)}: the model answers `unfamiliar` when the machine changes."
    )
    print(f"Learnt {only.regimes} regimes from {only.windows} windows.", end=" ")
    print(f"Of held-out windows, {percent(training.unfamiliar)} were unfamiliar.")
    speeds = sorted({(round(low), round(high)) for low, high, _ in points if high})
    if speeds:
        ranges = (f"{low}" if low == high else f"{low}-{high}" for low, high in speeds)
        print(f"Speeds: {', '.join(ranges)} rpm. Any other is reported as `new_speed`.")
    else:
        print("No speed was given, so another speed will look like a change: see --rpm.")


def _classes(training: RecordingTraining) -> None:
    rows = [
        (
            c.label,
            c.recordings or "-",
            c.windows,
            c.regimes,
            percent(c.recall),
            HELD_OUT[c.held_out_by],
        )
        for c in training.classes
    ]
    table([("class", "recordings", "windows", "regimes", "right", "held out"), *rows], "<>>>><")
    if training.noise_regimes:
        print(f"Of each class's regimes, {training.noise_regimes} are for added noise.")
    if training.feature_groups:
        print(f"Feature groups: {', '.join(training.feature_groups)}.")
    if training.accuracy is not None:
        print(
            f"Held-out accuracy: {percent(training.accuracy)} of windows; "
            f"{percent(training.unfamiliar)} were unfamiliar."
        )
    if untested := [shown(one.label) for one in training.classes if one.held_out_by != "group"]:
        print(f"Never tested on another specimen: {', '.join(untested)}.")
        print("Expect less on another bearing; a manifest's `group` column names the specimens.")
    if training.unlimited_accuracy is not None:
        print(
            f"To fit the budget: about {training.bins} bins, {training.features_kept} of "
            f"{training.model.feature_count} features. With no budget the accuracy is "
            f"{percent(training.unlimited_accuracy)}."
        )


def recording_training(training: RecordingTraining, output: Path, budget: int) -> None:
    from edgebayes_runtime.blob.front_ends import Baseline, Life

    model, front_end = training.model, training.model.contents.front_end
    assert front_end is not None
    classes = f", {len(training.classes)} classes" * (len(training.classes) > 1)
    print(f"Wrote {output}: {len(model.blob):,} of {budget:,} bytes{classes}.")
    print(f"Input: {front_end.summary}.")
    if isinstance(front_end, Life):
        _life(training)
    elif isinstance(front_end, Baseline):
        _baseline(training, front_end.points)
    else:
        _classes(training)
