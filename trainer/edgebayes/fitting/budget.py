"""The byte budget of a blob."""

from edgebayes_runtime import InputError, blob

DEFAULT_BUDGET = 32768
REFERENCE_BYTES = 1024
_NOTE_BYTES = 160


def usable_bytes(budget: int) -> int:
    """The budget less what is kept free for a drift reference: 1 KB, or less in a tiny blob."""
    if not 0 < budget <= blob.MAX_BYTES:
        raise InputError(f"--budget must be from 1 to {blob.MAX_BYTES:,} bytes, not {budget:,}")
    return budget - min(REFERENCE_BYTES, budget // 8)


def noted_size(contents: blob.Contents) -> int:
    """The bytes of a blob once the notes on its training are in it."""
    return len(blob.encode(contents)) + _NOTE_BYTES


def check_class_count(count: int) -> None:
    if count > blob.MAX_COLUMNS:
        raise InputError(f"{count:,} classes; a model holds at most {blob.MAX_COLUMNS:,}")


def too_small(budget: int, size: int, what: str) -> InputError:
    needed = size + min(REFERENCE_BYTES, -(-size // 7))
    return InputError(f"a budget of {budget:,} bytes is too small: {what} needs {needed:,}")
