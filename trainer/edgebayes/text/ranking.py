"""The words and phrases that speak most for each class. A blob holds none, so data gives them."""

from collections import Counter, defaultdict

import numpy as np

from edgebayes_runtime import Array, Model
from edgebayes_runtime.explanation import feature_names
from edgebayes_runtime.texts import TextRows

_TERMS_PER_CLASS = 25
_MOST_BYTES = 300_000


def top_terms(model: Model, rows: TextRows) -> dict[str, list[tuple[str, float]]]:
    """Each with its mean weight in nats. Of two that weigh the same, the commoner comes first."""
    section = model.contents.text
    assert section is not None
    names = [feature_names(model.contents)[feature] for feature in section.features]
    sums: dict[str, Array] = defaultdict(lambda: np.zeros(len(model.classes)))
    uses: Counter[str] = Counter()
    read = 0
    for row in np.random.default_rng(0).permutation(len(rows)):
        for which, text in enumerate(rows.encoded(row)):
            read += len(text)
            for term, weights in model.terms(text, which):
                if weights is not None:
                    name = f"{names[which]}: {term}" if len(names) > 1 else term
                    sums[name] += weights
                    uses[name] += 1
        if read > _MOST_BYTES:
            break
    terms, counts = list(uses), np.reshape(list(uses.values()), (-1, 1))
    means = np.reshape([sums[term] for term in terms], (-1, len(model.classes))) / counts
    merits = means * np.log1p(counts) * (means == means.max(axis=1, keepdims=True))
    return {
        str(label): [
            (terms[at], round(float(means[at, index]), 4))
            for at in np.argsort(-merits[:, index], kind="stable")[:_TERMS_PER_CLASS]
            if merits[at, index] > 0
        ]
        for index, label in enumerate(model.classes)
    }
