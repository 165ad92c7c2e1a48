"""Errors whose message is meant for the user: one line that names the cause."""


class EdgebayesError(Exception):
    """The base of them all. Raised itself when a tool is missing or fails."""


class ModelError(EdgebayesError, ValueError):
    """A blob cannot be opened, or cannot run where it was sent."""


class InputError(EdgebayesError, ValueError):
    """Data or options cannot be used."""


class DeviceError(EdgebayesError):
    """A device faulted, hung or broke the protocol."""
