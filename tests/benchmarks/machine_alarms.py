"""Alarms on machines that nothing was fitted to: simulated ones, and the public rigs.

python tests/benchmarks/machine_alarms.py DATA
"""

import csv
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile

sys.path.insert(0, str(Path(__file__).parents[1]))

import edgebayes
from edgebayes.playback import play
from edgebayes.vibration.bearings import CATALOGUE
from edgebayes.vibration.machine import random_machine
from gateways import RATE, raised, watch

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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model.ebb")
        trials = {name: recorded(Path(sys.argv[1], "vibration", name), model) for name in ORDERS}
        for name, trial in (trials | {"simulated": simulated(model)}).items():
            for (label, alarms), count in sorted(Counter((a, tuple(b)) for a, b in trial).items()):
                print(f"{name}, {label}: {count} with {' then '.join(alarms) or 'no alarm'}")
