"""The program, and what its commands share."""

import functools
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperGroup

_ORDER_OF_USE = (
    "train bearing simulate",
    "predict evaluate explain inspect report drift",
    "validate sdk emulate flash rollback status record play",
    "count update merge cross-validate priors reference",
)


class _Commands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Typer would list them as they were imported, and cut their descriptions short."""
        rows = []
        for names in _ORDER_OF_USE:
            rows += [(name, self.commands[name].help) for name in names.split()] + [("", "")]
        with formatter.section("Commands"):
            formatter.write_dl(rows[:-1])


app = typer.Typer(
    cls=_Commands,
    help="Naive Bayes for small ARM devices: train here, and prove that the device agrees.",
    epilog="`edgebayes COMMAND --help` lists a command's options.",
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
        metavar="DATA",
        help="A table, a recording, a folder with a sub-folder per class, or a manifest.",
    ),
]
Label = Annotated[
    str | None, Option(metavar="COLUMN", help="The column of classes, by name or number from 1.")
]
Output = Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The file to write.")]
Budget = Annotated[int, Option(metavar="BYTES", help="The largest size of the model.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def table_file_options(
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Of text files, such as gbk or cp1252.")
    ] = None,
    decimal: Annotated[
        str | None, Option(metavar=".|,", help="The decimal mark, where a file does not show it.")
    ] = None,
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="Of a workbook; by default the longest.")
    ] = None,
) -> None:
    """What every command that reads files takes."""


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("edgebayes", version("edgebayes"))
        raise typer.Exit


@app.callback()
def global_options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def run() -> None:
    """Typer takes longer to build its parser than a prediction takes. So it builds only the command
    that is asked for, and none for a `predict` with nothing to parse."""
    name, *words = sys.argv[1:] or [""]
    asked = [
        command
        for command in app.registered_commands
        if (command.name or getattr(command.callback, "__name__", "").replace("_", "-")) == name
    ]
    paths, flags = [Path(word) for word in words[:2] if not word.startswith("-")], words[2:]
    if name == "predict" and len(paths) == 2 and flags in ([], ["--json"], ["--csv"]):
        assert asked[0].callback is not None
        asked[0].callback(model=paths[0], data=paths[1], **{flag[2:]: True for flag in flags})
        return
    app.registered_commands = asked or app.registered_commands
    app(prog_name="edgebayes")


Command = Callable[..., None]


def with_options(*groups: Command) -> Callable[[Command], Command]:
    """Gives a command the parameters of these functions too. Those that the user sets arrive in
    its **options, ready to be passed to the package."""
    extra = [one for group in groups for one in inspect.signature(group).parameters.values()]
    defaults = {parameter.name: parameter.default for parameter in extra}

    def extend(command: Command) -> Command:
        @functools.wraps(command)
        def extended(**given: Any) -> None:
            unset = {name for name, default in defaults.items() if given.get(name) == default}
            command(**{name: value for name, value in given.items() if name not in unset})

        *own, _ = inspect.signature(command).parameters.values()
        extended.__signature__ = inspect.Signature([*own, *extra])  # type: ignore[attr-defined]
        extended.__annotations__ = {one.name: one.annotation for one in [*own, *extra]}
        return extended

    return extend
