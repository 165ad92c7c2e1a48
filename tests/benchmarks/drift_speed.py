"""`drift` on simulated tables, beside the usual script: pandas, scikit-learn and SciPy's tests."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.naive_bayes import GaussianNB

import edgebayes
from edgebayes_runtime.counters import Counting, reference_of
from measures import HOST_HEADER, Table, compared

COLUMNS = 14


def simulated(rows, seed):
    random = np.random.default_rng(seed)
    labels = random.integers(0, 3, rows)
    values = random.normal(labels[:, None] / 2, 1, (rows, COLUMNS)).round(4)
    return pd.DataFrame(values).add_prefix("x"), labels


def tables():
    old, labels = simulated(10_000, 0)
    model, peer = edgebayes.NaiveBayes().fit(old, labels).model_, GaussianNB().fit(old, labels)
    usual, rows = np.bincount(peer.predict(old)), []
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "new.csv")

        def script():
            new = pd.read_csv(path)
            stats.chi2_contingency([usual, np.bincount(peer.predict(new))])
            return [stats.ks_2samp(old[name], new[name], method="asymp") for name in old]

        for count in (1000, 300_000):
            new = simulated(count, 1)[0]
            new.to_csv(path, index=False)
            case, peers = f"`drift` on a CSV of {count:,} x {COLUMNS}", {"pandas and SciPy": script}
            rows.append(compared(case, lambda: edgebayes.drift(model, path), peers, rounds=3))
    values = np.ascontiguousarray(new, np.float32)
    results, watches = model.results(values), reference_of(model).watches

    def histograms():
        return [np.bincount(np.searchsorted(one.edges, values[:, one.feature])) for one in watches]

    case = f"Counting {len(values):,} x {COLUMNS}"
    rows.append(compared(case, lambda: Counting(model).add(results, values), {"NumPy": histograms}))
    yield Table("drift-speed", HOST_HEADER, rows)
