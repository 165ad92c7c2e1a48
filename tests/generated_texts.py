"""Simulated messages in invented languages, whose classes differ in their words."""

import numpy as np

SCRIPTS = {
    "latin": ("abcdefghijklmnopqrstuvwxyz", " ", 3, 9),
    "cyrillic": ([chr(code) for code in range(0x430, 0x450)], " ", 3, 10),
    "greek": ([chr(code) for code in range(0x3B1, 0x3C9)], " ", 3, 9),
    "arabic": ([chr(code) for code in range(0x627, 0x63A)], " ", 3, 7),
    "thai": ([chr(code) for code in range(0xE01, 0xE2F)], "", 3, 6),
    "chinese": ([chr(code) for code in range(0x4E00, 0x5600)], "", 1, 3),
    "japanese": ([chr(code) for code in range(0x3041, 0x3094)], "", 2, 5),
    "korean": ([chr(code) for code in range(0xAC00, 0xB400, 4)], " ", 1, 4),
    "emoji": ([chr(code) for code in range(0x1F400, 0x1F640)], "", 1, 3),
}


def messages(count, shares=(0.5, 0.5), script="latin", words=10, telling=0.4, seed=0):
    """Texts and their classes. The share `telling` of the words are of the class's own 60."""
    letters, space, shortest, longest = SCRIPTS[script]
    language, random = np.random.default_rng(7), np.random.default_rng(seed)
    sizes = language.integers(shortest, longest, 3000 + 60 * len(shares))
    lexicon = np.array(["".join(language.choice(list(letters), size)) for size in sizes], object)
    classes = random.choice(len(shares), count, p=shares)
    lengths = 1 + random.poisson(words - 1, count)
    owners = np.repeat(classes, lengths)
    common = (3000 ** random.random(len(owners))).astype(int)
    own = 3000 + 60 * owners + (60 ** random.random(len(owners))).astype(int)
    chosen = lexicon[np.where(random.random(len(owners)) < telling, own, common)]
    return [space.join(some) for some in np.split(chosen, lengths.cumsum()[:-1])], classes
