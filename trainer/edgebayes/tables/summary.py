"""What became of each column."""

from collections.abc import Sequence
from dataclasses import dataclass

from .counting import Plan
from .gaussians import normality_complaint
from .histograms import Histograms
from .schema import notice
from .terms import Gaussian, Table, Term, Weights


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    likelihood: str  # "ignored" if the model does not use it
    detail: str


def _detail(term: Term, counts: Histograms) -> tuple[str, str]:
    column = counts.schema.columns[term.features[0]]
    if isinstance(term, Weights):
        return column.likelihood.kind, ""
    if isinstance(term, Gaussian):
        remarks = ["robust"] * column.likelihood.robust
        if term.transform:
            remarks.append(f"{term.transform.kind} {term.transform.parameter:g}")
        histogram = counts.histograms[term.feature].occupied()
        if complaint := normality_complaint(histogram, term.transform):
            remarks.append(f"not normal: {complaint}")
        return "gaussian", ", ".join(remarks)
    (axis,) = term.axes
    details = {
        "categorical": f"{len(axis)} categories",
        "cyclic": f"period {axis.period:g}",
        "bernoulli": f"above {column.likelihood.number:g}",
    }
    return axis.kind, details.get(axis.kind, f"{len(axis)} bins")


def _why_ignored(feature: int, counts: Histograms, plan: Plan) -> str:
    column, histogram = counts.schema.columns[feature], counts.histograms.get(feature)
    if histogram is not None and len(histogram.occupied().values) < 2:
        return "it is constant" if histogram.counts.any() else "it is empty"
    is_cut = plan.features is not None
    return column.why_ignored or ("for the budget" if is_cut else "it is empty")


def summarise_columns(counts: Histograms, terms: Sequence[Term], plan: Plan) -> list[ColumnSummary]:
    """One per column, then one per pair."""
    names = [column.name for column in counts.schema.columns]
    used: dict[int, tuple[str, str]] = {}
    pairs = []
    for term in terms:
        if isinstance(term, Table) and len(term.axes) == 2:
            name = " x ".join(names[feature] for feature in term.features)
            pairs.append(
                ColumnSummary(name, "pair", " x ".join(str(len(a)) for a in term.axes) + " bins")
            )
        else:
            used |= dict.fromkeys(term.features, _detail(term, counts))
    singles = [
        ColumnSummary(name, *used.get(i) or ("ignored", _why_ignored(i, counts, plan)))
        for i, name in enumerate(names)
    ]
    return singles + pairs


def warn_of_non_normal(columns: list[ColumnSummary]) -> None:
    if odd := [column for column in columns if "not normal" in column.detail]:
        others = f" and {len(odd) - 1} more" * (len(odd) > 1)
        notice(
            f"not normal in a class: {odd[0].name!r} ({odd[0].detail.split(': ')[-1]}){others}; "
            "binned, gaussian:robust or gaussian:yeo-johnson may fit better"
        )
