"""Counts of their own: made in bounded memory, here or on a cluster, saved and merged."""

from pathlib import Path

MAGIC = b"EBN\x1a"


def is_counts_file(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix.lower() == ".ebc" or file.read(len(MAGIC)) == MAGIC
