"""When the gateway first alarms in each run to failure, after learning from its first 15%."""

import csv
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

import edgebayes
from edgebayes_runtime import Model
from gateways import events, watch
from measures import Table

LEARNT, EARLY = 0.15, 0.20
UNBROKEN_SECONDS = 10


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
    def cell(self):
        if self.first_alarm is None:
            return "none"
        return f"{(self.first_alarm + 1) / self.snapshots:.1%}, {self.left_s / 60:.0f} min"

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


def tables(data):
    ways = [runs(data), runs(data, UNBROKEN_SECONDS)]
    rows = [[same[0].name, *(run.cell for run in same)] for same in zip(*ways, strict=True)]
    rows += [
        ["Before the last snapshot", *(sum(run.is_in_time for run in way) for way in ways)],
        ["Within 5% of the baseline", *(sum(run.is_early for run in way) for way in ways)],
    ]
    header = ["First alarm: share of the run, time left", "As bursts", "As an unbroken signal"]
    yield Table("femto-alarms", header, rows)
