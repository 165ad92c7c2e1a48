"""The `report` command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import edgebayes

from . import printing
from .app import Json, Label, ModelFile, app, with_options
from .recording_commands import BearingNames, FaultOrders, Geometries, reading_options


def report_options(
    reference: Annotated[
        Path | None, Option(metavar="DATA", help="What to judge drift by, as for `drift`.")
    ] = None,
    explain: Annotated[
        int | None, Option(metavar="N", min=1, help="The row or window to walk through, from 1.")
    ] = None,
    state: Annotated[
        Path | None, Option(metavar="FOLDER", help="The state folder that goes with a log.")
    ] = None,
    bearing: BearingNames = None,
    geometry: Geometries = None,
    orders: FaultOrders = None,
) -> None:
    """What `report` passes on as it is."""


@app.command()
@with_options(report_options, reading_options)
def report(
    model: ModelFile,
    data: Annotated[
        Path,
        Argument(metavar="DATA", help="What `predict` takes, or a gateway's log or state folder."),
    ],
    output: Annotated[Path, Option("-o", "--output", metavar="FILE.html", help="The page.")],
    label: Label = None,
    target: Annotated[
        list[str] | None,
        Option(
            "--target",
            metavar="TARGET",
            help="A core to emulate; may be repeated. By default one that was emulated before.",
        ),
    ] = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Write one HTML page on how a model does, and why."""
    written = edgebayes.report(model, data, output, label=label, targets=target or None, **options)
    if json:
        printing.as_json(written)
        return
    for line in (written.verdict, *written.cautions, f"Wrote {written.path}"):
        print(printing.shown(line))
