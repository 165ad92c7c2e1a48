"""The commands and options that are for recordings alone."""

from pathlib import Path
from typing import Annotated

from typer import Option

import edgebayes

from .app import app


def training_options(
    window: Annotated[
        int | None, Option(metavar="SAMPLES", help="A power of two; by default about 1/6 s.")
    ] = None,
    rate: Annotated[
        int | None, Option(metavar="HZ", help="The device's sample rate; by default the lowest.")
    ] = None,
    shares: Annotated[
        bool, Option("--shares", help="Use each band's share of the energy, whatever the gain.")
    ] = False,
) -> None:
    """What `train` takes for recordings."""


def reading_options() -> None:
    """What every command that runs a model on recordings takes."""


@app.command()
def simulate(
    output: Annotated[Path, Option("-o", "--output", metavar="FOLDER", help="Where to write.")],
    rate: Annotated[int, Option(metavar="HZ", help="The sample rate.")] = 12000,
    seconds: Annotated[float, Option(help="The length of each recording.")] = 4.0,
    rpm: Annotated[float, Option(help="The shaft speed.")] = 1800.0,
    seed: Annotated[int, Option(help="Another seed gives other bearings.")] = 0,
) -> None:
    """Write simulated recordings of healthy and damaged bearings."""
    manifest = edgebayes.simulate(output, rate=rate, seconds=seconds, rpm=rpm, seed=seed)
    print(f"Simulated recordings are listed in {manifest}")
