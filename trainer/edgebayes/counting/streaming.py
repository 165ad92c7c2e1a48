"""Counts a source in bounded memory, here or on a cluster, and keeps a sample of its rows."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy import sparse

from edgebayes_runtime import Array, InputError

from ..progress import track
from ..tables.examples import Examples
from ..tables.schema import TableWarning
from .cluster import Cluster
from .counts import Counts, class_indices
from .sources import Chunk, Part, Source, refuse_measurements, spelled_alike

log = logging.getLogger("edgebayes")

_SAMPLE_BYTES = 1 << 27
_SAMPLE_ROWS = 4096, 500_000
_BYTES_PER_OBJECT = 64  # beyond its text


@dataclass
class Lottery:
    """A uniform sample of at most `most` rows: those that drew the lowest numbers."""

    most: int
    bar: float = 1.0  # no row that draws this much can win any more
    parts: list[tuple[Examples, Array]] = field(default_factory=list)

    def enter(self, examples: Examples, draws: Array) -> None:
        if len(kept := np.flatnonzero(draws < self.bar)):
            self.parts.append((examples[kept], draws[kept]))
        if sum(len(own) for _, own in self.parts) > 1.25 * self.most:
            self.trim()

    def trim(self) -> None:
        draws = np.concatenate([np.zeros(0), *(own for _, own in self.parts)])
        if len(draws) > self.most:
            self.bar = float(np.partition(draws, self.most)[self.most])
            for index, (examples, own) in enumerate(self.parts):  # one copy at a time
                kept = np.flatnonzero(own < self.bar)
                self.parts[index] = examples[kept], own[kept]
            self.parts = [part for part in self.parts if len(part[1])]


@dataclass
class _Tally:
    counts: Counts
    lottery: Lottery
    unlabelled: int = 0

    def add(self, chunk: Chunk, random: np.random.Generator) -> None:
        self.unlabelled += chunk.unlabelled
        if len(examples := chunk.examples.weighed()):
            self.counts.add_examples(examples)
            if self.lottery.most:
                self.lottery.enter(examples, random.random(len(examples)))
            elif self.counts.rows == len(examples):
                self.counts.text_features(False)

    def merge(self, other: "_Tally") -> None:
        self.unlabelled += other.unlabelled
        self.counts.merge(other.counts)
        for part in other.lottery.parts:
            self.lottery.enter(*part)


def _chunks(parts: Iterable[tuple[int, Part]]) -> Iterator[tuple[Chunk, np.random.Generator]]:
    """A part draws the same numbers wherever it is read."""
    for number, part in parts:
        random = np.random.default_rng(number)
        yield from ((chunk, random) for chunk in part())


def _tally_of_part(blank: Counts, lottery: Lottery, number: int, part: Part) -> _Tally:
    tally = _Tally(blank.emptied(), replace(lottery, parts=[]))
    for chunk, random in _chunks([(number, part)]):
        tally.add(chunk, random)
    tally.lottery.trim()
    return tally


def _rows_to_keep(source: Source) -> int:
    """Judged by the first rows."""
    chunks = (chunk.examples for part in source.parts for chunk in part())
    if (first := next(filter(len, chunks), None)) is None:
        return 0
    if sparse.issparse(first.inputs):
        size = 64 * (1 + first.inputs.nnz / len(first))  # with the copies that folds make
    else:
        opening = first[:: 1 + len(first) // 100].inputs.arrays
        texts = (cell for one in opening for cell in one.tolist() if isinstance(cell, str))
        size = 8 * len(opening) + sum(_BYTES_PER_OBJECT + len(one) for one in texts) / len(
            opening[0]
        )
    return int(np.clip(_SAMPLE_BYTES / size, *_SAMPLE_ROWS))


@contextmanager
def about(name: str, are_shown: bool = True) -> Iterator[None]:
    """Names the data in refusals, and turns warnings about it into notices, or hides both."""

    def is_wanted(record: logging.LogRecord) -> bool:
        return are_shown or record.levelno != logging.WARNING

    log.addFilter(is_wanted)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", TableWarning)
        try:
            yield
        except InputError as error:
            raise InputError(str(error) if name in str(error) else f"{name}: {error}") from None
        finally:
            log.removeFilter(is_wanted)
    for message in dict.fromkeys(str(warning.message) for warning in caught if are_shown):
        log.warning("%s: %s.", name, message)


def _tally(source: Source, cluster: Cluster | None, most: int) -> _Tally:
    tally, numbered = _Tally(source.blank.emptied(), Lottery(most)), enumerate(source.parts)
    if cluster is None:
        for one in track(_chunks(numbered), "Counting", source.size, lambda one: one[0].progress):
            tally.add(*one)
    else:
        tasks = (
            partial(_tally_of_part, source.blank, replace(tally.lottery, parts=[]), *one)
            for one in numbered
        )
        for other in track(cluster.results(tasks), "Counting", len(source.parts)):
            tally.merge(other)
    tally.lottery.trim()
    return tally


def count_source(
    source: Source, cluster: Cluster | None, keeps_rows: bool
) -> tuple[Counts, Examples | None]:
    """The counts of all rows and, if asked, as many of those as memory is lent for, in order."""
    with about(source.name):
        tally = _tally(source, cluster, _rows_to_keep(source) if keeps_rows else 0)
    if not tally.counts.rows:
        raise InputError(f"{source.labels_at} is empty, or gives no row a class and a weight")
    if tally.unlabelled:
        log.warning("Leaving out %d rows that have no class.", tally.unlabelled)
    as_read = tally.counts.classes
    classes = spelled_alike(as_read, tally.counts.class_rows)
    counts = tally.counts.renamed(classes)
    refuse_measurements(counts, source.labels_at)
    if not keeps_rows:
        return counts, None
    parts = [examples for examples, _ in tally.lottery.parts]
    for index, part in enumerate(parts):
        met, places = class_indices(part.labels)
        labels = classes[
            np.searchsorted(as_read, met.astype(str if as_read.dtype.kind in "OU" else met.dtype))
        ]
        parts[index] = replace(part, labels=labels[places])
    return counts, Examples.joined(parts)
