"""Cuts recordings into a model's windows, at its sample rate, in bounded memory."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from edgebayes_runtime import Array, InputError, Model, Results, Stream
from edgebayes_runtime.blob.front_ends import Life
from edgebayes_runtime.blob.orders import FEWEST_TURNS, Orders
from edgebayes_runtime.stream import signal_fault

from ..data import Recording
from ..data.recording import Gap
from ..data.recording import as_floats as as_floats

log = logging.getLogger("edgebayes")

_BLOCK_INSTANTS = 1 << 17  # a multiple of every band window


@dataclass(frozen=True)
class Windows:
    """Consecutive windows of one recording."""

    recording: Recording
    first: int
    samples: Array  # (windows, window, axes)
    seconds: float  # from the start of one window to the next
    start_s: float  # of the first
    is_fresh: bool  # no sample comes directly before it
    faults: Sequence[int] = ()  # per window, seen before resampling hid them
    is_partial: bool = False  # a last window of fewer revolutions

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def starts_s(self) -> Array:
        return self.start_s + np.arange(len(self)) * self.seconds

    def age_s(self, index: int) -> float | None:
        elapsed = self.recording.elapsed_s
        return None if elapsed is None else elapsed + self.start_s + index * self.seconds

    def classify(self, stream: Stream) -> Results:
        if self.is_fresh:
            stream.lost()
            stream.set_speed(self.recording.rpm)
        if self.recording.elapsed_s is None:
            stream.set_age(None)
            parts = [stream.push(self.samples.reshape(-1, self.samples.shape[2]))]
        else:
            parts = []
            for index, samples in enumerate(self.samples):
                stream.set_age(self.age_s(index))
                parts.append(stream.push(samples))
        results = Results.joined([*parts, stream.flush()] if self.is_partial else parts)
        for index, fault in enumerate(self.faults):
            if fault:
                results.reject(index, fault)
        return results


class Cut(NamedTuple):
    """How a stretch without gaps divides, in samples at the model's rate."""

    window: int
    whole: int  # windows
    rest: int  # that make a last, partial window; 0 if they are left out


def _cut(recording: Recording, model: Model, stretch: int) -> Cut:
    instants = stretch * model.sample_rate // recording.rate
    orders = model.contents.front_end
    if not isinstance(orders, Orders):
        return Cut(model.window, instants // model.window, 0)
    window = orders.window_at(recording.rpm or 0)
    whole, rest = divmod(instants, window)
    is_answered = whole == 0 or rest >= (
        orders.samples_for(FEWEST_TURNS, recording.rpm or 0) or window
    )
    return Cut(window, whole, rest * is_answered)


def window_count(recording: Recording, model: Model) -> int:
    cuts = (_cut(recording, model, stretch) for stretch in recording.stretches)
    return sum(cut.whole + (cut.rest > 0) for cut in cuts)


def at_speed(recordings: Sequence[Recording], rpm: float | None) -> list[Recording]:
    """With this speed, if one is given, in place of their own."""
    if rpm is not None and not 0 <= rpm < math.inf:
        raise InputError(f"--rpm must be a speed from 0 up, not {rpm}")
    return [one if rpm is None else replace(one, rpm=rpm) for one in recordings]


def _why_no_answer(recording: Recording, orders: Orders) -> str | None:
    if recording.rpm is None:
        raise InputError(
            f"{recording.path}: this model needs the shaft's speed: give --rpm, or a manifest "
            "with an rpm column"
        )
    if recording.rpm > orders.top_rpm:
        return (
            f"{recording.rpm:g} rpm is too fast for {orders.sample_rate} Hz, which follows up to "
            f"{orders.top_rpm:g} rpm"
        )
    turns = recording.longest_stretch / recording.rate * recording.rpm / 60
    if recording.rpm > 0 and turns < FEWEST_TURNS:
        return f"{turns:.3g} revolutions are too few: an answer takes {FEWEST_TURNS}"
    return None


def _check_turns(recordings: Sequence[Recording], orders: Orders) -> None:
    """A few recordings that cannot be answered become bad input; all of them are a mistake."""
    causes = [f"{one.path}: {why}" for one in recordings if (why := _why_no_answer(one, orders))]
    if len(causes) == len(recordings):
        raise InputError(causes[0])
    if causes:
        log.warning("%d recordings get no label, such as %s.", len(causes), causes[0])


def check_fit(recordings: Sequence[Recording], model: Model) -> None:
    """Refuses recordings that the model cannot take, before any work is done."""
    for recording in recordings:
        if recording.axes != model.axes:
            raise InputError(
                f"{recording.path}: {recording.axes} axes, but the model takes {model.axes}"
                + "; choose with --channel" * (recording.axes > model.axes)
            )
        if recording.rate < model.sample_rate:
            raise InputError(
                f"{recording.path}: recorded at {recording.rate} Hz, below the model's "
                f"{model.sample_rate} Hz; train with --rate {recording.rate}"
            )
        if model.window and window_count(recording, model) == 0:
            raise InputError(
                f"{recording.path}: {recording.longest_stretch / recording.rate:.3g} s"
                f"{' between gaps' * bool(recording.gaps)} is shorter than one window of "
                f"{model.window} samples ({model.window / model.sample_rate:.3g} s); record for "
                "longer, or train with a shorter --window"
            )
    if isinstance(orders := model.contents.front_end, Orders):
        _check_turns(recordings, orders)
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


def resampled(recording: Recording, rate: int) -> Iterator[Array]:
    import soxr

    resampler = soxr.ResampleStream(recording.rate, rate, recording.axes, "float32")
    offset = None
    end = np.empty((0, recording.axes), np.float32)
    for block in chain(map(as_floats, recording.blocks(_BLOCK_INSTANTS)), [end]):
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
    yield signal_fault(pending)


def _stretch_windows(
    recording: Recording,
    model: Model,
    stretches: tuple[Recording, Recording],
    first: int,
    at_s: float,
) -> Iterator[Windows]:
    """Takes the stretch twice, since resampling reads it twice."""
    stretch, again = stretches
    cut = _cut(recording, model, stretch.instants)
    seconds = cut.window / (model.sample_rate * recording.pace)
    faults: Iterator[int] = iter(())
    if recording.rate == model.sample_rate:
        blocks = stretch.blocks(_BLOCK_INSTANTS)
    else:
        blocks = resampled(stretch, model.sample_rate)
        faults = _source_faults(again, cut.window * recording.rate / model.sample_rate)

    def windows(samples: Array, is_partial: bool = False) -> Windows:
        place = (seconds, at_s + done * seconds, done == 0)
        own = list(islice(faults, len(samples)))
        return Windows(recording, first + done, samples, *place, own, is_partial)

    done, rest = 0, None
    for block in blocks:
        block = block if rest is None or not len(rest) else np.concatenate([rest, block])
        count = min(len(block) // cut.window, cut.whole - done)
        whole, rest = block[: count * cut.window], block[count * cut.window :]
        if count:
            yield windows(whole.reshape(count, cut.window, model.axes))
        done += count
    if cut.rest and rest is not None:
        yield windows(rest[None, : cut.rest], is_partial=True)


def windows_of(recording: Recording, model: Model) -> Iterator[Windows]:
    """Every whole window between gaps. Only an order model answers the samples after the last."""
    first, lost_s = 0, 0.0
    pairs = zip(recording.split(), recording.split(), strict=True)
    for gap, pair in zip([Gap(0, 0), *recording.gaps], pairs, strict=True):
        lost_s += gap.seconds
        at_s = gap.instant / recording.exact_rate + lost_s
        for windows in _stretch_windows(recording, model, pair, first, at_s):
            first = windows.first + len(windows)
            yield windows


def _in_order_of_age(recordings: Sequence[Recording]) -> list[Recording]:
    """Each specimen's recordings from its first to its last, in the places that they had."""

    def age(recording: Recording) -> float:
        return -(recording.rul_s or 0) if recording.elapsed_s is None else recording.elapsed_s

    by_group = defaultdict(list)
    for recording in sorted(recordings, key=age):
        by_group[recording.group].append(recording)
    queues = {group: iter(own) for group, own in by_group.items()}
    return [next(queues[recording.group]) for recording in recordings]


def answered_windows(
    recordings: Sequence[Recording], model: Model, *, probabilities: bool = False
) -> Iterator[tuple[Windows, Results]]:
    """With their features. A model of remaining life follows each specimen on its own stream."""
    has_memory = isinstance(model.contents.front_end, Life)
    streams: dict[str | None, Stream] = {}
    for recording in _in_order_of_age(recordings) if has_memory else recordings:
        key = recording.group if has_memory else None
        if key not in streams:
            streams[key] = model.stream(probabilities=probabilities, features=True)
        for windows in windows_of(recording, model):
            yield windows, windows.classify(streams[key])
