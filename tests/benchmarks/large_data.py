"""Counting past the size of memory, on generated data: memory, time, and scikit-learn beside it.

Run alone, it is the process that is measured: large_data.py WHO ROWS-OR-FILE.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import sparse

FEATURES, PER_ROW, CHUNK_ROWS = 1_500_000, 15, 100_000
TELLING = 2000  # features, of which half favour each class


def generated(rows, seed=0, features=FEATURES):
    """Two classes. Of a row's 15 features, one from each fifteenth of all, the first three tell."""
    random = np.random.default_rng(seed)
    labels, stretch = random.integers(0, 2, rows), features // PER_ROW
    numbers = random.integers(0, stretch, (rows, PER_ROW), np.int32)
    sides = labels[:, None] ^ (random.random((rows, 3)) < 0.2)
    numbers[:, :3] = numbers[:, :3] % (min(TELLING, stretch) // 6) * 2 + sides
    numbers += np.arange(PER_ROW, dtype=np.int32) * stretch
    entries = np.ones(numbers.size, np.float32), numbers.ravel()
    starts = np.arange(0, numbers.size + 1, PER_ROW, dtype=np.int32)
    return sparse.csr_array((*entries, starts), (rows, features)), labels


def write_svmlight(path, rows):
    """Much sooner than scikit-learn does, since its numbers all have seven digits."""
    with Path(path).open("wb") as file:
        for seed in range(-(-rows // CHUNK_ROWS)):
            X, y = generated(min(CHUNK_ROWS, rows - seed * CHUNK_ROWS), seed)
            words = np.tile(np.frombuffer(b" 0000000:1", np.uint8), (X.nnz, 1))
            for place in range(7):
                words[:, 7 - place] += (X.indices // 10**place % 10).astype(np.uint8)
            ends = np.full((len(y), 1), ord("\n"), np.uint8)
            firsts = (y[:, None] + ord("0")).astype(np.uint8)
            file.write(np.hstack([firsts, words.reshape(len(y), -1), ends]))


def chunks_of(rows, spent):
    """Adds to `spent` the time that making them takes."""
    for seed in range(rows // CHUNK_ROWS):
        start = time.process_time()
        chunk = generated(CHUNK_ROWS, seed)
        spent.append(time.process_time() - start)
        yield chunk


def file_chunks(path, size=1 << 24):
    from sklearn.datasets import load_svmlight_file

    for at in range(0, Path(path).stat().st_size, size):
        yield load_svmlight_file(path, n_features=FEATURES, zero_based=True, offset=at, length=size)


def measured_here(who, data):
    """From the first row to a model, without the time to generate rows or to import."""
    from sklearn.naive_bayes import MultinomialNB

    from edgebayes import NaiveBayes, count, train

    spent, start = [], time.process_time()
    chunks = chunks_of(int(data), spent) if data.isdecimal() else file_chunks(data)
    if who == "count":
        model = count(data).model()
    elif who == "train":
        model = train(data).model
    else:
        model = {"edgebayes": NaiveBayes, "scikit-learn": MultinomialNB}[who]()
        for X, y in chunks:
            model.partial_fit(X, y, classes=[0, 1])
    X, y = generated(20_000, 10**6)
    accuracy = float(np.mean(model.predict(X) == y))
    seconds = time.process_time() - start - sum(spent)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    return {"seconds": seconds, "megabytes": megabytes, "accuracy": accuracy}


def measured(who, data):
    """In a process of its own, so that the peak of memory is its own."""
    return json.loads(subprocess.check_output([sys.executable, __file__, who, str(data)]))


def tables():
    from sklearn.naive_bayes import MultinomialNB

    from edgebayes import NaiveBayes
    from measures import HOST_HEADER, Table, compared, duration, held, lead

    def row(case, ours, theirs=None):
        cells = [case, duration(ours["seconds"]), held(ours["megabytes"], "{:.0f}", at_most=600)]
        cells.append(f"{100 * ours['accuracy']:.1f}")
        if theirs is None:
            return [*cells, "", "", "", ""]
        others = duration(theirs["seconds"]), f"{theirs['megabytes']:.0f}"
        ratio = lead(ours["seconds"], theirs["seconds"], 2)
        return [*cells, *others, f"{100 * theirs['accuracy']:.1f}", ratio]

    whole = [measured(who, 12_000_000) for who in ("edgebayes", "scikit-learn")]
    rows = [row("12 M rows, `partial_fit`", *whole)]
    rows.append(row("120 M rows, `partial_fit`", measured("edgebayes", 120_000_000)))
    with tempfile.TemporaryDirectory() as folder:
        write_svmlight(path := Path(folder, "rows.svm"), 1_200_000)
        both = measured("count", path), measured("scikit-learn", path)
        rows.append(row("1.2 M rows of svmlight, `count`", *both))
        write_svmlight(path, 12_000_000)
        rows += [
            row(f"12 M rows of svmlight, `{who}`", measured(who, path))
            for who in ("count", "train")
        ]
    header = ["Case", "CPU time", "Peak MB", "Accuracy"]
    yield Table("large-data", [*header, "MultinomialNB's time", "MB", "Accuracy", "Lead"], rows)

    X, y = generated(CHUNK_ROWS)
    ours, theirs = NaiveBayes(refine=False).fit(X, y).model_, MultinomialNB().fit(X, y)
    cases = [("One sparse row", X[[0]]), ("100,000 sparse rows", X)]
    scoring = [
        compared(
            case, lambda X=X: ours.predict(X), {"MultinomialNB": lambda X=X: theirs.predict(X)}
        )
        for case, X in cases
    ]
    yield Table("sparse-scoring", HOST_HEADER, scoring)


if __name__ == "__main__":
    print(json.dumps(measured_here(*sys.argv[1:])))
