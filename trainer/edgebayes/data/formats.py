"""Which module reads which file. Each has a function read_<module>(path, reading)."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from edgebayes_runtime import InputError

from .reading import Reading

# These return a list of Signals.
SIGNAL_FORMATS = dict.fromkeys([".wav", ".wave", ".w64", ".rf64", ".flac", ".aif", ".aiff"], "wav")
SIGNAL_FORMATS |= {".npy": "npy", ".npz": "npy", ".mat": "mat", ".json": "edge_impulse"}
SIGNAL_FORMATS |= {".tdms": "tdms", ".uff": "uff", ".uff58": "uff", ".unv": "uff"}

# These return a Table, which may hold samples. Any other file is delimited text too.
TABLE_FORMATS = dict.fromkeys([".csv", ".tsv", ".tab", ".data", ".gz"], "delimited")
TABLE_FORMATS |= dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "spreadsheet")
TABLE_FORMATS |= dict.fromkeys([".parquet", ".pq"], "parquet")


class NoSamplesError(InputError):
    """A file, such as a README, is no recording at all."""


def is_recording(path: Path) -> bool:
    """By its name alone. A table's format can hold one too."""
    return path.suffix.lower() in SIGNAL_FORMATS


def read_file(path: Path, reading: Reading) -> Any:
    suffix = path.suffix.lower()
    module = SIGNAL_FORMATS.get(suffix) or TABLE_FORMATS.get(suffix, "delimited")
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"{path}: the file is empty")
    return getattr(import_module(f".{module}", __package__), f"read_{module}")(path, reading)


def import_extra(name: str, path: Path, kind: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError:
        raise InputError(
            f"{path}: reading {kind} needs the formats extra: pip install 'edgebayes[formats]'"
        ) from None


@contextmanager
def unreadable(path: Path, kind: str) -> Iterator[None]:
    """Libraries meet a damaged file with errors of any type."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise InputError(f"{path}: not a readable {kind}: {cause}") from error


@contextmanager
def about(source: object) -> Iterator[None]:
    """Puts the file's name before messages that lack it."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(str(source)):
            raise
        raise type(error)(f"{source}: {error}") from None
