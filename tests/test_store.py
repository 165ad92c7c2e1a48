"""The model store, on a strict model of NOR flash."""

import hashlib
import struct
import zlib
from itertools import pairwise

import numpy as np
import pytest

from boards import HostBoard, Nor, sized_model
from edgebayes.vibration.front_end import feature_extractor
from edgebayes_runtime import DeviceError, InputError, ModelError, blob
from edgebayes_runtime.blob.front_ends import Bands, Life
from edgebayes_runtime.device.commands import Device, Kind
from edgebayes_runtime.device.identity import Refusal, checksum_of
from support import band_model

A, B, C, D = (sized_model(seed, size) for seed, size in enumerate([1500, 2500, 2100, 500]))


def woken(nor, **options):
    """The checksum of the model that a device with this flash starts with."""
    running = Device(HostBoard(nor, **options)).identity.running
    return running and running.checksum


def holding(*models, slot=4096, block=1024, slots=2, **options):
    board = HostBoard(Nor(slot, block, slots), **options)
    device = Device(board)
    for model in models:
        device.flash(model)
    return board.nor, device


def upload(device, data):
    """The status of activating these bytes, with none of the host's own checks."""
    if status := device.session.request(Kind.BEGIN, struct.pack("<I", len(data))).status:
        return status, b""
    for at in range(0, len(data), 101):
        device.session.request(Kind.UPLOAD, struct.pack("<I", at) + data[at : at + 101])
    return device.session.request(Kind.ACTIVATE)[:2]


def power_cuts(nor, action):
    """The flash as each cut would leave it: before every operation, and torn in five ways."""
    random, cuts = np.random.default_rng(0), []

    def cut(kind, at, target):
        size = len(target)
        first_half = np.where(np.arange(size) < size // 2, 255, 0).astype(np.uint8)
        tears = [first_half, ~first_half]
        tears += [np.packbits(random.random(8 * size) < share) for share in (0.003, 0.5, 0.997)]
        cuts.extend([nor.copy(), *(nor.torn(at, target, done) for done in tears)])

    nor.before_each = cut
    action()
    return [*cuts, nor.copy()]


@pytest.mark.parametrize("block", [32, 1024, 4096])
@pytest.mark.parametrize("history", [(), (A,), (A, B), (B, D, A)], ids=len)
def test_a_power_cut_anywhere_in_an_update_leaves_the_old_or_the_new_model(history, block):
    nor, device = holding(*history, block=block)
    old = checksum_of(history[-1]) if history else None
    cuts = power_cuts(nor, lambda: device.flash(C))
    assert len(cuts) > 6 * len(C.blob) // 32
    outcomes = [woken(cut) for cut in cuts]
    assert (outcomes[0], outcomes[-1]) == (old, checksum_of(C))
    assert set(outcomes) == {old, checksum_of(C)}
    for cut in cuts[::7] + cuts[-13:]:
        Device(HostBoard(cut)).flash(D)
        assert (woken(cut), cut.violations) == (checksum_of(D), [])
    assert nor.violations == []


@pytest.mark.parametrize("history", [(A, B), (D, A, B), (C, D, A, B)], ids=len)
def test_with_three_slots_no_cut_in_an_update_costs_the_rollback(history):
    nor, device = holding(*history, slots=3)
    outcomes = set()
    for cut in power_cuts(nor, lambda: device.flash(D)):
        restarted = Device(HostBoard(cut))
        running = restarted.identity.running.checksum
        restarted.roll_back()
        outcomes.add((running, woken(cut)))
    a, b, d = map(checksum_of, (A, B, D))
    assert outcomes == {(b, a), (d, b)}


def test_with_three_slots_a_trial_a_refusal_and_rot_spare_the_previous_model():
    nor, device = holding(D, A, B, slots=3)
    device.load(C)
    assert upload(device, C.blob[:-4])[0] == -2
    device.flash(C)
    nor.bytes[700] ^= 4
    device = Device(HostBoard(nor))
    assert device.identity.running.is_model(B)
    assert device.identity.previous.is_model(A)
    device.flash(D)
    for expected in (B, A):
        device.roll_back()
        assert woken(nor) == checksum_of(expected)
    assert nor.violations == []


def test_a_kept_speed_outlasts_a_cut_and_only_a_change_wears_the_flash():
    model = feature_extractor(Life(100, 64, 1, ((0, 4, 8),)))
    options = {"sensor": (100, 1)}
    nor, device = holding(model, slots=3, **options)
    assert HostBoard(nor, **options).window_rpm() is None
    for before, rpm in pairwise([None, 1780, 900, 1500]):
        cuts = power_cuts(nor, lambda rpm=rpm: device.set_sensor_speed(rpm, keep=True))
        speeds = [HostBoard(cut, **options).window_rpm() for cut in cuts]
        assert (set(speeds), speeds[-1]) == ({before, rpm}, rpm)
    operations = nor.operations
    assert device.set_sensor_speed(1500, keep=True)
    assert not device.set_sensor_speed(600)
    assert (nor.operations, nor.violations) == (operations, [])
    assert not holding()[1].set_sensor_speed(600, keep=True)


@pytest.mark.parametrize("block", [32, 1024])
def test_a_power_cut_in_a_rollback_leaves_one_of_the_two(block):
    nor, device = holding(A, B, block=block)
    outcomes = [woken(cut) for cut in power_cuts(nor, device.roll_back)]
    assert set(outcomes) == {checksum_of(A), checksum_of(B)}
    assert outcomes[-1] == checksum_of(A)


@pytest.mark.parametrize("status", [0, 1], ids=["silently", "with an error"])
def test_a_dropped_flash_operation_is_noticed_and_the_old_model_stays(status):
    start, device = holding(A, B)
    prepared, before = start.copy(), start.operations
    device.flash(C)
    for dropped in range(1, start.operations - before + 1):
        nor = prepared.copy()
        nor.before_each = lambda *_, nor=nor, at=dropped: status if nor.operations == at else None
        device = Device(HostBoard(nor))
        with pytest.raises(DeviceError, match="did not keep what was written"):
            device.flash(C)
        assert device.identify().running.is_model(B)
        assert woken(nor) == checksum_of(B)


def test_a_model_that_rots_in_flash_gives_way_to_the_previous_one():
    nor, _ = holding(A, B)
    nor.bytes[nor.slot + 700] ^= 4
    assert woken(nor) == checksum_of(A)
    Device(HostBoard(nor)).flash(C)
    assert woken(nor) == checksum_of(C)


def test_rollback_goes_back_once_and_for_good():
    nor, device = holding(A, B, C)
    device.roll_back()
    assert device.identity.running.is_model(B)
    assert woken(nor) == checksum_of(B)
    with pytest.raises(InputError, match="no previous model"):
        device.roll_back()
    assert device.session.request(Kind.ROLL_BACK, b"\2\0\0\0").status == Refusal.NO_PREVIOUS
    assert device.session.request(Kind.ROLL_BACK, b"\3\0\0\0").status == Refusal.OUT_OF_ORDER


def test_flashing_the_running_model_again_keeps_the_previous_one():
    nor, device = holding(A, B)
    before = nor.operations
    assert not device.flash(B)
    assert (nor.operations, device.identity.previous.checksum) == (before, checksum_of(A))


def newer_format(model):
    covered = model.blob[8:12] + b"\x63\0" + model.blob[14:]
    return model.blob[:4] + struct.pack("<I", zlib.crc32(covered)) + covered


@pytest.mark.parametrize(
    ("data", "status", "said"),
    [
        (band_model(Bands(1000, 2048, 1, ((0, 8, 4),))).blob, -8, b""),
        (blob.assemble([*blob.sections(A.blob), (b"WAVE", bytes(16))]), -6, b"WAVE"),
        (newer_format(A), -4, b""),
        (A.blob[:-4], -2, b""),
        (A.blob[:-1] + b"?", -3, b""),
        (sized_model(0, 5000).blob, Refusal.TOO_LARGE, b""),
    ],
    ids=["RAM", "front end", "version", "cut off", "corrupt", "size"],
)
def test_the_device_refuses_what_it_cannot_run_before_the_switch(data, status, said):
    nor, device = holding(B, memory=8000)
    refusal, reply = upload(device, data)
    assert refusal == status
    assert said in reply
    assert device.identify().running.is_model(B)
    assert woken(nor, memory=8000) == checksum_of(B)


def test_the_host_refuses_early_so_that_the_previous_model_survives():
    _, device = holding(A, B, memory=8000)
    with pytest.raises(ModelError, match="bytes of RAM"):
        device.flash(band_model(Bands(1000, 2048, 1, ((0, 8, 4),))))
    with pytest.raises(ModelError, match="--budget"):
        device.flash(sized_model(0, 5000))
    assert device.identify().previous.is_model(A)


def test_firmware_can_demand_a_signature_at_updates_and_at_every_start():
    def sign(data):
        return hashlib.sha256(b"a key" + data).digest()

    options = {"trusts": lambda data, signature: signature == sign(data)}
    nor, device = holding(**options)
    device.flash(A, sign(A.blob))
    for signature in (b"", sign(A.blob)):
        with pytest.raises(ModelError, match="--signature"):
            device.flash(B, signature)
        with pytest.raises(ModelError, match="--signature"):
            device.load(B, signature)
    assert device.counters().refused_updates == 2
    Device(HostBoard(nor)).flash(C)  # as if through a debugger
    assert woken(nor, **options) == checksum_of(A)


def test_a_trial_is_gone_after_a_restart():
    nor, device = holding(A)
    device.load(B)
    assert device.runs(B)
    assert woken(nor) == checksum_of(A)


def test_a_layout_that_would_let_one_erase_reach_both_slots_is_refused():
    assert HostBoard(Nor(slot=1536, block=1024)).started == -7
