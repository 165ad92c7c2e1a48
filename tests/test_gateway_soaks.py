"""The gateway over a long life: a day of signal, kills, a full disk, runs to failure, a broker."""

import json
import re
import shutil
import socket
import subprocess
import threading
import time
from contextlib import suppress
from itertools import cycle, pairwise

import numpy as np
import pytest

from benchmarks import femto_alarms
from edgebayes.vibration.bearings import CATALOGUE
from edgebayes.vibration.machine import Machine
from edgebayes_runtime.device import firmware
from gateways import (
    RATE,
    RPM,
    Running,
    as_bytes,
    bearing_file,
    events,
    program,
    raised,
    replace_file,
    resident_kb,
    signal,
    windows,
)
from support import ROOT

pytestmark = pytest.mark.long

SPEEDS = (900, 1200, 1500, 1750, 2100, 2900)


def spell(random, first, last, seconds):
    """One healthy machine going from one speed to another, with the speed beside each sample."""
    rpm = np.linspace(first, last, seconds * RATE)
    machine = Machine(np.random.default_rng(0), random, RATE, np.maximum(rpm, 1), CATALOGUE["6205"])
    sound = 0.03 * machine.healthy() * (rpm / RPM) * random.uniform(0.8, 1.25)
    sound += random.normal(0, 0.001, len(rpm))
    for at in random.integers(0, len(rpm) - 2400, random.poisson(seconds / 10)):
        ring = random.normal(size=2400) * np.exp(-np.arange(2400) / random.uniform(30, 400))
        sound[at : at + 2400] += random.uniform(0.2, 3) * ring
    return np.stack([sound * 2048, rpm], axis=1).round().astype("<i2").tobytes()


def a_day(random):
    """Drawn from 24 minutes of distinct steady signal, cut at random places, and from ramps."""
    steady = {rpm: [spell(random, rpm, rpm, 30) for _ in range(7)] for rpm in (0, *SPEEDS)}
    ramps, rpm = {}, 0
    while True:
        for _ in range(random.integers(2, 40)):
            yield steady[rpm][random.integers(7)][4 * random.integers(RATE) :]
        step = rpm, random.choice([one for one in (0, 0, *SPEEDS) if one != rpm])
        if step not in ramps:
            ramps[step] = spell(random, *step, random.integers(3, 15))
        yield ramps[step]
        rpm = step[1]


def test_a_healthy_day_with_100_swaps_is_silent_and_small(tmp_path):
    model, models = tmp_path / "pump.ebb", [bearing_file(), bearing_file(ignore="7.3")]
    model.write_bytes(models[1])
    options = ("--format", "s16", "--scale", 1 / 2048, "--speed-column", 2, "--state", tmp_path)
    day, sent, memory, delays = a_day(np.random.default_rng(0)), 0, [], []
    with Running(model, *options, "--warning", 4.5, "--alarm", 7.1) as gateway:
        for swap, content in zip(range(1, 101), cycle(models)):
            while sent < swap * 864 * RATE:
                gateway.send(piece := next(day))
                sent += len(piece) // 4
            replace_file(model, content)
            began = time.monotonic()
            gateway.wait_for("model")
            delays.append(time.monotonic() - began)
            memory.append(resident_kb(gateway.process))
        lines = gateway.finish()
    found, counters = windows(lines), lines[-1]["counters"]
    print(
        f"{len(found)} windows, {memory[4]} to {memory[-1]} KB, swaps within {max(delays):.2f} s,"
    )
    print(f"evidence up to {max(line['evidence'] for line in found)}", counters)
    assert not raised(lines) and counters["model_loads"] == 100
    assert 0.05 < counters["stopped"] / counters["windows"] < 0.5
    assert all(b["sample"] - b["length"] == a["sample"] for a, b in pairwise(found))
    assert (counters["windows"], counters["samples"]) == (len(found), sent)
    assert counters["discarded_samples"] == sent - found[-1]["sample"] < 3 * RATE
    assert memory[-1][1] < 4000 and memory[-1][0] <= memory[4][0] + 64


def test_100_kills_leave_the_state_whole(tmp_path):
    model, random = tmp_path / "pump.ebb", np.random.default_rng(0)
    model.write_bytes(bearing_file())
    samples = as_bytes(np.concatenate([signal("outer_race", 7), signal("normal", 65)]))
    options = (model, "--rpm", RPM, "--state", tmp_path, "--clip-cap", 2)

    def feed(gateway):
        with suppress(OSError):
            while True:
                gateway.send(samples)

    told, learnt, alarms_told = [], 0, 0
    for start in range(1, 102):
        with Running(*options) as gateway:
            feeder = threading.Thread(target=feed, args=[gateway])
            feeder.start()
            time.sleep(random.uniform(0, 0.25))
            gateway.process.kill()
            feeder.join()
        counters = gateway.start["counters"]
        assert counters["starts"] == start and counters["failed_saves"] == 0
        assert counters["samples"] == counters["judged_samples"] + counters["discarded_samples"]
        if start > 1:  # the kill may have come between saving a change and printing it
            unprinted = counters["alarms"] - alarms_told
            assert unprinted in (0, 1)
            assert gateway.start["alarm"] in (
                ("outer_race",) if unprinted else (told[-1]["alarm"], None)
            )
        seconds = sum(one["seconds"] for one in gateway.start["baseline"]["speeds"])
        assert seconds >= learnt
        told, learnt = gateway.lines, seconds
        alarms_told = counters["alarms"] + len(raised(told))
    assert alarms_told > 20 and learnt > 0
    for clip in (tmp_path / "clips").glob("*.wav"):
        content = clip.read_bytes()
        assert int.from_bytes(content[4:8], "little") == len(content) - 8


@pytest.mark.parametrize("is_new", [False, True])
def test_a_full_disk_stops_the_clips_and_not_the_alarms(is_new, tmp_path):
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("a small disk of its own needs user namespaces, which are off here")
    (tmp_path / "pump.ebb").write_bytes(bearing_file())
    script = f"""mkdir disk && mount -t tmpfs -o size=1m none disk
        watch() {{ "$0" pump.ebb --rpm {RPM} --state disk/pump; }}
        {"true" if is_new else "watch"} < /dev/null > /dev/null
        ! head -c 2000000 /dev/zero > disk/filler
        watch && watch"""
    command = ["unshare", "-rm", "sh", "-ec", script, *program()]
    printed = subprocess.check_output(
        command, input=as_bytes(signal("outer_race", 10)), cwd=tmp_path
    )
    lines = [json.loads(line) for line in printed.splitlines()]
    (alarm,) = events(lines, "alarm")
    assert (alarm["alarm"], alarm["clip"]) == ("outer_race", None)
    assert is_new or alarm["clip_error"] == "No space left on device"
    assert lines[-1]["alarm"] == (None if is_new else "outer_race")


def test_a_log_on_a_full_disk_does_not_stop_the_watch(tmp_path):
    (tmp_path / "pump.ebb").write_bytes(bearing_file())
    command = [*program(), tmp_path / "pump.ebb", "--rpm", str(RPM), "--state", tmp_path]
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        subprocess.run(command, input=as_bytes(signal("outer_race", 10)), stdout=full, check=True)
    after = subprocess.run(command, input=b"", capture_output=True, check=True)
    assert json.loads(after.stdout.splitlines()[0])["alarm"] == "outer_race"


def test_runs_to_failure_alarm_in_time(public_data):
    runs = femto_alarms.runs(public_data)
    assert len(runs) == 17
    assert sum(run.is_in_time for run in runs) >= 15
    assert sum(run.is_early for run in runs) <= 2


def test_the_unit_is_sound(tmp_path):
    unit = (ROOT / "firmware_examples/gateway/edgebayes-gateway@.service").read_text()
    path = tmp_path / "edgebayes-gateway@pump-7.service"
    path.write_text(unit.replace("/usr/local/bin/edgebayes-gateway", program()[0]))
    done = subprocess.run(["systemd-analyze", "verify", path], capture_output=True, text=True)
    assert done.returncode == 0 and path.name not in done.stderr, done.stderr


def test_the_manuals_pipe_reaches_a_broker(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    (tmp_path / "broker.conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    (tmp_path / "pump.ebb").write_bytes(bearing_file())
    (tmp_path / "pump-7.conf").write_text(f"model = pump.ebb\nrpm = {RPM}\nasset = pump-7\n")
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/gateway.md").read_text(), re.DOTALL)
    recipe = next(block for block in blocks if "mosquitto_pub" in block)
    recipe = recipe.replace("1883", port).replace("edgebayes-gateway", '"$0"')
    command = [shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-c", tmp_path / "broker.conf"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as broker:
        try:
            assert any("running" in line for line in broker.stderr)
            samples = as_bytes(np.concatenate([signal("normal", 5), signal("outer_race", 10)]))
            pipe = ["bash", "-o", "pipefail", "-c", recipe, *program()]
            subprocess.run(pipe, input=samples, cwd=tmp_path, check=True, timeout=60)
            reader = ["mosquitto_sub", "-h", "127.0.0.1", "-p", port, "-t", "plant/#", "-C", "1"]
            retained = json.loads(subprocess.check_output(reader, timeout=60))
        finally:
            broker.terminate()
    assert (retained["asset"], retained["alarm"]) == ("pump-7", "outer_race")


def test_junk_meets_no_sanitizer(simulated_model, tmp_path):
    checked = tmp_path / "checked"
    sources = [
        *firmware.runtime_sources(),
        *firmware.part_sources("monitor"),
        *ROOT.glob("firmware_examples/gateway/*.c"),
    ]
    flags = ["-O1", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
    subprocess.run(["gcc", *flags, *firmware.include_flags(), *sources, "-o", checked], check=True)
    (tmp_path / "orders.ebb").write_bytes(bearing_file())
    random = np.random.default_rng(0)
    words = np.array(["1", "-2.5e38", "1e999", "nan", "0", ",", " ", "\n", "\n", "\r", "x", "1800"])
    for turn in range(60):
        format = random.choice(["f32", "s16", "s24", "be:u32/32", "le:s1/8>>7", "text"])
        options = ["--rpm", "1800", "--format", format, "--state", tmp_path / f"state{turn % 4}"]
        for extra in (
            "--speed-column 2",
            "--counter-column 3",
            "--snapshot 1500",
            "--hold 0.1",
            "--scale 1e20",
            "--learn 0.1",
            "--clip 0.01",
            "--speed-expiry 0.001",
        ):
            options += extra.split() * (random.random() < 0.3)
        text = "".join(random.choice(words, 100000)).encode()
        data = text if format == "text" else random.bytes(400000) + as_bytes(signal("ball", 30))
        model = simulated_model if turn % 2 else tmp_path / "orders.ebb"
        done = subprocess.run([checked, model, *options], input=data, capture_output=True)
        assert done.returncode == 0, (options, done.stderr.decode())
        for line in done.stdout.splitlines():
            json.loads(line, parse_constant=pytest.fail)
