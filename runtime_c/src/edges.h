/* Where the parts of an EDGE block lie. */
#ifndef EB_EDGES_H
#define EB_EDGES_H

#include "table.h"
#include "vector/edge_tree.h"

#define EB_NO_EDGE INT32_MAX

/* Terms that have equally many places for edges. Then come the terms, padded to fours, and then for
 * each four of them `levels` times four keys. */
typedef struct {
    uint32_t count, levels, is_paired, bytes;
} eb_edge_run;

/* The familiar keys are the `span` from `low` on. A span of 0 marks an exact term. */
typedef struct {
    int32_t low;
    uint32_t span, first_row, row_step;
} eb_edge_term;

EB_INLINE const eb_edge_run *eb_first_run(const eb_table *table) {
    return (const eb_edge_run *)(const void *)(table + 1);
}

EB_INLINE const eb_edge_run *eb_next_run(const eb_edge_run *run) {
    return (const eb_edge_run *)(const void *)((const uint8_t *)run + run->bytes);
}

EB_INLINE const uint8_t *eb_edge_rows(const eb_table *table) {
    return (const uint8_t *)(table + 1) + table->detail;
}

EB_INLINE const eb_edge_term *eb_run_terms(const eb_edge_run *run) {
    return (const eb_edge_term *)(const void *)(run + 1);
}

/* The first place of a term's edges. The others follow four words apart. */
EB_INLINE const int32_t *eb_term_edges(const eb_edge_run *run, size_t term) {
    const void *edges = eb_run_terms(run) + eb_round_up(run->count, 4);
    return (const int32_t *)edges + (term - term % 4) * run->levels + term % 4;
}

/* A term's edges in rising order, for n below `levels`. */
EB_INLINE int32_t eb_nth_edge(const eb_edge_run *run, size_t term, uint32_t n) {
    const uint32_t within = n % EB_TREE_EDGES;
    const size_t place = run->levels < EB_TREE_EDGES ? n : n - within + EB_TREE_PLACE(within);
    return eb_term_edges(run, term)[4 * place];
}

#endif
