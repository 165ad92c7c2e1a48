#include "tokeniser.h"
#include "characters.h"

#define WORD_SEED 0x2545f491u
#define SIGN_SEED 0x4f6cdd1cu
#define LETTERS_SEED 0x68e31da5u
#define SHAPE_SEED 0x1b56c4e9u
#define START_OF_TEXT 0x7feb352cu
#define BY_CHARACTER 0x9e3779b1u
#define BY_WORD 0x85ebca6bu
#define BY_GAP 0xc2b2ae35u
#define MOST_KEYS_A_STEP 8u /* a word's end: three runs of letters, and five terms of words */
#define MOST_DIGITS 15u
#define ANY_LETTERS (1u << EB_TERM_LETTERS3 | 1u << EB_TERM_LETTERS4 | 1u << EB_TERM_LETTERS5)

/* All of it stays in registers. Without `is_locating`, a constant, the places fold away. */
typedef struct {
    eb_key_sink *sink;
    uint32_t *next, *full;
    uint32_t kinds;
    int is_locating;
    const uint8_t *text, *at, *end;
    const uint8_t *character_at;
    uint32_t character; /* read, and not yet used */
    uint32_t last_word, word_before, last_pair;
    const uint8_t *last_word_at, *word_before_at;
} cutter;

/* The hashes of a word's last one to four characters, and where the last five start. */
typedef struct {
    uint32_t last[4];
    uint32_t length;
    const uint8_t *starts[5];
} letter_window;

EB_INLINE uint32_t hashed(uint32_t hash, uint32_t code) { return (hash + 2 * code) * BY_CHARACTER; }

EB_INLINE uint32_t joined(uint32_t first, uint32_t by, uint32_t second) {
    return (first * by + second) << 1 | ((first | second) & 1);
}

EB_INLINE void advance(cutter *cut) {
    do {
        cut->character_at = cut->at;
        cut->character = eb_next_character(&cut->at, cut->end);
    } while (EB_UNLIKELY(eb_kind_of(cut->character) == EB_CHARACTER_IGNORED));
}

EB_INLINE void hand_over(cutter *cut) {
    cut->sink->take(cut->sink, (size_t)(cut->next - cut->sink->keys));
    cut->next = cut->sink->keys;
}

EB_INLINE void make_room(cutter *cut) {
    if (EB_UNLIKELY(cut->next > cut->full)) {
        hand_over(cut);
    }
}

/* `counts` follows the text, so it is no branch. The term ends before the unused character. */
EB_INLINE void emit(cutter *cut, eb_term_kind kind, uint32_t key, int counts,
                    const uint8_t *start) {
    if (cut->kinds >> kind & 1) {
        if (cut->is_locating) {
            eb_text_term *place = cut->sink->places + (cut->next - cut->sink->keys);
            place->start = (uint32_t)(start - cut->text);
            place->end = (uint32_t)(cut->character_at - cut->text);
            place->kind = (uint8_t)kind;
        }
        *cut->next = key;
        cut->next += counts;
    }
}

EB_INLINE void slide(cutter *cut, letter_window *window, uint32_t code, const uint8_t *at) {
    make_room(cut);
    EB_UNROLL
    for (int i = 4; i > 0; i--) {
        window->starts[i] = window->starts[i - 1];
    }
    window->starts[0] = at;
    const uint32_t five = hashed(window->last[3], code);
    window->last[3] = hashed(window->last[2], code);
    window->last[2] = hashed(window->last[1], code);
    window->last[1] = hashed(window->last[0], code);
    window->last[0] = hashed(LETTERS_SEED, code);
    emit(cut, EB_TERM_LETTERS3, window->last[2], window->length >= 2, window->starts[2]);
    emit(cut, EB_TERM_LETTERS4, window->last[3], window->length >= 3, window->starts[3]);
    emit(cut, EB_TERM_LETTERS5, five, window->length >= 4, window->starts[4]);
}

/* Returns the word's key, having emitted the terms within it. */
EB_INLINE uint32_t spelt_word(cutter *cut) {
    const uint8_t *start = cut->character_at;
    letter_window window = {
        {hashed(LETTERS_SEED, ' '), 0, 0, 0}, 0, {start, start, start, start, start}};
    uint32_t key = WORD_SEED, digits = 0;
    do {
        const uint8_t *at = cut->character_at;
        const uint32_t code = eb_code_of(cut->character);
        if (EB_UNLIKELY(eb_kind_of(cut->character) == EB_CHARACTER_DOUBLE)) {
            cut->character = code << 3 | EB_CHARACTER_LETTER;
        } else {
            advance(cut);
        }
        key = hashed(key, code);
        digits += code <= '9';
        window.length++;
        if (cut->kinds & ANY_LETTERS) {
            slide(cut, &window, code, at);
        }
    } while (eb_kind_of(cut->character) >= EB_CHARACTER_LETTER);

    const uint32_t has_letters = digits < window.length++;
    if (cut->kinds & ANY_LETTERS) {
        slide(cut, &window, ' ', start);
    }
    if (EB_UNLIKELY(digits != 0)) {
        const uint32_t shape = 2 * (digits < MOST_DIGITS ? digits : MOST_DIGITS) + has_letters;
        emit(cut, EB_TERM_SHAPE, hashed(SHAPE_SEED, shape), 1, start);
    }
    return key;
}

/* One character with its marks. */
EB_INLINE uint32_t lone_word(cutter *cut) {
    const uint32_t seed = eb_kind_of(cut->character) == EB_CHARACTER_ALONE ? WORD_SEED : SIGN_SEED;
    uint32_t code = eb_code_of(cut->character);
    for (advance(cut); EB_UNLIKELY((cut->character & 6) == EB_CHARACTER_MARK); advance(cut)) {
        code *= eb_kind_of(cut->character) == EB_CHARACTER_MARK ? BY_WORD : 1;
        code += eb_code_of(cut->character);
    }
    return hashed(seed, code);
}

EB_INLINE void emit_word(cutter *cut, uint32_t word, const uint8_t *start) {
    const uint32_t pair = joined(cut->last_word, BY_WORD, word);
    const int has_two_before = cut->last_word != START_OF_TEXT;
    emit(cut, EB_TERM_WORD, word, 1, start);
    emit(cut, EB_TERM_PAIR, pair, 1, cut->last_word_at);
    emit(cut, EB_TERM_TRIPLE, joined(cut->last_pair, BY_WORD, word), has_two_before,
         cut->word_before_at);
    emit(cut, EB_TERM_GAPPED, joined(cut->word_before, BY_GAP, word), has_two_before,
         cut->word_before_at);
    cut->word_before = cut->last_word, cut->word_before_at = cut->last_word_at;
    cut->last_word = word, cut->last_word_at = start;
    cut->last_pair = pair;
}

EB_INLINE void cut_text(eb_text text, uint32_t kinds, eb_key_sink *sink, int is_locating) {
    cutter cut;
    if (text.length == 0) {
        return;
    }
    cut.sink = sink, cut.kinds = kinds, cut.is_locating = is_locating;
    cut.next = sink->keys, cut.full = sink->keys + (EB_KEYS_AT_ONCE - MOST_KEYS_A_STEP);
    cut.text = cut.at = cut.last_word_at = cut.word_before_at = (const uint8_t *)text.bytes;
    cut.end = cut.text + (text.length < EB_MAX_TEXT_BYTES ? text.length : EB_MAX_TEXT_BYTES);
    cut.last_word = cut.word_before = cut.last_pair = START_OF_TEXT;
    for (advance(&cut); cut.character != EB_END_OF_TEXT;) {
        const uint32_t kind = eb_kind_of(cut.character);
        const uint8_t *start = cut.character_at;
        if (kind == EB_CHARACTER_SPACE) {
            advance(&cut);
        } else {
            make_room(&cut);
            emit_word(&cut, kind >= EB_CHARACTER_LETTER ? spelt_word(&cut) : lone_word(&cut),
                      start);
        }
    }
    hand_over(&cut);
}

void eb_tokenise(eb_text text, uint32_t kinds, eb_key_sink *sink) {
    cut_text(text, kinds, sink, 0);
}

EB_COLD void eb_locate_terms(eb_text text, uint32_t kinds, eb_key_sink *sink) {
    cut_text(text, kinds, sink, 1);
}
