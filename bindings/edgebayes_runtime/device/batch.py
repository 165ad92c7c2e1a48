"""A piece of input for a device."""

from typing import Any, Literal, NamedTuple


class Batch(NamedTuple):
    inputs: (
        Any  # rows that can be sliced, or (instants, axes) samples that continue the last batch's
    )
    place: str  # where it came from, for messages
    rpm: float | None = None
    ending: Literal["lost", "flush"] | None = None  # what to tell the stream after the samples
    age_s: float | None = None  # of the bearing, for a model of remaining life
