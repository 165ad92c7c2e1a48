"""What `drift` finds."""

from dataclasses import dataclass

# From the most particular cause to the most general, which is the order of the alerts.
KINDS = (
    "stuck",
    "units",
    "gain",
    "missing",
    "bad_input",
    "new_terms",
    "unknown_terms",
    "unfamiliar",
    "class_share",
    "moved",
    "terms_rose",
    "terms_fell",
    "confidence",
    "separation",
)


@dataclass(frozen=True)
class Alert:
    """`usual` and `seen` are the two figures that the message compares."""

    kind: str
    subject: str | None  # the column, class or term
    message: str
    usual: float
    seen: float


@dataclass(frozen=True)
class ClassShare:
    label: str
    usual: float
    seen: float


@dataclass(frozen=True)
class FeatureShares:
    name: str
    bins: list[str]
    usual: list[float]
    seen: list[float]


@dataclass(frozen=True)
class Drift:
    inputs: int
    reference_inputs: int
    alerts: list[Alert]
    notes: list[str]  # what could not be judged, and why
    is_conclusive: bool  # there is data enough for a large change to show
    is_reference_data: bool
    classes: list[ClassShare]
    features: list[FeatureShares]
