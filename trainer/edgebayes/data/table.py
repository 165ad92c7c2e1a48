"""A table, whatever its file format."""

from collections.abc import Sequence
from dataclasses import dataclass

from edgebayes_runtime import Array, InputError


def plain_name(name: str) -> str:
    """What must be equal for two spellings to mean the same column or class."""
    return " ".join(name.replace("_", " ").split()).casefold()


@dataclass(frozen=True)
class Table:
    source: str
    names: Sequence[str]
    columns: Sequence[Array]  # of text, with None where a cell is empty

    def __len__(self) -> int:
        return len(self.columns[0])

    def find(self, name: str) -> int | None:
        """The index of the column with this name or, counting from 1, this number."""
        for spell in (str, plain_name):
            matches = [i for i, own in enumerate(self.names) if spell(own) == spell(name)]
            if len(matches) > 1:
                raise InputError(f"{self.source}: {len(matches)} columns are named {name!r}")
            if matches:
                return matches[0]
        return int(name) - 1 if name.isdecimal() and 0 < int(name) <= len(self.names) else None

    def require(self, name: str) -> int:
        index = self.find(name)
        if index is None:
            shown = ", ".join(map(repr, self.names[:20])) + ", ..." * (len(self.names) > 20)
            raise InputError(f"{self.source}: no column {name!r}; it has {shown}")
        return index

    def texts(self, index: int | None) -> list[str | None]:
        return [None] * len(self) if index is None else list(self.columns[index])
