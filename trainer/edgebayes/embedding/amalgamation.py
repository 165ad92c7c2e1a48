"""Joins C files into one, with the headers that they include."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

_INCLUDE = re.compile(r'\s*#\s*include\s+"([^"]+)"')
_DIRECTIVE = re.compile(r"\s*#\s*(if|endif|define)\w*\s*(\w*)")
_PRIVATE_NAME = re.compile(
    r"^(?:(?:EB_\w+ )*(?:static|EB_INLINE|EB_OUTLINE)\b[^(\[=;{]*?|\} )(\w+) ?[(\[=;]", re.MULTILINE
)
_ENUMERATION = re.compile(r"^(?:typedef )?enum \w* ?\{(.*?)\}", re.MULTILINE | re.DOTALL)


def _private_names(text: str) -> set[str]:
    lists = (re.sub(r"/\*.*?\*/", "", one, flags=re.DOTALL) for one in _ENUMERATION.findall(text))
    constants = [name for one in lists for name in re.findall(r"(?:^|,)\s*(\w+)", one)]
    return {*_PRIVATE_NAME.findall(text), *constants}


class _Joiner:
    def __init__(self, root: Path, folders: Sequence[Path], present: Iterable[Path]) -> None:
        self._root, self._folders = root, folders
        self.present = set(present)  # headers that are there whatever the compiler and core
        headers = (path.read_text("utf-8") for path in root.rglob("*.h"))
        self._taken = {name for text in headers for name in _private_names(text)}

    def _with_own_names(self, path: Path) -> str:
        """Two C files may each have a static function or a type of one name; one file may not."""
        text = path.read_text("utf-8")
        names = _private_names(text)
        for name in sorted(names & self._taken):
            text = re.sub(rf'(?<![\w."])(?<!->){name}\b', f"{name}_in_{path.stem}", text)
        self._taken |= names
        return text

    def text_of(self, path: Path, is_certain: bool = True) -> str:
        is_header = path.suffix == ".h"
        if is_header and is_certain:
            self.present.add(path)
        pieces = [f"/* ---- {path.relative_to(self._root).as_posix()} ---- */\n"]
        depth, macros = -is_header, []  # an include guard is no condition
        text = path.read_text("utf-8") if is_header else self._with_own_names(path)
        for line in text.splitlines(keepends=True):
            if included := _INCLUDE.match(line):
                header = self._find(included[1], path.parent)
                if header not in self.present:
                    pieces.append(self.text_of(header, is_certain and depth <= 0))
                continue
            pieces.append(line)
            if directive := _DIRECTIVE.match(line):
                depth += {"if": 1, "endif": -1, "define": 0}[directive[1]]
                macros += [directive[2]] * (directive[1] == "define" and not is_header)
        return "".join([*pieces, *(f"#undef {macro}\n" for macro in dict.fromkeys(macros)), "\n"])

    def _find(self, name: str, beside: Path) -> Path:
        candidates = (folder / name for folder in (beside, *self._folders))
        return next(path for path in candidates if path.exists()).resolve()


def amalgamate(root: Path, header: Path, sources: Sequence[Path]) -> tuple[str, str]:
    """The public header and the one C file of a part of the runtime in `root`."""
    root, header = root.resolve(), header.resolve()
    folders = [root / "include", root / "src"]
    joiner = _Joiner(root, folders, ())
    joined = joiner.text_of(header)
    # An optional part's header keeps its one include: that of the part below it.
    public = joined if header.name == "edgebayes.h" else header.read_text("utf-8")
    body = "".join(joiner.text_of(source.resolve()) for source in sources)
    return public, f'#include "{header.name}"\n\n{body}'
