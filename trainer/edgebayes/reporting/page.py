"""Fills the templates. What comes from a user's files is escaped, and no script is run."""

from functools import cache
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from edgebayes_runtime.device.comparison import ASSUMED_CYCLES_PER_INSTRUCTION

from .. import wording
from . import charts

# Control characters have no glyph, and lone surrogates, from a file's name, no encoding.
_UNPRINTABLE = {
    code: ascii(chr(code))[1:-1]
    for code in (*range(0x20), *range(0x7F, 0xA0), *range(0xD800, 0xE000))
    if chr(code) not in "\t\n\r"
}


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    filters = ("percent", "chance", "number", "factor", "change", "counted", "duration", "size")
    environment.filters |= {name: getattr(wording, name) for name in filters}
    environment.globals |= {"charts": charts, "cycles": ASSUMED_CYCLES_PER_INSTRUCTION}
    return environment.get_template("page.html")


def render(sections: dict[str, Any]) -> str:
    return _template().render(sections, version=version("edgebayes")).translate(_UNPRINTABLE)
