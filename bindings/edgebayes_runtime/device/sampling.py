"""Takes a sensor's samples from a port: from our firmware, or as lines of text."""

import time
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .._c import Array
from ..errors import DeviceError, InputError
from ..stream import INT16_SCALE
from .commands import Device, Mode
from .forwarder import Lines, Mark, typical_rate
from .frames import Port
from .session import NoAnswerError

_TICK_SECONDS = 0.1
_RENEWAL_SECONDS = 2.0  # well within the firmware's lease
_SILENCE_SECONDS = 5.0
_SHORTEST_MEASUREMENT = 5.0  # firmware may start with a backlog


@dataclass(frozen=True)
class Take:
    parts: list[Array]  # (instants, axes), each unbroken
    rate: int
    measured_rate: float | None  # by this computer's clock; None if the take was too short
    lost: int  # instants; an estimate for lines of text
    rpm: float | None = None  # the median of a column of speeds


class Sampler(Protocol):
    def gather(self, seconds: float) -> Generator[float, None, None]:
        """Yields the seconds gathered so far. Whatever ends this, take() has what came."""

    def take(self) -> Take: ...


class FirmwareSampler:
    """Our firmware numbers its instants, so every loss is known exactly."""

    def __init__(self, device: Device, rate: int | None) -> None:
        sensor = device.identity.sensor
        if sensor is None:
            hint = "start it with `emulate --sensor`" if device.identity.is_emulated else ""
            raise InputError(
                f"{device.identity.board} has no sensor; {hint or 'add one to its firmware'}"
            )
        if rate not in (None, sensor.rate):
            raise InputError(f"the device samples at {sensor.rate} Hz, not {rate}; drop --rate")
        self._device, self._sensor = device, sensor
        self._parts: list[list[Array]] = []
        self._marks: list[Mark] = []
        self._next: int | None = None
        self._passed = self._lost = 0

    def gather(self, seconds: float) -> Generator[float, None, None]:
        session, wanted = self._device.session, max(round(seconds * self._sensor.rate), 1)
        renewed, heard = -_RENEWAL_SECONDS, time.monotonic()
        try:
            while self._passed < wanted:
                if time.monotonic() > renewed + _RENEWAL_SECONDS:
                    self._device.set_mode(Mode.RECORD)
                    renewed = time.monotonic()
                session.listen(_TICK_SECONDS)
                if session.sensed:
                    heard = time.monotonic()
                    self._drain(wanted)
                    self._marks.append((heard, self._passed))
                elif time.monotonic() > heard + _SILENCE_SECONDS:
                    raise DeviceError(f"the sensor gave nothing for {_SILENCE_SECONDS:g} s")
                yield self._passed / self._sensor.rate
        finally:
            session.timeout = _RENEWAL_SECONDS
            with suppress(DeviceError):  # it also returns by itself
                self._device.set_mode(Mode.SENSOR)

    def _drain(self, wanted: int) -> None:
        sensed, axes = self._device.session.sensed, self._sensor.axes
        while sensed and self._passed < wanted:
            payload = sensed.popleft()
            if len(payload) <= 4 or (len(payload) - 4) % (2 * axes):
                continue
            first = int.from_bytes(payload[:4], "little")
            samples = np.frombuffer(payload, "<i2", offset=4).reshape(-1, axes)
            if first != self._next:
                skipped = 0 if self._next is None else (first - self._next) % 2**32
                missing = min(1 if skipped >= 2**31 else skipped, wanted - self._passed)
                self._lost += missing  # a restart counts backwards: at least one is lost
                self._passed += missing
                self._parts.append([])
            self._next = (first + len(samples)) % 2**32
            self._parts[-1].append(samples[: wanted - self._passed])
            self._passed += len(self._parts[-1][-1])

    def take(self) -> Take:
        parts = [part for part in map(np.concatenate, self._parts) if len(part)]
        if self._sensor.scale != INT16_SCALE:  # else a 16-bit WAV file means the same
            parts = [part * np.float32(self._sensor.scale) for part in parts]
        measured = typical_rate(self._marks[:-1], _SHORTEST_MEASUREMENT)
        return Take(parts, self._sensor.rate, measured, self._lost)


class LineSampler:
    def __init__(self, port: Port, lines: Lines, rate: int | None) -> None:
        self._port, self._lines, self._rate = port, lines, rate
        self._wanted: int | None = None

    def gather(self, seconds: float) -> Generator[float, None, None]:
        """Time counts from the first line, so silence before it changes nothing."""
        lines, rate = self._lines, self._rate
        self._wanted = rate and max(round(seconds * rate), 1)
        started = lines.marks[0][0]
        while True:
            elapsed = time.monotonic() - started
            gathered = len(lines.rows) / rate if rate else elapsed
            yield gathered
            if gathered >= seconds or elapsed > 2 * seconds + _SILENCE_SECONDS:
                return
            if data := self._port.read(_TICK_SECONDS):
                lines.feed(data, time.monotonic())
            if time.monotonic() > lines.marks[-1][0] + _SILENCE_SECONDS:
                raise DeviceError(f"no line came for {_SILENCE_SECONDS:g} s")

    def take(self) -> Take:
        lines, measured = self._lines, typical_rate(self._lines.marks)
        rate = self._rate or round(measured or 0)
        if not rate:
            raise InputError("too few lines came to measure their rate; give it with --rate")
        limit = self._wanted or len(lines.rows)
        pauses = {at: lost for at, lost in lines.pauses(measured or rate).items() if at < limit}
        lost = lines.rows[:limit].count(None) + sum(pauses.values())
        return Take(lines.parts(pauses, limit), rate, measured, lost)


class _SendsLinesError(Exception):
    pass


class _Tap:
    """Watches for lines of samples while the firmware is greeted."""

    def __init__(self, port: Port) -> None:
        self.name, self.byte_seconds, self.write = port.name, port.byte_seconds, port.write
        self.lines = Lines(time.monotonic())
        self._port = port

    def read(self, timeout: float) -> bytes:
        if data := self._port.read(timeout):
            self.lines.feed(data, time.monotonic())
        if self.lines.axes:
            raise _SendsLinesError
        return data


def find_sampler(port: Port, rate: int | None, patience: float) -> Sampler:
    tap = _Tap(port)
    try:
        device = Device(tap, patience)
    except _SendsLinesError:
        return LineSampler(port, tap.lines, rate)
    except NoAnswerError:
        if not tap.lines.last_text:
            raise
        heard = repr(tap.lines.last_text.lstrip(b"?")[:40])[1:]
        raise DeviceError(
            f"{port.name} sends {heard}, not lines of numbers split by commas or tabs; check --baud"
        ) from None
    device.session.link.port = port
    return FirmwareSampler(device, rate)
