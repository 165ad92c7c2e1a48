"""Encodes blobs, and decodes those that the C runtime has accepted. See docs/blob.md."""

from .blocks import BernoulliBlock, Bins, Block, EdgeBlock, GaussianBlock, GridBlock, WeightBlock
from .container import MAX_BYTES, assemble, sections
from .contents import (
    MAX_COLUMNS,
    MAX_FEATURES,
    MAX_PRIOR_COST,
    NO_LIMIT,
    Contents,
    Transform,
    decode,
    decode_classes,
    encode,
    nats_per_unit,
    omissions,
    scale_for,
)
from .terms import TermTable
from .text import TextSection

__all__ = [
    "MAX_BYTES",
    "MAX_COLUMNS",
    "MAX_FEATURES",
    "MAX_PRIOR_COST",
    "NO_LIMIT",
    "BernoulliBlock",
    "Bins",
    "Block",
    "Contents",
    "EdgeBlock",
    "GaussianBlock",
    "GridBlock",
    "TermTable",
    "TextSection",
    "Transform",
    "WeightBlock",
    "assemble",
    "decode",
    "decode_classes",
    "encode",
    "nats_per_unit",
    "omissions",
    "scale_for",
    "sections",
]
