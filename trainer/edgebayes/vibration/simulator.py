"""Simulated recordings of one machine with healthy and damaged 6205 bearings.

A defect strikes each time a ball passes it, a little irregularly since balls slip, and harder
inside the load zone. Each strike rings the machine's resonances, by a path that depends on where
the defect is. Under that lie the shaft's harmonics, broadband noise and the sensor's own.
"""

import csv
import os
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import lfilter

from edgebayes_runtime import Array, InputError
from edgebayes_runtime.files import replacing

from ..progress import track

CLASSES = ("normal", "inner_race", "outer_race", "ball")
# Per defect: strikes per revolution, and its own turns through the load zone per revolution.
_DEFECTS = {"outer_race": (3.585, 0.0), "inner_race": (5.415, 1.0), "ball": (2 * 2.357, 0.398)}
_RESONANCES_HZ = np.array([620.0, 1450.0, 2700.0, 3500.0, 4400.0])
_DAMPING = 0.04
_PATHS = {
    "outer_race": np.array([0.2, 0.3, 0.7, 1.0, 0.2]),
    "inner_race": np.array([0.5, 0.8, 1.0, 0.3, 0.1]),
    "ball": np.array([0.1, 0.1, 0.3, 0.4, 1.0]),
}
_SLIP = 0.01
_SIMULATED_RATE = 48000
_SPECIMENS = 3
_LOADS = (0.7, 1.0, 1.3)
_MAX_SECONDS = 600


def _ring(excitation: Array, weights: Array) -> Array:
    """The acceleration of damped modes, each ringing at amplitude `weight` after a unit strike."""
    response = np.zeros_like(excitation)
    for frequency, weight in zip(_RESONANCES_HZ, weights, strict=True):
        angle = 2 * np.pi * frequency / _SIMULATED_RATE
        decay = np.exp(-_DAMPING * angle)
        poles = [1, -2 * decay * np.cos(angle), decay**2]
        response += weight * lfilter([0.5, 0, -0.5], poles, excitation)
    return response


def _strikes(defect: str, turns: Array, random: np.random.Generator) -> Array:
    per_turn, load_zone_rate = _DEFECTS[defect]
    gaps = random.normal(1, _SLIP, int(turns[-1] * per_turn * 1.1) + 2) / per_turn
    at = np.cumsum(gaps) - random.uniform() / per_turn
    at = at[(at > 0) & (at < turns[-1])]
    # Stribeck's load distribution for balls, over a zone of about 200 degrees, and some preload.
    in_zone = np.maximum(1 - (1 - np.cos(2 * np.pi * load_zone_rate * at)) / 1.2, 0) ** 1.5
    excitation = np.zeros_like(turns)
    excitation[np.searchsorted(turns, at)] = (0.15 + in_zone) * random.lognormal(0, 0.15, len(at))
    return excitation


def bearing_signal(
    label: str, seconds: float, rate: int, rpm: float, load: float, specimen: int, seed: int
) -> Array:
    """Acceleration in g. `specimen` fixes the bearing's severity and mounting."""
    import soxr

    bearing = np.random.default_rng([seed, CLASSES.index(label), specimen])
    random = np.random.default_rng([seed, CLASSES.index(label), specimen, round(1000 * load)])
    time = np.arange(round(seconds * _SIMULATED_RATE)) / _SIMULATED_RATE
    wander = 1 + 0.001 * np.sin(2 * np.pi * (0.3 * time + random.uniform()))
    turns = np.cumsum(wander) * rpm / 60 / _SIMULATED_RATE

    signal = 0.01 * random.normal(size=len(time))
    signal += _ring(0.004 * load * random.normal(size=len(time)), bearing.lognormal(0, 0.15, 5))
    for harmonic in range(1, 6):
        amplitude = 0.04 * (rpm / 1800) ** 2 / harmonic**1.5 * bearing.lognormal(0, 0.2)
        signal += amplitude * np.sin(2 * np.pi * (harmonic * turns + random.uniform()))
    if label != "normal":
        path = _PATHS[label] * bearing.lognormal(0, 0.2, 5) * bearing.uniform(0.5, 1.0) * load
        signal += _ring(_strikes(label, turns, random), path)
    return np.asarray(soxr.resample(signal, _SIMULATED_RATE, rate), np.float32)


def simulate(
    folder: str | os.PathLike[str],
    *,
    rate: int = 12000,
    seconds: float = 4.0,
    rpm: float = 1800.0,
    seed: int = 0,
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
    runs = [(label, n, load) for label in CLASSES for n in range(_SPECIMENS) for load in _LOADS]
    if manifest.exists() and b"/simulated_" not in manifest.read_bytes():
        raise InputError(f"{manifest} lists other recordings; choose another folder")
    rows: list[tuple[object, ...]] = [("file", "label", "group", "rpm", "load")]
    for label, specimen, load in track(runs, "Simulating", len(runs)):
        speed = rpm * (1.02 - 0.02 * load)  # an induction motor slows under load
        name = f"{label}/simulated_{specimen + 1}_load{round(100 * load)}.wav"
        (root / label).mkdir(parents=True, exist_ok=True)
        signal = bearing_signal(label, seconds, rate, speed, load, specimen, seed)
        with replacing(root / name) as draft:
            soundfile.write(draft, signal, rate, "FLOAT")
        rows.append((name, label, f"{label}_{specimen + 1}", round(speed), load))
    with replacing(manifest) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return manifest
