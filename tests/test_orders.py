"""The order front end in C, on signals whose answer is known by construction."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgebayes.vibration.bearings import CATALOGUE
from edgebayes.vibration.front_end import feature_extractor
from edgebayes.vibration.order_front_end import design_orders
from edgebayes_runtime import InputError, ModelError, Results
from edgebayes_runtime._c import ffi, lib, pointer
from edgebayes_runtime.blob.orders import FAULTS, FEATURES
from edgebayes_runtime.device.batch import Batch
from edgebayes_runtime.device.comparison import compare_under_emulation
from edgebayes_runtime.device.firmware import build_firmware
from edgebayes_runtime.device.targets import TARGETS

RATE, RPM, WINDOW = 12000, 1800, 13056
BEARING = CATALOGUE["6205"]
ORDERS = design_orders([BEARING], RATE, unit="mm/s2")
MODEL = feature_extractor(ORDERS)


def turns_at(rpm, seconds=1.1, rate=RATE):
    return np.arange(int(seconds * rate)) * rpm / 60 / rate


def machine(turns, order=None, sidebands=0.0, shaft=1.5, seed=0):
    """Noise that swells `order` times a revolution, over a shaft line."""
    swell = 1 if order is None else 1 + 6 * np.maximum(np.cos(2 * np.pi * order * turns), 0) ** 8
    swell = swell * (1 + sidebands * np.cos(2 * np.pi * turns))
    noise = np.random.default_rng(seed).normal(size=len(turns))
    return (swell * noise + shaft * np.sin(2 * np.pi * turns)).astype(np.float32)


def measured(samples, rpm=RPM, model=MODEL, window=0):
    features = model.results(samples, rpm=rpm, features=True).features
    return dict(zip(FEATURES, features[window].tolist(), strict=True))


def reasons(samples, rpm=RPM):
    return [result.reason for result in MODEL.results(samples, rpm=rpm) if result.label is None]


@pytest.mark.parametrize("slip", [0.985, 1, 1.015])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_comb_finds_its_order_and_no_other_does(fault, slip):
    order = BEARING.strikes[FAULTS.index(fault)] * slip
    found = measured(machine(turns_at(RPM), order))
    assert found[f"{fault}_order"] == pytest.approx(order, rel=0.004)
    assert found[f"{fault}_lead"] > 0
    assert found["strongest"] == found[fault] > 14


def test_noise_scores_low_and_confirms_no_speed():
    features = MODEL.results(machine(turns_at(RPM, 110), shaft=0), rpm=RPM, features=True).features
    found = dict(zip(FEATURES, features.T, strict=True))
    assert found["strongest"].max() < 10
    assert found["speed_confirmed"].mean() <= 0.02
    assert found["roughness"].mean() == pytest.approx(12, abs=1)


def test_sidebands_are_measured():
    plain, modulated = (measured(machine(turns_at(RPM), BEARING.bpfi, depth)) for depth in (0, 0.9))
    assert modulated["sidebands"] > plain["sidebands"] + 5


@pytest.mark.parametrize("order", [1, 2, 4, 5])
def test_strikes_locked_to_the_shaft_are_no_fault(order):
    near_harmonics = feature_extractor(design_orders([CATALOGUE["6203"]], RATE))
    found = measured(machine(turns_at(RPM), order), model=near_harmonics)
    assert found["strongest"] < 10


def test_an_ignored_order_is_no_fault():
    samples = machine(turns_at(RPM), 3.55 * 0.996)
    deaf = feature_extractor(design_orders([BEARING], RATE, ignore=[3.55]))
    assert measured(samples)["outer_race"] > 20
    assert measured(samples, model=deaf)["outer_race"] < 10


@pytest.mark.parametrize("off", [0.94, 0.97, 1.03, 1.06])
def test_the_speed_is_refined_from_the_signal(off):
    found = measured(machine(turns_at(RPM, 1.3), BEARING.bpfo), RPM * off)
    assert (found["rpm"], found["speed_confirmed"]) == (pytest.approx(RPM, rel=0.003), 1)
    assert found["outer_race_order"] == pytest.approx(BEARING.bpfo, rel=0.004)


@pytest.mark.parametrize("off", [0.5, 2 / 3, 0.9, 1.1, 1.5])
def test_a_wrong_speed_is_not_confirmed(off):
    results = MODEL.results(machine(turns_at(RPM, 2.3), BEARING.bpfo), rpm=RPM * off)
    assert {(one.status, one.reason) for one in results} == {("unfamiliar", "speed_unconfirmed")}


@pytest.mark.parametrize("gain", [1e-9, 1e-3, 9.81, 1e9])
def test_gain_and_offset_move_the_levels_alone(gain):
    samples = machine(turns_at(RPM), BEARING.bpfi)
    plain, scaled = measured(samples), measured((samples + 50) * np.float32(gain))
    for name in (*FAULTS, "1x_height", "rpm"):
        assert scaled[name] == pytest.approx(plain[name], abs=1)
    assert scaled["1x_db"] - plain["1x_db"] == pytest.approx(20 * np.log10(gain), abs=0.1)


@pytest.mark.parametrize(("seconds", "off"), [(1.2, 1), (1.2, 1.012), (0.7, 1)])
def test_shaft_orders_have_their_rms(seconds, off):
    turns, sizes = turns_at(RPM, seconds), np.array([0.5, 2.0, 0.1])
    tones = np.sin(2 * np.pi * np.outer(turns, [1, 2, 3])) @ sizes * np.sqrt(2)
    found = measured(tones + 0.01 * machine(turns, shaft=0), RPM * off)
    levels = [found[f"{number}x_db"] for number in (1, 2, 3)]
    np.testing.assert_allclose(levels, 20 * np.log10(sizes), atol=0.5)


def velocity_of_a_tone(hertz, rate):
    """It is 1 mm/s RMS, on a sensor that also feels gravity."""
    time = np.arange(int(2.3 * rate)) / rate
    tone = 2 * np.pi * hertz * np.sqrt(2) * np.sin(2 * np.pi * hertz * time) + 9807
    model = feature_extractor(design_orders([BEARING], rate, unit="mm/s2"))
    results = model.results(tone + 0.1 * machine(time, shaft=0), rpm=RPM, features=True)
    return results.features[:2, -1]


@pytest.mark.parametrize("rate", [3200, 7900, 8000, 12000, 20000, 51200])
def test_velocity_is_right_from_10_to_1000_hz_and_deaf_beyond(rate):
    for hertz in (10, 12, 16, 25, 50, 159, 317, 503, 701, 853, 997):
        np.testing.assert_allclose(velocity_of_a_tone(hertz, rate), 1, rtol=0.03)
    assert velocity_of_a_tone(4, rate)[1] < 0.05
    for hertz in np.linspace(1550, 0.49 * rate, 7):
        assert velocity_of_a_tone(hertz, rate).max() < 0.5


def test_velocity_is_only_given_with_a_unit():
    model = feature_extractor(design_orders([BEARING], RATE))
    assert np.isnan(measured(machine(turns_at(RPM)), model=model)["velocity_mm_s"])


@settings(max_examples=15)
@given(st.lists(st.integers(1, 30000), max_size=6), st.floats(1300, 11250), st.booleans())
def test_chunks_do_not_matter_and_the_host_knows_where_windows_end(cuts, rpm, as_int16):
    samples = machine(turns_at(rpm, 3), BEARING.bpfo)
    samples = (samples * 1000).astype(np.int16) if as_int16 else samples
    whole = MODEL.results(samples, rpm=rpm, features=True)
    stream = MODEL.stream(features=True)
    stream.set_speed(rpm)
    parts = Results.joined([stream.push(part) for part in np.split(samples, sorted(cuts))])
    assert parts.features.tobytes() == whole.features[: len(parts)].tobytes()
    window = ORDERS.window_at(rpm)
    assert parts.ends.tolist() == list(range(window, len(samples) + 1, window))


def test_a_short_recording_is_answered_from_16_revolutions():
    assert measured(machine(turns_at(RPM, 16.1 / 30), BEARING.bpfo))["outer_race"] > 20
    assert reasons(machine(turns_at(RPM, 15.9 / 30))) == ["too_short"]


def test_flush_and_lost_start_afresh():
    samples, stream = machine(turns_at(RPM), BEARING.bpfo), MODEL.stream(features=True)
    stream.set_speed(RPM)
    first = stream.push(samples).features
    for ending in (stream.lost, stream.flush):
        stream.push(100 * machine(turns_at(RPM, 0.3), seed=1))
        ending()
        assert stream.push(samples).features.tobytes() == first.tobytes()
    stream.lost()
    assert len(stream.flush()) == 0


def test_speeds_and_gaps_wait_in_the_queue_with_their_samples():
    """A deep queue, processed late, must answer as one block does that is processed at once."""
    samples = machine(turns_at(RPM, 2), BEARING.bpfo)
    eager, late = MODEL.stream(features=True), MODEL.stream(features=True)
    late._memory = np.empty(lib.eb_stream_bytes(MODEL._c, 40), np.uint8)
    assert lib.eb_stream_init(late._c, MODEL._c, pointer(late._memory), late._memory.size) == 0
    memory, workspace = np.empty(MODEL.workspace_bytes, np.uint8), ffi.new("eb_workspace *")
    lib.eb_workspace_init(workspace, pointer(memory), memory.size)
    expected, speeds = [], []
    for step, part in enumerate(np.split(samples, 24)):
        for stream in (eager, late):
            stream.set_speed(RPM + step)
            if step == 3:
                stream.lost()
        expected += eager.push(part).features[:, FEATURES.index("rpm")].tolist()
        assert lib.eb_stream_push(late._c, pointer(part, "float"), len(part)) == len(part)
        while (
            step % 6 == 5 and lib.eb_stream_process(late._c, workspace, ffi.new("eb_result *")) == 0
        ):
            speeds.append(lib.eb_stream_reading(late._c, lib.EB_READING_RPM))
    assert speeds == expected != []
    assert np.isnan(lib.eb_stream_reading(late._c, lib.EB_READING_ANOMALY))


@pytest.mark.parametrize(
    ("rpm", "reason"),
    [(0, "no_speed"), (-1800, "no_speed"), (np.nan, "no_speed"), (11300, "too_fast")],
)
def test_without_a_usable_speed_it_says_so_once_a_second(rpm, reason):
    stream = MODEL.stream()
    stream.set_speed(rpm)
    assert [one.reason for one in stream.push(machine(turns_at(RPM, 3.1)))] == [reason] * 3
    stream.set_speed(RPM)
    assert [one.label for one in stream.push(machine(turns_at(RPM, 1.2)))] == [""]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda part: part.clip(-1, 1, out=part), None),  # white noise never stays there for long
        (lambda part: part.fill(3), "flat"),
        (lambda part: part[5000:5200].fill(40), "clipped"),
        (lambda part: part[5000:5001].fill(np.nan), "not_finite"),
        (lambda part: part[5000:5001].fill(-np.inf), "not_finite"),
        (lambda part: part[5000:5001].fill(3e38), "not_finite"),
    ],
)
def test_a_bad_window_is_named_and_harms_no_other(spoil, reason):
    samples = machine(turns_at(RPM, 3.3), BEARING.bpfo) * (0.1 if reason is None else 1)
    spoil(samples[WINDOW : 2 * WINDOW])
    results = MODEL.results(samples, rpm=RPM, features=True)
    assert [one.reason if one.label is None else None for one in results] == [None, reason, None]
    assert results.features[2, 0] > 20


@pytest.mark.parametrize("level", ["-O3", "-Os"])
def test_a_device_follows_speeds_gaps_and_bad_samples_bit_for_bit(level):
    """Built with flags that invite fused multiply-add."""
    built = build_firmware(TARGETS["cortex-m4"], flags=[level, "-std=gnu11", "-ffp-contract=fast"])
    bearings = [BEARING, CATALOGUE["ZA-2115"]]
    model = feature_extractor(design_orders(bearings, RATE, [7.3], "g"))
    parts = np.split(machine(turns_at(RPM, 8), BEARING.bpfi)[:, None] + 5, 16)
    parts[6][99] = np.nan
    speeds = [1760, 1790, 1830, 1800, 5000, *[1811] * 4, 0, 0, 0, *[1750] * 4]
    endings = {4: "lost", 15: "flush"}
    batches = [Batch(part, "", speeds[i], endings.get(i)) for i, part in enumerate(parts)]
    result = compare_under_emulation(model, batches, built)
    assert (result.compared, result.first_mismatch) == (7, None)


def test_the_model_asks_for_its_speed():
    with pytest.raises(InputError, match="rpm"):
        MODEL.predict(machine(turns_at(RPM)))


@pytest.mark.parametrize(
    "change",
    [
        {"orders": np.array([[26, 5, 4, 0.4]])},
        {"orders": np.array([[3, np.nan, 4, 0.4]])},
        {"orders": np.array([[3, 5, 4, 0.9]])},
        {"loose_slips": np.full((1, 4), 0.06)},
        {"ignored": np.array([0.0])},
        {"ignored": np.ones(9)},
        {"sample_rate": 0},
    ],
)
def test_a_section_that_would_leave_the_spectrum_is_refused(change):
    with pytest.raises(ModelError, match="ORDR"):
        feature_extractor(replace(ORDERS, **change))


def test_the_section_decodes_to_what_was_encoded():
    assert MODEL.contents.front_end.encode() == ORDERS.encode()
