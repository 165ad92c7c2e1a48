"""A folder of recordings, with a sub-folder per class."""

import os
from dataclasses import replace
from pathlib import Path

from edgebayes_runtime import InputError

from .recording import Recording
from .wav import is_recording, open_recording


def _visible(names: list[str]) -> list[str]:
    """Without what macOS, Jupyter and the like leave behind."""
    return sorted(name for name in names if not name.startswith((".", "__MACOSX")))


def recordings_in_folder(folder: Path) -> list[Recording]:
    recordings, visited = [], set()
    for parent, children, files in os.walk(folder, followlinks=True):
        here = Path(parent)
        if here.resolve() in visited:
            children.clear()
            continue
        visited.add(here.resolve())
        children[:] = _visible(children)
        label = next(iter(here.relative_to(folder).parts), None)
        paths = filter(is_recording, (here / name for name in _visible(files)))
        recordings += [replace(open_recording(path), label=label) for path in paths]
    if not recordings:
        raise InputError(f"{folder}: no WAV recordings in this folder or below it")
    return recordings
