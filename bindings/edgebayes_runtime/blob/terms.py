"""A table of integer weights by 32-bit key: the end of the TEXT section."""

import struct
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._c import Array, lib, pointer
from .container import Reader, padded

ROWS, LEVEL, LISTS = range(3)
LONGEST_LIST = 31
_SPARE_BYTES = 12
_KEYS_PER_BUCKET = 5
_FILLING = 0.99


def _stride(columns: int) -> int:
    return padded(columns, 4 if columns <= 8 else 16)


def _column_bits(columns: int) -> int:
    return (columns - 1).bit_length()


def _sizes(key_count: int) -> tuple[int, int]:
    """Of the slots and of the buckets."""
    slots = padded(int(key_count / _FILLING) + 1, 16)
    return slots, padded(slots // _KEYS_PER_BUCKET, 8)


def table_bytes(layout: int, keys: int, columns: int, level_bits: int, entries: int = 0) -> int:
    """What a table will take, unless its keys are so unlucky as to need a few more pilots."""
    slots, buckets = _sizes(keys)
    lists = slots // 4 + -(-entries * (level_bits + _column_bits(columns)) // 8)
    weights = (slots * _stride(columns), 0, lists)[layout]
    return 16 + 2 * (slots + buckets + (1 << level_bits)) + weights + _SPARE_BYTES


def _placed(keys: Array) -> tuple[Array, Array, Array]:
    """The pilots, each key's slot, and each slot's fingerprint."""
    keys = np.ascontiguousarray(keys, np.uint32)
    slots, prints = np.empty(len(keys), np.uint32), np.empty(len(keys), np.uint16)
    slot_count, buckets = _sizes(len(keys))
    for _ in range(100):
        pilots = np.zeros(buckets, np.uint16)
        outputs = (
            pointer(pilots, "uint16_t"),
            pointer(slots, "uint32_t"),
            pointer(prints, "uint16_t"),
        )
        if lib.host_place_keys(pointer(keys, "uint32_t"), len(keys), slot_count, buckets, *outputs):
            by_slot = np.zeros(slot_count, np.uint16)
            by_slot[slots] = prints
            return pilots, slots, by_slot
        buckets = padded(buckets + buckets // 256 + 1, 8)
    raise ValueError("the keys of a table must differ")


@dataclass(frozen=True)
class TermTable:
    """Each slot holds a fingerprint above `payload_bits` bits. See docs/blob.md for the layouts."""

    layout: int
    columns: int
    payload_bits: int
    slots: Array
    pilots: Array
    levels: Array
    data: Array  # ROWS: costs by slot and column. LISTS: an entry each, in the order of the slots

    @classmethod
    def of_rows(cls, keys: Array, costs: Array) -> "TermTable":
        """`costs` are from 0 to 255, by key and column."""
        pilots, places, slots = _placed(keys)
        rows = np.zeros((len(slots), costs.shape[1]), np.uint8)
        rows[places] = costs
        return cls(ROWS, costs.shape[1], 0, slots, pilots, np.zeros(8, np.int16), rows)

    @classmethod
    def of_levels(cls, keys: Array, levels: Array, choices: Array) -> "TermTable":
        """The second of two columns gets levels[choices[i]] for key i. The first level is 0."""
        pilots, places, slots = _placed(keys)
        bits = _column_bits(len(levels))
        slots = slots >> bits << bits
        slots[places] |= choices.astype(np.uint16)
        return cls(LEVEL, 2, bits, slots, pilots, levels, np.zeros(0, np.uint8))

    @classmethod
    def of_lists(cls, keys: Array, levels: Array, columns: int, entries: Array) -> "TermTable":
        """Each row of `entries` is a key's position, a column and a level's position."""
        pilots, places, slots = _placed(keys)
        owners, column, level = entries.T.astype(np.int64)
        lengths = np.bincount(places[owners], minlength=len(slots))
        bits = int(lengths.max()).bit_length()
        slots = slots >> bits << bits | lengths.astype(np.uint16)
        data = (column << _column_bits(len(levels)) | level)[np.lexsort((column, places[owners]))]
        return cls(LISTS, columns, bits, slots, pilots, levels, data)

    @cached_property
    def _payloads(self) -> Array:
        return np.asarray(self.slots.astype(np.int64) % 2**self.payload_bits)

    def weights(self, slots: Array) -> Array:
        """By slot and column."""
        if self.layout == ROWS:
            return np.asarray(-self.data[slots].astype(np.int32))
        weights, payloads = np.zeros((len(slots), self.columns), np.int32), self._payloads
        if self.layout == LEVEL:
            weights[:, 1] = self.levels[payloads[slots]]
            return weights
        lengths = payloads[slots]
        rows = np.repeat(np.arange(len(slots)), lengths)
        entries = (payloads.cumsum()[slots] - lengths.cumsum())[rows] + np.arange(len(rows))
        column, level = np.divmod(self.data[entries], len(self.levels))
        np.add.at(weights, (rows, column), self.levels[level])
        return weights

    def encode(self) -> bytes:
        level_bits, column_bits = _column_bits(len(self.levels)), _column_bits(self.columns)
        starts, data, entry_count = np.zeros(0), self.data, 0
        if self.layout == ROWS:
            data = np.pad(data, [(0, 0), (0, _stride(self.columns) - self.columns)])
        elif self.layout == LISTS:
            halves = self._payloads.reshape(-1, 2, 8).sum(axis=2)
            starts = (halves.sum(axis=1).cumsum() - halves.sum(axis=1)) << 8 | halves[:, 0]
            bits = data[:, None] >> np.arange(level_bits + column_bits) & 1
            data, entry_count = np.packbits(bits.astype(np.uint8), bitorder="little"), len(data)
        counts = len(self.slots), len(self.pilots), entry_count
        head = struct.pack(
            "<3I4B", *counts, self.layout, self.payload_bits, level_bits, column_bits
        )
        parts = [(self.slots, "<u2"), (starts, "<u4"), (self.levels, "<i2"), (self.pilots, "<u2")]
        lookup = b"".join(part.astype(dtype).tobytes() for part, dtype in parts)
        return head + lookup + data.tobytes() + bytes(_SPARE_BYTES)

    @classmethod
    def decode(cls, reader: Reader, columns: int) -> "TermTable":
        slot_count, buckets, entry_count, layout, payload_bits, level_bits, column_bits = (
            reader.unpack("<3I4B")
        )
        slots = reader.take("<u2", slot_count)
        reader.take("<u4", slot_count // 16 * (layout == LISTS))
        levels, pilots = reader.take("<i2", 2**level_bits), reader.take("<u2", buckets)
        data = np.zeros(0, np.uint8)
        if layout == ROWS:
            data = reader.take("u1", slot_count, _stride(columns))[:, :columns]
        elif layout == LISTS:
            width = level_bits + column_bits
            packed = reader.take("u1", -(-entry_count * width // 8))
            bits = np.unpackbits(packed, count=entry_count * width, bitorder="little")
            data = bits.reshape(entry_count, width) @ (1 << np.arange(width))
        return cls(layout, columns, payload_bits, slots, pilots, levels, data)
