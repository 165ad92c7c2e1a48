"""A text file's encoding: the one that is declared, UTF-8, or else chardet's choice."""

import codecs
import logging
import re
from collections.abc import Iterator
from itertools import chain, islice

from edgebayes_runtime import InputError

log = logging.getLogger("edgebayes")

_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF8: "utf-8"}
_MARKS |= dict.fromkeys([codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE], "utf-16")
_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "gb18030", "big5hkscs", "cp932", "cp949"]
_WIDE = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
# How many times likelier than any other a reading must be; less for the two commonest code pages.
_LEAST_LEAD, _LEAST_LEADS = 3.0, {"cp1252": 1.0, "gb18030": 1.2}
_JUDGED_PIECES, _JUDGED_LINES = 64, 5000

_FOREIGN_WORD = re.compile(rb"[@-~]{0,20}[\x80-\xff][ @-~\x80-\xff]*")
_LONE_SIGN = re.compile(b"(?<![\x80-\xff])[%s](?![\x80-\xff])" % "°µ²³±£€·".encode("cp1252"))


def _unlike_utf_8(pieces: Iterator[bytes]) -> bytes:
    """Some megabytes from where the text stops being UTF-8; none if it never does."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    for piece in pieces:
        try:
            if not piece.isascii() or decoder.getstate()[0]:
                decoder.decode(piece)
        except UnicodeDecodeError:
            return b"".join([piece, *islice(pieces, _JUDGED_PIECES)])
    return decoder.getstate()[0]


def _foreign_words(text: bytes) -> bytes:
    """Each once. Digits, repeats and such signs as ° show no language, and mislead chardet."""
    lines = [line for line in text.splitlines() if not line.isascii()][:_JUDGED_LINES]
    return b"\n".join(dict.fromkeys(_FOREIGN_WORD.findall(_LONE_SIGN.sub(b"", b"\n".join(lines)))))


def _detected(source: str, sample: bytes, candidates: list[str]) -> str:
    import chardet

    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=candidates,
        no_match_encoding=candidates[0],
        empty_input_encoding=candidates[0],
    )
    readings: dict[str, tuple[str, float]] = {}
    for guess in guesses:
        if guess["encoding"]:
            name = codecs.lookup(guess["encoding"]).name
            name = "cp950" if name.startswith("big5") else name  # Windows' own Big5
            text = sample.decode(name, "replace")
            # Letters that two code pages share say nothing of the other bytes.
            name = candidates[0] if text == sample.decode(candidates[0], "replace") else name
            readings.setdefault(text, (name, guess["confidence"]))
    if not readings:
        raise InputError(f"{source}: neither a recording nor a table")
    (best, confidence), *others = readings.values()
    if others and confidence < _LEAST_LEADS.get(best, _LEAST_LEAD) * others[0][1]:
        words = zip(*(text.split("\n") for text in islice(readings, 2)), strict=False)
        one, other = next((pair for pair in words if pair[0] != pair[1]), ("", ""))
        raise InputError(
            f"{source}: its encoding is ambiguous; give --encoding {best} for {one[:20]!r} or "
            f"{others[0][0]} for {other[:20]!r}"
        )
    return best


def find_encoding(source: str, pieces: Iterator[bytes], stated: str | None) -> str:
    opening = next(pieces, b"")
    marked = next((name for mark, name in _MARKS.items() if opening.startswith(mark)), None)
    if declared := marked or stated:
        return codecs.lookup(declared).name
    head = opening[:4096]
    written = head.rstrip(b"\0")  # loggers leave the rest of a sector empty
    if len(re.findall(rb"[\0-\x08\x0e-\x1a]", written)) > len(written) / 25:
        return _detected(source, head, _WIDE)
    if not (sample := _unlike_utf_8(chain([opening], pieces))):
        return "utf-8"
    text = sample.decode(errors="replace")
    if text.count("\ufffd") < (len(text) - len(text.encode("ascii", "ignore"))) / 4:
        log.warning("%s: some bytes are not UTF-8, and read as \ufffd.", source)
        return "utf-8"
    found = _detected(source, words := _foreign_words(sample), _CODE_PAGES)
    example = words.decode(found, "replace").partition("\n")[0][:20]
    shown = f", with such words as {example!r}" * bool(example)
    log.info("%s: read as %s%s; --encoding names another.", source, found, shown)
    return found
