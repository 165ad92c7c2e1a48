"""The scripts that fuzzing starts from, each a list of pieces."""

import functools
import struct

import numpy as np

import specimens as every_kind
import text_models
from edgebayes_runtime import blob
from edgebayes_runtime.device.frames import Kind
from edgebayes_runtime.device.packing import packed_rows, takes_packed

MARK = b"\xfe|\xfe"
WORDS = [MARK + bytes([kind]) for kind in b"abcfiklmprstuvwxz"]
WORDS += [struct.pack("<f", value) for value in (np.nan, np.inf, -3e38, 1e-42, 1800)]
WORDS += [b"nan", b"inf", b"1e308", b"-1e39", b"9e15", b"4294967295", b"\xef\xbb\xbf", b'""']
WORDS += [word.encode() for word in text_models.WORDS]
RPM = struct.pack("<f", 1800)


@functools.cache
def specimens():
    """Those that fit a slot of the protocol's target."""
    found = [*every_kind.specimens(24), *every_kind.packed_specimens(27)]
    return [one for one in found if len(one[0].blob) < 8000 or one[0].sample_rate]


def for_blob():
    for model, inputs in specimens():
        sections = [b"s" + tag + data for tag, data in blob.sections(model.blob)]
        values = b"" if takes_packed(model) else inputs.tobytes()[:400]
        text = " ".join(text_models.WORDS).encode() if model.text_count else b""
        yield [*sections, b"v" + values, b"t" + text, b"r" + struct.pack("<H", 1800), b"p\0\0E"]


def for_text():
    for number, (model, inputs) in enumerate(specimens()):
        if model.text_count:
            yield [b"m" + bytes([number]), *(b"t" + text for text in inputs.texts[0][:4])]
            yield [b"m" + bytes([number]), b"l\x09" + "ab\u0301\u9001 7".encode()]


def for_svmlight():
    for model, inputs in specimens():
        if model.is_sparse:
            yield [b"t" + every_kind.as_svmlight(inputs[:2])[:300]]
    yield [b"t+1 qid:3 5:-1.5e-3 17:.5 # a comment\r\n\n7:1"]


def _request(kind, payload=b"", argument=0):
    return b"f" + bytes([kind, argument]) + payload


def _inputs(model, inputs):
    if takes_packed(model):
        rows = sorted(packed_rows(model, inputs), key=len)[2:7:2]
        return [_request(Kind.PACKED, bytes(4) + row, argument=1) for row in rows]
    if not model.sample_rate:
        return [_request(Kind.ROW, bytes(4) + row.tobytes()) for row in inputs[-3:]]
    counts = (inputs[:64] * 99).astype("<i2").tobytes()
    return [
        _request(Kind.SPEED, RPM),
        _request(Kind.AGE, RPM),
        *[_request(Kind.SAMPLES, inputs[:64].tobytes())] * 4,
        _request(Kind.LOST),
        *[_request(Kind.SAMPLES_S16, RPM + counts)] * 4,
        _request(Kind.FLUSH),
    ]


def for_protocol():
    for number, (model, inputs) in enumerate(specimens()):
        axes, upload = max(model.axes, 1) - 1, b"u" + bytes([number])
        yield [
            b"d" + struct.pack("<B3H2B", number, 900, 40000, model.sample_rate, axes, number),
            _request(Kind.IDENTIFY),
            upload,
            _request(Kind.ACTIVATE, argument=1),
            _request(Kind.MODE, argument=1 + number % 2 * 2),
            *_inputs(model, inputs),
            b"a",
            _request(Kind.ACTIVATE),
            _request(Kind.SPEED, RPM, 2),
            b"s" + bytes(4) + np.random.default_rng(0).bytes(800),
            b"bA line\r\n\xc0\xdb\xdc\xc0",
            *(_request(Kind.COUNTERS, argument=task) for task in range(3)),
            b"r",
            upload,
            _request(Kind.ACTIVATE),
            _request(Kind.ROLL_BACK, struct.pack("<I", 2)),
            _request(Kind.MODE, argument=2),
            b"s" + bytes(16),
            b"x\3",
            upload,
            b"z\x40\0?",
        ]


SETTINGS = """\
# a comment
state = state
asset = pump "7"
rpm = 1800
hold = 0.1
learn = 1
summary = 2
silence = 5
clip-cap = 0.05
"""
# Those of a saved state, but for the repeats within its arrays.
STATE_WORDS = [*range(8, 300, 4), *range(3500, 3660, 4), 4040, 4048, *range(12300, 12440, 4)]
COMMANDS = b"crpm 1790\n1800\nlost 5\nlearn 2\nfreeze\nclip\nsummary\nrecount\nclear\nreset\nwhat\n"


def _layouts(inputs):
    rows = inputs[:192].reshape(192, -1)
    lines = (",".join(f"{value:.2f}" for value in [at, 1800, *row]) for at, row in enumerate(rows))
    counts = np.column_stack([np.arange(192), np.full(192, 1800), rows * 99]).astype(">i2")
    columns = "counter-column = 1\nspeed-column = 2\n"
    yield "always-on = yes\n", rows.tobytes()
    yield "snapshot = 2500\nsnapshot-period = 60\nknown-healthy = yes\n", rows.tobytes()
    yield f"format = text\n{columns}", "\r\n".join([*lines, ""]).encode()
    yield f"format = be:s16/16>>0\nspeed-expiry = 1\n{columns}", counts.tobytes()


def _lines(model, inputs):
    if model.is_sparse:
        yield b"", every_kind.as_svmlight(inputs[:3]) + b"# a comment\n+1 qid:3 5:1\n"
        return
    cells = ["1.5", "pump", '"0,5 ""a""\n"', "NA", "True", " FAN ", "word"] * model.feature_count
    names = model.contents.feature_names or ["text"]
    for separator in ",;"[: 1 + (len(names) > 1)]:
        rows = [cells[at : at + model.feature_count] for at in range(3)]
        text = "".join(separator.join(row) + "\r\n" for row in [names, *rows])
        yield b"format = csv" * (separator == ";"), text.encode()


def for_gateway():
    for number, (model, inputs) in enumerate(specimens()):
        if not model.sample_rate:
            start, swap = b"g" + bytes([number]) + b"state = state\n", b"m" + bytes([number])
            for layout, lines in _lines(model, inputs):
                yield [start + layout, b"i" + lines, swap, COMMANDS, b"k\x80\0\1", b"r\2" + lines]
            continue
        limits = "unit = g\nwarning = 0.1\nalarm = 0.2\n" * (not model.window)
        for layout, data in _layouts(inputs):
            samples = b"r" + bytes([5 if model.window else 30]) + data
            yield [
                b"g" + bytes([number]) + (SETTINGS + limits + layout).encode(),
                samples,
                b"w\x50\0",
                b"m" + bytes([number]),
                b"a--changes",
                b"k\x80\0\1",
                b"r\2" + data,
                COMMANDS,
            ]
        start = b"g" + bytes([number]) + (SETTINGS + limits).encode()
        samples = b"r" + bytes([1 if model.window else 12]) + inputs[:192].tobytes()
        for at in STATE_WORDS * (model.axes == 1 and model.window in (0, 256)):
            patch = b"k" + struct.pack("<HI", at, 0x7F7F7F7F)
            yield [start, b"crpm 1800\n", samples, patch, samples]
