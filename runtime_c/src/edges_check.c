/* Checks an EDGE block, so that edges.c need not. */
#include "edges.h"
#include "sections.h"

/* How many edges the term has, or -1 if they are not finite and sorted. */
static int32_t count_edges(const eb_edge_run *run, size_t term) {
    int32_t last = -EB_LARGEST_KEY, count = 0;
    for (uint32_t n = 0; n < run->levels; n++) {
        const int32_t edge = eb_nth_edge(run, term, n);
        if (edge < last || (edge > EB_LARGEST_KEY && edge != EB_NO_EDGE)) {
            return -1;
        }
        count += edge != EB_NO_EDGE;
        last = edge;
    }
    return count;
}

/* Whether the rows that the term can reach lie within `room` bytes of the first that is not the
 * dropped one. Reduces the room by them. */
static int take_rows(const eb_table *table, const eb_edge_term *term, uint32_t edges,
                     uint32_t *room) {
    const uint32_t first = term->first_row - table->stride, step = term->row_step;
    if (!eb_is_row_offset(table, first | step) || first > *room ||
        (edges != 0 && step > (*room - first) / edges)) {
        return 0;
    }
    *room -= first + edges * step;
    return 1;
}

static int run_fits(const eb_edge_run *run, const uint8_t *end) {
    const size_t room = (size_t)(end - (const uint8_t *)run);
    return room >= sizeof *run && run->bytes <= room && run->count - 1 < EB_MAX_FEATURES &&
           run->levels < 1u << 16 &&
           (run->levels < EB_TREE_EDGES || run->levels % EB_TREE_EDGES == 0) &&
           run->is_paired <= 1 - run->count % 2 && run->bytes % 16 == 0 &&
           run->bytes / 16 == 1 + eb_round_up(run->count, 4) / 4 * (4 + run->levels);
}

static int terms_are_sound(const eb_table *table, const eb_edge_run *run, uint32_t room) {
    uint32_t left = 0;
    for (uint32_t i = 0; i < eb_round_up(run->count, 4); i++) {
        const eb_edge_term *term = eb_run_terms(run) + i;
        const int32_t edges = count_edges(run, i);
        left = run->is_paired && i % 2 == 1 ? left : room;
        if (edges < 0 || term->low < -EB_LARGEST_KEY || term->low > EB_LARGEST_KEY ||
            term->span > EB_LARGEST_KEY + 1u - (uint32_t)term->low) {
            return 0;
        }
        /* A vector's spare lanes hold 0, which their terms must find familiar. */
        if (i < run->count ? !take_rows(table, term, (uint32_t)edges, &left)
                           : term->low != 0 || term->span != 1) {
            return 0;
        }
    }
    return 1;
}

EB_COLD int eb_edges_are_sound(const eb_model *model, eb_section section) {
    const eb_table *table = (const eb_table *)section.data;
    uint32_t room = 0, terms = 0;
    if (table->detail > section.length || table->detail % 16 != 0 ||
        !eb_rows_are_sound(model, section, table->detail, &room) || room < 2 * table->stride) {
        return 0;
    }
    const uint8_t *end = eb_edge_rows(table);
    for (const eb_edge_run *run = eb_first_run(table); (const uint8_t *)run != end;
         run = eb_next_run(run)) {
        if (!run_fits(run, end) || !terms_are_sound(table, run, room - 2 * table->stride)) {
            return 0;
        }
        terms += run->count;
    }
    return terms == table->count;
}
