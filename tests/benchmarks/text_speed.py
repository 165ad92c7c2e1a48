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
from measures import HOST_HEADER, Table, compared, threads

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


def scoring_rows(case, model, training, one, batch):
    vectoriser = CountVectorizer(analyzer="char", ngram_range=(3, 3), binary=True)
    peer = make_pipeline(vectoriser, BernoulliNB()).fit(*training)
    name, goal = "character 3-grams, BernoulliNB", 15 if len(model.classes) == 2 else 2
    theirs = {name: partial(peer.predict, [one])}
    yield compared(f"{case}: one", partial(model.classify, one), theirs, 100)
    theirs = {name: partial(peer.predict, batch)}
    yield compared(f"{case}: {len(batch):,}", partial(model.predict, batch), theirs, goal, 3)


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


def on_core(model, texts, core):
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "texts.csv"
        pd.DataFrame({"text": texts}).to_csv(path, index=False)
        run = edgebayes.validate(model, path, core)
    assert run.mismatches == 0
    return run


def device_row(case, model):
    texts = drawn(case, 100, seed=1)[0]
    size = np.mean([len(text.encode()) for text in texts])
    return [
        case,
        f"{size:.0f}",
        *(f"{on_core(model, texts, one).instructions:,.0f}" for one in CORES),
    ]


def tables():
    models, rows = {}, []
    with threads(1):
        for case in CASES:
            models[case] = model = edgebayes.NaiveBayes().fit(*drawn(case)).model_
            batch = drawn(case, seed=1)[0]
            rows += scoring_rows(case, model, drawn(case), batch[0], batch)
        rows += other_rows(*list(models.items())[1])
    yield Table("text-host", HOST_HEADER, rows)
    rows = [device_row(case, model) for case, model in models.items()]
    yield Table("text-devices", ["Instructions per text", "Bytes", "A53", "M4F", "M0"], rows)
