"""The sample rate that a line above a table states."""

import re

_STATEMENT = re.compile(
    r"(?:sampl\w*[ _-]?(?:rate|freq\w*)|\bfs|\bodr|abtastrate|采样(?:率|频率))"
    r"\W*?(?:[\[(](?P<before>[^\W\d][\w/]*)[\])])?[\s\"':=,;\uff1a]+"
    r"(?P<number>\d+(?:\.\d+)?(?:e\+?\d+)?)(?!\.?\d|[, ]\d)"
    r"(?P<between>[ \t\"',;]*)[\[(]?(?P<after>[^\W\d][\w/]*\b(?![ \t]*[:=]))?",
    re.IGNORECASE,
)
_RATE_UNIT = re.compile(
    r"([kKM]?)(?i:hz|hertz|sps|samples|(?:sa?|samples?)?/s(?:ec\w*)?|赫兹)?|(k)S"
)
_FACTORS = {"": 1, "k": 1e3, "K": 1e3, "M": 1e6}
_LONGEST_UNIT = 4  # a longer word after a separator starts the next fact


def stated_rate(titles: str) -> float | None:
    """In hertz. A figure in another unit, such as the full scale `FS: 16 g`, is none."""
    for match in _STATEMENT.finditer(titles):
        word = match["before"] or match["after"] or ""
        unit = _RATE_UNIT.fullmatch(word)
        is_next_cell = (
            not match["before"] and len(word) > _LONGEST_UNIT and match["between"].strip(" ")
        )
        if unit or (is_next_cell and "sec" not in word):
            factor = _FACTORS[unit[1] or unit[2] or ""] if unit else 1
            could_be_thousands = re.fullmatch(r"\d{1,3}\.\d{3}", match["number"])
            return None if could_be_thousands and factor == 1 else factor * float(match["number"])
    return None
