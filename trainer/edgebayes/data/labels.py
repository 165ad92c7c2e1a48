"""One spelling for each class."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from edgebayes_runtime.rows import cell_number, plain_name

log = logging.getLogger("edgebayes")


def _class_key(label: str) -> object:
    number = cell_number(label)
    return plain_name(label) if number is None or math.isnan(number) else number


def class_finder(classes: Sequence[str]) -> Callable[[str], int | None]:
    """Finds a label's index among a model's classes, also as "Worn" for "worn", or 2.0 for 2."""
    exact = {name: index for index, name in enumerate(classes)}
    alike = {_class_key(name): index for name, index in exact.items()}
    return lambda label: exact.get(label, alike.get(_class_key(label)))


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
