"""The host's side of the firmware's command set. See docs/protocol.md."""

import struct
import time
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from .._c import Array, error_text, lib
from ..errors import DeviceError, ModelError
from ..model import Model
from ..results import ANSWER
from ..stream import INT16_SCALE
from .frames import Frame, Link, Port

PROTOCOL_VERSION = 1
REPLY_TIMEOUT = 20.0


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
    DONE = 0x80
    RESULT = 0x81
    FAULT = 0x82


@dataclass(frozen=True)
class Identity:
    board: str
    vector_path: str
    payload_bytes: int
    memory_bytes: int
    store_bytes: int


def result_layout(model: Model) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("answer", ANSWER),
            ("ticks", "<u4"),
            ("stack_bytes", "<u4"),
            ("feature_checksum", "<u4"),
            ("scores", "<i4", (len(model.contents.priors),)),
            ("probabilities", "<f4", (len(model.classes),)),
        ]
    )


class Device:
    """A board that runs the edgebayes firmware."""

    def __init__(self, port: Port, timeout: float = REPLY_TIMEOUT) -> None:
        self._link = Link(port)
        self._timeout = timeout
        self._sequence = 0
        self._results: list[bytes] = []
        reply = self._request(Kind.IDENTIFY)
        version, _, *sizes = struct.unpack_from("<2H3I", reply)
        if version != PROTOCOL_VERSION:
            raise DeviceError(f"the device speaks protocol {version}, not {PROTOCOL_VERSION}")
        board, vector_path = reply[16:].decode(errors="replace").split("\0")[:2]
        self.identity = Identity(board, vector_path, *sizes)

    def load(self, model: Model) -> int:
        """Uploads and activates a model. Returns the RAM that it takes there."""
        board = self.identity
        if len(model.blob) > board.store_bytes:
            raise ModelError(
                f"the model is {len(model.blob):,} bytes and {board.board} stores "
                f"{board.store_bytes:,}; train it with a smaller --budget"
            )
        for offset, piece in self._pieces(model.blob, 4):
            self._request(Kind.UPLOAD, struct.pack("<I", offset) + piece)
        code, reply = self._exchange(Kind.ACTIVATE, struct.pack("<I", len(model.blob)))
        needed, overhead = struct.unpack("<2I", reply)
        if code == lib.EB_ERROR_MEMORY:
            remedy = "a shorter --window or fewer axes" if model.sample_rate else "fewer features"
            raise ModelError(
                f"the model needs {needed:,} bytes of RAM and {board.board} has "
                f"{board.memory_bytes:,} free; train with {remedy}, or choose a larger target"
            )
        if code:
            raise ModelError(f"{board.board} refused the model: {error_text(code)}")
        self._layout = result_layout(model)
        return int(needed + overhead)

    def classify_rows(self, rows: Array) -> Array:
        """One result_layout record per row."""
        for row in rows.astype("<f4"):
            for offset, piece in self._pieces(row.tobytes(), 4):
                self._request(Kind.ROW, struct.pack("<I", offset // 4) + piece)
        return self._take_results()

    def push(self, samples: Array, scale: float = INT16_SCALE) -> Array:
        """One result_layout record per window that these (instants, axes) samples complete."""
        is_s16 = samples.dtype == np.int16
        data = samples.astype("<i2" if is_s16 else "<f4")
        for _, piece in self._pieces(data.tobytes(), data.itemsize * data.shape[1]):
            if is_s16:
                self._request(Kind.SAMPLES_S16, struct.pack("<f", scale) + piece)
            else:
                self._request(Kind.SAMPLES, piece)
        return self._take_results()

    def flush(self) -> Array:
        self._request(Kind.FLUSH)
        return self._take_results()

    def set_speed(self, rpm: float | None) -> None:
        self._request(Kind.SPEED, struct.pack("<f", rpm or 0.0))

    def lost(self) -> None:
        self._request(Kind.LOST)

    def _pieces(self, data: bytes, unit: int) -> Iterator[tuple[int, bytes]]:
        size = (self.identity.payload_bytes - 4) // unit * unit
        return ((at, data[at : at + size]) for at in range(0, len(data), size))

    def _take_results(self) -> Array:
        payloads, self._results = self._results, []
        if any(len(payload) != self._layout.itemsize for payload in payloads):
            raise DeviceError("the device sent a result of the wrong size")
        return np.frombuffer(b"".join(payloads), self._layout)

    def _request(self, kind: Kind, payload: bytes = b"") -> bytes:
        code, reply = self._exchange(kind, payload)
        if code:
            raise DeviceError(f"the device refused {kind.name}: {error_text(code)}")
        return reply

    def _exchange(self, kind: Kind, payload: bytes) -> tuple[int, bytes]:
        self._sequence = (self._sequence + 1) % 65536
        self._link.send(Frame(kind, self._sequence, payload))
        deadline = time.monotonic() + self._timeout
        while frame := self._link.receive(deadline):
            if frame.kind == Kind.FAULT:
                cause, address = struct.unpack("<2I", frame.payload)
                raise DeviceError(f"the guest faulted at 0x{address:08x} (cause 0x{cause:x})")
            if frame.sequence != self._sequence:
                continue
            if frame.kind == Kind.DONE:
                return struct.unpack_from("<i", frame.payload)[0], frame.payload[4:]
            self._results.append(frame.payload)
        raise DeviceError(f"the guest hung: no answer to {kind.name} in {self._timeout:g} s")
