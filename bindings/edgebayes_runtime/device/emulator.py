"""A firmware image under QEMU, as a stream of bytes."""

import ctypes
import os
import select
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from ..errors import DeviceError
from .targets import Target

# The second is the newer name of the first; QEMU ignores the one that it does not know.
_SINGLE_STEP = {"QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"}
_PR_SET_PDEATHSIG = 1


class Emulator:
    """Reads and writes the guest's standard streams."""

    name = "the guest"
    byte_seconds: float | None = None

    def __init__(self, process: "subprocess.Popen[bytes]", messages: IO[bytes]) -> None:
        assert process.stdin and process.stdout
        self._input, self._output, self._messages = process.stdin, process.stdout, messages
        self.kill = process.kill

    def fileno(self) -> int:
        return self._output.fileno()

    def write(self, data: bytes) -> None:
        with suppress(BrokenPipeError):  # the next read says why
            self._input.write(data)

    def read(self, timeout: float) -> bytes:
        """Some bytes, or none if the time ran out."""
        if not select.select([self._output], [], [], timeout)[0]:
            return b""
        if data := self._output.read(1 << 16):
            return data
        self._messages.seek(0)
        said = " ".join(self._messages.read(500).decode(errors="replace").split())
        raise DeviceError(f"the guest stopped: {said or 'QEMU gave no reason'}")


@contextmanager
def started(
    command: Sequence[str], folder: Path | None = None, variables: Mapping[str, str] | None = None
) -> Iterator[Emulator]:
    """Runs QEMU until the block ends. On Linux it also ends if this thread is killed."""
    prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
    with (
        tempfile.TemporaryFile() as messages,
        subprocess.Popen(
            command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=messages,
            cwd=folder,
            env={**os.environ, **(variables or {})},
            preexec_fn=(lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))) if prctl else None,
        ) as process,
    ):
        try:
            yield Emulator(process, messages)
        finally:
            process.kill()


def emulate(
    target: Target, image: Path, trace: Path | None = None
) -> AbstractContextManager[Emulator]:
    """Runs the image until the block ends. A Linux guest can log each instruction to `trace`."""
    tracing = ["-d", "exec,nochain", "-D", str(trace)] if trace else []
    return started(target.command(image, tracing), variables=_SINGLE_STEP if trace else None)


class Span(NamedTuple):
    lines: list[bytes]  # one per instruction
    answers_before: int


def traced_spans(trace: Path) -> Iterator[Span]:
    """The parts of a trace that the guest timed."""
    span: list[bytes] | None = None
    answers, answering = 0, False
    with trace.open("rb") as lines:
        for line in lines:
            if line.endswith(b" board_count_start\n"):
                answers, answering, span = answers + answering, False, []
            elif span is None:
                answering = answering or line.endswith(b" eb_probabilities\n")
            elif line.endswith(b" board_count_stop\n"):
                yield Span(span, answers)
                span = None
            else:
                span.append(line)
