#include "host_text.h"
#include "call.h"
#include "text_section.h"

static eb_text take_text(eb_text *run) {
    const char *end = (const char *)memchr(run->bytes, 0, run->length);
    const eb_text text = {run->bytes, end != NULL ? (size_t)(end - run->bytes) : run->length};
    run->bytes += text.length + (end != NULL);
    run->length -= text.length + (end != NULL);
    return text;
}

int host_classify_texts(const eb_model *model, const float *rows, eb_text *texts, size_t count,
                        host_outputs outputs, eb_term_counts *term_counts) {
    call_memory memory;
    if (!acquire(&memory, model)) {
        return EB_ERROR_MEMORY;
    }
    const size_t width = rows != NULL ? model->feature_count : 0;
    eb_error error = EB_SUCCESS;
    for (size_t i = 0; i < count; i++) {
        eb_text own[EB_MAX_TEXTS];
        eb_result result;
        for (size_t which = 0; which < model->text_count; which++) {
            own[which] = take_text(texts + which);
        }
        error = eb_classify_mixed(model, &memory.workspace, rows != NULL ? rows + i * width : NULL,
                                  width, own, model->text_count, &result);
        if (error != EB_SUCCESS) {
            break;
        }
        record(model, &memory.workspace, &result, &outputs, i);
        term_counts[i] = eb_terms_read(model, &memory.workspace);
    }
    free(memory.heap);
    return error;
}

uint64_t host_classify_text(const eb_model *model, const char *text, size_t length) {
    eb_result result = {"", -1, 0.0f, EB_BAD_INPUT, EB_REASON_NONE, 0};
    call_memory memory;
    if (acquire(&memory, model)) {
        eb_classify_text(model, &memory.workspace, text, length, &result);
        free(memory.heap);
    }
    return (uint64_t)eb_bits_of(result.probability) << 32 |
           (uint64_t)(result.class_index + 1) << 16 | (uint64_t)result.status << 8 | result.reason;
}

typedef struct {
    eb_key_sink sink;
    uint32_t salt;
    uint32_t *keys;
    eb_text_term *places;
    size_t count, capacity;
} key_list;

static void append_keys(eb_key_sink *sink, size_t count) {
    key_list *list = (key_list *)sink;
    for (size_t i = 0; i < count && list->count + i < list->capacity; i++) {
        list->keys[list->count + i] = sink->keys[i] + list->salt;
        if (list->places != NULL) {
            list->places[list->count + i] = sink->places[i];
        }
    }
    list->count += count;
}

void host_text_keys(eb_text texts, size_t count, uint32_t kinds, size_t which, uint32_t *keys,
                    eb_text_term *places, size_t capacity, int64_t *ends) {
    uint32_t some_keys[EB_KEYS_AT_ONCE];
    eb_text_term some_places[EB_KEYS_AT_ONCE] = {{0}};
    key_list list = {
        {append_keys, some_keys, some_places}, eb_text_salt(which), keys, places, 0, capacity};
    for (size_t i = 0; i < count; i++) {
        (places != NULL ? eb_locate_terms : eb_tokenise)(take_text(&texts), kinds, &list.sink);
        ends[i] = (int64_t)list.count;
    }
}

#define NO_KEY UINT32_MAX

/* A bucket's keys are a chain through `next`. Takes their slots, unless one is taken. */
static int try_pilot(const uint32_t *keys, const uint32_t *next, uint32_t first, uint32_t pilot,
                     uint32_t slot_count, uint8_t *is_taken, uint32_t *slots) {
    uint32_t key = first;
    for (; key != NO_KEY; key = next[key]) {
        slots[key] = eb_slot_by_pilot(eb_mixed_key(keys[key]), pilot, slot_count);
        if (is_taken[slots[key]]) {
            break;
        }
        is_taken[slots[key]] = 1;
    }
    for (; key != NO_KEY && first != key; first = next[first]) {
        is_taken[slots[first]] = 0;
    }
    return key == NO_KEY;
}

int host_place_keys(const uint32_t *keys, uint32_t count, uint32_t slot_count,
                    uint32_t bucket_count, uint16_t *pilots, uint32_t *slots,
                    uint16_t *fingerprints) {
    uint32_t *next =
        (uint32_t *)calloc((size_t)count + 2 * (size_t)bucket_count + slot_count / 4, 4);
    if (next == NULL) {
        return 0;
    }
    uint32_t *first = next + count, *sizes = first + bucket_count, largest = 0;
    uint8_t *is_taken = (uint8_t *)(sizes + bucket_count);
    memset(first, 0xff, sizeof *first * bucket_count);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t bucket = eb_place(eb_mixed_key(keys[i]), bucket_count);
        fingerprints[i] = (uint16_t)eb_mixed_key(keys[i]);
        next[i] = first[bucket], first[bucket] = i;
        largest = ++sizes[bucket] > largest ? sizes[bucket] : largest;
    }
    uint32_t pilot = 0;
    for (uint32_t size = largest; size > 0; size--) { /* the hardest first, while there is room */
        for (uint32_t bucket = 0; bucket < bucket_count && pilot <= UINT16_MAX; bucket++) {
            if (sizes[bucket] == size) {
                for (pilot = 0; pilot <= UINT16_MAX && !try_pilot(keys, next, first[bucket], pilot,
                                                                  slot_count, is_taken, slots);) {
                    pilot++;
                }
                pilots[bucket] = (uint16_t)pilot;
            }
        }
    }
    free(next);
    return pilot <= UINT16_MAX;
}

void host_find_keys(const eb_model *model, const uint32_t *keys, size_t count, int32_t *slots) {
    eb_terms terms;
    eb_view_terms(eb_terms_of(model), &terms);
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = 0;
        slots[i] = eb_find_term(&terms, keys[i], &slot) ? (int32_t)slot : -1;
    }
}
