"""What the page leads with: one figure, how it was measured, and what should give pause."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from edgebayes_runtime import Model
from edgebayes_runtime.results import BAD_INPUT, STATUSES, UNFAMILIAR

from ..drifting.findings import Drift
from ..evaluation import Evaluation
from ..wording import counted, duration, percent, quoted
from .accuracy import interval
from .survey import Survey

if TYPE_CHECKING:
    from ..vibration.life import LifeFigures

_HELD_OUT = {
    "group": "whole specimens or groups",
    "recording": "whole recordings",
    "rows": "rows",
    "time": "stretches of the same recordings",
}
_USUAL_ODD_SHARE = {UNFAMILIAR: 0.05, BAD_INPUT: 0.01}  # training aims at 2% unfamiliar
_FLATTERED = "This looks like the training data, which flatters any model."
_HELD_OUT_MARGIN = 0.02  # that figure has an error too, and comes from models of fewer rows
_WEAK_RECALL = 0.7
_POOR_CALIBRATION = 0.05
_FEWEST_TO_JUDGE = 100
_INTERVAL_COVERS = 0.8


class Tile(NamedTuple):
    figure: str
    caption: str


@dataclass
class Verdict:
    figure: str
    claim: str  # continues the figure to a sentence
    tiles: list[Tile] = field(default_factory=list)
    method: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)


def noun_of(model: Model) -> str:
    if model.sample_rate:
        return "window"
    return "text" if model.feature_count == model.text_count == 1 else "row"


def _origin(survey: Survey) -> str:
    names = [recording.path.name for recording in survey.recordings]
    return "simulated " if names and all(name.startswith("simulated_") for name in names) else ""


def _data(survey: Survey) -> str:
    inputs = counted(survey.count, noun_of(survey.model))
    if not (recordings := survey.recordings):
        return f"The model's file scored {inputs} in the C runtime, as a device would."
    files = counted(len(recordings), _origin(survey) + "recording")
    seconds = duration(sum(one.seconds for one in recordings))
    return (
        f"The model's file scored {inputs} of {files} ({seconds}) in the C runtime, as a device "
        "would."
    )


def _held_out(model: Model) -> float | None:
    accuracy = model.contents.notes.get("accuracy")
    return accuracy if isinstance(accuracy, int | float) else None


def _training(model: Model) -> list[str]:
    notes = model.contents.notes
    if notes.get("trained_on") == "simulation":
        return ["The model was made from the bearing's geometry, and has seen no recording."]
    if (accuracy := _held_out(model)) is None:
        return []
    ways = [text for way, text in _HELD_OUT.items() if way in notes.get("held_out_by", ())]
    return [f"In training it was right on {percent(accuracy)}, with {' or '.join(ways)} held out."]


def _odd_inputs(survey: Survey) -> list[str]:
    cautions = []
    for status, usual in _USUAL_ODD_SHARE.items():
        own = {why: count for (of, why), count in survey.statuses.items() if of == status}
        if (share := sum(own.values()) / survey.count) > usual:
            what = "unlike the training data" if status == UNFAMILIAR else "unusable"
            cautions.append(
                f"{percent(share)} of the {noun_of(survey.model)}s are {what}, mostly for the "
                f"reason “{max(own, key=own.__getitem__)}”."
            )
    return cautions


def _status_tiles(survey: Survey) -> list[Tile]:
    return [
        Tile(percent(survey.share_of(status)), STATUSES[status].replace("_", " "))
        for status in (UNFAMILIAR, BAD_INPUT)
    ]


def _independent(survey: Survey) -> tuple[int, str]:
    """Windows of one recording, and recordings of one specimen, tend to fail together."""
    labelled = [one for one in survey.recordings if one.label is not None]
    if not labelled:
        return survey.tally.count, "row"
    if all(one.group is not None for one in labelled):
        return len({(one.group, one.label) for one in labelled}), "specimen"
    return len(labelled), "recording"


def of_labelled(survey: Survey, figures: Evaluation, is_training_data: bool) -> Verdict:
    model, noun = survey.model, noun_of(survey.model)
    units, unit = _independent(survey)
    low, high = map(float, interval(figures.accuracy, units))
    commonest = max(figures.classes, key=lambda one: one.support)
    guessing = commonest.support / figures.count
    verdict = Verdict(
        percent(figures.accuracy),
        f"right on {counted(figures.count, _origin(survey) + noun)}"
        + " that look like its training data" * is_training_data,
        [
            Tile(percent(figures.recall), "found of each class, on average"),
            Tile(percent(guessing), "by always naming the commonest class"),
            *_status_tiles(survey),
        ],
        [_data(survey), "Bad input counts as wrong, and unfamiliar input by its label."],
    )
    method, cautions = verdict.method, verdict.cautions
    if unlabelled := survey.count - figures.count:
        method.append(f"Left out for having no class: {counted(unlabelled, noun)}.")
    held_out = _held_out(model)
    if is_training_data:
        instead = (
            "" if held_out is None else f" Trust the {percent(held_out)} held out in training."
        )
        cautions.append(_FLATTERED + instead)
    else:
        method.append(
            f"On more data of this kind, expect {percent(low, 0)} to {percent(high, 0)}: a 95% "
            "interval"
            + f" over {counted(units, unit)}, since windows are not independent" * (unit != "row")
            + "."
        )
    method += _training(model)
    if not is_training_data and "trained_on" not in model.contents.notes:
        method.append("The figure holds only if none of this data was used in training.")
        if held_out is not None and low > held_out + _HELD_OUT_MARGIN:
            cautions.append(
                f"This is clearly above the {percent(held_out)} held out in training. The data may "
                "overlap the training data, or be easier."
            )
    if held_out is not None and high < held_out - _HELD_OUT_MARGIN:
        cautions.append(f"This is clearly below the {percent(held_out)} held out in training.")
    return _with_weaknesses(verdict, survey, figures, guessing)


def _with_weaknesses(
    verdict: Verdict, survey: Survey, figures: Evaluation, guessing: float
) -> Verdict:
    cautions, present = verdict.cautions, [one for one in figures.classes if one.support]
    if figures.accuracy <= guessing < 1:
        cautions.append("It is right no more often than by always naming the commonest class.")
    if strangers := survey.tally.strangers:
        cautions.append(f"Counted wrong, since the model has no such class: {quoted(strangers)}.")
    weak = [one for one in present if one.recall < _WEAK_RECALL and one.label not in strangers]
    if weak:
        worst = min(weak, key=lambda one: one.recall)
        others = (
            f", and under {percent(_WEAK_RECALL, 0)} of {counted(len(weak) - 1, 'other class')}"
        )
        found = f"only {percent(worst.recall)}" if worst.recall else "none"
        cautions.append(f"It finds {found} of “{worst.label}”{others * (len(weak) > 1)}.")
    if absent := [one.label for one in figures.classes if not one.support]:
        cautions.append(f"Not tested, since the data has none: {quoted(absent)}.")
    if figures.calibration_error > _POOR_CALIBRATION and figures.count >= _FEWEST_TO_JUDGE:
        _, stated, right = survey.tally.reliability.sum(axis=1)
        cautions.append(
            f"Its probabilities are off by {100 * figures.calibration_error:.0f} points on "
            f"average, and mostly too {'high' if stated > right else 'low'}."
        )
    cautions += _odd_inputs(survey)
    return verdict


def of_unlabelled(survey: Survey) -> Verdict:
    model, answers = survey.model, survey.answers
    inputs, commonest = counted(survey.count, noun_of(model)), int(answers.argmax())
    what = [*(f"answered “{name}”" for name in model.classes), "bad input"][commonest]
    verdict = Verdict(
        percent(answers[commonest] / survey.count),
        f"{what}, of {inputs}",
        [Tile(f"{(answers[:-1] > 0).sum():,} of {len(model.classes):,}", "classes were answered")],
        [_data(survey), "The data has no classes to compare with, so accuracy is not measured."],
        _odd_inputs(survey),
    )
    verdict.tiles += _status_tiles(survey)
    verdict.method += _training(model)
    if strangers := survey.tally.strangers:
        verdict.cautions.append(f"The data's classes are none of the model's: {quoted(strangers)}.")
    return verdict


def of_baseline(survey: Survey, is_training_data: bool) -> Verdict:
    verdict = Verdict(
        percent(survey.share_of(UNFAMILIAR)),
        f"of {counted(survey.count, noun_of(survey.model))} are unlike its training data",
        _status_tiles(survey)[1:],
        [
            _data(survey),
            "This model knows one class. It names no fault, but says when the input has changed.",
            "On a machine that has not changed, expect up to 2%. A load or a speed that was never "
            "learnt counts as a change.",
        ],
        _odd_inputs(survey),
    )
    verdict.cautions += [_FLATTERED] * is_training_data
    return verdict


def of_life(survey: Survey, figures: "LifeFigures | None", is_training_data: bool) -> Verdict:
    method = [
        _data(survey),
        "Each answer uses only the specimen's past. It is a median, inside an 80% interval.",
    ]
    if figures is None:
        if (last := survey.last) is None:
            return Verdict(
                "No answer", "since no window is usable", [], method, _odd_inputs(survey)
            )
        low, median, high = (duration(value) for value in last.row[-3:].tolist())
        method.append("The data does not say what was truly left, so the error is not measured.")
        tiles = [Tile(f"{low} to {high}", "80% interval: plan by this"), *_status_tiles(survey)]
        claim = f"of life left at the last window, in {last.source}"
        return Verdict(median, claim, tiles, method, _odd_inputs(survey))
    end = figures.last_tenth_error_s
    tiles = [Tile(duration(end), "mean error in the last tenth of life")] if end else []
    tiles += [
        Tile(percent(figures.covered), "of truths lie in the interval"),
        *_status_tiles(survey),
    ]
    method.append(
        "Errors are averaged per specimen first. They hold only for specimens that were not used "
        "in training, which itself prints the figures with each one held out."
    )
    cautions = [_FLATTERED] * is_training_data + _odd_inputs(survey)
    if figures.covered < _INTERVAL_COVERS - 0.1:
        cautions.append(
            f"The 80% interval holds the truth only {percent(figures.covered)} of the time."
        )
    claim = f"mean error in the remaining life of {counted(figures.specimens, 'specimen')}"
    return Verdict(duration(figures.error_s), claim, tiles, method, cautions)


def add_drift(verdict: Verdict, drift: Drift) -> None:
    if drift.alerts:
        more = f" (And {counted(len(drift.alerts) - 1, 'more alert')}.)" * (len(drift.alerts) > 1)
        verdict.cautions.append(f"Drift: {drift.alerts[0].message}{more}")
