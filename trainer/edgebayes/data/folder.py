"""A folder of recordings, with a sub-folder per class."""

import logging
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .channels import Opened, open_recording
from .formats import SIGNAL_FORMATS, TABLE_FORMATS, NoSamplesError, is_recording
from .reading import Reading

log = logging.getLogger("edgebayes")

# NASA's IMS files are named like 2004.02.18.12.02.39.
_TEXT_SUFFIX = re.compile(r"(\.(txt|dat|asc|lvm|log|\d+))?")
_ABOUT_THE_DATA = re.compile(r"(?i)(readme|licen[cs]e|notes?|changelog|requirements)\b.*")
# Edge Impulse exports training/LABEL.ID.json and testing/LABEL.ID.json.
_SPLITS = ("training", "testing")
_LABEL_AND_ID = re.compile(r"([^\W\d][^.]*)\..+\.(json|csv|wav)")


def _visible(names: list[str]) -> list[str]:
    """Without what macOS, Excel, Jupyter, Spark and the like leave behind."""
    hidden = (".", "__MACOSX", "~$", "_SUCCESS")
    return sorted(name for name in names if not name.startswith(hidden))


def data_files(folder: Path) -> Iterator[tuple[Path, str | None]]:
    """Each with the name of the sub-folder that it is in."""
    visited = set()
    for parent, children, files in os.walk(folder, followlinks=True):
        here = Path(parent)
        if here.resolve() in visited:
            children.clear()
            continue
        visited.add(here.resolve())
        children[:] = _visible(children)
        top = next(iter(here.relative_to(folder).parts), None)
        for path in (here / name for name in _visible(files)):
            suffix = path.suffix.lower()
            is_text = _TEXT_SUFFIX.fullmatch(suffix) and not _ABOUT_THE_DATA.fullmatch(path.name)
            if suffix in SIGNAL_FORMATS or suffix in TABLE_FORMATS or is_text:
                yield path, top and unicodedata.normalize("NFC", top)


def _has_recordings(files: list[tuple[Path, str | None]]) -> bool:
    """By their names. JSON may be anything."""
    return any(is_recording(path) and path.suffix != ".json" for path, _ in files)


def table_files(folder: Path) -> list[Path]:
    """Those in the folder itself, unless there are recordings too."""
    files = list(data_files(folder))
    if _has_recordings(files):
        return []
    return [path for path, top in files if top is None and path.suffix.lower() in TABLE_FORMATS]


def recordings_in_folder(folder: Path, reading: Reading) -> list[Opened]:
    files = list(data_files(folder))
    has_classes = any(top for _, top in files)
    has_recordings = _has_recordings(files)
    opened, skipped = [], []
    for path, label in files:
        if label is None and has_classes and not is_recording(path):
            skipped.append(path)
            continue
        try:
            recording, signals = open_recording(path, reading)
        except NoSamplesError:
            skipped.append(path)
            continue
        named = _LABEL_AND_ID.fullmatch(path.name)
        if named and (label in _SPLITS if label else not has_recordings):
            label = named[1]
        opened.append(Opened(replace(recording, label=label or recording.label), signals))
    if not opened:
        raise NoSamplesError(f"{folder}: no recordings in this folder or below it")
    if skipped:
        log.warning(
            "Leaving out %d files that are no recordings, such as %s.", len(skipped), skipped[0]
        )
    return opened
