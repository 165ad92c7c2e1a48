/* Tables over bins with any edges, compared as integer keys. Two terms in a row can index one table
 * together. */
#include "edges.h"
#include "vector/vector.h"

enum { LOW, SPAN, FIRST_ROW, ROW_STEP };

/* Per lane, how many edges are at most the key. The pointer moves to the next lanes' edges. */
EB_INLINE eb_uvec count_edges(eb_uvec keys, const int32_t **edges, size_t levels) {
    const int32_t *end = *edges + 4 * levels;
    eb_uvec count = eb_usplat(0);
    if (levels < EB_TREE_EDGES) {
        for (; *edges != end; *edges += 4) {
            count -= ~eb_is_above(eb_load_words(*edges), keys);
        }
        return count;
    }
    for (; levels > EB_TREE_EDGES; levels -= EB_TREE_EDGES) {
        const size_t highest = (size_t)4 * EB_TREE_PLACE(EB_TREE_EDGES - 1);
        if (EB_LANES > 1) {
            count += eb_search_tree(keys, edges);
        } else if (eb_lanes_min(keys) >= (*edges)[highest]) {
            count += EB_TREE_EDGES;
            *edges += 4 * EB_TREE_EDGES;
        } else {
            break;
        }
    }
    count += eb_search_tree(keys, edges);
    *edges = EB_LANES > 1 ? *edges : end;
    return count;
}

/* Where a run is being read. */
typedef struct {
    const uint32_t *terms;
    const int32_t *edges;
} run_cursor;

EB_INLINE run_cursor cursor_at(const eb_edge_run *run, size_t at) {
    run_cursor cursor = {(const uint32_t *)(const void *)(eb_run_terms(run) + at),
                         eb_term_edges(run, at)};
    return cursor;
}

/* Applies the whole rule to the vectors in which the quick one dropped a term. */
EB_OUTLINE void settle_rows(const eb_edge_run *run, const float *inputs, uint32_t *rows,
                            eb_scoring *scoring) {
    const size_t count = run->count, levels = run->levels;
    for (size_t at = 0; (at = eb_next_dropped(rows, at, count)) < count; at += EB_LANES) {
        const eb_uvec bits = eb_load_few(inputs + at, count - at), keys = eb_value_keys(bits);
        run_cursor cursor = cursor_at(run, at), again = cursor;
        eb_uvec term[4];
        eb_load_records(&cursor.terms, term, 0);
        const eb_uvec bins = count_edges(keys, &cursor.edges, levels);
        const eb_uvec is_exact = eb_is_equal(term[SPAN], eb_usplat(0));
        eb_uvec is_absent = eb_is_missing(bits);
        if (!eb_all_set(~is_exact)) {
            const eb_uvec is_between =
                eb_is_equal(bins, count_edges(keys - 1, &again.edges, levels));
            is_absent |= is_exact & is_between & ~eb_is_equal(keys, term[LOW]);
        }
        const eb_uvec is_familiar = eb_is_within(keys - term[LOW], term[SPAN]);
        scoring->missing -= eb_lanes_sum(is_absent);
        scoring->out_of_range -= eb_lanes_sum(~(is_familiar | is_absent | is_exact));
        eb_store_words(rows + at, (term[FIRST_ROW] + bins * term[ROW_STEP]) & ~is_absent);
    }
}

/* The rows of the vector at `at`. A term that is exact, or whose value is not plainly familiar, is
 * dropped for now, and `settled` is cleared. */
EB_INLINE eb_uvec locate_quickly(eb_uvec bits, run_cursor *cursor, size_t at, size_t levels,
                                 eb_uvec *settled) {
    const eb_uvec keys = eb_quick_keys(bits);
    const eb_uvec bins = count_edges(keys, &cursor->edges, levels);
    eb_uvec term[4];
    eb_load_records(&cursor->terms, term, 0);
    if (EB_LANES == 1) { /* on to the next lane, or to the first of the next four */
        cursor->edges += at % 4 == 3 ? -3 : 1 - 4 * (ptrdiff_t)levels;
    }
    const eb_uvec rows = term[FIRST_ROW] + bins * term[ROW_STEP];
    return eb_drop_outside(rows, settled, keys - term[LOW], term[SPAN]);
}

/* Whole quads of terms that have one tree each. */
EB_INLINE void locate_quads(run_cursor *cursor, const float *inputs, uint32_t *rows, size_t count,
                            eb_uvec *settled) {
    for (const uint32_t *end = rows + count; rows != end;) {
        eb_uvec v[4];
        eb_load_quad_bits(&inputs, v);
        EB_UNROLL
        for (size_t i = 0; i < 4; i++) {
            eb_store_next(&rows, locate_quickly(v[i], cursor, i, EB_TREE_EDGES, settled));
            eb_settle_words(settled);
        }
    }
}

/* Returns whether every row is settled. */
EB_INLINE int locate_run(const eb_edge_run *run, const float *inputs, uint32_t *rows) {
    const size_t count = run->count, levels = run->levels;
    run_cursor cursor = cursor_at(run, 0);
    eb_uvec settled = eb_usplat(~0u);
    size_t at = 0;
    if (levels == EB_TREE_EDGES) {
        at = count - count % EB_QUAD;
        locate_quads(&cursor, inputs, rows, at, &settled);
    }
    for (; at < count; at += EB_LANES) {
        const eb_uvec bits = eb_load_few(inputs + at, count - at);
        eb_store_words(rows + at, locate_quickly(bits, &cursor, at, levels, &settled));
    }
    return eb_all_set(settled);
}

/* A pair selects one row, at the sum of its two offsets from the first that is not dropped. */
EB_INLINE void join_pairs(uint32_t *rows, size_t count, uint32_t stride, eb_scoring *scoring) {
    for (const uint32_t *end = rows + count; rows != end; rows += 2) {
        const uint32_t first = rows[0], second = rows[1];
        rows[0] = first + second - stride;
        rows[1] = EB_DROPPED_ROW;
        if (EB_UNLIKELY(first == EB_DROPPED_ROW || second == EB_DROPPED_ROW)) {
            rows[0] = EB_DROPPED_ROW;
            scoring->missing += first != second;
        }
    }
}

void eb_score_edges(const eb_table *table, eb_scoring *scoring) {
    const eb_edge_run *run = eb_first_run(table);
    size_t at = 0;
    do {
        if (EB_UNLIKELY(!locate_run(run, scoring->inputs + at, scoring->rows + at))) {
            settle_rows(run, scoring->inputs + at, scoring->rows + at, scoring);
        }
        if (run->is_paired) {
            join_pairs(scoring->rows + at, run->count, table->stride, scoring);
        }
        at += run->count;
        run = eb_next_run(run);
    } while (at != table->count);
    eb_subtract_rows(scoring, (const uint8_t *)run, table);
}
