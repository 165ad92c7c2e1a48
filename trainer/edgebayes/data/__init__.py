"""The one way in for data. A file format is one module here."""

import os
from pathlib import Path

from edgebayes_runtime import InputError

from .folder import recordings_in_folder
from .manifest import recordings_in_manifest
from .recording import Recording
from .wav import is_recording, open_recording

__all__ = ["DataPath", "Recording", "open_recordings"]

DataPath = str | os.PathLike[str]


def open_recordings(data: DataPath, label: str | None = None) -> list[Recording]:
    """A recording, a folder of them, or a manifest whose column `label` holds the classes."""
    path = Path(data)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_dir():
        manifests = [found for found in path.iterdir() if found.name.lower() == "manifest.csv"]
        if not manifests:
            return recordings_in_folder(path)
        path = manifests[0]
    if is_recording(path):
        return [open_recording(path)]
    from .delimited import read_delimited

    return recordings_in_manifest(read_delimited(path), label)
