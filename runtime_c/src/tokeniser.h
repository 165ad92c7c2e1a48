/* Cuts a text into terms, each known by a 32-bit key. A key is even if its term is only signs. */
#ifndef EB_TOKENISER_H
#define EB_TOKENISER_H

#include "edgebayes.h"

#define EB_KEYS_AT_ONCE 96u
#define EB_ALL_TERM_KINDS 0xffu

typedef struct eb_key_sink eb_key_sink;

/* Gets the keys in order, some at a time. The first member of whatever uses them. */
struct eb_key_sink {
    void (*take)(eb_key_sink *sink, size_t count); /* may overwrite the keys */
    uint32_t *keys;                                /* room for EB_KEYS_AT_ONCE */
    eb_text_term *places; /* as many; eb_locate_terms fills their start, end and kind */
};

/* `kinds` has a bit for each eb_term_kind that is wanted. Reads EB_MAX_TEXT_BYTES at most. */
void eb_tokenise(eb_text text, uint32_t kinds, eb_key_sink *sink);
void eb_locate_terms(eb_text text, uint32_t kinds, eb_key_sink *sink);

/* Keeps apart the terms of a model's several texts. */
static inline uint32_t eb_text_salt(size_t which) { return (uint32_t)which * 0x3c6ef372u; }

#endif
