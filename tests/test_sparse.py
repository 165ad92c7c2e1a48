"""Sparse features by the million: from matrices and svmlight files, to Python, C and devices."""

import bz2
import gzip
import json
import subprocess
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import datasets, naive_bayes

import edgebayes
from benchmarks.large_data import generated, write_svmlight
from edgebayes import Counts, NaiveBayes, from_sklearn
from edgebayes.data.svmlight import svmlight_parts
from edgebayes.tables.schema import TableWarning
from edgebayes_runtime import InputError, Model, ModelError, blob
from edgebayes_runtime.device.targets import TARGETS
from edgebayes_runtime.sparse import read_svmlight
from support import assert_refused, cli

THEIRS = {
    "multinomial": naive_bayes.MultinomialNB,
    "complement": naive_bayes.ComplementNB,
    "bernoulli": naive_bayes.BernoulliNB,
}


def scattered(rows=300, features=40, classes=3, width=2**32 - 1):
    """A small matrix of counts, and the same with its columns spread far apart."""
    random = np.random.default_rng(0)
    y = np.arange(rows) % classes
    small = sparse.csr_array(random.poisson(random.uniform(0.05, 0.6, (classes, features))[y]))
    numbers = np.linspace(0, width - 1, features).astype(np.int64)
    wide = sparse.csr_array((small.data, numbers[small.indices], small.indptr), (rows, width))
    return small, wide, y


@pytest.mark.parametrize("kind", THEIRS)
def test_four_billion_columns_give_scikit_learns_probabilities_in_little_memory(kind):
    small, wide, y = scattered()
    NaiveBayes(kind, refine=False).fit(small, y)  # imports
    tracemalloc.start()
    ours = NaiveBayes(kind, refine=False).fit(wide, y).predict_proba(wide)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(ours, THEIRS[kind]().fit(small, y).predict_proba(small), atol=2e-3)
    assert peak < 20e6


@settings(max_examples=20)
@given(st.integers(0, 1000), st.sampled_from([50, 2**20, 2**32 - 1]), st.integers(1, 40))
def test_totals_are_scipys_in_any_parts(seed, width, classes):
    random = np.random.default_rng(seed)
    rows, numbers = random.integers(0, 200, 3000), random.integers(0, width, 3000)
    X = sparse.csr_array((random.integers(1, 9, 3000), (rows, numbers)), (200, width))
    y, weights = np.sort(random.integers(0, classes, 200)), random.integers(1, 4, 200)
    first = Counts().add(X[120:], y[120:], weights[120:])
    counts = first + Counts().add(X[:50], y[:50], weights[:50]).add(
        X[50:120], y[50:120], weights[50:120]
    )
    entries = X.tocoo()
    places = np.searchsorted(counts.classes, y[entries.row]), entries.col
    expected = sparse.csr_array((entries.data * weights[entries.row], places), (classes, width))
    own = counts.features.totals
    assert (np.diff(own.keys) > 0).all()
    assert not (
        sparse.csr_array((own.amounts, (own.classes, own.numbers)), expected.shape) - expected
    ).nnz


@pytest.mark.parametrize("kind", THEIRS)
@pytest.mark.parametrize("budget", [8000, 32768])
def test_the_budget_keeps_the_features_that_tell(kind, budget):
    """At best, 820 of the 2,000 that tell give 74.5%, and all of them 89.6%."""
    estimator = NaiveBayes(kind, refine=False, budget=budget).fit(*generated(60_000))
    assert budget - 1300 < len(estimator.model_.blob) <= budget
    assert estimator.score(*generated(5000, seed=1)) > {8000: 0.73, 32768: 0.87}[budget]


@pytest.mark.parametrize("kind", THEIRS)
def test_features_chosen_from_noise_do_not_flatter_the_held_out_figure(kind):
    X, y = generated(1000, features=30_000)[0], np.arange(1000) % 2
    estimator = NaiveBayes(kind, budget=4000).fit(X, y)
    assert estimator.model_.contents.notes["accuracy"] < 0.56
    assert estimator.predict_proba(generated(1000, 1, 30_000)[0]).max(axis=1).mean() < 0.58


@pytest.mark.parametrize("kind", ["multinomial", "bernoulli:1"])
def test_every_form_of_a_row_gives_the_same_bits(kind):
    _, X, y = scattered(width=500)
    model = NaiveBayes(kind).fit(X, y).model_
    X = X.astype(float)
    X.data[:4] = np.nan, np.inf, 1e20, -2
    expected = model.results(X, scores=True)
    mappings = [
        dict(zip(row.indices[::-1], row.data[::-1], strict=True)) for row in sparse.csr_matrix(X)
    ]
    for form in (X.tocoo(), X.toarray(), mappings, model.rows(X)):
        results = model.results(form, scores=True)
        np.testing.assert_array_equal(results.answers, expected.answers)
        np.testing.assert_array_equal(results.scores, expected.scores)
    assert (
        model.classify(mappings[9])
        == model.classify(X[[9]])
        == model.explain(X[[9]]).result
        == expected[9]
    )
    assert model.classify({1: 5, 10**9: 1}) == model.classify({})
    for bad in ({"a": 1}, {-1: 1}, {2**32: 1}, [1.0, 2.0]):
        with pytest.raises(InputError):
            model.classify(bad)


def test_a_large_batch_gives_the_bits_of_small_ones():
    model = NaiveBayes(refine=False, budget=200_000).fit(*generated(3000)).model_
    X = sparse.vstack([generated(3000)[0][:400], generated(400, seed=1)[0]], format="csr")
    parts = [model.results(X[at : at + 100], scores=True).scores for at in range(0, 800, 100)]
    assert model.feature_count == 16_383
    np.testing.assert_array_equal(model.results(X, scores=True).scores, np.concatenate(parts))


def test_a_dense_row_of_the_data_is_never_taken_for_one_of_the_model():
    small, _, y = scattered()
    X = sparse.hstack([sparse.csr_array((len(y), 1)), small], format="csr")
    estimator = NaiveBayes(refine=False).fit(X, y)
    np.testing.assert_array_equal(estimator.predict_proba(X.toarray()), estimator.predict_proba(X))


def test_numbers_out_of_order_in_a_blob_are_refused():
    contents = NaiveBayes(refine=False).fit(*scattered()[1:]).model_.contents
    for numbers in (contents.front_end.numbers[::-1], contents.front_end.numbers[1:]):
        with pytest.raises(ModelError, match="SPRS"):
            Model(
                blob.encode(
                    replace(contents, front_end=replace(contents.front_end, numbers=numbers))
                )
            )


def test_negative_values_are_a_table_if_narrow_and_refused_if_wide():
    small, wide, y = scattered()
    assert NaiveBayes().fit(-small, y).columns_[0].likelihood == "binned"
    with pytest.raises(InputError, match=r"Negative values.*bernoulli"):
        NaiveBayes().fit(-wide, y)
    with pytest.raises(InputError, match="from 1 to 16,384"):
        NaiveBayes("gaussian").fit(wide, y)


@pytest.mark.parametrize("theirs", THEIRS.values())
def test_a_huge_scikit_learn_model_is_carried_over_whole_or_says_what_it_lost(theirs):
    _, X, y = scattered(width=100_000)
    fitted = theirs().fit(X, y)
    np.testing.assert_allclose(
        from_sklearn(fitted).predict_proba(X), fitted.predict_proba(X), atol=2e-3
    )
    with pytest.warns(TableWarning, match="kept 3,9.. of"):
        model = from_sklearn(theirs().fit(*generated(60_000)))
    X, y = generated(5000, seed=1)
    assert np.mean(model.predict(X) == y) > 0.87


# ---- Files ----


@given(
    st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1),
    st.sampled_from(["{!r}", "{:.9g}", "{:.30f}", "{:+.8E}"]),
)
def test_numbers_are_read_as_python_reads_them(values, form):
    words = [form.format(value) for value in values]
    rows, _, stop = read_svmlight(" ".join(f"{i}:{word}" for i, word in enumerate(words)).encode())
    assert stop is None
    np.testing.assert_array_equal(rows.values, np.array(list(map(float, words)), np.float32))


def test_a_file_in_parts_is_what_scikit_learn_reads(tmp_path):
    X, y = generated(6000)
    X = X * np.random.default_rng(0).lognormal(size=(6000, 1))
    path = str(tmp_path / "train")
    datasets.dump_svmlight_file(X, 2 * y - 1, path, comment="a: 1", query_id=np.arange(6000))
    expected, labels = datasets.load_svmlight_file(path, zero_based=True, dtype=np.float32)
    blocks = [block for part in svmlight_parts(tmp_path / "train") for block in part.blocks()]
    assert len(blocks) > 4
    np.testing.assert_array_equal(np.concatenate([one.labels for one in blocks]), labels)
    np.testing.assert_array_equal(
        np.concatenate([one.rows.numbers for one in blocks]), expected.indices
    )
    np.testing.assert_array_equal(
        np.concatenate([one.rows.values for one in blocks]), expected.data
    )


PLAIN = b"1 3:1 90000:2\n-1\n-1 7:0.5\n"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.txt", b"\xef\xbb\xbf" + PLAIN.replace(b"\n", b"\r\n")),
        ("a.dat", b"# made by hand\n\n+1\t90000:1  3:1 90000:1 # twice\n-1.0 \n-1 qid:4 7:5e-1"),
        ("a.gz", gzip.compress(PLAIN)),
        ("a.t.bz2", bz2.compress(PLAIN)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_however_a_file_is_written_the_counts_are_the_same(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    X = sparse.csr_array(([1, 2, 0.5], [3, 90000, 7], [0, 2, 2, 3]))
    assert (
        edgebayes.count(tmp_path / name).model().blob == Counts().add(X, [1, -1, -1]).model().blob
    )


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "empty"),
        (b"3:1\n", "no row a class"),
        (PLAIN + b"1,2 3:1\n", "line 4: '1,2'.*one class"),
        (PLAIN + b"1 3:nan\n", "line 4: '3:nan'"),
        (PLAIN + b"1 3:1e99\n", "line 4"),
        (PLAIN + b"1 4294967295:1\n", "line 4"),
        (PLAIN + b"1 3:", "line 4: '3:'"),
        (PLAIN + b"1 3:-1\n", "Negative values"),
        (b"".join(b"%d.5 90000:1\n" % i for i in range(99)), "measurements"),
    ],
    ids=range(9),
)
def test_bad_files_name_their_cause(tmp_path, data, words):
    (tmp_path / "a.svm").write_bytes(data)
    with pytest.raises(InputError, match=f"a.svm.*{words}"):
        edgebayes.train(tmp_path / "a.svm")


def test_a_log_with_times_of_day_is_not_svmlight(tmp_path):
    for text in (
        "12:30,5,ok\n12:31,6,worn\n",
        "time load label\n12:30 5 1\n",
        "12:30 5 1\n12:31 6 0\n",
    ):
        (tmp_path / "log.txt").write_text(text)
        assert svmlight_parts(tmp_path / "log.txt") is None


def test_measurements_in_an_svmlight_file_are_read_as_a_table(tmp_path):
    X, y = datasets.load_iris(return_X_y=True)
    datasets.dump_svmlight_file(
        X - X.mean(axis=0), y, str(tmp_path / "iris.scale"), zero_based=False
    )
    training = edgebayes.train(tmp_path / "iris.scale")
    assert [one.likelihood for one in training.columns[:5]] == ["ignored"] + ["binned"] * 4
    assert edgebayes.evaluate(training.model, tmp_path / "iris.scale").accuracy > 0.94


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sparse")
    write_svmlight(folder / "train.svm", 20_000)
    datasets.dump_svmlight_file(*generated(500, seed=9), str(folder / "test.svm"))
    done = cli("train", "train.svm", "-o", "m.ebb", cwd=folder)
    assert "the most informative of" in done.stdout, done.stderr
    return folder


def test_the_commands_take_svmlight_files(folder):
    model, (X, y) = Model.load(folder / "m.ebb"), generated(500, seed=9)
    lines = cli("predict", "m.ebb", "test.svm", "--json", cwd=folder).stdout.splitlines()
    assert [json.loads(line)["label"] for line in lines] == model.predict(X).tolist()
    evaluation = edgebayes.evaluate(model, folder / "test.svm")
    assert evaluation.accuracy == np.mean(model.predict(X) == y) > 0.8
    assert evaluation.calibration_error < 0.06
    why = cli("explain", "m.ebb", "test.svm", "--limit", 1, cwd=folder).stdout
    assert f"feature {X.indices[0]} = 1" in why
    assert edgebayes.inspect(model, folder / "test.svm").ranking.overall[0][0].startswith("feature")
    (folder / "t.csv").write_text("a,label\n1,0\n")
    assert_refused(cli("predict", "m.ebb", "t.csv", cwd=folder), "not svmlight")


@pytest.mark.parametrize("target", TARGETS)
def test_every_target_agrees(folder, target):
    result = edgebayes.validate(folder / "m.ebb", folder / "test.svm", target)
    assert (result.compared, result.mismatches) == (500, 0)


PROGRAM = """
#include "model.h"
#include <stdio.h>
static uint8_t memory[512];
static float row[16384];
int main(void) {
    const uint32_t numbers[] = {%s};
    eb_model model;
    eb_workspace workspace;
    eb_result direct, by_row;
    eb_workspace_init(&workspace, memory, sizeof memory);
    if (eb_model_open(&model, model_blob, sizeof model_blob) ||
        eb_classify_sparse(&model, &workspace, numbers, NULL, 15, &direct) ||
        eb_sparse_row(&model, numbers, NULL, 15, row, model.feature_count) ||
        eb_classify(&model, &workspace, row, model.feature_count, &by_row)) {
        return 1;
    }
    printf("%%s %%a %%a %%u", direct.label, direct.probability, by_row.probability,
           (unsigned)eb_sparse_number(&model, 7));
}
"""


def test_c_takes_the_original_numbers(folder, tmp_path):
    model, row = Model.load(folder / "m.ebb"), generated(1, seed=3)[0]
    edgebayes.sdk(tmp_path / "sdk", model=folder / "m.ebb")
    (tmp_path / "main.c").write_text(PROGRAM % ", ".join(map(str, row.indices)))
    subprocess.run("cc -Isdk main.c sdk/*.c", shell=True, cwd=tmp_path, check=True)
    label, direct, by_row, number = subprocess.check_output(tmp_path / "a.out", text=True).split()
    assert (int(label), float.fromhex(direct)) == model.classify(row)[:2]
    assert (by_row, int(number)) == (direct, model.contents.front_end.numbers[7])
