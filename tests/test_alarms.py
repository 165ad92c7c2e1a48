"""What the monitor raises, and what it keeps quiet about. All signals are simulated."""

import subprocess

import numpy as np
import pytest
import soundfile

import edgebayes
from edgebayes_runtime.device import firmware
from edgebayes_runtime.device.targets import TARGETS
from gateways import RATE, RPM, Running, bearing_file, events, noise, raised, signal, watch, windows

AT_SPEED = ("--rpm", RPM)


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    path = tmp_path_factory.mktemp("orders") / "orders.ebb"
    path.write_bytes(bearing_file())
    return path


@pytest.fixture(scope="module")
def healthy_only(tmp_path_factory):
    folder = tmp_path_factory.mktemp("healthy")
    soundfile.write(folder / "a.wav", signal("normal", 15), RATE, "FLOAT")
    edgebayes.train(folder, folder / "healthy.ebb")
    return folder / "healthy.ebb"


@pytest.fixture(params=["orders", "healthy_only", "simulated_model"])
def any_model(request):
    return request.getfixturevalue(request.param)


def joined(*parts):
    return np.concatenate(parts)


def with_speed(*spells):
    return np.concatenate([np.stack([x, np.full(len(x), rpm)], axis=1) for x, rpm in spells])


def shaft_tone(mm_s):
    """In g, with this velocity RMS at each sample."""
    radians = 2 * np.pi * RPM / 60
    return mm_s * 2**0.5 * radians / 9806.65 * np.sin(radians * np.arange(len(mm_s)) / RATE)


def test_stops_and_knocks_raise_nothing_and_a_fault_one_alarm(any_model):
    knocked = signal("normal", 40)
    for at in range(RATE, len(knocked), 3 * RATE):
        knocked[at : at + 600] += 3 * noise(0.05, 1) * np.exp(-np.arange(600) / 100)
    quiet = joined(noise(70, 0.002), knocked, noise(70, 0.002), signal("normal", 20))
    lines = watch(joined(quiet, signal("outer_race", 100)), any_model, *AT_SPEED)
    (alarm,) = events(lines, "alarm")
    assert alarm["raised"] == ["change" if "anomaly" in alarm else "outer_race"]
    assert 2 < (alarm["sample"] - len(quiet)) / RATE < 15
    assert lines[-1]["counters"]["stopped"] > 0


def test_an_alarm_outlasts_a_lull_and_a_stop_and_ends_after_a_minute(orders):
    bad, good = (signal("outer_race", 10), RPM), (signal("normal", 45), RPM)
    spells = [bad, good, bad, (noise(200, 0.002), 0), good, good]
    lines = watch(with_speed(*spells), orders, "--speed-column", 2)
    assert raised(lines) == ["outer_race"]
    (cleared,) = events(lines, "cleared")
    assert 58 < cleared["sample"] / RATE - 265 < 66


def test_a_short_spell_raises_nothing_and_a_wavering_label_one_alarm(orders):
    spell = joined(signal("outer_race", 3), signal("normal", 10))
    assert not raised(watch(np.tile(spell, 10), orders, *AT_SPEED))
    wavering = joined(signal("outer_race", 2.2), signal("inner_race", 1.1))
    assert raised(watch(np.tile(wavering, 20), orders, *AT_SPEED)) == ["outer_race"]


def test_lines_that_this_machine_always_had_raise_nothing(orders):
    worn = signal("normal", 100) + 0.7 * signal("outer_race", 100)
    assert raised(watch(worn, orders, *AT_SPEED)) == ["outer_race"]
    lines = watch(
        joined(worn, signal("inner_race", 10)), orders, *AT_SPEED, "--known-healthy", "--learn", 30
    )
    assert raised(lines) == ["inner_race"]


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("sensor_flat", lambda x: 0 * x + 1),
        ("sensor_clipped", lambda x: np.repeat(np.clip(x, -0.02, 0.02), 4)[: len(x)]),
        ("sensor_not_finite", lambda x: np.where(x > 0.05, np.nan, x)),
    ],
)
def test_a_sensor_that_stays_bad_raises_its_own_alarm(name, spoil, any_model):
    good = signal("normal", 20)
    lines = watch(
        joined(good, spoil(good[: 4 * RATE]), good, spoil(good), good), any_model, *AT_SPEED
    )
    assert raised(lines) == [name] and events(lines, "alarm")[0]["sample"] > 50 * RATE
    assert lines[-1]["alarm"] is None


def test_no_shaft_is_an_alarm_only_while_the_drive_is_known_to_run(orders):
    def alarms(samples, *options):
        return raised(watch(samples, orders, *options))

    hiss = noise(90, 0.03)
    assert alarms(with_speed((hiss, RPM)), "--speed-column", 2) == ["sensor_no_shaft"]
    assert alarms(hiss, *AT_SPEED, "--always-on") == ["sensor_no_shaft"]
    assert alarms(hiss, *AT_SPEED) == []
    assert alarms(with_speed((hiss, 0), (0 * hiss, 0)), "--speed-column", 2) == []


def test_velocity_limits_have_hysteresis(orders):
    levels = np.repeat([2.0, 5.0, 4.3, 4.3, 4.3, 8.0, 2.0, 2.0, 2.0], 30 * RATE)
    samples = signal("normal", 270) + shaft_tone(levels)
    lines = watch(samples, orders, *AT_SPEED, "--warning", 4.5, "--alarm", 7.1)
    assert [
        (one["alarm"], one["sample"] // (30 * RATE)) for one in windows(lines) if "raised" in one
    ] == [
        ("velocity_warning", 1),
        ("velocity_alarm", 5),
        ("velocity_warning", 8),
        (None, 8),
    ]


@pytest.mark.parametrize("per_day", [0.1, 0.0])
def test_days_until_a_limit_follow_the_trend(per_day, orders):
    snapshot, days = 13312, np.arange(240) / 8
    levels = 2 + per_day * days + np.random.default_rng(0).normal(0, 0.05, len(days))
    samples = noise(len(days) * snapshot / RATE, 0.003) + shaft_tone(np.repeat(levels, snapshot))
    options = ("--snapshot", snapshot, "--snapshot-period", 3 * 3600, "--alarm", 7.1)
    last = watch(samples, orders, *AT_SPEED, *options)[-1]
    expected = pytest.approx((7.1 - 2) / per_day - 30, rel=0.1) if per_day else None
    assert last["days_to_alarm"] == expected


def test_each_speed_has_its_own_baseline(orders):
    slow, fast = (signal("normal", 100, 1200), 1200), (5 * signal("normal", 100), RPM)
    louder = (5 * slow[0], 1200)
    lines = watch(
        with_speed(slow, fast, slow, fast, louder), orders, "--speed-column", 2, "--learn", 30
    )
    (alarm,) = events(lines, "alarm")
    assert alarm["alarm"] == "change" and alarm["sample"] > 420 * RATE
    assert alarm["rise_db"] == pytest.approx(20 * np.log10(5), abs=2)
    speeds = lines[-1]["baseline"]["speeds"]
    assert [(one["rpm"], one["learning"]) for one in speeds] == [(1200, False), (RPM, False)]
    assert speeds[1]["level_db"] == pytest.approx(10 * np.log10(fast[0].var()), abs=1.5)


def test_the_baseline_is_frozen_extended_and_reset(orders, tmp_path):
    def after(command, samples):
        with Running(orders, *AT_SPEED, "--state", tmp_path) as gateway:
            (tmp_path / "control").write_text(command + "\n")
            gateway.send(samples)
            lines = gateway.finish()
        return lines[-1]["alarm"], sum(one["seconds"] for one in lines[-1]["baseline"]["speeds"])

    loud = 5 * signal("normal", 80)
    assert after("summary", signal("normal", 20)) == (None, pytest.approx(20, abs=2))
    assert after("freeze", loud) == ("change", pytest.approx(20, abs=2))
    assert after("clear", b"") == (None, pytest.approx(20, abs=2))
    assert after("learn 30", np.tile(loud, 2)) == (None, pytest.approx(50, abs=3))
    assert after("reset", b"") == (None, 0)


@pytest.mark.parametrize("name", ["cortex-a53", "cortex-m4", "cortex-m0"])
def test_firmware_gets_the_monitor_with_no_c_library(name, tmp_path):
    target = TARGETS[name]
    edgebayes.sdk(tmp_path)
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
    flags = [*target.flags.split(), "-std=c99", "-O2", *strict, "-c", "edgebayes_monitor.c"]
    subprocess.run([f"{target.toolchain}gcc", *flags], cwd=tmp_path, check=True)
    symbols = firmware.run_tool(target, "nm", tmp_path / "edgebayes_monitor.o").splitlines()
    needed = [line.split()[1] for line in symbols if line.split()[0] == "U"]
    assert needed and all(one.startswith(("eb_", "__aeabi_")) for one in needed), needed
    assert not [line for line in symbols if line.split()[-2] in "BbDd"]


def test_a_speed_that_never_comes_is_an_alarm(orders, tmp_path):
    assert raised(watch(signal("normal", 40), orders, "--state", tmp_path)) == ["sensor_no_speed"]


def test_one_odd_snapshot_raises_nothing_and_two_do(healthy_only):
    good, bad = signal("normal", 20)[: 10 * 4096], 10 * signal("outer_race", 1)[:4096]
    assert not raised(watch(joined(good, bad, good, bad, good), healthy_only, "--snapshot", 4096))
    assert raised(watch(joined(good, bad, bad), healthy_only, "--snapshot", 4096)) == ["change"]
