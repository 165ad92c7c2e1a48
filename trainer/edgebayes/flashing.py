"""The `flash`, `rollback` and `status` commands."""

import logging
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from edgebayes_runtime import InputError
from edgebayes_runtime.device.commands import REPLY_TIMEOUT, Device
from edgebayes_runtime.device.identity import Counters, Identity
from edgebayes_runtime.device.serial_port import DEFAULT_BAUD, SerialPort

from .inputs import ModelSource, as_model
from .progress import track

log = logging.getLogger("edgebayes")

PathName = str | os.PathLike[str]

GREETING_SECONDS = 6.0  # opening a port restarts some boards
_LONGEST_SIGNATURE = 1 << 16


@dataclass(frozen=True)
class Flashing:
    device: Identity  # afterwards
    changed: bool  # False if the device already had the model
    line_bytes: int  # both ways
    retries: int


@dataclass(frozen=True)
class Status:
    device: Identity
    counters: Counters


@contextmanager
def connected(port: PathName, baud: int = DEFAULT_BAUD) -> Iterator[Device]:
    with SerialPort(port, baud) as line:
        device = Device(line, GREETING_SECONDS)
        device.session.timeout = REPLY_TIMEOUT
        yield device


def read_signature(path: PathName | None) -> bytes:
    if path is None:
        return b""
    with Path(path).open("rb") as file:
        signature = file.read(_LONGEST_SIGNATURE + 1)
    if not 0 < len(signature) <= _LONGEST_SIGNATURE:
        raise InputError(f"{path}: a signature has 1 to {_LONGEST_SIGNATURE:,} bytes")
    return signature


def _show_upload(sizes: Iterable[int], total: int) -> Iterable[int]:
    return track(sizes, "Uploading", total, lambda size: size)


def flash(
    model: ModelSource,
    port: PathName,
    *,
    baud: int = DEFAULT_BAUD,
    signature: PathName | None = None,
) -> Flashing:
    """Puts a model on a device. Whatever goes wrong, that runs its old model or this one."""
    model, signed = as_model(model), read_signature(signature)
    with connected(port, baud) as device:
        changed = device.flash(model, signed, _show_upload)
        link = device.session.link
        line_bytes = link.sent_bytes + link.received_bytes
        return Flashing(device.identity, changed, line_bytes, device.session.retries)


def rollback(port: PathName, *, baud: int = DEFAULT_BAUD) -> Identity:
    """Returns a device to the model that it had before the last `flash`."""
    with connected(port, baud) as device:
        device.roll_back()
        return device.identity


def read_counters(port: PathName, *, reset: bool = False, baud: int = DEFAULT_BAUD) -> bytes:
    """The bytes of a device's drift counters, which with `reset` then start from zero."""
    with connected(port, baud) as device:
        return device.drift_counters(reset)


def status(port: PathName, *, baud: int = DEFAULT_BAUD, rpm: float | None = None) -> Status:
    """What a device is, holds and has counted. `rpm` first tells it the shaft's speed."""
    if rpm is not None and not (math.isfinite(rpm) and 0 <= rpm < 1e9):
        raise InputError(f"--rpm cannot be {rpm}")
    with connected(port, baud) as device:
        if rpm is not None and not device.set_sensor_speed(rpm, keep=True):
            log.warning("The device cannot keep the speed in its flash: it lasts until a restart.")
        return Status(device.identity, device.counters())
