"""The section that says what a model's inputs and answers were like. See docs/drift.md."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._c import Array
from ..errors import ModelError
from .container import Reader

VERSION = 1
DEEPEST = 4
ANSWER_SLOTS = {"statuses": 4, "reasons": 16, "confidence": 10, "known_terms": 8}
_HEAD, _TOTALS = "<3H2B", "<4IfB"
_IN_DECIBELS, _FLAGS = 32, 63
_NO_EDGE = 0xFFFF
_ZERO_KEY, _LARGEST_KEY = 1 << 31, 0x7F7FFFFF


def keys_of(values: Array) -> Array:
    """Whole numbers from 0 up that sort as these float32 values do."""
    magnitudes = np.abs(values).astype("<f4").view("<u4").astype(np.int64)
    return np.where(values < 0, _ZERO_KEY - magnitudes, _ZERO_KEY + magnitudes)


def values_of(keys: Array) -> Array:
    signed = (keys.astype(np.int64) - _ZERO_KEY).clip(-_LARGEST_KEY, _LARGEST_KEY)
    return np.asarray(np.abs(signed).astype("<u4").view("<f4") * np.sign(signed), np.float32)


def levels_of(codes: Array, in_decibels: Array) -> Array:
    """From the runtime's codes to decibels, or else to log2 of a magnitude."""
    return np.where(in_decibels, codes / 128 - 256, codes / 256 - 127)


def _heap_order(depth: int) -> Array:
    """The place among the sorted edges of each node of the search."""
    steps = [1 << depth - row for row in range(depth)]
    return np.concatenate([np.arange(step // 2, 1 << depth, step) - 1 for step in steps])


@dataclass(frozen=True)
class Watch:
    """A feature's bins: edge i is the value whose key is base + (steps[i] << shift)."""

    feature: int
    base: int
    shift: int
    steps: Array
    in_decibels: bool

    @classmethod
    def near(cls, feature: int, edges: Array, in_decibels: bool) -> "Watch":
        """With the nearest edges at or below these that the section can hold."""
        keys = keys_of(edges) if len(edges) else np.array([_ZERO_KEY])
        shift = (int(keys[-1] - keys[0]) // (_NO_EDGE - 2 * _FLAGS)).bit_length()
        base = (int(keys[0]) >> shift) - 1 << shift & ~_FLAGS
        return cls(feature, base, shift, np.unique(keys[: len(edges)] - base >> shift), in_decibels)

    @cached_property
    def edges(self) -> Array:
        return values_of(self.base + (self.steps << self.shift))

    def bins(self, values: Array) -> Array:
        """Of finite float32 values."""
        return np.searchsorted(self.edges, values, side="right")

    def encode(self, depth: int) -> bytes:
        below = np.full((1 << depth) - 1, _NO_EDGE)
        below[: len(self.steps)] = self.steps - 1
        flags = self.base | self.shift | _IN_DECIBELS * self.in_decibels
        heap = below[_heap_order(depth)].astype("<u2")
        return struct.pack("<IH", flags, self.feature) + heap.tobytes()

    @classmethod
    def decode(cls, reader: Reader, depth: int) -> "Watch":
        flags, feature = reader.unpack("<IH")
        below = np.sort(reader.take("<u2", (1 << depth) - 1)).astype(np.int64)
        steps = below[below != _NO_EDGE] + 1
        watch = cls(feature, flags & ~_FLAGS, flags & 31, steps, bool(flags & _IN_DECIBELS))
        if (watch.edges[1:] <= watch.edges[:-1]).any():
            raise ValueError
        return watch


def _share_bytes(shares: Array) -> bytes:
    """Square roots, whose sampling error is the same at any share. Only 0 becomes 0."""
    return bytes(np.maximum(np.round(255 * np.sqrt(shares.clip(0, 1))), shares > 0).astype("u1"))


def _take_shares(reader: Reader, *shape: int) -> Array:
    return (reader.take("u1", *shape) / 255) ** 2


def _size_bytes(sizes: Array) -> bytes:
    """Rounded up to an eighth of an octave, from 2^-10."""
    return bytes(np.ceil(8 * np.log2(sizes.clip(2**-10, 2**21)) + 80).astype("u1"))


def _take_sizes(reader: Reader, count: int) -> Array:
    return np.asarray(2 ** ((reader.take("u1", count) - 80.0) / 8))


def _level_bytes(levels: Array, in_decibels: Array) -> bytes:
    codes = np.where(in_decibels, (levels + 256) * 128, (levels + 127) * 256)
    return bytes(codes.round().clip(0, 0xFFFF).astype("<u2").tobytes())


def as_shares(counts: Array) -> Array:
    """Along the last axis; zeros stay zeros."""
    return np.asarray(counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300))


@dataclass(frozen=True)
class UsualAnswers:
    """Shares of the answers. Those per class are left out, from the last, where room is short."""

    count: int  # that were seen; 0 if the model was made without rows
    dependence: float  # how many of them are worth one independent answer
    statuses: Array
    reasons: Array
    confidence: Array
    known_terms: Array
    by_class: Array  # rows: predicted shares, true shares, recalls


@dataclass(frozen=True)
class UsualFeatures:
    """One entry per watch. A level is in decibels, or else log2 of a magnitude that is not 0."""

    count: int  # of inputs that were seen
    bins: Array  # shares of the values that are present
    missing: Array
    levelled: Array  # the share of present values that have a level
    levels: Array  # their mean
    spreads: Array  # their deviation
    separations: Array  # mean square contingency of bins and classes, over its most
    dependences: Array


@dataclass(frozen=True)
class Reference:
    """The first watches may be gauges of a signal's level: they are counted for every input, and
    have a usual level per class. `looks` of the others are counted for each input."""

    watches: Sequence[Watch]
    depth: int
    looks: int
    inputs: int  # in all of the data, of which a sample may have been seen
    priors_checksum: int
    answers: UsualAnswers
    features: UsualFeatures
    gauge_levels: Array  # gauges by classes
    gauge_spreads: Array  # about those levels
    gauge_dependences: Array

    @property
    def in_decibels(self) -> Array:
        return np.array([watch.in_decibels for watch in self.watches], bool)

    def encode(self) -> bytes:
        answers, features = self.answers, self.features
        counts = (min(count, 2**32 - 1) for count in (self.inputs, features.count, answers.count))
        shape = (len(self.watches), self.looks, len(self.gauge_levels), self.depth)
        shares = [*(getattr(answers, name) for name in ANSWER_SLOTS), answers.by_class]
        shares += [features.bins, features.missing, features.levelled, features.separations]
        sizes = [features.spreads, features.dependences, self.gauge_spreads, self.gauge_dependences]
        return b"".join(
            [
                struct.pack(_HEAD, VERSION, *shape),
                *(watch.encode(self.depth) for watch in self.watches),
                struct.pack(
                    _TOTALS,
                    *counts,
                    self.priors_checksum,
                    answers.dependence,
                    len(answers.by_class),
                ),
                *map(_share_bytes, shares),
                *map(_size_bytes, sizes),
                _level_bytes(features.levels, self.in_decibels),
                _level_bytes(self.gauge_levels, np.array(True)),
            ]
        )

    @classmethod
    def decode(cls, section: bytes, feature_count: int, class_count: int) -> "Reference":
        """The runtime skips optional sections, so nothing has checked this one."""
        try:
            return cls._read(Reader(section), feature_count, class_count)
        except (ValueError, struct.error):
            raise ModelError("the model is malformed (drft)") from None

    @classmethod
    def _read(cls, reader: Reader, feature_count: int, class_count: int) -> "Reference":
        version, count, looks, gauges, depth = reader.unpack(_HEAD)
        if version != VERSION:
            raise ModelError(f"the model's reference for drift has version {version}: update")
        if not 1 <= depth <= DEEPEST or gauges + looks > count:
            raise ValueError
        watches = [Watch.decode(reader, depth) for _ in range(count)]
        inputs, seen, answered, checksum, dependence, rows = reader.unpack(_TOTALS)
        if any(one.feature >= feature_count for one in watches) or not 1 <= dependence < np.inf:
            raise ValueError
        shares = {name: as_shares(_take_shares(reader, n)) for name, n in ANSWER_SLOTS.items()}
        by_class = _take_shares(reader, rows, class_count)
        by_class[:2] = as_shares(by_class[:2])
        bins = as_shares(_take_shares(reader, count, 1 << depth))
        missing, levelled, separations = _take_shares(reader, 3, count)
        spreads, dependences, *of_gauges = (
            _take_sizes(reader, size) for size in (count, count, gauges, gauges)
        )
        in_decibels = np.array([watch.in_decibels for watch in watches], bool)
        levels = levels_of(reader.take("<u2", count), in_decibels)
        return cls(
            watches,
            depth,
            looks,
            inputs,
            checksum,
            UsualAnswers(answered, dependence, by_class=by_class, **shares),
            UsualFeatures(seen, bins, missing, levelled, levels, spreads, separations, dependences),
            levels_of(reader.take("<u2", gauges, class_count), np.array(True)),
            *of_gauges,
        )


def reference_bytes(watches: int, depth: int, gauges: int, class_rows: int, classes: int) -> int:
    """The size of a section of this shape."""
    slots = sum(ANSWER_SLOTS.values())
    head = struct.calcsize(_HEAD) + struct.calcsize(_TOTALS) + slots + class_rows * classes
    return head + watches * (11 + (3 << depth)) + gauges * (2 + 2 * classes)
