"""Devices for tests: the C store and protocol in this process, on a strict model of NOR flash."""

import ctypes
import functools
import os
import select
import subprocess
import tempfile
import threading
import tty
from contextlib import contextmanager
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_size_t, c_uint32, c_void_p

import numpy as np

from edgebayes.inputs import open_inputs
from edgebayes_runtime._c import aligned_copy
from edgebayes_runtime.device import firmware
from edgebayes_runtime.device.commands import Device
from edgebayes_runtime.device.comparison import feed
from edgebayes_runtime.device.emulator import emulate
from edgebayes_runtime.device.targets import TARGETS
from support import ROOT, model_of, random_gaussian

UNIT = 32
M0_PAYLOAD = 324


def device_sources():
    parts = [source for part in firmware.OPTIONAL_PARTS for source in firmware.part_sources(part)]
    return [*firmware.runtime_sources(), *parts]


@functools.cache
def library():
    with tempfile.TemporaryDirectory() as folder:
        sources = [*device_sources(), ROOT / "tests/c/host_device.c"]
        command = ["gcc", "-shared", "-fPIC", *firmware.include_flags(), *sources]
        subprocess.run([*command, "-o", f"{folder}/device.so"], check=True)
        loaded = ctypes.CDLL(f"{folder}/device.so")
    loaded.board_new.restype = c_void_p
    return loaded


def counted_under_emulation(model, data, target, counted=True, limit=None):
    """The bytes of the device's drift counters, and its mean instructions per answer."""
    board = TARGETS[target]
    with emulate(board, firmware.build_firmware(board).image) as port:
        device = Device(port)
        device.load(model, counted=counted)
        batches = open_inputs(model, data).device_batches(limit)
        ticks = np.concatenate([feed(device, model, batch)["ticks"] for batch in batches])
        counters = device.drift_counters() if counted else None
    return counters, ticks.mean() / board.ticks_per_instruction


def sized_model(seed, size):
    """A random model of nearly this many bytes."""
    random = np.random.default_rng(seed)
    return model_of([random_gaussian(random, max((size - 256) // 48 // 4 * 4, 4), 4)], [1] * 4)


class Nor:
    """Erasing sets a block's bits and writing clears some. A unit takes one write between erases,
    and a torn operation leaves its units unfit for any."""

    def __init__(self, slot=40960, block=1024, slots=2):
        """With more than two slots, there is room for a note too."""
        self.slot, self.block, self.slots = slot, block, slots
        self.bytes = aligned_copy(bytes(slots * slot + 2 * block * (slots > 2)))
        self.writable = np.zeros(len(self.bytes) // UNIT, bool)
        self.violations = []
        self.operations = 0
        self.before_each = lambda kind, at, target: None  # may return a status, to skip it

    def copy(self):
        twin = Nor(self.slot, self.block, self.slots)
        twin.bytes[:], twin.writable[:] = self.bytes, self.writable
        return twin

    def operate(self, kind, at, data=None):
        size = self.block if kind == "erase" else UNIT
        if at % size or at + size > len(self.bytes):
            self.violations.append(f"{kind} at {at}")
            return 1
        target = np.full(size, 255, np.uint8) if kind == "erase" else self.bytes[at:][:size] & data
        self.operations += 1
        if (status := self.before_each(kind, at, target)) is not None:
            return status
        if kind == "write" and not self.writable[at // UNIT]:
            self.violations.append(f"write to unerased flash at {at}")
        self.bytes[at : at + size] = target
        self.writable[at // UNIT : (at + size) // UNIT] = kind == "erase"
        return 0

    def torn(self, at, target, done):
        """A copy in which only the bits of `done` have reached their target."""
        twin, size = self.copy(), len(target)
        twin.bytes[at : at + size] = target & done | self.bytes[at : at + size] & ~done
        twin.writable[at // UNIT : (at + size) // UNIT] = False
        return twin


class _Callbacks(ctypes.Structure):
    _fields_ = [
        ("erase", CFUNCTYPE(c_int, c_void_p, c_uint32)),
        ("write", CFUNCTYPE(c_int, c_void_p, c_uint32, c_void_p)),
        ("send", CFUNCTYPE(None, c_void_p, c_void_p, c_size_t)),
        ("report", CFUNCTYPE(None, c_void_p, POINTER(c_char_p))),
        ("is_trusted", CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t, c_void_p, c_size_t)),
    ]


class HostBoard:
    """A port with a device behind it. It answers at once, so a timeout takes no time."""

    name, byte_seconds = "host board", 1e-3

    def __init__(self, nor=None, payload=M0_PAYLOAD, memory=1 << 16, sensor=(0, 0), trusts=None):
        self.nor = nor = nor or Nor()
        self.output, self.reports = output, reports = bytearray(), []
        text, trusts = ctypes.string_at, trusts or (lambda blob, signature: True)
        functions = [
            lambda _, at: nor.operate("erase", at),
            lambda _, at, data: nor.operate("write", at, np.frombuffer(text(data, UNIT), np.uint8)),
            lambda _, data, size: output.extend(text(data, size)),
            lambda _, result: reports.append(result[0].decode()),
            lambda _, blob, size, tail, tail_size: trusts(text(blob, size), text(tail, tail_size)),
        ]
        kinds = [kind for _, kind in _Callbacks._fields_]
        self._callbacks = _Callbacks(*(kind(f) for kind, f in zip(kinds, functions, strict=True)))
        sizes = (c_uint32 * 7)(nor.slot, nor.block, payload, memory, *sensor, nor.slots)
        self._library = library()
        flash = c_void_p(nor.bytes.ctypes.data)
        self._c = c_void_p(self._library.board_new(flash, ctypes.byref(self._callbacks), sizes))
        self.restart()

    def __del__(self):
        self._library.board_free(self._c)

    def restart(self):
        self.started = self._library.board_restart(self._c)

    def sense(self, samples, lost=0):
        data = np.ascontiguousarray(samples, np.int16).tobytes()
        self._library.eb_device_sense(self._c, data, c_size_t(len(samples)), lost)

    def window_rpm(self, window=64):
        """The speed that the sensor's next window is given."""
        self.sense(np.random.default_rng(0).integers(-99, 99, window))
        return self._library.board_rpm(self._c) or None

    def write(self, data):
        self._library.eb_device_receive(self._c, data, c_size_t(len(data)))

    def read(self, timeout=0):
        data = bytes(self.output)
        self.output.clear()
        return data


class Line:
    """A port whose bytes pass through a function on their way out, and another on their way in."""

    def __init__(self, port, outward=bytes, inward=bytes):
        self.name, self.byte_seconds = port.name, port.byte_seconds
        self._port, self._outward, self._inward = port, outward, inward

    def write(self, data):
        self._port.write(self._outward(data))

    def read(self, timeout):
        return self._inward(self._port.read(timeout))


def noise(seed, share):
    """Corrupts or drops this share of the bytes, half and half."""
    random = np.random.default_rng(seed)

    def damage(data):
        values, luck = np.frombuffer(data, np.uint8), random.random(len(data))
        wrong = values ^ random.integers(1, 256, len(data), np.uint8)
        return np.where(luck < share, wrong, values)[luck >= share / 2].tobytes()

    return damage


@contextmanager
def pty_served_by(step):
    """The name of a pty. A thread gives `step` what has arrived, and sends what that returns."""
    far_end, near_end = os.openpty()
    tty.setraw(near_end)
    os.set_blocking(far_end, False)
    stop = threading.Event()

    def serve():
        unsent = b""
        while not stop.is_set():
            readable = select.select([far_end], [], [], 0.005)[0]
            unsent += step(os.read(far_end, 4096) if readable else b"")
            if unsent and select.select([], [far_end], [], 0)[1]:
                unsent = unsent[os.write(far_end, unsent) :]

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield os.ttyname(near_end)
    finally:
        stop.set()
        thread.join()
        os.close(far_end)
        os.close(near_end)


def answering(board):
    """The step of pty_served_by for a board."""
    return lambda data: board.write(data) or board.read()
