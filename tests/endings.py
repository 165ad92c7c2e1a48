"""Runs the command line in a fork of a process that has done its imports, and ends it badly."""

import multiprocessing
import os
import resource
import signal
import sys
from pathlib import Path

from edgebayes.cli import main
from edgebayes_runtime.device.frames import Link

PATIENCE = 120
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    [
        __name__,
        "edgebayes.cli.device_commands",
        "sklearn.model_selection",
        "scipy.signal",
        "scipy.stats",
    ]
)


def _signal_at(owner, name, number):
    """The first call of that function is met by the signal."""
    original = getattr(owner, name)

    def met(*arguments):
        setattr(owner, name, original)
        signal.raise_signal(number)
        return original(*arguments)

    setattr(owner, name, met)


def interrupt(number):
    """At the worst moment: with a file drafted, a device waiting, or else results being printed."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for owner, name in ((os, "fsync"), (Link, "send"), (sys.stdout.buffer, "write")):
        _signal_at(owner, name, number)


def fill_disk():
    sys.stdout = Path("/dev/full").open("w")  # noqa: SIM115
    resource.setrlimit(resource.RLIMIT_FSIZE, (150, 150))


def close_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    sys.stdout = os.fdopen(writing, "w")


def _run(arguments, folder, errors, mishap, details):
    os.setsid()
    os.chdir(folder)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(errors.fileno(), 2)
    os.environ["TMPDIR"] = str(folder)
    sys.argv = ["edgebayes", *arguments]
    mishap(*details)
    main()


def run(arguments, folder, mishap, *details):
    """The exit status, what it said on standard error, and whether a process outlived it."""
    reading, writing = FORKS.Pipe(duplex=False)
    process = FORKS.Process(target=_run, args=(arguments, folder, writing, mishap, details))
    process.start()
    writing.close()
    process.join(PATIENCE)
    try:
        os.killpg(process.pid, signal.SIGKILL)
        has_survivors = True
    except ProcessLookupError:
        has_survivors = False
    with reading, open(reading.fileno(), errors="replace", closefd=False) as said:
        return process.exitcode, said.read(), has_survivors
