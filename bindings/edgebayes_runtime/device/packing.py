"""Rows of any kind as the bytes that a device takes. See docs/protocol.md."""

import struct
from itertools import pairwise
from typing import Any, cast

from .._c import lib
from ..blob.sparse import Sparse
from ..model import Model
from ..rows import narrowed
from ..sparse import sparse_rows
from ..texts import TextRows


def takes_packed(model: Model) -> bool:
    return bool(model.text_count or model.is_sparse)


def least_memory_bytes(model: Model) -> int:
    """That a device needs to run it. Texts and sparse rows take their own size besides."""
    row = 0 if model.is_sparse else 4 * (model.feature_count + model.text_count)
    inputs = model.stream_bytes if model.sample_rate else row
    text_list = 16 * (model.text_count + 1) if model.text_count else 0
    return 4 * len(model.classes) + text_list + inputs + model.workspace_bytes


def _with_texts(values: bytes, texts: list[bytes]) -> bytes:
    texts = [text[: lib.EB_MAX_TEXT_BYTES + 1] for text in texts]  # no more is read
    return b"".join([values, struct.pack(f"<{len(texts)}I", *map(len, texts)), *texts])


def packed_rows(model: Model, inputs: Any) -> list[bytes]:
    """Of whatever Model.predict takes."""
    if model.is_sparse:
        starts, numbers, values = sparse_rows(inputs, cast(Sparse, model.contents.front_end))
        return [numbers[a:b].tobytes() + values[a:b].tobytes() for a, b in pairwise(starts)]
    rows = narrowed(model.rows(inputs))
    if isinstance(rows, TextRows):
        values = rows.values.astype("<f4")
        return [_with_texts(values[at].tobytes(), rows.encoded(at)) for at in range(len(rows))]
    return [row.tobytes() for row in rows]
