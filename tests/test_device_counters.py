"""The drift counters of the firmware and of the gateway, against the host's."""

from dataclasses import asdict

import numpy as np
import pytest
import soundfile

import edgebayes
from boards import (
    HostBoard,
    Line,
    Nor,
    answering,
    counted_under_emulation,
    noise,
    pty_served_by,
    sized_model,
)
from edgebayes.flashing import read_counters
from edgebayes.wav_writing import write_wav
from edgebayes_runtime import InputError, Model, ModelError
from edgebayes_runtime.blob.front_ends import Bands
from edgebayes_runtime.counters import Counters, Counting
from edgebayes_runtime.device.commands import Device, Mode
from edgebayes_runtime.device.emulator import emulate
from edgebayes_runtime.device.firmware import build_firmware
from edgebayes_runtime.device.gateway_state import gateway_counters
from edgebayes_runtime.device.targets import TARGETS
from gateways import RATE, Running, replace_file, signal, watch
from support import awkward_rows, band_model
from test_counters import gaussian_model, referenced

SAMPLES = np.random.default_rng(0).integers(-999, 999, (64 * 40, 1)).astype(np.int16)


def with_reference_from(model, samples):
    return Model(referenced(model, model.stream(features=True).push(samples).features).blob)


def assert_counted(data, model, inputs):
    counting = Counting(model)
    if model.sample_rate:
        counting.add(model.stream(features=True).push(inputs))
    else:
        counting.add(model.results(inputs), inputs)
    expected = counting.counters()
    assert expected.bins.any()
    np.testing.assert_equal(asdict(Counters.decode(data, model)), asdict(expected))


@pytest.fixture(scope="module")
def bands():
    return with_reference_from(band_model(Bands(100, 64, 1, ((0, 4, 8),))), SAMPLES)


@pytest.fixture
def watching(bands):
    board = HostBoard(Nor(8192, slots=3), sensor=(100, 1))
    Device(board).flash(bands)
    board.sense(SAMPLES)
    return board


@pytest.mark.parametrize("target", TARGETS)
def test_each_target_counts_as_the_host_does(target):
    model = referenced(*gaussian_model(12))
    rows = awkward_rows(np.random.default_rng(0), 200, 12)
    with emulate(TARGETS[target], build_firmware(TARGETS[target]).image) as port:
        device = Device(port)
        device.load(model, counted=True)
        device.classify_rows(rows)
        assert_counted(device.drift_counters(), model, rows)


@pytest.fixture(scope="module")
def changed(simulated, tmp_path_factory):
    """A model, and recordings that are like its own, are of one class, or have half the gain."""
    folder = tmp_path_factory.mktemp("changed")
    model = edgebayes.reference(edgebayes.train(simulated, window=512).model, simulated)
    later = edgebayes.simulate(folder / "same", seconds=1.5, seed=1).parent
    for path in later.glob("*/*.wav"):
        samples, rate = soundfile.read(path, dtype="float32")
        (folder / "quiet" / path.parent.name).mkdir(parents=True, exist_ok=True)
        write_wav(folder / "quiet" / path.relative_to(later), samples / 2, rate)
    return model, {"same": later, "one class": later / "outer_race", "quiet": folder / "quiet"}


@pytest.mark.parametrize(
    ("target", "case"), [("cortex-a53", "same"), ("cortex-m4", "quiet"), ("cortex-m0", "one class")]
)
def test_a_boards_alerts_are_the_hosts_for_a_tenth_more_instructions(target, case, changed):
    model, data = changed[0], changed[1][case]
    counters = counted_under_emulation(model, data, target)[0]
    on_host = [one for one in edgebayes.drift(model, data).alerts if one.kind != "separation"]
    assert edgebayes.drift(model, counters).alerts == on_host
    assert on_host or case == "same"
    counting, plain = (counted_under_emulation(model, data, target, on, 8)[1] for on in (1, 0))
    assert plain < counting <= 1.1 * plain


def test_the_sensors_windows_are_read_and_reset_over_a_port(watching, bands):
    with pty_served_by(answering(watching)) as port:
        assert_counted(read_counters(port, reset=True), bands, SAMPLES)
        assert Counters.decode(read_counters(port), bands).inputs == 0


def test_a_noisy_line_does_not_lose_what_is_reset(watching, bands):
    device = Device(Line(watching, noise(0, 0.01), noise(1, 0.004)))
    assert_counted(device.drift_counters(reset=True), bands, SAMPLES)
    assert device.session.retries


def test_validating_any_model_leaves_them_and_an_update_restarts_them(watching, bands):
    device = Device(watching)
    device.load(bands)
    assert len(device.push(SAMPLES)) == 40
    device.load(other := sized_model(0, 900))
    device.classify_rows(np.ones((3, other.feature_count)))
    device.set_mode(Mode.SENSOR)
    assert_counted(device.drift_counters(), bands, SAMPLES)
    device.flash(newer := bands.with_notes({"a": 1}))
    assert Counters.decode(device.drift_counters(), newer).inputs == 0


def test_they_take_the_memory_that_the_model_leaves(bands):
    with pytest.raises(InputError, match="no model yet"):
        Device(HostBoard()).drift_counters()
    needed = 4 * len(bands.classes) + bands.stream_bytes + bands.workspace_bytes
    scant, none = (Device(HostBoard(memory=needed + spare)) for spare in (220, 0))
    for device in (scant, none):
        device.load(bands, counted=True)
        assert len(device.push(SAMPLES)) == 40
    found = Counters.decode(scant.drift_counters(), bands)
    assert found.inputs == 40 and 0 < len(found.bins) < 5
    with pytest.raises(ModelError, match="no RAM for counters"):
        none.drift_counters()


@pytest.fixture
def gateway(tmp_path):
    samples = signal("normal", 256 * 50 / RATE)
    model = with_reference_from(band_model(Bands(RATE, 256, 1, ((0, 4, 8),))), samples)
    model.save(tmp_path / "model.ebb")
    return model, samples, (tmp_path / "model.ebb", "--state", tmp_path, "--changes")


def test_a_gateway_counts_across_restarts_but_not_a_stopped_machine(gateway, tmp_path):
    model, samples, options = gateway
    watch(samples[:2560], *options)
    watch(samples, *options, "--rpm", 0)
    watch(samples[2560:], *options)
    assert_counted(gateway_counters(tmp_path, reset=True), model, samples)
    with pytest.raises(InputError, match="were reset"):
        gateway_counters(tmp_path)
    watch(samples[:2560], *options)
    assert_counted(gateway_counters(tmp_path / "state"), model, samples[:2560])
    for wrong in (tmp_path / "clips", tmp_path / "model.ebb"):
        with pytest.raises(InputError, match="gateway"):
            gateway_counters(wrong)


def test_a_running_gateway_recounts_when_asked_and_for_a_new_model(gateway, tmp_path):
    model, samples, options = gateway
    with Running(*options[:-1]) as running:
        running.send(samples)
        running.wait_for("window", len(samples))
        gateway_counters(tmp_path, reset=True)
        running.wait_for("recount")
        assert Counters.decode(gateway_counters(tmp_path), model).inputs == 0
        running.send(samples)
        running.wait_for("window", 2 * len(samples))
        replace_file(tmp_path / "model.ebb", (newer := model.with_notes({"a": 1})).blob)
        running.wait_for("model")
        running.send(samples[:2560])
        running.finish()
    assert_counted(gateway_counters(tmp_path), newer, samples[:2560])
