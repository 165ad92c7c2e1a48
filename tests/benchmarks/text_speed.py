"""What classifying and training on simulated texts costs, from Python and on emulated cores."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.pipeline import make_pipeline

import edgebayes
from measures import HOST_HEADER, Table, compared, held, threads

sys.path.append(str(Path(__file__).parents[1]))
from generated_texts import messages

CORES = ("cortex-a53", "cortex-m4", "cortex-m0")
# Rows, classes, script, words in a text, and the share of them that tell its class.
CASES = {
    "Chinese, 15 characters, 2 classes": (3000, 2, "chinese", 10, 0.15),
    "Latin, 10 words, 2 classes": (2000, 2, "latin", 10, 0.15),
    "Cyrillic, 10 words, 40 classes": (2000, 40, "cyrillic", 10, 0.4),
    "Latin, 150 words, 5 classes": (300, 5, "latin", 150, 0.03),
}


def drawn(case, count=None, seed=0):
    rows, classes, *rest = CASES[case]
    return messages(count or rows, [1 / classes] * classes, *rest, seed=seed)


def peers(texts, labels):
    vectoriser = CountVectorizer(analyzer="char", ngram_range=(3, 3), binary=True)
    return make_pipeline(vectoriser, BernoulliNB()).fit(texts, labels)


def scoring_rows(case, model):
    peer, name = peers(*drawn(case)), "character 3-grams, BernoulliNB"
    batch = drawn(case, CASES[case][0], seed=1)[0]
    one = partial(model.classify, batch[0])
    yield compared(f"{case}: one", one, {name: partial(peer.predict, batch[:1])}, 100)
    theirs = {name: partial(peer.predict, batch)}
    yield compared(
        f"{case}: {len(batch):,}",
        partial(model.predict, batch),
        theirs,
        15 if CASES[case][1] == 2 else 2,
        3,
    )


def other_rows(case, model):
    texts, labels = drawn(case)
    words = make_pipeline(CountVectorizer(), MultinomialNB()).fit(texts, labels)
    column = pd.Series(texts)
    theirs = {"words, MultinomialNB": partial(words.predict_proba, column)}
    yield compared(
        f"{case}: probabilities of a pandas column", partial(model.predict_proba, column), theirs
    )
    pairs = make_pipeline(CountVectorizer(ngram_range=(1, 2)), MultinomialNB())
    counting = partial(edgebayes.NaiveBayes(refine=False).fit, texts, labels)
    theirs = {"words and pairs, MultinomialNB, not held out": partial(pairs.fit, texts, labels)}
    yield compared(f"{case}: pure counting of {len(texts):,}", counting, theirs, rounds=3)


def device_row(case, model):
    texts = drawn(case, 100, seed=1)[0]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "texts.csv"
        pd.DataFrame({"text": texts}).to_csv(path, index=False)
        runs = [edgebayes.validate(model, path, core) for core in CORES]
    assert not any(run.mismatches for run in runs)
    most = 5000 if "15 characters" in case else None
    first, *others = (run.instructions for run in runs)
    size = np.mean([len(text.encode()) for text in texts])
    return [
        case,
        f"{size:.0f}",
        held(first, "{:,.0f}", at_most=most),
        *(f"{one:,.0f}" for one in others),
    ]


def tables():
    with threads(1):
        models = {case: edgebayes.NaiveBayes().fit(*drawn(case)).model_ for case in CASES}
        rows = [row for case, model in models.items() for row in scoring_rows(case, model)]
        rows += other_rows(*list(models.items())[1])
    yield Table("text-host", HOST_HEADER, rows)
    rows = [device_row(case, model) for case, model in models.items()]
    yield Table("text-devices", ["Instructions per text", "Bytes", "A53", "M4F", "M0"], rows)
