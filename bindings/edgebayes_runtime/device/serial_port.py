"""A serial port that this program has to itself, with errors that say what to try."""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import DeviceError, InputError

DEFAULT_BAUD = 115200
_BITS_PER_BYTE = 10
_WRITE_TIMEOUT = 10.0
_LONGEST_READ = 1 << 16


class DisconnectedError(DeviceError):
    pass


def _open_files(process: Path) -> Iterator[str]:
    with suppress(OSError):  # it has ended, or is another user's
        for descriptor in (process / "fd").iterdir():
            with suppress(OSError):
                yield str(descriptor.readlink())


def _holder(name: str) -> str | None:
    """A program that has the port open, as far as Linux shows. Most terminals take no lock."""
    path = os.path.realpath(name)
    for process in Path("/proc").glob("[0-9]*"):
        files = set(_open_files(process)) if process.name != str(os.getpid()) else set()
        is_far_end = path.startswith("/dev/pts/") and files & {"/dev/ptmx", "/dev/pts/ptmx"}
        if path in files and not is_far_end:
            with suppress(OSError):
                return f"{(process / 'comm').read_text().strip()} (process {process.name})"
    return None


def _busy(name: str, holder: str | None) -> InputError:
    return InputError(
        f"{name} is busy: {holder or 'another program'} has it open and would steal bytes; "
        "close that first"
    )


def _explain(name: str, error: Exception) -> InputError:
    code = getattr(error, "errno", None)
    if code in (errno.EAGAIN, errno.EBUSY):
        return _busy(name, _holder(name))
    if code in (errno.EACCES, errno.EPERM):
        group = "dialout"
        with suppress(OSError, KeyError, NotImplementedError):
            group = Path(name).group()
        remedy = f"run `sudo usermod -aG {group} $USER` and log in again"
        return InputError(
            f"{name}: permission denied; {'ask its owner' if group == 'root' else remedy}"
        )
    if code == errno.ENOENT:
        from serial.tools.list_ports import comports

        found = ", ".join(sorted(port.device for port in comports()))
        hint = f"there are {found}" if found else "plug the device in, or start `edgebayes emulate`"
        return InputError(f"{name}: no such port; {hint}")
    return InputError(f"{name}: cannot be opened as a serial port: {error}")


class SerialPort:
    """A device such as /dev/ttyUSB0 or COM3, or one of pyserial's URLs, such as socket://."""

    def __init__(self, name: str | os.PathLike[str], baud: int = DEFAULT_BAUD) -> None:
        import serial

        self.name = name = os.fspath(name)
        if not name:
            raise InputError("--port is empty")
        if not 0 < baud < 2**31:
            raise InputError(f"--baud cannot be {baud}")
        self.byte_seconds: float | None = _BITS_PER_BYTE / baud
        is_file = Path(name).exists()
        if is_file and not stat.S_ISCHR(Path(name).stat().st_mode):
            raise InputError(f"{name} is not a serial port")
        # Before opening, which would reset some boards and drop the other program's input.
        if is_file and (holder := _holder(name)):
            raise _busy(name, holder)
        try:
            self._serial = serial.serial_for_url(
                name, baud, exclusive=True, write_timeout=_WRITE_TIMEOUT
            )
        except (OSError, ValueError) as error:
            raise _explain(name, error) from None
        # A pty would stay shut after a kill, since its far end keeps it alive.
        if sys.platform != "win32" and is_file and "/pts/" not in os.path.realpath(name):
            import fcntl
            import termios

            with suppress(OSError):
                fcntl.ioctl(self._serial.fileno(), termios.TIOCEXCL)

    def __enter__(self) -> "SerialPort":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._serial.close()

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise DisconnectedError(
                f"{self.name} went away; check the device's power and cable, and run the command "
                "again"
            ) from error

    def write(self, data: bytes) -> None:
        with self._connected():
            self._serial.write(data)

    def read(self, timeout: float) -> bytes:
        with self._connected():
            self._serial.timeout = timeout
            data = bytes(self._serial.read(1))
        if data:
            with suppress(OSError):  # the next read says so, and these bytes are kept
                self._serial.timeout = 0
                data += self._serial.read(_LONGEST_READ)
        return data
