"""The commands and options that are for tables alone."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import edgebayes

from . import model_printing, printing
from .app import Budget, Json, Label, ModelFile, Output, app, table_file_options, with_options

Priors = Annotated[
    list[str] | None,
    Option("--prior", metavar="CLASS=SHARE", help="How common a class is. Repeat for others."),
]


def column_options(
    likelihood: Annotated[
        list[str] | None,
        Option(
            metavar="[COLUMN=]KIND",
            help="binned, gaussian[:robust,yeo-johnson|box-cox], categorical, "
            "bernoulli[:THRESHOLD], multinomial, complement, cyclic:PERIOD, "
            "text[:multinomial|bernoulli|complement] or ignore. "
            "Repeat for other columns.",
        ),
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Hold out together the rows that agree in it.")
    ] = None,
    weight: Annotated[str | None, Option(metavar="COLUMN", help="The weight of each row.")] = None,
) -> None:
    """How a table is counted."""


def fitting_options(
    counting: Annotated[
        bool, Option("--counting", help="Pure counting: no refinement, pairs or calibration.")
    ] = False,
    no_pairs: Annotated[bool, Option("--no-pairs", help="No tables over two columns.")] = False,
    alpha: Annotated[float, Option(help="Added to every count.")] = 1.0,
    priors: Priors = None,
    prior_alpha: Annotated[float, Option(help="Added to the count of each class.")] = 0.0,
    keep_terms: Annotated[
        Path | None,
        Option(metavar="FILE", help="Words and phrases, one a line, that a text model must keep."),
    ] = None,
) -> None:
    """How a table's counts become a model."""


def cluster_options(
    workers: Annotated[
        int | None, Option(metavar="N", help="Read the data in N Dask processes on this machine.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Read it on the Dask cluster at this address.")
    ] = None,
) -> None:
    """Who reads the data, which never changes the result."""


training_options = (column_options, fitting_options, cluster_options)


def _shares(settings: list[str]) -> dict[str, float]:
    shares = {}
    for setting in settings:
        label, _, share = setting.rpartition("=")
        try:
            shares[label] = float(share.rstrip("%")) / (100 if share.endswith("%") else 1)
        except ValueError:
            raise typer.BadParameter(f"{setting!r} is not like worn=0.01 or worn=1%") from None
    return shares


def as_keywords(options: dict[str, Any]) -> dict[str, Any]:
    """The options as the package takes them."""
    keywords = dict(options)
    if settings := keywords.pop("likelihood", None):
        parts = (setting.rpartition("=") for setting in settings)
        keywords["likelihood"] = {column or "*": kind for column, _, kind in parts}
    if settings := keywords.pop("priors", None):
        keywords["priors"] = _shares(settings)
    for flag, keyword in (("counting", "refine"), ("no_pairs", "pairs")):
        if keywords.pop(flag, False):
            keywords[keyword] = False
    return keywords


@app.command()
@with_options(column_options, fitting_options, table_file_options)
def cross_validate(
    data: Annotated[Path, Argument(metavar="DATA", help="A table, or svmlight data.")],
    folds: Annotated[int, Option(metavar="K", help="The number of folds.")] = 5,
    label: Label = None,
    budget: Budget = 32768,
    json: Json = False,
    **options: Any,
) -> None:
    """Train without each fold of a table in turn, and measure on it."""
    keywords = as_keywords(options)
    result = edgebayes.cross_validate(data, folds=folds, label=label, budget=budget, **keywords)
    (printing.as_json if json else model_printing.evaluation)(result)


@app.command()
def priors(
    model: ModelFile,
    shares: Annotated[
        list[str], Argument(metavar="CLASS=SHARE...", help="Other classes keep their proportions.")
    ],
    output: Output,
) -> None:
    """Change how common a finished model takes its classes to be."""
    from edgebayes_runtime import Model

    changed = Model.load(model).with_priors(_shares(shares))
    changed.export(output)
    print(f"Wrote {output}.")
    shown = map(printing.percent, changed.contents.class_priors)
    printing.table([("class", "prior"), *zip(changed.classes, shown, strict=True)], "<>")
