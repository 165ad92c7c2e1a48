"""The confusion matrix and the calibration chart."""

from typing import NamedTuple

import numpy as np

from edgebayes_runtime import Array

from ..evaluation import Evaluation
from .charts import BLUE, GREY, SHARES, VERMILION, Axis, Plot, stairs

NO_ANSWER = "bad input"
_WIDEST_TABLE = 12  # classes, beyond which the matrix is a picture
_LONGEST_HEADING = 11
_CONFUSIONS = 10
_NORMAL_95 = 1.96


class Matrix(NamedTuple):
    """Shares are of the row. A matrix that is too wide for a table has a `picture`."""

    rows: list[tuple[int, str, list[tuple[int, float]]]]  # column, true class, (count, share)
    columns: list[str]
    is_numbered: bool  # the columns, since their names would not fit
    picture: Plot | None
    confusions: list[tuple[str, str, int, float]]  # true class, answer, count, share


def interval(share: Array | float, count: Array | int) -> tuple[Array, Array]:
    """Wilson's, for 95%."""
    spread = _NORMAL_95**2 / count
    half = np.sqrt(spread * share * (1 - share) + spread**2 / 4)
    low, high = ((share + spread / 2 + side * half) / (1 + spread) for side in (-1, 1))
    return np.minimum(low, share), np.maximum(high, share)  # which rounding could upset


def matrix(evaluation: Evaluation, model_classes: int) -> Matrix:
    names = [one.label for one in evaluation.classes]
    kept = [*range(model_classes), *[len(names)] * bool(evaluation.bad_input)]
    counts = np.array(evaluation.confusion)[:, kept]
    columns = [[*names, NO_ANSWER][index] for index in kept]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    trues, answers = np.nonzero(counts)
    is_right = (trues == answers) & (answers < model_classes)
    errors = sorted(
        zip(trues[~is_right], answers[~is_right], strict=True), key=lambda at: -counts[at]
    )
    confusions = [
        (names[true], columns[given], int(counts[true, given]), float(shares[true, given]))
        for true, given in errors[:_CONFUSIONS]
    ]
    if len(names) <= _WIDEST_TABLE:
        rows = [
            (index, name, list(zip(counts[index].tolist(), shares[index].tolist(), strict=True)))
            for index, name in enumerate(names)
            if counts[index].any()
        ]
        is_numbered = max(map(len, columns)) > _LONGEST_HEADING or len(columns) > 6
        return Matrix(rows, columns, is_numbered, None, confusions)
    across = Axis.over(0.5, len(columns) + 0.5, "answer, by its number in the table of classes")
    down = Axis(len(names) + 0.5, 0.5, ticks=Axis.over(0.5, len(names) + 0.5).ticks)
    picture = Plot(across, down)
    for own, colour in (is_right, BLUE), (~is_right, VERMILION):
        x, y = answers[own] + 0.5, trues[own] + 0.5
        picture.boxes((x, x + 1, y, y + 1), np.sqrt(shares[trues[own], answers[own]]), colour)
    return Matrix([], columns, True, picture, confusions)


def calibration(reliability: Array) -> Plot:
    """See Tally.reliability."""
    counts, confidence, right = reliability[:, reliability[1] > 0]
    stated, found = confidence / counts, right / counts
    plot = Plot(Axis(0, 1, "probability that the model gave", SHARES.ticks), SHARES)
    plot.line(np.arange(2), np.arange(2), GREY, "dashed")
    for at, ends in zip(stated, np.transpose(interval(found, counts)), strict=True):
        plot.line(np.full(2, at), ends, BLUE, "thin")
    return plot.dots(stated, found, BLUE)


def confidence_histogram(edges: Array, counts: Array) -> Plot:
    across = Axis(0, 1, "probability that the model gave", SHARES.ticks)
    plot = Plot(across, Axis.over(0, 1.05 * max(counts.max(), 2), most_ticks=2))
    xs, heights = stairs(edges, counts.astype(float))
    return plot.band(xs, 0, heights, BLUE, 0.55)
