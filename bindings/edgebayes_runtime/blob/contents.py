"""A whole model, to bytes and back."""

import json
import math
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._c import Array, lib
from ..errors import ModelError
from .blocks import BLOCKS, Block
from .container import Reader, assemble, decode_names, encode_names, padded, sections
from .front_ends import FRONT_ENDS, FrontEnd

MAX_COLUMNS: int = lib.EB_MAX_COLUMNS
MAX_FEATURES: int = lib.EB_MAX_FEATURES
MAX_PRIOR_COST = 1 << 27
NO_LIMIT = -(1 << 31)
ONE_BIT = 1 << 24

_LABEL_TYPES: tuple[type, ...] = (str, int, float, bool)


@dataclass(frozen=True)
class Contents:
    """A whole model. Class i owns `regimes[i]` consecutive score columns."""

    feature_count: int
    classes: Sequence[Any]
    regimes: Sequence[int]
    score_scale: int
    priors: Array
    limits: Array
    blocks: Sequence[Block]
    picks: Array | None = None
    front_end: FrontEnd | None = None
    notes: dict[str, Any] = field(default_factory=dict)

    @property
    def nats_per_unit(self) -> float:
        return nats_per_unit(self.score_scale)

    @property
    def column_classes(self) -> Array:
        return np.repeat(np.arange(len(self.classes)), self.regimes)

    def class_scores(self, column_scores: Array) -> Array:
        """The best of each class's columns, along the last axis."""
        return np.maximum.reduceat(column_scores, np.cumsum([0, *self.regimes[:-1]]), axis=-1)


def nats_per_unit(score_scale: int) -> float:
    return score_scale / ONE_BIT * math.log(2)


def scale_for(nats: float) -> int:
    """The nearest score_scale that the format can hold."""
    return min(max(round(nats / math.log(2) * ONE_BIT), 1), ONE_BIT)


def _encode_head(contents: Contents) -> bytes:
    columns = len(contents.priors)
    label_type = _LABEL_TYPES.index(type(contents.classes[0]))
    counts = (contents.feature_count, len(contents.classes), columns)
    return b"".join(
        [
            struct.pack("<I2H2I", *counts, contents.score_scale, label_type),
            np.pad(contents.priors, (0, -columns % 16)).astype("<i4").tobytes(),
            contents.limits.astype("<i4").tobytes(),
            np.cumsum([0, *contents.regimes]).astype("<u2").tobytes(),
        ]
    )


def _sections_of(contents: Contents) -> Iterator[tuple[bytes, bytes]]:
    yield b"HEAD", _encode_head(contents)
    yield b"CLAS", encode_names([str(label) for label in contents.classes])
    if contents.front_end:
        yield contents.front_end.TAG, contents.front_end.encode()
    if contents.picks is not None:
        yield b"PICK", contents.picks.astype("<u2").tobytes()
    for block in contents.blocks:
        yield block.TAG, block.encode()
    if contents.notes:
        yield b"note", json.dumps(contents.notes, separators=(",", ":")).encode()


def encode(contents: Contents) -> bytes:
    return assemble(list(_sections_of(contents)))


def decode_classes(blob: bytes) -> list[Any]:
    found = dict(sections(blob))
    _, count, _, _, label_type = struct.unpack_from("<I2H2I", found[b"HEAD"])
    names = decode_names(found[b"CLAS"], count)
    kind = _LABEL_TYPES[label_type]
    try:
        return [name == "True" if kind is bool else kind(name) for name in names]
    except ValueError:
        raise ModelError("the model is malformed (CLAS)") from None


def _decode_notes(section: bytes) -> dict[str, Any]:
    """The runtime skips optional sections, so nothing has checked this one."""
    try:
        return dict(json.loads(section))
    except (ValueError, TypeError, RecursionError):
        raise ModelError("the model is malformed (note)") from None


def decode(blob: bytes) -> Contents:
    ordered = sections(blob)
    found = dict(ordered)
    head = Reader(found[b"HEAD"])
    feature_count, class_count, columns, score_scale, _ = head.unpack("<I2H2I")
    priors = head.take("<i4", padded(columns, 16))[:columns]
    limits = head.take("<i4", columns)
    return Contents(
        feature_count=feature_count,
        classes=decode_classes(blob),
        regimes=np.diff(head.take("<u2", class_count + 1)).tolist(),
        score_scale=score_scale,
        priors=priors,
        limits=limits,
        blocks=[
            BLOCKS[tag].decode(Reader(data), columns) for tag, data in ordered if tag in BLOCKS
        ],
        picks=np.frombuffer(found[b"PICK"], "<u2") if b"PICK" in found else None,
        front_end=next(
            (FRONT_ENDS[tag].decode(Reader(data)) for tag, data in ordered if tag in FRONT_ENDS),
            None,
        ),
        notes=_decode_notes(found.get(b"note", b"{}")),
    )


def omissions(blob: bytes) -> list[str]:
    """The C macros that leave out of the runtime what this blob does not use."""
    unused = {*BLOCKS, *FRONT_ENDS} - {tag for tag, _ in sections(blob)}
    return sorted(f"EB_WITHOUT_{tag.decode()}" for tag in unused)
