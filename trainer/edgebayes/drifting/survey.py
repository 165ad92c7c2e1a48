"""Counts data as it streams past, in bounded memory."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from edgebayes_runtime import Array, InputError, Model, Results
from edgebayes_runtime.blob.reference import Reference
from edgebayes_runtime.counters import Counting, reference_of
from edgebayes_runtime.texts import TextRows

from ..data.labels import class_finder
from ..inputs import Answered
from .comparison import compare
from .findings import Alert, Drift
from .vocabulary import Vocabulary, quoted, vocabularies, vocabulary_alerts
from .watching import class_table

_FEW_TEXTS = 0.05


def required_reference(model: Model) -> Reference:
    reference = reference_of(model)
    if reference is None:
        raise InputError(
            "the model has no reference for drift: give data of how things should be with "
            "--reference, or store them in the model with `edgebayes reference`"
        )
    return reference


def true_classes(model: Model, truths: Sequence[str | None]) -> Array:
    """-1 for a label that is absent, or none of the model's."""
    find = class_finder(list(map(str, model.classes)))
    found = {truth: None if truth is None else find(truth) for truth in set(truths)}
    indices = {truth: -1 if index is None else index for truth, index in found.items()}
    return np.fromiter(map(indices.__getitem__, truths), np.intp, len(truths))


def without_texts(results: Results) -> tuple[Results, Sequence[Any]]:
    """The results with only numbers as their features, and the cells of each text."""
    rows: Any = results.features
    is_text = isinstance(rows, TextRows)
    return (replace(results, features=rows.values), rows.texts) if is_text else (results, ())


class Survey:
    """Takes the parts of `inputs.answers(features=True)`, and then says what has drifted."""

    def __init__(self, model: Model, usual_words: Sequence[Vocabulary] = ()) -> None:
        """`usual_words` are those of the reference data, for each of the model's texts."""
        self._usual_words, self._words = usual_words, vocabularies(model)
        self._model, self._reference = model, required_reference(model)
        self._counting = Counting(model)
        self._tables: list[Array] = []

    def add(self, part: Answered) -> None:
        results, texts = without_texts(part.results)
        self._counting.add(results)
        for words, cells in zip(self._words, texts, strict=True):
            words.add(cells if self._usual_words else self._strangest(part, cells))
        classes, rows = true_classes(self._model, part.truths), results.features
        if rows is not None and len(labelled := np.flatnonzero(classes >= 0)):
            tables = [
                class_table(
                    one, rows[labelled, one.feature], classes[labelled], len(self._model.classes)
                )
                for one in self._reference.watches
            ]
            self._tables = list(map(np.add, self._tables, tables)) or tables

    def _strangest(self, part: Answered, cells: Sequence[Any]) -> list[Any]:
        """The texts of which the model knows less than of nearly all in its reference."""
        shares = self._reference.answers.known_terms
        least = max(int(np.searchsorted(shares.cumsum(), _FEW_TEXTS)), 1) / len(shares)
        assert part.results.terms is not None
        known, total = part.results.terms.T
        return [cells[at] for at in np.flatnonzero(known < least * total).tolist()]

    def _word_alerts(self) -> Iterator[Alert]:
        contents = self._model.contents
        features = contents.text.features if contents.text else ()
        for feature, usual, seen in zip(features, self._usual_words, self._words, strict=False):
            name = repr(contents.feature_names[feature]) if contents.feature_names else feature + 1
            place = f" in column {name}" * (len(features) > 1)
            yield from vocabulary_alerts(self._model, usual, seen, place)

    def _word_notes(self, found: Drift) -> Iterator[str]:
        """Without the reference's words, which are too many for a blob."""
        if any(alert.kind in ("unknown_terms", "unfamiliar") for alert in found.alerts):
            for words in self._words:
                if lacking := words.frequent(words.lacking_in(self._model)):
                    yield f"In the strangest texts, the model lacks most often: {quoted(lacking)}."
        yield "To see which terms rose, fell or are new, give the training data with --reference."

    def drift(self) -> Drift:
        counters, more = self._counting.counters(), list(self._word_alerts())
        found = compare(self._model, self._reference, counters, self._tables, more)
        if self._words and not self._usual_words:
            return replace(found, notes=[*found.notes, *self._word_notes(found)])
        return found
