"""A text file in any encoding, as a stream of UTF-8."""

import atexit
import codecs
import gzip
import io
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import IO

from edgebayes_runtime import InputError

from .encoding import find_encoding

_PIECE_BYTES = 1 << 16


@dataclass(frozen=True)
class TextFile:
    source: str  # as the user named it
    stored: Path | bytes
    encoding: str = "utf-8"

    @property
    def is_seekable(self) -> bool:
        is_plain = isinstance(self.stored, Path) and self.stored.suffix.lower() != ".gz"
        return is_plain and self.encoding == "utf-8"

    def _raw(self, size: int, start: int = 0) -> Iterator[bytes]:
        try:
            with ExitStack() as files:
                file: IO[bytes] | gzip.GzipFile
                if isinstance(self.stored, bytes):
                    file = io.BytesIO(self.stored)
                else:
                    file = files.enter_context(self.stored.open("rb"))
                if self.source.lower().endswith(".gz"):
                    file = gzip.GzipFile(fileobj=file)
                file.seek(start)
                yield from iter(lambda: file.read(size), b"")
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{self.source}: {getattr(error, 'strerror', 0) or error}") from error

    def pieces(self, size: int = _PIECE_BYTES, start: int = 0) -> Iterator[bytes]:
        """The UTF-8 from byte `start` on, about `size` bytes at a time."""
        if self.encoding == "utf-8":
            yield from self._raw(size, start)
            return
        decoder, lines = codecs.getincrementaldecoder(self.encoding)(), 1
        for raw in chain(self._raw(size), [b""]):
            try:
                piece = decoder.decode(raw, final=not raw).encode()
            except UnicodeError as error:
                lines += raw.count(b"\n", 0, getattr(error, "start", 0))
                raise InputError(
                    f"{self.source}: line {lines} is not {self.encoding} text; name the file's "
                    "encoding with --encoding"
                ) from None
            lines += piece.count(b"\n")
            if len(piece) > start:
                yield piece[start:]
            start = max(start - len(piece), 0)

    def line_at(self, offset: int) -> int:
        feeds = returns = 0
        for piece in self.pieces():
            feeds += piece.count(b"\n", 0, offset)
            returns += piece.count(b"\r", 0, offset)
            if (offset := offset - len(piece)) <= 0:
                break
        return max(feeds, returns) + 1


def _spooled(pipe: Path) -> Path:
    """A file is read more than once."""
    folder = tempfile.mkdtemp(prefix="edgebayes-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with pipe.open("rb") as source, Path(folder, "piped").open("wb") as copy:
        shutil.copyfileobj(source, copy)
    return Path(copy.name)


def open_text(path: Path, encoding: str | None) -> TextFile:
    if path.suffix.lower() in (".jsonl", ".ndjson"):  # or each line would pass for a text
        raise InputError(f"{path}: JSON lines are not read; save the table as CSV or Parquet")
    file = TextFile(str(path), _spooled(path) if path.is_fifo() else path.absolute())
    return replace(file, encoding=find_encoding(file.source, file.pieces(), encoding))
