"""Alarms on machines that nothing was fitted to: simulated ones, and the public rigs."""

import csv
import tempfile
from pathlib import Path

import numpy as np
import soundfile

import edgebayes
from edgebayes.playback import play
from edgebayes.vibration.bearings import CATALOGUE
from edgebayes.vibration.machine import random_machine
from gateways import RATE, raised, watch
from measures import Table

MACHINES, SECONDS = 100, 60
ORDERS = {
    "cwru": "3.585,5.415,2.357,0.398",
    "mfpt": "3.245,4.755,2.555,0.406",
    "hit_mfs": "3.585,5.415,2.357,0.398",
    "adi_mems": "3.048,4.95,1.992,0.381",
}


def simulated(model):
    """Healthy, and with a speed that counts as live."""
    edgebayes.bearing(model, bearing="6205", rate=RATE)
    for seed in range(MACHINES):
        random = np.random.default_rng([7, seed])
        rpm = random.uniform(900, 3000)
        speeds = np.full(SECONDS * RATE, rpm)
        samples = random_machine(random, RATE, speeds, CATALOGUE["6205"], "normal")
        yield "normal", raised(watch(samples, model, "--rpm", rpm, "--always-on"))


def recorded(folder, model):
    """Each recording is repeated for a minute, from a new start with no baseline."""
    rows = list(csv.DictReader((folder / "manifest.csv").read_text().splitlines()))
    rate = min(soundfile.info(folder / row["file"]).samplerate for row in rows)
    edgebayes.bearing(model, orders=ORDERS[folder.name], rate=rate)
    for row in rows:
        samples = np.concatenate(list(play(folder / row["file"], rate=rate)))[:, 0]
        yield (
            row["label"],
            raised(watch(np.resize(samples, SECONDS * rate), model, "--rpm", row["rpm"])),
        )


def summed_up(trial):
    runs = list(trial)
    races = [(label, alarms) for label, alarms in runs if label.endswith("_race")]
    balls = [alarms for label, alarms in runs if label == "ball"]
    sound = [alarms for label, alarms in runs if label != "ball" and not label.endswith("_race")]
    named, missed = sum(one in alarms for one, alarms in races), sum(not one for _, one in races)
    return [
        f"{named}, {len(races) - named - missed}, {missed}" if races else "",
        f"{sum('ball' in alarms for alarms in balls)} of {len(balls)}" if balls else "",
        f"{sum(map(bool, sound))} of {len(sound)}" if sound else "",
    ]


def tables(data):
    header = ["Rig", "Race faults: named, misnamed, missed", "Ball faults found"]
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model.ebb")
        trials = {name: recorded(Path(data, "vibration", name), model) for name in ORDERS}
        trials["simulated, with `--always-on`"] = simulated(model)
        rows = [[name, *summed_up(trial)] for name, trial in trials.items()]
    yield Table("machine-alarms", [*header, "Alarms on sound bearings"], rows)
