"""The edgebayes C runtime, from Python. Needs only NumPy and cffi."""

from .errors import DeviceError, EdgebayesError, InputError, ModelError
from .model import Model
from .results import Result, Results
from .stream import Stream

__all__ = [
    "DeviceError",
    "EdgebayesError",
    "InputError",
    "Model",
    "ModelError",
    "Result",
    "Results",
    "Stream",
]
