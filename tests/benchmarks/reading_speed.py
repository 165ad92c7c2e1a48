"""Reading generated files beside pandas, NumPy and soundfile, and what `predict` costs in all."""

import os
import subprocess
import sys
import tempfile
from collections import deque
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

import edgebayes
from edgebayes.cli.prediction_printing import print_predictions
from edgebayes.data import open_recordings, open_table
from measures import HOST_HEADER, Table, best_seconds, compared, duration, held, threads

RATE = 12000
# ru_maxrss would start from the parent's size; VmHWM starts anew.
WITH_PEAK = """
import atexit, sys
from edgebayes.cli import main
status = open('/proc/self/status')
atexit.register(lambda: print(status.read().split('VmHWM:')[1].split()[0], file=sys.stderr))
main()
"""


def mixed_table(rows):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.lognormal(size=(rows, 8)).round(3)).add_prefix("x")
    table["site"] = random.choice(["north", "south", "east", "west"], rows)
    table["label"] = np.where(table.x0 + random.normal(size=rows) > 1.5, "worn", "good")
    return table


def text_table(rows):
    random = np.random.default_rng(0)
    words = np.array(["".join(random.choice(list("aeioulnrst,"), 5)) for _ in range(5000)])
    texts = [" ".join(row) for row in words[random.integers(0, 5000, (rows, 12))].tolist()]
    return pd.DataFrame({"text": texts, "label": random.choice(["spam", "ham"], rows)})


def samples_of(path, **options):
    (recording,) = open_recordings(path, **options)
    deque(recording.blocks(1 << 17), 0)


def reading_rows(folder):
    def by_pandas(path):
        return {"pandas": lambda: pd.read_csv(path)}

    for name, table in [
        ("A table of 300 rows", mixed_table(300)),
        ("A table of 300,000 rows", mixed_table(300_000)),
    ]:
        table.to_csv(path := folder / "table.csv", index=False)
        yield compared(name, lambda: open_table(path).columns, by_pandas(path))

    text_table(200_000).to_csv(texts := folder / "texts.csv", index=False)
    peers = {"pandas": lambda: pd.read_csv(texts).to_numpy()}
    yield compared("200,000 texts, to Python strings", lambda: open_table(texts).columns, peers)

    signal = np.random.default_rng(0).normal(0, 0.1, (60 * RATE, 3))
    timed = np.column_stack([np.arange(len(signal)) / RATE, signal])
    np.savetxt(path := folder / "log.csv", timed, "%.6f", ",", header="time_s,x,y,z", comments="")
    peers = by_pandas(path) | {"numpy.loadtxt": lambda: np.loadtxt(path, delimiter=",", skiprows=1)}
    yield compared("A minute of 3 axes, CSV with times", lambda: samples_of(path), peers)
    np.save(array := folder / "log.npy", np.tile(signal.astype(np.float32), (10, 1)))
    peers = {"numpy.load": lambda: np.load(array)}
    yield compared("Ten minutes, NPY", lambda: samples_of(array, rate=RATE), peers)
    soundfile.write(wav := folder / "log.wav", np.tile(signal, (10, 1)), RATE, "PCM_16")
    peers = {"soundfile": lambda: soundfile.read(wav, dtype="float32")}
    yield compared("Ten minutes, 16-bit WAV", lambda: samples_of(wav), peers)


def run(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)


def write_hours(path, hours):
    """Of noise at 12 kHz: 16-bit WAV or NPY, or CSV of whole numbers."""
    minute = np.random.default_rng(0).normal(0, 3000, 60 * RATE).astype("<i2")
    minutes = round(60 * hours)
    if path.suffix == ".wav":
        with soundfile.SoundFile(path, "w", RATE, 1, "PCM_16") as file:
            deque((file.write(minute) for _ in range(minutes)), 0)
        return
    with path.open("wb") as file:
        if path.suffix == ".npy":
            header = {"descr": "<i2", "fortran_order": False, "shape": (minutes * len(minute),)}
            np.lib.format.write_array_header_1_0(file, header)
            data = minute.tobytes()
        else:
            data = "".join(f"{value}\n" for value in (minute // 100).tolist()).encode()
        deque((file.write(data) for _ in range(minutes)), 0)


def peak_megabytes(model, path, hours):
    write_hours(path, hours)
    done = run("-c", WITH_PEAK, "predict", model, path, "--rate", RATE, "--json")
    path.unlink()
    return int(done.stderr.split()[-1]) * 1024 / 1e6


def printing_rows(folder):
    mixed_table(2000).to_csv(folder / "few.csv", index=False)
    table_model = edgebayes.train(folder / "few.csv").model
    header, _, rows = mixed_table(100_000).to_csv(index=False).partition("\n")
    (folder / "many.csv").write_text(f"{header}\n{rows * 10}")

    def answer():
        return list(edgebayes.predict(table_model, folder / "many.csv").batches)

    def printing(form):
        with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):  # noqa: PTH123
            print_predictions(answers, form)

    answers = answer()
    answering, *forms = best_seconds(answer, lambda: printing("text"), lambda: printing("json"))
    for form, seconds in zip(("text", "JSON"), forms, strict=True):
        beside = ["reading and scoring them", duration(answering)]
        ratio = held(seconds / answering, "{:.1f}x", at_most=1)
        yield [f"Printing a million answers as {form}", duration(seconds), *beside, ratio]


def tables():
    with tempfile.TemporaryDirectory() as name, threads(1):
        folder = Path(name)
        yield Table("reading", HOST_HEADER, list(reading_rows(folder)))
        yield Table(
            "predicting",
            ["Case", "Time", "Beside", "Its time", "Ratio"],
            list(printing_rows(folder)),
        )
        recordings = edgebayes.simulate(folder / "simulated", seconds=1.5)
        edgebayes.train(recordings, folder / "bands.ebb")
        rows = []
        for suffix in ("wav", "npy", "csv"):
            one, ten = (
                peak_megabytes(folder / "bands.ebb", folder / f"long.{suffix}", hours)
                for hours in (1, 10)
            )
            rows.append([suffix.upper(), f"{one:.0f} MB", held(ten, "{:.0f} MB", at_most=200)])
        yield Table("long-recordings", ["Format", "One hour", "Ten hours"], rows)
