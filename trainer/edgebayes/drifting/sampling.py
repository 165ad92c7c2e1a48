"""Takes a reference from a file of data, in bounded memory."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from edgebayes_runtime import Array, InputError, Model, Results
from edgebayes_runtime.blob.reference import Reference

from ..inputs import Answered
from .expectation import Expectation
from .reference import Sample, chosen
from .survey import true_classes, without_texts
from .vocabulary import Vocabulary

MOST_ROWS = 100_000
_MOST_CELLS = 10_000_000


def sample_of(model: Model, parts: Iterable[Answered], words: Sequence[Vocabulary] = ()) -> Sample:
    """An even random sample, in order. The predicted class stands in for a missing label. `words`
    count all of the texts meanwhile."""
    most = min(MOST_ROWS, _MOST_CELLS // model.feature_count)
    random, sources = np.random.default_rng(0), dict[str, int]()
    results: list[Results] = []
    facts: list[Array] = []  # per input: its lot, class and source
    inputs, held, highest_lot = 0, 0, 1.0
    for part in parts:
        answered, texts = without_texts(part.results)
        for vocabulary, cells in zip(words, texts, strict=False):
            vocabulary.add(cells)
        truths = true_classes(model, part.truths)
        classes = np.where(truths < 0, part.results.class_index.clip(0), truths)
        source = np.full(len(part), sources.setdefault(part.source, len(sources)))
        own = np.stack([random.random(len(part)), classes, source], axis=1)
        kept = own[:, 0] < highest_lot
        results.append(chosen(answered, kept))
        facts.append(own[kept])
        inputs, held = inputs + len(part), held + int(kept.sum())
        if held > 2 * most:
            joined = np.concatenate(facts)
            highest_lot = np.partition(joined[:, 0], most)[most]
            kept, held = joined[:, 0] < highest_lot, most
            results, facts = [chosen(Results.joined(results), kept)], [joined[kept]]
    if not any((one.class_index >= 0).any() for one in results):
        raise InputError("the model gives none of the reference data a label")
    whole, (_, classes, units) = Results.joined(results), np.concatenate(facts).T.astype(int)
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
