"""WAV files, and the other containers that libsndfile reads alike."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import soundfile

from edgebayes_runtime import Array, InputError

from .reading import Reading
from .recording import Signals

# Recorders that write to a pipe declare about 2 GB or more, since they cannot know the length.
_UNKNOWN_LENGTH = 0x7FFF0000


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        with soundfile.SoundFile(os.fsencode(path)) as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: not a readable recording: {error.error_string}") from error


def _blocks(path: Path, instants: int) -> Iterator[Array]:
    with _opened(path) as file:
        dtype = "int16" if file.subtype == "PCM_16" else "float32"
        while len(block := file.read(instants, dtype, always_2d=True)):
            yield block


def read_wav(path: Path, reading: Reading) -> list[Signals]:
    with _opened(path) as file:
        # libsndfile reads what is left of a cut-off file, and says so only in its log.
        if cut := re.search(r"^data *: (\d+) \(should be (\d+)\)", file.extra_info, re.MULTILINE):
            declared, present = map(int, cut.groups())
            if present < declared < _UNKNOWN_LENGTH:
                raise InputError(
                    f"{path}: the recording is cut off: {present:,} of {declared:,} bytes of "
                    "samples are there"
                )
        bits = re.fullmatch(r"PCM_[SU]?(\d+)", file.subtype)
        count = 2.0 ** (1 - int(bits[1])) if bits else None
        names = [str(channel + 1) for channel in range(file.channels)]
        return [Signals(names, file.frames, partial(_blocks, path), file.samplerate, count)]
