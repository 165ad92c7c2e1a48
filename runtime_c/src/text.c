/* Scores texts, after any other columns. */
#include "sections.h"
#include "text_section.h"
#include "vector/vector.h"

#define LEAST_SCORE (-0x68000000) /* what the blocks alone can come to */

static uint32_t seen_words(const eb_terms_head *table) {
    return eb_round_up(table->slot_count, 512) / 32;
}

EB_COLD uint32_t eb_text_workspace_bytes(const eb_model *model, eb_section section) {
    const eb_text_head *head = (const eb_text_head *)section.data;
    if (section.length < sizeof *head || head->text_count - 1u >= EB_MAX_TEXTS ||
        head->kinds > EB_ALL_TERM_KINDS || !(head->kinds >> EB_TERM_WORD & 1) ||
        head->counts_repeats > 1 || head->least_known > EB_WHOLE_SHARE) {
        return 0;
    }
    const uint32_t offset = eb_terms_offset(head, model->column_count);
    int sound = offset <= section.length;
    for (size_t i = 0; i < head->text_count; i++) {
        sound &= head->features[i] < model->feature_count;
    }
    if (!sound) {
        return 0;
    }
    const eb_section table = {(const uint8_t *)head + offset, section.length - offset};
    if (!eb_terms_are_sound(table, model->column_count)) {
        return 0;
    }
    const uint32_t seen = head->counts_repeats ? 0 : seen_words((const eb_terms_head *)table.data);
    return 4 * (EB_KEYS_AT_ONCE + eb_round_up(model->column_count, EB_SCORE_PADDING) + seen);
}

/* `count` is a multiple of 16. */
EB_INLINE void clear_words(uint32_t *words, uint32_t count) {
    for (const uint32_t *end = words + count; words != end; words += 16) {
        EB_KEEP_POINTER(words); /* or this becomes a call to memset */
        EB_UNROLL
        for (int i = 0; i < 16; i += EB_LANES) {
            eb_store_words(words + i, eb_usplat(0));
        }
    }
}

static void add_known_terms(eb_key_sink *sink, size_t count) {
    eb_text_reading *reading = (eb_text_reading *)sink;
    eb_terms terms;
    eb_view_terms(reading->table, &terms);
    const uint32_t salt = reading->salt;
    uint32_t *keys = sink->keys, *found = keys, *seen = reading->seen;
    uint32_t known = 0;
    for (const uint32_t *key = keys, *end = keys + count; key != end; key++) {
        const uint32_t salted = *key + salt;
        const uint32_t is_known = eb_find_term(&terms, salted, found);
        found += is_known;
        known += is_known & salted;
    }
    if (seen != NULL) {
        const uint32_t *end = found;
        found = keys;
        for (const uint32_t *slot = keys; slot != end; slot++) {
            *found = *slot;
            found += eb_is_first_sight(seen, *found);
        }
    }
    reading->total += (uint32_t)count;
    reading->known += known;
    reading->counted += (uint32_t)(found - keys);
    eb_add_terms(reading->table, reading->columns, keys, (size_t)(found - keys), reading->sums);
}

void eb_begin_reading(const eb_model *model, const eb_workspace *workspace, size_t which,
                      eb_text_reading *reading) {
    const eb_text_head *head = eb_text_head_of(model);
    const uint32_t padded = eb_round_up(model->column_count, EB_SCORE_PADDING);
    reading->table = eb_terms_of(model);
    reading->columns = model->column_count;
    reading->sink.keys = (uint32_t *)(void *)(workspace->memory + model->text_at);
    reading->sums = reading->sink.keys + EB_KEYS_AT_ONCE;
    reading->seen = head->counts_repeats ? NULL : reading->sums + padded;
    reading->salt = eb_text_salt(which);
    reading->total = reading->known = reading->counted = 0;
    clear_words(reading->sums, padded + (head->counts_repeats ? 0 : seen_words(reading->table)));
}

/* Two steps to a doubling. */
EB_INLINE uint32_t length_step(uint32_t terms) {
    uint32_t step = 0;
    for (; terms >= 4; terms /= 2) {
        step += 2;
    }
    return step + terms < EB_LENGTH_STEPS ? step + terms : EB_LENGTH_STEPS - 1;
}

void eb_read_text(const eb_model *model, const eb_workspace *workspace, size_t which,
                  const eb_text *text, eb_text_reading *reading) {
    const eb_text_head *head = eb_text_head_of(model);
    const uint32_t columns = model->column_count;
    eb_begin_reading(model, workspace, which, reading);
    reading->sink.take = add_known_terms;
    eb_tokenise(*text, head->kinds, &reading->sink);

    const eb_text_column *own = (const eb_text_column *)(const void *)(head + 1) + which * columns;
    const uint32_t counted = reading->counted;
    const uint32_t factor = reading->total != 0 ? head->factors[length_step(counted)] : 0;
    uint32_t *sums = reading->sums;
    int32_t best = INT32_MIN;
    for (uint32_t i = 0; i < columns; i++) {
        const int32_t start = own[i].start, per_term = own[i].per_term;
        sums[i] += (uint32_t)start + counted * (uint32_t)per_term;
        best = (int32_t)sums[i] > best ? (int32_t)sums[i] : best;
    }
    for (uint32_t i = 0; i < columns; i++) {
        const uint64_t cost = (uint64_t)((uint32_t)best - sums[i]) * factor >> 16;
        sums[i] = cost < EB_MAX_TEXT_COST ? (uint32_t)cost : EB_MAX_TEXT_COST;
    }
    reading->factor = factor;
}

/* Where the keys were. */
EB_INLINE eb_term_counts *term_counts_in(const eb_model *model, const eb_workspace *workspace) {
    return (eb_term_counts *)(void *)(workspace->memory + model->text_at);
}

eb_term_counts eb_terms_read(const eb_model *model, const eb_workspace *workspace) {
    const eb_term_counts none = {0, 0};
    const int has_texts = model->text_count != 0 && workspace->size >= model->workspace_bytes;
    return has_texts ? *term_counts_in(model, workspace) : none;
}

/* Leaves the scores of the other columns in the workspace. */
static eb_error classify_columns(const eb_model *model, eb_workspace *workspace,
                                 const float *features, size_t count, eb_result *result) {
    const int is_left_out = features == NULL && count == 0;
    if (!is_left_out && model->input_count != 0) {
        return eb_classify(model, workspace, features, count, result);
    }
    const eb_error error = eb_check_call(
        model, workspace, is_left_out ? model->feature_count : count, model->feature_count);
    int32_t *scores = (int32_t *)(void *)workspace->memory;
    for (uint32_t i = 0; error == EB_SUCCESS && i < model->column_count; i++) {
        scores[i] = model->priors[i];
    }
    result->missing = (uint16_t)model->input_count;
    result->status = EB_BAD_INPUT;
    return error;
}

eb_error eb_classify_mixed(const eb_model *model, eb_workspace *workspace, const float *features,
                           size_t count, const eb_text *texts, size_t text_count,
                           eb_result *result) {
    if (model->text_count == 0 && text_count == 0) {
        return eb_classify(model, workspace, features, count, result);
    }
    if (model->feature_count != 0 && text_count != model->text_count) {
        return model->text_count == 0 ? EB_ERROR_NO_FRONT_END : EB_ERROR_COUNT;
    }
    eb_result columns;
    const eb_error error = classify_columns(model, workspace, features, count, &columns);
    if (error != EB_SUCCESS) {
        return error;
    }

    eb_scoring scoring;
    uint8_t doubt = columns.status == EB_UNFAMILIAR ? columns.reason : (uint8_t)EB_REASON_NONE;
    uint32_t total = 0, known = 0, missing = columns.missing;
    scoring.scores = (int32_t *)(void *)workspace->memory;
    for (size_t which = 0; which < text_count; which++) {
        eb_text_reading reading;
        eb_read_text(model, workspace, which, texts + which, &reading);
        for (uint32_t i = 0, end = model->column_count; i < end; i++) {
            const int32_t score = scoring.scores[i] - (int32_t)reading.sums[i];
            scoring.scores[i] = score > LEAST_SCORE ? score : LEAST_SCORE;
        }
        total += reading.total, known += reading.known, missing += reading.total == 0;
        doubt = texts[which].length > EB_MAX_TEXT_BYTES ? (uint8_t)EB_REASON_TOO_LONG : doubt;
    }
    term_counts_in(model, workspace)->total = total;
    term_counts_in(model, workspace)->known = known;
    const uint32_t least_known = eb_text_head_of(model)->least_known;
    if ((uint64_t)known * EB_WHOLE_SHARE < (uint64_t)total * least_known) {
        doubt = EB_REASON_UNKNOWN_WORDS;
    }

    /* The decision takes an input to be bad if just input_count terms are missing. */
    scoring.missing = model->input_count + (total != 0 || columns.status != EB_BAD_INPUT);
    scoring.out_of_range = 0;
    eb_decide(model, &scoring, result);
    result->missing = (uint16_t)missing;
    if (result->status != EB_BAD_INPUT) { /* the limits are for the other columns alone */
        result->status = doubt == EB_REASON_NONE ? EB_OK : EB_UNFAMILIAR;
        result->reason = doubt;
    }
    return EB_SUCCESS;
}

eb_error eb_classify_text(const eb_model *model, eb_workspace *workspace, const char *text,
                          size_t length, eb_result *result) {
    const eb_text whole = {text, length};
    return eb_classify_mixed(model, workspace, NULL, 0, &whole, 1, result);
}

int32_t eb_text_feature(const eb_model *model, size_t text) {
    return text < model->text_count ? eb_text_head_of(model)->features[text] : -1;
}
