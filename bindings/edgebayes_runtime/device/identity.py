"""What a device says about itself."""

import struct
from dataclasses import dataclass
from enum import IntEnum

from .._c import error_text
from ..errors import DeviceError, ModelError
from ..model import Model
from .packing import least_memory_bytes

PROTOCOL_VERSION = 2
_LAYOUT = struct.Struct("<2H4I2If2I6I")
_SHORTEST_PAYLOAD = 68


class Refusal(IntEnum):
    """The statuses besides the runtime's own errors."""

    FLASH_FAILED = -64
    TOO_LARGE = -65
    OUT_OF_ORDER = -66
    NO_PREVIOUS = -67
    UNTRUSTED = -68
    WRONG_SENSOR = -69
    UNKNOWN_REQUEST = -96


_REFUSAL_TEXTS: dict[int, str] = {
    Refusal.FLASH_FAILED: "its flash did not keep what was written, and may be worn or locked",
    Refusal.TOO_LARGE: "the model is larger than a slot",
    Refusal.OUT_OF_ORDER: "it has restarted, or given up waiting, since the last request",
    Refusal.NO_PREVIOUS: "it holds no previous model",
    Refusal.UNTRUSTED: "its firmware demands a valid signature; give one with --signature",
    Refusal.WRONG_SENSOR: "its sensor does not suit the model",
    Refusal.UNKNOWN_REQUEST: "its firmware does not know this request",
}


def status_text(status: int) -> str:
    return _REFUSAL_TEXTS.get(status) or error_text(status)


@dataclass(frozen=True)
class Sensor:
    rate: int
    axes: int
    scale: float


@dataclass(frozen=True)
class HeldModel:
    checksum: str  # the blob's CRC-32, in hexadecimal
    size_bytes: int
    generation: int  # counts updates; 0 for a model that is built in or on trial

    def is_model(self, model: Model) -> bool:
        return self.checksum == checksum_of(model)


def checksum_of(model: Model) -> str:
    return model.blob[4:8][::-1].hex()


@dataclass(frozen=True)
class Counters:
    """Since the device started."""

    predictions: int
    ok: int
    unfamiliar: int
    bad_input: int
    lost_samples: int
    bad_frames: int
    repeated_requests: int
    updates: int
    refused_updates: int


@dataclass(frozen=True)
class Identity:
    board: str
    vector_path: str
    is_emulated: bool
    format_version: int
    payload_bytes: int
    memory_bytes: int
    store_bytes: int  # of one slot
    sensor: Sensor | None
    running: HeldModel | None
    stored: HeldModel | None  # the active slot
    previous: HeldModel | None

    @classmethod
    def decode(cls, reply: bytes) -> "Identity":
        version = int.from_bytes(reply[:2], "little")
        if version != PROTOCOL_VERSION:
            raise DeviceError(
                f"the device speaks protocol {version} and this program {PROTOCOL_VERSION}; "
                "update the older of the two"
            )
        names = reply[_LAYOUT.size :].decode(errors="replace").split("\0")
        if len(names) < 3:
            raise DeviceError("the device's identity is cut off")
        _, format_version, payload, memory, store, flags, rate, axes, scale, *models = (
            _LAYOUT.unpack_from(reply)
        )
        if payload < _SHORTEST_PAYLOAD or (rate and not axes):
            raise DeviceError("the device's identity makes no sense")
        generation = models[4] if models[0] == models[2] else 0
        running, stored, previous = (
            HeldModel(f"{checksum:08x}", size, number) if size else None
            for checksum, size, number in ([*models[:2], generation], models[2:5], models[5:])
        )
        sensor = Sensor(rate, axes, scale) if rate else None
        sizes = (format_version, payload, memory, store)
        return cls(names[0], names[1], bool(flags & 1), *sizes, sensor, running, stored, previous)

    def memory_refusal(self, model: Model, needed: int) -> ModelError:
        smaller = "a shorter --window or fewer axes" if model.window else "fewer features"
        remedy = "" if model.sample_rate and not model.window else f"train with {smaller}, or "
        return ModelError(
            f"the model needs {needed:,} bytes of RAM and {self.board} has "
            f"{self.memory_bytes:,} free; {remedy}choose a larger target"
        )

    def check_room(self, model: Model, upload_bytes: int) -> None:
        """The device checks this too, but only after an upload has erased its oldest model."""
        if upload_bytes > self.store_bytes:
            raise ModelError(
                f"the model is {upload_bytes:,} bytes and {self.board} stores "
                f"{self.store_bytes:,}; train it with a smaller --budget"
            )
        needed = least_memory_bytes(model)
        if needed > self.memory_bytes:
            raise self.memory_refusal(model, needed)

    def check_sensor(self, model: Model) -> None:
        sensor = self.sensor
        if sensor and (sensor.rate, sensor.axes) != (model.sample_rate, model.axes):
            takes = f"{model.axes} at {model.sample_rate} Hz" if model.sample_rate else "rows"
            raise ModelError(
                f"the sensor of {self.board} gives {sensor.axes} "
                f"{'axis' if sensor.axes == 1 else 'axes'} at {sensor.rate} Hz and the model takes "
                f"{takes}; train on recordings from this sensor"
            )
