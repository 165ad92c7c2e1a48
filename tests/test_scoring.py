import pickle
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import norm

import reference
from edgebayes_runtime import InputError, blob
from support import awkward_rows, model_of, random_gaussian, random_grid, random_model

seeds = st.integers(0, 2**32)


def assert_as_specified(model, rows):
    results = model.results(rows, scores=True, probabilities=True)
    for i, row in enumerate(rows):
        expected = reference.score(model.blob, row)
        assert results.scores[i].tolist() == expected.scores
        assert results.probabilities[i].tolist() == expected.probabilities
        assert results.class_index[i] == expected.class_index
        assert results.answers["missing"][i] == expected.missing
        assert results[i].status == expected.status
        if expected.class_index >= 0:
            assert results[i].probability == expected.probabilities[expected.class_index]
        assert model.classify(row) == results[i]


@given(seeds)
def test_an_explanation_adds_up_to_the_lead(seed):
    random = np.random.default_rng(seed)
    model = random_model(random)
    for row in awkward_rows(random, 6, model.feature_count):
        why = model.explain(row)
        scores = model.contents.class_scores(model.results([row], scores=True).scores[0])
        second, first = np.sort([scores.min(), *scores])[-2:] * model.contents.nats_per_unit
        assert why.result == model.classify(row)
        assert why.lead == pytest.approx(first - second)
        parts = [why.prior, *(contribution.evidence for contribution in why.contributions)]
        assert sum(parts) == pytest.approx(why.lead, abs=1e-6)


@given(seeds)
def test_any_model_scores_as_the_specification_says(seed):
    random = np.random.default_rng(seed)
    model = random_model(random)
    assert_as_specified(model, awkward_rows(random, 8, model.feature_count))


@given(seeds, st.sampled_from([np.float32, np.float64]))
def test_a_batch_of_gaussian_rows_has_the_bits_of_single_ones(seed, dtype):
    random = np.random.default_rng(seed)
    features, classes = map(int, random.integers(1, 40, 2))
    model = model_of([random_gaussian(random, features, classes)], [1] * classes)
    rows = awkward_rows(random, 70, features).astype(dtype)
    whole, *singles = (
        model.results(part, scores=True, probabilities=True) for part in [rows, *rows[:, None]]
    )
    for name in ("answers", "scores", "probabilities"):
        expected = np.concatenate([getattr(single, name) for single in singles])
        np.testing.assert_array_equal(getattr(whole, name), expected)
    assert model.predict(rows).tolist() == [result.label or "class 0" for result in whole]


@pytest.mark.parametrize("cost_bits", [8, 16])
@pytest.mark.parametrize(("features", "classes"), [(700, 3), (5, blob.MAX_COLUMNS), (300, 50)])
def test_large_models_do_not_overflow_their_sums(features, classes, cost_bits):
    random = np.random.default_rng(1)
    model = model_of([random_grid(random, features, classes, cost_bits)], [1] * classes)
    assert_as_specified(model, awkward_rows(random, 3, features))


def test_the_worst_costs_of_the_widest_model_stay_in_range():
    count = blob.MAX_FEATURES
    tables = [np.array([[65535, 65534]])] * count
    grid = blob.GridBlock(np.ones(count), np.zeros(count, int), np.zeros((count, 2)), tables, 16)
    model = model_of([grid], [1, 1], priors=np.full(2, -(2**27)))
    scores = model.results(np.zeros((1, count)), scores=True).scores
    assert scores.tolist() == [[-(2**27) - 65535 * count, -(2**27) - 65534 * count]]


@given(seeds)
def test_probabilities_are_the_softmax_of_the_scores(seed):
    random = np.random.default_rng(seed)
    classes = int(random.integers(2, 40))
    model = model_of([random_grid(random, 20, classes)], [1] * classes, random.uniform(1e-4, 0.03))
    results = model.results(random.normal(size=(20, 20)), scores=True, probabilities=True)
    expected = softmax(results.scores * model.contents.nats_per_unit, axis=1)
    np.testing.assert_allclose(results.probabilities, expected, rtol=3e-4, atol=1e-25)
    np.testing.assert_allclose(results.probabilities.sum(axis=1), 1, atol=1e-5)


def gaussian_model(means, deviations):
    unit = blob.nats_per_unit(blob.scale_for(1 / 4096))
    normalisers = np.log(deviations / deviations.min(axis=0)) / unit
    block = blob.GaussianBlock(means, 1 / deviations / np.sqrt(2 * unit), normalisers)
    return model_of([block], [1] * len(means), unit, priors=np.zeros(len(means)))


def test_gaussians_agree_with_scipy_and_a_missing_value_drops_only_its_term():
    random = np.random.default_rng(2)
    means, deviations = random.normal(size=(5, 37)), random.uniform(1, 3, (5, 37))
    rows = np.where(random.random((50, 37)) < 0.05, np.nan, random.normal(size=(50, 37)))
    expected = softmax(np.nansum(norm.logpdf(rows[:, None], means, deviations), axis=2), axis=1)
    actual = gaussian_model(means, deviations).predict_proba(rows)
    np.testing.assert_allclose(actual, expected, atol=3e-4)


@pytest.mark.parametrize(("value", "winner"), [(0, 0), (200, 1), (-1e5, 0), (1e5, 1)])
def test_distant_gaussians_keep_their_order(value, winner):
    model = gaussian_model(np.array([[0.0], [200.0]]), np.ones((2, 1)))
    assert model.classify([value]).label == f"class {winner}"


@pytest.fixture(scope="module")
def model():
    random = np.random.default_rng(3)
    return model_of([random_grid(random, 30, 4), random_gaussian(random, 10, 4)], [1] * 4)


@pytest.fixture(scope="module")
def rows():
    return np.random.default_rng(4).normal(size=(20000, 40)).astype(np.float32)


def test_a_row_with_no_usable_value_is_bad_input_and_predict_answers_from_the_priors(model):
    row = np.full(40, np.nan)
    assert model.classify(row) == (None, 0.0, "bad_input", "all_missing")
    assert model.predict([row]).tolist() == ["class 0"]


@pytest.mark.parametrize("value", [1e9, -1e9, 1e300])
def test_a_far_value_is_unfamiliar(model, value):
    assert model.classify([value] + [0] * 39)[2:] == ("unfamiliar", "out_of_range")


@pytest.mark.parametrize("shape", [(3, 39), (3, 41), (40,), (2, 2, 40)])
def test_rows_of_another_width_are_refused(model, shape):
    with pytest.raises(InputError, match="rows of 40 features"):
        model.predict(np.zeros(shape))


def test_every_memory_layout_gives_the_same_answers(model, rows):
    rows = rows[:100]
    misaligned = np.frombuffer(b"\0" + rows.tobytes(), np.float32, offset=1).reshape(rows.shape)
    views = [np.asfortranarray(rows), rows[::-1].copy()[::-1], np.repeat(rows, 2, axis=1)[:, ::2]]
    for same in [*views, misaligned, rows.astype(float), rows.astype(">f4"), rows.tolist()]:
        np.testing.assert_array_equal(model.predict_proba(same), model.predict_proba(rows))
        assert model.classify(same[7]) == model.classify(rows[7])
    assert model.predict(rows[:0]).shape == (0,)


@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, np.float64])
def test_a_batch_is_not_copied(model, rows, layout):
    batch = layout(rows)
    tracemalloc.start()
    model.results(batch)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes / 8


def test_threads_share_one_model(model, rows):
    expected = model.predict_proba(rows)
    with ThreadPoolExecutor(8) as pool:
        parts = list(pool.map(model.predict_proba, np.split(rows, 200)))
    np.testing.assert_array_equal(np.concatenate(parts), expected)


def test_python_runs_while_a_batch_is_scored(model):
    """The row changes under the batch, which a thread could not do if the GIL were held."""
    row = np.zeros(40, np.float32)
    batch = np.broadcast_to(row, (1_000_000, 40))
    seen = []
    worker = threading.Thread(target=lambda: seen.append(model.results(batch).status))
    worker.start()
    while worker.is_alive():
        row[0] = 1e9 - row[0]
    assert set(seen[0][::101]) == {"ok", "unfamiliar"}


def test_a_model_pickles(model, rows):
    assert pickle.loads(pickle.dumps(model)).classify(rows[0]) == model.classify(rows[0])


def test_the_runtime_package_imports_only_numpy_and_cffi():
    script = (
        "import sys; before = set(sys.modules); import edgebayes_runtime;"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before}"
        " - sys.stdlib_module_names)"
    )
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert set(imported) <= {"edgebayes_runtime", "numpy", "_cffi_backend", "cython_runtime"}
