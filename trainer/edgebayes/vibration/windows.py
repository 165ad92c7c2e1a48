"""Cuts recordings into a model's windows, at its sample rate, in bounded memory."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from edgebayes_runtime import Array, InputError, Model, Results, Stream
from edgebayes_runtime.stream import INT16_SCALE, signal_fault

from ..data import Recording

log = logging.getLogger("edgebayes")

_BLOCK_INSTANTS = 1 << 17  # a multiple of every window


@dataclass(frozen=True)
class Windows:
    """Consecutive windows of one recording."""

    recording: Recording
    first: int
    samples: Array  # (windows, window, axes)
    faults: Sequence[int] = ()  # per window, seen before resampling hid them

    def __len__(self) -> int:
        return len(self.samples)

    def classify(self, stream: Stream) -> Results:
        results = stream.push(self.samples.reshape(-1, self.samples.shape[2]))
        for index, fault in enumerate(self.faults):
            if fault:
                results.reject(index, fault)
        return results


def window_count(recording: Recording, model: Model) -> int:
    return recording.instants * model.sample_rate // recording.rate // model.window


def check_fit(recordings: Sequence[Recording], model: Model) -> None:
    """Refuses recordings that the model cannot take, before any work is done."""
    for recording in recordings:
        if recording.axes != model.axes:
            raise InputError(
                f"{recording.path}: {recording.axes} axes, but the model takes {model.axes}"
            )
        if recording.rate < model.sample_rate:
            raise InputError(
                f"{recording.path}: recorded at {recording.rate} Hz, below the model's "
                f"{model.sample_rate} Hz; train with --rate {recording.rate}"
            )
        if window_count(recording, model) == 0:
            raise InputError(
                f"{recording.path}: {recording.instants / recording.rate:.3g} s is shorter than "
                f"one window of {model.window} samples ({model.window / model.sample_rate:.3g} s); "
                "record for longer, or train with a shorter --window"
            )
    if faster := [
        recording.rate for recording in recordings if recording.rate != model.sample_rate
    ]:
        log.warning(
            "Resampling %d of %d recordings from %s Hz to %d Hz.",
            len(faster),
            len(recordings),
            ", ".join(map(str, sorted(set(faster)))),
            model.sample_rate,
        )


def _as_floats(block: Array) -> Array:
    return block * np.float32(INT16_SCALE) if block.dtype == np.int16 else block


def _resampled(recording: Recording, rate: int) -> Iterator[Array]:
    import soxr

    resampler = soxr.ResampleStream(recording.rate, rate, recording.axes, "float32")
    offset = None
    end = np.empty((0, recording.axes), np.float32)
    for block in chain(map(_as_floats, recording.blocks(_BLOCK_INSTANTS)), [end]):
        # One NaN would spread through the filter; its own window is rejected from the source.
        usable = np.isfinite(block)
        if offset is None:  # the filter starts from zero, so a sensor's offset would ring
            offset = np.median(np.where(usable, block, 0), axis=0)
        yield resampler.resample_chunk(np.where(usable, block - offset, 0), block is end) + offset


def _source_faults(recording: Recording, span: float) -> Iterator[int]:
    """Whether each stretch of `span` instants is flat, clipped or not finite as recorded."""
    pending, taken, window = np.empty((0, recording.axes), np.float32), 0, 1
    for block in recording.blocks(_BLOCK_INSTANTS):
        pending = np.concatenate([pending, block])
        while len(pending) >= (length := int(window * span) - taken):
            yield signal_fault(pending[:length])
            pending, taken, window = pending[length:], taken + length, window + 1


def windows_of(recording: Recording, model: Model) -> Iterator[Windows]:
    """Every whole window; the samples after the last one are left out."""
    blocks = recording.blocks(_BLOCK_INSTANTS)
    faults: Iterator[int] = iter(())
    if recording.rate != model.sample_rate:
        blocks = _resampled(recording, model.sample_rate)
        faults = _source_faults(recording, model.window * recording.rate / model.sample_rate)
    first, rest = 0, None
    for block in blocks:
        block = block if rest is None or not len(rest) else np.concatenate([rest, block])
        count = min(len(block) // model.window, window_count(recording, model) - first)
        whole, rest = np.split(block, [count * model.window])
        if count:
            samples = whole.reshape(count, model.window, model.axes)
            yield Windows(recording, first, samples, list(islice(faults, count)))
        first += count


def all_windows(recordings: Sequence[Recording], model: Model) -> Iterator[Windows]:
    check_fit(recordings, model)
    return chain.from_iterable(windows_of(recording, model) for recording in recordings)
