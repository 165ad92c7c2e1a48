"""The `simulate` command: recordings of one simulated machine, with sound and damaged bearings."""

import csv
import os
from pathlib import Path

import numpy as np

from edgebayes_runtime import Array, InputError
from edgebayes_runtime.files import replacing

from ..data.folder import data_files
from ..progress import track
from ..wav_writing import write_wav
from .bearings import CATALOGUE
from .machine import Machine

CLASSES = ("normal", "inner_race", "outer_race", "ball")
ROTOR_CLASSES = ("normal", "imbalance", "misalignment")
_DESIGN = 0  # seeds the machine, which is the same for every --seed
_ROLLING_NOISE_G = 0.03
_DEFECT_DB = (6, 10)
_SIMULATED_RATES = (12000, 48000)
_SPECIMENS = 3
_LOADS = (0.7, 1.0, 1.3)
_MAX_SECONDS = 600


def bearing_signal(
    label: str, seconds: float, rate: int, rpm: float, load: float, specimen: int, seed: int
) -> Array:
    """Acceleration in g, with a 6205. `specimen` fixes the severity of its defect."""
    import soxr

    kind, own_rate = (*CLASSES, *ROTOR_CLASSES).index(label), int(np.clip(rate, *_SIMULATED_RATES))
    random = np.random.default_rng([seed, kind, specimen, round(1000 * load)])
    speeds = np.full(round(seconds * own_rate), rpm)
    machine = Machine(np.random.default_rng(_DESIGN), random, own_rate, speeds, CATALOGUE["6205"])
    sound = machine.healthy()
    if label != "normal":
        machine.design = np.random.default_rng([_DESIGN, kind])  # each place rings in its own way
        severity_db = np.random.default_rng([seed, kind, specimen]).uniform(*_DEFECT_DB)
        sound += load * 10 ** (severity_db / 20) * machine.defect(label)
    return np.asarray(soxr.resample(_ROLLING_NOISE_G * sound, own_rate, rate), np.float32)


def simulate(
    folder: str | os.PathLike[str],
    *,
    rate: int = 12000,
    seconds: float = 4.0,
    rpm: float = 1800.0,
    seed: int = 0,
    rotor: bool = False,
) -> Path:
    """Writes a sub-folder of WAV files per class, and a manifest, whose path is returned."""
    if not (100 <= rate <= 192000 and 0.1 <= seconds <= _MAX_SECONDS and 60 <= rpm <= 20000):
        raise InputError(
            f"simulate takes 100 to 192000 Hz, 0.1 to {_MAX_SECONDS} s and 60 to 20000 rpm"
        )
    if seed < 0:
        raise InputError("--seed cannot be negative")
    root = Path(folder)
    manifest = root / "manifest.csv"
    labels = ROTOR_CLASSES if rotor else CLASSES
    runs = [(label, n, load) for label in labels for n in range(_SPECIMENS) for load in _LOADS]
    if manifest.exists() and b"/simulated_" not in manifest.read_bytes():
        raise InputError(f"{manifest} lists other recordings; choose another folder")
    for path, _ in data_files(root):  # a manifest would hide them from every command
        if path.name != manifest.name and not path.name.startswith("simulated_"):
            raise InputError(f"{root} holds other data, such as {path.name}; choose another folder")
    rows: list[tuple[object, ...]] = [("file", "label", "group", "rpm", "load")]
    for label, specimen, load in track(runs, "Simulating", len(runs)):
        speed = rpm * (1.02 - 0.02 * load)  # an induction motor slows under load
        name = f"{label}/simulated_{specimen + 1}_load{round(100 * load)}.wav"
        (root / label).mkdir(parents=True, exist_ok=True)
        signal = bearing_signal(label, seconds, rate, speed, load, specimen, seed)
        write_wav(root / name, signal, rate)
        rows.append((name, label, f"{label}_{specimen + 1}", round(speed), load))
    with replacing(manifest) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return manifest
