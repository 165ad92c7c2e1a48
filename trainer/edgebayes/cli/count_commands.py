"""The commands that make and combine counts."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import edgebayes

from . import printing, table_commands
from .app import Data, Json, Label, app, with_options
from .recording_commands import file_options
from .table_printing import listed_classes

if TYPE_CHECKING:
    from ..counting.counts import Counts

CountsOutput = Annotated[
    Path, Option("-o", "--output", metavar="COUNTS", help="The .ebc file to write.")
]


def recording_options(
    window: Annotated[int | None, Option(metavar="SAMPLES", help="As for train.")] = None,
    shares: Annotated[bool, Option("--shares", help="As for train.")] = False,
) -> None:
    """What `count` takes for recordings."""


def _print(counts: "Counts", output: Path, as_json: bool) -> None:
    unit = "windows" if counts.kind == "recordings" else "rows"
    if as_json:
        import json

        fields = {"counts": str(output), "kind": counts.kind, "rows": counts.rows}
        print(json.dumps(fields | {"class_rows": counts.rows_by_class}))
        return
    print(f"Wrote {printing.shown(output)}: the counts of {counts.rows:,} {unit}.")
    print(f"Classes: {listed_classes(counts.rows_by_class)}.")


@app.command()
@with_options(
    table_commands.column_options, recording_options, file_options, table_commands.cluster_options
)
def count(
    data: Data, output: CountsOutput, label: Label = None, json: Json = False, **options: Any
) -> None:
    """Count data of any size, for `train` to make a model from."""
    keywords = table_commands.as_keywords(options)
    _print(edgebayes.count(data, output, label=label, **keywords), output, json)


@app.command()
@with_options(file_options, table_commands.cluster_options)
def update(
    counts: Annotated[Path, Argument(metavar="COUNTS", help="A .ebc file.")],
    data: Data,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="COUNTS", help="The file to write, if not that one."),
    ] = None,
    label: Label = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Add new data to counts, without the old data."""
    output = output or counts
    _print(edgebayes.update(counts, data, output, label=label, **options), output, json)


@app.command()
def merge(
    counts: Annotated[list[Path], Argument(metavar="COUNTS...", help=".ebc files.")],
    output: CountsOutput,
    json: Json = False,
) -> None:
    """Add up counts that were made apart."""
    _print(edgebayes.merge(counts, output), output, json)
