"""The C counters against NumPy, and the reference that gives them their bins."""

import subprocess
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgebayes.drifting.reference import Sample, carrying, with_reference
from edgebayes_runtime import InputError, Model, ModelError, blob
from edgebayes_runtime.blob.front_ends import Bands
from edgebayes_runtime.blob.reference import Watch, levels_of, values_of
from edgebayes_runtime.counters import Counters, Counting, reference_of
from edgebayes_runtime.device.firmware import include_flags, runtime_sources
from support import ROOT, awkward_rows, band_model, model_of, random_gaussian, random_model


def referenced(model, rows, **options):
    results = model.results(rows)
    return with_reference(model, Sample(results, rows, results.class_index.clip(0)), **options)


def counted(model, rows):
    counting = Counting(model)
    counting.add(model.results(rows), rows)
    return counting.counters()


def gaussian_model(width, classes=3):
    random = np.random.default_rng(1)
    rows = random.normal(size=(500, width)).astype(np.float32)
    return model_of([random_gaussian(random, width, classes)], [1] * classes), rows


@pytest.mark.parametrize("seed", range(12))
def test_counts_are_those_of_numpy(seed):
    random = np.random.default_rng(seed)
    model = random_model(random)
    usual = awkward_rows(random, 300, model.feature_count)
    model = referenced(model, np.sign(usual) if seed % 2 else usual, budget=1 << 20)
    rows = awkward_rows(random, 400, model.feature_count)
    rows[-9:-1] = rows[-10]
    found, results = counted(model, rows), model.results(rows)
    labelled = results.class_index >= 0
    assert found.inputs == 400
    for counts, values in [
        (found.statuses, results.answers["status"]),
        (found.reasons, results.answers["reason"]),
        (found.classes, results.class_index[labelled]),
        (found.confidence, (results.probability[labelled].astype(float) * 10).clip(0, 9)),
    ]:
        assert counts.tolist() == np.bincount(values.astype(int), minlength=len(counts)).tolist()
    watches = reference_of(model).watches
    assert watches
    for i, watch in enumerate(watches):
        column = rows[labelled, watch.feature]
        values = column[np.isfinite(column)]
        bins = (values[:, None] >= watch.edges).sum(axis=1)
        assert found.bins[i].tolist() == np.bincount(bins, minlength=len(found.bins[i])).tolist()
        assert found.missing[i] == len(column) - len(values)
        assert values_of(found.last)[i] == values[-1]
        assert found.runs[i] == np.argmax(values[::-1] != values[-1])
        logs = np.log2(np.abs(values[np.abs(values) > 1e-38]))
        assert found.levelled[i] == len(logs)
        level = levels_of(found.level_sums[i] / len(logs), False)
        assert level == pytest.approx(logs.mean(), abs=0.015)


@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), max_size=15))
def test_stored_edges_lie_just_below_the_wanted_ones(edges):
    wanted = np.unique(np.float32(edges))
    stored = Watch.decode(blob.container.Reader(Watch.near(3, wanted, False).encode(4)), 4).edges
    below = stored[np.searchsorted(stored, wanted, "right") - 1]
    assert (below <= wanted).all()
    assert np.allclose(below, wanted, rtol=2**-6, atol=1e-38)


def test_edges_of_a_narrow_column_keep_their_digits():
    wanted = np.float32([1e6, 1e6 + 1, 1e6 + 7])
    assert Watch.near(0, wanted, False).edges.tolist() == wanted.tolist()


@pytest.mark.parametrize(("width", "classes"), [(1, 2), (14, 2), (50, 3), (400, 3), (5, 900)])
def test_the_reference_takes_at_most_a_kilobyte(width, classes):
    model, rows = gaussian_model(width, classes)
    watching = referenced(model, rows, budget=1 << 20)
    assert 0 < len(watching.blob) - len(model.blob) <= 1024
    assert len(reference_of(watching).watches) >= (min(width, 50) if classes < 10 else 0)
    for spare in (0, 60, 100, 300):
        budget = len(model.blob) + spare
        assert len(referenced(model, rows, budget=budget).blob) <= budget


def test_a_reference_survives_its_bytes():
    model, rows = gaussian_model(6)
    model = referenced(model, rows)
    assert (
        carrying(model, reference_of(model)).contents.reference[:300]
        == (model.contents.reference[:300])
    )
    usual, counters = reference_of(model), counted(model, rows)
    assert usual.features.bins == pytest.approx(counters.bins / 500, abs=0.003)
    assert usual.answers.by_class[0] == pytest.approx(counters.classes / 500, abs=0.004)
    cut = replace(model.contents, reference=model.contents.reference[:-1])
    with pytest.raises(ModelError, match="drft"):
        reference_of(Model(blob.encode(cut)))


def test_features_of_a_short_window_take_even_turns():
    model = band_model(Bands(1000, 256, 1, ((0, 4, 30),)))
    samples = np.random.default_rng(0).normal(size=256 * 2000).astype(np.float32)
    features = model.results(samples, features=True).features
    model = referenced(model, features)
    counters = counted(model, features)
    gauge, *others = counters.bins.sum(axis=1)
    assert gauge == 2000
    assert sum(others) == 2 * 2000
    assert others == pytest.approx([4000 / len(others)] * len(others), rel=0.05)  # by lot: 20%
    rms = features[:, model.contents.front_end.feature_names.index("rms")]
    assert levels_of(counters.level_sums[0] / 2000, True) == pytest.approx(rms.mean(), abs=0.01)


def test_the_host_forgets_nothing():
    model, rows = gaussian_model(2)
    model = referenced(model, rows)
    once, often = counted(model, rows), counted(model, np.tile(rows, (300, 1)))
    assert (often.bins == 300 * once.bins).all()
    assert (often.classes == 300 * once.classes).all()


@pytest.fixture(scope="module")
def count_rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("count_rows")
    build = "gcc -O1 -DEB_NO_FPU -fsanitize=address,undefined -fno-sanitize-recover=all"
    sources = [ROOT / "tests/c/count_rows.c", *runtime_sources()]
    subprocess.run([*build.split(), *include_flags(), *sources, "-o", folder / "run"], check=True)

    def run(model, rows, most=1 << 20, mutations=0):
        model.save(folder / "model.ebb")
        rows.tofile(folder / "rows")
        command = [folder / "run", folder / "model.ebb", folder / "rows", str(most), str(mutations)]
        done = subprocess.run(command, capture_output=True)
        assert done.returncode in (0, 3), done.stderr.decode()
        return done.stdout

    return run


def test_full_counters_are_halved_and_keep_their_shares(count_rows):
    model, rows = gaussian_model(3)
    rows[7:, 2] = 0
    model = referenced(model, rows)
    exact = counted(model, rows)
    faded = Counters.decode(count_rows(model, np.tile(rows, (400, 1))), model)
    assert faded.inputs == 200_000
    assert 2**15 <= (total := faded.statuses.sum()) < 2**16
    assert faded.classes / total == pytest.approx(exact.classes / 500, abs=1e-3)
    assert faded.bins / total == pytest.approx(exact.bins / 500, abs=1e-3)
    assert faded.level_sums / faded.levelled == pytest.approx(
        exact.level_sums / exact.levelled, abs=3
    )


def test_short_memory_holds_the_first_features(count_rows):
    model, rows = gaussian_model(20)
    model = referenced(model, rows)
    whole, few = counted(model, rows), Counters.decode(count_rows(model, rows, 250), model)
    assert len(few.bins) == 4
    for name, values in asdict(few).items():
        own = getattr(whole, name)
        assert np.array_equal(values, own if name == "inputs" else own[: len(values)])
    assert count_rows(model, rows, 90) == b""


def test_hostile_references_and_saved_counters_stay_in_their_buffers(count_rows):
    model, rows = gaussian_model(5)
    model = referenced(model, rows)
    assert Counters.decode(count_rows(model, rows, mutations=3000), model).inputs == 500


def test_foreign_counters_are_refused(count_rows):
    plain, rows = gaussian_model(5)
    model = referenced(plain, rows)
    data = count_rows(model, rows)
    for bad, owner, words in [
        (data, plain, "another model"),
        (data[:-2], model, "cut short"),
        (b"label,x\n" * 30, model, "not the counters"),
        (data[:4] + b"\x02" + data[5:], model, "version 2"),
    ]:
        with pytest.raises(InputError, match=words):
            Counters.decode(bad, owner)
