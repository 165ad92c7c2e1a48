"""A scorer written from docs/blob.md alone. It shares no code with the product."""

import struct
import zlib
from typing import NamedTuple

import numpy as np

import text_reference

f32 = np.float32


class Answer(NamedTuple):
    scores: list
    probabilities: list
    class_index: int
    status: str
    missing: int


def array(data, dtype, count, offset):
    return np.frombuffer(data, dtype, count, offset)


def round_up(count, multiple):
    return (count + multiple - 1) // multiple * multiple


def read_sections(blob):
    magic, checksum, length, version, count = struct.unpack_from("<4sIIHH", blob)
    assert (magic, version, checksum) == (b"EBB\x1a", 1, zlib.crc32(blob[8:length]))
    entries = [struct.unpack_from("<4sII", blob, 16 + 12 * i) for i in range(count)]
    return [(tag.decode(), blob[offset : offset + size]) for tag, offset, size in entries]


def row_costs(data, offset, bits, columns):
    return array(data, f"<u{bits // 8}", columns, offset).astype(np.int64)


def grid(data, inputs, columns):
    count, stride, bits, _, drops = struct.unpack_from("<2I2HI", data)
    rows_at = 16 + 24 * round_up(count, 4)
    costs, missing, outside = np.zeros(columns, np.int64), 0, False
    for i, value in enumerate(inputs[:count]):
        magic, first, bins, first_row = struct.unpack_from("<4I", data, 16 + 16 * i)
        step = float(array(data, "<f4", 1, 16 + 16 * i)[0]) / (1.5 * 2**23)
        low, high = array(data, "<f4", 2, 16 + 16 * round_up(count, 4) + 8 * i)
        index = round(float(value) / step) - (first - magic) if np.isfinite(value) else None
        if index is None or (drops and not 0 <= index < bins):
            costs += row_costs(data, rows_at, bits, columns)
            missing += 1
            continue
        outside |= not 0 <= index < bins and not low <= value <= high
        offset = rows_at + first_row + min(max(index, 0), bins - 1) * stride
        costs += row_costs(data, offset, bits, columns)
    return costs, missing, outside


def whole_costs(sums):
    """From four float32 sums per column."""
    totals = np.abs((sums[:, 0] + sums[:, 1]) + (sums[:, 2] + sums[:, 3]))
    totals = np.fmin(totals, np.finfo(f32).max)
    least = totals.min()
    return np.array([int(min(least, 2**25)) + int(min(cost - least, 2**25)) for cost in totals])


def gaussian(data, inputs, columns):
    (count,) = struct.unpack_from("<I", data)
    padded = round_up(count, 4)
    sums = array(data, "<f4", 4 * columns, 16).reshape(columns, 4).copy()
    pairs = array(data, "<f4", 2 * padded * columns, 16 + 16 * columns).reshape(columns, -1, 2, 4)
    normalisers = array(data, "<f4", padded * columns, 16 + 16 * columns + pairs.nbytes)
    for i, value in enumerate(inputs[:count]):
        if np.isfinite(value):
            distance = (value - pairs[:, i // 4, 0, i % 4]) * pairs[:, i // 4, 1, i % 4]
            sums[:, i % 4] += distance * distance
        else:
            sums[:, i % 4] -= normalisers.reshape(columns, padded)[:, i]
    return whole_costs(sums), int((~np.isfinite(inputs[:count])).sum()), False


def from_keys(keys):
    return np.abs(keys).view("<f4") * np.sign(keys).astype(f32)


def edge_terms(data, run_bytes):
    """Counting the edges at or below a value needs no knowledge of their order."""
    at = 16
    while at < 16 + run_bytes:
        count, levels, is_paired, size = struct.unpack_from("<4I", data, at)
        fours = round_up(count, 4) // 4
        keys = array(data, "<i4", 4 * fours * levels, at + 16 + 64 * fours).reshape(
            fours, levels, 4
        )
        for i in range(count):
            own = keys[i // 4, :, i % 4]
            term = struct.unpack_from("<i3I", data, at + 16 + 16 * i)
            yield own[own != 2**31 - 1].astype(np.int64), is_paired and i % 2 == 0, *term
        at += size


def edges(data, inputs, columns):
    _, stride, bits, _, run_bytes = struct.unpack_from("<2I2HI", data)
    costs, missing, outside, offsets = np.zeros(columns, np.int64), 0, False, []
    for value, term in zip(inputs, edge_terms(data, run_bytes), strict=False):
        own, joins_next, low, span, first_row, row_step = term
        key = int(np.abs(value).view(np.int32)) * (-1 if value < 0 else 1)
        present = np.isfinite(value) and (span != 0 or key in [low, *own])
        outside |= present and span != 0 and not low <= key < low + span
        offsets.append(first_row + int((own <= key).sum()) * row_step if present else None)
        if not joins_next:
            missing += len(offsets) * (None in offsets)
            row = 0 if None in offsets else sum(offsets) - stride * (len(offsets) - 1)
            costs += row_costs(data, 16 + run_bytes + row, bits, columns)
            offsets = []
    return costs, missing, outside


def bernoulli(data, inputs, columns):
    count, stride, bits, _ = struct.unpack_from("<4I", data)
    values, thresholds = inputs[:count], from_keys(array(data, "<i4", count, 16))
    rows = np.where(np.isfinite(values), 1 + 2 * np.arange(count) + (values > thresholds), 0)
    costs = sum(
        row_costs(data, 16 + 4 * round_up(count, 4) + row * stride, bits, columns) for row in rows
    )
    return costs, int((rows == 0).sum()), False


def weights(data, inputs, columns):
    count, stride, _, unit = struct.unpack_from("<3If", data)
    values, sums = inputs[:count], np.zeros(columns, f32)
    for i in np.flatnonzero(np.abs(values) <= f32(1e15)):
        sums += values[i] * array(data, "<u2", columns, 16 + i * stride).astype(f32)
    costs = np.minimum(np.ceil((sums - sums.min()) * f32(unit)), 2**25).astype(np.int64)
    finite = np.isfinite(values)
    return costs, int((~finite).sum()), (finite & (np.abs(values) > f32(1e15))).any()


BLOCKS = {"GRID": grid, "GAUS": gaussian, "EDGE": edges, "BERN": bernoulli, "WGHT": weights}
LN_2 = f32(0.69314718)


def logarithm(value):
    shifted = int(f32(value).view(np.uint32)) + 0x004AFB0D
    m = np.uint32(shifted % 2**23 + 0x3F3504F3).view(f32)
    r, total = (m - f32(1)) / (m + f32(1)), f32(0)
    for k in (9, 7, 5, 3, 1):
        total = total * (r * r) + f32(2) / f32(k)
    return total * r + f32(shifted // 2**23 - 127) * LN_2


def box_cox(value, power):
    log = logarithm(max(value, f32(2.0**-126)))
    if power == 0:
        return log
    p = np.clip(log * power, f32(-64), f32(64))
    twos, total = int(p / LN_2), f32(0)
    for k in range(9, 0, -1):
        total = (total + f32(1)) * (p - f32(twos) * LN_2) / f32(k)
    return (total * f32(2.0**twos) + (f32(2.0**twos) - f32(1))) / power


def transformed(value, kind, shift, scale, parameter):
    x = np.clip((value - shift) * scale, f32(-1e30), f32(1e30))
    if kind == 1:
        x = x - f32(int(np.clip(x / parameter, -1e6, 1e6))) * parameter
        x = x + parameter if x < 0 else x
    elif kind == 2:
        x = box_cox(x, parameter)
    elif kind == 3:
        x = box_cox(f32(1) + x, parameter) if x >= 0 else -box_cox(f32(1) - x, f32(2) - parameter)
    return np.clip(x, f32(-1e30), f32(1e30))


def mantissa(gap):
    f = (gap >> 8) & 0xFFFF
    return 2**22 - ((45306 - ((15090 - (2552 * f >> 16)) * f >> 16)) * f >> 10)


def probabilities_of(class_scores, scale):
    negligible = 23 * 2**24 // scale
    behind = [max(class_scores) - score for score in class_scores]
    total = sum(mantissa(d * scale) >> (d * scale >> 24) for d in behind if d < negligible)
    dropped = max(total.bit_length() - 24, 0)
    return [
        f32(mantissa(d * scale))
        / f32(total >> dropped)
        * f32(2.0 ** -((d * scale >> 24) + dropped))
        if d < 4 * negligible
        else f32(0)
        for d in behind
    ]


@np.errstate(all="ignore")
def score(blob, features, texts=()):
    sections = read_sections(blob)
    named = dict(sections)
    _, classes, columns, scale, _ = struct.unpack_from("<IHHII", named["HEAD"])
    limits_at = 16 + 4 * round_up(columns, 16)
    priors = array(named["HEAD"], "<i4", columns, 16).astype(np.int64)
    limits = array(named["HEAD"], "<i4", columns, limits_at)
    first = array(named["HEAD"], "<u2", classes + 1, limits_at + 4 * columns).tolist()

    inputs = np.asarray(features, f32)
    if "PICK" in named:
        inputs = inputs[np.frombuffer(named["PICK"], "<u2")]
    for index, kind, *numbers in struct.iter_unpack("<HHfff", named.get("XFRM", b"")):
        if np.isfinite(inputs[index]):
            inputs[index] = transformed(inputs[index], kind, *map(f32, numbers))
    scores, missing, outside, at = priors.copy(), 0, False, 0
    for tag, data in sections:
        if tag in BLOCKS:
            costs, dropped, beyond = BLOCKS[tag](data, inputs[at:], columns)
            scores, missing, outside = scores - costs, missing + dropped, outside or beyond
            at += struct.unpack_from("<I", data)[0]
    is_bad = missing == len(inputs)
    scores = priors if is_bad else scores
    is_odd = not is_bad and (outside or scores.max() < limits[scores.argmax()])
    if texts:
        text_costs, is_unknown = text_reference.costs(named["TEXT"], texts, columns)
        present = [own for own in text_costs if own is not None]
        scores = np.maximum(scores - sum(present), -0x68000000)
        is_bad, is_odd = is_bad and not present, is_odd or is_unknown
        missing += len(texts) - len(present)
    scores = scores.tolist()

    class_scores = [max(scores[first[i] : first[i + 1]]) for i in range(classes)]
    probabilities = probabilities_of(class_scores, scale)
    if is_bad:
        return Answer(scores, probabilities, -1, "bad_input", missing)
    status = "unfamiliar" if is_odd else "ok"
    return Answer(scores, probabilities, class_scores.index(max(scores)), status, missing)
