"""Whole commands, start-up included, beside what a user would otherwise run."""

import pickle
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from sklearn.naive_bayes import GaussianNB

import edgebayes
from measures import HOST_HEADER, Table, best_seconds, compared, duration, held
from workloads import overlapping

ONE_PREDICTION = """
import sys
from edgebayes_runtime import Model
model = Model.load(sys.argv[1])
model.predict([0.5, -0.25, 0.125] * model.window)
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""
PREDICT_TABLE = """
import pandas, pickle, sys
rows = pandas.read_csv(sys.argv[1]).drop(columns="label")
model = pickle.load(open("gaussian.pickle", "rb"))
shares = model.predict_proba(rows)
pandas.DataFrame({"label": model.classes_[shares.argmax(1)], "p": shares.max(1)}).to_csv(sys.stdout)
"""
TRAIN_TABLE = """
import pandas, pickle, sys
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
rows = pandas.read_csv(sys.argv[1])
labels = rows.pop("label")
print(cross_val_score(GaussianNB(), rows, labels).mean())
pickle.dump(GaussianNB().fit(rows, labels), open("trained.pickle", "wb"))
"""


def run(folder, *command):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return partial(subprocess.run, command, cwd=folder, check=True, **quiet)


def python(folder, program, *arguments):
    return run(folder, sys.executable, "-c", program, *arguments)


def command(folder, *arguments):
    return run(folder, Path(sys.executable).with_name("edgebayes"), *arguments)


def start_up_rows(folder):
    data = edgebayes.simulate(folder / "recordings", seconds=1.5).parent
    edgebayes.train(data, folder / "bands.ebb")
    numpy, *own = best_seconds(
        python(folder, "import numpy"),
        command(folder, "--help"),
        command(folder, "predict", "bands.ebb", next(data.rglob("*.wav"))),
        rounds=15,
    )
    yield ['`python -c "import numpy"`', duration(numpy), ""]
    for case, seconds in zip(
        ["`edgebayes --help`", "`edgebayes predict`, one WAV"], own, strict=True
    ):
        yield [case, duration(seconds), held(seconds / numpy, "{:.1f} times as long", at_most=3)]
    peak = subprocess.check_output([sys.executable, "-c", ONE_PREDICTION, folder / "bands.ebb"])
    megabytes = held(int(peak) / 1024, "{:.0f} MB resident", at_most=40)
    yield ["`import edgebayes_runtime` and a prediction", "", megabytes]


def table_rows(folder):
    for count in (1000, 300_000):
        X, y = overlapping(16, 4, count)
        table, name = pd.DataFrame(X).add_prefix("x"), f"{count}.csv"
        (folder / "gaussian.pickle").write_bytes(pickle.dumps(GaussianNB().fit(table, y)))
        table.assign(label=y).to_csv(folder / name, index=False)
        for verb, arguments, script in [
            ("train", [name, "-o", "table.ebb", "--counting"], TRAIN_TABLE),
            ("predict", ["table.ebb", name], PREDICT_TABLE),
        ]:
            yield compared(
                f"`{verb}{' --counting' * (verb == 'train')}`, {count:,} rows of 16x4",
                command(folder, verb, *arguments),
                {"pandas, GaussianNB": python(folder, script, name)},
                rounds=3,
            )


def tables():
    with tempfile.TemporaryDirectory() as scratch:
        yield Table(
            "start-up", ["Start-up", "Time", "Against the goal"], list(start_up_rows(Path(scratch)))
        )
        yield Table("commands", HOST_HEADER, list(table_rows(Path(scratch))))
