"""The section of the envelope and order front end, and what its features mean."""

import struct
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .._c import Array, lib
from .container import Reader, padded

WINDOW_TURNS: int = lib.EB_WINDOW_TURNS
FEWEST_TURNS: int = lib.EB_FEWEST_TURNS
BLOCK: int = lib.EB_BLOCK
MAX_BEARINGS: int = lib.EB_MAX_BEARINGS
MAX_IGNORED: int = lib.EB_MAX_IGNORED_ORDERS
MAX_RATE: int = lib.EB_MAX_ORDER_RATE
CELLS_PER_TURN = 64

FAULTS = ("outer_race", "inner_race", "ball", "cage")
LEADS = tuple(f"{fault}_lead" for fault in FAULTS)
SHAFT_HEIGHTS = ("1x_height", "2x_height", "3x_height")
SHAFT_LEVELS = ("1x_db", "2x_db", "3x_db")
FEATURES = (
    *FAULTS,
    "sidebands",
    "strongest",
    *LEADS,
    "stray",
    "shaft_comb",
    "roughness",
    *SHAFT_HEIGHTS,
    *SHAFT_LEVELS,
    *(f"{fault}_{part}" for fault in FAULTS for part in ("order", "harmonic", "height")),
    "rpm",
    "speed_confirmed",
    "velocity_mm_s",
)
_WHOLE_CELL = 1 << 24
_SLOWEST_STEP = 256
_HEAD = "<I2HiI"


def columns(*names: str) -> list[int]:
    return [FEATURES.index(name) for name in names]


def _fault_line(fault: str, value: dict[str, float]) -> str:
    order, harmonic = value[f"{fault}_order"], value[f"{fault}_harmonic"]
    return (
        f"{fault.replace('_', ' ')}: {order:.2f}x shaft speed, {order * value['rpm'] / 60:.0f} Hz, "
        f"{value[f'{fault}_height']:.0f} dB above the floor"
        + f" at harmonic {harmonic:.0f}"
        * (harmonic > 1)
    )


@dataclass(frozen=True)
class Orders:
    """The order front end. The filters are rows of one coefficient of four biquads."""

    TAG: ClassVar[bytes] = b"ORDR"
    sample_rate: int
    orders: Array  # bearings by FAULTS; a ball strikes at twice its spin
    loose_slips: Array  # as many: the share to search while the speed is not confirmed
    ignored: Array
    envelope_poles: Array  # -a1, -a2
    velocity_filter: Array  # b1, b2, -a1, -a2
    velocity_every: int = 0
    velocity_gain: float = 0.0
    mm_s2_per_unit: float = 0.0
    healthy_class: int = -1

    @property
    def feature_names(self) -> list[str]:
        return list(FEATURES)

    @property
    def top_rpm(self) -> float:
        return self.sample_rate * 60 / CELLS_PER_TURN

    def samples_for(self, turns: int, rpm: float) -> int | None:
        """How many the runtime takes for these turns, by its own arithmetic; None if it cannot
        follow this speed."""
        whole_turn = CELLS_PER_TURN * _WHOLE_CELL
        with np.errstate(over="ignore"):
            step = np.float32(rpm) * np.float32(whole_turn / 60) / np.float32(self.sample_rate)
        return -(-turns * whole_turn // int(step)) if _SLOWEST_STEP <= step <= _WHOLE_CELL else None

    def window_at(self, rpm: float) -> int:
        """The samples from one answer to the next at a steady speed."""
        return padded(self.samples_for(WINDOW_TURNS, rpm) or self.sample_rate, BLOCK)

    @property
    def summary(self) -> str:
        bearings = " and ".join(
            f"BPFO {outer:.3f}, BPFI {inner:.3f}, BSF {ball / 2:.3f}, FTF {cage:.3f}"
            for outer, inner, ball, cage in self.orders
        )
        ignored = ", ".join(f"{order:.4g}x" for order in self.ignored)
        return (
            f"1 axis at {self.sample_rate} Hz, windows of {WINDOW_TURNS} revolutions at up to "
            f"{self.top_rpm:,.0f} rpm; {bearings}"
            + f"; ignoring {ignored}" * bool(ignored)
            + "; velocity RMS" * bool(self.velocity_every)
        )

    def describe(self, index: int, features: Array) -> str:
        """One of a window's features, in an analyst's terms."""
        name, value = FEATURES[index], dict(zip(FEATURES, features.tolist(), strict=True))
        own = value[name]
        if name in FAULTS or name == "strongest":
            return _fault_line(
                name if name in FAULTS else max(FAULTS, key=value.__getitem__), value
            )
        if name in LEADS:
            fault = name.removesuffix("_lead")
            if own < 0:  # its tallest tooth may be a harmonic of the clearer fault
                return f"{fault.replace('_', ' ')}: its comb is {-own:.0f} behind the clearest"
            return f"{_fault_line(fault, value)}; its comb is {own:.0f} ahead of any other"
        if name in (*SHAFT_HEIGHTS, *SHAFT_LEVELS):
            level = "above the floor" if name in SHAFT_HEIGHTS else "RMS"
            hertz = int(name[0]) * value["rpm"] / 60
            return f"{name[:2]} shaft speed: {hertz:.1f} Hz, {own:.0f} dB {level}"
        return {
            "sidebands": f"inner race sidebands at the shaft's speed: score {own:.0f}",
            "stray": f"envelope lines that the shaft does not explain: score {own:.0f}",
            "shaft_comb": f"impacts once a revolution: score {own:.0f}",
            "roughness": f"roughness of the envelope: {own:.1f}, where noise has about 12",
        }.get(name, f"{name.replace('_', ' ')}: {own:.4g}")

    def readings(self, features: Array) -> dict[str, Array]:
        """What is reported beside each window's class, by name."""
        found = dict(zip(FEATURES, features.T, strict=True))
        readings = {"rpm": found["rpm"], "speed_confirmed": found["speed_confirmed"] == 1}
        if not self.velocity_every:
            return readings | {name: found[name] for name in SHAFT_LEVELS}
        radians = 2 * np.pi * found["rpm"] / 60
        lines = {
            f"{number}x_mm_s": 10 ** (found[name] / 20) * self.mm_s2_per_unit / (number * radians)
            for number, name in enumerate(SHAFT_LEVELS, 1)
        }
        return readings | {"velocity_mm_s": found["velocity_mm_s"]} | lines

    def encode(self) -> bytes:
        counts = (len(self.orders), len(self.ignored))
        head = struct.pack(
            _HEAD, self.sample_rate, *counts, self.healthy_class, self.velocity_every
        )
        gains = [self.velocity_gain, self.mm_s2_per_unit]
        bearings = np.stack([self.orders, self.loose_slips], axis=1)
        parts = [self.envelope_poles, self.velocity_filter, gains, bearings, self.ignored]
        return head + b"".join(np.asarray(part, "<f4").tobytes() for part in parts)

    @classmethod
    def decode(cls, reader: Reader) -> "Orders":
        rate, bearing_count, ignored_count, healthy_class, every = reader.unpack(_HEAD)
        poles, velocity = reader.take("<f4", 2, 4), reader.take("<f4", 4, 4)
        gain, unit = reader.unpack("<2f")
        orders, slips = reader.take("<f4", bearing_count, 2, 4).transpose(1, 0, 2)
        ignored = reader.take("<f4", ignored_count)
        return cls(rate, orders, slips, ignored, poles, velocity, every, gain, unit, healthy_class)
