"""Parquet files."""

import glob
from pathlib import Path

import duckdb

from edgebayes_runtime import InputError

from .table import Table, filled


def read_parquet(path: Path) -> Table:
    with duckdb.connect() as database:
        try:
            found = database.read_parquet(glob.escape(str(path.resolve()))).fetchnumpy()
        except duckdb.Error as error:
            raise InputError(f"{path}: not a Parquet file: {str(error).splitlines()[0]}") from error
    table = Table(str(path), list(found), [filled(column) for column in found.values()])
    if not len(table):
        raise InputError(f"{path}: the table has no rows")
    return table
