"""`drift` on simulated texts."""

import numpy as np
import pandas as pd
import pytest

import edgebayes
from edgebayes.drifting import vocabulary
from test_drift import alert_of, saved


def drift(table, model, folder, **options):
    return edgebayes.drift(model, saved(table, folder / "new.csv"), **options)


def messages(count, seed, extra=()):
    """Words by Zipf's law, and a few that give the class away."""
    random = np.random.default_rng(seed)
    syllables = [a + b for a in "bdfgklmnprst" for b in "aeiou"]
    labels = random.integers(0, 2, count)
    texts = [
        [syllables[n % 60] + syllables[n // 60 % 60] for n in random.zipf(1.3, 8)]
        + [random.choice([["fine", "quiet", "smooth"], ["leak", "noise", "hot"]][label])]
        + list(random.choice(extra, 3) if extra else ())
        for label in labels ^ (random.random(count) < 0.1)
    ]
    return pd.DataFrame(
        {"text": list(map(" ".join, texts)), "label": np.array(["ok", "bad"])[labels]}
    )


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    path = saved(messages(1500, 0), tmp_path_factory.mktemp("texts") / "training.csv")
    return edgebayes.train(path).model, path


def test_the_training_texts_as_reference_do_not_make_new_ones_look_unsure(texts, tmp_path):
    model, training = texts
    assert drift(messages(1500, 1), model, tmp_path, reference=training).alerts == []
    assert drift(messages(1500, 1), model, tmp_path).alerts == []


@pytest.mark.parametrize("words", [("qzx", "wyvvy"), ("轴承",)])
def test_new_vocabulary_is_named(texts, tmp_path, words):
    model, training = texts
    table = pd.concat([messages(1000, 1), messages(60, 2, words)])
    message = alert_of(drift(table, model, tmp_path, reference=training), "new_terms").message
    assert all(repr(word) in message for word in words)


def test_many_rare_new_words_are_new_vocabulary_too(texts, tmp_path):
    model, training = texts
    words = ["".join(np.random.default_rng(n).choice(list("qwxyz"), 6)) for n in range(800)]
    found = drift(messages(400, 2, words), model, tmp_path, reference=training)
    assert "of the words are not in the reference" in alert_of(found, "new_terms").message


def test_terms_that_rose_and_fell_are_named(texts, tmp_path):
    model, training = texts
    table = messages(1000, 1)
    table["text"] = table.text.str.replace("hot", "leak").str.replace("noise", "leak")
    found = drift(table, model, tmp_path, reference=training)
    assert alert_of(found, "terms_rose").subject == "leak"
    assert all(word in alert_of(found, "terms_fell").message for word in ("'hot'", "'noise'"))


def test_new_vocabulary_shows_without_the_training_data(texts, tmp_path):
    table = messages(1000, 1)
    table.loc[:199, "text"] = "qzx wyvvy xxq zzyx leak"
    found = drift(table, texts[0], tmp_path)
    assert alert_of(found, "unknown_terms").seen >= 0.2
    assert "'wyvvy'" in found.notes[0]


def test_a_vocabulary_counts_texts_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(vocabulary, "_MOST_WORDS", 100)
    words = vocabulary.Vocabulary(0)
    for part in range(20):
        words.add([f"Pump pump, w{'abcdefghijklmnopqrst'[part]}{'x' * n}" for n in range(20)])
    assert len(words.keys) <= 100 and not words.is_whole
    assert words.frequent(words.counts == 400) == ["pump"]


def test_columns_beside_a_text_are_watched_too(tmp_path):
    def orders(seed):
        table = messages(800, seed)
        prices = np.random.default_rng(seed).lognormal(3 + (table.label == "ok"), 0.5)
        return table.assign(price=prices)

    model, table = edgebayes.train(saved(orders(0), tmp_path / "old.csv")).model, orders(1)
    assert model.text_count == 1
    assert drift(table, model, tmp_path).alerts == []
    found = drift(table.assign(price=100 * table.price), model, tmp_path)
    assert "100 times larger" in alert_of(found, "units", "price").message
