"""A whole model, to bytes and back."""

import json
import math
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._c import Array, lib
from ..errors import ModelError
from .blocks import BLOCKS, Block
from .container import Reader, assemble, decode_names, encode_names, padded, sections
from .front_ends import FRONT_ENDS, FrontEnd
from .sparse import Sparse
from .text import TextSection

MAX_COLUMNS: int = lib.EB_MAX_COLUMNS
MAX_FEATURES: int = lib.EB_MAX_FEATURES
MAX_PRIOR_COST = 1 << 27
NO_LIMIT = -(1 << 31)
ONE_BIT = 1 << 24

_TRANSFORMS = ("linear", "wrap", "box-cox", "yeo-johnson")
_LABEL_TYPES: tuple[type, ...] = (str, int, float, bool)


class Transform(NamedTuple):
    """An input becomes (value - shift) * scale, and is then wrapped or raised to a power."""

    kind: str = "linear"
    shift: float = 0.0
    scale: float = 1.0
    parameter: float = 0.0  # the period, or lambda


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
    front_end: FrontEnd | Sparse | None = None
    transforms: dict[int, Transform] = field(default_factory=dict)  # by input
    feature_names: Sequence[str] | None = None
    categories: dict[int, Sequence[str]] = field(default_factory=dict)  # by feature
    notes: dict[str, Any] = field(default_factory=dict)
    reference: bytes = b""  # for drift: see reference.py
    text: TextSection | None = None  # needs `picks`, which leave out its features

    @property
    def nats_per_unit(self) -> float:
        return nats_per_unit(self.score_scale)

    @property
    def column_classes(self) -> Array:
        return np.repeat(np.arange(len(self.classes)), self.regimes)

    @property
    def input_features(self) -> Array:
        return np.arange(self.feature_count) if self.picks is None else self.picks

    @property
    def class_priors(self) -> Array:
        weights = np.exp((self.priors - self.priors.max()) * self.nats_per_unit)
        return np.asarray(np.bincount(self.column_classes, weights) / weights.sum())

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
    if contents.transforms:
        records = (
            struct.pack("<2H3f", index, _TRANSFORMS.index(kind), *numbers)
            for index, (kind, *numbers) in contents.transforms.items()
        )
        yield b"XFRM", b"".join(records)
    for block in contents.blocks:
        yield block.TAG, block.encode()
    if contents.text:
        yield contents.text.TAG, contents.text.encode()
    if contents.feature_names is not None:
        yield b"feat", encode_names(contents.feature_names)
    if any(contents.categories.values()):
        lists = [contents.categories.get(feature, ()) for feature in range(contents.feature_count)]
        firsts = np.cumsum([0, *map(len, lists)]).astype("<u4").tobytes()
        yield b"cats", firsts + encode_names([name for names in lists for name in names])
    if contents.reference:
        yield b"drft", contents.reference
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


def _decode_categories(section: bytes, feature_count: int) -> dict[int, Sequence[str]]:
    firsts = Reader(section).take("<u4", feature_count + 1).tolist()
    names = decode_names(section[4 * len(firsts) :], firsts[-1])
    return {i: names[first:end] for i, (first, end) in enumerate(pairwise(firsts)) if first < end}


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
        transforms={
            index: Transform(_TRANSFORMS[kind], *numbers)
            for index, kind, *numbers in struct.iter_unpack("<2H3f", found.get(b"XFRM", b""))
        },
        feature_names=decode_names(found[b"feat"], feature_count) if b"feat" in found else None,
        categories=_decode_categories(found[b"cats"], feature_count) if b"cats" in found else {},
        text=TextSection.decode(Reader(found[b"TEXT"]), columns) if b"TEXT" in found else None,
        notes=_decode_notes(found.get(b"note", b"{}")),
        reference=found.get(b"drft", b""),
    )


def omissions(blob: bytes) -> list[str]:
    """The C macros that leave out of the runtime what this blob does not use."""
    unused = {*BLOCKS, *FRONT_ENDS, b"XFRM", TextSection.TAG} - {tag for tag, _ in sections(blob)}
    return sorted(f"EB_WITHOUT_{tag.decode()}" for tag in unused)
