"""Tells a column of free text from one of categories or IDs."""

import re
from collections.abc import Sequence

import numpy as np

from edgebayes_runtime import Array
from edgebayes_runtime.terms import WORD, cut

_JUDGED_TEXTS = 500
_JUDGED_CHARACTERS = 200
_TEXT_NAME = re.compile(
    r"(^| )(text|message|msg|sms|tweet|review|comment|sentence|body|subject|title|description|"
    r"summary|notes?|question|query|utterance|content|feedback)s?$"
)
_FEWEST_ROWS = 30  # to see whether cells keep being new
_LEAST_NEW = 0.1


def _mean_words(texts: Sequence[str], repeats: Array) -> float:
    """Numbers, codes and signs are no words."""
    step = -(-len(texts) // _JUDGED_TEXTS)
    plain = [
        re.sub(r"[a-zA-Z]*\d[a-zA-Z\d]*", " ", one[:_JUDGED_CHARACTERS]) for one in texts[::step]
    ]
    keys, bounds, _ = cut(plain, 1 << WORD)
    words = np.diff(np.append(0, np.cumsum(keys % 2))[bounds])
    return float(np.average(words, weights=repeats[::step]))


def is_free_text(spaced_name: str, texts: Sequence[str], repeats: Array, is_alone: bool) -> bool:
    """From a column's different cells, and how often each occurs. The fewer other signs there are,
    the more words it takes. One that `is_alone` is all there is to learn from."""
    if not len(texts):
        return False
    words, rows = _mean_words(texts, repeats), repeats.sum()
    keeps_being_new = rows >= _FEWEST_ROWS and np.count_nonzero(repeats <= 1) >= _LEAST_NEW * rows
    if is_alone or _TEXT_NAME.search(spaced_name):
        return words >= (0.9 if keeps_being_new else 1.5)
    return words >= (2.5 if keeps_being_new else 5)
