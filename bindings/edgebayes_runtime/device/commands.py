"""The host's side of the firmware's command set. See docs/protocol.md."""

import struct
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from enum import IntEnum
from typing import Any

import numpy as np

from .._c import Array, lib
from ..errors import DeviceError, EdgebayesError, InputError, ModelError
from ..model import Model
from ..results import ANSWER
from ..stream import INT16_SCALE
from .frames import Kind, Port, masked
from .identity import Counters, Identity, Refusal, status_text
from .packing import packed_rows, takes_packed
from .session import REPLY_TIMEOUT, Reply, Session

__all__ = ["REPLY_TIMEOUT", "Device", "Kind", "Mode", "Progress", "result_layout"]

# Is given an upload as the sizes of its pieces, and their total, and passes them on.
Progress = Callable[[Iterable[int], int], Iterable[int]]

_SERIAL_PIECE_BYTES = 512  # with 1 byte in 1,000 damaged, 3 such pieces in 5 arrive
_SMALLEST_PIECE_BYTES = 32
_CLEAN_PIECES_TO_GROW = 8
_UPLOAD_ATTEMPTS = 3
_SPEED_OF_SENSOR, _SPEED_TO_KEEP = 1, 2
_READ_DRIFT, _RESET_DRIFT = 1, 2


class Mode(IntEnum):
    SENSOR = 0
    HOST = 1
    RECORD = 2
    HOST_COUNTED = 3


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


def _unwatched(sizes: Iterable[int], total: int) -> Iterable[int]:
    return sizes


class _RestartedError(Exception):
    """The device no longer knows of the upload."""


class Device:
    """A board that runs the edgebayes firmware.

    >>> with SerialPort("/dev/ttyUSB0") as port:
    ...     Device(port).flash(Model.load("pump.ebb"))
    """

    def __init__(self, port: Port, timeout: float = REPLY_TIMEOUT) -> None:
        self.session = Session(port, timeout)
        self._loaded: tuple[Model, np.dtype[np.void]] | None = None
        self._age: float | None = None
        self._results: list[bytes] = []
        self.identify()

    def identify(self) -> Identity:
        self.identity = Identity.decode(self._request(Kind.IDENTIFY))
        return self.identity

    def counters(self) -> Counters:
        reply, count = self._request(Kind.COUNTERS), len(fields(Counters))
        return Counters(*struct.unpack_from(f"<{count}I", reply.ljust(4 * count, b"\0")))

    def drift_counters(self, reset: bool = False) -> bytes:
        """The bytes of its model's eb_counters, which with `reset` then start from zero."""
        reply = self.session.request(Kind.COUNTERS, b"", _READ_DRIFT)
        if reply.status == lib.EB_ERROR_NO_MODEL:
            raise InputError(f"{self.identity.board} has no model yet, and so no counters")
        if reply.status == lib.EB_ERROR_MEMORY:
            raise ModelError(
                f"the model leaves {self.identity.board} no RAM for counters; train a smaller one"
            )
        counters = self._accepted(Kind.COUNTERS, reply)
        if reset:
            self._request(Kind.COUNTERS, argument=_RESET_DRIFT)
        return counters

    def flash(self, model: Model, signature: bytes = b"", progress: Progress = _unwatched) -> bool:
        """Makes this the device's model, for good. Returns False if it already was."""
        upload = model.blob + signature
        stored = self.identify().stored
        if stored and stored.is_model(model) and stored.size_bytes == len(upload):
            self.set_mode(Mode.SENSOR)  # ends a trial that a host left behind
            self.identify()
            return False
        self.identity.check_sensor(model)
        self._install(model, upload, progress, on_trial=False)
        if not self._stores(model):
            raise DeviceError("the device took the model, but names another as its own")
        return True

    def roll_back(self) -> None:
        """Returns to the previous model, and drops the present one."""
        previous, stored = self.identify().previous, self.identity.stored
        if previous is None or stored is None:
            raise InputError(f"{self.identity.board} holds no previous model to return to")
        status = self.session.request(Kind.ROLL_BACK, struct.pack("<I", stored.generation)).status
        expected = previous if previous.generation else None  # a built-in model has no slot
        if self.identify().stored != expected:  # the status is lost if it restarts meanwhile
            raise DeviceError(f"the device did not roll back: {status_text(status)}")

    def load(
        self,
        model: Model,
        signature: bytes = b"",
        progress: Progress = _unwatched,
        *,
        counted: bool = False,
    ) -> int:
        """Has the device run this model on the host's input, until set_mode(Mode.SENSOR).

        Another model than its own runs on trial, from the spare slot. Returns the RAM it takes.
        The drift counters take in the host's input only if it is to be `counted`.
        """
        if self.runs(model):
            reply = self._request(Kind.MODE, argument=Mode.HOST)
        else:
            reply = self._install(model, model.blob + signature, progress, on_trial=True)
        if counted:
            self.set_mode(Mode.HOST_COUNTED)
        self._loaded, self._age = (model, result_layout(model)), None
        return int(sum(struct.unpack_from("<2I", reply)))

    def runs(self, model: Model) -> bool:
        running = self.identify().running
        return running is not None and running.is_model(model)

    def set_mode(self, mode: Mode) -> None:
        self._request(Kind.MODE, argument=mode)

    def classify_rows(self, rows: Any) -> Array:
        """One result_layout record for each row or text, given as Model.predict takes them."""
        model = self._model()[0]
        send = self._send_packed if takes_packed(model) else self._send_row
        for row in packed_rows(model, rows):
            send(row)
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
        """Of the samples that the host pushes."""
        self._request(Kind.SPEED, struct.pack("<f", rpm or 0.0))

    def set_age(self, seconds: float | None) -> None:
        """Of the bearing whose samples the host pushes, for a model of remaining life."""
        if seconds != self._age:
            self._request(Kind.AGE, struct.pack("<f", -1.0 if seconds is None else seconds))
        self._age = seconds

    def set_sensor_speed(self, rpm: float | None, keep: bool = False) -> bool:
        """Of the shaft that the device watches. To `keep` it over restarts wears its flash, so
        that is not for a live speed. Returns whether it is kept."""
        speed = struct.pack("<f", rpm or 0.0)
        is_kept = keep and self.session.request(Kind.SPEED, speed, _SPEED_TO_KEEP).status == 0
        if not is_kept:
            self._request(Kind.SPEED, speed, _SPEED_OF_SENSOR)
        return is_kept

    def lost(self) -> None:
        self._request(Kind.LOST)

    def _send_row(self, row: bytes) -> None:
        for offset, piece in self._pieces(row, 4):
            self._request(Kind.ROW, struct.pack("<I", offset // 4) + piece)

    def _send_packed(self, row: bytes) -> None:
        for offset, piece in list(self._pieces(row, 1)) or [(0, b"")]:
            is_last = offset + len(piece) == len(row)
            reply = self.session.request(Kind.PACKED, struct.pack("<I", offset) + piece, is_last)
            if reply.status == lib.EB_ERROR_MEMORY:
                self._results = []
                raise InputError(
                    f"an input of {len(row):,} bytes does not fit in the RAM that the model leaves "
                    f"{self.identity.board}; shorten it, or choose a larger target"
                )
            self._accepted(Kind.PACKED, reply)

    def _stores(self, model: Model) -> bool:
        stored = self.identify().stored
        return stored is not None and stored.is_model(model)

    def _install(self, model: Model, upload: bytes, progress: Progress, on_trial: bool) -> bytes:
        self.identity.check_room(model, len(upload))
        for _ in range(_UPLOAD_ATTEMPTS):
            try:
                self._check(model, self.session.request(Kind.BEGIN, struct.pack("<I", len(upload))))
                deque(progress(self._send(model, upload), len(upload)), maxlen=0)
                return self._check(model, self.session.request(Kind.ACTIVATE, b"", on_trial))
            except _RestartedError:
                before = self.identity.stored
                if not on_trial and self._stores(model) and self.identity.stored != before:
                    return b""
        raise DeviceError(
            f"the device restarted during each of {_UPLOAD_ATTEMPTS} uploads; check its power "
            "supply and watchdog"
        )

    def _send(self, model: Model, upload: bytes) -> Iterator[int]:
        """Pieces shrink while the line damages them, and grow back once it is clean."""
        size = largest = self._piece_bytes()
        offset = clean_run = 0
        while offset < len(upload):
            mask, piece = masked(upload[offset : offset + size])
            retries, payload = self.session.retries, struct.pack("<I", offset) + piece
            damages = 2 if size > _SMALLEST_PIECE_BYTES else None
            reply = self.session.try_request(Kind.UPLOAD, payload, mask, damages)
            clean_run = (clean_run + 1) * (self.session.retries == retries)
            if reply is None:
                size = max(size // 2, _SMALLEST_PIECE_BYTES)
                continue
            self._check(model, reply)
            offset += len(piece)
            if clean_run == _CLEAN_PIECES_TO_GROW:
                size, clean_run = min(2 * size, largest), 0
            yield len(piece)

    def _check(self, model: Model, reply: Reply) -> bytes:
        if reply.status == 0:
            return reply.payload
        if reply.status == Refusal.OUT_OF_ORDER:
            raise _RestartedError
        if reply.status == lib.EB_ERROR_MEMORY:
            raise self.identity.memory_refusal(model, int.from_bytes(reply.payload[:4], "little"))
        section = reply.payload[8:].partition(b"\0")[0].decode(errors="replace")
        error: type[EdgebayesError] = (
            DeviceError if reply.status == Refusal.FLASH_FAILED else ModelError
        )
        raise error(
            f"{self.identity.board} refused the model: {status_text(reply.status)}"
            + (f" ({section})" if section else "")
            + ("; it keeps the one that it had" if self.identity.stored else "")
        )

    def _piece_bytes(self) -> int:
        room = self.identity.payload_bytes - 4
        return min(room, _SERIAL_PIECE_BYTES) if self.session.is_lossy else room

    def _model(self) -> tuple[Model, np.dtype[np.void]]:
        if self._loaded is None:
            raise InputError("load a model before giving the device input")
        return self._loaded

    def _pieces(self, data: bytes, unit: int) -> Iterator[tuple[int, bytes]]:
        units, window = self._piece_bytes() // unit, self._model()[0].window
        if self.session.is_lossy and window:  # the device can repeat only its last answer
            units = min(units, window)
        size = units * unit
        return ((at, data[at : at + size]) for at in range(0, len(data), size))

    def _take_results(self) -> Array:
        payloads, self._results, layout = self._results, [], self._model()[1]
        if any(len(payload) != layout.itemsize for payload in payloads):
            raise DeviceError("the device sent a result of the wrong size")
        return np.frombuffer(b"".join(payloads), layout)

    def _request(self, kind: Kind, payload: bytes = b"", argument: int = 0) -> bytes:
        return self._accepted(kind, self.session.request(kind, payload, argument))

    def _accepted(self, kind: Kind, reply: Reply) -> bytes:
        if reply.status:
            raise DeviceError(f"the device refused {kind.name}: {status_text(reply.status)}")
        self._results += reply.results
        return reply.payload
