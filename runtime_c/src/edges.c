/* Tables over bins with any edges, compared as integer keys, four terms at a time. Two terms in a
 * row can index one table together. */
#include "sections.h"
#include "table.h"
#include "vector/vector.h"

static int edges_are_sorted(const eb_edge_group *group, size_t lane) {
    const int32_t *edge = eb_group_edges(group) + lane;
    int32_t last = -EB_LARGEST_KEY;
    int sound = group->edge_counts[lane] <= group->levels;
    for (uint32_t level = 0; level < group->levels; level++, last = *edge, edge += 4) {
        sound &= level < group->edge_counts[lane] ? *edge >= last && *edge <= EB_LARGEST_KEY
                                                  : *edge == INT32_MAX;
    }
    return sound;
}

/* Whether the rows that the term can reach fit in `room`, which it then reduces. */
static int take_rows(const eb_edge_group *group, size_t lane, uint32_t *room) {
    const uint32_t first = group->first_row[lane], step = group->row_step[lane];
    const uint32_t edges = group->edge_counts[lane];
    if ((first | step) % 4 != 0 || first > *room ||
        (edges != 0 && step > (*room - first) / edges)) {
        return 0;
    }
    *room -= first + edges * step;
    return 1;
}

static int group_fits(const eb_edge_group *group, const uint8_t *end) {
    const size_t room = (size_t)(end - (const uint8_t *)group);
    return room >= sizeof *group && room - sizeof *group >= 16u * group->levels &&
           group->depth <= 16 && (group->levels + 1u) >> group->depth == 1;
}

EB_COLD int eb_edges_are_sound(const eb_model *model, eb_section section) {
    const eb_table *table = (const eb_table *)section.data;
    const eb_edge_group *group = eb_first_group(table);
    uint32_t room = 0, left = 0;
    int is_second = 0;
    if (table->detail > section.length || table->detail % 16 != 0 ||
        !eb_rows_are_sound(model, section, table->detail, &room)) {
        return 0;
    }
    for (uint32_t i = 0; i < table->count; i++) {
        const size_t lane = i % 4;
        group = lane == 0 && i != 0 ? eb_next_group(group) : group;
        if (!group_fits(group, eb_edge_rows(table))) {
            return 0;
        }
        const uint32_t joins = group->flags[lane] & ~EB_EDGE_EXACT;
        left = is_second ? left : room - table->stride;
        if ((is_second ? joins != EB_EDGE_JOINS_PREVIOUS : joins > EB_EDGE_JOINS_NEXT) ||
            group->low[lane] < -EB_LARGEST_KEY || group->high[lane] > EB_LARGEST_KEY ||
            !edges_are_sorted(group, lane) || !take_rows(group, lane, &left)) {
            return 0;
        }
        is_second = joins == EB_EDGE_JOINS_NEXT;
    }
    return !is_second;
}

/* The whole rule, for a term with flags and for a value that is missing or out of range. */
static void settle_row(eb_scoring *scoring, const eb_edge_group *group, size_t index, size_t bin) {
    const size_t lane = index % 4;
    const uint32_t bits = *(const eb_word *)(scoring->inputs + index), flags = group->flags[lane];
    const int32_t key = eb_value_key(bits);
    const int32_t start = bin == 0 ? group->low[lane] : eb_group_edges(group)[4 * bin - 4 + lane];
    const int is_present = eb_is_finite(bits) && (!(flags & EB_EDGE_EXACT) || key == start);
    uint32_t *row = scoring->rows + index;
    scoring->out_of_range += is_present && (key < group->low[lane] || key > group->high[lane]);
    if (flags & EB_EDGE_JOINS_PREVIOUS) {
        const int are_present = is_present && row[-1] != EB_UNDECIDED_ROW;
        row[-1] = are_present ? row[-1] + *row : EB_DROPPED_ROW;
        scoring->missing += are_present ? 0 : 2;
        *row = EB_DROPPED_ROW;
    } else if (!is_present) {
        *row = flags & EB_EDGE_JOINS_NEXT ? EB_UNDECIDED_ROW : EB_DROPPED_ROW;
        scoring->missing += *row == EB_DROPPED_ROW;
    }
}

EB_OUTLINE void settle_rows(eb_scoring *scoring, const eb_edge_group *group, size_t first,
                            size_t end, eb_uvec bins) {
    uint32_t each[EB_LANES];
    eb_store_words(each, bins);
    for (size_t i = 0; i < EB_LANES && first + i < end; i++) {
        settle_row(scoring, group, first + i, each[i]);
    }
}

/* Without reading past the row. */
EB_OUTLINE eb_uvec last_inputs(const float *inputs, size_t count) {
    float padded[EB_LANES];
    for (size_t i = 0; i < EB_LANES; i++) {
        padded[i] = inputs[i < count ? i : 0];
    }
    return eb_as_bits(eb_load(padded));
}

void eb_score_edges(const eb_table *table, eb_scoring *scoring) {
    const eb_edge_group *group = eb_first_group(table);
    const float *inputs = scoring->inputs;
    uint32_t *rows = scoring->rows;
    const size_t count = table->count;
    for (size_t i = 0;;) {
        const size_t lane = EB_LANES == 4 ? 0 : i % 4;
        const eb_uvec bits = EB_UNLIKELY(EB_LANES > 1 && count - i < EB_LANES)
                                 ? last_inputs(inputs + i, count - i)
                                 : eb_load_bits(inputs + i);
        const eb_uvec keys = eb_value_keys(bits);
        const eb_uvec bins =
            eb_count_edges(keys, eb_group_edges(group) + lane, group->levels, group->depth);
        eb_store_words(rows + i, eb_load_words(group->first_row + lane) +
                                     bins * eb_load_words(group->row_step + lane));
        const int has_flags = EB_LANES == 4 ? *(const eb_word *)(const void *)group->flags != 0
                                            : group->flags[lane] != 0;
        if (EB_UNLIKELY(has_flags || eb_any_outside(keys, eb_load_words(group->low + lane),
                                                    eb_load_words(group->high + lane)))) {
            settle_rows(scoring, group, i, count, bins);
        }
        if ((i += EB_LANES) >= count) {
            break;
        }
        group = i % 4 == 0 ? eb_next_group(group) : group;
    }
    eb_subtract_rows(scoring, eb_edge_rows(table), table);
}
