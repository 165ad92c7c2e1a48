"""`record`, from our firmware and from boards that print lines."""

import json
import time

import numpy as np
import pytest
import soundfile

import edgebayes
from boards import HostBoard, answering, pty_served_by
from edgebayes.emulation import emulate
from edgebayes.flashing import flash, status
from edgebayes.recorder import record
from edgebayes_runtime import InputError
from edgebayes_runtime.device.forwarder import Lines, parse_line, typical_rate
from edgebayes_runtime.device.sampling import LineSampler
from edgebayes_runtime.device.serial_port import SerialPort
from support import assert_refused, cli


def printing(lines, rate, silence=0.3):
    """A board that, `silence` after the port is first written to, prints lines at this rate."""
    state = {"start": None, "sent": 0}

    def step(data):
        if data and state["start"] is None:
            state["start"] = time.monotonic() + silence
        if state["start"] is None:
            return b""
        due = max(int((time.monotonic() - state["start"]) * rate), 0)
        text, state["sent"] = "".join(lines[state["sent"] : due]), due
        return text.encode()

    return step


def counting(count, separator=","):
    return [f"{i}{separator}{-i / 4}{separator} 9.81\r\n" for i in range(count)]


def first_axes(result):
    return [soundfile.read(file, always_2d=True)[0][:, 0].tolist() for file in result.files]


def timed_take(times, rate=None):
    """What is made of lines that arrive at these times."""
    lines = Lines(opened=-1.0)
    for line, at in zip(counting(len(times)), times, strict=True):
        lines.feed(line.encode(), at)
    return LineSampler(None, lines, rate).take()


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_50_hz_stream_after_0_6_s_of_silence_keeps_its_declared_rate(separator, tmp_path):
    lines = ["Booting v1.2\r\n", "3\r\n", *counting(400, separator)]
    with pty_served_by(printing(lines, 50, silence=0.6)) as port:
        result = record(port, tmp_path / "fan.wav", seconds=2, rate=50)
    samples, rate = soundfile.read(tmp_path / "fan.wav", dtype="float32")
    assert (rate, result.lost, result.is_sound) == (50, 0, True)
    assert result.measured_rate == pytest.approx(50, rel=0.05)
    assert np.array_equal(samples, np.float32([[i, -i / 4, 9.81] for i in range(100)]))


def test_a_wrongly_declared_rate_fails_the_check(tmp_path):
    with pty_served_by(printing(counting(900), 100)) as port:
        done = cli(
            "record", "--port", port, "-o", tmp_path / "a.wav", "--rate", 200, "--seconds", 1
        )
    assert done.returncode == 1
    assert "given as 200 Hz, but samples came at" in done.stderr


def test_a_damaged_line_starts_a_new_file(tmp_path):
    lines = counting(2000)
    lines[300], lines[310] = "300,-75\n", "31O,1,2\n"
    with pty_served_by(printing(lines, 400)) as port:
        result = record(port, tmp_path / "a.wav", seconds=2, rate=400, label="ok", axes=[1, 3])
    assert first_axes(result) == [list(range(300)), list(range(311, 800))]
    assert (result.lost, result.discarded, result.axes, result.is_sound) == (2, 9, 2, False)
    assert (tmp_path / "manifest.csv").read_text() == "file,label\na.wav,ok\na-part2.wav,ok\n"


def test_a_pause_is_a_loss_unless_the_lines_catch_up():
    steady = np.arange(400) / 50
    paused = timed_take(steady + (steady >= 3) * 0.6)
    assert ([len(part) for part in paused.parts], paused.rate, paused.lost) == ([150, 250], 50, 30)
    buffered = timed_take(np.where((steady >= 3) & (steady < 3.6), 3.6, steady), rate=50)
    assert ([len(part) for part in buffered.parts], buffered.lost) == ([400], 0)


def test_the_rate_is_measured_through_usb_bursts():
    ends = np.arange(1, 200) * 0.016
    marks = [(at, int(at * 833)) for at in ends]
    assert typical_rate(marks) == pytest.approx(833, abs=1)
    with pytest.raises(InputError, match="--rate"):
        timed_take(np.zeros(50))


def test_a_line_that_was_joined_midway_is_dropped():
    lines = Lines(opened=0.0)
    lines.feed(b"5,2\n11.5,2\n12.5,2\n13.5,2\n", 0.01)
    assert lines.rows == [[11.5, 2], [12.5, 2], [13.5, 2]]


@pytest.mark.parametrize("line", ["nan,1", "ovf", "1,,2", "1_0", "1e99", "1 2", "1.2.3", "\xff"])
def test_only_numbers_are_samples(line):
    assert parse_line(line.encode()) is None
    assert parse_line(b" -1.5e2,\t+.5 ,3., ") == [-150, 0.5, 3]


def test_our_firmware_reports_exactly_what_was_lost(tmp_path):
    board, blocks = HostBoard(sensor=(200, 1)), []

    def step(data):
        reply, at = answering(board)(data), len(blocks)
        if data or blocks:
            board.sense(np.arange(20 * at, 20 * at + 20)[7 * (at == 20) :], lost=7 * (at == 20))
            sensed = board.read()
            blocks.extend([sensed] * bool(sensed))
            return reply + sensed * (at != 40)  # the line loses that one
        return reply

    with pty_served_by(step) as port:
        result = record(port, tmp_path / "a.wav", seconds=6)
    parts = [np.multiply(part, 32768).tolist() for part in first_axes(result)]
    assert parts == [list(range(400)), list(range(407, 800)), list(range(820, 1200))]
    assert result.lost == 27


@pytest.mark.parametrize("target", ["cortex-a53", "cortex-m4", "cortex-m0"])
def test_an_emulated_sensor_is_recorded_sample_for_sample(target, tmp_path):
    played = np.random.default_rng(0).integers(-30000, 30000, (701, 3)).astype(np.int16)
    soundfile.write(tmp_path / "played.wav", played, 400)
    with emulate(target, sensor=tmp_path / "played.wav") as board:
        result = record(board.port, tmp_path / "a.wav", seconds=1)
    heard, rate = soundfile.read(tmp_path / "a.wav", dtype="int16")
    start = np.flatnonzero((played == heard[0]).all(axis=1))[0]
    assert (rate, result.lost) == (400, 0)
    assert np.array_equal(heard, np.roll(played, -start, axis=0)[:400])


def test_record_train_flash_and_watch(tmp_path):
    random, time_s = np.random.default_rng(0), np.arange(8000) / 2000
    for label, hertz in [("hum", 100), ("whine", 700)]:
        played = 3 * np.sin(2 * np.pi * hertz * time_s) + random.normal(size=8000)
        soundfile.write(tmp_path / f"{label}.wav", played, 2000, "FLOAT")
        with emulate("cortex-m4", sensor=tmp_path / f"{label}.wav") as board:
            output = tmp_path / f"data/{label}.wav"
            arguments = ("--port", board.port, "-o", output, "--label", label, "--seconds", 2)
            assert json.loads(cli("record", *arguments, "--json").stdout)["instants"] == 4000
    model = edgebayes.train(tmp_path / "data", window=128).model
    with emulate("cortex-m0", sensor=tmp_path / "whine.wav") as board:
        flash(model, board.port)
        text, deadline = b"", time.monotonic() + 60
        with SerialPort(board.port) as port:
            while text.count(b"\n") < 5 and time.monotonic() < deadline:
                text += port.read(1)
        assert [line.split()[0] for line in text.splitlines()[1:4]] == [b"whine"] * 3
        assert status(board.port, rpm=1800).counters.predictions >= 4


def test_a_manifest_keeps_its_other_rows_and_columns(tmp_path):
    (manifest := tmp_path / "manifest.csv").write_text(
        "File;load; Label\nold.wav;2;ok\n", "utf-8-sig"
    )
    with pty_served_by(printing(counting(900), 400)) as port:
        record(port, tmp_path / "a.wav", seconds=0.2, rate=400, label='worn, "badly"', rpm=900)
    assert manifest.read_text().splitlines() == [
        "File;load; Label;rpm",
        "old.wav;2;ok;",
        'a.wav;;"worn, ""badly""";900',
    ]


def test_mistakes_get_one_line(tmp_path):
    (tmp_path / "old.wav").write_text("precious")
    with pty_served_by(answering(HostBoard())) as port:
        assert_refused(cli("record", "--port", port, "-o", tmp_path / "a.wav"), "no sensor")
        assert_refused(cli("record", "--port", port, "-o", tmp_path / "old.wav"), "exists")
    assert [path.name for path in tmp_path.iterdir()] == ["old.wav"]
