"""Requests and their replies, over a line that may damage, lose or repeat either."""

import random
import struct
import time
from collections import deque
from typing import NamedTuple

from ..errors import DeviceError
from .frames import Frame, Kind, Link, Port

REPLY_TIMEOUT = 20.0
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 4.0  # seconds before a request is sent again; erasing takes long
_GREETING_WAIT = 0.2
_SETTLING_BYTES = 64  # after damage, the time for the rest of a reply to pass
_KEPT_SENSED_FRAMES = 1 << 16


class Reply(NamedTuple):
    status: int
    payload: bytes
    results: list[bytes]


class NoAnswerError(DeviceError):
    pass


class Session:
    """One request at a time. The device runs each once, so sending it again is always safe."""

    def __init__(self, port: Port, timeout: float = REPLY_TIMEOUT) -> None:
        self.link = Link(port)
        self.timeout = timeout
        self.retries = 0
        self.sensed: deque[bytes] = deque(maxlen=_KEPT_SENSED_FRAMES)
        self._sequence = random.getrandbits(16)  # so that no reply to an earlier host matches
        self._damage_seen = False

    @property
    def is_lossy(self) -> bool:
        return self.link.port.byte_seconds is not None

    def request(self, kind: Kind, payload: bytes = b"", argument: int = 0) -> Reply:
        reply = self.try_request(kind, payload, argument)
        assert reply
        return reply

    def try_request(
        self, kind: Kind, payload: bytes, argument: int, damages: int | None = None
    ) -> Reply | None:
        """Gives up, with None, once the request or its reply was damaged that many times."""
        self._sequence = (self._sequence + 1) % 65536
        frame = Frame(kind, argument, self._sequence, payload)
        limit = time.monotonic() + self.timeout
        wait = _GREETING_WAIT if kind == Kind.IDENTIFY else _FIRST_WAIT
        results: dict[int, bytes] = {}
        damaged = 0
        while not (reply := self._attempt(frame, wait, results)):
            if not self.is_lossy or time.monotonic() > limit:
                raise NoAnswerError(self._silence(kind, damaged))
            self.retries += 1
            damaged += self._damage_seen
            if damaged == damages:
                return None
            if not self._damage_seen and kind != Kind.IDENTIFY:
                wait = min(2 * wait, _LONGEST_WAIT)
        return reply

    def listen(self, seconds: float) -> None:
        """Gathers what the device sends unasked."""
        deadline = time.monotonic() + seconds
        while self._receive(deadline):
            pass

    def _receive(self, deadline: float) -> Frame | None:
        frame = self.link.receive(deadline)
        if frame and frame.kind == Kind.SENSED:
            self.sensed.append(frame.payload)
        if frame and frame.kind == Kind.FAULT and len(frame.payload) == 8:
            cause, address = struct.unpack("<2I", frame.payload)
            who = "device" if self.is_lossy else "guest"
            raise DeviceError(f"the {who} faulted at 0x{address:08x} (cause 0x{cause:x})")
        return frame

    def _attempt(self, request: Frame, wait: float, results: dict[int, bytes]) -> Reply | None:
        byte_seconds = self.link.port.byte_seconds or 0.0
        arrives = self.link.send(request) * byte_seconds + time.monotonic()
        deadline = arrives + (wait if self.is_lossy else self.timeout)
        self._damage_seen = False
        while frame := self._receive(deadline):
            if frame.kind == Kind.DAMAGED and self.is_lossy:
                # The reply may still come: this could be about noise, or an earlier copy.
                self._damage_seen = True
                settled = max(arrives, time.monotonic()) + _SETTLING_BYTES * byte_seconds
                deadline = min(deadline, settled)
            elif frame.sequence != request.sequence:
                continue
            elif frame.kind == Kind.RESULT:
                results[frame.argument if self.is_lossy else len(results)] = frame.payload
            elif frame.kind == Kind.DONE:
                takes_input = Kind.ROW <= request.kind <= Kind.FLUSH or request.kind == Kind.PACKED
                if takes_input and int.from_bytes(frame.payload, "little") != len(results):
                    self._damage_seen = True
                    return None
                status = frame.argument - 256 * (frame.argument > 127)
                return Reply(status, frame.payload, list(results.values()))
        return None

    def _silence(self, kind: Kind, damaged: int) -> str:
        silence = f"no answer to {kind.name} in {self.timeout:g} s"
        if not self.is_lossy:
            return f"the guest hung: {silence}"
        if damaged > 1:
            hint = "frames arrive damaged; check the cable and its ground, or lower --baud"
        elif kind != Kind.IDENTIFY:
            hint = "check the device's power and cable, and run the command again"
        elif self.link.received_bytes:
            hint = "it sends something else; check --baud, and that it runs the edgebayes firmware"
        else:
            hint = "it sends nothing; check its power, that TX and RX are crossed, and --baud"
        return f"{self.link.port.name}: {silence}: {hint}"
