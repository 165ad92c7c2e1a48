"""Figures that are gathered chunk by chunk, against scikit-learn's on the whole."""

import numpy as np
import pytest
from sklearn import metrics

from edgebayes import evaluation
from edgebayes.class_sample import ClassSample
from edgebayes_runtime import InputError
from support import model_of, random_grid


def answered(seed, count):
    """A model, rows, and classes drawn from its own probabilities. Some rows are bad input."""
    random = np.random.default_rng(seed)
    model = model_of([random_grid(random, 3, 4)], [1] * 4, nats_per_unit=1 / 80)
    rows = random.normal(0, 2, (count, 3))
    rows[::50] = np.nan
    classes = (model.predict_proba(rows).cumsum(axis=1)[:, :-1] < random.random((count, 1))).sum(1)
    return model, rows, classes


def tallied(model, rows, truths, chunks):
    tally = evaluation.Tally(model.classes)
    for own in np.array_split(np.arange(len(rows)), chunks):
        tally.add(model.results(rows[own], probabilities=True), [truths[i] for i in own])
    return tally.evaluation()


@pytest.mark.parametrize("seed", range(4))
def test_figures_match_scikit_learn_in_any_chunks(seed):
    model, rows, classes = answered(seed, 600)
    classes[-9:] = 4  # which the model lacks
    found = tallied(model, rows, [f"Class {index}" for index in classes], 1 + 5 * seed)

    results = model.results(rows, probabilities=True)
    predicted, probabilities = results.class_index, np.pad(results.probabilities, [(0, 0), (0, 1)])
    means = metrics.precision_recall_fscore_support(
        classes, predicted, labels=range(5), average="macro", zero_division=0
    )
    areas = [metrics.roc_auc_score(classes == i, probabilities[:, i]) for i in range(5)]
    losses = -np.log(np.maximum(probabilities[np.arange(600), classes].astype(float), 1e-15))
    assert (found.precision, found.recall, found.f1) == pytest.approx(means[:3])
    assert found.accuracy == pytest.approx(metrics.accuracy_score(classes, predicted))
    assert (found.roc_auc, found.log_loss) == pytest.approx((np.mean(areas), losses.mean()))
    matrix = metrics.confusion_matrix(classes, predicted, labels=[*range(5), -1])
    assert found.confusion == matrix[:-1].tolist()
    assert found.bad_input == 12


def test_roc_auc_on_a_sample_is_close(monkeypatch):
    model, rows, classes = answered(0, 60_000)
    truths = [f"class {index}" for index in classes]
    exact = tallied(model, rows, truths, 20)
    monkeypatch.setattr(evaluation, "_RANKED_PROBABILITIES", 40_000)
    sampled = tallied(model, rows, truths, 20)
    assert sampled.roc_auc != exact.roc_auc
    assert sampled.roc_auc == pytest.approx(exact.roc_auc, abs=0.01)
    assert sampled.confusion == exact.confusion


def test_a_sample_stays_small_and_fair_and_keeps_a_rare_class_whole():
    sample = ClassSample(2000)
    for numbers in np.arange(200_000).reshape(50, -1):
        sample.add((numbers % 1000 == 0).astype(int), numbers)
    weights, classes, numbers = sample.rows()
    assert len(numbers) <= 2000
    assert numbers[classes == 1].tolist() == list(range(0, 200_000, 1000))
    assert weights.sum() == pytest.approx(200_000, rel=0.15)
    assert numbers[classes == 0].mean() == pytest.approx(100_000, rel=0.1)


def test_a_column_of_identifiers_is_no_column_of_classes():
    model, rows, _ = answered(0, 2000)
    with pytest.raises(InputError, match="--label"):
        tallied(model, rows, [f"id {index}" for index in range(2000)], 2)
