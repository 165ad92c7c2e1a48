"""Checksummed frames over a stream of bytes. See docs/protocol.md."""

import struct
import time
import zlib
from collections import deque
from enum import IntEnum
from typing import NamedTuple, Protocol

import numpy as np

END, ESCAPE = b"\xc0", b"\xdb"
_ESCAPED_END, _ESCAPED_ESCAPE = b"\xdb\xdc", b"\xdb\xdd"
_LONGEST_PIECE = 1 << 20


class Kind(IntEnum):
    IDENTIFY = 1
    UPLOAD = 2
    ACTIVATE = 3
    ROW = 4
    SAMPLES = 5
    SAMPLES_S16 = 6
    LOST = 7
    SPEED = 8
    FLUSH = 9
    BEGIN = 10
    ROLL_BACK = 11
    MODE = 12
    COUNTERS = 13
    AGE = 14
    PACKED = 15
    DONE = 0x80
    RESULT = 0x81
    FAULT = 0x82
    DAMAGED = 0x83
    SENSED = 0x84


class Port(Protocol):
    name: str
    byte_seconds: float | None  # on the line; None for a stream that cannot lose a byte

    def write(self, data: bytes) -> None: ...

    def read(self, timeout: float) -> bytes:
        """Some bytes, or none if the time ran out."""


class Frame(NamedTuple):
    kind: int
    argument: int
    sequence: int
    payload: bytes


def encode(frame: Frame) -> bytes:
    body = struct.pack("<2BH", *frame[:3]) + frame.payload
    body += struct.pack("<I", zlib.crc32(body))
    return END + body.replace(ESCAPE, _ESCAPED_ESCAPE).replace(END, _ESCAPED_END) + END


def decode(piece: bytes) -> Frame | None:
    """The frame in the bytes between two END marks, unless they are noise."""
    body = piece.replace(_ESCAPED_END, END).replace(_ESCAPED_ESCAPE, ESCAPE)
    if len(body) < 8 or struct.pack("<I", zlib.crc32(body[:-4])) != body[-4:]:
        return None
    kind, argument, sequence = struct.unpack_from("<2BH", body)
    return Frame(kind, argument, sequence, body[4:-4])


def masked(data: bytes) -> tuple[int, bytes]:
    """The byte to XOR these with that leaves the fewest to escape, at most 1 in 128, and them."""
    values, masks = np.frombuffer(data, np.uint8), np.arange(256)
    counts = np.bincount(values, minlength=256)
    mask = int((counts[masks ^ END[0]] + counts[masks ^ ESCAPE[0]]).argmin())
    return mask, (values ^ mask).tobytes()


class Link:
    def __init__(self, port: Port) -> None:
        self.port = port
        self.sent_bytes = self.received_bytes = 0
        self._pieces: deque[bytes] = deque()
        self._unfinished = b""

    def send(self, frame: Frame) -> int:
        """Returns its length on the line."""
        data = encode(frame)
        self.port.write(data)
        self.sent_bytes += len(data)
        return len(data)

    def receive(self, deadline: float) -> Frame | None:
        """The next frame, or None once time.monotonic() passes the deadline.

        Text is skipped, and what is left of a damaged reply comes as Kind.DAMAGED.
        """
        while True:
            while self._pieces:
                piece = self._pieces.popleft()
                if frame := decode(piece):
                    return frame
                if piece[0] in (Kind.DONE, Kind.RESULT, Kind.DAMAGED):
                    return Frame(Kind.DAMAGED, 0, 0, b"")
            remaining = deadline - time.monotonic()
            if remaining <= 0 or not (data := self.port.read(remaining)):
                return None
            self.received_bytes += len(data)
            *pieces, self._unfinished = (self._unfinished[-_LONGEST_PIECE:] + data).split(END)
            self._pieces.extend(filter(None, pieces))
