"""Which sections a page has: for data, for a gateway's log, and for its state folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgebayes_runtime import Array, InputError, Model
from edgebayes_runtime.blob.front_ends import Life
from edgebayes_runtime.counters import reference_of
from edgebayes_runtime.device.targets import Target

from ..data import DataPath, Recording
from ..drifting.command import drift
from ..drifting.findings import Drift
from ..evaluation import label_column
from ..inputs import Inputs, open_inputs
from ..progress import track
from . import device, sections, verdict
from .charts import class_colours
from .gateway_log import GatewayLog, clips_in, is_state
from .log_verdict import verdict_of_log
from .sections import Sections
from .survey import Survey

_MOST_CLIPS = 6


@dataclass(frozen=True)
class Request:
    model: Model
    label: str | None
    reference: DataPath | None
    explain: int | None
    strikes: Array  # the fault orders to mark
    targets: Sequence[Target]
    options: dict[str, Any]

    def open(self, data: DataPath) -> Inputs:
        return open_inputs(self.model, data, label_column(self.model, self.label), **self.options)

    def drift(self, data: DataPath) -> Drift:
        label = label_column(self.model, self.label)
        return drift(self.model, data, reference=self.reference, label=label, **self.options)

    def drift_of_gateway(self, state: Path) -> Sections:
        """From the counters in its state folder, or else why they say nothing."""
        if not is_state(state) or not (self.reference or reference_of(self.model)):
            return {}
        try:
            return {"drift": self.drift(state)}
        except InputError as error:
            return {"drift": str(error)}

    def emulated(self, inputs: Inputs) -> Sections:
        batches = inputs.device_batches(device.EMULATED_INPUTS)
        return {"emulations": device.emulations(self.model, batches, self.targets)}

    def check_chosen(self, survey: Survey) -> None:
        if self.explain and survey.chosen is None:
            noun = verdict.noun_of(self.model)
            raise InputError(
                f"--explain {self.explain}: the last {noun} is number {survey.count:,}"
            )


def _recordings(inputs: Inputs) -> Sequence[Recording]:
    return getattr(inputs, "recordings", ())


def of_data(request: Request, data: DataPath) -> Sections:
    model, inputs = request.model, request.open(data)
    survey = Survey(model, _recordings(inputs), request.strikes, request.explain)
    for part in track(
        inputs.answers(probabilities=True, features=True), "Reading", len(inputs), len
    ):
        survey.add(part)
    if not survey.count:
        raise InputError(f"{data}: there is nothing in it to report on")
    request.check_chosen(survey)
    example = survey.chosen or next(iter(survey.examples.cases), None)
    own_drift = survey.drift.drift() if survey.drift else None
    is_training_data = own_drift is not None and own_drift.is_reference_data
    if isinstance(model.contents.front_end, Life):
        from ..vibration.life import evaluate_life

        has_truth = survey.last and all(one.rul_s is not None for one in survey.recordings)
        life = evaluate_life(model, data, **request.options) if has_truth else None
        found: Sections = {"verdict": verdict.of_life(survey, life, is_training_data)}
        example = survey.chosen or survey.last
    elif len(model.classes) == 1:
        found = {"verdict": verdict.of_baseline(survey, is_training_data)}
        found |= sections.familiarity(survey)
    elif survey.tally.has_known_class or (request.label and survey.tally.count):
        figures = survey.tally.evaluation()
        found = {"verdict": verdict.of_labelled(survey, figures, is_training_data)}
        found |= sections.labelled(survey, figures)
    else:
        found = {"verdict": verdict.of_unlabelled(survey), **sections.unlabelled(survey)}
    if request.reference is not None:
        found["drift"] = request.drift(data)
    elif own_drift:
        found["drift"] = own_drift
    found |= (
        sections.features(survey)
        | sections.terms(survey)
        | sections.statuses(survey)
        | sections.vibration(survey)
    )
    return found | sections.one_answer(survey, example) | request.emulated(inputs)


def _open_clips(request: Request, manifests: Sequence[Path]) -> tuple[dict[str, Inputs], list[str]]:
    """The latest ones by name, and why the model cannot take others, such as one with no speed."""
    clips, refusals = {}, []
    for path in manifests[-_MOST_CLIPS:]:
        try:
            clips[path.stem] = request.open(path)
        except InputError as error:
            refusals.append(str(error))
    return clips, refusals


def _of_clips(request: Request, clips: dict[str, Inputs]) -> tuple[Survey, Sections]:
    """Each one's spectra, and the last window, which raised the alarm."""
    recordings = [one for inputs in clips.values() for one in _recordings(inputs)]
    survey = Survey(request.model, recordings, request.strikes, request.explain)
    for name, inputs in clips.items():
        for part in inputs.answers(probabilities=True, features=True):
            survey.add(part, group=name)
    request.check_chosen(survey)
    alarms = {name: name.partition("-")[2] for name in clips}
    known = class_colours(request.model)
    colours = {name: known[alarm] for name, alarm in alarms.items() if alarm in known}
    found = {"spectra": survey.listening.spectra.drawn(list(clips), colours, alarms)}
    found |= sections.one_answer(survey, survey.chosen or survey.last)
    return survey, found | request.emulated([*clips.values()][-1])


def of_log(request: Request, path: Path, state: Path | None) -> Sections:
    model = request.model
    if state and not is_state(state):
        raise InputError(f"{state}: not a gateway's state folder")
    log = GatewayLog(path, model.sample_rate)
    if log.events["window" if not model.sample_rate else "row"]:
        raise InputError(f"{path}: the gateway ran another kind of model than this one")
    manifests = (clips_in(state) if state else log.clips()) if model.sample_rate else []
    clips, refusals = _open_clips(request, manifests)
    if request.explain and not clips:
        raise InputError("--explain needs the gateway's clips: name their folder with --state")
    is_named = len(model.classes) > 1 and not isinstance(model.contents.front_end, Life)
    found: Sections = {
        "verdict": verdict_of_log(log, model, checksum(model)),
        "log": log,
        "clips": len(manifests),
        "trends": [log.trend(class_colours(model) if is_named else {})],
    }
    found["verdict"].cautions += [f"A clip is left out: {why}." for why in refusals[-1:]]
    if clips:
        found |= _of_clips(request, clips)[1]
    if manifests:
        state = state or manifests[-1].resolve().parents[1]
    return found | (request.drift_of_gateway(state) if state else {})


def of_state(request: Request, folder: Path) -> Sections:
    if not (manifests := clips_in(folder)):
        raise InputError(f"{folder}: has no clips; give the gateway's log, and this as --state")
    clips, refusals = _open_clips(request, manifests)
    if not clips:
        raise InputError(refusals[-1])
    survey, found = _of_clips(request, clips)
    found |= {"verdict": verdict.of_unlabelled(survey), "clips": len(manifests)}
    return found | request.drift_of_gateway(folder)


def checksum(model: Model) -> str:
    return f"{model._c.checksum:08x}"
