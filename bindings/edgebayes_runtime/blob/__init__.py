"""Encodes blobs, and decodes those that the C runtime has accepted. See docs/blob.md."""

from .blocks import GaussianBlock, GridBlock
from .container import MAX_BYTES, assemble, sections
from .contents import (
    MAX_COLUMNS,
    MAX_FEATURES,
    NO_LIMIT,
    Contents,
    decode,
    decode_classes,
    encode,
    nats_per_unit,
    omissions,
    scale_for,
)

__all__ = [
    "MAX_BYTES",
    "MAX_COLUMNS",
    "MAX_FEATURES",
    "NO_LIMIT",
    "Contents",
    "GaussianBlock",
    "GridBlock",
    "assemble",
    "decode",
    "decode_classes",
    "encode",
    "nats_per_unit",
    "omissions",
    "scale_for",
    "sections",
]
