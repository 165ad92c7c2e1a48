import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import periodogram
from scipy.stats import kurtosis

from edgebayes_runtime import InputError, Results
from edgebayes_runtime.blob.front_ends import Bands
from support import band_model

MIXED_RUNS = ((0, 1, 5), (5, 2, 3), (11, 4, 1), (3, 8, 2), (0, 32, 1), (31, 1, 1))


def features_by_scipy(bands, samples):
    features = []
    for axis in samples.astype(float).T:
        power = periodogram(axis, bands.window, "hann")[1][1:]
        power[-1] *= 2  # SciPy counts the Nyquist bin once
        energies = np.concatenate(
            [power[at : at + width * n].reshape(n, width).sum(1) for at, width, n in bands.runs]
        )
        energies += 1e-12 * axis.var()
        statistics = {
            "rms": axis.var(),
            "crest": np.abs(axis - axis.mean()).max() ** 2 / axis.var(),
            "kurtosis": kurtosis(axis, fisher=False),
        }
        statistics |= {"rms": energies.sum()} if bands.shares else {}
        features += [*energies / (energies.sum() if bands.shares else 1)]
        features += [statistics[name] for name in bands.statistics]
    return 10 * np.log10(features)


def features_of(bands, samples):
    return band_model(bands).results(samples, features=True).features


def noise(instants, axes=1, seed=0):
    return np.random.default_rng(seed).normal(size=(instants, axes)).astype(np.float32)


@pytest.mark.parametrize("window", [2**power for power in range(6, 15)])
def test_every_bin_of_every_size_is_scipys(window):
    bands, samples = Bands(1000, window, 1, ((0, 1, window // 2),)), noise(window) + 3
    expected = features_by_scipy(bands, samples)
    np.testing.assert_allclose(features_of(bands, samples)[0], expected, atol=0.01)


@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.parametrize(
    ("shares", "statistics"), [(False, ("rms", "kurtosis")), (True, ("rms", "crest"))]
)
def test_bands_shares_and_statistics_on_each_axis(axes, shares, statistics):
    bands, samples = Bands(100, 64, axes, MIXED_RUNS, shares, statistics), noise(64, axes) ** 3
    expected = features_by_scipy(bands, samples)
    np.testing.assert_allclose(features_of(bands, samples)[0], expected, atol=0.001)


def test_bands_60_db_under_a_tone_are_still_right():
    bands = Bands(51200, 4096, 1, ((0, 32, 64),))
    samples = (np.sin(0.4 * np.arange(4096))[:, None] + 0.006 * noise(4096)).astype(np.float32)
    expected = features_by_scipy(bands, samples)
    assert np.ptp(expected[:64]) > 60
    np.testing.assert_allclose(features_of(bands, samples)[0], expected, atol=0.01)


def test_alternating_samples_are_at_nyquist_not_at_dc():
    bands, samples = Bands(64, 64, 1, ((0, 1, 32),)), np.tile(np.float32([[1], [-1]]), (32, 1))
    features = features_of(bands, samples)[0]
    np.testing.assert_allclose(features[30:], features_by_scipy(bands, samples)[30:], atol=0.001)
    assert features[:30].max() < -100


@pytest.mark.parametrize("gain", [1e-30, 1e-12, 1e-3, 1e9, 1e30])
def test_gain_shifts_the_levels_and_nothing_else(gain):
    bands, samples = Bands(1000, 256, 1, ((0, 8, 16),)), noise(256)
    shift = features_of(bands, samples * np.float32(gain)) - features_of(bands, samples)
    np.testing.assert_allclose(shift[0], [20 * np.log10(gain)] * 17 + [0, 0], atol=0.001)


@given(st.lists(st.integers(0, 700), max_size=12), st.integers(1, 3), st.booleans())
def test_chunks_of_any_size_and_int16_give_the_same_bits(cuts, axes, as_int16):
    model = band_model(Bands(1000, 128, axes, ((0, 4, 16),)))
    samples = (noise(700, axes) * 3000).astype(np.int16)
    floats = samples.astype(np.float32) / 32768
    stream = model.stream(features=True)
    chunks = np.split(samples if as_int16 else floats, sorted(cuts))
    pushed = Results.joined([stream.push(chunk) for chunk in chunks])
    whole = model.results(floats, features=True)
    assert len(whole) == 5
    np.testing.assert_array_equal(pushed.features, whole.features)
    assert list(pushed) == list(whole)


def test_no_window_spans_lost_samples_and_flush_reports_the_rest():
    model, samples = band_model(Bands(1000, 64, 1, ((0, 4, 8),))), noise(200)
    stream = model.stream()
    assert len(stream.push(samples[:50])) == 0
    stream.lost()
    assert list(stream.push(samples[100:])) == [model.classify(samples[100:164])]
    assert list(stream.flush()) == [(None, 0.0, "bad_input", "too_short")]
    assert list(stream.flush()) == []


@pytest.mark.parametrize(
    ("where", "value", "reason"),
    [
        (np.s_[:], 0.25, "flat"),
        (np.s_[1023], np.nan, "not_finite"),
        (np.s_[0], -np.inf, "not_finite"),
        (np.r_[1:5, 102:109], 9, "clipped"),
        (np.r_[1013:1024], -9, "clipped"),
        (np.r_[1:5, 102:108], 9, None),
        (np.arange(1024) % 50 < 3, 9, None),
    ],
)
def test_an_unusable_axis_gives_no_label(where, value, reason):
    samples = noise(1024, 3)
    samples[where, 2] = value
    result = band_model(Bands(1000, 1024, 3, ((0, 64, 8),))).classify(samples)
    assert (result.reason, result.label is None) == (reason, reason is not None)


@pytest.mark.parametrize(
    ("samples", "words"),
    [(noise(64, 2), "instants, 1"), (noise(63), "fewer"), (np.ones(64, np.int32), "int16")],
)
def test_samples_that_do_not_suit_the_model_are_refused(samples, words):
    with pytest.raises(InputError, match=words):
        band_model(Bands(1000, 64, 1, ((0, 4, 8),))).predict(samples)
