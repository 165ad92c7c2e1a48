"""The accuracy protocol for text, on public data in a folder that the caller names."""

import pickle
import time

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.svm import LinearSVC

import edgebayes
from edgebayes_runtime.device.targets import TARGETS
from measures import HOST_HEADER, Table, held, threads
from text_speed import on_core, scoring_rows

GOALS = {"sentences": 84.5, "waimai_zh": 89.5, "trec6": 88, "banking77": 89}
ANALYSERS = [{"ngram_range": (1, 2)}, {"analyzer": "char", "ngram_range": (1, 3)}]


def read(path):
    table = pd.read_csv(path, keep_default_na=False)
    return table["text"].tolist(), table["label"]


def best_peer(folder, vectoriser, classifiers):
    """Chosen by its test accuracy, which favours it. Sized as its words and float32 weights."""
    (texts, labels), (new, truths) = read(folder / "train.csv"), read(folder / "test.csv")
    found = []
    for options in ANALYSERS:
        cutter = vectoriser(**options)
        seen, unseen = cutter.fit_transform(texts), cutter.transform(new)
        size = len(pickle.dumps(list(cutter.vocabulary_))) + 4 * seen.shape[1] * labels.nunique()
        found += [(one.fit(seen, labels).score(unseen, truths), size) for one in classifiers]
    accuracy, size = max(found)
    return f"{100 * accuracy:.1f} in {size / 1e6:.1f} MB"


def speed_rows(model, folder):
    """With the Chinese reviews' model, on the test messages of 15 characters, and on them all."""
    texts = read(folder / "test.csv")[0]
    short = [text for text in texts if len(text) == 15]
    with threads(1):
        yield from scoring_rows("waimai_zh", model, read(folder / "train.csv"), short[0], texts)
    run = on_core(model, short, "cortex-a53")
    count = held(run.instructions, "{:,.0f} instructions", at_most=5000)
    yield [f"{len(short)} messages of 15 characters on the A53", count, "", "", ""]


def tables(data):
    accuracies, costs = [], []
    for name, goal in GOALS.items():
        folder, start = data / "text" / name, time.process_time()
        model = edgebayes.train(folder / "train.csv").model
        seconds = time.process_time() - start
        if name == "waimai_zh":
            yield Table("text-waimai", HOST_HEADER, list(speed_rows(model, folder)))
        result = edgebayes.evaluate(model, folder / "test.csv")
        kinds = (MultinomialNB, BernoulliNB, ComplementNB)
        bayes = [kind(alpha=alpha) for kind in kinds for alpha in (0.1, 1)]
        accuracies.append(
            [
                name,
                held(100 * result.accuracy, "{:.1f}", at_least=goal),
                held(result.calibration_error, "{:.3f}", at_most=0.05),
                held(result.unfamiliar / result.count, "{:.1%}", at_most=0.02),
                held(len(model.blob), "{:,}", at_most=32768),
                held(seconds, "{:.0f} s", at_most=60),
                best_peer(folder, CountVectorizer, bayes),
                best_peer(folder, TfidfVectorizer, [LinearSVC(tol=0.01)]),
            ]
        )
        runs = {
            target: edgebayes.validate(model, folder / "test.csv", target) for target in TARGETS
        }
        mismatches = sum(run.mismatches for run in runs.values())
        counts = (runs[core].instructions for core in ("cortex-a53", "cortex-m4", "cortex-m0"))
        costs.append(
            [
                name,
                *(f"{one:,.0f}" for one in counts),
                f"{model.workspace_bytes:,}",
                held(mismatches, "{}", at_most=0),
            ]
        )
    header = ["On `test.csv`", "Accuracy", "Calibration error", "Unfamiliar", "Bytes", "Training"]
    yield Table("text-tests", [*header, "Best naive Bayes", "TF-IDF and linear SVM"], accuracies)
    header = [
        "Instructions per text",
        "A53",
        "M4F",
        "M0",
        "Workspace",
        "Mismatches on four targets",
    ]
    yield Table("text-tests-on-devices", header, costs)
