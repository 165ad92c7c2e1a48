"""Counts as a file: a header, JSON, then plain arrays. See docs/large-data.md. A file is untrusted,
and holds nothing that is run or that grows when it is read."""

import json
import os
import struct
import zlib
from collections.abc import Callable, Iterator
from dataclasses import asdict, astuple
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from edgebayes_runtime import Array, InputError, blob
from edgebayes_runtime.blob.container import Reader
from edgebayes_runtime.blob.front_ends import STATISTICS, Bands
from edgebayes_runtime.blob.sparse import MOST_NUMBERS
from edgebayes_runtime.files import replacing

from ..fitting.cells import WIDEST_SHIFT, Cells
from ..fitting.moments import Moments
from ..sparse.counts import SparseCounts, Totals
from ..tables.column_counts import ColumnCounts, Named, most_categories
from ..tables.counts import Heading, TableCounts
from ..tables.export import blob_labels
from ..tables.likelihoods import SUMMED_KINDS, Likelihood, parse
from ..vibration.counts import WindowCounts
from ..vibration.front_end import feature_extractor
from . import MAGIC
from .counts import Counts, Features

VERSION = 1
_HEADER = struct.Struct("<4s2IQ")  # magic, version, CRC-32 of all that follows, length of the JSON
_LARGEST = 1e100

Described = tuple[dict[str, Any], list[Array]]


def _cells(cells: Cells) -> Described:
    return {"shift": cells.shift, "cells": len(cells.keys)}, [cells.keys, cells.counts]


def _column(name: str, asked: Likelihood | None, counts: ColumnCounts) -> Described:
    head, arrays = _cells(counts.numbers)
    head |= {
        "name": name,
        "likelihood": asked and str(asked),
        "texts": counts.named and counts.named.texts,
        "rows": [counts.number_rows, counts.word_rows, counts.date_rows],
        "may_be_id": bool(counts.may_be_id),
    }
    arrays += [counts.named.counts] if counts.named else []
    arrays += [] if counts.sums is None else [counts.sums]
    return head, [*arrays, *(astuple(counts.moments) if counts.moments else ())]


def _described(features: Features) -> Described:
    if isinstance(features, SparseCounts):
        totals, likelihood = features.totals, str(features.likelihood)
        head = {"likelihood": likelihood, "width": features.width, "entries": len(totals.amounts)}
        return head, list(totals)
    if isinstance(features, WindowCounts):
        head, parts = {"bands": asdict(features.bands)}, list(map(_cells, features.features))
    else:
        heading = features.heading
        head = {"is_named": heading.is_named, "likelihood": str(heading.general)}
        asked = map(heading.particular.get, range(len(heading.names)))
        parts = list(map(_column, heading.names, asked, features.columns))
    return head | {"columns": [own for own, _ in parts]}, [one for _, own in parts for one in own]


def save(counts: Counts, path: str | os.PathLike[str]) -> None:
    if counts.features is None or not counts.rows:
        raise InputError("nothing has been counted")
    head, arrays = _described(counts.features)
    labels = blob_labels(counts.classes)
    if labels != sorted(labels):
        raise InputError("only counts whose classes are numbers or text can be saved")
    head = {"kind": counts.kind, "classes": labels, "read_with": counts.read_with} | head
    text = json.dumps(head, separators=(",", ":"), sort_keys=True).encode()
    text += b" " * (-(_HEADER.size + len(text)) % 8)

    def pieces() -> Iterator[Any]:
        yield text
        for array in (counts.class_rows, counts.class_weights, *arrays):
            yield np.ascontiguousarray(array, "<f8" if array.dtype.kind == "f" else "<i8")

    checksum = 0
    with replacing(path) as draft, draft.open("wb") as file:
        file.seek(_HEADER.size)
        for piece in pieces():
            checksum = zlib.crc32(piece, checksum)
            file.write(piece)
        file.seek(0)
        file.write(_HEADER.pack(MAGIC, VERSION, checksum, len(text)))


def _require(condition: Any) -> None:
    if not condition:
        raise ValueError


def _whole(value: Any, most: int = 2**53) -> int:
    _require(type(value) is int and 0 <= value <= most)
    return int(value)


def _texts(values: Any) -> list[str]:
    _require(type(values) is list and all(type(value) is str for value in values))
    return list(values)


class _Loader:
    """Raises ValueError, or whatever JSON of the wrong shape does."""

    def __init__(self, head: dict[str, Any], reader: Reader) -> None:
        self._head, self._reader = head, reader
        classes = head["classes"]
        _require(0 < len(classes) <= blob.MAX_COLUMNS and type(classes) is list)
        _require({type(one) for one in classes} in ({str}, {int}, {float}, {bool}))
        self.classes = np.array(classes)
        _require(self.classes.dtype != object and (self.classes[:-1] < self.classes[1:]).all())
        self.rows, self.weights = self._amounts(len(classes)), self._amounts(len(classes))
        _require(0 < self.rows.sum() <= 2**53 and ((self.rows > 0) == (self.weights > 0)).all())
        _require((self.rows % 1 == 0).all())

    def _amounts(self, *shape: int, least: float = 0.0) -> Array:
        array = self._reader.take("<f8", *shape)
        _require(((array >= least) & (array <= _LARGEST)).all())
        _require(not ((array > 0) & (array < 1 / _LARGEST)).any())
        return array

    def _counts(self, count: Any) -> Array:
        counts = self._amounts(_whole(count), len(self.classes))
        _require(counts.any(axis=1).all() and (counts.sum(axis=0) <= 1.001 * self.weights).all())
        return counts

    def _cells(self, head: dict[str, Any]) -> Cells:
        keys = self._reader.take("<i8", _whole(head["cells"]))
        _require((keys == keys.astype(np.int32)).all())
        shift = _whole(head["shift"], WIDEST_SHIFT)
        cells = Cells(shift, keys.astype(np.int32), self._counts(len(keys)))
        _require(cells.is_sound)
        return cells

    def _column(self, head: dict[str, Any], asked: Likelihood) -> ColumnCounts:
        numbers, named, moments, count = self._cells(head), None, None, len(self.classes)
        if head["texts"] is not None:
            texts = _texts(head["texts"])
            _require(
                len(texts) <= most_categories(count) and all(a < b for a, b in pairwise(texts))
            )
            named = Named(texts, self._counts(len(texts)))
        sums = self._amounts(count, least=-_LARGEST) if asked.kind in SUMMED_KINDS else None
        if asked.kind == "gaussian":
            weight, mean = self._amounts(count), self._amounts(count, least=-_LARGEST)
            moments = Moments(weight, mean, self._amounts(count))
        number_rows, word_rows, date_rows = map(_whole, head["rows"])
        may_be_id = bool(head["may_be_id"])
        return ColumnCounts(
            numbers, named, number_rows, word_rows, date_rows, may_be_id, sums, moments
        )

    def table(self) -> TableCounts:
        columns = self._head["columns"]
        _require(0 < len(columns) <= blob.MAX_FEATURES)
        heading = Heading(
            _texts([own["name"] for own in columns]),
            bool(self._head["is_named"]),
            parse(self._head["likelihood"]),
            {i: parse(own["likelihood"]) for i, own in enumerate(columns) if own["likelihood"]},
        )
        counts = [self._column(own, heading.asked(i)) for i, own in enumerate(columns)]
        return TableCounts(heading, int(self.rows.sum()), counts)

    def sparse(self) -> SparseCounts:
        count, width = _whole(self._head["entries"]), _whole(self._head["width"], MOST_NUMBERS)
        numbers, classes = self._reader.take("<u8", 2, count)
        _require((numbers < width).all() and (classes < len(self.classes)).all())
        totals = Totals(numbers, classes.astype(np.int32), self._amounts(count))
        likelihood = parse(self._head["likelihood"])
        _require(likelihood.kind in SUMMED_KINDS and 0 <= likelihood.number < 1e38)
        _require((np.diff(totals.keys) > 0).all())
        _require(self.weights[totals.classes].all())
        return SparseCounts(likelihood, len(self.classes), width, totals)

    def recordings(self) -> WindowCounts:
        own, columns = self._head["bands"], self._head["columns"]
        runs = tuple((_whole(a), _whole(b), _whole(c)) for a, b, c in own["runs"])
        _require(sum(count for *_, count in runs) <= blob.MAX_FEATURES)
        sizes = (_whole(own[name]) for name in ("sample_rate", "window"))
        statistics = tuple(name for name in STATISTICS if name in own["statistics"])
        bands = Bands(
            next(sizes), next(sizes), _whole(own["axes"], 3), runs, bool(own["shares"]), statistics
        )
        _require(feature_extractor(bands).feature_count == len(columns) and self.rows.all())
        features = list(map(self._cells, columns))
        for cells in features:
            _require(
                (cells.counts.sum(axis=0) == self.rows).all() and (abs(cells.values) < 1e4).all()
            )
        return WindowCounts(bands, features)


def _decoded(data: bytes, length: int) -> Counts:
    head, reader = json.loads(data[:length]), Reader(data)
    reader.at = length
    loader, counts = _Loader(head, reader), Counts()
    kinds: dict[str, Callable[[], Features]] = {
        "table": loader.table,
        "sparse": loader.sparse,
        "recordings": loader.recordings,
    }
    counts.features = kinds[head["kind"]]()
    counts.classes, counts.class_rows, counts.class_weights = (
        loader.classes,
        loader.rows,
        loader.weights,
    )
    counts.read_with = dict(head["read_with"])
    _require(counts.read_with.keys() <= {"label", "weight", "group"} and reader.at == len(data))
    _texts(list(counts.read_with.values()))
    return counts


def load(path: str | os.PathLike[str]) -> Counts:
    try:
        with Path(path).open("rb") as file:
            header = file.read(_HEADER.size)
            if len(header) < _HEADER.size or not header.startswith(MAGIC):
                raise InputError(f"{path}: not a file of counts, which `edgebayes count` writes")
            data = file.read()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    _, version, checksum, length = _HEADER.unpack(header)
    if version != VERSION:
        raise InputError(f"{path}: counts of format {version}, but this release reads {VERSION}")
    if zlib.crc32(data) != checksum:
        raise InputError(f"{path}: the counts are damaged or cut short")
    try:
        return _decoded(data, length)
    except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError, struct.error):
        raise InputError(f"{path}: the counts are malformed") from None
