"""What the drift counters add to each answer, in emulated instructions, on simulated data."""

import tempfile
from pathlib import Path

import numpy as np

import edgebayes
from boards import counted_under_emulation
from edgebayes_runtime import ModelError
from edgebayes_runtime.device.targets import TARGETS
from measures import Table, held

BOARDS = [name for name, target in TARGETS.items() if target.bare_metal]


def cases(folder):
    recordings = edgebayes.simulate(folder / "simulated", seconds=2.5)
    for window in (256, 1024, 2048):
        yield (
            f"bands, window of {window:,}",
            edgebayes.train(recordings, window=window).model,
            recordings,
        )
    yield "fault orders", edgebayes.train(recordings, bearing=["6205"]).model, recordings
    random = np.random.default_rng(0)
    labels = random.integers(0, 4, 2000)
    rows = np.column_stack([random.normal(labels[:, None], 2, (2000, 32)), labels])
    header = ",".join([*(f"x{column}" for column in range(32)), "label"])
    np.savetxt(folder / "rows.csv", rows, "%.4g", ",", header=header, comments="")
    yield "a row of 32 numbers", edgebayes.train(folder / "rows.csv").model, folder / "rows.csv"


def added(model, data, board):
    try:
        plain, counting = (
            counted_under_emulation(model, data, board, counted, 24)[1] for counted in (False, True)
        )
    except ModelError:
        return "does not fit"
    share = held(counting / plain - 1, "{:.1%}", at_most=0.1 if model.sample_rate else None)
    return f"{counting - plain:,.0f} on {plain:,.0f}: {share}" if "*" not in share else share


def tables():
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, model, data in cases(Path(scratch)):
            model = model if model.contents.reference else edgebayes.reference(model, data)
            rows.append([name, *(added(model, data, board) for board in BOARDS)])
    yield Table("counting", ["Model", *BOARDS], rows)
