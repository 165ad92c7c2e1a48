"""The result of training on a table, as text."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from .model_printing import leading, top_terms
from .printing import HELD_OUT, percent, shown, table

if TYPE_CHECKING:
    from ..tables.training import TableTraining

_MOST_LISTED = 40
_MOST_CLASSES_WITH_TERMS = 8


def listed_classes(class_rows: dict[str, int]) -> str:
    classes = [f"{shown(label)} ({rows:,})" for label, rows in class_rows.items()]
    return ", ".join(classes[:_MOST_LISTED]) + ", ..." * (len(classes) > _MOST_LISTED)


def table_training(training: TableTraining, output: Path, budget: int) -> None:
    size = len(training.model.blob)
    print(f"Wrote {output}: {size:,} of {budget:,} bytes, from {training.rows:,} rows.")
    print(f"Classes: {listed_classes(training.class_rows)}.")
    # In a wide table, what is left out or combined matters most.
    listed = training.columns
    if len(listed) > _MOST_LISTED:
        kinds = Counter(column.likelihood for column in listed)
        print("Columns:", ", ".join(f"{count} {kind}" for kind, count in kinds.most_common()) + ".")
        listed = [one for one in listed if one.likelihood in ("ignored", "pair")][:_MOST_LISTED]
    if listed:
        rows = [(one.name or "(no name)", one.likelihood, one.detail) for one in listed]
        table([("column", "likelihood", ""), *rows], "<")
    print(f"Method: {training.method}.")
    print(f"Leans on: {leading(training.ranking.overall)}.")
    top_terms(training.ranking.terms, _MOST_CLASSES_WITH_TERMS)
    if len(training.class_rows) == 1:
        print("There is only one class, so every row will get it. Is --label the right column?")
    elif result := training.held_out:
        print(
            f"Held-out accuracy: {percent(result.accuracy)} ({HELD_OUT[training.held_out_by]}); "
            f"mean F1 {percent(result.f1)}; calibration error {result.calibration_error:.3f}."
        )
    elif training.held_out_by == "none":
        print("Counts hold no rows to measure the accuracy on: use `evaluate`.")
    else:
        print("There are too few rows to measure the accuracy.")
    if training.unlimited_accuracy is not None and training.model.text_count:
        accuracy = percent(training.unlimited_accuracy)
        print(f"The budget cost terms. With room for more the accuracy is {accuracy}.")
    elif training.unlimited_accuracy is not None:
        print(
            "The budget cost bins, categories or columns. With no budget the accuracy is "
            f"{percent(training.unlimited_accuracy)}."
        )
