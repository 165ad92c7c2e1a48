"""What a release wrote opens in every later one, and answers as it did.

tests/stored/ holds files made from simulated data. `python tests/test_stored.py` adds any that are
missing, as for a new kind of model, and never replaces one.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.naive_bayes import GaussianNB

import edgebayes
from edgebayes import Counts, NaiveBayes
from edgebayes_runtime import Model, blob
from edgebayes_runtime.blob.blocks import BLOCKS
from edgebayes_runtime.blob.front_ends import FRONT_ENDS

STORED = Path(__file__).with_name("stored")
WORDS = ["pump", "leaks", "Überhitzt", "轴承", "fine", "шум", "£100", "again"]


def spread(*shape):
    """Evenly over 0 to 1, in whole-number arithmetic, which no library's update can change."""
    numbers = np.arange(1, np.prod(shape) + 1, dtype=np.uint64)
    return (numbers**3 * np.uint64(2654435761) % np.uint64(65521) / 65536).reshape(shape)


def texts(count):
    return [" ".join(WORDS[int(8 * one)] for one in row) for row in spread(count, 4)]


def table(count):
    x = spread(count, 6)
    columns = {"a": x[:, 0], "b": x[:, 1], "hour": 24 * x[:, 2], "level": x[:, 3] + 1}
    columns |= {"on": x[:, 4] > 0.5, "hits": np.floor(4 * x[:, 5]), "site": texts(count)}
    frame = pd.DataFrame(columns).assign(site=lambda rows: rows.site.str.split().str[0])
    return frame, np.where((x[:, 0] > 0.5) ^ (x[:, 1] > 0.5) | (x[:, 3] > 0.9), "worn", "ok")


def sparse_rows(count):
    return [
        {int(number): 1.0 for number in row} for row in 40_000 * np.floor(30 * spread(count, 4))
    ]


def matrix():
    X = sparse.dok_array((300, 1_200_000))
    for row, entries in enumerate(sparse_rows(300)):
        X[row, list(entries)] = 1
    return X.tocsr(), [max(row) > 10**6 for row in sparse_rows(300)]


def inputs_for(model):
    if model.sample_rate:
        knocks = np.arange(14_000)[:, None] % 112 == 0
        return spread(14_000, model.axes) - 0.5 + 9 * knocks
    if model.is_sparse:
        return sparse_rows(12)
    if model.contents.feature_names is None:
        return texts(12) if model.text_count else spread(12, model.feature_count)
    return table(12)[0].assign(text=texts(12))[model.contents.feature_names]


def answers(model):
    results = model.results(inputs_for(model), rpm=1800, scores=True)
    pairs = zip(results, results.scores.tolist(), strict=True)
    return [[*result, scores] for result, scores in pairs][:12]


def totals(counts):
    """What must survive. How a later release turns counts into tables may change."""
    return [counts.kind, counts.rows_by_class]


def written_with(path):
    return json.loads(path.with_suffix(path.suffix + ".json").read_text("utf-8"))


@pytest.mark.parametrize("path", sorted(STORED.glob("*.ebb")), ids=lambda path: path.stem)
def test_a_stored_blob_gives_the_same_answers(path):
    model = Model.load(path)
    assert answers(model) == written_with(path)
    assert answers(Model(blob.encode(model.contents))) == written_with(path)


@pytest.mark.parametrize(
    "path", [STORED / "sparse.ebc", STORED / "recordings.ebc"], ids=lambda path: path.stem
)
def test_stored_counts_merge_and_give_a_model(path):
    """Those of a table are in test_counts.py."""
    counts = Counts.load(path)
    kind, rows = written_with(path)
    assert totals(counts) == [kind, rows]
    assert totals(counts + counts) == [kind, {name: 2 * count for name, count in rows.items()}]
    assert list(map(str, counts.model().classes)) == list(rows)


def test_stored_counts_hold_every_row():
    assert Counts.load(STORED / "sparse.ebc").model().blob == Counts().add(*matrix()).model().blob


def test_every_kind_of_section_is_stored():
    tags = {tag for path in STORED.glob("*.ebb") for tag, _ in blob.sections(path.read_bytes())}
    assert tags >= {*BLOCKS, *FRONT_ENDS, b"TEXT", b"PICK", b"XFRM", b"feat", b"cats", b"drft"}


def of_recordings(folder):
    manifest = edgebayes.simulate(folder, seconds=1.2)
    rows = pd.read_csv(manifest)
    rows[rows.label == "normal"].to_csv(healthy := folder / "healthy.csv", index=False)
    fan = edgebayes.simulate(folder / "fan", rotor=True, rate=100, rpm=600, seconds=0.7)
    age = 100 * (np.arange(len(rows)) % 12)
    lives = rows.assign(group=np.arange(len(rows)) // 12, elapsed_s=age, rul_s=1100 - age)
    lives.drop(columns="label").to_csv(aging := folder / "aging.csv", index=False)
    return {
        "bands.ebb": edgebayes.train(manifest, window=256, budget=4096).model,
        "baseline.ebb": edgebayes.train(healthy, window=256, budget=8192).model,
        "life.ebb": edgebayes.train(aging, budget=8192).model,
        "orders.ebb": edgebayes.bearing(bearing="6205", rate=12000, unit="g").model,
        "recordings.ebc": edgebayes.count(fan, window=64),
    }


def of_rows():
    (X, y), notes = table(300), texts(300)
    leaks = ["leaks" in text for text in notes]
    kinds = {"hour": "cyclic:24", "level": "gaussian", "on": "bernoulli", "hits": "multinomial"}
    return {
        "table.ebb": NaiveBayes(kinds, budget=8192).fit(X, y).model_,
        "imported.ebb": edgebayes.from_sklearn(GaussianNB().fit(spread(300, 5), y)),
        "text.ebb": NaiveBayes(budget=4096).fit(notes, leaks).model_,
        "mixed.ebb": NaiveBayes(budget=8192).fit(X.assign(text=notes), leaks).model_,
        "sparse.ebb": NaiveBayes().fit(*matrix()).model_,
        "sparse.ebc": Counts().add(*matrix()),
    }


if __name__ == "__main__":
    STORED.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name, made in (of_recordings(Path(scratch)) | of_rows()).items():
            if not (STORED / name).exists():
                made.save(STORED / name)
                expected = answers(made) if isinstance(made, Model) else totals(made)
                (STORED / f"{name}.json").write_text(json.dumps(expected) + "\n")
