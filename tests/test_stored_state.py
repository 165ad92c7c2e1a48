"""A board's flash and a gateway's state, as a release wrote them, open in every later one.

They were made from simulated data. `python tests/test_stored_state.py` adds one that is missing.
"""

import gzip
import tempfile
from pathlib import Path

import numpy as np

from boards import HostBoard, Nor
from edgebayes_runtime import Model
from edgebayes_runtime.counters import Counters
from edgebayes_runtime.device.commands import Device
from edgebayes_runtime.device.gateway_state import gateway_counters
from gateways import RPM, signal, watch

STORED = Path(__file__).with_name("stored")
FLASH, STATE = STORED / "flash-1.gz", STORED / "gateway-state-1.gz"
ORDERS = STORED / "orders.ebb"
FLASHED = [STORED / "table.ebb", STORED / "life.ebb"]


def blank_flash():
    return Nor(slot=8192, block=1024, slots=3)


def written_flash():
    device = Device(HostBoard(nor := blank_flash()))
    for path in FLASHED:
        device.flash(Model.load(path))
    device.set_sensor_speed(1780, keep=True)
    return nor.bytes.tobytes()


def written_state():
    samples = np.concatenate([signal("normal", 12), signal("outer_race", 10)])
    with tempfile.TemporaryDirectory() as folder:
        watch(samples, ORDERS, "--rpm", RPM, "--state", folder)
        return Path(folder, "state").read_bytes()


def test_a_board_wakes_with_its_models_and_speed():
    nor, (previous, active) = blank_flash(), map(Model.load, FLASHED)
    nor.bytes[:] = np.frombuffer(gzip.decompress(FLASH.read_bytes()), np.uint8)
    sensing = HostBoard(nor, sensor=(active.sample_rate, 1))
    assert sensing.window_rpm(active.window) == 1780
    device = Device(HostBoard(nor))
    assert device.identity.running.is_model(active)
    device.roll_back()
    assert device.identity.running.is_model(previous)


def test_a_gateway_resumes_with_its_alarm_baseline_and_counters(tmp_path):
    (tmp_path / "state").write_bytes(gzip.decompress(STATE.read_bytes()))
    saved = gateway_counters(tmp_path)
    start = watch(b"", ORDERS, "--rpm", RPM, "--state", tmp_path)[0]
    assert start["alarm"] == "outer_race" and start["baseline"]["speeds"][0]["rpm"] == RPM
    assert (start["counters"]["starts"], start["counters"]["samples"]) == (2, 22 * 12000)
    resumed = gateway_counters(tmp_path)
    for data in (saved, resumed):
        assert Counters.decode(data, Model.load(ORDERS)).inputs == start["counters"]["windows"] > 0


if __name__ == "__main__":
    for file, make in ((FLASH, written_flash), (STATE, written_state)):
        if not file.exists():
            file.write_bytes(gzip.compress(make(), mtime=0))
