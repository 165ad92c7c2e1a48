"""The commands that work with a device."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import edgebayes

from . import device_printing, printing
from .app import Data, Json, ModelFile, app, with_options
from .recording_commands import file_options, reading_options

_TARGET = Option(help="cortex-a53, linux-arm64, cortex-m4 or cortex-m0.", metavar="CORE")
_PORT = Option("--port", help="Such as /dev/ttyUSB0, or what `emulate` printed.", metavar="PORT")
_BAUD = 115200

Port = Annotated[str, _PORT]
Baud = Annotated[int, Option(metavar="RATE", help="The speed of the port.")]
Signature = Annotated[
    Path | None, Option(metavar="FILE", help="Sent behind the model, for firmware that demands it.")
]


@app.command()
@with_options(reading_options)
def validate(
    model: ModelFile,
    data: Data,
    target: Annotated[str | None, _TARGET] = None,
    port: Annotated[str | None, _PORT] = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="Compare only N inputs, spread over the data.")
    ] = None,
    clock: Annotated[
        float | None, Option(metavar="MHZ", help="The clock for the estimate of time.")
    ] = None,
    baud: Baud = _BAUD,
    signature: Signature = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Run a model under QEMU or on a device, and compare every bit with this computer's."""
    options |= {"port": port, "baud": baud, "signature": signature}
    result = edgebayes.validate(model, data, target, limit=limit, clock_mhz=clock, **options)
    if json:
        printing.as_json(result, flash_bytes=result.flash_bytes, estimated_ms=result.estimated_ms)
    else:
        device_printing.validation(result)
    raise typer.Exit(int(result.mismatches > 0))


@app.command()
@with_options(file_options)
def emulate(
    target: Annotated[str, _TARGET],
    flash: Annotated[
        Path | None, Option(metavar="FILE", help="Keep the board's flash, and so its models, here.")
    ] = None,
    sensor: Annotated[
        Path | None, Option(metavar="RECORDING", help="Give the board a sensor that repeats this.")
    ] = None,
    image: Annotated[
        Path | None, Option(metavar="ELF", help="Run this firmware, such as one from `sdk`.")
    ] = None,
    **options: Any,
) -> None:
    """Start a board under QEMU, and print its serial port."""
    with edgebayes.emulate(target, flash=flash, sensor=sensor, image=image, **options) as board:
        print(board.port, flush=True)
        print(f"An emulated {board.identity.board} is on that port until Ctrl-C.", file=sys.stderr)
        with suppress(KeyboardInterrupt):
            board.wait()


@app.command()
def flash(
    model: ModelFile,
    port: Port,
    baud: Baud = _BAUD,
    signature: Signature = None,
    json: Json = False,
) -> None:
    """Put a model on a device. It keeps its old one until the new one is checked."""
    result = edgebayes.flash(model, port, baud=baud, signature=signature)
    (printing.as_json if json else device_printing.flashing)(result)


@app.command()
def rollback(port: Port, baud: Baud = _BAUD, json: Json = False) -> None:
    """Return a device to the model that it had before the last flash."""
    (printing.as_json if json else device_printing.rollback)(edgebayes.rollback(port, baud=baud))


@app.command()
def status(
    port: Port,
    baud: Baud = _BAUD,
    rpm: Annotated[
        float | None, Option(metavar="N", help="First tell it the shaft's speed; 0 if unknown.")
    ] = None,
    json: Json = False,
) -> None:
    """Show what a device is, which models it holds, and its counters."""
    (printing.as_json if json else device_printing.status)(
        edgebayes.status(port, baud=baud, rpm=rpm)
    )


def _axis_numbers(text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(number) for number in text.split(",")]
    except ValueError:
        raise typer.BadParameter("takes numbers, such as 1,2,3", param_hint="--axes") from None


@app.command()
def record(
    output: Annotated[Path, Option("-o", "--output", metavar="FILE", help="A new .wav file.")],
    port: Annotated[
        str,
        Option(
            "--port",
            "--input",
            metavar="PORT",
            help="A serial port, a FIFO, a file, or - for standard input.",
        ),
    ] = "-",
    seconds: Annotated[float, Option(metavar="S", help="How long; Ctrl-C ends it sooner.")] = 10,
    label: Annotated[
        str | None, Option(metavar="CLASS", help="List it under this class in manifest.csv.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="NAME", help="The machine or bearing, for the manifest.")
    ] = None,
    rpm: Annotated[float | None, Option(metavar="N", help="Its speed, for the manifest.")] = None,
    rate: Annotated[
        int | None, Option(metavar="HZ", help="The true rate; measured for text on a serial port.")
    ] = None,
    axes: Annotated[
        str | None, Option(metavar="1,2,3", help="The values of each instant to keep.")
    ] = None,
    format: Annotated[
        str | None,
        Option(metavar="TYPE", help="As the gateway's: f32, s16, s24, s32, text, le:s12/16>>4."),
    ] = None,
    channels: Annotated[int | None, Option(metavar="N", help="Values per instant.")] = None,
    scale: Annotated[
        float | None, Option(metavar="N", help="Of one count; full scale is 1.")
    ] = None,
    speed_column: Annotated[
        int | None, Option(metavar="N", help="Holds the speed, for the manifest.")
    ] = None,
    speed_scale: Annotated[float, Option(metavar="N", help="Its rpm per count.")] = 1.0,
    counter_column: Annotated[
        int | None, Option(metavar="N", help="Counts the instants, and so shows losses.")
    ] = None,
    baud: Baud = _BAUD,
    json: Json = False,
) -> None:
    """Record a device's sensor, from our firmware or from whatever the gateway reads."""
    facts: dict[str, Any] = {"label": label, "group": group, "rpm": rpm, "rate": rate}
    facts |= {"format": format, "channels": channels, "scale": scale, "speed_scale": speed_scale}
    facts |= {"speed_column": speed_column, "counter_column": counter_column}
    result = edgebayes.record(
        port, output, seconds=seconds, axes=_axis_numbers(axes), baud=baud, **facts
    )
    device_printing.recording_faults(result)
    (printing.as_json if json else device_printing.recording)(result)
    raise typer.Exit(int(not result.is_sound))


@app.command()
@with_options(file_options)
def play(
    data: Annotated[list[Path], typer.Argument(metavar="DATA...", help="Recordings, in order.")],
    **options: Any,
) -> None:
    """Write recordings to standard output as raw float32 samples, for the gateway."""
    from ..playback import play

    if sys.stdout.isatty():
        raise typer.BadParameter("the samples are binary: pipe them into edgebayes-gateway")
    for block in play(*data, **options):
        sys.stdout.buffer.write(block.tobytes())


@app.command()
def sdk(
    output: Annotated[Path, Option("-o", "--output", metavar="FOLDER", help="Where to write.")],
    model: Annotated[
        Path | None, Option("--model", metavar="MODEL", help="Add this model as a C array.")
    ] = None,
    target: Annotated[
        str | None,
        Option(
            metavar="CORE",
            help="Also build the example firmware; for linux-arm64 or host, the gateway.",
        ),
    ] = None,
    name: Annotated[str, Option(metavar="WORD", help="The model's name in C.")] = "model",
    json: Json = False,
) -> None:
    """Write the runtime, and a model, as C files for your own firmware."""
    (printing.as_json if json else device_printing.sdk)(
        edgebayes.sdk(output, model, target, name=name)
    )
