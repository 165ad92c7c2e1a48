"""Emulated instructions per answer beside CMSIS-DSP and emlearn, as Markdown."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import peers
from cycles import estimate_cycles
from sklearn.datasets import load_digits
from sklearn.naive_bayes import GaussianNB

import edgebayes
from edgebayes_runtime import Model, blob
from edgebayes_runtime.blob.front_ends import Bands
from edgebayes_runtime.device.batch import Batch
from edgebayes_runtime.device.commands import Device
from edgebayes_runtime.device.comparison import compare_under_emulation
from edgebayes_runtime.device.emulator import emulate
from edgebayes_runtime.device.firmware import build_firmware
from edgebayes_runtime.device.targets import TARGETS

CORES = {"A53": "cortex-a53", "M4F": "cortex-m4", "M0": "cortex-m0"}
BINS, ROWS, WINDOW = 16, 8, 1024
M0_STORE_BYTES = 65000
RANDOM = np.random.default_rng(0)


def digits(features, classes):
    """scikit-learn's digits, dithered so that they are continuous, cut or repeated to a shape."""
    X, y = load_digits(n_class=classes, return_X_y=True)
    X = np.tile(X, 8)[:, 16:48] if features == 32 else np.tile(X, 8)[:, :features]
    X = (X + RANDOM.uniform(-0.5, 0.5, X.shape)).astype(np.float32) * 14 / 16
    return X[::2], y[::2], X[1::2], y[1::2]


def counted_model(X, y, kind="even", regimes=1, front_end=None):
    """Every feature, in 16 bins of 8-bit costs, by pure counting."""
    step = 2.0 ** np.ceil(np.log2(np.ptp(X, axis=0) / (BINS - 1)))
    origins = np.round(X.min(axis=0) / step).astype(int)
    cells = (np.round(X / step) - origins).astype(int).clip(max=BINS - 1)
    unit, classes = blob.nats_per_unit(blob.scale_for(1 / 16)), int(y.max()) + 1
    tables = []
    for own in cells.T:
        counts = np.histogram2d(own, y, [np.arange(BINS + 1), np.arange(classes + 1)])[0] + 0.5
        costs = np.round(-np.log(counts / counts.sum(axis=0)) / unit)
        tables.append(np.repeat(costs, regimes, axis=1))
    block = blob.GridBlock(step, origins, np.tile([-1e6, 1e6], (X.shape[1], 1)), tables)
    if kind == "uneven":
        edges = (origins[:, None] + np.arange(BINS - 1) + 0.5) * step[:, None]
        block = blob.EdgeBlock([[blob.Bins(own, -1e6, 1e6)] for own in edges], tables)
    columns = classes * regimes
    parts = [np.zeros(columns), np.full(columns, blob.NO_LIMIT), [block]]
    head = [X.shape[1], list(range(classes)), [regimes] * classes, blob.scale_for(unit)]
    return Model(blob.encode(blob.Contents(*head, *parts, front_end=front_end)))


def instructions(model, inputs, core):
    batch = Batch(inputs.reshape(-1, 1) if model.window else inputs, "")
    result = compare_under_emulation(model, [batch], build_firmware(TARGETS[CORES[core]]))
    assert result.mismatches == 0
    return result.instructions


def a53_cycles(model, inputs):
    firmware = build_firmware(TARGETS["linux-arm64"])
    with tempfile.TemporaryDirectory() as scratch:
        trace = Path(scratch, "trace")
        with emulate(firmware.target, firmware.image, trace) as port:
            device = Device(port, timeout=300)
            device.load(model)
            device.push(inputs.reshape(-1, 1)) if model.window else device.classify_rows(inputs)
        return estimate_cycles(firmware.target, firmware.image, trace, len(inputs))


def best_peer(core, gaussian, inputs, window=0):
    """Instructions and cycles of whichever peer needs fewer instructions on this core."""
    names = ["cmsis"] if window else ["emlearn"] if core == "M0" else ["cmsis", "emlearn"]
    runs = (peers.measure(name, TARGETS[CORES[core]], gaussian, inputs, window) for name in names)
    return min((count, cycles) for count, cycles, _ in runs)


def print_row(case, model, inputs, peer):
    def beside(ours, theirs):
        return f"{ours:,.0f} ({theirs / ours:.1f}x)"

    cores = [core for core in peer if core != "M0" or len(model.blob) < M0_STORE_BYTES]
    cells = {core: beside(instructions(model, inputs, core), peer[core][0]) for core in cores}
    cycles = beside(a53_cycles(model, inputs), peer["A53"][1])
    print(f"| {case} | {cells['A53']} | {cycles} | {cells['M4F']} | {cells.get('M0', '')} |")


def print_peer(case, peer):
    counts = [*peer["A53"], peer["M4F"][0], *peer.get("M0", ())[:1]]
    print(f"| {case} | " + " | ".join([*(f"{count:,.0f}" for count in counts), ""][:4]) + " |")


def scoring(features, classes):
    X, y, test, truth = digits(features, classes)
    gaussian, even, rows = GaussianNB().fit(X, y), counted_model(X, y), test[:ROWS]
    peer = {core: best_peer(core, gaussian, rows) for core in CORES}
    shape = f"{features}x{classes}"
    print_peer(f"**{shape}, best peer** ({100 * gaussian.score(test, truth):.1f}% right)", peer)
    print_row(
        f"even bins ({100 * np.mean(even.predict(test) == truth):.1f}% right)", even, rows, peer
    )
    print_row("uneven bins", counted_model(X, y, "uneven"), rows, peer)
    print_row("imported GaussianNB", edgebayes.from_sklearn(gaussian, budget=1 << 17), rows, peer)
    if features == 64:
        print_row("even bins, 3 regimes", counted_model(X, y, regimes=3), rows, peer)
        print_row(
            "even bins, a missing value", even, np.where(np.arange(64) == 9, np.nan, rows), peer
        )


def whole_window():
    bands = Bands(12000, WINDOW, 1, ((0, WINDOW // 128, 64),))
    y = np.arange(400) % 10
    tones = np.sin(np.arange(WINDOW) * (0.3 * y[:, None] + 0.2))
    windows = (tones + RANDOM.normal(size=tones.shape)).astype(np.float32)
    blank = counted_model(RANDOM.normal(size=(400, 67)), y, front_end=bands)
    features = blank.results(windows, features=True).features
    gaussian = GaussianNB().fit(features * np.log(10) / 10, y)
    peer = {core: best_peer(core, gaussian, windows[:2], WINDOW) for core in ("A53", "M4F")}
    print_peer("**Whole window, CMSIS-DSP**", peer)
    print_row("edgebayes", counted_model(features, y, front_end=bands), windows[:2], peer)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| | A53 | A53 cycles, estimated | M4F | M0 |\n|---|---|---|---|---|")
    for shape in [(32, 4), (64, 10), (512, 10)]:
        scoring(*shape)
    whole_window()
