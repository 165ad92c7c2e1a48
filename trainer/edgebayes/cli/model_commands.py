"""The commands that make and run a model of any kind."""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Argument, BadParameter, Option

import edgebayes

from . import (
    model_printing,
    printing,
    recording_commands,
    recording_printing,
    table_commands,
    table_printing,
)
from .app import Budget, Data, Json, Label, ModelFile, Output, app, with_options
from .recording_commands import reading_options

if TYPE_CHECKING:
    from ..tables.training import TableTraining
    from ..vibration.training import RecordingTraining


@app.command()
@with_options(
    recording_commands.file_options,
    recording_commands.training_options,
    *table_commands.training_options,
)
def train(
    data: Data,
    output: Output,
    label: Label = None,
    budget: Budget = 32768,
    json: Json = False,
    **options: Any,
) -> None:
    """Train a model, and measure it on held-out data."""
    keywords = table_commands.as_keywords(options)
    training = edgebayes.train(data, output, label=label, budget=budget, **keywords)
    if json:
        printing.as_json(training, model=str(output), size_bytes=len(training.model.blob))
    elif training.model.sample_rate:
        recording_printing.recording_training(cast("RecordingTraining", training), output, budget)
    else:
        table_printing.table_training(cast("TableTraining", training), output, budget)


@app.command()
@with_options(reading_options)
def predict(
    model: ModelFile,
    data: Data,
    label: Label = None,
    json: Json = False,
    csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    **options: Any,
) -> None:
    """Print a label for each row or window."""
    if json and csv:
        raise BadParameter("give --json or --csv, not both")
    from .prediction_printing import print_predictions

    answers = edgebayes.predict(model, data, label=label, **options)
    print_predictions(answers.batches, "json" if json else "csv" if csv else "text")


@app.command()
@with_options(reading_options)
def evaluate(
    model: ModelFile, data: Data, label: Label = None, json: Json = False, **options: Any
) -> None:
    """Measure a model on labelled data."""
    from ..evaluation import Evaluation

    evaluation = edgebayes.evaluate(model, data, label=label, **options)
    if json:
        printing.as_json(evaluation)
    elif isinstance(evaluation, Evaluation):
        model_printing.evaluation(evaluation)
    else:
        recording_printing.life_figures(evaluation)


@app.command()
@with_options(reading_options)
def explain(
    model: ModelFile,
    data: Data,
    limit: Annotated[
        int | None, Option(metavar="N", min=1, help="Only the first N inputs.")
    ] = None,
    top: Annotated[int, Option(metavar="N", min=1, help="Reasons shown one by one.")] = 8,
    label: Label = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Show why each row or window got its label."""
    explained = islice(edgebayes.explain(model, data, label=label, **options), limit)
    model_printing.explanations(explained, top, json)


@app.command()
@with_options(reading_options)
def inspect(
    model: ModelFile,
    data: Annotated[
        Path | None, Argument(metavar="[DATA]", help="Rank the features on it.")
    ] = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Show what a model holds and needs, and rank its features."""
    inspection = edgebayes.inspect(model, data, **options)
    (printing.as_json if json else model_printing.inspection)(inspection)
