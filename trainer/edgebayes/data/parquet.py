"""Parquet files, a few row groups at a time."""

import copy
import glob
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from edgebayes_runtime import Array, InputError

from .reading import Reading
from .table import StoredTable, Table

_CELLS_PER_READ = 1 << 22
_READS_PER_PART = 2


def _filled(column: Array) -> Array:
    """A masked array, with NaN, NaT or None in its empty cells."""
    if not np.ma.is_masked(column):
        return np.asarray(column)
    nothing: Any = np.nan if column.dtype.kind in "iuf" else None
    if column.dtype.kind in "mM":
        nothing = np.array("NaT", column.dtype)
    return np.asarray(np.where(np.ma.getmaskarray(column), nothing, column))


class Parquet(StoredTable):
    def __init__(self, path: Path) -> None:
        self.source, self._pattern = str(path), glob.escape(str(path.resolve()))
        with duckdb.connect() as database:
            empty = self._query(database, "from read_parquet(?) limit 0")
            sizes = self._query(
                database,
                "select distinct row_group_id, row_group_num_rows as rows "
                "from parquet_metadata(?) order by 1",
            )["rows"]
        names = list(empty)
        super().__init__(str(path), names)
        self.clocks = [at for at, name in enumerate(names) if empty[name].dtype.kind in "mM"]
        # Reads end where row groups do, if those are small enough.
        most = max(_CELLS_PER_READ // len(names), 2048)
        self._bounds = [0]
        for start, end in pairwise([0, *np.cumsum(sizes).tolist()]):
            if end - self._bounds[-1] > most and start > self._bounds[-1]:
                self._bounds.append(start)
            self._bounds += range(self._bounds[-1] + most, end, most)
        self._bounds.append(int(sizes.sum()))
        if not len(self):
            raise InputError(f"{path}: the table has no rows")

    def _query(self, database: Any, query: str) -> dict[str, Array]:
        # Binding a parameter would make DuckDB import pandas.
        quoted = "'" + self._pattern.replace("'", "''") + "'"
        try:
            return dict(database.execute(query.replace("?", quoted)).fetchnumpy())
        except duckdb.Error as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"{self.source}: not a Parquet file: {cause}") from error

    def __len__(self) -> int:
        return self._bounds[-1] - self._bounds[0]

    @property
    def parts(self) -> Sequence[Table]:
        parts = []
        for at in range(0, len(self._bounds) - 1, _READS_PER_PART):
            part = copy.copy(self)
            part._bounds, part.first_row = (
                self._bounds[at:][: _READS_PER_PART + 1],
                self._bounds[at],
            )
            parts.append(part)
        return parts

    def chunks(self, as_text: Collection[int] = ()) -> Iterator[Table]:
        with duckdb.connect(config={"threads": 1}) as database:
            for start, end in pairwise(self._bounds):
                found = self._query(
                    database,
                    "select * exclude file_row_number from read_parquet(?, file_row_number = true) "
                    f"where file_row_number >= {start} and file_row_number < {end}",
                )
                columns = [_filled(column) for column in found.values()]
                yield from Table(self.source, self.names, columns, first_row=start).chunks()


def read_parquet(path: Path, reading: Reading) -> Table:
    return Parquet(path)
