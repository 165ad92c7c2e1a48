"""What a model takes of a device."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from edgebayes_runtime import EdgebayesError, Model, blob
from edgebayes_runtime.device.batch import Batch
from edgebayes_runtime.device.comparison import Validation, compare_under_emulation
from edgebayes_runtime.device.firmware import SOURCES, build_firmware, cache_folder
from edgebayes_runtime.device.targets import TARGETS, Target

from ..wording import size
from .charts import Bar

EMULATED_INPUTS = 16
_PARTS = {
    **dict.fromkeys([*blob.blocks.BLOCKS, b"TEXT", b"SPRS"], "likelihoods"),
    **dict.fromkeys([b"CLAS", b"feat", b"cats"], "names"),
    **dict.fromkeys([*blob.front_ends.FRONT_ENDS, b"PICK", b"XFRM"], "preparing the input"),
    b"HEAD": "priors and limits",
    b"drft": "reference for drift",
}
_REST = "notes and framing"


class Emulation(NamedTuple):
    target: str
    validation: Validation | None
    failure: str | None = None


def blob_parts(model: Model) -> list[Bar]:
    sizes: dict[str, int] = {}
    for tag, section in blob.sections(model.blob):
        if tag in _PARTS and section:
            sizes[_PARTS[tag]] = sizes.get(_PARTS[tag], 0) + len(section)
    sizes[_REST] = len(model.blob) - sum(sizes.values())
    ordered = sorted(sizes.items(), key=lambda pair: -pair[1])
    return [Bar(name, count / ordered[0][1], size(count)) for name, count in ordered]


def ready_targets() -> list[Target]:
    """The first core whose firmware is built already: that takes longer than a whole report."""
    for target in TARGETS.values():
        with suppress(EdgebayesError):  # there is no compiler for it
            if target.bare_metal and cache_folder(target, SOURCES, ["console"]).exists():
                return [target]
    return []


def emulations(
    model: Model, batches: Iterable[Batch], targets: Sequence[Target]
) -> list[Emulation]:
    """A missing tool, or a core that is too small, is something to report, not an error."""
    kept, found = list(batches) if targets else [], []
    for target in targets:
        try:
            validation = compare_under_emulation(model, kept, build_firmware(target))
            found.append(Emulation(target.name, validation))
        except EdgebayesError as error:
            found.append(Emulation(target.name, None, str(error)))
    return found
