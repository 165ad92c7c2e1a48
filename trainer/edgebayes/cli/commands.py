"""The commands and their options."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import edgebayes

from . import printing

app = typer.Typer(
    help="Naive Bayes for small ARM devices: train here, and prove that the device agrees.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A .ebb file.")]
Data = Annotated[
    Path,
    Argument(
        metavar="DATA", help="A WAV recording, a folder with a sub-folder per class, or a manifest."
    ),
]
Label = Annotated[
    str | None, Option(metavar="COLUMN", help="The column of classes, by name or number from 1.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("edgebayes", version("edgebayes"))
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def train(
    data: Data,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The file to write.")],
    label: Label = None,
    budget: Annotated[int, Option(metavar="BYTES", help="The largest size of the model.")] = 32768,
    window: Annotated[
        int | None, Option(metavar="SAMPLES", help="A power of two; by default about 1/6 s.")
    ] = None,
    rate: Annotated[
        int | None, Option(metavar="HZ", help="The device's sample rate; by default the lowest.")
    ] = None,
    shares: Annotated[
        bool, Option("--shares", help="Use each band's share of the energy, whatever the gain.")
    ] = False,
    json: Json = False,
) -> None:
    """Train a model, and measure it on held-out data."""
    training = edgebayes.train(
        data, output, label=label, budget=budget, window=window, rate=rate, shares=shares
    )
    if json:
        printing.as_json(training, model=str(output), size_bytes=len(training.model.blob))
    else:
        printing.recording_training(training, output, budget)


@app.command()
def predict(model: ModelFile, data: Data, json: Json = False) -> None:
    """Print a label for each window."""
    printing.predictions(edgebayes.predict(model, data), json)


@app.command()
def evaluate(model: ModelFile, data: Data, label: Label = None, json: Json = False) -> None:
    """Measure a model on labelled data."""
    evaluation = edgebayes.evaluate(model, data, label=label)
    (printing.as_json if json else printing.evaluation)(evaluation)


@app.command()
def inspect(model: ModelFile, json: Json = False) -> None:
    """Show what a model holds and needs."""
    (printing.as_json if json else printing.inspection)(edgebayes.inspect(model))


@app.command()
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
) -> None:
    """Run a model under QEMU, and compare every bit with this computer's."""
    result = edgebayes.validate(model, data, target, limit=limit, clock_mhz=clock)
    if json:
        printing.as_json(result, flash_bytes=result.flash_bytes, estimated_ms=result.estimated_ms)
    else:
        printing.validation(result)
    raise typer.Exit(int(result.mismatches > 0))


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
