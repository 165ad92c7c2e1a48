"""Small inputs on which naive Bayes tools are known to go wrong."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, naive_bayes

from edgebayes import NaiveBayes
from edgebayes.tables.schema import TableWarning
from edgebayes_runtime import InputError, blob
from edgebayes_runtime.device.batch import Batch
from edgebayes_runtime.device.comparison import compare_under_emulation
from edgebayes_runtime.device.firmware import build_firmware
from edgebayes_runtime.device.targets import TARGETS

pytestmark = pytest.mark.filterwarnings("ignore:not normal")
RANDOM = np.random.default_rng(0)
Y = np.arange(200) % 2
SIGNAL, NOISE = RANDOM.normal(6 * Y), RANDOM.normal(size=200)
PUMPS = pd.DataFrame(
    {"flow": SIGNAL, "pump": np.where(RANDOM.random(200) < 0.2 + 0.6 * Y, "b", "a")}
)

any_numeric_model = pytest.mark.parametrize(
    "options",
    [
        {},
        {"refine": False},
        {"likelihood": "gaussian"},
        {"likelihood": "gaussian", "refine": False},
    ],
    ids=str,
)


@any_numeric_model
def test_an_unknown_category_drops_its_term(options):
    model = NaiveBayes(**options).fit(PUMPS, Y).model_
    assert model.classify([6, "c"]) == model.classify([6, None])
    assert model.classify([6, "c"])[::2] == (1, "ok")
    assert model.classify(np.float32([6, 2])) == model.classify([6, None])


@any_numeric_model
def test_a_constant_column_is_ignored_and_the_summary_says_so(options):
    model = NaiveBayes(**options).fit(np.column_stack([np.full(200, 7), SIGNAL]), Y)
    assert (model.columns_[0].likelihood, model.columns_[0].detail) == ("ignored", "it is constant")
    assert model.predict([[7, 0], [8, 6]]).tolist() == [0, 1]


@any_numeric_model
def test_rescaling_a_column_changes_no_label(options):
    X, probes = np.column_stack([SIGNAL, NOISE]), RANDOM.normal(3, 3, (500, 2))
    scales = np.array([1e-4, 1e6])
    plain, rescaled = NaiveBayes(**options).fit(X, Y), NaiveBayes(**options).fit(X * scales, Y)
    np.testing.assert_array_equal(rescaled.predict(probes * scales), plain.predict(probes))
    assert rescaled.score(X * scales, Y) > 0.98


def test_chunks_give_the_variances_of_one_fit():
    chunks = [np.array([[0.0], [1.0]]), np.array([[0.0], [1e6]])]
    for order in (chunks, chunks[::-1]):
        model = NaiveBayes("gaussian")
        for chunk in order:
            model.partial_fit(chunk, [0, 0], classes=[0, 1])
        moments = model.counts_.features.columns[0].moments
        assert moments.variance[0] == pytest.approx(np.concatenate(chunks).var(), rel=1e-9)


def test_a_mixed_row_has_a_likelihood_per_column_and_the_prior_once():
    table, y = PUMPS[:151].iloc[lambda rows: rows.index % 4 != 1], Y[:151][np.arange(151) % 4 != 1]
    model = NaiveBayes("gaussian", refine=False).fit(table, y)
    gaussian = naive_bayes.GaussianNB().fit(table[["flow"]].to_numpy(), y)
    categorical = naive_bayes.CategoricalNB().fit(table[["pump"]].eq("b").to_numpy(), y)
    joint = gaussian.predict_proba([[3.1]]) * categorical.predict_proba([[0]]) / np.bincount(y)
    np.testing.assert_allclose(model.predict_proba([[3.1, "a"]]), joint / joint.sum(), atol=1e-3)


@any_numeric_model
@pytest.mark.parametrize("gap", [np.nan, np.inf, -np.inf, None])
def test_a_missing_value_drops_its_term_and_no_term_is_bad_input(options, gap):
    estimator = NaiveBayes(**options).fit(
        np.column_stack([SIGNAL, SIGNAL + NOISE])[:-1], 1 - Y[:-1]
    )
    assert estimator.model_.classify([gap, 5])[::2] == (0, "ok")
    assert estimator.model_.classify([gap, gap]) == (None, 0, "bad_input", "all_missing")
    assert estimator.predict([[gap, gap]]).tolist() == [1]
    np.testing.assert_allclose(
        estimator.predict_proba([[gap, gap]]), [[99 / 199, 100 / 199]], atol=1e-3
    )


@pytest.mark.parametrize("likelihood", ["auto", "gaussian"])
def test_a_column_copied_20_times_stays_calibrated(likelihood):
    y = np.arange(2000) % 2
    X = np.tile(np.random.default_rng(1).normal(0.5 * (2 * y - 1))[:, None], 20)
    model = NaiveBayes(likelihood).fit(X, y)
    assert model.predict_proba(np.full((1, 20), 0.5))[0, 1] == pytest.approx(0.62, abs=0.06)


@pytest.mark.parametrize(
    "likelihood", ["auto", "multinomial", "complement", "bernoulli", "categorical"]
)
def test_alpha_0_gives_finite_scores(likelihood):
    model = NaiveBayes(likelihood, alpha=0).fit([[1, 0], [0, 1]], [0, 1])
    np.testing.assert_allclose(
        model.predict_proba([[1, 1], [1, 0]]), [[0.5, 0.5], [1, 0]], atol=1e-6
    )


def test_values_that_float32_cannot_tell_apart_are_noticed():
    with pytest.warns(TableWarning, match="column 'time': float32"):
        NaiveBayes().fit(pd.DataFrame({"time": 1.7e9 + 20 * Y, "flow": SIGNAL}), Y)


def test_two_counts_of_2_to_the_31_merge_exactly():
    model = NaiveBayes("categorical")
    for _ in range(2):
        model.partial_fit([[0], [1]], [0, 1], sample_weight=[2**31 - 1, 1])
    assert model.counts_.features.columns[0].named.counts.tolist() == [[2**32 - 2, 0], [0, 2]]


@any_numeric_model
def test_labels_2_5_9_stay_2_5_9(options):
    y = np.repeat([2, 5, 9], 20)
    estimator = NaiveBayes(**options).fit(y[:, None] + RANDOM.normal(0, 0.1, (60, 1)), y)
    assert estimator.predict([[2], [5], [9]]).tolist() == [2, 5, 9]
    assert estimator.model_.predict([[2], [5], [9]]).tolist() == [2, 5, 9]
    assert dict(blob.sections(estimator.model_.blob))[b"CLAS"].endswith(b"2\x005\x009\x00")


@any_numeric_model
def test_classes_200_deviations_apart(options):
    model = NaiveBayes(**options).fit((200 * Y + NOISE)[:, None], Y)
    assert model.predict([[0], [200]]).tolist() == [0, 1]


@any_numeric_model
def test_a_95_to_5_split_counts(options):
    y = np.arange(2000) % 20 == 0
    model = NaiveBayes(**options).fit(np.random.default_rng(2).normal(size=(2000, 1)), y)
    assert model.predict_proba([[0]])[0, 1] == pytest.approx(0.05, abs=0.03)


def test_20_classes_run_on_the_smallest_board_and_1001_are_refused():
    y = np.repeat(np.arange(20), 10)
    X = y[:, None] + RANDOM.normal(0, 0.05, (200, 2))
    estimator = NaiveBayes().fit(X, y)
    assert estimator.score(X, y) > 0.95
    m0 = build_firmware(TARGETS["cortex-m0"])
    assert compare_under_emulation(estimator.model_, [Batch(X, "")], m0).first_mismatch is None
    with pytest.raises(InputError, match="at most 1,000"):
        NaiveBayes().fit(np.zeros((2002, 1)), np.arange(2002) // 2)


@pytest.mark.parametrize(
    "options", [{}, {"refine": False}, {"likelihood": "gaussian:robust"}], ids=str
)
def test_one_mistyped_value_costs_under_a_point(options):
    X, y = datasets.load_iris(return_X_y=True)
    clean = NaiveBayes(**options).fit(X, y).score(X, y)
    for place in itertools.product(range(0, 150, 15), range(4)):
        mistyped = X.copy()
        mistyped[place] = 1e9
        assert clean - NaiveBayes(**options).fit(mistyped, y).score(X, y) < 0.01, place


@pytest.mark.parametrize(("rows", "strays"), [(8, 1), (200, 1), (200, 60)])
def test_a_stray_word_leaves_a_column_numeric_and_is_named(rows, strays):
    table = pd.DataFrame({"flow": SIGNAL[:rows]}, dtype=object)
    table.iloc[2 : 2 + strays] = "broken"
    with pytest.warns(TableWarning, match=f"{strays} other cells.*'broken' in row 3"):
        estimator = NaiveBayes().fit(table, Y[:rows])
    assert estimator.columns_[0].likelihood == "binned"
    assert estimator.model_.results(table)[2].status == "bad_input"


def test_a_word_among_few_numbers_makes_categories_with_a_notice():
    doors = pd.DataFrame({"doors": ["2", "3", "4", "5more"] * 50})
    with pytest.warns(TableWarning, match="taken as categories since it holds '5more'"):
        model = NaiveBayes().fit(doors, Y).model_
    assert model.contents.categories == {0: ["2", "3", "4", "5more"]}
    assert model.classify(["3.0"]) == model.classify([3]) != model.classify(["2"])


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%d.%m.%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d %b %Y",
        "%B %d, %Y",
        "%FT%TZ",
        "%Y%m%d",
    ],
)
def test_dates_that_repeat_are_not_learnt_as_categories(form):
    days = pd.to_datetime("2024-01-30") + pd.to_timedelta(Y, "D")
    estimator = NaiveBayes().fit(PUMPS.assign(date=days.strftime(form)), Y)
    assert (estimator.columns_[2].likelihood, estimator.columns_[2].detail) == (
        "ignored",
        "it holds dates",
    )
    versions = NaiveBayes().fit(PUMPS.assign(date=np.where(Y, "1.2.3", "2.10.1")), Y)
    assert versions.columns_[2].likelihood == "categorical"


@any_numeric_model
def test_1e9_and_another_unit_are_unfamiliar(options):
    X, y = datasets.load_iris(return_X_y=True)
    model = NaiveBayes(**options).fit(X, y).model_
    assert model.classify([1e9, 3, 4, 1]).status == "unfamiliar"
    assert set(model.results(X * 1000).status) == {"unfamiliar"}
    assert set(model.results(X).status) == {"ok"}


def test_too_few_features_are_an_error_and_named_ones_match_by_name():
    estimator = NaiveBayes().fit(PUMPS, Y)
    for model in (estimator, estimator.model_):
        shuffled = PUMPS[["pump", "flow"]].rename(columns=str.upper).assign(extra=1)
        np.testing.assert_array_equal(model.predict_proba(shuffled), model.predict_proba(PUMPS))
        with pytest.raises(ValueError, match="features"):
            model.predict([[1.0]])
        with pytest.raises(InputError, match="needs a column 'pump'"):
            model.predict(PUMPS[["flow"]])
        with pytest.raises(InputError, match="'a' is not a number"):
            model.predict([["a", 1.0]])
