"""Times from Python on this computer, beside the peers in the same run."""

import os
from functools import partial

import numpy as np
import onnxruntime
from scipy.fft import rfft
from scipy.signal import hilbert
from skl2onnx import to_onnx
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB

import edgebayes
from edgebayes_runtime import blob
from measures import HOST_HEADER, Table, best_seconds, compared, duration, lead, threads
from workloads import band_model, overlapping, tones

BATCH = 20_000


def scorers(fitted, rows):
    """Labels from the estimator itself, and from onnxruntime running its conversion."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    graph = to_onnx(fitted, rows[:1], options={"zipmap": False}).SerializeToString()
    session = onnxruntime.InferenceSession(graph, options)
    return {
        "onnxruntime": partial(session.run, ["label"], {"X": rows}),
        "scikit-learn": partial(fitted.predict, rows),
    }


def scoring_rows():
    for features, classes in [(4, 2), (64, 10), (512, 10), (40, 150)]:
        X, y = overlapping(features, classes, BATCH)
        shape, gaussian = f"{features}x{classes}", GaussianNB().fit(X, y)
        imported = edgebayes.from_sklearn(gaussian, budget=blob.MAX_BYTES)
        binned = edgebayes.NaiveBayes(refine=False, budget=1 << 20).fit(X, y).model_
        one, batch = (10, 15) if shape == "64x10" else (1, 1)
        row = X[:5000] if features * classes > 1000 else X
        yield compared(
            f"{shape} Gaussian, one row",
            partial(imported.classify, X[0]),
            scorers(gaussian, X[:1]),
            one,
        )
        peers, case = scorers(gaussian, row), f"{len(row):,} rows"
        yield compared(f"{shape} Gaussian, {case}", partial(imported.predict, row), peers, batch)
        yield compared(f"{shape} binned, {case}", partial(binned.predict, row), peers)
    X, y = overlapping(64, 10, BATCH)
    counts = np.round(X).clip(0)
    for fitted in (BernoulliNB().fit(counts, y), MultinomialNB().fit(counts, y)):
        ours = partial(edgebayes.from_sklearn(fitted).predict, counts)
        yield compared(
            f"64x10 {type(fitted).__name__}, {BATCH:,} rows", ours, scorers(fitted, counts)
        )
    gaussian = GaussianNB().fit(X, y)
    yield compared(
        "64x10, explaining one row",
        partial(edgebayes.NaiveBayes(refine=False).fit(X, y).model_.explain, X[0]),
        {"scikit-learn's probabilities, with no reasons": partial(gaussian.predict_proba, X[:1])},
    )


def numpy_features(windows, hann):
    centred = windows - windows.mean(axis=1, keepdims=True)
    squares, spectrum = centred * centred, rfft(centred * hann)[:, 1:]
    variance = squares.mean(axis=1)
    energies = (spectrum.real**2 + spectrum.imag**2).reshape(len(windows), 64, -1).sum(axis=2)
    shape = [squares.max(axis=1) / variance, (squares * squares).mean(axis=1) / variance**2]
    return np.log(np.column_stack([energies, variance, *shape]))


def window_row(size, count):
    windows, y = tones(size, max(count, 200))
    hann = np.hanning(size + 1)[:-1].astype(np.float32)
    ours, theirs = band_model(windows, y)[0], GaussianNB().fit(numpy_features(windows, hann), y)
    some = windows[:count]
    return compared(
        f"{count:,} x {size:,} samples to labels",
        lambda: ours.predict(some),
        {"NumPy, SciPy, GaussianNB": lambda: theirs.predict(numpy_features(some, hann))},
        goal=5,
    )


def recording_rows():
    for size, count in [(1024, 1), (256, 8000), (1024, 2000), (8192, 250)]:
        yield window_row(size, count)
    model = edgebayes.bearing(bearing="6205", rate=12000).model
    windows = tones(12800, 60)[0]  # 32 revolutions each
    yield compared(
        "64 s at 12 kHz to bearing faults",
        lambda: model.predict(windows.ravel(), rpm=1800),
        {"SciPy, one envelope spectrum of our four": lambda: abs(rfft(abs(hilbert(windows))))},
    )


def training_rows():
    X, y = overlapping(64, 10, 1_000_000)
    for likelihood in ("binned", "gaussian"):
        ours = partial(edgebayes.NaiveBayes(likelihood, refine=False).fit, X, y)
        peer = {"GaussianNB": partial(GaussianNB().fit, X, y)}
        yield compared(f"Counting 1 M rows of 64x10, {likelihood}", ours, peer, goal=2, rounds=3)
    peers = [HistGradientBoostingClassifier(), LogisticRegression()]
    for features, classes in [(4, 2), (64, 10), (512, 10), (40, 150)]:
        X, y = overlapping(features, classes)
        yield compared(
            f"Refining {len(X):,} rows of {features}x{classes}",
            partial(edgebayes.NaiveBayes().fit, X, y),
            {type(peer).__name__: partial(peer.fit, X, y) for peer in peers},
            rounds=1,
        )


def core_row(case, work):
    seconds = []
    for count in (1, os.cpu_count()):
        with threads(count):
            seconds += best_seconds(work, rounds=15)
    return [case, *map(duration, seconds), lead(*reversed(seconds))]


def core_rows():
    X, y = overlapping(64, 10, 400_000)
    model = edgebayes.NaiveBayes(refine=False).fit(X, y).model_
    yield core_row("400,000 rows of 64x10", partial(model.predict, X))
    windows, y = tones(1024, 20_000)
    yield core_row("20,000 x 1,024 samples", partial(band_model(windows, y)[0].predict, windows))


def tables():
    with threads(1):
        yield Table("python-scoring", HOST_HEADER, list(scoring_rows()))
        yield Table("python-recordings", HOST_HEADER, list(recording_rows()))
        yield Table("python-training", HOST_HEADER, list(training_rows()))
    header = ["A large batch", "One thread", f"{os.cpu_count()} threads", "Gain"]
    yield Table("cores", header, list(core_rows()))
