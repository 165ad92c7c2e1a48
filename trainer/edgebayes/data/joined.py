"""Several files as one table."""

from collections.abc import Collection, Iterator, Sequence

from edgebayes_runtime import InputError

from .table import StoredTable, Table


class JoinedTable(StoredTable):
    """Its columns are those of the first file, which the others may hold in any order."""

    def __init__(self, source: str, files: Sequence[Table]) -> None:
        super().__init__(source, files[0].names, files[0].has_header)
        self._parts = [_Reordered(file, files[0]) for file in files]

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    @property
    def parts(self) -> Sequence[Table]:
        return self._parts

    def chunks(self, as_text: Collection[int] = ()) -> Iterator[Table]:
        for part in self._parts:
            yield from part.chunks(as_text)


class _Reordered(StoredTable):
    def __init__(self, file: Table, first: Table) -> None:
        super().__init__(file.source, first.names, first.has_header)
        if (len(file.names), file.has_header) != (len(first.names), first.has_header):
            raise InputError(
                f"{file.source}: it has {file.shown_names}, but {first.source} has "
                f"{first.shown_names}"
            )
        self._file = file
        self._order = list(range(len(first.names)))
        if file.names != first.names:
            self._order = [file.require(name, f", as in {first.source}") for name in first.names]

    def __len__(self) -> int:
        return len(self._file)

    def chunks(self, as_text: Collection[int] = ()) -> Iterator[Table]:
        for chunk in self._file.chunks([self._order[index] for index in as_text]):
            columns = [chunk.columns[index] for index in self._order]
            yield Table(chunk.source, self.names, columns, self.has_header, chunk.first_row)
