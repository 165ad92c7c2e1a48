"""Delimited text in any encoding and with any common separator."""

import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer
import duckdb

from edgebayes_runtime import Array, InputError

from .table import OPENING_ROWS, Table, assemble, filled, find_layout

_NUMBER = r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?"
_DECIMAL_COMMA = r"[-+]?(\d+|\d{1,3}(\.\d{3})+),\d+([eE][-+]?\d+)?"
_THOUSANDS = r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?"
_SPACE = r"[ \x{a0}\x{202f}\x{2019}\x27]"  # or a Swiss apostrophe
_SPACED = rf"[-+]?[1-9]\d{{0,2}}({_SPACE}\d{{3}})+([.,]\d+)?"
_THOUSANDS_POINT = r"[-+]?[1-9]\d{0,2}(\.\d{3})+"


def _load(path: Path, database: Any, scratch: str) -> list[str]:
    """Reads the rows that are not empty into `cells`, as text. Returns its columns."""
    # Tables look little like prose, so valid UTF-8 can score worse than a wrong guess.
    guesses = charset_normalizer.from_bytes(path.read_bytes(), threshold=1.0)
    decoded = min(guesses, key=lambda one: "utf_8" not in one.could_be_from_charset, default=None)
    if decoded is None:
        raise InputError(f"{path}: neither a recording nor a table")
    text = str(decoded).replace("\r\n", "\n").replace("\r", "\n").strip("\n")
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    copy = Path(scratch, "table.csv")
    copy.write_text(text, "utf-8")
    options = {"header": False, "all_varchar": True, "null_padding": True, "parallel": False}
    rows = database.read_csv(str(copy), comment="", quotechar='"', **options)
    trimmed = rows.select("nullif(trim(columns(*)), '')")
    ungrouped = (
        f"if({_is(name, _SPACED)}, regexp_replace({name}, '{_SPACE}', '', 'g'), {name}) as {name}"
        for name in trimmed.columns
    )
    trimmed = trimmed.select(", ".join(ungrouped))
    trimmed.filter(f"coalesce({', '.join(trimmed.columns)}) is not null").to_table("cells")
    return list(trimmed.columns)


class _Spellings(NamedTuple):
    """How many of a column's cells are written in each way."""

    cells: int
    plain: int
    decimal_points: int  # plain, with a point that cannot be grouping
    decimal_commas: int
    grouping_commas: int
    either: int  # such as 1,234

    @property
    def is_numeric(self) -> bool:
        return (
            self.plain + self.decimal_commas + self.grouping_commas + self.either > self.cells / 2
        )


def _is(name: str, pattern: str) -> str:
    return f"regexp_full_match({name}, '{pattern}')"


def _spellings(database: Any, name: str) -> _Spellings:
    plain, decimal, grouped = (_is(name, one) for one in (_NUMBER, _DECIMAL_COMMA, _THOUSANDS))
    point = f"{plain} and contains({name}, '.') and not {_is(name, _THOUSANDS_POINT)}"
    tests = ["true", plain, point, f"{decimal} and not {grouped}", f"{grouped} and not {decimal}"]
    counts = (f"count({name}) filter ({test})" for test in [*tests, f"{decimal} and {grouped}"])
    return _Spellings(*database.sql(f"select {', '.join(counts)} from cells").fetchall()[0])


def _plain_number(name: str, own: _Spellings, all_own: list[_Spellings], place: str) -> str:
    """SQL for the column with a decimal point and no grouping. A column that does not show what
    its commas mean follows the rest of the file."""
    witnesses = [own] if own.decimal_commas + own.decimal_points + own.grouping_commas else all_own
    by_comma = any(one.decimal_commas for one in witnesses if one.is_numeric)
    by_point = any(one.decimal_points or one.grouping_commas for one in witnesses if one.is_numeric)
    if not own.is_numeric:
        return name
    if by_comma and not own.grouping_commas and not (by_point and own.either):
        is_local = f"{_is(name, _DECIMAL_COMMA)} or {_is(name, _THOUSANDS_POINT)}"
        return f"if({is_local}, replace(replace({name}, '.', ''), ',', '.'), {name})"
    if by_point and not by_comma:
        return f"if({_is(name, _THOUSANDS)}, replace({name}, ',', ''), {name})"
    if own.either or own.decimal_commas:
        raise InputError(
            f"{place}: its commas could mark decimals or thousands; save the numbers with a "
            "decimal point and no grouping"
        )
    return name


def _fetch(database: Any, value: str, as_numbers: bool) -> Array:
    query = f"select ({value})::{'double' if as_numbers else 'varchar'} as own from cells"
    return filled(database.sql(query).fetchnumpy()["own"])


def read_delimited(path: Path) -> Table:
    with tempfile.TemporaryDirectory() as scratch, duckdb.connect() as database:
        try:
            names = _load(path, database, scratch)
        except duckdb.Error as error:
            raise InputError(f"{path}: not a table: {str(error).splitlines()[0]}") from error
        layout = find_layout(str(path), database.table("cells").limit(OPENING_ROWS).fetchall())
        database.execute(f"delete from cells where rowid < {layout.first_row}")
        spellings = [_spellings(database, name) for name in names]
        titles = layout.header or range(1, len(names) + 1)
        columns = []
        for name, title, own in zip(names, titles, spellings, strict=True):
            value = _plain_number(name, own, spellings, f"{path}: column {title!r}")
            columns.append(_fetch(database, value, own.plain == own.cells))
    return assemble(str(path), layout, columns)
