"""One answer, as a walk from the prior to the posterior."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from edgebayes_runtime import Contribution, Explanation, Model, blob
from edgebayes_runtime.blob.front_ends import Life
from edgebayes_runtime.explanation import feature_names, number_text
from edgebayes_runtime.texts import TextRows

from ..wording import counted, factor
from .charts import BLUE, Axis, Plot, stairs

_MOST_STEPS = 10
_NEGLIGIBLE_NATS = 0.005
_DECADE = math.log(10)


class Step(NamedTuple):
    """In the log of the winner's odds against its rival."""

    clue: str
    start: float
    end: float

    @property
    def nats(self) -> float:
        return self.end - self.start

    @property
    def share(self) -> float:
        """The winner's chance after this step, were there only the two classes."""
        return 0.5 + math.tanh(self.end / 2) / 2


class Walk(NamedTuple):
    winner: str
    rival: str
    prior: Step
    steps: list[Step]
    axis: Axis

    @property
    def last(self) -> Step:
        return [self.prior, *self.steps][-1]


def _against(model: Model, row: Any, rival: int | None) -> Explanation:
    contents, why = model.contents, model.explain(row)
    if rival is None or rival >= len(model.classes) or why.runner_up == model.classes[rival]:
        return why
    contenders = [model.classes.tolist().index(why.winner), rival]
    priors = np.where(
        np.isin(contents.column_classes, contenders), contents.priors, -blob.MAX_PRIOR_COST
    )
    duel = Model(blob.encode(replace(contents, priors=priors)))
    return duel.explain(row)._replace(result=why.result)


def _by_value(model: Model, row: Any, clue: Contribution) -> Contribution:
    """A column's value is easier to read than the edges of its bin."""
    contents, names, parts = model.contents, feature_names(model.contents), []
    values = row.values[0] if isinstance(row, TextRows) else row
    for name in clue.features:
        index = names.index(name)
        is_text = contents.text and index in contents.text.features
        if contents.front_end or is_text or not np.isfinite(value := values[index]):
            return clue
        categories = dict(enumerate(contents.categories.get(index, ())))
        parts.append(f"{name} = {categories.get(value) or number_text(value)}")
    return clue._replace(description=" with ".join(parts))


def explained(model: Model, row: Any, rival: int | None) -> Explanation:
    """As Model.explain, but against this class if one is given, however far behind it came."""
    why = _against(model, row, rival)
    return why._replace(contributions=[_by_value(model, row, one) for one in why.contributions])


def _odds_axis(places: list[float]) -> Axis:
    low, high = min(*places, -0.5 * _DECADE), max(*places, 1.1 * _DECADE)
    room = 0.04 * (high - low)
    decades = Axis.over((low - room) / _DECADE, (high + room) / _DECADE, most_ticks=5)
    places = [_DECADE * decade for decade, _ in decades.ticks if decade % 1 == 0]
    if high - low < 2.5 * _DECADE:
        places = [
            nats for nats in np.log([1 / 30, 0.1, 1 / 3, 1, 3, 10, 30]) if low <= nats <= high
        ]
    ticks = [(nats, f"{factor(nats)} to 1" if nats else "even") for nats in places]
    return Axis(low - room, high + room, ticks=ticks)


def walk(why: Explanation) -> Walk:
    clues = [(one.description, one.evidence) for one in why.contributions]
    telling = sum(abs(nats) > _NEGLIGIBLE_NATS for _, nats in clues)
    shown = min(telling, _MOST_STEPS - (len(clues) > _MOST_STEPS))
    if rest := clues[shown:]:
        together = counted(len(rest), "weaker clue") + ", together" * (len(rest) > 1)
        clues[shown:] = [(together, sum(nats for _, nats in rest))]
    places = np.cumsum([why.prior, *(nats for _, nats in clues)]).tolist()
    steps = [Step(clue, *places[index : index + 2]) for index, (clue, _) in enumerate(clues)]
    prior = Step("", 0, why.prior)
    return Walk(str(why.winner), str(why.runner_up), prior, steps, _odds_axis(places))


def life_walk(model: Model, row: Any) -> list[Plot]:
    """The chance of each remaining life, as one clue after another is added."""
    front_end = model.contents.front_end
    assert isinstance(front_end, Life)
    clues = [index for index in model.contents.input_features.tolist() if np.isfinite(row[index])]
    rows = np.full((len(clues) + 1, len(row)), np.nan, np.float32)
    for step, feature in enumerate(clues, 1):
        rows[step:, feature] = row[feature]
    chances = model.predict_proba(rows).astype(float)
    edges = np.arange(len(model.classes) + 1) * front_end.stage_s
    x, y = Axis.of_seconds(0, edges[-1], "time left"), Axis(0, 1.05 * chances.max())
    titles = ["before any clue", *(front_end.describe(feature, row) for feature in clues)]
    outlines = (stairs(edges, own) for own in chances)
    return [
        Plot(x, y, title).band(xs, 0, heights, BLUE, 0.4).line(xs, heights, BLUE)
        for title, (xs, heights) in zip(titles, outlines, strict=True)
    ]
