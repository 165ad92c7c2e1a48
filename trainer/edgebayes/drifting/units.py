"""Guesses which change of unit turns one typical value into another."""

import math
from collections.abc import Callable

from ..wording import rounded

_FACTORS = {
    2.0: "or its gain",
    2.20462: "kg and lb",
    2.54: "cm and inches",
    1.60934: "km and miles",
    3.28084: "metres and feet",
    3.6: "m/s and km/h",
    9.80665: "g and m/s²",
    14.5038: "bar and psi",
    25.4: "mm and inches",
    57.2958: "radians and degrees",
    60.0: "seconds and minutes, or Hz and rpm",
    3600.0: "seconds and hours",
}
_TEMPERATURES: dict[str, Callable[[float], float]] = {
    "°C to °F": lambda value: 1.8 * value + 32,
    "°F to °C": lambda value: (value - 32) / 1.8,
    "°C to K": lambda value: value + 273.15,
    "K to °C": lambda value: value - 273.15,
    "K to °F": lambda value: 1.8 * value - 459.67,
}
_WIDEST_GUESS = 0.25  # octaves, within which there would be a known factor by chance


def known_factor(octaves: float, tolerance: float) -> tuple[float, str | None] | None:
    """The factor, above 1, that is within the tolerance of these octaves, and its units."""
    size = abs(octaves)
    tens = round(size / math.log2(10))
    if tens and abs(size - tens * math.log2(10)) <= tolerance:
        return 10.0**tens, None
    nearest = min(_FACTORS, key=lambda factor: abs(math.log2(factor) - size))
    is_near = abs(math.log2(nearest) - size) <= tolerance <= _WIDEST_GUESS
    return (nearest, _FACTORS[nearest]) if is_near else None


def temperature_change(usual: float, seen: float, tolerance: float) -> str | None:
    for name, convert in _TEMPERATURES.items():
        if convert(usual) > 0 and abs(math.log2(convert(usual) / seen)) <= tolerance:
            return name
    return None


def times(factor: float, is_larger: bool, digits: int) -> str:
    return f"about {rounded(factor, digits)} times {'larger' if is_larger else 'smaller'}"
