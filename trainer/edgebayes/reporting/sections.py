"""Turns what the pass over the data gathered into the page's sections."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgebayes_runtime import Explanation
from edgebayes_runtime.blob.front_ends import Baseline, Life
from edgebayes_runtime.results import STATUSES

from ..evaluation import NO_CLASS, Evaluation
from ..ranking import rank_by_use
from ..wording import percent
from . import accuracy, likelihoods, trends, walk, words
from .cases import Case
from .charts import BLUE, GREY, VERMILION, Axis, Bar, class_colours
from .listening import life_groups
from .survey import CONFIDENCE_EDGES, Survey

Sections = dict[str, Any]  # as the templates name them

_MOST_TRENDS = 4
_MOST_BARS = 20
_REASONS = 3
_ODD_ROWS = 500


class Told(NamedTuple):
    """A case, in the reader's terms."""

    number: int
    place: str
    truth: str | None
    case: Case
    why: Explanation
    colours: Sequence[str]  # of the winner and its rival
    quotes: list[list[words.Piece]]

    @property
    def reasons(self) -> list[tuple[str, float]]:
        """The strongest for the answer, the strongest against it, and what is left."""
        clues = [(one.description, one.evidence) for one in self.why.contributions]
        clues.append(("how common the two classes are", self.why.prior))
        clues.sort(key=lambda clue: -clue[1])
        shown = [clue for clue in clues[:_REASONS] if clue[1] > 0]
        shown += [clue for clue in clues[-1:] if clue[1] < 0]
        rest = self.why.lead - sum(nats for _, nats in shown)
        return shown + [("all the rest, together", rest)] * (len(clues) > len(shown))


def _told(survey: Survey, case: Case) -> Told:
    model, details = survey.model, case.details
    file = "/".join(Path(case.source).parts[-1 - ("start_s" in details) :])
    place = f"{file} at {details['start_s']:.4g} s" if "start_s" in details else file
    place += f", row {details['row']:,}" if "row" in details else ""
    truth = None if case.truth == NO_CLASS else survey.tally.names[case.truth]
    is_wrong = truth not in (None, str(case.result.label))
    why = walk.explained(model, case.row, case.truth if is_wrong else None)
    colours = [class_colours(model).get(str(name), GREY) for name in (why.winner, why.runner_up)]
    colours = colours if len(set(colours)) > 1 else [BLUE, VERMILION]
    return Told(case.number, place, truth, case, why, colours, words.quotes(model, case.row, why))


def one_answer(survey: Survey, case: Case | None) -> Sections:
    if case is None:
        return {}
    model, told = survey.model, _told(survey, case)
    if case.result.label is None:
        return {"example": told}
    if isinstance(model.contents.front_end, Life):
        return {"example": told, "life_walk": walk.life_walk(model, case.row)}
    if isinstance(model.contents.front_end, Baseline):
        oddities = likelihoods.surprises(model, case.row[None])
        return {"example": told, "oddities": likelihoods.weight_bars(model, oddities)}
    return {"example": told, "walk": walk.walk(told.why)} if len(model.classes) > 1 else {}


def labelled(survey: Survey, figures: Evaluation) -> Sections:
    matrix, classes = accuracy.matrix(figures, len(survey.model.classes)), figures.classes
    order = list(range(len(classes)))
    if matrix.picture:
        order.sort(key=lambda index: (not classes[index].support, classes[index].recall))
    return {
        "figures": figures,
        "matrix": matrix,
        "class_order": order,
        "answered": np.any(figures.confusion, axis=0),
        "calibration": accuracy.calibration(survey.tally.reliability),
        "confidence": accuracy.confidence_histogram(CONFIDENCE_EDGES, survey.confidences),
        "mistakes": [_told(survey, case) for case in survey.mistakes.cases],
    }


def unlabelled(survey: Survey) -> Sections:
    counts, colours = survey.answers[:-1], list(class_colours(survey.model).items())
    commonest = np.argsort(-counts, kind="stable")[:_MOST_BARS]
    return {
        "answers": [
            Bar(name, counts[i] / max(counts.max(), 1), percent(counts[i] / survey.count), colour)
            for i in commonest
            for name, colour in [colours[i]]
        ],
        "more_answers": np.count_nonzero(counts) - np.count_nonzero(counts[commonest]),
        "confidence": accuracy.confidence_histogram(CONFIDENCE_EDGES, survey.confidences),
        "doubts": [_told(survey, case) for case in survey.doubts.cases],
    }


def familiarity(survey: Survey) -> Sections:
    """For a model of one class, on data that has classes of its own."""
    shares = {
        survey.tally.names[truth]: odd / (odd + ok)
        for truth, (odd, ok) in sorted(survey.ok_by_truth.items())
        if truth != NO_CLASS
    }
    return {"changed": [Bar(name, share, percent(share)) for name, share in shares.items()]}


def statuses(survey: Survey) -> Sections:
    return {
        "statuses": [
            Bar(
                f"{STATUSES[status]}: {why}",
                count / max(survey.statuses.values()),
                f"{count:,}",
                GREY,
            )
            for (status, why), count in survey.statuses.most_common()
        ]
    }


def features(survey: Survey) -> Sections:
    model, sample = survey.model, survey.sample()
    if not len(sample.rows):
        return {}
    if isinstance(model.contents.front_end, Life):
        return {"cards": likelihoods.life_maps(model, sample)}
    if isinstance(model.contents.front_end, Baseline):
        ranked = likelihoods.surprises(model, sample.rows[:: -(-len(sample.rows) // _ODD_ROWS)])
    elif len(model.classes) > 1 and model.feature_count > (model.text_count == 1):
        ranked = rank_by_use(model, sample.inputs).overall
    else:
        return {}
    return {
        "weights": likelihoods.weight_bars(model, ranked),
        "cards": likelihoods.cards(model, sample, ranked),
    }


def terms(survey: Survey) -> Sections:
    model = survey.model
    is_wanted = model.text_count and len(model.classes) > 1
    return {"terms": words.leading_terms(model, survey.sample().inputs)} if is_wanted else {}


def vibration(survey: Survey) -> Sections:
    model, front_end = survey.model, survey.model.contents.front_end
    if front_end is None:
        return {}
    is_life = isinstance(front_end, Life)
    groups = life_groups(front_end) if isinstance(front_end, Life) else survey.tally.names
    colours = class_colours(model)
    title = "age" if survey.listening.has_ages else "recordings played one after another"
    timelines = [
        (
            name or "",
            timeline,
            Axis.of_seconds(timeline.first, timeline.last, title, 6 - 2 * is_life),
        )
        for name, timeline in survey.listening.timelines.items()
    ]
    sections: Sections = {
        "spectra": survey.listening.spectra.drawn([*groups, *STATUSES], colours, {})
    }
    if is_life and len(timelines) > 1:
        lives = [trends.life_plot(timeline, x, name) for name, timeline, x in timelines]
        sections["lives"] = [plot for plot in lives if plot]
    else:
        lanes = colours if len(model.classes) > 1 and not is_life else {}
        sections["trends"] = [
            trends.trend(timeline, x, name, lanes) for name, timeline, x in timelines[:_MOST_TRENDS]
        ]
    shown = sections.get("lives") or sections.get("trends", ())
    specimens = {one.group for one in survey.recordings} if len(timelines) > 1 else timelines
    return sections | {"more_specimens": len(specimens) - len(shown)}
