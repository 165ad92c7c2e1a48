/* Tables over bins with any edges, found by binary search on sort keys. Two terms in a row can
 * index one table together. */
#include "sections.h"
#include "table.h"

static int term_is_sound(const eb_edge_term *term, uint32_t edge_count) {
    return term->depth <= 16 && (term->edge_count + 1u) >> term->depth == 1 &&
           term->flags < 2 * EB_EDGE_JOINS_PREVIOUS && term->first_edge <= edge_count &&
           term->edge_count <= edge_count - term->first_edge && term->first_row % 4 == 0 &&
           term->row_step % 4 == 0 && term->low >= -EB_LARGEST_KEY && term->high <= EB_LARGEST_KEY;
}

/* Whether the rows that the term can reach fit in `room`, which it then reduces. */
static int take_rows(const eb_edge_term *term, uint32_t *room) {
    if (term->first_row > *room ||
        (term->edge_count != 0 && term->row_step > (*room - term->first_row) / term->edge_count)) {
        return 0;
    }
    *room -= term->first_row + term->edge_count * term->row_step;
    return 1;
}

EB_COLD int eb_edges_are_sound(const eb_model *model, eb_section section) {
    const eb_table *table = (const eb_table *)section.data;
    const uint32_t edge_count = table->detail;
    uint32_t room = 0;
    if (edge_count > section.length / 4 ||
        !eb_rows_are_sound(model, section, table->count * sizeof(eb_edge_term) + 4 * edge_count,
                           &room)) {
        return 0;
    }
    uint32_t left = 0;
    int is_second = 0;
    for (const eb_edge_term *term = eb_edge_terms(table), *end = term + table->count; term != end;
         term++) {
        const int joins = (term->flags & EB_EDGE_JOINS_NEXT) != 0;
        left = is_second ? left : room - table->stride;
        if (!term_is_sound(term, edge_count) || !take_rows(term, &left) || (joins && is_second) ||
            is_second != ((term->flags & EB_EDGE_JOINS_PREVIOUS) != 0)) {
            return 0;
        }
        is_second = joins;
    }
    return !is_second;
}

/* For a value that is missing or out of range, and for a term with flags. */
EB_OUTLINE void settle_row(eb_scoring *scoring, const eb_table *table, const eb_edge_term *term,
                           uint32_t bin) {
    const size_t index = (size_t)(term - eb_edge_terms(table));
    const uint32_t bits = *(const eb_word *)(scoring->inputs + index);
    const int32_t key = eb_value_key(bits);
    const int32_t start = bin == 0 ? term->low : eb_edge_keys(table)[term->first_edge + bin - 1];
    const int is_present = eb_is_finite(bits) && (!(term->flags & EB_EDGE_EXACT) || key == start);
    uint32_t *row = scoring->rows + index;
    scoring->out_of_range += is_present && (key < term->low || key > term->high);
    if (term->flags & EB_EDGE_JOINS_PREVIOUS) {
        const int are_present = is_present && row[-1] != EB_UNDECIDED_ROW;
        row[-1] = are_present ? row[-1] + *row : EB_DROPPED_ROW;
        scoring->missing += are_present ? 0 : 2;
        *row = EB_DROPPED_ROW;
    } else if (!is_present) {
        *row = term->flags & EB_EDGE_JOINS_NEXT ? EB_UNDECIDED_ROW : EB_DROPPED_ROW;
        scoring->missing += *row == EB_DROPPED_ROW;
    }
}

void eb_score_edges(const eb_table *table, eb_scoring *scoring) {
    const eb_edge_term *term = eb_edge_terms(table);
    const int32_t *all_edges = eb_edge_keys(table);
    const eb_word *inputs = (const eb_word *)scoring->inputs;
    uint32_t *rows = scoring->rows;
    do {
        const int32_t key = eb_value_key(*inputs++);
        const int32_t *edges = all_edges + term->first_edge;
        const uint32_t bin = (uint32_t)(eb_past_edges(key, edges, term) - edges);
        *rows++ = term->first_row + bin * term->row_step;
        if (EB_UNLIKELY(term->flags != 0 || key < term->low || key > term->high)) {
            settle_row(scoring, table, term, bin);
        }
    } while ((const void *)++term != all_edges);
    eb_subtract_rows(scoring, eb_edge_rows(table), table);
}
