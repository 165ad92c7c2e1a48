"""A rotating machine as an accelerometer hears it.

Forces (rolling noise, rubs, knocks, a defect's strikes) pass through structural resonances; tones
and the sensor's noise are added. Levels are in dB over the rolling noise, angles in revolutions.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy import fft

from edgebayes_runtime import Array

from .bearings import Bearing

_TURN = 2 * np.pi
_ROTOR_HARMONICS = {"imbalance": (1.0, 0.05, 0.0), "misalignment": (0.2, 1.0, 0.4)}  # 1x, 2x, 3x
Weight = Callable[[Array], Array]


class Machine:
    """`design` draws what the machine is like, and `random` what happens during this run of it.
    `rpm` holds the true speed at each sample."""

    def __init__(
        self, design: Generator, random: Generator, rate: int, rpm: Array, bearing: Bearing
    ) -> None:
        self.design, self.random, self.count = design, random, len(rpm)
        self.size = fft.next_fast_len(self.count, real=True)
        self.time = np.arange(self.count) / rate
        wander = 1 + design.uniform(0, 0.002) * self._drift(design.integers(3, 8))
        self.angle = np.cumsum(rpm * wander) / (60 * rate) + random.random()
        # A slipping cage lowers BPFO and raises BPFI by as much; a contact angle does the reverse.
        slip = 1 + np.clip(design.normal(-0.002, 0.005), -0.015, 0.015)
        self.outer, self.inner = bearing.bpfo * slip, bearing.bpfi + bearing.bpfo * (1 - slip)
        self.spin, self.cage = bearing.bsf * slip, bearing.ftf * slip

    def _has(self, chance: float) -> bool:
        return self.design.random() < chance

    def level(self, low_db: float, high_db: float) -> float:
        return float(10 ** (self.design.uniform(low_db, high_db) / 20))

    def _noise(self) -> Array:
        return self.random.standard_normal(self.count, np.float32)

    def _drift(self, knots: int | np.integer) -> Array:
        at = np.linspace(0, self.count, int(knots))
        return np.asarray(np.interp(np.arange(self.count), at, self.random.normal(size=len(at))))

    def _periodic(self, cycles: Array, harmonics: int, decay: float = 1.0) -> Array:
        """A wave of unit RMS that repeats with each whole number of `cycles`."""
        sizes = self.design.rayleigh(size=harmonics) * np.arange(1, harmonics + 1) ** -decay
        lines = sizes * np.exp(1j * _TURN * self.design.random(harmonics))
        length = 4096 if harmonics > 4 else 1024
        wave = fft.irfft(np.append(0, lines), length)
        return np.asarray((wave / wave.std())[(cycles * length).astype(int) & (length - 1)])

    def heard(self, force: Array, lowest: float) -> Array:
        """At unit RMS, through a few damped modes from `lowest` cycles a sample up."""
        f = (np.arange(self.size // 2 + 1) / self.size).astype(np.float32)
        response = np.zeros(len(f), np.complex64)
        for _ in range(self.design.integers(2, 6)):
            mode = float(np.exp(self.design.uniform(np.log(lowest), np.log(0.45))))
            damping = (2j * self.design.uniform(0.015, 0.1) * mode) * f
            response += self.design.normal() * damping / (mode * mode - f * f + damping)
        spectrum = fft.rfft(force.astype(np.float32), self.size) * response
        sound = fft.irfft(spectrum, self.size)[: self.count]
        return np.asarray(sound / (sound.std() + 1e-30))

    def strikes(self, order: float, jitter: float, weight: Weight = np.ones_like) -> Array:
        """One every 1/order revolutions. Slip accumulates, so their lines are not quite sharp."""
        first, last = self.angle[[0, -1]]
        gaps = 1 + jitter * self.random.normal(size=int((last - first) * order) + 2)
        at = first + (np.cumsum(gaps) - self.random.random()) / order
        at = at[(at > first) & (at < last)]
        sizes = np.exp(self.design.uniform(0.1, 0.6) * self.random.normal(size=len(at)))
        return np.bincount(np.searchsorted(self.angle, at), sizes * weight(at), self.count)

    def _load_zone(self, order: float, depth: float) -> Weight:
        """Stribeck's load on a point that circles at `order`, over a preload of 1 - depth."""
        width, phase = self.design.uniform(0.3, 1.0), self.design.random()

        def load(at: Array) -> Array:
            inside = 1 - (1 - np.cos(_TURN * (order * at + phase))) / (2 * width)
            return np.asarray(1 - depth + depth * np.maximum(inside, 0) ** 1.5)

        return load

    def _rolling_noise(self, mains: Array, vanes: Array, ball_pass: tuple[float, float]) -> Array:
        design = self.design
        depth = design.uniform(0, 0.25) * self._periodic(self.angle, 10)
        for cycles in (2 * mains, vanes):
            if self._has(0.3):
                depth += design.uniform(0, 0.25) * self._periodic(cycles, 3, 1.5)
        if self._has(0.3):  # turbulence
            depth += design.uniform(0, 0.3) * self._drift(design.integers(20, 200))
        for order, most in zip((self.outer, self.inner), ball_pass, strict=True):
            if self._has(0.4):  # no race is perfect
                depth += design.uniform(0, most) * self._periodic(order * self.angle, 6, 0.5)
        return self.heard(self._noise() * np.exp(depth), 0.02)

    def healthy(self, ball_pass: tuple[float, float] = (0.06, 0.06)) -> Array:
        """`ball_pass` is the deepest that the outer and the inner race may modulate the noise."""
        design, level, angle = self.design, self.level, self.angle
        mains, vanes = design.choice([50, 60]) * self.time, design.integers(3, 13) * angle
        sound = self._rolling_noise(mains, vanes, ball_pass) + level(-25, -5) * self._noise()
        # Imbalance, misalignment, a bent shaft.
        sound += level(-20, 10) * self._periodic(angle, 12, design.uniform(0.5, 2))
        sound += level(-25, 5) * np.sin(_TURN * angle)
        if self._has(0.5):
            sound += level(-30, -5) * self._periodic(mains, 4)
        if self._has(0.3):
            sound += level(-15, 10) * self._periodic(vanes, 3)
        if self._has(0.4):  # a gear mesh or rotor bars, with sidebands
            mesh = np.sin(_TURN * design.integers(15, 60) * angle)
            sound += level(-15, 10) * mesh * (1 + 0.3 * self._periodic(angle, 3))
        if self._has(0.3):  # an inverter's carrier
            carrier = np.sin(_TURN * design.uniform(0.1, 0.45) * np.arange(self.count))
            sound += level(-15, 5) * carrier * (1 + 0.5 * np.sin(2 * _TURN * mains))
        if self._has(0.3):  # looseness or a rub, locked to the shaft
            rub = self.strikes(design.choice([0.5, 1, 1, 1, 2]), 0)
            sound += level(-20, 3) * self.heard(rub, 0.02)
        if self._has(0.3):
            at = self.random.integers(0, self.count, design.integers(1, 30))
            knocks = np.bincount(at, self.random.normal(size=len(at)), self.count)
            sound += level(-15, 6) * self.heard(knocks, 0.02)
        return np.asarray(sound)

    def defect(self, fault: str) -> Array:
        """What one of FAULTS, imbalance or misalignment adds, at unit RMS."""
        design = self.design
        if fault in _ROTOR_HARMONICS:
            sizes = np.array(_ROTOR_HARMONICS[fault])
            phases = np.outer(self.angle, [1, 2, 3]) + design.random(3)
            return np.asarray(np.sin(_TURN * phases) @ (sizes * np.sqrt(2 / (sizes @ sizes))))
        jitter = design.uniform(0.001, 0.01)
        # Imbalance turns the load with the shaft; unequal balls modulate it at the cage's rate.
        cage = self._load_zone(self.cage, design.uniform(0, 0.9) ** 2)
        if fault == "outer_race":
            zone = self._load_zone(1, design.uniform(0, 0.8) ** 2)
            force = self.strikes(self.outer, jitter, lambda at: zone(at) * cage(at))
        elif fault == "inner_race":
            zone = self._load_zone(1, design.uniform(0.4, 1))
            force = self.strikes(self.inner, jitter, lambda at: zone(at) * cage(at))
        elif fault == "ball":  # it strikes the two races in turn, and unequally
            zone, races = self._load_zone(self.cage, design.uniform(0.6, 1)), design.uniform(0.4, 1)
            force = self.strikes(
                2 * self.spin, jitter, lambda at: zone(at) * np.resize([1, races], len(at))
            )
        else:
            force = self.strikes(self.cage, jitter)
        if self._has(0.5):  # a spall has an entry and an exit
            force = force + design.uniform(-0.7, 0.7) * np.roll(force, design.integers(2, 12))
        return self.heard(force, 0.06)


def random_machine(
    random: Generator,
    rate: int,
    rpm: Array,
    bearing: Bearing,
    label: str,
    defect_db: tuple[float, float] = (-12, 18),
    ball_pass: tuple[float, float] = (0.06, 0.06),
) -> Array:
    """One run of a new machine, whose bearing is "normal" or has one of FAULTS."""
    machine = Machine(random, random, rate, rpm, bearing)
    sound = machine.healthy(ball_pass)
    if label != "normal":
        sound += machine.level(*defect_db) * machine.defect(label)
    return sound.astype(np.float32)
