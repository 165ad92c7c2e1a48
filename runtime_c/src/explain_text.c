/* Finds the terms of a text that count, and what each says. */
#include "text_section.h"

typedef struct {
    eb_text_reading reading;
    uint32_t winner, rival; /* score columns */
    eb_text_term *terms;
    size_t capacity;
} term_listing;

static void list_known_terms(eb_key_sink *sink, size_t count) {
    term_listing *listing = (term_listing *)sink;
    eb_text_reading *reading = &listing->reading;
    eb_terms terms;
    eb_view_terms(reading->table, &terms);
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = 0;
        if (!eb_find_term(&terms, sink->keys[i] + reading->salt, &slot) ||
            (reading->seen != NULL && !eb_is_first_sight(reading->seen, slot)) ||
            reading->counted++ >= listing->capacity) {
            continue;
        }
        const int64_t lead = eb_term_weight(&terms, reading->columns, slot, listing->winner) -
                             eb_term_weight(&terms, reading->columns, slot, listing->rival);
        const uint64_t size =
            ((uint64_t)(lead < 0 ? -lead : lead) * reading->factor + 0x8000) >> 16;
        const int32_t evidence =
            size < EB_MAX_TEXT_COST ? (int32_t)size : (int32_t)EB_MAX_TEXT_COST;
        eb_text_term *term = listing->terms + (reading->counted - 1);
        term->start = sink->places[i].start, term->end = sink->places[i].end;
        term->kind = sink->places[i].kind;
        term->number = slot;
        term->evidence = lead < 0 ? -evidence : evidence;
    }
}

/* A class's best column in the input that was explained. */
static uint32_t best_column(const eb_model *model, const int32_t *scores, int32_t class_index) {
    uint32_t best = model->first_column[class_index];
    for (uint32_t column = best; column < model->first_column[class_index + 1]; column++) {
        best = scores[column] > scores[best] ? column : best;
    }
    return best;
}

int32_t eb_explain_text(const eb_model *model, eb_workspace *workspace, size_t which, eb_text text,
                        const eb_explanation *explanation, eb_text_term *terms, size_t capacity) {
    const int32_t winner = explanation->winner;
    const int32_t rival = explanation->runner_up < 0 ? winner : explanation->runner_up;
    const eb_error error = eb_check_call(model, workspace, model->class_count, model->class_count);
    if (error != EB_SUCCESS) {
        return error;
    }
    if (which >= model->text_count || (uint32_t)winner >= model->class_count ||
        (uint32_t)rival >= model->class_count) {
        return EB_ERROR_COUNT;
    }
    eb_text_term places[EB_KEYS_AT_ONCE];
    term_listing listing;
    listing.winner = best_column(model, eb_scores(workspace), winner);
    listing.rival = best_column(model, eb_scores(workspace), rival);
    listing.terms = terms, listing.capacity = capacity;
    eb_read_text(model, workspace, which, &text, &listing.reading); /* for its factor */
    eb_begin_reading(model, workspace, which, &listing.reading);
    listing.reading.sink.take = list_known_terms;
    listing.reading.sink.places = places;
    eb_locate_terms(text, eb_text_head_of(model)->kinds, &listing.reading.sink);
    return (int32_t)listing.reading.counted;
}
