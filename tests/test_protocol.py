"""The serial protocol, between the Python host and the C device, over lines that misbehave."""

import struct
import subprocess
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from boards import M0_PAYLOAD, HostBoard, Line, device_sources, noise, sized_model
from edgebayes.vibration.bearing_model import bearing
from edgebayes_runtime import DeviceError, ModelError, blob
from edgebayes_runtime.blob.front_ends import Bands
from edgebayes_runtime.device import firmware, frames
from edgebayes_runtime.device.batch import Batch
from edgebayes_runtime.device.commands import Device, Mode
from edgebayes_runtime.device.comparison import compare_on_device
from edgebayes_runtime.device.frames import Frame, Kind
from edgebayes_runtime.device.identity import Refusal
from support import ROOT, awkward_rows, band_model

SMALL = sized_model(0, 3000)
BANDS = band_model(Bands(1000, 64, 2, ((0, 2, 16),)))
SIGNAL = np.random.default_rng(0).integers(-9000, 9000, (64 * 40 + 9, 2)).astype(np.int16)


def stored_bytes(board, model):
    return model.blob in board.nor.bytes.tobytes()


def test_a_frame_as_the_manual_spells_it():
    body = bytes([8, 1, 0xC0, 0, 0xDB, 0, 0, 0])
    checksum = struct.pack("<I", zlib.crc32(body))
    wire = bytes.fromhex("c0 08 01 dbdc 00 dbdd 000000") + checksum + b"\xc0"
    assert frames.encode(Frame(8, 1, 0xC0, body[4:])) == wire
    board = HostBoard()
    board.write(wire)
    assert frames.decode(board.read().strip(b"\xc0")) == Frame(Kind.DONE, 0, 0xC0, b"")


@given(st.binary(min_size=1, max_size=600) | st.sampled_from([b"\xc0" * 512, b"\xc0\xdb" * 99]))
def test_masking_leaves_at_most_one_byte_in_128_to_escape(data):
    mask, sent = frames.masked(data)
    assert bytes(byte ^ mask for byte in sent) == data
    assert sent.count(0xC0) + sent.count(0xDB) <= len(data) / 128


@pytest.mark.parametrize("payload", [M0_PAYLOAD, 16388])
@pytest.mark.parametrize("filling", ["model", "all escapes"])
def test_a_32_kb_blob_costs_at_most_a_tenth_more_both_ways(payload, filling):
    model = sized_model(0, 32768)
    if filling == "all escapes":
        model = type(model)(blob.assemble([*blob.sections(SMALL.blob), (b"fill", b"\xc0" * 29700)]))
    assert 32000 < len(model.blob) <= 32768
    device = Device(HostBoard(payload=payload))
    device.flash(model)
    link = device.session.link
    assert len(model.blob) < link.sent_bytes + link.received_bytes <= 1.1 * len(model.blob)


@pytest.mark.parametrize("payload", [M0_PAYLOAD, 16388])
def test_100_uploads_complete_with_one_byte_in_1000_damaged(payload):
    board = HostBoard(payload=payload)
    models = [sized_model(seed, 32768) for seed in range(3)]
    retries = 0
    for attempt in range(100):
        device = Device(Line(board, noise(2 * attempt, 1e-3), noise(2 * attempt + 1, 1e-3)))
        model = models[attempt % 3]
        assert device.flash(model)
        assert stored_bytes(board, model)
        assert device.identity.running.generation == attempt + 1
        retries += device.session.retries
    assert retries > 2000
    assert board.nor.violations == []


def test_pieces_shrink_to_get_through_one_damaged_byte_in_50():
    board = HostBoard(payload=16388)
    device = Device(Line(board, noise(0, 0.02), noise(1, 0.02)))
    device.flash(SMALL)
    assert stored_bytes(board, SMALL)
    assert device.session.link.sent_bytes < 8 * len(SMALL.blob)


def unreliable_frames(seed):
    """Loses a fifth of the frames, doubles a fifth, and slips old ones and log lines in between."""
    random, past = np.random.default_rng(seed), []

    def mangle(data):
        sent = b""
        for piece in filter(None, data.split(b"\xc0")):
            past.append(b"\xc0" + piece + b"\xc0")
            old = past[-3] if len(past) > 3 and past[-3][1] != Kind.IDENTIFY else b""
            extras = [b"", b"[boot] 1,2,3\r\n", old]
            sent += extras[random.integers(3)] + past[-1] * random.choice([0, 1, 1, 1, 2])
        return sent

    return mangle


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("fault", [unreliable_frames, lambda seed: noise(seed, 2e-3)])
def test_each_request_runs_exactly_once_whatever_the_line_does(fault, seed):
    board = HostBoard()
    device = Device(Line(board, fault(seed), fault(seed + 9)))
    for model in (BANDS, SMALL):
        device.flash(model)
    rows = awkward_rows(np.random.default_rng(seed), 30, SMALL.feature_count)
    assert compare_on_device(SMALL, [Batch(rows, "")], device).mismatches == 0
    device.roll_back()
    result = compare_on_device(BANDS, [Batch(SIGNAL, "", ending="flush")], device)
    assert (result.compared, result.mismatches) == (41, 0)
    counters = device.counters()
    assert (counters.predictions, counters.updates) == (71, 3)
    assert counters.ok + counters.unfamiliar + counters.bad_input == 71
    assert counters.bad_frames > 0


def test_an_order_model_takes_its_speed_and_age_over_a_noisy_line():
    model = bearing(rate=4000, bearing="6205").model
    samples = np.random.default_rng(0).normal(size=(10000, 1)).astype(np.float32)
    board = HostBoard(memory=1 << 17, sensor=(4000, 1))
    device = Device(Line(board, noise(0, 1e-3), noise(1, 1e-3)))
    device.flash(model)
    device.set_sensor_speed(3600)
    result = compare_on_device(model, [Batch(samples, "", 1800, "flush", age_s=9.0)], device)
    assert (result.compared, result.mismatches) == (3, 0)
    board.sense(samples * 999)  # at the sensor's speed again: 32 turns are 2,133 instants
    assert len(board.reports) == 4


def test_a_restart_at_any_request_of_an_upload_is_survived():
    for restart_at in range(1, 20):
        board, sent = HostBoard(), []

        def inward(data, board=board, sent=sent, restart_at=restart_at):
            sent.append(data)
            return board.restart() or b"ROM boot\r\n" if len(sent) == restart_at else data

        Device(Line(board, inward=inward)).flash(SMALL)
        assert Device(board).identity.running.is_model(SMALL)


def test_a_restart_during_validation_is_an_error_and_no_silent_gap():
    device = Device(board := HostBoard())
    device.flash(BANDS)
    device.load(BANDS)
    board.restart()
    with pytest.raises(DeviceError, match="restarted"):
        device.push(SIGNAL)


def test_another_protocol_version_and_an_unknown_request_are_named():
    def future(data):
        frame = frames.decode(data.strip(b"\xc0"))
        return frames.encode(frame._replace(payload=b"\x09" + frame.payload[1:]))

    with pytest.raises(DeviceError, match="speaks protocol 9"):
        Device(Line(HostBoard(), inward=future))
    assert Device(HostBoard()).session.request(77).status == Refusal.UNKNOWN_REQUEST


def test_a_looped_back_port_is_not_taken_for_a_device():
    class Loop:
        name, byte_seconds, data = "loop", 0.0, b""

        def write(self, data):
            self.data += data

        def read(self, timeout):
            data, self.data = self.data, b""
            return data

    with pytest.raises(DeviceError, match="sends something else"):
        Device(Loop(), timeout=0.05)


def test_the_sensor_is_classified_and_no_window_spans_a_loss():
    device = Device(board := HostBoard(sensor=(1000, 2)))
    device.flash(BANDS)
    board.sense(SIGNAL[:100])
    board.sense(SIGNAL[107:], lost=7)
    expected = [*BANDS.results(SIGNAL[:64]), *BANDS.results(SIGNAL[107:])]
    assert board.reports == [result.label for result in expected]
    assert len(set(board.reports)) > 1
    assert (device.counters().predictions, device.counters().lost_samples) == (len(expected), 7)


def test_the_old_model_runs_on_during_an_upload():
    device = Device(board := HostBoard(sensor=(1000, 2)))
    device.flash(BANDS)
    pieces = iter(np.split(SIGNAL[: 40 * 24], 24))

    def sensing(sizes, total):
        return (board.sense(next(pieces)) or size for size in sizes)

    device.flash(band_model(BANDS.contents.front_end, classes=4), progress=sensing)
    sensed = 40 * (24 - len(list(pieces)))
    assert board.reports == list(BANDS.predict(SIGNAL[:sensed]))


def test_a_model_for_another_sensor_is_refused_by_host_and_device():
    device = Device(HostBoard(sensor=(2000, 2)))
    with pytest.raises(ModelError, match="2 axes at 2000 Hz"):
        device.flash(BANDS)
    device.load(BANDS)
    assert device.session.request(Kind.ACTIVATE).status == Refusal.WRONG_SENSOR
    assert device.identify().running is None


@pytest.mark.parametrize("abandoned", ["trial", "recording"])
def test_a_device_whose_host_vanishes_returns_to_its_sensor(abandoned):
    device = Device(board := HostBoard(sensor=(1000, 2)))
    device.flash(BANDS)
    device.load(SMALL) if abandoned == "trial" else device.set_mode(Mode.RECORD)
    for _ in range(9):
        board.sense(SIGNAL[:1000])
    assert board.reports == []
    board.sense(SIGNAL[:1000])
    assert board.reports == list(BANDS.predict(SIGNAL[:1000]))


def test_any_requests_keep_the_firmware_within_its_buffers(tmp_path):
    (tmp_path / "stack.c").write_text(
        "void board_stack_mark(void) {}\nunsigned board_stack_used(void) { return 0; }\n"
    )
    examples = ROOT / "firmware_examples"
    names = ["app/main.c", "sensors/none.c", "boards/linux/board.c", "boards/common/ram_flash.c"]
    sources = [*device_sources(), *(examples / name for name in names), tmp_path / "stack.c"]
    options = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-o", tmp_path / "app"]
    subprocess.run(["gcc", *firmware.include_flags(), *sources, *options], check=True)
    random, requests = np.random.default_rng(0), []
    for _ in range(300):
        data = [SMALL, BANDS][random.integers(2)].blob
        requests += [
            (Kind.BEGIN, 0, struct.pack("<I", len(data))),
            (Kind.UPLOAD, 0, bytes(4) + data),
        ]
        requests += [(Kind.ACTIVATE, random.integers(2), b""), (Kind.MODE, Mode.HOST, b"")]
        for _ in range(12):
            size = random.choice([0, 1, 4, 8, 12, 260, 1028, 16388, 16389])
            first = struct.pack("<I", random.choice([0, 1, 55, 2**32 - 1]))
            payload = (first + random.bytes(size))[:size]
            requests.append((random.integers(16), random.integers(4), payload))
    wire = b"".join(
        frames.encode(Frame(kind, argument, number, payload)) * (1 + number % 2)
        for number, (kind, argument, payload) in enumerate(requests)
    )
    done = subprocess.run([tmp_path / "app"], input=wire + random.bytes(99999), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    replies = [frames.decode(piece) for piece in done.stdout.split(b"\xc0") if piece]
    assert sum(reply.kind == Kind.RESULT for reply in replies) > 100
