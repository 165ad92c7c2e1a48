"""The edgebayes C runtime, from Python. Needs only NumPy and cffi."""

from ._c import Array
from .errors import DeviceError, EdgebayesError, InputError, ModelError
from .explanation import Contribution, Explanation
from .model import Model
from .results import Result, Results
from .stream import Stream
from .terms import Term

__all__ = [
    "Array",
    "Contribution",
    "DeviceError",
    "EdgebayesError",
    "Explanation",
    "InputError",
    "Model",
    "ModelError",
    "Result",
    "Results",
    "Stream",
    "Term",
]
