"""MATLAB's files: SciPy loads those up to version 7 whole, and version 7.3 streams as HDF5."""

import warnings
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from edgebayes_runtime import Array

from .arrays import Variable, signals_in_arrays
from .formats import import_extra, unreadable
from .reading import Reading
from .recording import Signals

_NUMBER_CLASSES = (b"double", b"single", b"int", b"uint")


def _numbers_in(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    """Also those inside structs and cell arrays."""
    if not isinstance(value, np.ndarray):
        return
    if value.dtype.kind in "iuf":
        yield name, value
    elif value.dtype.kind in "OV":
        for number, item in enumerate(value.ravel("F"), 1):
            own = name if value.size == 1 else f"{name}({number})"
            for field in value.dtype.names or [None]:
                yield from _numbers_in(*((f"{own}.{field}", item[field]) if field else (own, item)))


@lru_cache(maxsize=1)
def _loaded(path: Path, changed: int) -> dict[str, Array]:
    from scipy.io import loadmat

    with unreadable(path, "MAT file"), path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # MATLAB stores whole-numbered doubles as small integers, which mat_dtype undoes. It would
        # also drop imaginary parts, so those variables are found without it.
        found = _flattened(loadmat(file))
        if any(array.dtype.kind != "f" and array.size > 1 for array in found.values()):
            file.seek(0)
            typed = _flattened(loadmat(file, mat_dtype=True))
            return {name: typed[name] for name in found if name in typed}
        return found


def _flattened(variables: dict[str, Any]) -> dict[str, Array]:
    own = (item for item in variables.items() if not item[0].startswith("__"))
    return dict(pair for item in own for pair in _numbers_in(*item))


def _variable(path: Path, name: str) -> Array:
    return _loaded(path, path.stat().st_mtime_ns)[name]


class _Dataset:
    """Opened for each slice, so that a folder of files holds none of them open."""

    def __init__(self, path: Path, name: str) -> None:
        self._path, self._name = path.absolute(), name

    def __call__(self) -> "_Dataset":
        return self

    def __getitem__(self, where: Any) -> Any:
        import h5py

        with unreadable(self._path, "MAT file"), h5py.File(self._path, "r") as file:
            return file[self._name][where]


def _hdf5_variables(path: Path) -> list[Variable]:
    h5py = import_extra("h5py", path, "MAT 7.3")
    variables = []

    def visit(name: str, item: Any) -> None:
        kind = item.attrs.get("MATLAB_class", b"double")
        is_numbers = (kind.encode() if isinstance(kind, str) else kind).startswith(_NUMBER_CLASSES)
        if isinstance(item, h5py.Dataset) and is_numbers and not name.startswith("#"):
            # MATLAB's arrays are in column order, so HDF5 has their dimensions reversed.
            own = name.replace("/", "."), item.shape[::-1], item.dtype, _Dataset(path, name)
            variables.append(Variable(*own, is_reversed=True))

    with unreadable(path, "MAT file"), h5py.File(path, "r") as file:
        file.visititems(visit)
    return variables


def read_mat(path: Path, reading: Reading) -> list[Signals]:
    with unreadable(path, "MAT file"), path.open("rb") as file:
        version = file.read(128)[124:]
    if version in (b"\0\2IM", b"\2\0MI"):
        return signals_in_arrays(_hdf5_variables(path), reading)
    variables = [
        Variable(name, array.shape, array.dtype, partial(_variable, path.absolute(), name))
        for name, array in _loaded(path.absolute(), path.stat().st_mtime_ns).items()
    ]
    return signals_in_arrays(variables, reading)
