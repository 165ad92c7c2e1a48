"""The `inspect` command."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from edgebayes_runtime import Array, Model, blob
from edgebayes_runtime.explanation import feature_names
from edgebayes_runtime.texts import TextRows

from .data import DataPath
from .inputs import ModelSource, as_model, evenly_spread, open_inputs
from .ranking import Ranking, rank_by_tables, rank_by_use

_RANKED_INPUTS = 20_000


@dataclass(frozen=True)
class Inspection:
    size_bytes: int
    sections: list[tuple[str, int]]
    ram_bytes: int
    classes: list[Any]
    priors: list[float]
    regimes: list[int]
    features: list[str]  # in the order of a row, also those that are not scored
    categories: dict[str, list[str]]  # a category's code is its position here
    front_end: str | None
    texts: list[str]  # the features that are text
    text_terms: str | None  # what those are cut into
    ranking: Ranking
    training: dict[str, Any]


def _some_rows(model: Model, data: DataPath, **options: Any) -> Array | TextRows:
    inputs = open_inputs(model, data, **options)
    seen = 0
    rows: list[Any] = []
    for part in inputs.answers(features=True):
        assert part.results.features is not None
        rows.append(
            part.results.features[evenly_spread(seen, len(part), len(inputs), _RANKED_INPUTS)]
        )
        seen += len(part)
    return TextRows.joined(rows) if model.text_count else np.concatenate(rows)


def inspect(model: ModelSource, data: DataPath | None = None, **options: Any) -> Inspection:
    """What a blob holds and needs, and what it leans on: by its tables, or on this data."""
    model = as_model(model)
    contents = model.contents
    names = feature_names(contents)
    return Inspection(
        size_bytes=len(model.blob),
        sections=[(tag.decode("latin-1"), len(part)) for tag, part in blob.sections(model.blob)],
        ram_bytes=model.workspace_bytes + model.stream_bytes,
        classes=list(contents.classes),
        priors=contents.class_priors.tolist(),
        regimes=list(contents.regimes),
        features=names,
        categories={names[feature]: list(own) for feature, own in contents.categories.items()},
        front_end=contents.front_end.summary if contents.front_end else None,
        texts=[names[feature] for feature in contents.text.features] if contents.text else [],
        text_terms=contents.text.summary if contents.text else None,
        ranking=(
            rank_by_tables(model)
            if data is None
            else rank_by_use(model, _some_rows(model, data, **options))
        ),
        training=contents.notes,
    )
