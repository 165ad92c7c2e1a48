"""The commands and options that are for recordings alone."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import edgebayes

from . import printing, recording_printing
from .app import Json, Output, app, table_file_options, with_options

BearingNames = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="A bearing of the catalogue, such as 6205. Repeat for a second."),
]
Geometries = Annotated[
    list[str] | None,
    Option(metavar="BALLS,BALL,PITCH[,ANGLE]", help="A bearing by its balls and two diameters."),
]
FaultOrders = Annotated[
    list[str] | None,
    Option(metavar="BPFO,BPFI,BSF,FTF", help="A bearing by its orders. BSF is the ball's spin."),
]
Ignored = Annotated[
    list[str] | None,
    Option(metavar="ORDERS", help="Known sources, such as vane pass, in multiples of shaft speed."),
]
Unit = Annotated[
    str | None,
    Option(
        "--unit", metavar="UNIT", help="g, mg, m/s2, mm/s2 or in/s2. Adds velocity RMS in mm/s."
    ),
]
Sensitivity = Annotated[
    float | None, Option(metavar="N", help="What the samples read for one unit; by default 1.")
]
Rpm = Annotated[
    float | None, Option(metavar="N", help="The shaft's speed, in place of a manifest's rpm.")
]


def training_options(
    window: Annotated[
        int | None, Option(metavar="SAMPLES", help="A power of two; by default about 1/6 s.")
    ] = None,
    shares: Annotated[
        bool,
        Option("--shares", help="Use only each band's share of the energy, whatever the gain."),
    ] = False,
    simple: Annotated[
        bool, Option("--simple", help="Thresholds on band shares of a 512-bin spectrum at 100 Hz.")
    ] = False,
    noise: Annotated[bool, Option(help="Also learn each class under added noise.")] = True,
    rpm: Rpm = None,
    bearing: BearingNames = None,
    geometry: Geometries = None,
    orders: FaultOrders = None,
    ignore: Ignored = None,
    unit: Unit = None,
    sensitivity: Sensitivity = None,
) -> None:
    """What `train` takes for recordings."""


@with_options(table_file_options)
def file_options(
    channel: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Signals, by name or number from 1; up to three, with commas."),
    ] = None,
    rate: Annotated[
        float | None,
        Option(
            metavar="HZ",
            help="The sample rate of files that state none. `train` also resamples down to it.",
        ),
    ] = None,
    layout: Annotated[
        str | None,
        Option(
            metavar="ORDER",
            help="columns or rows: a signal in each. windows:AXES: a window a row, interleaved.",
        ),
    ] = None,
    scale: Annotated[
        float | None, Option(metavar="N", help="The value of one count, in files of integers.")
    ] = None,
    **options: Any,
) -> None:
    """What every command that reads recordings or tables takes."""


@with_options(file_options)
def reading_options(rpm: Rpm = None, **options: Any) -> None:
    """What every command that runs a model takes."""


@app.command()
def bearing(
    output: Output,
    rate: Annotated[int, Option(metavar="HZ", help="The device's sample rate.")],
    bearing: BearingNames = None,
    geometry: Geometries = None,
    orders: FaultOrders = None,
    ignore: Ignored = None,
    unit: Unit = None,
    sensitivity: Sensitivity = None,
    json: Json = False,
) -> None:
    """Make a fault model from a bearing's geometry, with no recordings."""
    training = edgebayes.bearing(
        output,
        rate=rate,
        bearing=bearing,
        geometry=geometry,
        orders=orders,
        ignore=ignore,
        unit=unit,
        sensitivity=sensitivity,
    )
    if json:
        printing.as_json(training, model=str(output), size_bytes=len(training.model.blob))
    else:
        recording_printing.bearing_training(training, output)


@app.command()
def simulate(
    output: Annotated[Path, Option("-o", "--output", metavar="FOLDER", help="Where to write.")],
    rate: Annotated[int, Option(metavar="HZ", help="The sample rate.")] = 12000,
    seconds: Annotated[float, Option(help="The length of each recording.")] = 4.0,
    rpm: Annotated[float, Option(help="The shaft speed.")] = 1800.0,
    seed: Annotated[int, Option(help="Another seed gives other bearings.")] = 0,
    rotor: Annotated[
        bool, Option("--rotor", help="Imbalance and misalignment, not bearing faults.")
    ] = False,
) -> None:
    """Write simulated recordings of healthy and damaged bearings."""
    manifest = edgebayes.simulate(
        output, rate=rate, seconds=seconds, rpm=rpm, seed=seed, rotor=rotor
    )
    print(f"Simulated recordings are listed in {manifest}")
