"""The accuracy protocols for tables, on public data in a folder that the caller names."""

import time

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import edgebayes
from measures import Table, held


def encoded(classifier):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    words = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    parts = [("numbers", numbers, make_column_selector(dtype_include="number"))]
    return make_pipeline(ColumnTransformer(parts, remainder=words), classifier)


REFERENCES = {
    "gradient boosting": lambda: encoded(HistGradientBoostingClassifier(random_state=0)),
    "logistic regression": lambda: encoded(LogisticRegression(max_iter=1000)),
}


def read(*paths):
    table = pd.concat(map(pd.read_csv, paths), ignore_index=True)
    return table.drop(columns="label"), table["label"]


def on_test_file(folder):
    model = edgebayes.train(folder / "train.csv").model
    return edgebayes.evaluate(model, folder / "test.csv"), len(model.blob)


def over_splits(folder, make, splits=10):
    """The mean accuracy over stratified 75/25 splits with the seeds 0, 1, 2 and so on."""
    X, y = read(folder / "train.csv", folder / "test.csv")
    parts = (train_test_split(X, y, stratify=y, random_state=seed) for seed in range(splits))
    return 100 * np.mean([make().fit(a, ya).score(b, yb) for a, b, ya, yb in parts])


def rows_on_test_files(data):
    for name, least_accuracy, least_f1 in [("adult", 87.2, None), ("ai4i", None, 78)]:
        folder, start = data / "tabular" / name, time.perf_counter()
        result, size = on_test_file(folder)
        seconds = time.perf_counter() - start
        yield [
            name,
            held(100 * result.accuracy, "{:.1f}", at_least=least_accuracy),
            held(100 * result.f1, "{:.1f}", at_least=least_f1),
            held(result.calibration_error, "{:.3f}", at_most=0.015),
            f"{size:,}",
            held(seconds, "{:.0f} s", at_most=15 if name == "adult" else None),
        ]
        X, y = read(folder / "test.csv")
        for reference, make in REFERENCES.items():
            given = make().fit(*read(folder / "train.csv")).predict(X)
            figures = np.mean(given == y), f1_score(y, given, average="macro")
            yield [f"*{reference}*", *(f"{100 * one:.1f}" for one in figures), "", "", ""]


def split_rows(data):
    for name, goal in [("heart_cleveland", 84.5), ("votes", 94.5), ("penguins", 97.5)]:
        folder = data / "tabular" / name
        ten, *others = (
            over_splits(folder, make) for make in (edgebayes.NaiveBayes, *REFERENCES.values())
        )
        yield [name, held(ten, "{:.1f}", at_least=goal), *(f"{one:.1f}" for one in others)]


def tables(data):
    header = ["On `test.csv`", "Accuracy", "Macro-F1", "Calibration error", "Bytes", "Training"]
    yield Table("table-tests", header, list(rows_on_test_files(data)))
    header = ["Over ten splits", "edgebayes", *map(str.capitalize, REFERENCES)]
    yield Table("table-splits", header, list(split_rows(data)))
