"""The accuracy protocols of docs/figures.md, on public data in a folder that the caller names.

Usage: python tests/benchmarks/vibration_accuracy.py DATA_FOLDER
"""

import csv
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

import edgebayes


def read_manifest(folder):
    with (folder / "manifest.csv").open(newline="") as file:
        return [row | {"file": str(folder / row["file"])} for row in csv.DictReader(file)]


def write_manifest(rows, path):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def recording_score(model, rows, column):
    """The share of windows right per recording, then the mean per class, then over classes."""
    by_class = defaultdict(list)
    for row in rows:
        answers = edgebayes.predict(model, row["file"])
        by_class[row[column]].append(mean(answer.label == row[column] for answer in answers))
    return 100 * mean(map(mean, by_class.values()))


def other_load(data):
    """The score, and the largest blob."""
    rows = [
        row
        for row in read_manifest(data / "vibration/cwru")
        if row["label"] != "normal"
        and not any(at in Path(row["file"]).name for at in ("at3", "at12"))
    ]
    loads = {load: [row for row in rows if row["load"] == load] for load in "123"}
    scores, sizes = [], []
    with tempfile.TemporaryDirectory() as scratch:
        for load, own in loads.items():
            manifest = write_manifest(own, Path(scratch, "manifest.csv"))
            model = edgebayes.train(manifest, label="group", window=2048).model
            sizes.append(len(model.blob))
            scores += [recording_score(model, loads[to], "group") for to in loads if to != load]
    return mean(scores), max(sizes)


def main(data):
    print("other load, cwru: {:.2f} in {:,} bytes".format(*other_load(data)))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
