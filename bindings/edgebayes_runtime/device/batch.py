"""A piece of input for a device."""

from typing import Literal, NamedTuple

from .._c import Array


class Batch(NamedTuple):
    inputs: Array  # rows of features, or (instants, axes) samples that continue the last batch's
    place: str  # where it came from, for messages
    rpm: float | None = None
    ending: Literal["lost", "flush"] | None = None  # what to tell the stream after the samples
    age_s: float | None = None  # of the bearing, for a model of remaining life
