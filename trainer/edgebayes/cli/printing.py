"""Results as text for people, or as JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import Any

HELD_OUT = {
    "group": "by group",
    "recording": "by recording",
    "rows": "by rows, in stratified folds",
    "time": "by stretches of time",
    "none": "not at all",
}


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _finite(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(one) for one in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_json(result: Any, **extra: Any) -> None:
    values = {field.name: getattr(result, field.name) for field in fields(result)}
    print(json.dumps(_finite(values | extra), default=lambda one: _finite(asdict(one))))


def shown(value: object) -> str:
    """Users' text, with no character that would move the cursor or start a new line."""
    text = str(value)
    return text if text.isprintable() else repr(text)[1:-1]


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}%"


def table(rows: Sequence[Sequence[object]], alignment: str) -> None:
    """`alignment` has < or > per column; its last one repeats."""
    from rich.cells import cell_len

    cells = [list(map(shown, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    sides = alignment.ljust(len(widths), alignment[-1])
    for row in cells:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        parts = zip(row, gaps, sides, strict=False)
        line = "  ".join(cell + gap if side == "<" else gap + cell for cell, gap, side in parts)
        print("  " + line.rstrip())
