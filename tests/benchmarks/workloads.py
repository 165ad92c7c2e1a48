"""Data and models of any shape for the speed benchmarks. All but the digits are simulated."""

import numpy as np
from sklearn.datasets import load_digits

from edgebayes.fitting.alignment import with_aligned_rows
from edgebayes.fitting.budget import DEFAULT_BUDGET
from edgebayes_runtime import Model, blob
from edgebayes_runtime.blob.front_ends import Bands

BINS = 16


def digits(features, classes):
    """scikit-learn's digits, dithered so that they are continuous, cut or repeated to a shape."""
    X, y = load_digits(n_class=classes, return_X_y=True)
    X = np.tile(X, 8)[:, 16:48] if features == 32 else np.tile(X, 8)[:, :features]
    X = (X + np.random.default_rng(0).uniform(-0.5, 0.5, X.shape)).astype(np.float32) * 14 / 16
    return X[::2], y[::2], X[1::2], y[1::2]


def overlapping(features, classes, rows=6000):
    """Gaussian classes that lie so close that few probabilities are negligible."""
    random = np.random.default_rng(1)
    y = np.arange(rows) % classes
    means = random.normal(0, 2 / np.sqrt(features), (classes, features)).astype(np.float32)
    return means[y] + random.standard_normal((rows, features), np.float32), y


def tones(window, count, classes=10):
    y = np.arange(count) % classes
    noise = np.random.default_rng(2).standard_normal((count, window), np.float32)
    return np.sin(np.arange(window) * (0.3 * y[:, None] + 0.2), dtype=np.float32) + noise, y


def counted_model(X, y, kind="even", regimes=1, front_end=None):
    """Every feature in 16 bins of 8-bit costs, by pure counting. Uneven bins are quantiles."""
    steps = 2.0 ** np.ceil(np.log2(np.ptp(X, axis=0) / (BINS - 1)))
    origins = np.round(X.min(axis=0) / steps).astype(int)
    edges = (origins[:, None] + np.arange(BINS - 1) + 0.5) * steps[:, None]
    if kind == "uneven":
        edges = np.quantile(X, np.arange(1, BINS) / BINS, axis=0).T
    unit, classes = blob.nats_per_unit(blob.scale_for(1 / 16)), int(y.max()) + 1
    tables = []
    for values, own in zip(X.T, edges, strict=True):
        counts = np.full((BINS, classes), 0.5)
        np.add.at(counts, (np.searchsorted(own, values, "right"), y), 1)
        costs = np.round(-np.log(counts / counts.sum(axis=0)) / unit)
        tables.append(np.repeat(costs, regimes, axis=1))
    familiar = np.tile([-1e6, 1e6], (X.shape[1], 1))
    block = blob.GridBlock(steps, origins, familiar, tables)
    if kind == "uneven":
        block = blob.EdgeBlock([[blob.Bins(own, -1e6, 1e6)] for own in edges], tables)
    columns = classes * regimes
    parts = [np.zeros(columns), np.full(columns, blob.NO_LIMIT), [block]]
    head = [X.shape[1], list(range(classes)), [regimes] * classes, blob.scale_for(unit)]
    model = Model(blob.encode(blob.Contents(*head, *parts, front_end=front_end)))
    return with_aligned_rows(model, DEFAULT_BUDGET)


def band_model(windows, y):
    """64 bands and the three statistics. Returns the model, and the windows' features."""
    bands = Bands(12000, windows.shape[1], 1, ((0, windows.shape[1] // 128, 64),))
    blank = counted_model(overlapping(67, 10, len(y))[0], y, front_end=bands)
    features = blank.results(windows, features=True).features
    return counted_model(features, y, front_end=bands), features
