"""One spelling for each class."""

import logging
from collections import Counter
from collections.abc import Iterable

from edgebayes_runtime.rows import plain_name

log = logging.getLogger("edgebayes")


def usual_spellings(labels: Iterable[str | None]) -> dict[str | None, str | None]:
    """For each label the commonest of those that differ from it only in letter case or spacing.
    Single letters, such as a and A, stay apart."""
    usual: dict[str, str] = {}
    spellings: dict[str | None, str | None] = {None: None}
    for label, _ in Counter(filter(None, labels)).most_common():
        spellings[label] = usual.setdefault(plain_name(label) if len(label) > 1 else label, label)
        if spellings[label] != label:
            log.warning("Taking class %r to be %r.", label, spellings[label])
    return spellings
