"""The `report` command."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from edgebayes_runtime import InputError, Model
from edgebayes_runtime.blob.front_ends import Life
from edgebayes_runtime.blob.orders import FAULTS, Orders
from edgebayes_runtime.device.targets import find_target
from edgebayes_runtime.files import replacing

from ..data import DataPath
from ..drifting.findings import Drift
from ..inputs import ModelSource, as_model, refuse_options
from ..vibration.bearings import Numbers, named_bearings
from . import device, verdict
from .charts import class_colours
from .contents import Request, checksum, of_data, of_log, of_state
from .gateway_log import clips_in, is_log, is_state
from .page import render
from .shifts import shifts


@dataclass(frozen=True)
class Report:
    """The file that was written, and what it leads with."""

    path: str
    size_bytes: int
    verdict: str
    method: list[str]
    cautions: list[str]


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
    request = Request(opened, label, reference, explain, strikes, cores, options)
    if is_log(path):
        found = of_log(request, path, None if state is None else Path(state))
    elif state is not None:
        raise InputError(f"--state goes with a gateway's log, which {data} is not")
    elif is_state(path) or clips_in(path):
        found = of_state(request, path)
    else:
        found = of_data(request, data)
    if isinstance(found.get("drift"), Drift):
        verdict.add_drift(found["verdict"], found["drift"])
        found["shifts"] = shifts(found["drift"])
    found |= {
        "model": opened,
        "model_name": "the model" if isinstance(model, Model) else Path(model).name,
        "checksum": checksum(opened),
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
