"""The compiled runtime, and the little glue that every caller of it needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import ffi, lib
from .errors import ModelError

__all__ = ["Array", "aligned_copy", "check", "error_text", "ffi", "lib", "pointer", "text"]

Array = NDArray[Any]


def text(c_string: Any) -> str:
    return str(ffi.string(c_string).decode("utf-8", "replace"))


def error_text(code: int) -> str:
    return text(lib.eb_error_text(code))


def check(code: int) -> int:
    if code < 0:
        raise ModelError(error_text(code))
    return code


def pointer(array: Array | None, c_type: str = "char") -> Any:
    """The array's first element, in any layout. The caller keeps the array alive."""
    return ffi.NULL if array is None else ffi.cast(f"{c_type} *", array.ctypes.data)


def aligned_copy(data: bytes) -> Array:
    padded = np.empty(len(data) + lib.EB_ALIGNMENT, np.uint8)
    start = -padded.ctypes.data % lib.EB_ALIGNMENT
    aligned = padded[start : start + len(data)]
    aligned[:] = np.frombuffer(data, np.uint8)
    return aligned
