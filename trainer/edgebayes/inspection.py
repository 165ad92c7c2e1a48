"""The `inspect` command."""

from dataclasses import dataclass
from typing import Any

from edgebayes_runtime import blob

from .inputs import ModelSource, as_model


@dataclass(frozen=True)
class Inspection:
    size_bytes: int
    sections: list[tuple[str, int]]
    ram_bytes: int
    classes: list[Any]
    regimes: list[int]
    features: list[str]  # those that the model scores
    front_end: str | None
    training: dict[str, Any]


def inspect(model: ModelSource) -> Inspection:
    """What a blob holds, and the memory that it needs."""
    model = as_model(model)
    contents = model.contents
    names = contents.front_end.feature_names if contents.front_end else []
    return Inspection(
        size_bytes=len(model.blob),
        sections=[(tag.decode("latin-1"), len(data)) for tag, data in blob.sections(model.blob)],
        ram_bytes=model.workspace_bytes + model.stream_bytes,
        classes=list(contents.classes),
        regimes=list(contents.regimes),
        features=names if contents.picks is None else [names[i] for i in contents.picks],
        front_end=contents.front_end.summary if contents.front_end else None,
        training=contents.notes,
    )
