"""A text file in any encoding, as a stream of UTF-8."""

import atexit
import codecs
import gzip
import io
import logging
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import IO

from edgebayes_runtime import InputError

log = logging.getLogger("edgebayes")

_PIECE_BYTES = 1 << 20
_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF8: "utf-8"}
_MARKS |= dict.fromkeys([codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE], "utf-16")
_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "gb18030", "big5hkscs", "cp932", "cp949"]
_FOREIGN_WORD = re.compile(rb"[@-~]{0,20}[\x80-\xff][ @-~\x80-\xff]*")
_SIGNS = re.compile(b"(?<![\x80-\xff])[%s](?![\x80-\xff])" % "°µ²³±£€·".encode("cp1252"))
# How many times likelier than any other a reading must be; less for the two commonest code pages.
_LEAST_LEAD, _LEAST_LEADS = 3.0, {"cp1252": 1.0, "gb18030": 1.2}
# What one code page makes of another's bytes: ideographs in Korean, signs within words.
_UNLIKELY = {"cp949": "[\u4e00-\u9fff\uf900-\ufaff]", "cp1251": "[A-Za-z][\u0400-\u045f]"}
_UNLIKELY["cp1252"] = "[¢-©¬®-\xb4¶-¹¼-¾][À-ÿ\\[-`]|[À-ÿ][¢-©¬®-±¶-¹¼-¾]|[ƒ†‡‰]"
_NO_EVIDENCE = 0.01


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


def _unlike_utf_8(file: TextFile) -> bytes:
    """Some megabytes from where it stops being UTF-8; none if it never does."""
    decoder, pieces = codecs.getincrementaldecoder("utf-8")(), file.pieces()
    for piece in pieces:
        try:
            if not piece.isascii() or decoder.getstate()[0]:
                decoder.decode(piece)
        except UnicodeDecodeError:
            return b"".join([piece, *islice(pieces, 3)])
    return decoder.getstate()[0]


def _is_plausible(text: str, encoding: str) -> bool:
    foreign = len(text) - len(text.encode("ascii", "ignore"))
    return len(re.findall(_UNLIKELY.get(encoding, "[\ue000-\uf8ff]"), text)) <= foreign / 8


def _code_page(source: str, sample: bytes) -> str:
    """Judged by the different words outside ASCII, since digits and repeats say nothing."""
    import chardet

    lines = [line for line in sample.splitlines() if not line.isascii()][:5000]
    words = list(dict.fromkeys(_FOREIGN_WORD.findall(b"\n".join(lines))))
    some = b" ".join(words[:2000])
    if _SIGNS.sub(b"", some).isascii():
        return "cp1252"
    readings: dict[str, tuple[str, float]] = {}
    for guess in chardet.detect_all(some, ignore_threshold=True, include_encodings=_CODE_PAGES):
        name = codecs.lookup(guess["encoding"] or "cp1252").name
        name = "cp950" if name.startswith("big5") else name
        if _is_plausible(text := some.decode(name, "replace"), name):
            readings.setdefault(text, (name, guess["confidence"]))
    if not readings:
        raise InputError(f"{source}: it is not UTF-8; name its encoding with --encoding")
    (best, confidence), *others = readings.values()
    is_latin = all(re.search(b"[A-Za-z]{2}|[A-Za-z].[A-Za-z]", word) for word in words)
    western = readings.get(some.decode("cp1252", "replace"))
    if confidence < _NO_EVIDENCE and is_latin and western:
        return "cp1252"
    if others and confidence < _LEAST_LEADS.get(best, _LEAST_LEAD) * others[0][1]:
        rival = others[0][0]
        word = next(w for w in words if w.decode(best, "replace") != w.decode(rival, "replace"))
        choices = (f"{name} for {word.decode(name, 'replace')[:20]!r}" for name in (best, rival))
        raise InputError(
            f"{source}: its encoding is ambiguous; give --encoding {' or '.join(choices)}"
        )
    return best


def _encoding_of(file: TextFile, stated: str | None) -> str:
    opening = next(file.pieces(4096), b"")
    marked = next((name for mark, name in _MARKS.items() if opening.startswith(mark)), None)
    if marked or stated:
        return marked or codecs.lookup(stated or "").name
    if len(re.findall(rb"[\0-\x08\x0e-\x1a]", opening)) > len(opening) / 25:
        import chardet

        found = (chardet.detect(opening)["encoding"] or "").lower()
        if not found.startswith(("utf-16", "utf-32")):
            raise InputError(f"{file.source}: neither a recording nor a table")
        return found
    if not (sample := _unlike_utf_8(file)):
        return "utf-8"
    text = sample.decode(errors="replace")
    if text.count("\ufffd") < (len(text) - len(text.encode("ascii", "ignore"))) / 4:
        log.warning("%s: some bytes are not UTF-8, and read as \ufffd.", file.source)
        return "utf-8"
    found = _code_page(file.source, sample)
    log.info("%s: read as %s; --encoding names another.", file.source, found)
    return found


def _spooled(pipe: Path) -> Path:
    """A file is read more than once."""
    folder = tempfile.mkdtemp(prefix="edgebayes-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with pipe.open("rb") as source, Path(folder, "piped").open("wb") as copy:
        shutil.copyfileobj(source, copy)
    return Path(copy.name)


def open_text(path: Path, encoding: str | None) -> TextFile:
    file = TextFile(str(path), _spooled(path) if path.is_fifo() else path.absolute())
    return replace(file, encoding=_encoding_of(file, encoding))
