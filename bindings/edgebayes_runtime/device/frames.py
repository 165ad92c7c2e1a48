"""Checksummed frames over a stream of bytes. See docs/protocol.md."""

import struct
import time
import zlib
from typing import NamedTuple, Protocol

END, ESCAPE = b"\xc0", b"\xdb"
_ESCAPED_END, _ESCAPED_ESCAPE = b"\xdb\xdc", b"\xdb\xdd"


class Port(Protocol):
    def write(self, data: bytes) -> None: ...

    def read(self, timeout: float) -> bytes: ...


class Frame(NamedTuple):
    kind: int
    sequence: int
    payload: bytes


def encode(frame: Frame) -> bytes:
    body = struct.pack("<2H", frame.kind, frame.sequence) + frame.payload
    body += struct.pack("<I", zlib.crc32(body))
    return END + body.replace(ESCAPE, _ESCAPED_ESCAPE).replace(END, _ESCAPED_END) + END


def decode(piece: bytes) -> Frame | None:
    """The frame in the bytes between two END marks, unless they are noise."""
    body = piece.replace(_ESCAPED_END, END).replace(_ESCAPED_ESCAPE, ESCAPE)
    if len(body) < 8 or struct.pack("<I", zlib.crc32(body[:-4])) != body[-4:]:
        return None
    kind, sequence = struct.unpack_from("<2H", body)
    return Frame(kind, sequence, body[4:-4])


class Link:
    def __init__(self, port: Port) -> None:
        self._port = port
        self._unread = b""

    def send(self, frame: Frame) -> None:
        self._port.write(encode(frame))

    def receive(self, deadline: float) -> Frame | None:
        """The next intact frame, or None once time.monotonic() passes the deadline."""
        while True:
            while END in self._unread:
                piece, self._unread = self._unread.split(END, 1)
                if frame := decode(piece):
                    return frame
            remaining = deadline - time.monotonic()
            if remaining <= 0:
                return None
            self._unread += self._port.read(remaining)
