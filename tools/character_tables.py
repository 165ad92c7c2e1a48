"""Writes runtime_c/src/character_tables.h from Unicode 14, as in Python 3.11.

Stored models depend on these tables, so another folding needs another section tag."""

import sys
import unicodedata
from pathlib import Path
from typing import NamedTuple

SPACE, IGNORED, SIGN, ALONE, MARK, ADDEND, LETTER, DOUBLE = range(8)
SAME, ALL, SHIFTED, PAIRED = range(4)
DIRECT = 0x460  # up to the end of everyday Cyrillic

Ranges = list[tuple[int, int]]
# Where each character is looked at. Elsewhere whole blocks are treated alike.
DETAILED: Ranges = [
    (0, 0x6FF),
    (0xE00, 0xEFF),
    (0x1E00, 0x206F),
    (0x3000, 0x3007),
    (0x30FB, 0x30FB),
    (0xFF00, 0xFF9F),
    (0xFFE0, 0xFFE6),
    (0x1D400, 0x1D6A3),
    (0x1D7CE, 0x1D7FF),
]
UNSPACED: Ranges = [
    (0xE00, 0xEFF),
    (0x1000, 0x109F),
    (0x1100, 0x11FF),
    (0x1780, 0x17FF),
    (0x2E80, 0xA4CF),
    (0xAC00, 0xFAFF),
    (0x1AFF0, 0x1B2FF),
    (0x20000, 0x3FFFF),
]
BLOCKS: dict[int, Ranges] = {
    IGNORED: [
        (0x1AB0, 0x1AFF),
        (0x1DC0, 0x1DFF),
        (0x20D0, 0x20FF),
        (0xFE00, 0xFE0F),
        (0xFE20, 0xFE2F),
        (0xFEFF, 0xFEFF),
        (0x1F3FB, 0x1F3FF),  # skin tones
        (0xE0000, 0xE0FFF),
    ],
    SPACE: [(0xFFF0, 0xFFFF)],
    SIGN: [(0x964, 0x965), (0x2070, 0x20CF), (0x2E00, 0x2E7F), (0x3008, 0x303F), (0xFE10, 0xFE6F)],
    ALONE: [*UNSPACED, (0x2100, 0x2BFF), (0x1F000, 0x1FBFF)],
}
APOSTROPHES = "'\u2019\u02bc"
TATWEEL = 0x640
# Marks that add up to the composed character, and the two kana whose voiced forms lie far away.
ADDENDS = {0x3099: 1, 0x309A: 2}
ADDENDS |= {0x1161 + vowel: 28 * vowel for vowel in range(21)}
ADDENDS |= {0x11A7 + final: final for final in range(1, 28)}
MOVED = {0x3046: 0xD800, 0x3094: 0xD801, 0x30A6: 0xD802, 0x30F4: 0xD803}
MOVED |= {0x1100 + initial: 0xAC00 + 588 * initial for initial in range(19)}


class Run(NamedTuple):
    first: int
    kind: int
    mode: int
    target: int


def within(code: int, ranges: Ranges) -> bool:
    return any(first <= code <= last for first, last in ranges)


def plain_letter(letter: str) -> tuple[int, int]:
    folded = unicodedata.normalize("NFD", letter)[0].casefold().replace("\u0131", "i")
    if folded == "ss":
        return DOUBLE, ord("s")
    if len(folded) > 1 or ord(folded) >= 0x2000:
        return LETTER, ord(letter)
    return LETTER, ord(unicodedata.normalize("NFD", folded)[0])


def detailed(code: int) -> tuple[int, int] | None:
    character = chr(code)
    category = unicodedata.category(character)
    if category == "Cn":
        return None
    if category[0] == "Z" or category == "Cc" or character in APOSTROPHES:
        return SPACE, ord(" ")
    if category[0] == "M" and within(code, UNSPACED):
        return MARK, code
    if category[0] == "M" or category == "Cf" or code == TATWEEL:
        return IGNORED, 0
    if within(code, UNSPACED) and category[0] != "P":
        return ALONE, code
    if category[0] == "L":
        return plain_letter(character)
    return SIGN, ord(unicodedata.normalize("NFD", character)[0])


def folded(code: int) -> tuple[int, int] | None:
    """A character's kind and code; None where that does not matter."""
    if 0xD800 <= code <= 0xDFFF:
        return None
    narrow = unicodedata.normalize("NFKC", chr(code))
    if code >= 0xFF00 and within(code, DETAILED) and len(narrow) == 1:
        code = ord(narrow)
    if code in ADDENDS:
        return ADDEND, ADDENDS[code]
    if code in MOVED:
        return ALONE, MOVED[code]
    if chr(code).isdecimal() and (code < 0xF00 or within(code, UNSPACED)):
        return LETTER, ord("0") + int(chr(code))
    if within(code, DETAILED):
        return detailed(code)
    kind = next((kind for kind, ranges in BLOCKS.items() if within(code, ranges)), LETTER)
    return kind, {SPACE: ord(" "), IGNORED: 0}.get(kind, code)


def runs() -> list[Run]:
    """Each as long as any one mode can make it."""
    characters = [(code, found) for code in range(DIRECT, 0x110000) if (found := folded(code))]
    result, at = [], 0
    while at < len(characters):
        first, (kind, target) = characters[at]
        ends = {}
        for mode in (SAME, ALL, SHIFTED, PAIRED):
            end = at
            while end < len(characters):
                code, found = characters[end]
                offset = code - first
                if found != (kind, (code, target, target + offset, target + offset // 2 * 2)[mode]):
                    break
                end += 1
            ends[mode] = end
        mode = max(ends, key=ends.__getitem__)
        result.append(Run(first, kind, mode, 0 if mode == SAME else target))
        at = ends[mode]
    return result


def array(declaration: str, values: list[int], digits: int) -> str:
    texts, per_line = [f"0x{value:0{digits}x}," for value in values], 96 // (digits + 4)
    lines = (" ".join(texts[at : at + per_line]) for at in range(0, len(texts), per_line))
    return f"static const {declaration} = {{\n" + "".join(f"    {one}\n" for one in lines) + "};\n"


def header() -> str:
    direct = [folded(code) or (LETTER, code) for code in range(DIRECT)]
    found = runs()
    return "\n".join(
        [
            "/* Written by tools/character_tables.py. characters.h says what the numbers mean. */",
            "#ifndef EB_CHARACTER_TABLES_H\n#define EB_CHARACTER_TABLES_H\n\n#include <stdint.h>\n",
            f"#define EB_DIRECT_CODES {DIRECT:#x}u\n#define EB_RUNS {len(found)}u\n",
            "/* clang-format off */",
            array("uint16_t eb_direct_codes[EB_DIRECT_CODES]", [c << 3 | k for k, c in direct], 4),
            array(
                "uint32_t eb_runs[EB_RUNS]", [r.first << 5 | r.mode << 3 | r.kind for r in found], 7
            ),
            array("uint16_t eb_run_targets[EB_RUNS]", [run.target for run in found], 4),
            "/* clang-format on */\n\n#endif\n",
        ]
    )


if __name__ == "__main__":
    if unicodedata.unidata_version != "14.0.0":
        sys.exit("This needs the Unicode 14 of Python 3.11.")
    Path("runtime_c/src/character_tables.h").write_text(header(), "ascii")
