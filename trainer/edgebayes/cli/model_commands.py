"""The commands that make and run a model of any kind."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import edgebayes

from . import model_printing, printing, recording_commands, recording_printing
from .app import Data, Json, Label, ModelFile, app, with_options
from .recording_commands import reading_options


@app.command()
@with_options(recording_commands.training_options)
def train(
    data: Data,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The file to write.")],
    label: Label = None,
    budget: Annotated[int, Option(metavar="BYTES", help="The largest size of the model.")] = 32768,
    json: Json = False,
    **options: Any,
) -> None:
    """Train a model, and measure it on held-out data."""
    training = edgebayes.train(data, output, label=label, budget=budget, **options)
    if json:
        printing.as_json(training, model=str(output), size_bytes=len(training.model.blob))
    else:
        recording_printing.recording_training(training, output, budget)


@app.command()
@with_options(reading_options)
def predict(model: ModelFile, data: Data, json: Json = False, **options: Any) -> None:
    """Print a label for each row or window."""
    model_printing.predictions(edgebayes.predict(model, data, **options), json)


@app.command()
@with_options(reading_options)
def evaluate(
    model: ModelFile, data: Data, label: Label = None, json: Json = False, **options: Any
) -> None:
    """Measure a model on labelled data."""
    evaluation = edgebayes.evaluate(model, data, label=label, **options)
    (printing.as_json if json else model_printing.evaluation)(evaluation)


@app.command()
def inspect(model: ModelFile, json: Json = False) -> None:
    """Show what a model holds and needs."""
    (printing.as_json if json else model_printing.inspection)(edgebayes.inspect(model))
