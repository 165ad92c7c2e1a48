"""Batches that are spread over threads answer as they do on one."""

import numpy as np
import pytest

from edgebayes_runtime import Model, parallel
from support import awkward_rows, random_model

WANTED = {"scores": True, "probabilities": True}


@pytest.fixture
def spread(monkeypatch):
    def start():
        monkeypatch.setattr(parallel, "_LEAST_VALUES_A_THREAD", 16)
        monkeypatch.setattr(parallel, "thread_count", lambda: 3)

    return start


def assert_same(one, other):
    for field in ("answers", "scores", "probabilities", "features", "ends"):
        np.testing.assert_array_equal(getattr(one, field), getattr(other, field))


@pytest.mark.parametrize("seed", range(5))
def test_rows(seed, spread):
    random = np.random.default_rng(seed)
    model = random_model(random)
    rows = awkward_rows(random, 101, model.feature_count)[::-1]
    alone, labels = model.results(rows, **WANTED), model.predict(rows)
    spread()
    assert_same(model.results(rows, **WANTED), alone)
    assert (model.predict(rows) == labels).all()


@pytest.mark.parametrize("cuts", [[], [5], [1024, 9000], [300, 700, 20_000]])
def test_a_signal_in_chunks_that_end_within_windows(cuts, simulated_model, spread):
    model = Model.load(simulated_model)
    signal = np.random.default_rng(0).normal(size=(30_000, model.axes)).astype(np.float32)
    alone = model.results(signal, features=True, **WANTED)
    spread()
    stream = model.stream(features=True, **WANTED)
    assert_same(alone.joined([stream.push(chunk) for chunk in np.split(signal, cuts)]), alone)


def test_the_parts_cover_the_batch_once_and_a_failure_is_raised(spread):
    spread()
    parts = []
    parallel.in_parts(10, 1000, lambda start, stop: parts.append((start, stop)))
    assert sorted(parts) == [(0, 3), (3, 6), (6, 10)]
    with pytest.raises(ZeroDivisionError):
        parallel.in_parts(10, 1000, lambda start, stop: 1 / (10 - stop))


def test_omp_num_threads_limits_the_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert parallel.thread_count() == 1
