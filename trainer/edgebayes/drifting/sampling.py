"""Takes a reference from a file of data, in bounded memory."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from edgebayes_runtime import Array, InputError, Model
from edgebayes_runtime.blob.reference import Reference

from ..class_sample import ClassSample
from ..inputs import Answered
from .expectation import Expectation
from .reference import Sample, per_input
from .survey import true_classes, without_texts
from .vocabulary import Vocabulary

MOST_ROWS = 100_000
_MOST_CELLS = 10_000_000


def sample_of(model: Model, parts: Iterable[Answered], words: Sequence[Vocabulary] = ()) -> Sample:
    """An even random sample, in order. The predicted class stands in for a missing label. `words`
    count all of the texts meanwhile."""
    most = min(MOST_ROWS, _MOST_CELLS // model.feature_count)
    sample, sources = ClassSample(2 * most), dict[str, int]()  # as of one class
    inputs, fields = 0, dict[str, Array]()
    for part in parts:
        answered, texts = without_texts(part.results)
        for vocabulary, cells in zip(words, texts, strict=False):
            vocabulary.add(cells)
        truths = true_classes(model, part.truths)
        classes = np.where(truths < 0, part.results.class_index.clip(0), truths)
        source = np.full(len(part), sources.setdefault(part.source, len(sources)))
        fields = per_input(answered)
        sample.add(np.zeros(len(part), int), classes, source, *fields.values())
        inputs += len(part)
    if inputs:
        _, _, classes, units, *arrays = sample.rows()
        whole = replace(answered, **dict(zip(fields, arrays, strict=True)))
    if not inputs or not (whole.class_index >= 0).any():
        raise InputError("the model gives none of the reference data a label")
    return Sample(whole, whole.features, classes, units if model.sample_rate else None, inputs)


def without_overconfidence(model: Model, taken: Reference, own: Reference | None) -> Reference:
    """A model is surer of its training data than of any other. So of that data its own out-of-fold
    answers stay, and of other data, which may share rows with it, the less flattering ones."""
    if own is None or not own.answers.count or Expectation.of(model, own).has_new_priors:
        return taken
    labels = zip(own.answers.by_class[1:2], taken.answers.by_class[1:2], strict=False)
    if own.inputs == taken.inputs and all(np.allclose(*both, atol=0.01) for both in labels):
        return replace(taken, answers=own.answers)

    def lower(first: Array, second: Array) -> Array:
        return np.asarray(np.diff(np.maximum(first.cumsum(), second.cumsum()), prepend=0))

    new, old = taken.answers, own.answers
    answers = replace(
        new,
        confidence=lower(new.confidence, old.confidence),
        known_terms=lower(new.known_terms, old.known_terms),
        statuses=lower(new.statuses[::-1], old.statuses[::-1])[::-1],
    )
    return replace(taken, answers=answers)
