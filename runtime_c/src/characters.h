/* From UTF-8 to folded characters: a code times 8, plus a kind. */
#ifndef EB_CHARACTERS_H
#define EB_CHARACTERS_H

#include "character_tables.h"
#include "compiler.h"

enum {
    EB_CHARACTER_SPACE,
    EB_CHARACTER_IGNORED, /* accents, joiners and the like */
    EB_CHARACTER_SIGN,
    EB_CHARACTER_ALONE,  /* a word by itself: scripts without spaces, and emoji */
    EB_CHARACTER_MARK,   /* belongs to the one before */
    EB_CHARACTER_ADDEND, /* added to the one before, it gives their composed form */
    EB_CHARACTER_LETTER, /* or digit */
    EB_CHARACTER_DOUBLE  /* stands for its letter twice */
};

enum { EB_RUN_SAME, EB_RUN_ALL, EB_RUN_SHIFTED, EB_RUN_PAIRED };

#define EB_END_OF_TEXT 0u /* of the kind of a space */
#define EB_BROKEN_BYTE ((uint32_t)' ' << 3 | EB_CHARACTER_SPACE)

EB_INLINE uint32_t eb_kind_of(uint32_t character) { return character & 7; }
EB_INLINE uint32_t eb_code_of(uint32_t character) { return character >> 3; }

/* A run is its first code times 32, plus its mode times 8, plus its kind. */
EB_OUTLINE uint32_t eb_fold_by_runs(uint32_t code) {
    const uint32_t sought = code << 5 | 31;
    size_t at = eb_runs[EB_RUNS - 256] <= sought ? EB_RUNS - 256 : 0;
    EB_UNROLL
    for (size_t step = 128; step != 0; step /= 2) {
        at += eb_runs[at + step] <= sought ? step : 0;
    }
    const uint32_t mode = eb_runs[at] >> 3 & 3;
    if (mode != EB_RUN_SAME) {
        const uint32_t offset = mode == EB_RUN_ALL ? 0 : code - (eb_runs[at] >> 5);
        code = eb_run_targets[at] + (mode == EB_RUN_PAIRED ? offset & ~1u : offset);
    }
    return code << 3 | eb_kind_of(eb_runs[at]);
}

typedef char eb_search_covers_the_runs[EB_RUNS >= 256 && EB_RUNS <= 512 ? 1 : -1];

EB_INLINE uint32_t eb_payload(uint8_t continuation) { return continuation ^ 0x80u; }

/* The next character; `*at` moves past it. A byte that starts no valid sequence is a space. */
EB_INLINE uint32_t eb_next_character(const uint8_t **at, const uint8_t *end) {
    if (*at == end) {
        return EB_END_OF_TEXT;
    }
    const uint32_t lead = *(*at)++;
    if (lead < 0x80) {
        return eb_direct_codes[lead];
    }
    const uint8_t *rest = *at;
    if (lead - 0xe0 < 0x10 && end - rest >= 2) {
        const uint32_t high = eb_payload(rest[0]), low = eb_payload(rest[1]);
        const uint32_t code = (lead & 0xf) << 12 | high << 6 | low;
        if ((high | low) < 0x40) {
            *at += 2;
            if (code - 0x3400 <= 0x9fff - 0x3400 || code - 0xac00 <= 0xd7a3 - 0xac00) {
                return code << 3 | EB_CHARACTER_ALONE; /* ideographs and Hangul need no search */
            }
            return code < 0x800 || code - 0xd800 < 0x800 ? EB_BROKEN_BYTE : eb_fold_by_runs(code);
        }
    } else if (lead - 0xc2 < 0x1e && end != rest && eb_payload(rest[0]) < 0x40) {
        const uint32_t code = (lead & 0x1f) << 6 | eb_payload(*(*at)++);
        return code < EB_DIRECT_CODES ? eb_direct_codes[code] : eb_fold_by_runs(code);
    } else if (lead >= 0xf0 && end - rest >= 3) {
        const uint32_t a = eb_payload(rest[0]), b = eb_payload(rest[1]), c = eb_payload(rest[2]);
        const uint32_t code = (lead & 0xf) << 18 | a << 12 | b << 6 | c;
        if ((a | b | c) < 0x40 && code - 0x10000 < 0x100000) {
            *at += 3;
            return eb_fold_by_runs(code);
        }
    }
    return EB_BROKEN_BYTE;
}

#endif
