"""The commands that work with a device."""

from typing import Annotated, Any

import typer
from typer import Option

import edgebayes

from . import device_printing, printing
from .app import Data, Json, ModelFile, app, with_options
from .recording_commands import reading_options


@app.command()
@with_options(reading_options)
def validate(
    model: ModelFile,
    data: Data,
    target: Annotated[
        str, Option(help="cortex-a53, linux-arm64, cortex-m4 or cortex-m0.", metavar="CORE")
    ],
    limit: Annotated[
        int | None, Option(metavar="N", help="Compare only N inputs, spread over the data.")
    ] = None,
    clock: Annotated[
        float | None, Option(metavar="MHZ", help="The clock for the estimate of time.")
    ] = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Run a model under QEMU, and compare every bit with this computer's."""
    result = edgebayes.validate(model, data, target, limit=limit, clock_mhz=clock, **options)
    if json:
        printing.as_json(result, flash_bytes=result.flash_bytes, estimated_ms=result.estimated_ms)
    else:
        device_printing.validation(result)
    raise typer.Exit(int(result.mismatches > 0))
