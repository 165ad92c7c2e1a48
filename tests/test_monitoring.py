"""Models of healthy data alone, of remaining life, for noise, and by the simple recipe."""

import json

import numpy as np
import pytest
import soundfile
from sklearn.naive_bayes import BernoulliNB

import edgebayes
from benchmarks import vibration_accuracy as protocols
from edgebayes.data import open_recordings
from edgebayes.vibration.front_end import extract_features
from edgebayes.vibration.life import evaluate_life
from edgebayes.vibration.simulator import bearing_signal
from edgebayes_runtime import InputError, Model
from edgebayes_runtime._c import ffi, lib
from support import cli

RATE = 12000


def sound(label="normal", rpm=1800, seconds=2, seed=1):
    return bearing_signal(label, seconds, RATE, rpm, 1, 0, seed)


def manifest(folder, header, rows):
    """Each row starts with samples, which go into a file."""
    lines = [header]
    for number, (samples, *cells) in enumerate(rows):
        soundfile.write(folder / f"{number}.wav", samples, RATE, "FLOAT")
        lines.append(",".join(map(str, [f"{number}.wav", *cells])))
    (folder / "manifest.csv").write_text("\n".join(lines))
    return folder / "manifest.csv"


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("healthy")
    manifest(
        folder, "file,label,rpm", [(sound(rpm=rpm, seed=0), "good", rpm) for rpm in (900, 1800)]
    )
    assert "Speeds: 900, 1800 rpm" in cli("train", folder, "-o", folder / "model.ebb").stdout
    return folder


@pytest.mark.parametrize(
    ("label", "gain", "true", "stated", "reason"),
    [
        ("normal", 1, 1800, 1800, None),
        ("normal", 1, 900, 920, None),
        ("normal", 1, 900, None, None),
        ("outer_race", 1, 1800, 1800, "poor_fit"),
        ("ball", 1, 900, None, "poor_fit"),
        ("normal", 3, 1800, 1800, "poor_fit"),
        ("normal", 1, 1400, 1400, "new_speed"),
        ("outer_race", 1, 1800, 1840, "new_speed"),
    ],
)
def test_a_change_is_told_from_a_speed_that_was_never_learnt(
    healthy, label, gain, true, stated, reason
):
    model = Model.load(healthy / "model.ebb")
    results = model.results(gain * sound(label, true), rpm=stated, features=True)
    assert {result.reason for result in results} == {reason}
    anomaly = results.features[:, -1]
    if stated == 1400:
        assert np.isnan(anomaly).all()
    else:
        assert (anomaly > 1).all() if reason else np.abs(anomaly).max() < 0.5


def test_predict_prints_the_anomaly_score(healthy):
    done = cli("predict", healthy / "model.ebb", healthy, "--json")
    lines = list(map(json.loads, done.stdout.splitlines()))
    assert {(line["rpm"], line["status"]) for line in lines} == {(900, "ok"), (1800, "ok")}
    assert np.mean([line["anomaly"] for line in lines]) == pytest.approx(0, abs=0.1)


def test_a_drive_with_many_speeds_fits_the_budget(tmp_path):
    rows = [(sound(rpm=rpm, seconds=0.5), rpm) for rpm in range(900, 1800, 20)]
    model = edgebayes.train(manifest(tmp_path, "file,rpm", rows), budget=12000).model
    assert len(model.blob) <= 12000
    assert {answer.status for answer in edgebayes.predict(model, tmp_path)} == {"ok"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"bearing": "6205"}, "edgebayes bearing"),
        ({"simple": True}, "one class"),
        ({"unit": "g"}, "--bearing"),
        ({"budget": 2000}, "too small"),
    ],
)
def test_options_that_one_class_cannot_serve_are_refused(healthy, options, words):
    with pytest.raises(InputError, match=words):
        edgebayes.train(healthy, **options)


@pytest.fixture(scope="module")
def lives(tmp_path_factory):
    """Bearings of different gain and life, that grow louder over their last 10,000 s."""
    folder, random, rows = tmp_path_factory.mktemp("lives"), np.random.default_rng(0), []
    for group, life in enumerate(range(20000, 50000, 4000)):
        for elapsed in range(0, life, 1000):
            db = 3 * group + 15 * max(1 - (life - elapsed) / 10000, 0)
            rows.append(
                (random.normal(size=2048) * 10 ** (db / 20), group, elapsed, life - elapsed)
            )
    manifest(folder, "file,group,elapsed_s,rul_s", rows)
    return folder, edgebayes.train(folder, folder / "model.ebb")


def test_remaining_life_beats_a_constant_where_the_signal_tells(lives):
    folder, training = lives
    own, constant = training.life["this model"], training.life["a constant"]
    assert own.last_tenth_error_s < 1500 < 10000 < constant.last_tenth_error_s
    assert 0.7 <= own.covered <= 0.95
    assert evaluate_life(training.model, folder).error_s < own.error_s < constant.error_s


def test_the_quantiles_are_those_of_the_posterior(lives):
    model = lives[1].model
    stream = model.stream(probabilities=True, features=True)
    stream.set_age(15000)
    noise = np.random.default_rng(1).normal(size=(8, 2048))
    results = stream.push((noise * np.geomspace(1, 5, 8)[:, None]).ravel())
    edges = np.arange(33) * model.contents.front_end.stage_s
    for shares, features in zip(results.probabilities, results.features, strict=True):
        expected = np.interp([0.1, 0.5, 0.9], np.append(0, shares.cumsum()), edges)
        np.testing.assert_allclose(features[-3:], expected, rtol=1e-3)
    assert (results.class_index == results.features[:, -2] // edges[1]).all()
    assert results.features[-1, -2] < results.features[0, -2] / 3


def test_an_answer_depends_on_its_own_bearings_past_alone(lives):
    folder, training = lives
    header, *rows = (folder / "manifest.csv").read_text().splitlines()
    (folder / "part.csv").write_text(
        "\n".join(line.rsplit(",", 1)[0] for line in [header, *rows[40:19:-1]])
    )
    whole = {one.source: one.details for one in edgebayes.predict(training.model, folder)}
    part = {
        one.source: one.details for one in edgebayes.predict(training.model, folder / "part.csv")
    }
    assert len(part) == 21
    assert part.items() <= whole.items()


def test_the_history_survives_a_restart(lives):
    noise = np.random.default_rng(2).normal(size=6 * 2048)
    before, after = (lives[1].model.stream(features=True) for _ in range(2))
    before.push(noise)
    size = ffi.new("size_t *")
    saved, restored = (lib.eb_stream_history(stream._c, size) for stream in (before, after))
    ffi.memmove(restored, saved, size[0])
    assert after.push(4 * noise).features.tobytes() == before.push(4 * noise).features.tobytes()
    assert lib.eb_stream_reading(after._c, lib.EB_READING_LIFE_MEDIAN) < 10000


@pytest.mark.parametrize("target", ["cortex-a53", "cortex-m4"])
def test_devices_give_the_same_anomaly_and_life(healthy, lives, target):
    for folder in (healthy, lives[0]):
        result = edgebayes.validate(folder / "model.ebb", folder, target, limit=20)
        assert (result.compared, result.mismatches) == (20, 0)


def test_regimes_for_noise_keep_a_model_right_in_it(simulated):
    signal = sound("inner_race")
    noisy = signal + np.random.default_rng(0).normal(0, signal.std(), len(signal))
    plain, hardened = (edgebayes.train(simulated, noise=noise).model for noise in (False, True))
    assert set(hardened.predict(noisy)) == {"inner_race"}
    assert np.mean(hardened.results(noisy).status == "ok") > 0.8
    assert set(plain.results(noisy).status) == {"unfamiliar"}
    assert np.mean(hardened.results(noisy - signal).status == "unfamiliar") > 0.8


def test_the_simple_recipe_is_scikit_learns_bernoulli(tmp_path):
    for seed in range(2):
        edgebayes.simulate(
            tmp_path / str(seed), rate=100, rpm=600, seconds=21, seed=seed, rotor=True
        )
    model = edgebayes.train(tmp_path / "0", simple=True).model
    bands, (block,) = model.contents.front_end, model.contents.blocks
    assert (model.sample_rate, model.window // 2, bands.shares, bands.runs) == (
        100,
        512,
        True,
        ((0, 16, 32),),
    )
    assert edgebayes.evaluate(model, tmp_path / "1").accuracy >= 0.95

    recordings = open_recordings(tmp_path / "0")
    features = np.concatenate(extract_features(recordings, bands))
    labels = np.repeat([one.label for one in recordings], 2)
    reference = BernoulliNB().fit(features > block.thresholds, labels)
    expected = reference.predict_joint_log_proba(features > block.thresholds) - np.log(1 / 3)
    scores = model.results(features, scores=True).scores
    np.testing.assert_allclose(scores * 16 / 255, expected, atol=0.6)


def test_noise_on_cwru(public_data):
    scores = protocols.noise(public_data)
    assert scores[0] >= 96
    assert scores[-4] >= 92


def test_healthy_data_alone_on_real_machines(public_data):
    figures = protocols.healthy_only(public_data)
    for rig in ("cwru", "adi_mems"):
        assert figures[rig, None]["healthy"] <= 1
        assert figures[rig, None]["faulty"] >= 98


def test_remaining_life_on_femto(public_data):
    held_out = edgebayes.train(public_data / "vibration/femto").life["this model"]
    assert held_out.error_s <= 1.40 * 3600
    assert held_out.last_tenth_error_s <= 0.85 * 3600
    assert 0.7 <= held_out.covered <= 0.9
