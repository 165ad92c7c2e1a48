"""Designs the order front end: its filters are worked out here, and travel in the blob."""

import logging
from collections.abc import Sequence

import numpy as np
from scipy import signal
from scipy.optimize import brentq

from edgebayes_runtime import Array, InputError
from edgebayes_runtime.blob.orders import MAX_IGNORED, MAX_RATE, WINDOW_TURNS, Orders

from .bearings import Bearing, Numbers, each_given, numbers_in, warn_of_hidden_orders

log = logging.getLogger("edgebayes")

LOWEST_RATE = 3200
GOOD_RATE = 8000
MM_S2 = {"g": 9806.65, "mg": 9.80665, "m/s2": 1000.0, "mm/s2": 1.0, "in/s2": 25.4}

_SLIPS = (0.02, 0.045)
_LOWEST_IGNORED = 0.2
_WIDE_POLE = 0.98  # all but undoes the 1 - z^-2 that the channels share
_VELOCITY_HZ = (10, 1000)
_VELOCITY_RATE = 4000  # or up to twice that
_RIPPLE_DB = 0.1


def _envelope_poles(rate: int) -> Array:
    """One wide channel, and three bands. Their gains do not matter."""
    edges = np.geomspace(min(2000, rate / 6), 0.45 * rate, 4)
    bands = [signal.butter(1, edges[i : i + 2], "band", fs=rate)[1][1:] for i in range(3)]
    return -np.array([[0, -_WIDE_POLE], *bands]).T


def _velocity_filter(rate: int) -> tuple[int, Array, float]:
    """The decimation, four biquads, and the gain that makes them an integrator in the band.

    Two Chebyshev filters bound the band. The high-pass lacks one zero, which integrates; a free
    zero in its place makes up for the decimator's droop at the top.
    """
    every = max(rate // _VELOCITY_RATE, 1)
    slow_rate = rate / every
    high, low = (
        signal.cheby1(4, _RIPPLE_DB, edge, kind, fs=slow_rate, output="sos")
        for edge, kind in zip(_VELOCITY_HZ, ("high", "low"), strict=True)
    )
    sections = np.concatenate([high, low])
    sections[:, :3] /= sections[:, :1]
    hertz = np.geomspace(*_VELOCITY_HZ, 200)
    triangle = (np.sin(np.pi * hertz / slow_rate) / np.sin(np.pi * hertz / rate)) ** 2

    def gains(zero: float) -> Array:
        sections[1, :3] = np.convolve([1, -1], [1, zero])
        response = signal.sosfreqz(sections, hertz, fs=slow_rate)[1]
        return np.asarray(np.abs(response) * triangle * 2 * np.pi * hertz)

    flat = gains(brentq(lambda zero: np.subtract(*gains(zero)[[0, -1]]), -0.5, 0.9))
    coefficients = np.concatenate([sections[:, 1:3], -sections[:, 4:]], axis=1).T
    return every, coefficients, float(2 / (flat.min() + flat.max()))


def _mm_s2_per_unit(unit: str | None, sensitivity: float | None) -> float:
    if unit is None and sensitivity is None:
        return 0.0
    name = (unit or "g").lower().replace("^", "").replace("²", "2")
    if name not in MM_S2:
        raise InputError(f"--unit must be one of {', '.join(MM_S2)}, not {unit!r}")
    if sensitivity is not None and not 1e-12 <= sensitivity <= 1e12:
        raise InputError(f"--sensitivity is what the samples read for 1 {name}, not {sensitivity}")
    return MM_S2[name] / (sensitivity or 1.0)


def _check_rate(rate: int) -> None:
    if not LOWEST_RATE <= rate <= MAX_RATE:
        raise InputError(
            f"a bearing model needs a rate from {LOWEST_RATE:,} to {MAX_RATE:,} Hz, not {rate:,}"
            + ": slower sensors were measured to miss most faults" * (rate < LOWEST_RATE)
        )
    if rate < GOOD_RATE:
        log.warning(
            "Below %d Hz more faults are missed and more alarms are false: sample faster if you "
            "can.",
            GOOD_RATE,
        )


def design_orders(
    bearings: Sequence[Bearing],
    rate: int,
    ignore: Numbers | Sequence[Numbers] | None = None,
    unit: str | None = None,
    sensitivity: float | None = None,
) -> Orders:
    ignored = [order for one in each_given(ignore) for order in numbers_in(one, "--ignore")]
    if len(ignored) > MAX_IGNORED or not all(_LOWEST_IGNORED <= o <= WINDOW_TURNS for o in ignored):
        raise InputError(
            f"--ignore takes up to {MAX_IGNORED} orders from {_LOWEST_IGNORED} to {WINDOW_TURNS}"
        )
    per_unit = _mm_s2_per_unit(unit, sensitivity)
    _check_rate(rate)
    warn_of_hidden_orders(bearings, ignored)
    orders = np.array([bearing.strikes for bearing in bearings])
    # With no confirmed speed a comb searches further, but not across a shaft harmonic.
    loose_slips = np.clip(np.abs(orders - np.round(orders)) / orders, *_SLIPS)
    every, velocity, gain = _velocity_filter(rate) if per_unit else (0, np.zeros((4, 4)), 0.0)
    poles = _envelope_poles(rate)
    return Orders(
        rate,
        orders,
        loose_slips,
        np.array(ignored),
        poles,
        velocity,
        every,
        gain * per_unit,
        per_unit,
    )
