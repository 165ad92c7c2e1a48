"""The edgebayes C runtime, from Python. Needs only NumPy and cffi."""

from ._c import Array
from .errors import DeviceError, EdgebayesError, InputError, ModelError
from .model import Model
from .results import Result, Results
from .stream import Stream

__all__ = [
    "Array",
    "DeviceError",
    "EdgebayesError",
    "InputError",
    "Model",
    "ModelError",
    "Result",
    "Results",
    "Stream",
]
