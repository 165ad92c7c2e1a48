"""A tokeniser and a scorer of the TEXT section, from docs/blob.md and Python's unicodedata alone.
The folding covers the scripts that the tests use."""

import struct
import unicodedata

import numpy as np

MASK = 2**32 - 1
LIMIT = 262_144
UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "IDEOGRAPHIC")
MOVED = dict(zip("うゔウヴ", range(0xD800, 0xD804), strict=True))


def is_unspaced(character):
    return unicodedata.name(character, "").startswith(UNSPACED)


def folded(text):
    narrow = "".join(unicodedata.normalize("NFKC", c) if c >= "\uff00" else c for c in text)
    kept = ""
    for c in unicodedata.normalize("NFD", unicodedata.normalize("NFD", narrow).casefold()):
        category = unicodedata.category(c)
        is_accent = category[0] == "M" and not is_unspaced(c) and c not in "\u3099\u309a"
        if category[0] == "Z" or category == "Cc" or c in "'\u2019\u02bc\ufffd":
            kept += " "
        elif not (is_accent or category == "Cf" or c == "\u0640" or 0x1F3FB <= ord(c) <= 0x1F3FF):
            kept += str(int(c)) if c.isdecimal() else c.replace("\u0131", "i")
    return unicodedata.normalize("NFC", kept)


def words(data):
    """Each a kind ("spelt", "alone" or "sign") and its characters."""
    found, kind = [], "space"
    for c in folded(data[:LIMIT].decode(errors="replace")):
        category, before = unicodedata.category(c), kind
        is_picture = 0x2100 <= ord(c) <= 0x2BFF or 0x1F000 <= ord(c) <= 0x1FBFF
        if c == " ":
            kind = "space"
        elif category[0] == "M" and before in ("alone", "sign"):
            found[-1][1] += c
        elif is_picture or (is_unspaced(c) and category[0] not in "MP"):
            found.append([kind := "alone", c])
        elif category[0] != "L" and not c.isdecimal():
            found.append([kind := "sign", c])
        elif before == "spelt":
            found[-1][1] += c
        else:
            found.append([kind := "spelt", c])
    return found


def hashed(seed, codes):
    for code in codes:
        seed = (seed + 2 * code) * 0x9E3779B1 & MASK
    return seed


def joined(first, multiplier, second):
    return (2 * (first * multiplier + second) + (first | second) % 2) & MASK


def terms(data):
    """(kind, key) of every term."""
    found, keys = [], [0x7FEB352C]
    for kind, word in words(data):
        if kind == "spelt":
            key, spaced = hashed(0x2545F491, map(ord, word)), f" {word} "
            for size in (3, 4, 5):
                runs = (spaced[at : at + size] for at in range(len(spaced) - size + 1))
                found += [(size + 2, hashed(0x68E31DA5, map(ord, run))) for run in runs]
            if digits := sum(map(str.isdecimal, word)):
                found.append((4, hashed(0x1B56C4E9, [2 * min(digits, 15) + (digits < len(word))])))
        else:
            code = MOVED.get(word[0], ord(word[0]))
            for mark in word[1:]:
                code = code * 0x85EBCA6B + ord(mark)
            key = hashed(0x2545F491 if kind == "alone" else 0x4F6CDD1C, [code])
        found += [(0, key), (1, joined(keys[-1], 0x85EBCA6B, key))]
        if len(keys) > 1:
            found.append((2, joined(joined(keys[-2], 0x85EBCA6B, keys[-1]), 0x85EBCA6B, key)))
            found.append((3, joined(keys[-2], 0xC2B2AE35, key)))
        keys.append(key)
    return found


class Table:
    def __init__(self, data, columns):
        self.columns = columns
        slots, buckets, _, self.layout, self.payload_bits, self.level_bits, self.column_bits = (
            struct.unpack_from("<3I4B", data)
        )
        self.slots = struct.unpack_from(f"<{slots}H", data, 16)
        at = 16 + 2 * slots + (slots // 4 if self.layout == 2 else 0)
        self.levels = struct.unpack_from(f"<{2**self.level_bits}h", data, at)
        self.pilots = struct.unpack_from(f"<{buckets}H", data, at + 2 * len(self.levels))
        self.rest = data[at + 2 * len(self.levels) + 2 * buckets :]
        self.payloads = [slot % 2**self.payload_bits for slot in self.slots]

    def find(self, key):
        mixed = key * 0x7FEB352D & MASK
        mixed ^= mixed >> 16
        pilot = self.pilots[mixed * len(self.pilots) >> 32]
        slot = ((mixed ^ pilot) * 0x846CA68B & MASK) * len(self.slots) >> 32
        return slot if (self.slots[slot] ^ mixed % 2**16) >> self.payload_bits == 0 else None

    def weights(self, slot):
        weights = np.zeros(self.columns, np.int64)
        if self.layout == 0:
            stride = self.columns + -self.columns % (4 if self.columns <= 8 else 16)
            return weights - list(self.rest[slot * stride :][: self.columns])
        if self.layout == 1:
            return weights + np.array([0, self.levels[self.payloads[slot]]])
        width, first = self.level_bits + self.column_bits, sum(self.payloads[:slot])
        for bit in range(first * width, (first + self.payloads[slot]) * width, width):
            entry = int.from_bytes(self.rest[bit // 8 : bit // 8 + 4], "little") >> bit % 8
            column, level = divmod(entry % 2**width, 2**self.level_bits)
            weights[column] += self.levels[level]
        return weights


def costs(section, texts, columns):
    """Each text's costs, or None if it is missing; and whether the texts are unfamiliar."""
    count, kinds, counts_repeats, least_known = struct.unpack_from("<4H", section)
    factors = struct.unpack_from("<32I", section, 40)
    numbers = np.frombuffer(section, "<i2", 2 * count * columns, 168).astype(np.int64)
    end = 168 + 4 * count * columns
    table = Table(section[end + -end % 16 :], columns)
    result, total, known = [], 0, 0
    for which, (text, own) in enumerate(zip(texts, numbers.reshape(count, -1, 2), strict=True)):
        keys = [key + which * 0x3C6EF372 & MASK for kind, key in terms(text) if kinds >> kind & 1]
        found = [(key, slot) for key in keys if (slot := table.find(key)) is not None]
        total, known = total + len(keys), known + sum(key % 2 for key, _ in found)
        slots = (list if counts_repeats else set)(slot for _, slot in found)
        sums = own[:, 0] + len(slots) * own[:, 1] + sum(map(table.weights, slots))
        halvings = max(len(slots).bit_length() - 2, 0)
        factor = factors[min(2 * halvings + (len(slots) >> halvings), 31)]
        result.append(np.minimum((sums.max() - sums) * factor >> 16, 2**25) if keys else None)
    return result, 1024 * known < least_known * total or any(len(text) > LIMIT for text in texts)
