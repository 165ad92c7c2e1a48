"""From users' rows (arrays, data frames, dicts, mixed lists) to the numbers that a blob scores."""

import logging
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count as counter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._c import Array
from .errors import InputError
from .texts import TextRows

if TYPE_CHECKING:
    from .model import Model

MOST_STRAY_WORDS = 0.5  # of a column of numbers, as in training
_NAN = np.float32(np.nan)
_FOR_ONE_ROW = "put one row in a list, or call classify"
MISSING_WORDS = {"", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null"}
MISSING_NUMBER_WORDS = {"-", "--", "none"}  # which could be a category


class Columns(NamedTuple):
    """A table as one array per column. `names` is None if they have only positions."""

    names: Sequence[str] | None
    arrays: Sequence[Array]
    categorical: frozenset[int] = frozenset()  # by a data frame's own types
    text: frozenset[int] = frozenset()  # given as a list of texts


def plain_name(name: str) -> str:
    """What must be equal for two spellings to mean the same column or class."""
    words = unicodedata.normalize("NFKC", name).replace("_", " ").split()
    return " ".join(words).casefold().removesuffix(".")


def find_name(name: str, names: Sequence[str]) -> int | None:
    for spell in (str, plain_name):
        matches = [index for index, own in enumerate(names) if spell(own) == spell(name)]
        if len(matches) > 1:
            raise InputError(f"{len(matches)} columns are named {name!r}")
        if matches:
            return matches[0]
    return None


def is_numeric(array: Array) -> bool:
    return array.dtype.kind in "biuf"


def as_columns(inputs: Any) -> Columns:
    if isinstance(inputs, Columns):
        return inputs
    if hasattr(inputs, "columns") and hasattr(inputs, "iloc"):
        names = list(inputs.columns)
        arrays = [np.asarray(inputs.iloc[:, index]) for index in range(len(names))]
        typed = frozenset(i for i, dtype in enumerate(inputs.dtypes) if dtype.name == "category")
        return Columns(
            names if all(isinstance(name, str) for name in names) else None, arrays, typed
        )
    if hasattr(inputs, "columns"):
        names = list(getattr(inputs, "column_names", inputs.columns))
        return Columns(names, [np.asarray(inputs[name]) for name in names])
    if isinstance(inputs, Mapping):
        return Columns(list(inputs), [np.array(list(cells), object) for cells in inputs.values()])
    if isinstance(inputs, Sequence) and len(inputs) and hasattr(inputs[0], "keys"):
        names = list(dict.fromkeys(name for row in inputs for name in row.keys()))  # noqa: SIM118
        arrays = [np.array([row.get(name) for row in inputs], object) for name in names]
        return Columns(names if all(isinstance(name, str) for name in names) else None, arrays)
    array = inputs if isinstance(inputs, np.ndarray) else np.array(inputs, object)
    if array.ndim == 0:
        raise InputError(f"rows are needed here, not a {type(inputs).__name__}")
    if array.ndim == 1 and is_one_column(inputs):
        raise InputError(f"this takes many rows: {_FOR_ONE_ROW}")
    if array.ndim != 2:
        raise InputError(f"a table has rows of equal length, not shape {array.shape}")
    return Columns(None, list(array.T))


def one_row(row: Any) -> Any:
    """A row, or a table of just one, as a table."""
    if len(getattr(row, "shape", ())) != 2:
        return [row]
    if row.shape[0] != 1:
        raise InputError(f"this takes one row, not {row.shape[0]}: call predict or results")
    return row


def cell_text(cell: Any) -> str | None:
    """A cell as a category's name; None if it is missing."""
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
    return None if cell is None or text.strip().casefold() in MISSING_WORDS else text.strip()


def cell_number(cell: Any) -> float | None:
    """A cell as a number: NaN if it is missing, None if it is a word."""
    try:
        return float(cell)
    except (TypeError, ValueError):
        text = (cell_text(cell) or "none").casefold()
        return np.nan if text in MISSING_NUMBER_WORDS else {"false": 0.0, "true": 1.0}.get(text)


def distinct_cells(array: Array) -> tuple[list[Any], Array]:
    """The different cells, and the position of each row's among them."""
    if array.dtype != object:
        cells, positions = np.unique(array, return_inverse=True)
        return cells.tolist(), positions
    seen: dict[Any, int] = defaultdict(counter().__next__)
    found = np.fromiter(map(seen.__getitem__, array.tolist()), np.intp, len(array))
    return list(seen), found


def column_numbers(array: Array) -> tuple[Array, Array]:
    """The numbers, with NaN for any word, and the rows that hold words."""
    if is_numeric(array):
        return array, np.zeros(0, np.intp)
    cells, positions = distinct_cells(array)
    numbers = [cell_number(cell) for cell in cells]
    is_word = np.array([number is None for number in numbers], bool)
    return np.array(numbers, float)[positions], np.flatnonzero(is_word[positions])


def category_codes(array: Array, categories: Sequence[str]) -> Array:
    """NaN for a category that is missing or not known in any letter case, or as a number."""
    codes: dict[str | None, float] = {plain_name(name): i for i, name in enumerate(categories)}
    codes |= {name: index for index, name in enumerate(categories)}
    cells, positions = distinct_cells(array)

    def code_of(text: str | None) -> float:
        if text is None or text in codes:
            return codes.get(text, np.nan)
        return codes.get(plain_name(text), codes.get(cell_text(cell_number(text)), np.nan))

    return np.array([code_of(cell_text(cell)) for cell in cells], float)[positions]


def matched_columns(columns: Columns, model: "Model") -> dict[int, Array]:
    """The columns that the model scores, by feature."""
    contents = model.contents
    texts = contents.text.features if contents.text else ()
    used = sorted({*contents.input_features.tolist(), *texts})
    names = contents.feature_names
    if names is None or columns.names is None or list(columns.names) == names:
        if len(columns.arrays) != model.feature_count:
            raise InputError(
                f"the model takes rows of {model.feature_count} features, not {len(columns.arrays)}"
            )
        return {feature: columns.arrays[feature] for feature in used}
    matched = {}
    for feature in used:
        index = find_name(names[feature], columns.names)
        if index is None:
            raise InputError(
                f"the model needs a column {names[feature]!r}; the data has "
                + ", ".join(map(repr, columns.names[:20]))
            )
        matched[feature] = columns.arrays[index]
    return matched


def as_rows(inputs: Any, model: "Model") -> Any:
    """Named columns are matched by name. An array of numbers alone is taken as it is, so there a
    text category is its code. A model with text gives TextRows, and any other an array."""
    if model._c.text_count:
        return as_text_rows(inputs, model)
    if hasattr(inputs, "toarray"):
        inputs = inputs.toarray()
    if type(inputs) is list and not inputs:
        return np.zeros((0, model.feature_count))
    is_list = type(inputs) is list and not hasattr(inputs[0], "keys")
    if is_list and len(set(map(np.shape, inputs))) == 1 and is_numeric(np.asarray(inputs)):
        inputs = np.asarray(inputs)
    if isinstance(inputs, np.ndarray) and is_numeric(inputs):
        if inputs.shape[1:] != (model.feature_count,):
            raise InputError(
                f"the model takes rows of {model.feature_count} features, not shape {inputs.shape}"
                + f": {_FOR_ONE_ROW}" * (inputs.ndim == 1)
            )
        return np.require(inputs, np.float32 if inputs.dtype == np.float32 else np.float64, ["A"])

    columns = as_columns(inputs)
    return _numbers(matched_columns(columns, model), len(columns.arrays[0]), model)


def is_one_column(inputs: Any) -> bool:
    """A list, array or series of single cells, where a table has rows."""
    if isinstance(inputs, list | tuple) and not isinstance(inputs, Columns):
        return not inputs or isinstance(inputs[0], str | bytes | float | int | None)
    return len(getattr(inputs, "shape", ())) == 1 or type(inputs).__name__.endswith("Array")


def as_text_rows(inputs: Any, model: "Model") -> TextRows:
    """A model with one text takes that column alone, too: any others then count as missing."""
    if isinstance(inputs, TextRows):
        return inputs
    if isinstance(inputs, str | bytes):
        raise InputError("this takes many texts: put the one in a list, or call classify")
    inputs = list(inputs) if isinstance(inputs, Iterator) else inputs
    if type(inputs) is list and inputs and isinstance(inputs[0], TextRows):
        return TextRows.joined(inputs)
    if model.text_count == 1 and is_one_column(inputs):
        cells = inputs if isinstance(inputs, list | tuple) else np.asarray(inputs)
        return TextRows(np.broadcast_to(_NAN, (len(cells), model.feature_count)), [cells])
    columns = as_columns(inputs)
    if model.text_count == 1 == len(columns.arrays) and not model._c.input_count:
        return as_text_rows(columns.arrays[0], model)
    assert model.contents.text is not None
    matched = matched_columns(columns, model)
    texts = [matched[feature] for feature in model.contents.text.features]
    others = {feature: matched[feature] for feature in model.contents.input_features.tolist()}
    return TextRows(narrowed(_numbers(others, len(texts[0]), model)), texts)


def _numbers(matched: dict[int, Array], count: int, model: "Model") -> Array:
    contents = model.contents
    rows = np.full((count, model.feature_count), np.nan, order="F")
    for feature, array in matched.items():
        if feature in contents.categories:
            rows[:, feature] = category_codes(array, contents.categories[feature])
            continue
        rows[:, feature], words = column_numbers(array)
        if len(words):
            name = contents.feature_names[feature] if contents.feature_names else feature + 1
            place = f"row {words[0] + 1}, column {name!r}: {array[words[0]]!r} is not a number"
            if len(words) > MOST_STRAY_WORDS * len(array):
                raise InputError(place)
            logging.getLogger("edgebayes").warning("%s; it counts as missing.", place)
    return rows


def narrowed(values: Array) -> Array:
    """As float32, the way that the runtime's host code does it: finite values stay finite."""
    if isinstance(values, TextRows) or values.dtype == np.float32:
        return values
    largest = np.finfo(np.float32).max
    return np.where(np.isfinite(values), values.clip(-largest, largest), np.nan).astype(np.float32)
