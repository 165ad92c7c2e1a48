"""Reads a gateway's state folder, whether or not the gateway is running."""

import os
import struct
import zlib
from pathlib import Path

from ..errors import InputError

# As in firmware_examples/gateway/gateway.h.
STATE_MAGIC, _RECORD_BYTES, _COUNTERS_AT = b"EBG1", 20480, 12288
_RECOUNT_FILE = "recount"


def gateway_counters(state: str | os.PathLike[str], reset: bool = False) -> bytes:
    """The bytes of its eb_counters, as saved within the last minute. `state` is the folder, or a
    copy of the file `state` in it. With `reset`, the gateway then starts them from zero."""
    path = Path(state, "state") if Path(state).is_dir() else Path(state)
    if not path.is_file():
        raise InputError(f"{state} is not the --state folder of a gateway")
    with path.open("rb") as file:
        records = [file.read(_RECORD_BYTES) for _ in range(2)]
    whole = [
        one for one in records if one[:8] == STATE_MAGIC + struct.pack("<I", zlib.crc32(one[8:]))
    ]
    if not whole:
        raise InputError(f"{path} is damaged, or is not a gateway's state")
    request = path.with_name(_RECOUNT_FILE)
    if request.exists():
        raise InputError(f"the counters in {state} were reset, and no gateway has run there since")
    if reset:
        request.touch()
    newest = max(whole, key=lambda record: int.from_bytes(record[8:16], "little"))
    counters = newest[_COUNTERS_AT:]
    return counters[: int.from_bytes(counters[8:12], "little")]
