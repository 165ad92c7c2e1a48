"""A board under QEMU whose UART is a pty, as a real one's is a USB port."""

import os
import select
import struct
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from .._c import Array
from ..errors import DeviceError, InputError
from .commands import Device
from .emulator import Emulator, started
from .firmware import build_firmware
from .targets import Target

_POLL_SECONDS = 0.05


class Replay(NamedTuple):
    """What an emulated sensor plays."""

    samples: Array  # (instants, axes) of int16
    rate: int
    scale: float


def _flash_options(target: Target, file: Path, folder: Path) -> list[str]:
    if target.flash_file is None:
        raise InputError(
            f"QEMU cannot keep the flash of {target.name} in a file; leave out --flash"
        )
    size, options = target.flash_file
    if file.exists() and (not file.is_file() or file.stat().st_size not in (0, size)):
        raise InputError(f"{file} is not a flash file of {target.name}; name a new file")
    with file.open("ab") as opened:
        opened.truncate(size)
    (folder / "flash.bin").symlink_to(file.resolve())  # QEMU would read commas in a name as options
    return options.split()


class EmulatedBoard:
    """Runs until it is closed, which is a power cut. `port` is the name of its serial port.

    >>> with EmulatedBoard(TARGETS["cortex-m4"]) as board, SerialPort(board.port) as port:
    ...     Device(port).identity
    """

    def __init__(
        self,
        target: Target,
        *,
        image: Path | None = None,
        flash_file: Path | None = None,
        sensor: Replay | None = None,
    ) -> None:
        import tty  # not on Windows, where `sdk` must still load

        if sensor and not target.bare_metal:
            raise InputError(f"{target.name} has no emulated sensor; choose a bare-metal target")
        self._stopping, self._stopped = threading.Event(), threading.Event()
        self._failure: DeviceError | None = None
        with ExitStack() as cleanup:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
            options = _flash_options(target, flash_file, folder) if flash_file else []
            if sensor:
                head = struct.pack("<2If", sensor.rate, sensor.samples.shape[1], sensor.scale)
                (folder / "sensor.bin").write_bytes(head + sensor.samples.astype("<i2").tobytes())
            image = image or build_firmware(target, stream="emulated").image
            command = target.command(image.resolve(), options, serial=True)
            guest = cleanup.enter_context(started(command, folder=folder))
            guest.byte_seconds = 0.0  # a UART drops what arrives before it is switched on
            self.identity = Device(guest).identity

            # The near end stays open too, so that hosts may come and go.
            self._far_end, near_end = os.openpty()
            cleanup.callback(os.close, self._far_end)
            cleanup.callback(os.close, near_end)
            tty.setraw(near_end)
            os.set_blocking(self._far_end, False)
            self.port = os.ttyname(near_end)

            relay = threading.Thread(target=self._carry_bytes, args=[guest], daemon=True)
            relay.start()
            cleanup.callback(relay.join)
            cleanup.callback(guest.kill)
            cleanup.callback(self._stopping.set)
            self._cleanup = cleanup.pop_all()

    def _carry_bytes(self, guest: Emulator) -> None:
        """Like a wire, this drops what the host does not read."""
        ends: list[int] = [self._far_end, guest.fileno()]
        try:
            while not self._stopping.is_set():
                ready = select.select(ends, [], [], _POLL_SECONDS)[0]
                with suppress(BlockingIOError):
                    if self._far_end in ready:
                        guest.write(os.read(self._far_end, 4096))
                    if guest.fileno() in ready:
                        os.write(self._far_end, guest.read(0))
        except DeviceError as error:
            self._failure = None if self._stopping.is_set() else error
        finally:
            self._stopped.set()

    def wait(self) -> None:
        """Returns once the board is closed. Raises DeviceError if QEMU stops by itself."""
        self._stopped.wait()
        if self._failure:
            raise self._failure

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> "EmulatedBoard":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
