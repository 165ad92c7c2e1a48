"""The byte budget of a blob."""

from edgebayes_runtime import InputError, blob

DEFAULT_BUDGET = 32768
_DRIFT_REFERENCE_BYTES = 1024


def usable_bytes(budget: int) -> int:
    """The budget less what is kept free for a drift reference: 1 KB, or less in a tiny blob."""
    if not 0 < budget <= blob.MAX_BYTES:
        raise InputError(f"--budget must be from 1 to {blob.MAX_BYTES:,} bytes, not {budget:,}")
    return budget - min(_DRIFT_REFERENCE_BYTES, budget // 8)


def too_small(budget: int, size: int, what: str) -> InputError:
    needed = size + min(_DRIFT_REFERENCE_BYTES, -(-size // 7))
    return InputError(f"a budget of {budget:,} bytes is too small: {what} needs {needed:,}")
