"""What a user can say about files that do not say it themselves."""

import codecs
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any

from edgebayes_runtime import InputError

_FOR_RECORDINGS = ("channel", "rate", "layout", "scale")


@dataclass(frozen=True)
class Reading:
    encoding: str | None = None
    decimal: str | None = None  # "." or ","
    sheet: str | None = None  # of a workbook, by name or number from 1
    channel: str | int | Sequence[str | int] | None = None  # by name or number from 1
    rate: float | None = None  # of recordings that state none
    layout: str | None = None  # "columns", "rows" or "windows:AXES"
    scale: float | None = None  # the value of one count, in files of integers
    model_rate: int | None = None  # settles a clock's unit, and never stands in for a rate

    def __post_init__(self) -> None:
        try:
            codecs.lookup(self.encoding or "utf-8")
            b"\0\0\0\0".decode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(
                f"no encoding {self.encoding!r}; give one such as utf-8, cp1252 or gbk"
            ) from None
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be . or , and not {self.decimal!r}")
        if self.rate is not None and not 1 <= self.rate < 2**31:
            raise InputError(f"--rate must be from 1 Hz up, not {self.rate}")
        if self.scale is not None and not 0 < abs(self.scale) < math.inf:
            raise InputError(f"--scale must be a number other than 0, not {self.scale}")
        if not re.fullmatch(r"columns|rows|windows(:[1-9]\d?)?", self.layout or "columns"):
            raise InputError(f"--layout must be columns, rows or windows:AXES, not {self.layout!r}")

    @property
    def for_recordings(self) -> list[str]:
        """The options given that a table has no use for."""
        return [name for name in _FOR_RECORDINGS if getattr(self, name) is not None]

    @property
    def interleaved_axes(self) -> int | None:
        kind, _, axes = (self.layout or "").partition(":")
        return int(axes or 1) if kind == "windows" else None


def take_reading(options: dict[str, Any]) -> dict[str, Any]:
    """Removes from a command's options those that say how to read files, and returns them."""
    return {
        field.name: options.pop(field.name) for field in fields(Reading) if field.name in options
    }


def refuse_options(options: Iterable[str], kind: str) -> None:
    for name in options:
        raise InputError(f"--{name.replace('_', '-')} is an option for {kind}, which these are not")
