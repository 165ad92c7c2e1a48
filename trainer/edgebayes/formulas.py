"""Keeps users' text from being run as a formula by a spreadsheet that opens our output."""

import re

# A number, or a sign alone, is harmless.
_FORMULA = re.compile(r"'*(?![-+]?\d*\.?\d*\Z)\s*[-+=@]")


def guarded(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text[1:]) else text
