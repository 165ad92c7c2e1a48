"""Numbers and lists as reports and alerts write them."""

import math
from collections.abc import Sequence

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_TIME_UNITS = ((86400, "days", 2), (3600, "h", 1), (60, "min", 2))  # and the fewest of each


def percent(share: float, decimals: int = 1) -> str:
    """Never rounds some to none, or most to all."""
    least = 10.0**-decimals
    if 0 < 100 * share < least:
        return f"<{least:g}%"
    if 100 - least < 100 * share < 100:
        return f">{100 - least:g}%"
    return f"{100 * share:.{decimals * (0 < share < 1)}f}%"


def rough_percent(share: float) -> str:
    """With a decimal only near none and all."""
    return percent(share, 0 if 0.095 <= share < 0.995 else 1)


def chance(probability: float) -> str:
    """A model is never certain, whatever a float says."""
    return percent(min(max(probability, 1e-9), 1 - 1e-9))


def number(value: float) -> str:
    """About three significant digits."""
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e12 else f"{value + 0:.3g}"


def rounded(value: float, digits: int = 3) -> str:
    """To these significant digits, however large it is."""
    near = float(f"{value:.{digits}g}")
    return f"{near:,.0f}" if 10 ** (digits - 1) <= abs(near) < 1e12 else f"{near:.{digits}g}"


def factor(nats: float) -> str:
    """How many times the larger side of these odds is the smaller."""
    decades = abs(nats) / math.log(10)
    if decades > 5.5:
        return "10" + f"{decades:.0f}".translate(_SUPERSCRIPTS)
    return rounded(10**decades, 2 if decades > 0.05 else 3)


def change(nats: float) -> str:
    """What this evidence does to the odds."""
    sign = "\N{MULTIPLICATION SIGN}" if nats >= 0 else "\N{DIVISION SIGN}"
    return f"{sign} {math.exp(abs(nats)):.2f}" if abs(nats) < 2.3 else f"{sign} {factor(nats)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("es" if noun.endswith("s") else "s") * (count != 1)


def listed(names: Sequence[str], most: int = 4) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def quoted(names: Sequence[str]) -> str:
    return listed([f"“{name}”" for name in names])


def time_unit(seconds: float) -> tuple[int, str]:
    fitting = ((size, name) for size, name, fewest in _TIME_UNITS if seconds >= fewest * size)
    return next(fitting, (1, "s"))


def duration(seconds: float) -> str:
    size, name = time_unit(seconds)
    return f"{number(seconds / size)} {name}"


def size(count: int) -> str:
    return f"{count:,} bytes" if count < 1024 else f"{number(count / 1024)} KB"
