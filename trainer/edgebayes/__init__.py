"""Naive Bayes for small ARM devices. Each command of the command line is one function here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .counting.commands import count, merge, update
    from .counting.counts import Counts
    from .drifting.command import drift, reference
    from .embedding import sdk
    from .emulation import emulate
    from .evaluation import evaluate
    from .explanations import explain
    from .flashing import flash, rollback, status
    from .inspection import inspect
    from .playback import play
    from .prediction import predict
    from .recorder import record
    from .reporting import report
    from .tables.estimator import NaiveBayes
    from .tables.sklearn_import import from_sklearn
    from .tables.training import cross_validate
    from .training import train
    from .validation import validate
    from .vibration.bearing_model import bearing
    from .vibration.simulator import simulate

__all__ = [
    "Counts",
    "NaiveBayes",
    "bearing",
    "count",
    "cross_validate",
    "drift",
    "emulate",
    "evaluate",
    "explain",
    "flash",
    "from_sklearn",
    "inspect",
    "merge",
    "play",
    "predict",
    "record",
    "reference",
    "report",
    "rollback",
    "sdk",
    "simulate",
    "status",
    "train",
    "update",
    "validate",
]

# Imported on first use: SciPy and scikit-learn take seconds, and `predict` needs neither.
_HOMES = {
    "Counts": "counting.counts",
    "count": "counting.commands",
    "merge": "counting.commands",
    "update": "counting.commands",
    "drift": "drifting.command",
    "reference": "drifting.command",
    "play": "playback",
    "bearing": "vibration.bearing_model",
    "cross_validate": "tables.training",
    "explain": "explanations",
    "from_sklearn": "tables.sklearn_import",
    "emulate": "emulation",
    "flash": "flashing",
    "record": "recorder",
    "report": "reporting",
    "rollback": "flashing",
    "sdk": "embedding",
    "status": "flashing",
    "NaiveBayes": "tables.estimator",
    "evaluate": "evaluation",
    "inspect": "inspection",
    "predict": "prediction",
    "simulate": "vibration.simulator",
    "train": "training",
    "validate": "validation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'edgebayes' has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
