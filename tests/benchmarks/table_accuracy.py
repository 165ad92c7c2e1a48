"""The accuracy on tables of docs/figures.md, on public data in a folder that the caller names.

Usage: python tests/benchmarks/table_accuracy.py DATA_FOLDER
"""

import sys
import time
from pathlib import Path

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


def main(data):
    for name in ("adult", "ai4i"):
        folder, start = data / "tabular" / name, time.perf_counter()
        result, size = on_test_file(folder)
        print(
            f"{name}: {100 * result.accuracy:.1f}, macro-F1 {100 * result.f1:.1f}, calibration "
            f"error {result.calibration_error:.3f}, {size:,} bytes, "
            f"{time.perf_counter() - start:.1f} s"
        )
        X, y = read(folder / "test.csv")
        for reference, make in REFERENCES.items():
            given = make().fit(*read(folder / "train.csv")).predict(X)
            f1 = 100 * f1_score(y, given, average="macro")
            print(f"  {reference}: {100 * np.mean(given == y):.1f}, macro-F1 {f1:.1f}")
    for name in ("heart_cleveland", "votes", "penguins"):
        for method, make in {"edgebayes": edgebayes.NaiveBayes, **REFERENCES}.items():
            ten, fifty = (over_splits(data / "tabular" / name, make, count) for count in (10, 50))
            print(f"{name}, {method}: {ten:.1f} over 10 splits, {fifty:.1f} over 50")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
