"""Times on this computer, on one thread, beside the peers in the same run, as Markdown."""

import time
import warnings

import numpy as np
import onnxruntime
from scipy.fft import rfft
from skl2onnx import to_onnx
from sklearn.naive_bayes import GaussianNB
from threadpoolctl import threadpool_limits

import edgebayes
from edgebayes.vibration.front_end import feature_extractor
from edgebayes_runtime import Model, blob
from edgebayes_runtime.blob.front_ends import Bands

RANDOM = np.random.default_rng(0)


def seconds(work, repeats, rounds=7):
    """The best of several rounds, in processor time, which other programs disturb less."""
    best = np.inf
    for _ in range(rounds):
        start = time.process_time()
        for _ in range(repeats):
            work()
        best = min(best, (time.process_time() - start) / repeats)
    return best


def compare(case, ours, peer, theirs, repeats=1, rounds=7):
    own, other = seconds(ours, repeats, rounds), seconds(theirs, repeats, rounds)
    times = [f"{one * 1e6:.3g} us" if one < 1e-3 else f"{one * 1e3:.3g} ms" for one in (own, other)]
    print(f"| {case} | {times[0]} | {peer} | {times[1]} | {other / own:.1f}x |", flush=True)


def table(rows):
    y = RANDOM.integers(0, 10, rows)
    means = np.random.default_rng(1).normal(0, 0.3, (10, 64)).astype(np.float32)
    return means[y] + RANDOM.standard_normal((rows, 64), np.float32), y


def scoring():
    X, y = table(20_000)
    gaussian = GaussianNB().fit(X, y)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    graph = to_onnx(gaussian, X[:1], options={"zipmap": False}).SerializeToString()
    session = onnxruntime.InferenceSession(graph, options)
    model, row, one = edgebayes.from_sklearn(gaussian), X[0], {"X": X[:1]}
    peer = "onnxruntime"
    compare(
        "Gaussian, one row", lambda: model.classify(row), peer, lambda: session.run(None, one), 2000
    )
    for count in (1000, 20_000):
        batch = {"X": X[:count]}
        compare(
            f"Gaussian, {count:,} rows",
            lambda batch=batch: model.predict(batch["X"]),
            peer,
            lambda batch=batch: session.run(["label"], batch),
            20_000 // count,
        )
    tables = edgebayes.NaiveBayes(refine=False).fit(X, y).model_
    compare(
        "Binned, 20,000 rows",
        lambda: tables.predict(X),
        peer,
        lambda: session.run(["label"], {"X": X}),
    )


def counting():
    X, y = table(1_000_000)
    for likelihood in ("binned", "gaussian"):
        estimator = edgebayes.NaiveBayes(likelihood, refine=False)
        compare(
            f"Counting 1 M rows, {likelihood}",
            lambda estimator=estimator: estimator.fit(X, y),
            "GaussianNB.fit",
            lambda: GaussianNB().fit(X, y),
            rounds=3,
        )


def recordings():
    windows, y = RANDOM.standard_normal((2000, 1024), np.float32), np.arange(2000) % 10
    hann = np.hanning(1025)[:-1].astype(np.float32)

    def features():
        centred = windows - windows.mean(axis=1, keepdims=True)
        squares, spectrum = centred * centred, rfft(centred * hann)[:, 1:]
        variance = squares.mean(axis=1)
        energies = (spectrum.real**2 + spectrum.imag**2).reshape(-1, 64, 8).sum(axis=2)
        shape = [squares.max(axis=1) / variance, (squares * squares).mean(axis=1) / variance**2]
        return np.log(np.column_stack([energies, variance, *shape]))

    bands = Bands(12000, 1024, 1, ((0, 8, 64),))
    ours = GaussianNB().fit(feature_extractor(bands).results(windows, features=True).features, y)
    sections = blob.sections(edgebayes.from_sklearn(ours).blob)
    model = Model(blob.assemble([*sections, (bands.TAG, bands.encode())]))
    theirs = GaussianNB().fit(features(), y)
    peer = "NumPy, SciPy, GaussianNB"
    compare(
        "2,000 windows to labels",
        lambda: model.predict(windows),
        peer,
        lambda: theirs.predict(features()),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| 64 features, 10 classes | edgebayes | Peer | Its time | Lead |\n|---|---|---|---|---|")
    with threadpool_limits(1):
        scoring()
        counting()
        recordings()
