"""NumPy's .npy, which streams, and .npz. Pickled objects are never loaded."""

from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from edgebayes_runtime import Array

from .arrays import Variable, signals_in_arrays
from .formats import unreadable
from .reading import Reading
from .recording import Signals


def _mapped(path: Path, field: str | None) -> Array:
    """Anew for each block, since pages that stay mapped count as memory."""
    with unreadable(path, "NPY file"):
        array = np.asarray(np.lib.format.open_memmap(path, "r"))
        return array if field is None else array[field]


@lru_cache(maxsize=1)
def _unpacked(path: Path, changed: int) -> dict[str, Array]:
    with (
        unreadable(path, "NPZ file"),
        path.open("rb") as file,
        np.lib.npyio.NpzFile(file) as arrays,
    ):
        return {name: np.asarray(array) for name, array in arrays.items()}


def _member(path: Path, name: str) -> Array:
    return _unpacked(path, path.stat().st_mtime_ns)[name]


def read_npy(path: Path, reading: Reading) -> list[Signals]:
    if path.suffix.lower() == ".npz":
        names = _unpacked(path.absolute(), path.stat().st_mtime_ns)
        loaders = {name: partial(_member, path.absolute(), name) for name in names}
    else:
        fields = _mapped(path, None).dtype.names or [None]
        loaders = {field or "": partial(_mapped, path.absolute(), field) for field in fields}
    variables = [Variable(name, load().shape, load().dtype, load) for name, load in loaders.items()]
    return signals_in_arrays(variables, reading)
