"""The vibration front end, fed in chunks of any size."""

import threading
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ._c import Array, check, ffi, lib, pointer
from .errors import InputError
from .parallel import in_parts, is_large
from .results import Result, Results, allocate, outputs_from

if TYPE_CHECKING:
    from .model import Model

INT16_SCALE = 1 / 32768
_UNFINISHED = (lib.EB_REASON_TOO_SHORT, lib.EB_REASON_NO_SPEED, lib.EB_REASON_TOO_FAST)


def as_signal(samples: ArrayLike, axes: int) -> Array:
    """Contiguous float32 or int16, one row per instant and one column per axis."""
    signal = np.asarray(samples)
    if signal.dtype != np.int16 and signal.dtype.kind != "f":
        raise InputError(
            f"samples must be floats or int16, not {signal.dtype}, whose scale is not known"
        )
    if signal.ndim == 1:
        signal = signal[:, None]
    if signal.ndim != 2 or signal.shape[1] != axes:
        raise InputError(
            f"the model takes samples of shape (instants, {axes}), not {np.shape(samples)}"
        )
    return np.require(signal, np.int16 if signal.dtype == np.int16 else np.float32, ["C", "A"])


def signal_fault(samples: Array) -> int:
    """The runtime's reason code for (instants, axes) samples of any length; 0 if usable."""
    floats = np.require(samples, np.float32, ["C", "A"])
    return check(lib.host_signal_fault(pointer(floats, "float"), *floats.shape))


class Stream:
    """Answers each window as pushed samples complete it. Make one with Model.stream()."""

    def __init__(
        self, model: "Model", scale: float, scores: bool, probabilities: bool, features: bool
    ) -> None:
        if not np.finfo(np.float32).tiny <= abs(scale) <= np.finfo(np.float32).max:
            raise InputError(f"the scale of int16 samples cannot be {scale}")
        self._model = model
        self._scale = scale
        self._wanted = (scores, probabilities, features)
        self._lock = threading.Lock()
        self._instants = 0
        self._memory = np.empty(model.stream_bytes, np.uint8)
        self._c = ffi.new("eb_stream *")
        check(lib.eb_stream_init(self._c, model._c, pointer(self._memory), self._memory.size))

    def push(self, samples: ArrayLike) -> Results:
        """Takes an array of shape (instants, axes), or a flat one for a single axis."""
        model = self._model
        signal = as_signal(samples, model.axes)
        with self._lock:
            most = (self._c.filled + len(signal)) // self._c.slot_instants
            results = allocate(model._c, model.classes, most, *self._wanted)
            results = replace(results, ends=np.empty(most, np.int64))
            if is_large(signal.size) and model.window and not self._c.state:
                self._take_in_parts(signal, results)
                return results
            return results.first(self._take(signal, results, 0))

    def _take(self, signal: Array, results: Results, first: int) -> int:
        """Fills the results from `first` on, and returns how many."""
        assert results.ends is not None
        ends = results.ends[first:]
        scale = self._scale if signal.dtype == np.int16 else 0.0
        outputs = outputs_from(results, first), pointer(ends, "int64_t")
        count = check(
            lib.host_classify_samples(self._c, pointer(signal), len(signal), scale, *outputs)
        )
        ends[:count] += self._instants
        self._instants += len(signal)
        return count

    def _take_in_parts(self, signal: Array, results: Results) -> None:
        """For windows that do not depend on the ones before."""
        window = self._model.window
        head = -self._c.filled % window
        first = self._take(signal[:head], results, 0)
        rest, count = signal[head:], len(results) - first

        def take(start: int, stop: int) -> None:
            part = Stream(self._model, self._scale, *self._wanted)
            part.set_speed(self._c.rpm)
            part._instants = self._instants + start * window
            part._take(rest[start * window : stop * window], results, first + start)

        in_parts(count, rest.size, take)
        self._instants += count * window
        self._take(rest[count * window :], results, len(results))

    def flush(self) -> Results:
        """Ends the signal, and answers its unfinished last window if it has one."""
        model = self._model
        with self._lock:
            results = allocate(model._c, model.classes, 1, *self._wanted)
            count = check(lib.host_flush(self._c, outputs_from(results)))
            return replace(results, ends=np.array([self._instants])).first(count)

    def set_speed(self, rpm: float | None) -> None:
        """States the shaft's speed from the next sample on."""
        with self._lock:
            lib.eb_stream_set_speed(self._c, rpm or 0.0)

    def set_age(self, seconds: float | None) -> None:
        """States how long the bearing has run, for a model of remaining life."""
        with self._lock:
            lib.eb_stream_set_age(self._c, -1.0 if seconds is None else seconds)

    def lost(self) -> None:
        """Says that samples were lost, so that no window spans the gap."""
        with self._lock:
            lib.eb_stream_lost(self._c)


def _classify_turns(model: "Model", samples: Array, rpm: float | None, **wanted: bool) -> Results:
    """For an order model: each whole window, and a last part that is long enough."""
    if rpm is None:
        raise InputError("this model needs the shaft's speed: give rpm")
    stream = model.stream(**wanted)
    stream.set_speed(rpm)
    whole, last = stream.push(samples), stream.flush()
    is_leftover = len(whole) > 0 and np.isin(last.answers["reason"], _UNFINISHED).any()
    return whole if is_leftover else Results.joined([whole, last])


def classify_signal(model: "Model", samples: Array, rpm: float | None, **wanted: bool) -> Results:
    """Answers each whole window of a signal, which may come cut into windows."""
    if not model.window:
        return _classify_turns(model, samples, rpm, **wanted)
    is_cut = samples.shape[1:2] == (model.window,)
    signal = as_signal(samples.reshape(-1, *samples.shape[2:]) if is_cut else samples, model.axes)
    if len(signal) < model.window and not is_cut:
        raise InputError(f"{len(signal)} samples are fewer than one window of {model.window}")
    stream = model.stream(**wanted)
    stream.set_speed(rpm)
    return stream.push(signal)


def classify_window(model: "Model", samples: Array) -> Result:
    if not model.window:
        raise InputError("this model counts revolutions: use results(samples, rpm=...) or stream()")
    if samples.shape[:1] != (model.window,):
        raise InputError(
            f"classify takes one window of {model.window} samples, not {samples.shape}"
        )
    return classify_signal(model, samples, None)[0]
