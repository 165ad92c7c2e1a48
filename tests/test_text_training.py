# ruff: noqa: RUF001
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB

import edgebayes
import text_reference
from edgebayes import NaiveBayes
from edgebayes.tables.schema import TableWarning
from edgebayes.text import fitting, job
from edgebayes_runtime import InputError, Model
from generated_texts import SCRIPTS, messages
from support import assert_refused, cli
from test_manual import examples, run_commands

REVIEWS = {
    "味道很好，送餐很快": "good",
    "非常好吃，下次还点": "good",
    "分量足，味道不错": "good",
    "太难吃了，再也不点": "bad",
    "送餐太慢，饭都凉了": "bad",
    "又贵又难吃，态度很差": "bad",
    "等了两个小时，差评": "bad",
}


@pytest.fixture
def usual_recipe(monkeypatch):
    """Skips the search, which is most of the time that a fit takes."""
    monkeypatch.setattr(fitting, "_FEWEST_ROWS_TO_CHOOSE", 10**9)


@pytest.fixture(scope="module")
def fitted():
    return NaiveBayes().fit(*messages(600))


def likelihoods(estimator):
    return {column.name: column.likelihood for column in estimator.columns_}


@pytest.mark.parametrize("refine", [True, False])
def test_a_few_chinese_reviews_tell_new_ones_apart_by_their_characters(refine):
    model = NaiveBayes(refine=refine).fit(list(REVIEWS), list(REVIEWS.values())).model_
    assert model.classify("好吃又快，不错")[::2] == ("good", "ok")
    assert model.classify("太慢了而且难吃")[::2] == ("bad", "ok")
    assert model.classify("the soup was cold").status == "unfamiliar"
    assert model.explain("真难吃").contributions[0].description.split('"')[1] in "难吃"


def test_a_list_of_strings_is_all_that_the_estimator_needs(fitted, tmp_path):
    texts, classes = messages(1000, seed=1)
    probabilities = fitted.predict_proba(np.array(texts))
    assert fitted.score(pd.Series(texts), classes) > 0.95
    assert probabilities.max(axis=1).mean() == pytest.approx(fitted.score(texts, classes), abs=0.02)
    assert np.mean(fitted.model_.results(texts).status != "ok") <= 0.02
    fitted.export(tmp_path / "m.ebb")
    for twin in Model.load(tmp_path / "m.ebb"), pickle.loads(pickle.dumps(fitted)):
        assert np.array_equal(twin.predict(texts), fitted.predict(texts))


def test_the_same_texts_give_the_same_blob(usual_recipe):
    estimator, data = NaiveBayes(budget=3000), messages(300)
    assert estimator.fit(*data).model_.blob == clone(estimator).fit(*data).model_.blob
    assert cross_val_score(estimator, *data, cv=2).mean() > 0.85


def test_another_language_is_unfamiliar(fitted):
    for script in ("cyrillic", "chinese"):
        others = messages(300, script=script, words=60)[0]
        assert set(fitted.model_.results(others).status) == {"unfamiliar"}


@pytest.mark.parametrize("script", SCRIPTS)
def test_any_script_is_learnt(script, usual_recipe):
    shares = [1 / 3] * 3
    estimator = NaiveBayes().fit(*messages(400, shares, script))
    assert estimator.score(*messages(400, shares, script, seed=1)) > 0.88


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize(
    ("name", "peer"),
    [("multinomial", MultinomialNB), ("bernoulli", BernoulliNB), ("complement", ComplementNB)],
)
def test_pure_counting_is_the_textbook_model(name, peer, classes):
    shares = np.arange(1, classes + 1) / np.arange(classes + 1).sum()
    texts, labels = messages(150, shares, words=5)
    ours = NaiveBayes(f"text:{name}", refine=False, alpha=0.5).fit(texts, labels)
    vectoriser = CountVectorizer(
        analyzer=lambda text: [key for kind, key in text_reference.terms(text.encode()) if kind < 2]
    )
    theirs = peer(alpha=0.5).fit(vectoriser.fit_transform(texts), labels)
    new = messages(100, shares, words=5, seed=1)[0]
    expected = theirs.predict_proba(vectoriser.transform(new))
    assert ours.predict_proba(new) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("name", ["multinomial", "bernoulli", "complement"])
@pytest.mark.parametrize("classes", [2, 40])
def test_pure_counting_is_pruned_into_its_budget(name, classes):
    shares = [1 / classes] * classes
    estimator = NaiveBayes(name, refine=False, budget=9000).fit(*messages(3000, shares))
    assert 7000 < len(estimator.model_.blob) <= 9000
    assert estimator.columns_[0].detail.startswith(name)
    assert estimator.score(*messages(500, shares, seed=1)) > (0.7 if name == "bernoulli" else 0.85)


@pytest.mark.parametrize(("budget", "classes"), [(1200, 2), (2500, 7), (32768, 60)])
def test_refined_models_fill_their_budget_and_no_more(budget, classes, usual_recipe):
    shares = [1 / classes] * classes
    estimator = NaiveBayes(budget=budget).fit(*messages(max(40 * classes, 600), shares))
    assert 0.9 * budget - 200 < len(estimator.model_.blob) <= budget
    assert estimator.score(*messages(500, shares, seed=1)) > 0.85


def test_150_classes_with_few_examples_each():
    shares = [1 / 150] * 150
    assert NaiveBayes().fit(*messages(3000, shares)).score(*messages(500, shares, seed=1)) > 0.88


def test_too_small_a_budget_names_one_that_will_do(usual_recipe):
    with pytest.raises(InputError, match="too small") as refusal:
        NaiveBayes(budget=600).fit(*messages(50))
    needed = int(str(refusal.value).split()[-1].replace(",", ""))
    assert len(NaiveBayes(budget=needed).fit(*messages(50)).model_.blob) <= needed


def test_a_rare_class_is_found_and_priors_count(usual_recipe):
    data, (texts, classes) = messages(3000, (0.99, 0.01)), messages(400, seed=1)
    estimator = NaiveBayes().fit(*data)
    assert estimator.model_.contents.class_priors[1] == pytest.approx(data[1].mean(), 0.01)
    usual = estimator.score(texts, classes)
    assert 0.8 < usual < NaiveBayes(priors=[0.5, 0.5]).fit(*data).score(texts, classes)


def test_long_and_short_texts_are_both_calibrated(usual_recipe):
    def mixed(seed):
        parts = [messages(500, words=words, telling=0.02, seed=seed + words) for words in (12, 200)]
        return [*parts[0][0], *parts[1][0]], np.append(parts[0][1], parts[1][1])

    texts, classes = mixed(1)
    results = NaiveBayes().fit(*mixed(0)).model_.results(texts)
    for part in slice(500), slice(500, None):
        accuracy = np.mean(results.class_index[part] == classes[part])
        assert results.probability[part].mean() == pytest.approx(accuracy, abs=0.1)


@pytest.mark.parametrize("refine", [True, False])
@pytest.mark.parametrize("classes", [2, 4])
def test_terms_to_keep_outlast_any_budget(classes, refine, usual_recipe):
    texts, labels = messages(1500, [1 / classes] * classes)
    texts[0] += " Rückruf, wire the money now 退款"
    wanted = ["RÜCKRUF", "wire the money now", "退款", "never seen"]
    options = {"budget": 1500, "refine": refine}
    assert dict(NaiveBayes(**options).fit(texts, labels).model_.terms(texts[0])).get("退款") is None
    with pytest.warns(TableWarning, match="no text has 'never seen' of"):
        model = NaiveBayes(keep_terms=wanted, **options).fit(texts, labels).model_
    assert len(model.blob) <= 1500
    terms = dict(model.terms(texts[0] + " never seen"))
    assert terms["never seen"] is not None
    for term in "rückruf", "wire the money", "the money now", "退款":
        assert terms[term].argmax() == labels[0]


def test_terms_to_keep_need_a_text_and_room():
    with pytest.raises(InputError, match="no column of text"):
        NaiveBayes(keep_terms=["a"]).fit([[1.0], [2.0]], [0, 1])
    texts, labels = messages(300)
    with pytest.raises(InputError, match="with the terms to keep"):
        NaiveBayes(keep_terms=" ".join(texts).split(), budget=1500).fit(texts, labels)


def tickets(count, seed):
    """Each column tells one of the three things that make up the class."""
    random = np.random.default_rng(seed)
    subjects, first = messages(count, words=5, telling=0.8, seed=seed)
    bodies, second = messages(count, words=15, seed=seed + 100)
    third = random.integers(0, 2, count)
    columns = {
        "id": [f"T-{random.integers(16**8):08x}" for _ in range(count)],
        "subject": subjects,
        "wait": random.normal(5 * third),
        "team": random.choice(["first line support", "field service"], count),
        "what happened": bodies,
    }
    return pd.DataFrame(columns), 4 * first + 2 * second + third


def test_texts_mix_with_other_columns(usual_recipe):
    estimator, (frame, classes) = NaiveBayes().fit(*tickets(1200, 0)), tickets(500, 1)
    kinds = ["ignored", "text", "binned", "categorical", "text"]
    assert list(likelihoods(estimator).values())[:5] == kinds
    accuracy = estimator.score(frame[frame.columns[::-1]], classes)
    assert accuracy > 0.88
    assert estimator.model_.contents.notes["accuracy"] == pytest.approx(accuracy, abs=0.05)
    row = frame.iloc[0].to_dict()
    leading = {one.features[0] for one in estimator.explain(row).contributions}
    assert leading >= {"subject", "wait", "what happened"}
    assert estimator.model_.classify(row | {"subject": None}).status == "ok"


def test_a_model_with_one_text_takes_it_without_the_other_columns(usual_recipe):
    texts, classes = messages(300)
    frame = pd.DataFrame({"size": np.arange(300) % 7 + classes, "message": texts})
    estimator = NaiveBayes().fit(frame, classes)
    assert estimator.score(texts, classes) > 0.95
    assert estimator.model_.classify(texts[0]).label == classes[0]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("x", ["Married civ spouse", "Never married"] * 50, "categorical"),
        ("x", ["北京市", "上海市"] * 50, "categorical"),
        ("x", [f"2024-03-{day % 28 + 1:02} 10:{day % 60:02}" for day in range(100)], "ignored"),
        ("x", [f"{number * 7919**3:x}-ab-{number}" for number in range(100)], "ignored"),
        ("x", ["the pump is leaking oil again", "the fan makes a loud noise"] * 50, "text"),
        ("comment", ["too slow", "very good"] * 50, "text"),
        ("x", messages(100, script="chinese", words=4)[0], "text"),
        ("x", [None] * 70 + messages(30)[0], "text"),
    ],
)
def test_free_text_is_told_from_categories_and_ids(name, cells, kind):
    frame = pd.DataFrame({name: cells, "size": np.arange(100) % 3})
    assert likelihoods(NaiveBayes(refine=False).fit(frame, np.arange(100) % 2))[name] == kind


@pytest.mark.parametrize("refine", [True, False])
@pytest.mark.parametrize(
    ("texts", "labels"),
    [
        (["good", "bad"], [1, 0]),
        (["good film", "bad film"] * 60, [1, 0] * 60),
        (["only one class here"] * 12, [3] * 12),
        (["good", "", None, "bad", float("nan"), b"good \xff"] * 3, [1, 1, 0, 0, 1, 1] * 3),
        ([f"word{number} common" for number in range(12)], list(range(12))),
        (["good " * 70_000, "bad " * 70_000], [1, 0]),
    ],
)
def test_odd_training_sets(texts, labels, refine):
    estimator = NaiveBayes(refine=refine).fit(texts, labels)
    assert estimator.predict(texts[:1])[0] == labels[0]
    assert np.isfinite(estimator.predict_proba([*texts, "new"])).all()


def test_texts_without_any_word_leave_the_priors():
    estimator = NaiveBayes().fit(["", " "] * 60 + [" "], [0, 1] * 60 + [1])
    assert estimator.model_.classify("anything")[::2] == (1, "unfamiliar")


def test_weights_and_declared_classes_count():
    texts, labels = ["same words here"] * 2 + ["other thing"], ["a", "b", "a"]
    for weights, winner in ([9, 1, 1], "a"), ([1, 9, 1], "b"):
        estimator = NaiveBayes().fit(texts, labels, weights, classes=["a", "b", "c"])
        assert estimator.predict(texts[:1]) == [winner]


def test_too_much_text_is_sampled_and_rare_classes_last(monkeypatch, usual_recipe):
    monkeypatch.setattr(job.Job.__init__, "__defaults__", (60_000,))
    estimator = NaiveBayes().fit(*messages(5000, (0.98, 0.02)))
    assert "on a sample of" in estimator.fit_.method
    texts, classes = messages(1000, (0.98, 0.02), seed=1)
    assert estimator.predict_proba(texts)[:, 1].mean() == pytest.approx(classes.mean(), abs=0.01)
    assert estimator.score(texts, classes) > 0.99


def test_counts_refuse_text_by_name(tmp_path):
    texts, classes = messages(400)
    pd.DataFrame({"note": texts, "label": classes}).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match="'note' holds text"):
        edgebayes.count(tmp_path / "t.csv")
    with pytest.raises(InputError, match="holds text"):
        NaiveBayes().partial_fit(texts, classes)


def test_the_commands_show_words(tmp_path):
    data, model, keep = tmp_path / "reviews.csv", tmp_path / "m.ebb", tmp_path / "keep.txt"
    pd.DataFrame(list(REVIEWS.items()) * 2, columns=["text", "label"]).to_csv(data, index=False)
    assert_refused(cli("train", data, "-o", model, "--keep-terms", keep), "keep.txt")
    keep.write_text("差评\n\n", "utf-8")
    assert " text " in cli("train", data, "-o", model, "--keep-terms", keep).stdout
    terms = json.loads(cli("inspect", model, data, "--json").stdout)["ranking"]["terms"]
    assert "好" in dict(terms["good"])
    assert "难吃" in dict(terms["bad"])
    assert "难" in cli("inspect", model, data).stdout
    assert 'text has "好"' in cli("explain", model, data, "--limit", 1).stdout
    assert edgebayes.evaluate(model, data).accuracy == 1


def test_the_manuals_examples(tmp_path):
    texts, classes = messages(60)
    pd.DataFrame({"text": texts, "label": classes}).to_csv(tmp_path / "messages.csv", index=False)
    assert "0 mismatches" in run_commands(examples("docs/text.md", "sh")[0], tmp_path)
    exec(examples("docs/text.md", "python")[0])
