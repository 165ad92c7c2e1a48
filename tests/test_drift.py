"""`drift` on simulated tables and recordings, and on halves of the public sets."""

import json
import shutil
from contextlib import suppress
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy import stats
from sklearn.naive_bayes import GaussianNB

import edgebayes
from benchmarks import drift_splits
from boards import HostBoard, answering, pty_served_by
from edgebayes.drifting import chance
from edgebayes.drifting.comparison import compare
from edgebayes_runtime import InputError, Model, ModelError, blob
from edgebayes_runtime.counters import Counting, reference_of
from edgebayes_runtime.device.commands import Device
from gateways import watch
from support import assert_refused, cli
from test_manual import examples, run_commands


def pumps(count, seed, worn=0.25):
    random = np.random.default_rng(seed)
    is_worn = random.random(count) < worn
    return pd.DataFrame(
        {
            "pressure": random.lognormal(1 + 0.5 * is_worn, 0.3),
            "temperature": random.normal(60 + 6 * is_worn, 3),
            "tilt": random.normal(0, 1 + is_worn),
            "leaks": random.poisson(0.1 + 0.5 * is_worn),
            "site": np.where(random.random(count) < 0.3 + 0.3 * is_worn, "north", "south"),
            "label": np.where(is_worn, "worn", "ok"),
        }
    )


def saved(table, path):
    table.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    return saved(pumps(3000, 0), tmp_path_factory.mktemp("pumps") / "training.csv")


@pytest.fixture(scope="module")
def model(training):
    return edgebayes.train(training, training.with_name("pumps.ebb")).model


@pytest.fixture
def drift(model, tmp_path):
    def run(table, model=model, **options):
        return edgebayes.drift(model, saved(table, tmp_path / "new.csv"), **options)

    return run


def alert_of(found, kind, subject=None):
    (alert,) = (one for one in found.alerts if one.kind == kind and subject in (one.subject, None))
    return alert


def in_memory(model, table):
    counting, rows = Counting(model), model.rows(table.drop(columns="label"))
    counting.add(model.results(rows), rows)
    return compare(model, reference_of(model), counting.counters())


def test_the_test_of_shares_is_scipys_g_test():
    table = np.array([[3000, 7000], [1700, 3300]])
    expected = stats.chi2_contingency(table, False, "log-likelihood").statistic ** 0.5
    found = chance.share_deviation(np.array(0.3), 10000, np.array(0.34), 5000)
    assert found == pytest.approx(expected, rel=0.005)
    exact = stats.norm.isf(stats.t.sf(4, 9))
    assert chance.mean_deviation(4 * 0.2**0.5, 1, 10, 10) == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize(
    ("share", "first", "second"), [(0.5, 20, 20), (0.01, 200, 5000), (0.05, 3000, 15)]
)
def test_chance_passes_a_limit_no_more_often_than_stated(share, first, second):
    random = np.random.default_rng(0)
    usual, seen = (random.binomial(count, share, 100_000) / count for count in (first, second))
    beyond = np.abs(chance.share_deviation(usual, first, seen, second)) > chance.critical(0.005, 1)
    assert beyond.mean() <= 0.0065


def test_windows_of_a_recording_count_as_one():
    random, units = np.random.default_rng(0), np.repeat(np.arange(200), 30)
    noise, own = random.normal(size=6000), random.normal(size=200)[units]
    assert chance.dependence(noise, units) < 1.3
    assert chance.dependence(own + noise, units) == pytest.approx(15.5, rel=0.15)


@pytest.mark.parametrize("rows", [12, 150, 4000])
def test_data_like_the_training_data_seldom_alerts(model, rows):
    assert sum(bool(in_memory(model, pumps(rows, seed)).alerts) for seed in range(1, 61)) <= 2


def test_the_training_data_is_known_and_raises_nothing(model, training, drift):
    own = edgebayes.drift(model, training)
    assert (own.alerts, own.notes, own.is_reference_data) == ([], [], True)
    assert not drift(pumps(3000, 1)).is_reference_data


def test_a_negligible_shift_in_a_huge_sample_is_no_alert(model, tmp_path):
    model = edgebayes.reference(model, saved(pumps(60_000, 1), tmp_path / "many.csv"))
    table = pumps(300_000, 2, worn=0.27)
    assert in_memory(model, table.assign(temperature=table.temperature + 0.1)).alerts == []
    assert alert_of(in_memory(model, pumps(300_000, 2, worn=0.31)), "class_share", "worn")


def test_a_doubled_class_share_is_named(drift):
    alert = alert_of(drift(pumps(500, 1, worn=0.5)), "class_share", "worn")
    assert "class 'worn' rose" in alert.message
    assert alert.seen / alert.usual == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize(
    ("column", "change", "words"),
    [
        ("pressure", lambda x: x * 1000, "about 1,000 times larger"),
        ("pressure", lambda x: x * 14.5038, "bar and psi"),
        ("tilt", lambda x: x / 1000, "about 1,000 times smaller"),
        ("leaks", lambda x: x * 60, "about 60 times larger"),
        ("temperature", lambda x: x * 1.8 + 32, "°C to °F"),
        ("temperature", lambda x: x + 273.15, "°C to K"),
        ("temperature", lambda x: x * 5.5, "about 5.5 times larger"),
    ],
)
def test_other_units_are_named_with_their_factor(drift, column, change, words):
    table = pumps(1000, 1)
    found = drift(table.assign(**{column: change(table[column])}))
    assert (found.alerts[0].kind, found.alerts[0].subject) == ("units", column)
    assert words in found.alerts[0].message
    assert {one.subject for one in found.alerts} <= {column, "ok", "worn", None}


@pytest.mark.parametrize(
    ("column", "change", "kind", "words"),
    [
        ("temperature", lambda x: 61.5, "stuck", "all of its values are 61.5"),
        ("leaks", lambda x: 0, "stuck", "all of its values are 0"),
        ("site", lambda x: "south", "stuck", "are 'south'"),
        ("tilt", lambda x: x.where(x.index < 700, 0.25), "stuck", "the last 30% of"),
        ("temperature", lambda x: x + 3, "moved", "moved up"),
        ("tilt", lambda x: x - 20, "moved", "moved down"),
        ("temperature", lambda x: 3 * x - 123, "moved", "changed its spread"),
        ("site", lambda x: x.where(x.index % 2 == 0, "north"), "moved", "'north'"),
        ("tilt", lambda x: x.where(x.index % 5 > 0), "missing", "missing in 20%"),
        ("site", lambda x: x.replace("north", "east"), "missing", "unknown category"),
        ("pressure", lambda x: x.sample(frac=1, random_state=0).values, "separation", "no longer"),
    ],
)
def test_a_changed_column_is_named_with_its_cause(drift, column, change, kind, words):
    table = pumps(1000, 1)
    found = drift(table.assign(**{column: change(table[column])}))
    (alert,) = (one for one in found.alerts if one.subject == column)
    assert alert.kind == kind
    assert words in alert.message and repr(column) in alert.message


def test_the_order_of_rows_and_missing_labels_change_nothing(drift):
    table = pumps(1000, 1)
    for column in ("site", "leaks", "label"):
        assert drift(table.sort_values(column)).alerts == []
    assert drift(table.drop(columns="label")).alerts == []


def test_one_class_alone_does_not_blame_the_features_for_not_separating(drift):
    assert "separation" not in [one.kind for one in drift(pumps(1000, 1, worn=0)).alerts]


def test_inputs_between_the_classes_collapse_confidence(model, drift):
    table = pumps(6000, 1)
    unsure = model.results(table.drop(columns="label")).probability < 0.8
    alert = alert_of(drift(table[unsure]), "confidence")
    assert alert.seen > 0.9 > 0.3 > alert.usual


def test_unfamiliar_and_empty_inputs_are_told_apart(drift):
    table = pumps(1000, 1)
    table.loc[:59, "temperature"] = 1e4
    table.loc[900:, table.columns[:-1]] = np.nan
    found = drift(table)
    assert "outside the training range" in alert_of(found, "unfamiliar").message
    assert alert_of(found, "bad_input").seen == 0.1


def test_little_data_is_said_to_be_too_little(drift):
    found = drift(pumps(5, 1))
    assert not found.is_conclusive and found.alerts == []
    assert "too little data to tell: the data has 5 inputs" in found.notes[0]


@pytest.mark.parametrize("worn", [0.02, 0.6])
def test_new_priors_move_what_is_expected(model, drift, worn):
    site, table = model.with_priors({"worn": worn}), pumps(20_000, 1, worn)
    assert alert_of(drift(table), "class_share", "worn")
    assert drift(table, site).alerts == []
    assert "priors" in alert_of(drift(pumps(2000, 1), site), "class_share", "worn").message
    assert alert_of(drift(table.assign(tilt=table.tilt * 1000), site), "units", "tilt")


def test_priors_stated_for_training_are_expected_too(training, drift):
    model = edgebayes.train(training, priors={"worn": 0.05}).model
    assert drift(pumps(5000, 1, worn=0.05), model).alerts == []
    assert alert_of(drift(pumps(5000, 1, worn=0.15), model), "class_share", "worn")


@pytest.mark.parametrize("options", [{}, {"refine": False}, {"likelihood": "gaussian"}])
def test_an_exported_estimator_has_a_reference(drift, tmp_path, options):
    table, path = pumps(1000, 0), tmp_path / "model.ebb"
    edgebayes.NaiveBayes(**options).fit(table.drop(columns="label"), table.label).export(path)
    table = pumps(1000, 1)
    assert drift(table, path).alerts == []
    assert alert_of(drift(table.assign(tilt=0), path), "stuck", "tilt")
    assert alert_of(drift(pumps(1000, 1, worn=0.5), path), "class_share", "worn")


def test_damaged_references_and_counters_are_refused_or_judged(model, simulated_model):
    random = np.random.default_rng(0)
    for own in (model, Model.load(simulated_model)):
        for _ in range(100):
            section = bytearray(own.contents.reference)
            for at in random.integers(0, len(section), 12):
                section[at] = random.choice([0, 255, random.integers(256)])
            damaged = Model(blob.encode(replace(own.contents, reference=bytes(section))))
            with suppress(InputError, ModelError):
                counters = bytearray(Counting(damaged)._record.tobytes())
                counters[20:] = random.bytes(len(counters) - 20)
                json.dumps(asdict(edgebayes.drift(damaged, bytes(counters))), allow_nan=False)


def test_a_wide_table_is_watched_whole_with_reference_data(drift, tmp_path):
    random = np.random.default_rng(0)
    labels = random.integers(0, 2, 1200)
    table = pd.DataFrame(random.normal(labels[:, None] * np.linspace(0, 1, 90) + 9)).add_prefix("c")
    old, new = saved(table[:600], tmp_path / "old.csv"), table[600:].assign(c0=9, c89=9)
    imported = edgebayes.from_sklearn(GaussianNB().fit(table[:600], labels[:600]))
    with pytest.raises(InputError, match=r"no reference.*--reference"):
        drift(new, imported)

    def stuck(found):
        return {one.subject for one in found.alerts if one.kind == "stuck"}

    assert stuck(drift(new, imported, reference=old)) == {"c0", "c89"}
    stored = drift(new, edgebayes.reference(imported, old))
    assert stuck(stored) == {"c89"}
    assert "of its 90 features" in stored.notes[0]


def test_the_command_exits_with_1_on_an_alert(training, model, tmp_path):
    path, table = training.with_name("pumps.ebb"), pumps(400, 1)
    calm = cli("drift", path, saved(table, tmp_path / "calm.csv"))
    assert (calm.returncode, calm.stdout[:22]) == (0, "No drift in 400 inputs")
    stuck = saved(table.assign(tilt=3), tmp_path / "stuck.csv")
    done = cli("drift", path, stuck, "--json")
    assert done.returncode == 1
    assert json.loads(done.stdout)["alerts"][0]["subject"] == "tilt"
    assert cli("reference", path, stuck, "-o", tmp_path / "new.ebb").returncode == 0
    assert edgebayes.drift(tmp_path / "new.ebb", stuck).alerts == []
    assert_refused(cli("drift", path), "data or --port")
    with pytest.raises(InputError, match="--reset"):
        edgebayes.drift(model, stuck, reset=True)


# ---- Recordings ----


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    return edgebayes.simulate(tmp_path_factory.mktemp("later"), seconds=1.5, seed=1).parent


def changed(folder, copy, change):
    shutil.copytree(folder, copy)
    for path in copy.rglob("*.wav"):
        samples, rate = soundfile.read(path, dtype="float32")
        soundfile.write(path, change(samples), rate, "FLOAT")
    return copy


def test_other_recordings_of_the_same_machine_raise_nothing(simulated_model, later):
    assert edgebayes.drift(simulated_model, later).alerts == []


def test_a_halved_gain_is_named_for_a_model_that_uses_level(
    simulated, simulated_model, later, tmp_path
):
    halved = changed(later, tmp_path / "halved", lambda samples: samples / 2)
    alert = edgebayes.drift(simulated_model, halved).alerts[0]
    assert alert.kind == "gain" and "dB lower" in alert.message
    assert alert.seen - alert.usual == pytest.approx(-6, abs=0.7)
    by_shares = edgebayes.train(simulated, shares=True, noise=False).model
    assert edgebayes.drift(by_shares, halved).alerts == []


def test_a_quiet_class_alone_is_no_change_of_gain(simulated_model, later):
    found = edgebayes.drift(simulated_model, later / "normal")
    assert alert_of(found, "class_share", "normal").seen > 0.9
    assert "gain" not in [one.kind for one in found.alerts]


def test_one_recording_is_too_little(simulated_model, later):
    found = edgebayes.drift(simulated_model, next((later / "ball").iterdir()))
    assert found.alerts == [] and "worth about 1 independent" in found.notes[0]


def test_a_gain_that_one_recording_cannot_prove_is_noted(simulated_model, later, tmp_path):
    quieter = changed(later / "normal", tmp_path / "quieter", lambda samples: samples / 1.5)
    found = edgebayes.drift(simulated_model, min(quieter.iterdir()))
    assert any("differs by -" in note for note in found.notes)


def test_a_healthy_model_names_a_new_tone_and_clipping(simulated, later, tmp_path):
    model, healthy = edgebayes.train(simulated / "normal").model, later / "normal"
    assert edgebayes.drift(model, healthy).alerts == []
    hiss = np.diff(np.random.default_rng(0).normal(0, 0.002, 18004), 4)
    found = edgebayes.drift(model, changed(healthy, tmp_path / "hiss", lambda x: x + 4 * hiss))
    assert " Hz by +" in alert_of(found, "moved").message
    found = edgebayes.drift(
        model, changed(healthy, tmp_path / "cut", lambda x: x.clip(-0.003, 0.003))
    )
    assert "clipped" in alert_of(found, "bad_input").message


def test_a_bearing_model_takes_its_reference_from_data(simulated, later, tmp_path):
    model = edgebayes.bearing(bearing="6205", rate=12000).model
    assert edgebayes.drift(model, later, reference=simulated).alerts == []
    found = edgebayes.drift(edgebayes.reference(model, simulated), later, rpm=1500)
    assert "stated speed" in alert_of(found, "unfamiliar").message


def test_a_gateways_state_is_read_and_reset(simulated_model, simulated, tmp_path):
    quiet = [
        soundfile.read(one, dtype="float32")[0][:17408] / 2 for one in simulated.glob("*/*.wav")
    ]
    watch(np.concatenate(quiet), simulated_model, "--state", tmp_path)
    other = Model.load(simulated_model).with_notes({"a": 1})
    with pytest.raises(InputError, match="another model"):
        edgebayes.drift(other, tmp_path, reset=True)
    assert alert_of(edgebayes.drift(simulated_model, tmp_path, reference=simulated), "gain")
    done = cli("drift", simulated_model, tmp_path, "--reset")
    assert done.returncode == 1 and "gain" in done.stdout
    with pytest.raises(InputError, match="were reset"):
        edgebayes.drift(simulated_model, tmp_path)


def test_a_device_is_read_over_its_port(simulated_model):
    board, model = HostBoard(sensor=(12000, 1)), Model.load(simulated_model)
    Device(board).flash(model)
    board.sense(np.zeros((1024 * 200, 1), np.int16))
    with pty_served_by(answering(board)) as port:
        assert (
            "flat" in alert_of(edgebayes.drift(model, port=port, reset=True), "bad_input").message
        )
        assert edgebayes.drift(model, port=port).notes[0] == "Nothing has been counted yet."


def test_the_manual_runs(tmp_path):
    first, second = examples("docs/drift.md", "sh")
    assert "No drift in" in run_commands(first, tmp_path)
    assert "No drift in" in run_commands(second, tmp_path)


# ---- Public data ----

# Of some 75 rows, and of a few English words that the training texts have too.
NEAR_CHANCE = {("heart_cleveland", "Doubled share"), ("sentences", "New vocabulary")}


@pytest.mark.long
@pytest.mark.parametrize("name", [*drift_splits.TABLES, *drift_splits.TEXTS])
def test_halves_of_public_data(public_data, name):
    found = drift_splits.over_splits(public_data, name)
    assert found.pop("False alerts") <= 1
    faults = ("Doubled share", "Other units", "Stuck", "New vocabulary")
    short = {(name, fault): found[fault] for fault in faults if found.get(fault, 20) < 19}
    assert short.keys() <= NEAR_CHANCE and min(short.values(), default=20) >= 15, short
    if short:
        pytest.xfail(f"named in fewer than 19 of 20 splits: {short}")


@pytest.mark.long
@pytest.mark.parametrize("name", drift_splits.RECORDINGS)
def test_a_halved_gain_in_public_recordings(public_data, name):
    unchanged, gain = drift_splits.halved_gain(public_data, name)
    assert unchanged == []
    if gain is None and name in ("cwru", "hit_mfs"):
        pytest.xfail("half of the set is under 20 recordings, whose levels vary by as much")
    assert gain == pytest.approx(0.5, abs=0.1)
