"""The `bearing` command, and training with a bearing's orders."""

import json
import logging
import re

import numpy as np
import pytest
import soundfile

import edgebayes
from benchmarks import vibration_accuracy as protocols
from edgebayes.vibration.bearing_model import CLASSES, bearing
from edgebayes.vibration.bearings import CATALOGUE, Bearing, named_bearings
from edgebayes.vibration.machine import random_machine
from edgebayes.vibration.order_front_end import design_orders
from edgebayes_runtime import InputError, Model
from support import assert_refused, cli

RATE = 12000


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    path = tmp_path_factory.mktemp("bearing") / "pump.ebb"
    done = cli("bearing", "--bearing", "6205-2RS", "--rate", RATE, "--unit", "g", "-o", path)
    assert "simulated machines" in done.stdout
    assert "Makers differ" in done.stderr
    return path


def machines(label, rpm, geometry=CATALOGUE["6205"], count=12):
    random = np.random.default_rng(7)
    return [random_machine(random, RATE, rpm, geometry, label, (3, 15)) for _ in range(count)]


def test_geometry_gives_the_published_orders():
    (found,) = named_bearings(None, "9,0.3126,1.537", None)
    assert found == pytest.approx((3.5848, 5.4152, 2.3567, 0.3983), abs=2e-4)
    assert CATALOGUE["ZA-2115"].bpfo * 2000 / 60 == pytest.approx(236.4, abs=0.1)


@pytest.mark.parametrize("name", CATALOGUE)
def test_catalogue_entries_obey_kinematics(name):
    (entry,) = named_bearings(name.lower(), None, None)
    balls = round(entry.bpfo + entry.bpfi)
    expected = Bearing.from_geometry(balls, 1 - 2 * entry.bpfo / balls, 1)
    assert entry[:2] + entry[3:] == pytest.approx(expected[:2] + expected[3:], rel=0.002)
    assert entry.bsf == pytest.approx(expected.bsf, rel=0.04)


def test_a_data_sheets_doubled_spin_is_noticed(caplog):
    assert named_bearings(None, None, (3.585, 5.415, 2.357, 0.398))[0].bsf == 2.357
    assert not caplog.records
    assert named_bearings(None, None, "3.585,5.415,4.714,0.398")[0].bsf == 2.357
    assert "twice the spin" in caplog.text


def test_an_order_on_a_shaft_harmonic_and_a_slow_rate_are_warned_of(caplog):
    caplog.set_level(logging.WARNING)
    design_orders([CATALOGUE["6205"]], RATE)
    assert not caplog.records
    design_orders([Bearing(2.998, 5.3, 2.2, 0.375)], 4000, ignore="2.2")
    assert re.search("outer race.*shaft harmonic 3x", caplog.text)
    assert re.search("ball.*ignored line 4.4x", caplog.text)
    assert "Below 8000 Hz" in caplog.text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "name the bearing"),
        ({"bearing": "62050"}, "catalogue has no"),
        ({"bearing": "6205", "rate": 1600}, "measured to miss"),
        ({"geometry": "9,39,7.9"}, "larger pitch"),
        ({"geometry": "9,7.9"}, "3 or 4 numbers"),
        ({"orders": "5.4,3.6,2.4,0.4"}, "BPFO is the lower"),
        ({"orders": "107,162,71,12"}, "multiples of the shaft"),
        ({"orders": "3.6,nan,2.4,0.4"}, "4 numbers"),
        ({"bearing": "6205", "unit": "V"}, "--unit must"),
        ({"bearing": "6205", "sensitivity": 0}, "--sensitivity"),
        ({"bearing": "6205", "ignore": "0"}, "--ignore"),
    ],
)
def test_impossible_bearings_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        bearing(**{"rate": RATE} | options)


def test_predict_reports_the_class_the_speed_and_the_velocity(shipped, simulated):
    file = simulated / "outer_race/simulated_1_load100.wav"
    (line,) = map(
        json.loads, cli("predict", shipped, file, "--rpm", 1760, "--json").stdout.splitlines()
    )
    assert (line["label"], line["status"], line["speed_confirmed"]) == ("outer_race", "ok", True)
    assert line["rpm"] == pytest.approx(1800, rel=0.005)
    samples = soundfile.read(file)[0]
    hertz = np.fft.rfftfreq(len(samples), 1 / RATE)
    band = (hertz >= 10) & (hertz <= 1000)
    speeds = np.abs(np.fft.rfft(samples))[band] / len(samples) * 9806.65 / (2 * np.pi * hertz[band])
    assert line["velocity_mm_s"] == pytest.approx(np.sqrt(2 * (speeds**2).sum()), rel=0.05)
    assert_refused(cli("predict", shipped, file), file, "--rpm")


def test_recordings_that_cannot_be_answered_are_bad_input_or_refused(shipped, simulated, tmp_path):
    file = simulated / "normal/simulated_1_load100.wav"
    (tmp_path / "list.csv").write_text(
        "file,rpm\n" + "".join(f"{file},{rpm}\n" for rpm in (1800, 300, 0, 20000))
    )
    reasons = [answer.reason for answer in edgebayes.predict(shipped, tmp_path / "list.csv")]
    assert reasons == [None, "too_short", "no_speed", "too_fast"]
    with pytest.raises(InputError, match=r"7\.5 revolutions are too few"):
        edgebayes.predict(shipped, file, rpm=300)
    (tmp_path / "list.csv").write_text(f"file,rpm\n{file},fast\n")
    with pytest.raises(InputError, match="row 1: rpm must be a number"):
        edgebayes.predict(shipped, tmp_path / "list.csv")


def test_one_axis_of_a_faster_recording(shipped, tmp_path):
    sound = random_machine(
        np.random.default_rng(3),
        24000,
        np.full(17000, 1800),
        CATALOGUE["6205"],
        "inner_race",
        (12, 12),
    )
    soundfile.write(tmp_path / "two.wav", np.c_[0 * sound, sound], 24000, "FLOAT")
    found = [
        list(edgebayes.predict(shipped, tmp_path / "two.wav", rpm=1800, channel=n)) for n in (1, 2)
    ]
    assert [(one.label, one.reason) for (one,) in found] == [(None, "flat"), ("inner_race", None)]


def test_explanations_speak_of_orders(shipped):
    model = Model.load(shipped)
    sound = machines("outer_race", np.full(14000, 1800), count=1)[0]
    features = model.results(sound, rpm=1800, features=True).features[0]
    front_end = model.contents.front_end
    texts = [front_end.describe(index, features) for index in range(len(features))]
    wanted = r"outer race: 3\.[56]\dx shaft speed, 10\d Hz, \d\d dB above the floor"
    assert re.match(wanted, texts[front_end.feature_names.index("strongest")])


@pytest.mark.parametrize("label", CLASSES)
def test_a_speed_ramp_is_diagnosed(shipped, label):
    rpm, answers = np.linspace(1200, 2400, 4 * RATE), []
    for sound in machines(label, rpm):
        stream = Model.load(shipped).stream()
        for speeds, tenth in zip(np.split(rpm, 40), np.split(sound, 40), strict=True):
            stream.set_speed(speeds[0])
            answers += stream.push(tenth)
    assert np.mean([answer.label == label for answer in answers]) >= 0.9


def test_a_fault_at_unknown_orders_does_not_read_as_health(shipped):
    sounds = machines("outer_race", np.full(14000, 1800), Bearing(4.3, 6.7, 2.2, 0.39))
    answers = [Model.load(shipped).results(sound, rpm=1800)[0] for sound in sounds]
    assert sum(map(protocols.reads_healthy, answers)) <= 1
    assert "unexplained_lines" in {answer.reason for answer in answers}


def test_one_sensor_hears_two_bearings():
    model = bearing(bearing=["6205", "ZA-2115"], rate=RATE).model
    for name in ("6205", "ZA-2115"):
        for label in CLASSES[:3]:
            sounds = machines(label, np.full(14000, 1800), CATALOGUE[name])
            assert np.mean([model.predict(sound, rpm=1800) == label for sound in sounds]) >= 0.9


@pytest.mark.parametrize("target", ["cortex-a53", "cortex-m4"])
def test_devices_give_the_same_bits(shipped, simulated, target):
    result = edgebayes.validate(shipped, simulated, target, limit=8, rpm=2010)
    assert (result.compared, result.mismatches) == (8, 0)
    assert result.ram_bytes + result.stack_bytes <= 64000


def test_training_on_orders_chooses_the_features_that_carry_over(simulated, tmp_path):
    faults = edgebayes.train(simulated, bearing="6205")
    assert (faults.feature_groups, faults.accuracy) == (("combs",), 1)
    assert {one.held_out_by for one in faults.classes} == {"group"}
    assert faults.model.contents.front_end.healthy_class == list(faults.model.classes).index(
        "normal"
    )
    rotor = edgebayes.train(edgebayes.simulate(tmp_path, seconds=2.3, rotor=True), bearing="6205")
    assert "shaft lines" in rotor.feature_groups
    assert rotor.accuracy > 0.95


def test_unseen_machines(public_data):
    figures = protocols.unseen_machine(public_data)
    assert figures["mean"] >= 93
    assert min(figures["scores"].values()) >= 80
    assert max(figures["unfamiliar"].values()) <= 10
    assert figures["false alarms"] <= 5


@pytest.mark.long
def test_wrong_speeds_on_unseen_machines(public_data):
    figures = protocols.wrong_speed(public_data)
    assert min(figures[0.97], figures[1.03]) >= protocols.unseen_machine(public_data)["mean"] - 3
    assert max(max(figures[speed].values()) for speed in (0.9, 1.1, 0.5, 1.5)) <= 5
    assert figures["noise"] <= 5


def test_unseen_bearings(public_data):
    figures = protocols.unseen_bearing(public_data)
    assert figures["cwru"]["score"] >= 80
    assert figures["adi_mems"]["score"] >= 90
