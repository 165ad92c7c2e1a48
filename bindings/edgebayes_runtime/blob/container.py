"""The header, the directory, and what the sections have in common."""

import math
import struct
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._c import Array, lib
from ..errors import InputError

MAX_BYTES: int = lib.EB_MAX_BLOB_BYTES
_MAGIC = b"EBB\x1a"


def padded(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


class Reader:
    """Takes consecutive arrays from a section."""

    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def take(self, dtype: Any, *shape: int) -> Array:
        array = np.frombuffer(self.data, dtype, math.prod(shape), self.at).reshape(shape)
        self.at += array.nbytes
        return array

    def unpack(self, layout: str) -> tuple[Any, ...]:
        values = struct.unpack_from(layout, self.data, self.at)
        self.at += struct.calcsize(layout)
        return values


def encode_names(names: Sequence[str]) -> bytes:
    if any("\0" in name for name in names):
        raise InputError("a name cannot hold a NUL character")
    texts = [name.encode("utf-8", "replace") + b"\0" for name in names]
    starts = np.cumsum([4 * len(texts), *map(len, texts)])[:-1]
    return starts.astype("<u4").tobytes() + b"".join(texts)


def decode_names(section: bytes, count: int) -> list[str]:
    starts = Reader(section).take("<u4", count).tolist()
    return [section[at : section.index(0, at)].decode("utf-8", "replace") for at in starts]


def assemble(sections: Sequence[tuple[bytes, bytes]]) -> bytes:
    """Puts a header and a directory before the sections."""
    start = padded(16 + 12 * len(sections), lib.EB_ALIGNMENT)
    directory, body = b"", b""
    for tag, data in sections:
        body += bytes(-len(body) % lib.EB_ALIGNMENT)
        directory += struct.pack("<4s2I", tag, start + len(body), len(data))
        body += data
    body += bytes(-len(body) % 4)
    header = struct.pack("<I2H", start + len(body), lib.EB_FORMAT_VERSION, len(sections))
    covered = (header + directory).ljust(start - 8, b"\0") + body
    return _MAGIC + struct.pack("<I", zlib.crc32(covered)) + covered


def sections(blob: bytes) -> list[tuple[bytes, bytes]]:
    (count,) = struct.unpack_from("<H", blob, 14)
    directory = struct.iter_unpack("<4s2I", blob[16 : 16 + 12 * count])
    return [(tag, blob[offset : offset + length]) for tag, offset, length in directory]
