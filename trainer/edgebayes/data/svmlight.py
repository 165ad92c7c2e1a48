"""svmlight (libsvm) files: a line per row, of a label and then NUMBER:VALUE for each feature."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import IO, NamedTuple

from edgebayes_runtime import Array, InputError
from edgebayes_runtime.sparse import SparseRows, read_svmlight

_SUFFIXES = {".svm", ".svmlight", ".libsvm"}
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_BLOCK_BYTES = 1 << 22
_LONGEST_LINE = 1 << 28
_OPENING_BYTES = 1 << 14
_PARTS, _PART_BYTES = 16, (1 << 18, 1 << 28)
_BOM = b"\xef\xbb\xbf"
_ENTRY = re.compile(rb"\d+:[-+.\deE]+")
_LABEL = re.compile(rb"(\d+:)?[-+.,\deE]+")


class SvmlightBlock(NamedTuple):
    rows: SparseRows
    labels: Array  # NaN where a line has none
    stored_bytes: int  # of the file, that it took


def _opened(path: Path) -> IO[bytes]:
    module = _COMPRESSIONS.get(path.suffix.lower())
    file: IO[bytes] = import_module(module).open(path, "rb") if module else path.open("rb")
    return file


@dataclass(frozen=True)
class SvmlightPart:
    """The lines of a file that start from one byte up to another. Any process can read it."""

    source: str
    path: Path
    start: int
    end: int | None  # None for all of a compressed file

    def blocks(self) -> Iterator[SvmlightBlock]:
        try:
            with _opened(self.path) as file:
                yield from self._blocks(file)
        except InputError:
            raise
        except Exception as error:  # each decompressor has errors of its own
            raise InputError(f"{self.source}: cannot be read: {error}") from error

    def _blocks(self, file: IO[bytes]) -> Iterator[SvmlightBlock]:
        if self.start:
            file.seek(self.start - 1)
            file.readline(_LONGEST_LINE)
        elif file.read(len(_BOM)) != _BOM:
            file.seek(0)
        while text := file.read(max(min(_BLOCK_BYTES, (self.end or 2**63) - file.tell()), 0)):
            rest = b"" if text.endswith(b"\n") else file.readline(_LONGEST_LINE)
            if len(rest) == _LONGEST_LINE:
                raise InputError(f"{self.source}: a line is longer than {_LONGEST_LINE >> 20} MB")
            rows, labels, stop = read_svmlight(text := text + rest)
            if stop is not None:
                raise self._refusal(file.tell() - len(text) + stop, text[stop : stop + 40])
            yield SvmlightBlock(rows, labels, len(text) if self.end else 0)

    def _refusal(self, offset: int, text: bytes) -> InputError:
        line = 1
        with _opened(self.path) as file:
            while before := file.read(min(_BLOCK_BYTES, offset - file.tell())):
                line += before.count(b"\n")
        word = (text.split() or [text])[0].decode(errors="replace")
        several = "; a row has one class" * bool(re.fullmatch(r"\d+(,\d+)+", word))
        return InputError(
            f"{self.source}, line {line}: {word!r} is neither a number for the class nor "
            f"NUMBER:VALUE, with a number under 2^32 - 1 and a finite value{several}"
        )


def _is_svmlight(path: Path) -> bool:
    if _SUFFIXES & {suffix.lower() for suffix in path.suffixes[-2:]}:
        return True
    try:
        with _opened(path) as file:
            opening = file.read(_OPENING_BYTES).removeprefix(_BOM)
    except Exception:  # whoever reads it next names the cause
        return False
    # Nearly all words but the labels are entries, which a log with times of day does not manage.
    lines = [line.partition(b"#")[0].split() for line in opening.splitlines()]
    words = [word for line in lines for word in line[1:] if not word.startswith(b"qid:")]
    entries = sum(bool(_ENTRY.fullmatch(word)) for word in words)
    is_labelled = all(_LABEL.fullmatch(line[0]) for line in lines[:-1] or lines if line)
    return is_labelled and entries > 0.6 * len(words)


def _parts_of(path: Path) -> list[SvmlightPart]:
    if path.suffix.lower() in _COMPRESSIONS:
        return [SvmlightPart(str(path), path.resolve(), 0, None)]
    size = path.stat().st_size
    step = min(max(size // _PARTS + 1, _PART_BYTES[0]), _PART_BYTES[1])
    return [
        SvmlightPart(str(path), path.resolve(), start, min(start + step, size))
        for start in range(0, size, step)
    ]


def svmlight_parts(path: Path) -> list[SvmlightPart] | None:
    """Of a file, or of a folder of them; None if the data is of another kind."""
    files = sorted(path.glob("[!._]*")) if path.is_dir() else [path]
    if not files or not all(file.is_file() and _is_svmlight(file) for file in files):
        return None
    return [part for file in files for part in _parts_of(file)]
