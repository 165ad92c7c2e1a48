"""The `report` command."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from edgebayes_runtime import Array, InputError, Model
from edgebayes_runtime.blob.front_ends import Life
from edgebayes_runtime.blob.orders import FAULTS, Orders
from edgebayes_runtime.counters import reference_of
from edgebayes_runtime.device.targets import Target, find_target
from edgebayes_runtime.files import replacing

from ..data import DataPath, Recording
from ..drifting.command import drift
from ..drifting.findings import Drift
from ..evaluation import label_column
from ..inputs import Inputs, ModelSource, as_model, open_inputs, refuse_options
from ..progress import track
from ..vibration.bearings import Numbers, named_bearings
from . import device, sections, verdict
from .charts import class_colours
from .gateway_log import GatewayLog, clips_in, is_log, is_state
from .page import render
from .sections import Sections
from .shifts import shifts
from .survey import Survey

_MOST_CLIPS = 6


@dataclass(frozen=True)
class Report:
    """The file that was written, and what it leads with."""

    path: str
    size_bytes: int
    verdict: str
    method: list[str]
    cautions: list[str]


@dataclass(frozen=True)
class _Request:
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


def _of_data(request: _Request, data: DataPath) -> Sections:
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


def _of_clips(request: _Request, manifests: Sequence[Path]) -> tuple[Survey, Sections]:
    """The latest clips, each under its own name, and the last window, which raised the alarm."""
    clips = {path.stem: request.open(path) for path in manifests[-_MOST_CLIPS:]}
    recordings = [one for inputs in clips.values() for one in _recordings(inputs)]
    survey = Survey(request.model, recordings, request.strikes, request.explain)
    for name, inputs in clips.items():
        for part in inputs.answers(probabilities=True, features=True):
            survey.add(part, group=name)
    request.check_chosen(survey)
    alarms = {name: name.partition("-")[2] for name in clips}
    known = class_colours(request.model)
    colours = {name: known[alarm] for name, alarm in alarms.items() if alarm in known}
    found = {"spectra": survey.spectra.drawn(list(clips), colours, alarms), "clips": len(manifests)}
    found |= sections.one_answer(survey, survey.chosen or survey.last)
    return survey, found | request.emulated(clips[manifests[-1].stem])


def _of_log(request: _Request, path: Path, state: Path | None) -> Sections:
    model = request.model
    if state and not is_state(state):
        raise InputError(f"{state}: not a gateway's state folder")
    log = GatewayLog(path, model.sample_rate)
    if log.events["window" if not model.sample_rate else "row"]:
        raise InputError(f"{path}: the gateway ran another kind of model than this one")
    manifests = (clips_in(state) if state else log.clips()) if model.sample_rate else []
    if request.explain and not manifests:
        raise InputError("--explain needs the gateway's clips: name their folder with --state")
    is_named = len(model.classes) > 1 and not isinstance(model.contents.front_end, Life)
    found: Sections = {
        "verdict": verdict.of_log(log, model, _checksum(model)),
        "log": log,
        "trends": [log.trend(class_colours(model) if is_named else {})],
    }
    if manifests:
        found |= _of_clips(request, manifests)[1]
        state = state or manifests[-1].resolve().parents[1]
    return found | (request.drift_of_gateway(state) if state else {})


def _of_state(request: _Request, folder: Path) -> Sections:
    if not (manifests := clips_in(folder)):
        raise InputError(f"{folder}: has no clips; give the gateway's log, and this as --state")
    survey, found = _of_clips(request, manifests)
    return found | request.drift_of_gateway(folder) | {"verdict": verdict.of_unlabelled(survey)}


def _checksum(model: Model) -> str:
    return f"{model._c.checksum:08x}"


def report(
    model: ModelSource,
    data: DataPath,
    output: str | os.PathLike[str],
    *,
    label: str | None = None,
    reference: DataPath | None = None,
    explain: int | None = None,
    state: DataPath | None = None,
    targets: Sequence[str] | None = None,
    bearing: str | Sequence[str] | None = None,
    geometry: Numbers | Sequence[Numbers] | None = None,
    orders: Numbers | Sequence[Numbers] | None = None,
    **options: Any,
) -> Report:
    """Writes one HTML file on how a model does on this data, or on a gateway's log or clips.

    `explain` is the number, from 1, of the row or window to walk through. `targets` are the cores
    to emulate; by default one whose firmware is built already. A bearing's orders are marked in the
    envelope spectrum.

    >>> report("pump.ebb", "recordings", "pump.html").verdict
    """
    opened, path = as_model(model), Path(data)
    if explain is not None and explain < 1:
        raise InputError("--explain counts rows or windows from 1")
    _check_output(Path(output))
    strikes = np.reshape(
        [one.strikes for one in named_bearings(bearing, geometry, orders)], (-1, len(FAULTS))
    )
    if len(strikes) and not opened.sample_rate:
        refuse_options(["bearing"], "recordings")
    if isinstance(front_end := opened.contents.front_end, Orders) and not len(strikes):
        strikes = front_end.orders
    names = [targets] if isinstance(targets, str) else targets
    cores = device.ready_targets() if names is None else list(map(find_target, names))
    request = _Request(opened, label, reference, explain, strikes, cores, options)
    if is_log(path):
        found = _of_log(request, path, None if state is None else Path(state))
    elif state is not None:
        raise InputError(f"--state goes with a gateway's log, which {data} is not")
    elif is_state(path) or clips_in(path):
        found = _of_state(request, path)
    else:
        found = _of_data(request, data)
    if isinstance(found.get("drift"), Drift):
        verdict.add_drift(found["verdict"], found["drift"])
        found["shifts"] = shifts(found["drift"])
    found |= {
        "model": opened,
        "model_name": "the model" if isinstance(model, Model) else Path(model).name,
        "checksum": _checksum(opened),
        "data_name": path.resolve().name,
        "today": date.today(),
        "is_life": isinstance(front_end, Life),
        "noun": verdict.noun_of(opened),
        "colours": class_colours(opened),
        "blob_parts": device.blob_parts(opened),
    }
    page = render(found).encode()
    with replacing(output) as draft:
        draft.write_bytes(page)
    lead: verdict.Verdict = found["verdict"]
    return Report(
        str(output), len(page), f"{lead.figure} {lead.claim}.", lead.method, lead.cautions
    )


def _check_output(output: Path) -> None:
    """Before the work, not after it. The suffix keeps a slip from overwriting data or a model."""
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{output}: a report's name ends in .html")
    if not output.resolve().parent.is_dir():
        raise InputError(f"{output}: cannot be written: there is no folder {output.parent}")
