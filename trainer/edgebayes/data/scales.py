"""Keeps files of integers and of floats from differing in scale unnoticed."""

import logging
from collections.abc import Sequence

import numpy as np

from edgebayes_runtime import InputError

from .formats import SIGNAL_FORMATS
from .recording import Recording, as_floats

log = logging.getLogger("edgebayes")

_MOST_RATIO = 30  # between the typical levels of two kinds of file
_FILES_MEASURED = 16
_INSTANTS_MEASURED = 1 << 14
_SCALED, _COUNTS, _FLOATS = "integers, scaled to ±1", "integers, taken as they are", "floats"


def _level(recordings: Sequence[Recording]) -> float:
    levels = []
    for one in recordings[:: -(-len(recordings) // _FILES_MEASURED)]:
        block = np.ma.masked_invalid(as_floats(next(one.blocks(_INSTANTS_MEASURED))).astype(float))
        levels.append(np.ma.filled(block.std(axis=0), 0).max())
    return float(np.median(levels))


def check_scales(counts: Sequence[tuple[Recording, float | None]]) -> None:
    """Takes each recording with what one of its integers reads as."""
    kinds: dict[str, list[Recording]] = {}
    for recording, count in counts:
        kind = _FLOATS if count is None else _COUNTS if count == 1 else _SCALED
        kinds.setdefault(kind, []).append(recording)
    said = {kind: f"{own[0].path} holds {kind}" for kind, own in kinds.items()}
    advice = "--scale gives the value of one count"
    if len(kinds) > 1:
        levels = {kind: _level(own) for kind, own in kinds.items()}
        quiet, *_, loud = sorted(levels, key=levels.__getitem__)
        if levels[loud] > _MOST_RATIO * levels[quiet] > 0:
            raise InputError(
                f"{said[loud]}, and {said[quiet]}; the first kind is "
                f"{levels[loud] / levels[quiet]:,.0f} times as large in scale: {advice}"
            )
    is_usual = all(SIGNAL_FORMATS.get(one.path.suffix.lower()) == "wav" for one, _ in counts)
    if len(kinds) > 1 or not (is_usual or _FLOATS in kinds):
        log.warning("%s; %s.", ", and ".join(said.values()), advice)
