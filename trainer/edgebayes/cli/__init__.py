"""The command line. It parses and prints; the work is one call to the package."""

import atexit
import gc
import logging
import os
import signal
import sys

CHECK_FAILED, BAD_INPUT = 1, 2


def _fail(message: object, status: int) -> None:
    print("edgebayes: " + " ".join(str(message).splitlines()), file=sys.stderr)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # drops what a full disk refused
    sys.exit(status)


def _run() -> None:
    from . import (  # noqa: F401 (they register)
        count_commands,
        device_commands,
        drift_commands,
        model_commands,
        recording_commands,
        report_commands,
    )
    from .app import run

    try:
        run()
    finally:
        sys.stdout.flush()


def main() -> None:
    # Collecting while modules load, and once more at exit, took a sixth of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    notices = logging.getLogger("edgebayes")
    notices.addHandler(logging.StreamHandler())
    notices.setLevel(logging.INFO)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Unwinding, unlike the default, stops QEMU and removes half-written files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except Exception as error:
        from edgebayes_runtime import DeviceError, EdgebayesError

        if isinstance(error, OSError):
            _fail(f"{error.filename or 'error'}: {error.strerror}", BAD_INPUT)
        if isinstance(error, EdgebayesError):
            _fail(error, CHECK_FAILED if isinstance(error, DeviceError) else BAD_INPUT)
        raise
