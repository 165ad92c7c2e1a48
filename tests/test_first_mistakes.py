"""What a new user gets wrong first is answered rightly, or refused with what to do."""

import logging

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import edgebayes
from edgebayes import NaiveBayes, from_sklearn
from edgebayes_runtime import InputError

PUMPS = pd.DataFrame({"bar": [1.0, 2.0, 8.0, 9.0], "site": ["east", "east", "west", "west"]})
STATES = ["ok", "ok", "worn", "worn"]
TICKETS = ["the pump leaks oil", "oil drips again", "my invoice is wrong", "send the invoice"]
QUEUES = ["repair", "repair", "billing", "billing"]


@pytest.mark.parametrize(
    "rows",
    [PUMPS, PUMPS.assign(note=TICKETS), np.eye(4), sparse.csr_array(np.eye(4, 20_000))],
    ids=["frame", "frame with text", "array", "sparse"],
)
def test_a_table_of_one_row_is_that_row(rows):
    model = NaiveBayes().fit(rows, STATES).model_
    expected = model.results(rows)[3]
    assert model.classify(rows[3:]) == model.explain(rows[3:]).result == expected
    with pytest.raises(InputError, match="one row, not 4"):
        model.classify(rows)


def test_predict_takes_no_rows_but_not_a_bare_one():
    model = NaiveBayes().fit(PUMPS, STATES).model_
    assert model.predict([]).shape == (0,) and model.predict_proba([]).shape == (0, 2)
    for row in ([1.0, "east"], np.zeros(2), PUMPS.iloc[0]):
        with pytest.raises(InputError, match="call classify"):
            model.predict(row)
    with pytest.raises(InputError, match="rows are needed here, not a str"):
        model.predict("pumps.csv")


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_a_missing_label_is_refused_and_the_word_for_one_is_not(gap):
    with pytest.raises(InputError, match="missing labels"):
        NaiveBayes().fit(PUMPS, pd.Series([*STATES[:3], gap], dtype=object))
    assert "NA" in NaiveBayes().fit(PUMPS, pd.Series(["EU", "EU", "NA", "NA"])).classes_


@pytest.mark.parametrize("vectoriser", [CountVectorizer(), TfidfVectorizer()])
def test_the_advice_for_a_text_pipeline_works(vectoriser, tmp_path):
    pipeline = make_pipeline(vectoriser, MultinomialNB()).fit(TICKETS, [0, 0, 1, 1])
    with pytest.raises(InputError, match=r"fit\(texts, labels\); or import pipeline\[-1\]"):
        from_sklearn(pipeline)
    model, rows = from_sklearn(pipeline[-1]), pipeline[:-1].transform(TICKETS)
    assert model.predict(rows).tolist() == pipeline.predict(TICKETS).tolist()
    dump_svmlight_file(rows, [0, 0, 1, 1], str(tmp_path / "rows.svm"))
    assert edgebayes.validate(model, tmp_path / "rows.svm", target="cortex-m4").mismatches == 0


def test_the_texts_are_not_taken_for_the_classes(tmp_path):
    table = pd.DataFrame({"text": [f"ticket {n}" for n in range(120)], "label": QUEUES * 30})
    table.to_csv(tmp_path / "tickets.csv", index=False)
    with pytest.raises(InputError, match="'text' differs in nearly every row"):
        edgebayes.train(tmp_path / "tickets.csv", label="text")


def test_a_stray_word_beside_a_text_is_noticed_once(tmp_path, caplog):
    bar = ["n.a.", *np.arange(119) % 4 + np.linspace(0, 0.5, 119)]
    table = pd.DataFrame({"bar": bar, "text": TICKETS * 30, "label": QUEUES * 30})
    table.to_csv(tmp_path / "tickets.csv", index=False)
    with caplog.at_level(logging.WARNING, "edgebayes"):
        edgebayes.train(tmp_path / "tickets.csv")
    assert caplog.text.count("'n.a.'") == 1
