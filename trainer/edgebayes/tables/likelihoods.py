"""The likelihood that a user asks for, written as "kind" or "kind:option,option"."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite

from edgebayes_runtime import InputError
from edgebayes_runtime.rows import cell_number, find_name

KINDS = (
    "auto",
    "binned",
    "gaussian",
    "categorical",
    "bernoulli",
    "multinomial",
    "complement",
    "cyclic",
    "text",
    "ignore",
)
COUNT_KINDS = ("multinomial", "complement")
SUMMED_KINDS = ("bernoulli", *COUNT_KINDS)  # which need one sum a class, and none of a 0
TEXT_MODELS = ("multinomial", "bernoulli", "complement")
TRANSFORMS = ("yeo-johnson", "box-cox")
EVERY_OTHER = "*"

Choice = str | Mapping[str | int, str]


@dataclass(frozen=True)
class Likelihood:
    kind: str = "auto"
    number: float = 0.0  # a Bernoulli threshold, or a cycle's period
    robust: bool = False
    transform: str | None = None
    model: str | None = None  # of a text

    def __str__(self) -> str:
        """What `parse` reads."""
        options = [repr(self.number) * bool(self.number), "robust" * self.robust, self.transform]
        return f"{self.kind}:{self.model or ','.join(filter(None, options))}".rstrip(":")


def parse(text: str) -> Likelihood:
    kind, _, rest = str(text).strip().lower().partition(":")
    options = {option.strip() for option in rest.split(",")} - {""}
    if kind not in KINDS:
        raise InputError(f"no likelihood {text!r}; choose from {', '.join(KINDS)}")
    if kind == "gaussian":
        transforms = options - {"robust"}
        if len(transforms) > 1 or not transforms <= set(TRANSFORMS):
            raise InputError(f"{text!r}: gaussian takes robust, and yeo-johnson or box-cox")
        return Likelihood(kind, robust="robust" in options, transform=min(transforms, default=None))
    if kind == "text":
        if len(options) > 1 or not options <= set(TEXT_MODELS):
            raise InputError(f"{text!r}: text takes one of {', '.join(TEXT_MODELS)}")
        return Likelihood(kind, model=min(options, default=None))
    if kind == "cyclic" or (kind == "bernoulli" and rest):
        number = cell_number(rest)
        if number is None or not isfinite(number) or (kind == "cyclic" and number <= 0):
            raise InputError(f"{text!r} needs a number, as in cyclic:24 or bernoulli:0.5")
        return Likelihood(kind, number)
    if options:
        raise InputError(f"{text!r}: {kind} takes no options")
    return Likelihood(kind)


def general_choice(choice: Choice) -> Likelihood | None:
    """The likelihood of all columns; None if some have their own."""
    if not isinstance(choice, Mapping):
        return parse(choice)
    return None if choice.keys() - {EVERY_OTHER} else parse(choice.get(EVERY_OTHER, "auto"))


def resolve(choice: Choice, names: Sequence[str]) -> tuple[Likelihood, dict[int, Likelihood]]:
    """The likelihood for numeric columns in general, and those for particular columns, which are
    given by name or by position from 0."""
    if not isinstance(choice, Mapping):
        return parse(choice), {}
    particular = {}
    for key, text in choice.items():
        if key == EVERY_OTHER:
            continue
        index = find_name(key, names) if isinstance(key, str) else int(key)
        if index is None or not 0 <= index < len(names):
            raise InputError(f"a likelihood is given for {key!r}, but there is no such column")
        particular[index] = parse(text)
    return parse(choice.get(EVERY_OTHER, "auto")), particular
