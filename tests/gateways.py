"""Runs edgebayes-gateway, and makes signals for it."""

import functools
import json
import os
import queue
import subprocess
import tempfile
import threading
from pathlib import Path

import numpy as np

import edgebayes
from edgebayes.vibration.simulator import bearing_signal
from edgebayes_runtime.device.gateway import HOST, build_gateway
from edgebayes_runtime.device.targets import TARGETS

RATE = 12000
RPM = 1800
PATIENCE = 60


@functools.cache
def program(target="host"):
    if target == "host":
        return [str(build_gateway(HOST))]
    return TARGETS[target].command(build_gateway(TARGETS[target]))


@functools.cache
def bearing_file(rate=RATE, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.ebb")
        edgebayes.bearing(path, bearing=["6205"], rate=rate, unit="g", **options)
        return path.read_bytes()


def as_bytes(samples):
    return samples if isinstance(samples, bytes) else np.asarray(samples, "<f4").tobytes()


def attempt(samples, *arguments, target="host", **options):
    command = [*program(target), *map(str, arguments)]
    return subprocess.run(
        command, input=as_bytes(samples), capture_output=True, timeout=PATIENCE, **options
    )


def watch(samples, *arguments, **options):
    """The lines, less their clock time."""
    done = attempt(samples, *arguments, **options)
    assert done.returncode == 0, done.stderr
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert all(line.pop("time").endswith("Z") for line in lines)
    return lines


def windows(lines):
    return [line for line in lines if "length" in line]


def events(lines, event):
    return [line for line in lines if line["event"] == event]


def raised(lines):
    return [name for line in lines for name in line.get("raised", ())]


@functools.cache
def _signal(label, rpm):
    return bearing_signal(label, 20, RATE, rpm, 1.0, 0, 0)


def signal(label, seconds, rpm=RPM):
    """Simulated, in g. It repeats every 20 s."""
    return np.resize(_signal(label, rpm), round(seconds * RATE))


def noise(seconds, level):
    return np.random.default_rng(0).normal(0, level, round(seconds * RATE)).astype(np.float32)


def resident_kb(process):
    """Now, and at the most."""
    with Path(f"/proc/{process.pid}/status").open() as file:
        fields = dict(line.split(":", 1) for line in file)
    return tuple(int(fields[name].split()[0]) for name in ("VmRSS", "VmHWM"))


def replace_file(path, content):
    path.with_suffix(".new").write_bytes(content)
    path.with_suffix(".new").replace(path)


class Running:
    """A gateway whose lines are gathered as they come."""

    def __init__(self, *arguments):
        self.process = subprocess.Popen(
            [*program(), *map(str, arguments)], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.lines, self._news = [], queue.Queue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for text in self.process.stdout:
            if text.endswith(b"\n"):
                self.lines.append(json.loads(text))
                self._news.put(self.lines[-1])
        self._news.put(None)

    def __enter__(self):
        self.start = self.wait_for("start")
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._reader.join()
        self.process.stdin.close()
        self.process.stdout.close()

    def send(self, samples):
        rest = memoryview(as_bytes(samples))
        while rest:
            rest = rest[os.write(self.process.stdin.fileno(), rest) :]

    def wait_for(self, event, sample=0):
        while True:
            line = self._news.get(timeout=PATIENCE)
            assert line is not None, f"it ended before any {event}"
            if line["event"] == event and line["sample"] >= sample:
                return line

    def finish(self):
        self.process.stdin.close()
        assert self.process.wait(PATIENCE) == 0
        self._reader.join()
        return self.lines
