"""edgebayes-gateway as a program: its inputs, lines, clips, state and model swaps."""

import json
import os
import pty
import re
import resource
import signal as signals
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile

import edgebayes
from edgebayes_runtime import Model
from edgebayes_runtime.device import firmware
from edgebayes_runtime.device.gateway import HOST
from gateways import (
    RATE,
    RPM,
    Running,
    as_bytes,
    attempt,
    bearing_file,
    events,
    program,
    raised,
    replace_file,
    signal,
    watch,
    windows,
)
from support import ROOT, assert_refused, cli

AT_SPEED = ("--rpm", RPM)


@pytest.fixture
def model(tmp_path):
    """A copy, which a test may replace."""
    path = tmp_path / "pump.ebb"
    path.write_bytes(bearing_file())
    return path


def failing():
    return np.concatenate([signal("normal", 12), signal("outer_race", 10)])


def counts(samples):
    return np.round(samples * 1024).astype(int)


def test_the_manuals_recipe_on_cwru(public_data, tmp_path):
    cwru = public_data / "vibration/cwru"
    for name in ("normal_0", "normal_1", "OR007at6_0"):
        (tmp_path / f"{name}.wav").symlink_to(cwru / f"{name}.wav")
    recipe = re.search(r"```sh\n(.*?)```", (ROOT / "docs/gateway.md").read_text(), re.DOTALL)[1]
    path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"  # noqa: PTH120
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", recipe],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    lines = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    healthy = sum(soundfile.info(cwru / f"normal_{i}.wav").duration for i in (0, 1))
    (alarm,) = events(lines, "alarm")
    assert alarm["alarm"] == "outer_race" and 0 < alarm["sample"] / RATE - healthy < 10
    assert all((line["alarm"] is None) == (line["sample"] < alarm["sample"]) for line in lines)
    assert re.search(r"outer race: 3\.5\dx", done.stdout)


def test_the_arm_build_prints_the_hosts_lines_and_shares_its_state(model, tmp_path):
    def run(target, folder):
        options = (*AT_SPEED, "--state", "state", "--warning", 0.01, "--summary", 7)
        return watch(failing(), model, *options, target=target, cwd=tmp_path / folder)

    for folder in "ab":
        (tmp_path / folder).mkdir()
    host = run("host", "a")
    assert raised(host) == ["velocity_warning", "outer_race"]
    assert run("linux-arm64", "b") == host
    assert run("host", "b") == run("linux-arm64", "a")
    clips = [sorted((tmp_path / one / "state/clips").iterdir()) for one in "ab"]
    assert [path.read_bytes() for path in clips[0]] == [path.read_bytes() for path in clips[1]]


def test_windows_are_the_librarys(model, simulated_model):
    for path in (model, simulated_model):
        stream = Model.load(path).stream()
        stream.set_speed(RPM)
        results = stream.push(failing())
        found = windows(watch(failing(), path, *AT_SPEED))
        assert [line["sample"] for line in found] == results.ends.tolist()
        told = [(line["label"], line["status"], line["reason"]) for line in found]
        assert told == [(one.label, one.status, one.reason) for one in results]
        assert [one["probability"] for one in found] == pytest.approx(results.probability, abs=1e-4)


def as_text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\r\n" for row in rows).encode()


ENCODINGS = {
    "--format s16": lambda x: x.astype("<i2").tobytes(),
    "--format s32": lambda x: x.astype("<i4").tobytes(),
    "--format s24": lambda x: x.astype("<i4").view("u1").reshape(-1, 4)[:, :3].tobytes(),
    "--format be:s14/16>>2": lambda x: (x * 4 + 3).astype(">i2").tobytes(),
    "--format f32 --channels 3 --axes 2": lambda x: as_bytes(np.stack([0 * x, x, -x], axis=1)),
    "--format text": lambda x: b"boot v1.2\nx\n" + as_text(x[:, None]).strip(),
    "--format text --channels 2 --axes 2": lambda x: as_text(np.stack([0 * x, x], axis=1), "\t"),
}


@pytest.mark.parametrize("options", ENCODINGS)
def test_every_format_gives_the_same_lines_and_recording(options, model, tmp_path):
    whole = counts(signal("outer_race", 2.5))
    data, words = ENCODINGS[options](whole), [*options.split(), "--scale", 1 / 1024]
    assert watch(data, model, *AT_SPEED, *words) == watch(whole / 1024, model, *AT_SPEED)

    (tmp_path / "raw").write_bytes(data)
    given = dict(zip(words[::2], words[1::2], strict=True))
    edgebayes.record(
        tmp_path / "raw",
        tmp_path / "a.wav",
        seconds=2,
        rate=RATE,
        format=given["--format"],
        channels=int(given.get("--channels", 1)),
        axes=[int(given.get("--axes", 1))],
        scale=1 / 1024,
    )
    assert np.array_equal(soundfile.read(tmp_path / "a.wav")[0], whole[: 2 * RATE] / 1024)


def test_units_and_the_true_rate_give_the_velocity_of_a_known_tone(model):
    for rate in (RATE, 1.06 * RATE):
        time_s = np.arange(4 * RATE) / rate
        tone = 2.0 * np.sin(2 * np.pi * 30 * time_s)  # m/s2
        samples = tone + np.random.default_rng(0).normal(0, 0.02, len(tone))
        last = windows(watch(samples, model, *AT_SPEED, "--unit", "m/s2", "--rate", rate))[-1]
        assert last["velocity_mm_s"] == pytest.approx(2000 / (60 * np.pi * 2**0.5), rel=0.02)
        assert last["rpm"] == pytest.approx(RPM, rel=0.003)


def test_a_counter_shows_losses_and_restarts_the_window(model, tmp_path):
    whole = counts(signal("normal", 7))
    rows = np.stack([np.arange(len(whole)), whole, np.full(len(whole), RPM // 2)], axis=1)
    data = np.delete(rows, np.s_[20001:20124], axis=0).astype("<i2").tobytes()
    columns = ("--format", "s16", "--counter-column", 1, "--speed-column", 3, "--speed-scale", 2)
    lines = watch(data, model, *columns)
    assert [(line["sample"], line["lost"]) for line in events(lines, "lost")] == [(20001, 123)]
    starts = [line["sample"] - line["length"] for line in windows(lines)]
    assert starts[:3] == [0, 20001, 20001 + windows(lines)[0]["length"]]
    counters = lines[-1]["counters"]
    assert counters["judged_samples"] + counters["discarded_samples"] == len(whole) - 123

    (tmp_path / "raw").write_bytes(data)
    with (tmp_path / "raw").open("rb") as pipe:
        words = ("-o", tmp_path / "a.wav", "--rate", RATE, "--seconds", 6, "--json", *columns)
        done = cli("record", *words, stdin=pipe)
    assert done.returncode == 1 and json.loads(done.stdout)["lost"] == 123
    assert soundfile.info(tmp_path / "a.wav").frames == 20001
    assert f"a-part2.wav,{RPM}" in (tmp_path / "manifest.csv").read_text()


def test_unreadable_lines_are_losses(model):
    text = as_text(counts(signal("normal", 1))[:, None])
    data = text + b"12x\n1,2\n" + b"7" * 5000 + b"\n3\x004\n" + text
    lines = watch(data, model, *AT_SPEED, "--format", "text")
    assert [(line["sample"], line["lost"]) for line in events(lines, "lost")] == [(RATE, 4)]
    assert not windows(lines)


def test_a_live_speed_survives_a_restart_and_expires(model, tmp_path):
    options = (model, "--state", tmp_path, "--speed-expiry", 600)
    with Running(*options) as gateway:
        (tmp_path / "control").write_text(f"rpm {RPM}\nrpm fast\n")
        assert gateway.wait_for("command_refused")["command"] == "rpm fast"
        gateway.finish()
    lines = watch(signal("normal", 640), *options)
    (expiry,) = events(lines, "speed_expired")
    assert 530 < expiry["sample"] / RATE <= 600.01
    assert all(
        (one["reason"] == "no_speed") == (one["sample"] > expiry["sample"])
        for one in windows(lines)
    )
    assert raised(lines) == ["sensor_no_speed"]


def test_a_fifo_outlives_its_writers(model, tmp_path):
    os.mkfifo(tmp_path / "in")
    with Running(model, *AT_SPEED, "--input", tmp_path / "in", "--silence", 0.3) as gateway:
        assert gateway.wait_for("alarm")["alarm"] == "sensor_silent"
        for turn in (1, 2):
            (tmp_path / "in").write_bytes(as_bytes(signal("normal", 2)) + b"\0")
            assert gateway.wait_for("lost")["sample"] == turn * 2 * RATE
        assert windows(gateway.lines)[0]["cleared"] == ["sensor_silent"]
        assert [line["label"] for line in windows(gateway.lines)] == ["normal"] * 2


def test_a_serial_device_is_read_raw_and_alone(model):
    master, slave = pty.openpty()
    options = (model, *AT_SPEED, "--input", os.ttyname(slave))
    with Running(*options) as gateway, os.fdopen(master, "wb") as device:
        assert b"busy" in attempt(b"", *options).stderr
        device.write(as_bytes(signal("normal", 1.2)))
        device.flush()
        line = gateway.wait_for("window")
        assert (
            line["fault_db"]
            == windows(watch(signal("normal", 1.2), model, *AT_SPEED))[0]["fault_db"]
        )
    os.close(slave)


def test_changes_are_few_and_text_stays_text(model):
    asset = 'Pumpe "7"\\\n泵'
    lines = watch(failing(), model, *AT_SPEED, "--changes", "--summary", 20, "--asset", asset)
    assert [line["event"] for line in lines] == ["start", "window", "alarm", "summary", "stop"]
    assert {line["asset"] for line in lines} == {asset}
    assert (
        watch(b"", model, *AT_SPEED, "--asset", os.fsdecode(b"a\xff\xe6"))[0]["asset"]
        == "a\ufffd\ufffd"
    )


def test_a_clip_holds_the_samples_before_the_alarm(model, tmp_path):
    samples = np.concatenate([signal("normal", 19), signal("outer_race", 10)])  # wraps the ring
    (alarm,) = events(watch(samples, model, *AT_SPEED, "--state", tmp_path), "alarm")
    clip, rate = soundfile.read(alarm["clip"], dtype="float32")
    assert rate == RATE and 3 < len(clip) / RATE <= 5
    assert np.array_equal(clip, samples[alarm["sample"] - len(clip) : alarm["sample"]])
    done = cli("explain", model, alarm["clip"].replace(".wav", ".csv"))
    assert done.returncode == 0 and "outer race" in done.stdout


def test_the_oldest_clips_make_room(model, tmp_path):
    (tmp_path / "clips").mkdir()
    (tmp_path / "clips/notes.wav").write_text("the user's")
    spells = np.tile(np.concatenate([signal("outer_race", 8), signal("normal", 70)]), 4)
    lines = watch(spells, model, *AT_SPEED, "--state", tmp_path, "--clip-cap", 0.5)
    assert raised(lines) == ["outer_race"] * 4
    kept = sorted(path.name for path in (tmp_path / "clips").glob("*.wav"))
    assert kept == ["000003-outer_race.wav", "000004-outer_race.wav", "notes.wav"]


def test_writes_that_fail_stop_the_clips_and_not_the_alarms(model, tmp_path):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000))  # the state fits, and no clip

    options = (model, *AT_SPEED, "--state", tmp_path)
    (alarm,) = events(watch(failing(), *options, preexec_fn=small_files), "alarm")
    assert (alarm["alarm"], alarm["clip"]) == ("outer_race", None) and alarm["clip_error"]
    assert not list((tmp_path / "clips").iterdir())
    assert watch(b"", *options)[0]["alarm"] == "outer_race"


def test_a_restart_resumes_and_a_torn_record_falls_back(model, tmp_path):
    options = (model, *AT_SPEED, "--state", tmp_path)
    stop = watch(failing(), *options)[-1]
    saved = (tmp_path / "state").read_bytes()
    again = watch(signal("outer_race", 8), *options)
    assert again[0]["counters"] == stop["counters"] | {"starts": 2}
    assert again[0]["baseline"] == stop["baseline"] and stop["baseline"]["speeds"]
    assert {line["alarm"] for line in again} == {"outer_race"} and not raised(again)
    for at in (100, len(saved) // 2 + 100):
        (tmp_path / "state").write_bytes(saved[:at] + b"torn" + saved[at + 4 :])
        assert watch(b"", *options)[0]["alarm"] == "outer_race"
    (tmp_path / "state").write_bytes(bytes(len(saved)))
    assert b"damaged" in attempt(b"", *options).stderr


def test_models_are_swapped_without_losing_a_sample(model, simulated_model, tmp_path):
    samples, options = signal("normal", 6), (model, *AT_SPEED, "--state", tmp_path / "state")
    with Running(*options) as gateway:
        gateway.send(samples[:20011])
        first = gateway.wait_for("window")["sample"]
        model.write_bytes(bearing_file()[:-4] + b"junk")
        assert "model" in gateway.wait_for("model_refused")["error"]
        replace_file(model, bearing_file(rate=20000))
        while "20000 Hz" not in gateway.wait_for("model_refused")["error"]:
            pass
        replace_file(model, simulated_model.read_bytes())
        gateway.wait_for("model")
        gateway.send(samples[20011:])
        found = windows(gateway.finish())[1:]
    expected = Model.load(simulated_model).stream().push(samples[first:])
    assert [line["sample"] - first for line in found] == expected.ends.tolist()
    assert [line["label"] for line in found] == [one.label for one in expected]

    model.write_bytes(b"corrupt at the next boot")
    assert windows(watch(samples, *options))[0]["length"] == 1024


def test_sigterm_saves_and_no_socket_is_open(model, tmp_path):
    options = (model, *AT_SPEED, "--state", tmp_path)
    with Running(*options) as gateway:
        gateway.send(signal("normal", 2))
        gateway.wait_for("window")
        assert b"another gateway" in attempt(b"", *options).stderr
        folder = f"/proc/{gateway.process.pid}/fd"
        assert not any("socket" in os.readlink(f"{folder}/{one}") for one in os.listdir(folder))  # noqa: PTH115, PTH208
        gateway.process.send_signal(signals.SIGTERM)
        stop = gateway.wait_for("stop")
        assert gateway.process.wait(60) == 0
    assert watch(b"", *options)[0]["counters"]["samples"] == stop["counters"]["samples"] > RATE


def test_sigterm_ends_it_while_nobody_reads(simulated_model, tmp_path):
    (tmp_path / "raw").write_bytes(as_bytes(signal("normal", 200)))
    command = [*program(), simulated_model, "--input", tmp_path / "raw"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.3)  # for the pipe to fill
        process.terminate()
        try:
            assert process.wait(30) == 0
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("", "needs the shaft's speed"),
        ("--rpm -1", "--rpm takes"),
        ("--rpm nan", "--rpm takes"),
        ("--rpm", "needs a value"),
        ("--rpm 1 --colour red", "no option --colour"),
        ("--rpm 1 --format le:s17/16", "--format cannot"),
        ("--rpm 1 --channels 65", "from 1 to 64"),
        ("--rpm 1 --model huge", "16 MiB"),
        ("--settings huge", "less than 16 KB"),
        ("--rpm 1 --format csv", "--format text"),
        ("--rpm 1 --rate 48000", "--rate 48000"),
        ("--rpm 1 --axes 1,2", "takes 1"),
        ("--rpm 1 --channels 2 --axes 3", "channel 3"),
        ("--rpm 1 --warning 5 --alarm 4", "below"),
        ("--rpm 1 --healthy fine", "no class"),
        ("--rpm 1 --input missing", "missing: No such"),
        ("--rpm 1 --state pump.ebb", "Not a directory"),
        ("--control pump.ebb", "not a FIFO"),
        ("--settings pump.ebb", "settings are text"),
    ],
)
def test_bad_usage_gets_one_line(options, words, model):
    with model.with_name("huge").open("wb") as hollow:
        hollow.truncate(1 << 36)
    done = attempt(b"", model, *options.split(), cwd=model.parent)
    assert (done.returncode, done.stdout) == (2, b"")
    assert words in done.stderr.decode() and done.stderr.count(b"\n") == 1


def test_a_wav_file_is_refused(model, simulated):
    wav = min(simulated.rglob("*.wav"))
    assert b"edgebayes play" in attempt(wav.read_bytes(), model, *AT_SPEED).stderr
    assert_refused(cli("play", wav, "--rate", 48000), "48000")


def test_text_is_not_taken_for_raw_floats(model):
    assert b"give --format text" in attempt(b"0.125\n-0.5\n" * 100, model, *AT_SPEED).stderr


def test_sdk_leaves_a_static_program_whose_example_settings_work(model, tmp_path):
    made = edgebayes.sdk(tmp_path / "sdk", target="host")
    assert made.gateway == str(tmp_path / "sdk/edgebayes-gateway")
    assert "INTERP" not in firmware.run_tool(HOST, "readelf", "-l", made.gateway)
    settings = tmp_path / "sdk/gateway/pump-7.conf"
    command = [made.gateway, "--settings", settings, "--model", model, "--input=-"]
    data = np.round(failing() * 2048).astype("<i2").tobytes()
    done = subprocess.run(command, input=data, capture_output=True, check=True)
    assert json.loads(done.stdout.splitlines()[-1])["alarm"] == "outer_race"
    manual = (ROOT / "docs/gateway.md").read_text()
    options = re.findall(r"^  (--[\w-]+)", attempt(b"", "--help").stdout.decode(), re.MULTILINE)
    assert len(options) > 30 and [one for one in options if one not in manual] == []


def test_a_model_that_notes_snapshots_sets_the_default(simulated_model, tmp_path):
    noted = Model.load(simulated_model).with_notes({"snapshots": [2500, 600.0]})
    (tmp_path / "noted.ebb").write_bytes(bytes(noted.blob))
    samples = signal("normal", 10000 / RATE)
    lines = watch(samples, tmp_path / "noted.ebb")
    assert [line["sample"] for line in windows(lines)][:4] == [1024, 2048, 3524, 4548]
    assert lines == [
        line | {"model": lines[0]["model"]} if "model" in line else line
        for line in watch(samples, simulated_model, "--snapshot", 2500, "--snapshot-period", 600)
    ]
    assert len(windows(watch(samples, tmp_path / "noted.ebb", "--snapshot", 0))) == 9
