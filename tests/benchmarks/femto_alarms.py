"""When the gateway first alarms in each run to failure, after learning from its first 15%.

python tests/benchmarks/femto_alarms.py DATA [UNBROKEN_SECONDS]
"""

import csv
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

sys.path.insert(0, str(Path(__file__).parents[1]))

import edgebayes
from edgebayes_runtime import Model
from gateways import events, watch

LEARNT, EARLY = 0.15, 0.20


class Run(NamedTuple):
    name: str
    snapshots: int
    first_alarm: int | None  # a snapshot, from 0
    left_s: float | None

    @property
    def is_in_time(self):
        """An alarm in the last snapshot comes with the failure, not before it."""
        return bool(self.left_s)

    @property
    def is_early(self):
        return self.first_alarm is not None and self.first_alarm < EARLY * self.snapshots


def follow(name, rows, folder, scratch, unbroken_seconds):
    learnt = round(LEARNT * len(rows))
    with (scratch / "manifest.csv").open("w", newline="") as file:
        listed = [(folder / row["file"], row["rpm"]) for row in rows[:learnt]]
        csv.writer(file).writerows([("file", "rpm"), *listed])
    edgebayes.train(scratch / "manifest.csv", scratch / "healthy.ebb")
    snapshots = [soundfile.read(folder / row["file"], dtype="float32")[0] for row in rows]
    options = ["--rpm", rows[0]["rpm"], "--changes"]
    if unbroken_seconds:  # repeated in whole windows, so that none spans a seam
        model = Model.load(scratch / "healthy.ebb")
        wanted = unbroken_seconds * model.sample_rate // model.window * model.window
        whole = len(snapshots[0]) // model.window * model.window
        snapshots = [np.resize(snapshot[:whole], wanted) for snapshot in snapshots]
        options += ["--snapshot", 0]
    length = len(snapshots[0])
    lines = watch(np.concatenate(snapshots), scratch / "healthy.ebb", *options)
    at = next(((line["sample"] - 1) // length for line in events(lines, "alarm")), None)
    return Run(name, len(rows), at, None if at is None else float(rows[at]["rul_s"]))


def runs(data, unbroken_seconds=0):
    """As the bursts that they are, or as one signal in which each snapshot lasts that long."""
    folder, groups = Path(data).resolve() / "vibration/femto", defaultdict(list)
    for row in csv.DictReader((folder / "manifest.csv").read_text().splitlines()):
        groups[row["group"]].append(row)
    with tempfile.TemporaryDirectory() as scratch:
        return [
            follow(name, rows, folder, Path(scratch), unbroken_seconds)
            for name, rows in groups.items()
        ]


if __name__ == "__main__":
    found = runs(sys.argv[1], *map(int, sys.argv[2:]))
    print("| Bearing | First alarm, % of the run | Minutes left |\n|---|---|---|")
    for run in found:
        share = (
            "none" if run.left_s is None else f"{100 * (run.first_alarm + 1) / run.snapshots:.1f}"
        )
        print(f"| {run.name} | {share} | {'' if run.left_s is None else round(run.left_s / 60)} |")
    in_time, early = sum(run.is_in_time for run in found), sum(run.is_early for run in found)
    print(f"{in_time} before the end, {early} within 5% of the baseline")
