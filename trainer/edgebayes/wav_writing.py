"""Saves samples as a WAV file."""

import io
from pathlib import Path

import numpy as np
import soundfile

from edgebayes_runtime import Array
from edgebayes_runtime.files import replacing


def write_wav(path: Path, samples: Array, rate: int) -> None:
    """16-bit samples stay so, and any others become float32."""
    wav = io.BytesIO()  # libsndfile does not pass on why a write failed
    subtype = "PCM_16" if samples.dtype == np.int16 else "FLOAT"
    soundfile.write(wav, samples, rate, subtype, format="WAV")
    with replacing(path) as draft:
        draft.write_bytes(wav.getbuffer())
