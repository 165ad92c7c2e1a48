"""The commands that use a port, through real ptys."""

import errno
import json
import os
import re
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np
import pytest
import serial

import edgebayes
from boards import HostBoard, Line, answering, noise, pty_served_by, sized_model
from edgebayes.emulation import emulate
from edgebayes.flashing import connected, flash, status
from edgebayes_runtime import DeviceError, InputError, Model
from edgebayes_runtime.device.commands import Device
from edgebayes_runtime.device.firmware import link_firmware
from edgebayes_runtime.device.identity import checksum_of
from edgebayes_runtime.device.serial_port import SerialPort
from edgebayes_runtime.device.targets import TARGETS
from support import assert_refused, cli

BOARDS = ["cortex-a53", "cortex-m4", "cortex-m0"]
MODEL = sized_model(0, 2000)


@contextmanager
def emulating(target, *options):
    command = [sys.executable, "-m", "edgebayes", "emulate", "--target", target, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip(), process
        finally:
            process.terminate()


def succeeds(*arguments):
    done = cli(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def walk_through(target, first, second, recording, label):
    with emulating(target) as (port, _):
        assert "now runs" in succeeds("flash", first, "--port", port)
        report = succeeds("validate", first, recording, "--port", port, "--limit", 5)
        assert f"5 compared, 0 mismatches, on an emulated {target}" in report
        assert re.search(rf"Labels +{label} 5\n", report)
        assert checksum_of(Model.load(second)) in succeeds("flash", second, "--port", port)
        assert checksum_of(Model.load(first)) in succeeds("rollback", "--port", port)
        state = json.loads(succeeds("status", "--port", port, "--json"))
        assert state["device"]["running"]["checksum"] == checksum_of(Model.load(first))
        assert (state["counters"]["predictions"], state["counters"]["updates"]) == (5, 3)


@pytest.mark.parametrize("target", BOARDS)
def test_emulate_flash_classify_flash_and_roll_back(target, simulated, simulated_model, tmp_path):
    MODEL.save(tmp_path / "second.ebb")
    recording = min(simulated.glob("outer_race/*.wav"))
    walk_through(target, simulated_model, tmp_path / "second.ebb", recording, "outer_race")


def test_the_same_with_real_recordings(public_data, tmp_path):
    data, models = public_data / "vibration/cwru", [tmp_path / "1.ebb", tmp_path / "2.ebb"]
    for path, window in zip(models, (1024, 512), strict=True):
        edgebayes.train(data, path, window=window)
    rows = (data / "manifest.csv").read_text().splitlines()
    recording = data / next(row for row in rows if "inner_race" in row).split(",")[0]
    for target in BOARDS:
        walk_through(target, *models, recording, "inner_race")


def test_validating_another_model_leaves_the_device_with_its_own(simulated, simulated_model):
    with emulate("linux-arm64") as board:
        flash(MODEL, board.port)
        result = edgebayes.validate(simulated_model, simulated, port=board.port, limit=3)
        assert (result.compared, result.mismatches) == (3, 0)
        assert status(board.port).device.running.is_model(MODEL)


def kill_during_updates(target, kills, folder):
    """Half of the kills aim at the last moments, in which the switch happens."""
    random, outcomes = np.random.default_rng(0), []
    old = new = sized_model(0, 6000)
    with emulate(target, flash=folder / "flash.bin") as board, connected(board.port) as device:
        started = time.monotonic()
        device.flash(old)
        duration = time.monotonic() - started
    for kill in range(1, kills + 2):
        with emulate(target, flash=folder / "flash.bin") as board, SerialPort(board.port) as port:
            device = Device(port)
            running = device.identity.running
            assert running.is_model(old) or running.is_model(new)
            outcomes.append(running.is_model(new))
            old, new = (new if outcomes[-1] else old), sized_model(kill, 6000)
            late = kill % 2
            cut = threading.Timer(random.uniform(0, 0.002 if late else duration), board.close)

            def watch(sizes, total, cut=cut, late=late):
                if not late:
                    cut.start()
                yield from sizes
                if late:
                    cut.start()

            with suppress(DeviceError):
                device.flash(new, progress=watch)
            cut.join()
    return outcomes[1:]


@pytest.mark.parametrize("target", ["cortex-a53", "cortex-m4"])
def test_a_killed_board_wakes_with_the_old_or_the_new_model(target, tmp_path):
    assert len(kill_during_updates(target, 6, tmp_path)) == 6


@pytest.mark.long
def test_100_kills_of_the_a53_during_an_update(tmp_path):
    outcomes = kill_during_updates("cortex-a53", 100, tmp_path)
    print(f"woke with the new model {sum(outcomes)} times, with the old {outcomes.count(False)}")
    assert len(outcomes) == 100
    assert outcomes.count(False) > 10


@pytest.mark.long
def test_100_uploads_to_the_m0_through_a_noisy_pty():
    with emulate("cortex-m0") as board, SerialPort(board.port, 921600) as port:
        for seed in range(100):
            device = Device(Line(port, noise(seed, 1e-3), noise(seed + 100, 1e-3)))
            assert device.flash(sized_model(seed, 16384))
            assert device.identity.running.generation == seed + 1


@pytest.mark.parametrize("target", BOARDS)
def test_after_a_fault_the_board_says_so_and_restarts_with_its_model(target, tmp_path):
    (hook := tmp_path / "hook.c").write_text(
        "int model_is_trusted(void *context, void *blob, long size, void *tail, long tail_size) {\n"
        "    if (tail_size != 0) __builtin_trap();\n    return 1;\n}\n"
    )
    link_firmware(TARGETS[target], tmp_path / "image.elf", "serial", additions=[hook])
    with emulate(target, image=tmp_path / "image.elf") as board:
        flash(MODEL, board.port)
        with pytest.raises(DeviceError, match="faulted"):
            flash(sized_model(1, 2000), board.port, signature=hook)
        state = status(board.port)
    assert state.device.running.is_model(MODEL)
    assert state.counters.updates == 0


def test_a_tcp_port_works_as_a_url():
    step = answering(HostBoard())

    def serve():
        with server.accept()[0] as connection:
            while data := connection.recv(4096):
                connection.sendall(step(data))

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        assert flash(MODEL, f"socket://127.0.0.1:{server.getsockname()[1]}").changed


def test_qemu_ends_with_a_killed_emulate():
    with emulating("cortex-m0") as (_, process):
        found = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True, check=True)
        qemu = os.pidfd_open(int(found.stdout))
        process.send_signal(signal.SIGKILL)
        assert select.select([qemu], [], [], 30)[0]
        os.close(qemu)


def test_a_port_that_is_deaf_at_first_and_prints_a_boot_log_is_retried():
    board, first_heard = HostBoard(), []

    def step(data):
        first_heard.extend([time.monotonic()] * bool(data and not first_heard))
        if first_heard and time.monotonic() < first_heard[0] + 0.1:
            return b"rst:0x1 (POWERON_RESET),boot:0x13\r\n\xc0\x80\xff\xdb garbage"
        return answering(board)(data)

    with pty_served_by(step) as port:
        result = flash(MODEL, port)
    assert result.device.running.is_model(MODEL)
    assert result.retries > 0


@pytest.mark.parametrize("locks", [True, False])
def test_a_port_that_a_second_program_has_open_is_refused_by_name(locks, simulated_model):
    with pty_served_by(answering(HostBoard())) as port:
        script = f"import serial; s = serial.Serial({port!r}, exclusive={locks}); print(); input()"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-uc", script], **pipes) as other:
            other.stdout.readline()
            done = cli("flash", simulated_model, "--port", port)
            other.communicate(b"\n")
        assert_refused(done, "is busy", f"process {other.pid}")
        assert flash(MODEL, port).changed


def test_our_own_open_is_exclusive():
    with pty_served_by(bytes) as port, SerialPort(port), pytest.raises(InputError, match="busy"):
        SerialPort(port)


def test_missing_permission_gets_a_hint(monkeypatch):
    def deny(*_, **__):
        raise serial.SerialException(errno.EACCES, "could not open port")

    monkeypatch.setattr(serial, "serial_for_url", deny)
    with pytest.raises(InputError, match="permission denied; run `sudo usermod -aG dialout"):
        SerialPort("/dev/ttyUSB-of-this-test")


def test_silence_and_a_pulled_cable_are_told_apart():
    with pty_served_by(lambda _: b"") as name:
        port = SerialPort(name)
        with pytest.raises(DeviceError, match="it sends nothing"):
            Device(port, timeout=0.1)
    with port, pytest.raises(DeviceError, match="went away"):
        Device(port)


def test_mistakes_get_one_line(simulated, simulated_model, tmp_path):
    (mine := tmp_path / "notes.txt").write_text("mine")
    assert_refused(cli("flash", simulated_model, "--port", tmp_path / "tty"), "no such port")
    assert_refused(cli("status", "--port", mine), "not a serial port")
    assert_refused(cli("validate", simulated_model, simulated), "--target", "--port")
    assert_refused(cli("emulate", "--target", "cortex-a53", "--flash", mine), "not a flash file")
    assert_refused(cli("emulate", "--target", "cortex-m4", "--image", mine), "ELF")
    assert mine.read_text() == "mine"
