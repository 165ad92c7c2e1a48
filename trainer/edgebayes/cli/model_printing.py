"""What any model says and holds, as text."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

from .printing import HELD_OUT, percent, shown, table

if TYPE_CHECKING:
    from ..evaluation import Evaluation
    from ..explanations import Explained
    from ..inspection import Inspection

_WIDEST_MATRIX = 16
_MOST_RANKED = 20
_TERMS_SHOWN = 10


def explanations(explained: Iterable[Explained], top: int, as_lines_of_json: bool) -> None:
    for source, details, why in explained:
        if as_lines_of_json:
            line = {"source": source, **why.result._asdict(), **details, **why._asdict()}
            line["contributions"] = [contribution._asdict() for contribution in why.contributions]
            del line["result"]
            print(json.dumps(line))
            continue
        place = ", ".join([source, *(f"{key} {value}" for key, value in list(details.items())[:1])])
        result = why.result
        status = f"{result.status}: {result.reason}" if result.reason else result.status
        if result.label is None:
            print(f"{shown(place)}: no label ({status})")
            continue
        rival = "" if why.runner_up is None else f" rather than {shown(why.runner_up)}"
        print(
            f"{shown(place)}: {shown(result.label)}{rival}, "
            f"{percent(result.probability)} ({status})"
        )
        reasons = [("prior", why.prior)]
        reasons += [(one.description, one.evidence) for one in why.contributions[:top]]
        if rest := why.contributions[top:]:
            reasons.append((f"{len(rest)} more", sum(one.evidence for one in rest)))
        for description, evidence in [*reasons, ("log of the odds", why.lead)]:
            print(f"  {shown(description)}: {evidence:+.2f}")


def leading(ranked: list[tuple[str, float]], count: int = 4) -> str:
    return ", ".join(f"{shown(name)} ({weight:.2f})" for name, weight in ranked[:count])


def top_terms(terms: dict[str, list[tuple[str, float]]], most_classes: int | None = None) -> None:
    if terms and len(terms) <= (most_classes or len(terms)):
        rows = [(label, leading(own, _TERMS_SHOWN)) for label, own in terms.items()]
        table([("class", "top terms, in nats"), *rows], "<")


def evaluation(result: Evaluation) -> None:
    print(
        f"Accuracy: {percent(result.accuracy)} of {result.count:,} "
        f"({result.unfamiliar:,} unfamiliar, {result.bad_input:,} bad input)."
    )
    auc = "-" if result.roc_auc is None else f"{result.roc_auc:.3f}"
    print(
        f"ROC AUC {auc}, log-loss {result.log_loss:.3f}, "
        f"calibration error {result.calibration_error:.3f}."
    )
    rows = [
        (one.label, one.support, *map(percent, (one.precision, one.recall, one.f1)))
        for one in result.classes
    ]
    mean = ("mean", "", *map(percent, (result.precision, result.recall, result.f1)))
    table([("class", "count", "precision", "recall", "F1"), *rows, mean], "<>")
    labels = [one.label for one in result.classes]
    answers = [*labels, "bad input"][: len(labels) + (result.bad_input > 0)]
    if len(labels) <= _WIDEST_MATRIX:
        print("Confusion matrix, a row per true class:")
        matrix = zip(labels, result.confusion, strict=True)
        table([("", *answers), *((label, *row[: len(answers)]) for label, row in matrix)], "<>")
        return
    print("Commonest confusions (--json has the whole matrix):")
    errors = [
        (count, labels[true], answers[given])
        for true, row in enumerate(result.confusion)
        for given, count in enumerate(row)
        if count and given != true
    ]
    table([("count", "true", "predicted"), *sorted(errors, reverse=True)[:_WIDEST_MATRIX]], "><")


def inspection(result: Inspection) -> None:
    sections = ", ".join(f"{shown(tag)} {size:,}" for tag, size in result.sections)
    print(f"Size: {result.size_bytes:,} bytes ({sections}). RAM: {result.ram_bytes:,} bytes.")
    if result.front_end:
        print(f"Input: {result.front_end}.")
    elif result.texts == result.features:
        print(f"Input: {'one text' if len(result.texts) == 1 else 'texts alone'}.")
    else:
        print(f"Input: a row of {len(result.features)} features.")
    if result.texts:
        print(f"Text in {', '.join(map(shown, result.texts))}: {result.text_terms}.")
    ranking = result.ranking
    rows = [
        (label, percent(prior), regimes, leading(ranking.by_class.get(str(label), [])))
        for label, prior, regimes in zip(result.classes, result.priors, result.regimes, strict=True)
    ]
    table([("class", "prior", "regimes", "leans on"), *rows], "<>><")
    basis = "mean evidence on this data" if ranking.basis == "data" else "from the tables alone"
    print(f"Features, in nats ({basis}):")
    table([(name, f"{weight:.3f}") for name, weight in ranking.overall[:_MOST_RANKED]], "<>")
    top_terms(ranking.terms)
    if result.texts and ranking.basis != "data":
        print("A model holds no words. To see its top terms, give DATA with some texts too.")
    if isinstance(accuracy := result.training.get("accuracy"), float):
        how = ", ".join(HELD_OUT.get(way, "") for way in result.training.get("held_out_by", []))
        print(f"Held-out accuracy in training: {percent(accuracy)} ({how}).")
