"""The texts that a model learns from, and the way from their weights to a blob."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgebayes_runtime import Array, InputError, Model, blob
from edgebayes_runtime._c import lib
from edgebayes_runtime.blob.text import FACTOR_ONE, MAX_TEXTS, head_bytes
from edgebayes_runtime.texts import TextRows, text_bytes

from ..class_sample import ranks_within
from ..fitting.budget import noted_size, too_small, usable_bytes
from ..tables.learning import KeepTerms
from ..tables.schema import notice
from .calibration import Calibration
from .corpus import Cutter, damping_factors, kinds_of, phrase_keys
from .other_columns import Base
from .packing import pack
from .pruning import packed_bytes
from .selection import Recipe
from .weights import Labels, Weights

MOST_TRAINING_BYTES = 24_000_000  # of text; beyond it, a sample is learnt from
_BYTES_PER_ROW = 40  # that take as much work as the row itself
_SPARE_BYTES = 64  # its entries in the directory, and pilots for unlucky keys
_FEWEST_TERMS = 8


def phrases_of(keep_terms: KeepTerms) -> list[str]:
    if not isinstance(keep_terms, str | os.PathLike):
        return list(dict.fromkeys(map(str, () if keep_terms is None else keep_terms)))
    try:
        lines = Path(keep_terms).read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        why = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise InputError(f"{keep_terms}: cannot read the terms to keep: {why}") from None
    return list(dict.fromkeys(filter(None, map(str.strip, lines))))


class Job:
    """Rows beyond `most_bytes` are left out, of small classes last, and the others weigh more."""

    def __init__(
        self,
        columns: Mapping[int, Sequence[bytes] | Array],
        labels: Labels,
        phrases: Sequence[str],
        most_bytes: int = MOST_TRAINING_BYTES,
    ) -> None:
        if len(columns) > MAX_TEXTS:
            raise InputError(f"{len(columns)} columns of text; a model takes at most {MAX_TEXTS}")
        texts = [list(map(text_bytes, cells)) for cells in columns.values()]
        lengths = np.minimum([list(map(len, one)) for one in texts], lib.EB_MAX_TEXT_BYTES)
        sizes, classes = lengths.sum(axis=0) + _BYTES_PER_ROW, labels.classes
        order = np.random.default_rng(0).permutation(len(labels))
        order = order[np.argsort(classes[order], kind="stable")]
        ranks = ranks_within(classes[order])
        totals = np.bincount(classes)
        order = order[np.argsort(ranks / np.sqrt(totals[classes[order]]), kind="stable")]

        self.rows = np.sort(order[sizes[order].cumsum() <= max(most_bytes, sizes.max())])
        self.size = int(sizes[self.rows].sum())
        self.work = self.size * (1 + math.log2(labels.class_count))
        labels = labels[self.rows]
        self.stands_for = totals[labels.classes] / np.bincount(labels.classes)[labels.classes]
        self.labels = replace(
            labels, weights=labels.weights * self.stands_for / self.stands_for.mean()
        )
        self.phrases, self._features = phrases, list(columns)
        self._texts = [[one[row] for row in self.rows.tolist()] for one in texts]
        self.cutter = Cutter(self._texts, phrases)

    def smaller(self, most_bytes: int) -> "Job":
        if self.size <= most_bytes:
            return self
        columns = dict(zip(self._features, self._texts, strict=True))
        return Job(columns, self.labels, self.phrases, most_bytes)

    def remark_on_unseen_phrases(self) -> None:
        corpus = self.cutter.corpus(kinds_of(self.phrases), False)
        seen = set(corpus.terms["key"][corpus.terms["is_kept"] & (corpus.matrix.sum(axis=0) > 0)])
        unseen = [
            repr(phrase)
            for phrase in self.phrases
            if not any(seen.issuperset(phrase_keys(phrase, i)) for i in range(len(self._texts)))
        ]
        if unseen:
            some = ", ".join(unseen[:5]) + f" or {len(unseen) - 5:,} more" * (len(unseen) > 5)
            notice(f"no text has {some} of the terms to keep; such terms are kept without a weight")

    def room(self, base: Base, budget: int) -> int:
        """The bytes that are left for the table of terms."""
        contents = base.contents
        taken = noted_size(replace(contents, notes={}, picks=contents.input_features))
        taken += head_bytes(len(self._texts), len(contents.priors)) + _SPARE_BYTES
        room, needed = usable_bytes(budget) - taken, self.cutter.kept_count + _FEWEST_TERMS
        if (least := packed_bytes(needed, needed, len(contents.priors))) > room:
            what = "the smallest model of text" + ", with the terms to keep," * bool(self.phrases)
            raise too_small(budget, taken + least, what)
        return room

    def model(
        self, base: Base, weights: Weights, recipe: Recipe, calibration: Calibration, room: int
    ) -> Model:
        contents, packed = base.contents, pack(weights, room)
        unit = packed.step / calibration.temperature / contents.nats_per_unit * FACTOR_ONE
        section = blob.TextSection(
            self._features,
            recipe.kinds,
            recipe.counts_repeats,
            least_known=1,
            factors=np.round(unit * damping_factors(calibration.damping)).clip(0, 2**32 - 1),
            starts=packed.starts,
            per_term=packed.per_term,
            table=packed.table,
        )
        picks = contents.input_features if contents.blocks else np.zeros(0)
        return Model(blob.encode(replace(contents, text=section, picks=picks)))

    def inputs(self, base: Base, rows: Array) -> TextRows:
        return TextRows(base.values[self.rows], self._texts)[rows]
