"""The commands that tell when a model has gone stale."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import edgebayes

from . import printing
from .app import Data, Json, Label, ModelFile, Output, app, with_options
from .device_commands import Baud
from .recording_commands import reading_options


@app.command()
@with_options(reading_options)
def drift(
    model: ModelFile,
    data: Annotated[
        Path | None,
        Argument(metavar="[DATA]", help="New data, with or without labels, or a gateway's state."),
    ] = None,
    reference: Annotated[
        Path | None,
        Option(metavar="DATA", help="Compare with this. For text, give the training data."),
    ] = None,
    port: Annotated[
        str | None, Option("--port", metavar="PORT", help="Read the counters of this device.")
    ] = None,
    baud: Baud = 115200,
    reset: Annotated[
        bool, Option("--reset", help="Then start the device's or gateway's counters from zero.")
    ] = False,
    label: Label = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Say what has changed since training. The exit status is 1 if anything has."""
    options |= {"reference": reference, "port": port, "baud": baud, "reset": reset}
    found = edgebayes.drift(model, data, label=label, **options)
    if json:
        printing.as_json(found)
    else:
        count = len(found.alerts)
        verdict = "No drift" if found.is_conclusive else "No alert"
        verdict = f"{count} alert{'s' * (count > 1)}" if count else verdict
        inputs = f"{found.inputs:,} input{'s' * (found.inputs != 1)}"
        print(f"{verdict} in {inputs}; the reference has {found.reference_inputs:,}.")
        for alert in found.alerts:
            print(f"  - {printing.shown(alert.message)}")
        for note in found.notes:
            print(printing.shown(note))
    raise typer.Exit(int(bool(found.alerts)))


@app.command()
@with_options(reading_options)
def reference(
    model: ModelFile, data: Data, output: Output, label: Label = None, **options: Any
) -> None:
    """Store in a model what this data is like, for `drift` to compare with."""
    changed = edgebayes.reference(model, data, output, label=label, **options)
    print(f"Wrote {output}: {len(changed.blob):,} bytes, with a new reference.")
