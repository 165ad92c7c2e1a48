import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import hilbert, periodogram

import edgebayes
from benchmarks.vibration_accuracy import other_load
from edgebayes.data import Recording
from edgebayes.vibration.holdout import assign_folds
from edgebayes_runtime import InputError, Model
from support import assert_refused, cli


def write(path, hz=1000, rate=8000, seconds=1.0, axes=1, gain=0.1, seed=0, subtype="FLOAT"):
    """A tone in noise."""
    time = np.arange(int(seconds * rate))[:, None] / rate
    noise = np.random.default_rng([seed, hz]).normal(size=(len(time), axes))
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, gain * (np.sin(2 * np.pi * hz * time) + 0.3 * noise), rate, subtype)
    return path


@pytest.fixture
def tones(tmp_path):
    for seed in range(2):
        write(tmp_path / f"tones/low/{seed}.wav", 500, seed=seed)
        write(tmp_path / f"tones/high/{seed}.WAV", 2000, seed=seed)
    return tmp_path / "tones"


def test_the_command_line_trains_predicts_evaluates_and_inspects(tones, tmp_path):
    model = tmp_path / "tones.ebb"
    (tones / "low/._0.wav").write_bytes(b"left by macOS")
    summary = cli("train", tones, "-o", model).stdout
    assert "Held-out accuracy: 100.0%" in summary
    assert "by recording" in summary
    assert "Never tested on another specimen: high, low" in summary

    new = write(tmp_path / "new.wav", 2000, seed=9, subtype="PCM_16")
    lines = [json.loads(line) for line in cli("predict", model, new, "--json").stdout.splitlines()]
    assert [(line["source"], line["window"]) for line in lines] == [(str(new), i) for i in range(7)]
    assert {(line["label"], line["status"]) for line in lines} == {("high", "ok")}
    assert "Accuracy: 100.0% of 28" in cli("evaluate", model, tones).stdout
    assert "8000 Hz, windows of 1024" in cli("inspect", model).stdout


def test_evaluate_matches_hand_arithmetic(tones, tmp_path):
    model = edgebayes.train(tones).model
    write(tmp_path / "test/low/right.wav", 500, seconds=0.4)  # 3 windows each
    write(tmp_path / "test/low/wrong.wav", 2000, seconds=0.4)
    write(tmp_path / "test/High/right.wav", 2000, seconds=0.4)
    write(tmp_path / "test/High/dead.wav", gain=0, seconds=0.2)  # 1 window
    result = edgebayes.evaluate(model, tmp_path / "test")
    assert result.confusion == [[3, 0, 1], [3, 3, 0]]
    assert (result.accuracy, result.bad_input) == (0.6, 1)
    high, low = result.classes
    assert (high.precision, high.recall, high.f1) == pytest.approx((0.5, 0.75, 0.6))
    assert (low.precision, low.recall, low.f1) == pytest.approx((1, 0.5, 2 / 3))


def test_each_class_is_held_out_by_the_widest_unit_that_it_has_two_of():
    listed = [("a", "x"), ("a", "x"), ("a", "y"), ("b", "y"), ("b", "y"), ("c", None), ("d", "y")]
    listed += [("d", "z"), ("e", None)]
    recordings = [
        Recording(Path(f"{i}.wav"), 1, 1, 1, None, label=label, group=group)
        for i, (label, group) in enumerate(listed)
    ]
    folds, methods = assign_folds(recordings, [10] * 8 + [1])
    assert methods == {"a": "group", "b": "recording", "c": "time", "d": "group", "e": "none"}
    own = [set(part) for part in np.split(folds[:80], 8)]
    assert own[0] == own[1] != own[2] == own[6] != own[7]
    assert own[3] != own[4]
    assert folds[50:60].tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]


def test_classes_that_only_fingerprint_their_specimens_score_badly(tmp_path):
    rows = ["file,label,group"]
    for i, hz in enumerate([500, 1000, 1500, 2000, 2500, 3000]):
        rows.append(f"{write(tmp_path / f'{i}.wav', hz).name},{'ab'[i % 2]},{i}")
    (tmp_path / "manifest.csv").write_text("\n".join(rows))
    training = edgebayes.train(tmp_path)
    assert training.accuracy < 0.7
    assert edgebayes.evaluate(training.model, tmp_path).accuracy == 1


def test_the_sample_rate_does_not_give_the_label_away(tmp_path):
    for seed in range(4):
        write(tmp_path / f"a/{seed}.wav", rate=12000, gain=0.1, seconds=3, seed=seed)
        fast = write(tmp_path / f"b/{seed}.wav", rate=48000, seconds=3, seed=10 + seed)
        tone = 0.1 * np.sin(2 * np.pi * np.arange(144000) / 48)
        same_density = tone + 2 * (soundfile.read(fast)[0] - tone)
        soundfile.write(fast, same_density + 5, 48000, "FLOAT")
    done = cli("train", tmp_path, "-o", tmp_path / "model.ebb", "--json")
    assert "48000 Hz to 12000 Hz" in done.stderr
    assert json.loads(done.stdout)["accuracy"] < 0.7
    bands = Model.load(tmp_path / "model.ebb").contents.front_end
    assert bands.edges_hz[-1][1] <= 4800
    assert (bands.shares, bands.statistics) == (True, ("rms",))  # of the bands alone


def test_resampling_does_not_hide_clipping_or_spread_a_nan(tones, tmp_path):
    samples = soundfile.read(write(tmp_path / "fast.wav", 500, rate=32000))[0]
    samples[4096:8192] = samples[4096:8192].clip(-0.03, 0.03)
    samples[13000] = np.nan
    soundfile.write(tmp_path / "fast.wav", samples, 32000, "FLOAT")
    answers = list(edgebayes.predict(edgebayes.train(tones).model, tmp_path / "fast.wav"))
    bad = {i: answer.reason for i, answer in enumerate(answers) if answer.label is None}
    assert bad == {1: "clipped", 3: "not_finite"}


def test_another_unit_is_unfamiliar_unless_the_model_uses_shares(tones, tmp_path):
    in_mg = write(tmp_path / "mg.wav", 500, gain=100, seed=5)
    for shares, status in [(False, "unfamiliar"), (True, "ok")]:
        model = edgebayes.train(tones, shares=shares).model
        assert {answer.status for answer in edgebayes.predict(model, in_mg)} == {status}


def test_a_slow_three_axis_sensor(tmp_path):
    for seed in range(3):
        write(tmp_path / f"a/{seed}.wav", 12, rate=100, seconds=20, axes=3, seed=seed)
        write(tmp_path / f"b/{seed}.wav", 49, rate=100, seconds=20, axes=3, seed=seed)
    training = edgebayes.train(tmp_path)
    assert (training.accuracy, training.model.axes, training.model.window) == (1, 3, 256)


@pytest.mark.parametrize("budget", [1000, 3000, 12000, 32768])
def test_the_blob_keeps_to_its_budget_and_is_reproducible(simulated, budget):
    training = edgebayes.train(simulated, budget=budget)
    assert len(training.model.blob) <= budget and training.model.contents.reference
    assert training.accuracy > 0.8
    assert training.unfamiliar <= 0.02
    assert budget > 12000 or training.unlimited_accuracy is not None
    assert edgebayes.train(simulated, budget=budget).model.blob == training.model.blob


def cut_off(path):
    path.write_bytes(write(path).read_bytes()[:20000])


BAD_RECORDINGS = {
    "file is empty": lambda path: path.write_bytes(b""),
    "recording is empty": lambda path: write(path, seconds=0),
    "not a readable recording": lambda path: path.write_bytes(b"RIFF and then nothing useful"),
    "cut off": cut_off,
    "shorter than one window": lambda path: write(path, seconds=0.05),
    "2 axes": lambda path: write(path, axes=2),
}


@pytest.mark.parametrize("words", BAD_RECORDINGS)
def test_a_bad_recording_gets_one_line_and_harms_no_model(tones, tmp_path, words):
    model, bad = tmp_path / "model.ebb", tones / "low/bad.wav"
    before = edgebayes.train(tones, model).model.blob
    BAD_RECORDINGS[words](bad)
    for done in (cli("train", tones, "-o", model), cli("predict", model, bad)):
        assert_refused(done, bad, words)
        assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)
    assert model.read_bytes() == before


def test_a_corrupt_model_gets_one_line(simulated, simulated_model, tmp_path):
    damaged = bytearray(simulated_model.read_bytes())
    damaged[500] ^= 1
    (tmp_path / "model.ebb").write_bytes(damaged)
    assert_refused(cli("predict", tmp_path / "model.ebb", simulated), "model.ebb", "corrupt")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"window": 1000}, "power of two"),
        ({"rate": 16000}, "only downwards"),
        ({"budget": 300}, "needs"),
        ({"output": "nowhere/model.ebb"}, "no folder"),
    ],
)
def test_impossible_options_are_refused(tones, options, words):
    with pytest.raises(InputError, match=words):
        edgebayes.train(tones, **options)


def test_a_model_never_replaces_its_data(tones):
    with pytest.raises(InputError, match="overwrite"):
        edgebayes.train(tones, tones / "low/0.wav")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("File;Label\r\nlow\\0.wav;a\r\n;\r\nhigh\\0.WAV;b\r\n", "utf-8-sig"),
        ("Plant survey\n\nfile\t label\tnote\nlow/0.wav\ta \t\nhigh/0.WAV\tb\tx\n\n", "utf-16"),
    ],
)
def test_a_manifest_as_a_spreadsheet_saves_it(tones, text, encoding):
    (tones / "clean.csv").write_text("file,label\nlow/0.wav,a\nhigh/0.WAV,b\n")
    (tones / "saved.csv").write_bytes(text.encode(encoding))
    clean, saved = (edgebayes.train(tones / name) for name in ("clean.csv", "saved.csv"))
    assert saved.model.blob == clean.model.blob


def test_a_manifest_names_the_row_of_a_missing_file(simulated, tmp_path):
    shutil.copy(simulated / "manifest.csv", tmp_path)
    with pytest.raises(InputError, match="row 1: no such file"):
        edgebayes.train(tmp_path)


@pytest.mark.parametrize(("label", "order"), [("outer_race", 3.585), ("inner_race", 5.415)])
def test_simulated_defects_show_at_their_fault_order(simulated, label, order):
    samples, rate = soundfile.read(next((simulated / label).glob("*load100*")))
    hz, power = periodogram(np.abs(hilbert(np.diff(samples))), rate)
    near = (hz > 2.5 * 30) & (hz < 7 * 30)
    assert hz[near][power[near].argmax()] / 30 == pytest.approx(order, rel=0.02)


def test_other_load_on_cwru(public_data):
    score, size = other_load(public_data)
    assert score >= 99.3
    assert size <= 32768


@pytest.mark.parametrize("name", ["cwru", "fan_mems", "adi_mems", "hit_mfs", "mfpt"])
def test_real_recordings_are_usable_and_familiar(public_data, name):
    training = edgebayes.train(public_data / "vibration" / name)
    assert training.unfamiliar <= 0.02
    assert edgebayes.evaluate(training.model, public_data / "vibration" / name).bad_input == 0
