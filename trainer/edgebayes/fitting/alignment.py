"""Spends spare bytes of the budget on speed."""

from dataclasses import replace

from edgebayes_runtime import Model, blob


def _aligned(block: blob.Block) -> blob.Block:
    if not isinstance(block, blob.GridBlock | blob.EdgeBlock):
        return block
    row_bytes = block.tables[0].shape[1] * block.cost_bits // 8
    return replace(block, aligned_rows=-row_bytes % 16 < row_bytes)


def without_aligned_rows(contents: blob.Contents) -> blob.Contents:
    blocks = [
        replace(one, aligned_rows=False)
        if isinstance(one, blob.GridBlock | blob.EdgeBlock)
        else one
        for one in contents.blocks
    ]
    return replace(contents, blocks=blocks)


def with_aligned_rows(model: Model, budget: int) -> Model:
    """Rows at multiples of 16 bytes save the A53 an instruction each. The answers stay the same."""
    blocks = list(map(_aligned, model.contents.blocks))
    aligned = blob.encode(replace(model.contents, blocks=blocks))
    return Model(aligned) if len(aligned) <= budget else model
