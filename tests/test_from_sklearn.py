import re

import numpy as np
import pytest
from sklearn import datasets, preprocessing
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline

from edgebayes import from_sklearn
from edgebayes_runtime import InputError, Model

VARIANTS = {
    "gaussian": lambda X: GaussianNB(),
    "multinomial": lambda X: MultinomialNB(alpha=0.3),
    "complement": lambda X: ComplementNB(),
    "complement, normalised": lambda X: ComplementNB(norm=True),
    "bernoulli": lambda X: BernoulliNB(binarize=float(np.median(X))),
    "categorical": lambda X: CategoricalNB(min_categories=int(X.max()) + 1),
    "scaled gaussian": lambda X: make_pipeline(preprocessing.StandardScaler(), GaussianNB()),
    "scaled multinomial": lambda X: make_pipeline(preprocessing.MinMaxScaler(), MultinomialNB()),
    "scaled complement": lambda X: make_pipeline(preprocessing.MaxAbsScaler(), ComplementNB()),
    "scaled bernoulli": lambda X: make_pipeline(
        preprocessing.RobustScaler(), "passthrough", preprocessing.StandardScaler(), BernoulliNB()
    ),
}


def load(name):
    if name.startswith("random"):
        random = np.random.default_rng(int(name[-1]))
        y = random.integers(0, random.integers(2, 12), 3000)
        rates = random.uniform(0.2, 6, (12, random.integers(1, 70)))
        return random.poisson(rates[y] ** 0.3).astype(float), y * 3
    return getattr(datasets, f"load_{name}")(return_X_y=True)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(
    "data", ["iris", "wine", "breast_cancer", "digits", "random 1", "random 2"]
)
def test_labels_differ_only_at_near_ties(variant, data):
    X, y = load(data)
    fitted = VARIANTS[variant](X).fit(X[::2], y[::2])
    model = from_sklearn(fitted, budget=1 << 20)
    differs = model.predict(X) != fitted.predict(X)
    second, first = np.sort(fitted.predict_log_proba(X), axis=1)[:, -2:].T
    assert differs.mean() <= 0.001
    assert (first - second)[differs].max(initial=0) < 0.01
    np.testing.assert_allclose(model.predict_proba(X), fitted.predict_proba(X), atol=0.01)
    assert np.mean(model.results(X[1::2]).status == "unfamiliar") <= 0.02


def test_names_and_labels_travel_and_missing_values_drop_their_terms(tmp_path):
    table, y = datasets.load_iris(return_X_y=True, as_frame=True)
    labels = np.array(["setosa", "versicolor", "virginica"])[y]
    from_sklearn(GaussianNB().fit(table, labels)).export(tmp_path / "iris.ebb")
    model, rest = Model.load(tmp_path / "iris.ebb"), table.iloc[:, 1:]
    gappy = table.assign(**{table.columns[0]: np.nan}).iloc[:, ::-1]
    assert model.predict(gappy).tolist() == GaussianNB().fit(rest, labels).predict(rest).tolist()
    assert model.classify([1e9, 3, 4, 1]).status == "unfamiliar"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("estimator", "words"),
    [
        (LogisticRegression(), "LogisticRegression"),
        (make_pipeline(PCA(1), GaussianNB()), "PCA"),
        (make_pipeline(preprocessing.MinMaxScaler(clip=True), GaussianNB()), "clip=True"),
        (MultinomialNB(alpha=0), "alpha=0"),
        (GaussianNB(var_smoothing=0), "var_smoothing=0"),
    ],
)
def test_what_cannot_be_carried_over_is_refused_by_name(estimator, words):
    with pytest.raises(InputError, match=words):
        from_sklearn(estimator.fit([[1, 0], [0, 1]], [0, 1]))


def test_an_unfitted_model_and_one_beyond_float32_are_refused():
    with pytest.raises(InputError, match="not fitted"):
        from_sklearn(GaussianNB())
    with pytest.raises(InputError, match="feature 0 varies too little for float32"):
        from_sklearn(GaussianNB().fit(1.7e9 + np.array([[0], [1], [20], [21]]), [0, 0, 1, 1]))


def test_a_model_over_the_budget_is_told_the_size_it_needs():
    fitted = GaussianNB().fit(np.random.default_rng(0).normal(size=(100, 400)), np.arange(100) % 10)
    with pytest.raises(InputError, match="too small") as refusal:
        from_sklearn(fitted)
    needed = int(re.search(r"needs ([\d,]+)", str(refusal.value))[1].replace(",", ""))
    assert len(from_sklearn(fitted, budget=needed).blob) > 32768
    with pytest.raises(InputError):
        from_sklearn(fitted, budget=needed - 1)
