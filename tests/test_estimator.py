"""NaiveBayes as scikit-learn users meet it, and pure counting against the textbook."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.special import log_softmax, softmax
from sklearn import datasets, naive_bayes
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from edgebayes import NaiveBayes
from edgebayes.tables.schema import TableWarning
from edgebayes_runtime import InputError, Model
from edgebayes_runtime.refining import LogLoss

FOLDS_SPLIT_COPIES = "cross-validation puts copies of a row in different folds, but not its weight"
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": FOLDS_SPLIT_COPIES,
    "check_sample_weight_equivalence_on_sparse_data": FOLDS_SPLIT_COPIES,
}


def counting(likelihood="auto", **options):
    return NaiveBayes(likelihood, refine=False, **options)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("estimator", "failures"), [(NaiveBayes(), EXPECTED_FAILURES), (counting(), {})]
)
def test_scikit_learns_checks(estimator, failures):
    check_estimator(estimator, expected_failed_checks=failures)


def test_in_a_pipeline_a_grid_search_and_a_pickle(tmp_path):
    X, y = datasets.load_wine(return_X_y=True)
    grid = {"naivebayes__alpha": [0.5, 2], "naivebayes__refine": [False, True]}
    search = GridSearchCV(make_pipeline(StandardScaler(), NaiveBayes()), grid, cv=2).fit(X, y)
    assert search.best_score_ > 0.9
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))
    scaler, estimator = search.best_estimator_
    estimator.export(tmp_path / "wine.ebb")
    exported = Model.load(tmp_path / "wine.ebb")
    np.testing.assert_array_equal(exported.predict(scaler.transform(X)), search.predict(X))


def test_the_worked_example_of_colds_and_flu():
    symptoms = {"cold": (60, [0.7, 0.6, 0.4]), "flu": (40, [0.9, 0.85, 0.8])}
    rows = [
        [*(int(i < round(share * count)) for share in shares), label]
        for label, (count, shares) in symptoms.items()
        for i in range(count)
    ]
    table = pd.DataFrame(rows, columns=["fever", "cough", "headache", "label"])
    model = counting(alpha=0).fit(table.drop(columns="label"), table["label"])
    flu = model.predict_proba([[1, 1, 1], [1, 1, np.nan]])[:, 1]
    np.testing.assert_allclose(flu, [0.7083, 0.5484], atol=2e-4)
    why = model.explain([1, 1, 1])
    assert (why.winner, why.runner_up) == ("flu", "cold")
    assert why.prior == pytest.approx(np.log(0.4 / 0.6), abs=1e-3)
    expected = {"headache": 0.8 / 0.4, "cough": 0.85 / 0.6, "fever": 0.9 / 0.7}
    odds = {one.features[0]: np.exp(one.evidence) for one in why.contributions}
    assert list(odds) == list(expected)
    assert odds == pytest.approx(expected, rel=1e-3)


def counted_data(seed=0):
    random = np.random.default_rng(seed)
    y = random.integers(0, 3, 300)
    return (
        random.poisson(random.uniform(0.5, 2, (3, 8))[y]).clip(max=3),
        y,
        random.uniform(0, 3, 300),
    )


@pytest.mark.parametrize(
    ("likelihood", "theirs"),
    [
        ("multinomial", naive_bayes.MultinomialNB(alpha=0.5)),
        ("complement", naive_bayes.ComplementNB(alpha=0.5)),
        ("bernoulli:1", naive_bayes.BernoulliNB(alpha=0.5, binarize=1)),
        ("categorical", naive_bayes.CategoricalNB(alpha=0.5)),
        ("gaussian", naive_bayes.GaussianNB()),
    ],
)
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.filterwarnings("ignore:not normal")
def test_weighted_counting_gives_scikit_learns_probabilities(likelihood, theirs, layout):
    X, y, weights = counted_data()
    ours = counting(likelihood, alpha=0.5).fit(layout(X), y, weights)
    expected = theirs.fit(X, y, weights).predict_proba(X)
    np.testing.assert_allclose(ours.predict_proba(layout(X)), expected, atol=1e-3)


def test_complement_takes_tf_idf_and_refuses_negative_values():
    X, y, _ = counted_data()
    weighted = TfidfTransformer().fit_transform(X)
    expected = naive_bayes.ComplementNB().fit(weighted, y).predict_proba(weighted)
    ours = counting("complement").fit(weighted, y)
    np.testing.assert_allclose(ours.predict_proba(weighted), expected, atol=1e-3)
    with pytest.raises(InputError, match="Negative values"):
        counting("complement").fit(X - 1, y)


def test_given_smoothed_and_changed_priors():
    X, y = np.zeros((10, 1)), ["a"] * 7 + ["b"] * 2 + ["c"]
    for options, expected in [
        ({}, [0.7, 0.2, 0.1]),
        ({"prior_alpha": 10}, [17 / 40, 12 / 40, 11 / 40]),
        ({"priors": [0.2, 0.3, 0.5]}, [0.2, 0.3, 0.5]),
        ({"priors": {"a": 0.4}}, [0.4, 0.4, 0.2]),
    ]:
        np.testing.assert_allclose(
            NaiveBayes(**options).fit(X, y).predict_proba([[0]])[0], expected, atol=1e-3
        )
    with pytest.raises(InputError, match="add up to 1"):
        NaiveBayes(priors=[1, 1, 1]).fit(X, y)


def test_changing_the_priors_of_a_finished_model_follows_bayes_rule():
    X, y, _ = counted_data()
    model, new = NaiveBayes().fit(X, y).model_, np.array([0.9, 0.09, 0.01])
    expected = model.predict_proba(X) * new / (np.bincount(y) / len(y))
    expected /= expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.with_priors(new).predict_proba(X), expected, atol=1e-3)
    assert set(model.with_priors({0: 0}).predict(X)) == {1, 2}


@given(st.permutations(range(4)), st.integers(0, 100))
def test_partial_fit_in_any_order_gives_the_blob_of_one_fit(order, seed):
    X, y, _ = counted_data(seed)
    table = pd.DataFrame({"count": X[:, 0], "size": X[:, 1] + np.linspace(0, 1, 300)})
    table["site"] = np.array(list("wxyz"))[np.sort(X[:, 2])]
    chunked = counting()
    for part in np.array(np.split(np.arange(300), 4))[order]:
        chunked.partial_fit(table.iloc[part], y[part], classes=[0, 1, 2])
    assert chunked.model_.blob == counting().fit(table, y).model_.blob


def test_a_failed_partial_fit_changes_nothing():
    model = counting().partial_fit([["a"], ["b"]], [0, 1])
    with pytest.raises(InputError, match="declared classes"):
        model.partial_fit([["c"]], [2])
    with pytest.raises(InputError, match="inconsistent"):
        model.partial_fit([["c"]], [0, 1])
    assert model.counts_.rows == 2
    assert model.model_.contents.categories == {0: ["a", "b"]}


@pytest.mark.parametrize("skew", [0.1, 1, 10])
def test_the_counting_kernel_is_numpys_histogram_on_a_large_table(skew):
    random = np.random.default_rng(0)
    X, y = random.lognormal(0, skew, (40001, 19)).astype(np.float32), random.integers(0, 2, 40001)
    X[::7, 1] = np.nan
    X[:, 2] -= 1
    for feature, own in enumerate(counting().fit(X, y).counts_.features.columns):
        edges = [*own.numbers.bounds[0], np.inf]
        expected = [np.histogram(X[y == label, feature], edges)[0] for label in (0, 1)]
        np.testing.assert_array_equal(own.numbers.counts.T, expected)


@pytest.mark.parametrize("classes", [2, 3, 4, 5, 37])
@pytest.mark.parametrize("is_flat", [False, True])
def test_the_refinement_kernel_is_scipys_log_loss(classes, is_flat):
    random = np.random.default_rng(0)
    design = sparse.csr_array(random.poisson(0.3, (50, 20)).clip(max=1 if is_flat else 9))
    table, priors = random.normal(0, 30, (20, classes)), random.normal(size=classes)
    y, weights = random.integers(0, classes, 50), random.random(50)
    logs = log_softmax(design @ table + priors, axis=1)
    loss, gradient = LogLoss(design, y, weights, priors)(table)
    assert loss == pytest.approx(-weights @ logs[np.arange(50), y])
    expected = design.T @ (weights[:, None] * (np.exp(logs) - np.eye(classes)[y]))
    np.testing.assert_allclose(gradient, expected, atol=1e-7)


def two_classes(make, rows=2000, seed=0):
    y = np.arange(rows) % 2
    return make(np.random.default_rng(seed), y).reshape(rows, -1), y


@pytest.mark.parametrize(
    ("make", "reachable"),
    [
        (lambda random, y: np.exp(3 * random.normal(2 * y)), 0.84),
        (lambda random, y: random.standard_cauchy(len(y)) + 4 * y, 0.85),
        (lambda random, y: random.normal(4 * y + 8 * random.integers(0, 3, len(y))), 0.96),
        (lambda random, y: random.normal(0, 1 + 4 * y), 0.82),
    ],
    ids=["skew", "outliers", "several peaks", "spread alone"],
)
@pytest.mark.parametrize("refine", [False, True])
def test_defaults_survive_awkward_columns(make, reachable, refine):
    model = NaiveBayes(refine=refine).fit(*two_classes(make))
    X, y = two_classes(make, seed=1)
    assert model.score(X, y) > reachable - 0.03
    assert np.mean(model.model_.results(X).status == "unfamiliar") <= 0.02


@pytest.mark.parametrize("transform", ["box-cox", "yeo-johnson"])
def test_a_power_transform_travels_in_the_blob(transform):
    X, y = two_classes(lambda random, y: 1e5 * np.exp(random.normal(1.5 * y)))
    with pytest.warns(TableWarning, match="not normal"):
        plain = counting("gaussian").fit(X, y)
    model = Model(counting(f"gaussian:{transform}").fit(X, y).model_.blob)
    ((_, shift, scale, power),) = model.contents.transforms.values()
    by_scipy = stats.boxcox if transform == "box-cox" else stats.yeojohnson
    changed = by_scipy((X[:, 0] - shift) * scale, power)[:, None]
    expected = naive_bayes.GaussianNB().fit(changed, y).predict_proba(changed)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=0.02)
    assert np.mean(model.predict(X) == y) > plain.score(X, y) + 0.03


@pytest.mark.filterwarnings("ignore:not normal")
def test_robust_estimates_are_scipys_trimmed_mean_and_mad():
    X, y = two_classes(lambda random, y: random.normal(3 * y), rows=400)
    X[:10] = 1e4
    parts = [X[y == label, 0] for label in (0, 1)]
    means = [stats.trim_mean(part, 0.1) for part in parts]
    deviations = [stats.median_abs_deviation(part, scale="normal") for part in parts]
    expected = softmax(stats.norm.logpdf(X[10:], means, deviations), axis=1)
    actual = counting("gaussian:robust").fit(X, y).predict_proba(X[10:])
    np.testing.assert_allclose(actual, expected, atol=0.01)


def test_hour_23_lies_beside_hour_0():
    hours = [22, 23] * 20 + list(range(3, 20)) * 3
    labels = ["night"] * 40 + ["day"] * 51
    model = counting().fit(pd.DataFrame({"Hour": hours}), labels)
    assert model.columns_[0].likelihood == "cyclic"
    night = model.predict_proba([[0], [24], [-48], [23.8], [2], [12]])[:, 1]
    assert night[0] == night[1] == night[2] == night[3] > 0.8
    assert max(night[4:]) < 0.5


def test_pandas_types_are_respected():
    y = np.arange(40) % 2
    table = pd.DataFrame({"zip": pd.Categorical(10 * y + 3), "flag": y == 1})
    table["count"] = pd.array([None, *range(39)], "Int64") % 5
    model = NaiveBayes().fit(table, y)
    assert [one.likelihood for one in model.columns_] == ["categorical", "bernoulli", "binned"]
    reasons = {one.description for one in model.explain([13, True, pd.NA]).contributions}
    assert reasons == {"zip = 13", "flag = 1", "count is missing"}


def test_the_scale_of_small_weights_does_not_matter_to_refinement():
    X, y, _ = counted_data()
    plain, shares = NaiveBayes().fit(X, y), NaiveBayes().fit(X, y, np.full(300, 2.0**-9))
    np.testing.assert_allclose(shares.predict_proba(X), plain.predict_proba(X), atol=1e-3)


def test_ids_dates_and_constants_are_left_out_and_need_not_be_given():
    y = np.repeat([0, 1], 50)
    table = pd.DataFrame(
        {
            "row": np.arange(100),
            "CustomerId": np.arange(100) ** 2,
            "serial": [f"SN{i}" for i in range(100)],
            "when": pd.date_range("2020-01-01", periods=100),
            "seven": 7,
            "load": y + np.linspace(0, 0.5, 100),
        }
    )
    model = NaiveBayes().fit(table, y)
    assert [column.likelihood for column in model.columns_] == ["ignored"] * 5 + ["binned"]
    assert model.predict(table[["load"]]).tolist() == y.tolist()


@pytest.mark.parametrize("kinds", list(itertools.product(["number", "text"], repeat=2)))
def test_a_pair_is_found_where_it_pays_and_only_there(kinds):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(1500, 4)), columns=list("abcd"))
    y, additive = (table.a > 0) ^ (table.b > 0), table.c + random.logistic(size=1500) > 0
    for name, kind in zip("ab", kinds, strict=True):
        table[name] = table[name] if kind == "number" else np.where(table[name] > 0, "on", "off")
    model = NaiveBayes().fit(table[:1000], y[:1000])
    assert model.score(table[1000:], y[1000:]) > 0.9
    assert set(model.explain(dict(table.iloc[0])).contributions[0].features) == {"a", "b"}
    assert "pair" not in {one.likelihood for one in NaiveBayes().fit(table, additive).columns_}


@pytest.mark.parametrize("budget", [1500, 6000, 32768])
def test_the_budget_holds_and_costs_accuracy_gradually(budget):
    X, y = datasets.load_digits(return_X_y=True)
    model = NaiveBayes(budget=budget).fit(X[:600], y[:600])
    assert len(model.model_.blob) <= budget and model.model_.contents.reference
    assert model.score(X[600:], y[600:]) > {1500: 0.5, 6000: 0.85, 32768: 0.88}[budget]


def test_a_budget_that_nothing_fits_is_told_the_least():
    with pytest.raises(InputError, match="too small"):
        NaiveBayes(budget=100).fit([[0], [1]], [0, 1])


def test_a_far_value_is_unfamiliar_to_a_gaussian_too():
    X, y = two_classes(lambda random, y: random.normal(y[:, None], size=(len(y), 5)))
    model = NaiveBayes("gaussian").fit(X[:1000], y[:1000]).model_
    assert set(model.results(X[1000:]).status) == {"ok"}
    assert model.classify([0, 0, 100, 0, 0]).status == "unfamiliar"
