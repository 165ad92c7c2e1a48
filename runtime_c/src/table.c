/* Sums table rows, a few registers' worth of columns at a time. */
#include "table.h"
#include "vector/vector.h"

#define ROWS_PER_TALLY 256u
#define ROW_OVERREAD 12u /* bytes that a vector load may take past the last row */

/* How rows are read: all constants, so that each use becomes a loop without branches. */
typedef struct {
    int used, wide, bytes; /* tallies in a slice; and as for eb_tally_add */
} row_shape;

EB_INLINE void tally_row(eb_tally tallies[EB_TALLIES], const uint8_t *row, row_shape shape) {
    EB_UNROLL
    for (int i = 0; i < shape.used; i++) {
        tallies[i] = eb_tally_add(tallies[i], row + i * EB_TALLY_BYTES, shape.wide, shape.bytes);
    }
}

EB_INLINE void tally_two_rows(eb_tally tallies[EB_TALLIES], const uint8_t *row,
                              const uint8_t *other, row_shape shape) {
    EB_UNROLL
    for (int i = 0; i < shape.used; i++) {
        const int at = i * EB_TALLY_BYTES;
        tallies[i] = eb_tally_add_two(tallies[i], row + at, other + at, shape.wide, shape.bytes);
    }
}

EB_INLINE void tally_rows(eb_tally tallies[EB_TALLIES], const uint8_t *table, const uint32_t *rows,
                          int count, row_shape shape) {
    EB_UNROLL
    for (int i = 0; i < count; i += 2) {
        tally_two_rows(tallies, table + rows[i], table + rows[i + 1], shape);
        if (EB_LANES == 1) {
            EB_KEEP_ORDER();
        }
    }
}

EB_INLINE void subtract_slice(const uint8_t *table, const uint32_t *rows, size_t count,
                              const int32_t *from, int32_t *to, row_shape shape) {
    const int unrolled = EB_LANES > 1 && shape.used == 1 ? 16 : 4;
    const int per_tally = EB_TALLY_BYTES >> shape.wide;
    const uint32_t *end = rows + count;
    eb_tally tallies[EB_TALLIES];
    EB_UNROLL
    for (int i = 0; i < shape.used; i++) {
        tallies[i] = eb_tally_zero();
    }
    for (; EB_UNLIKELY(count % (size_t)unrolled != 0); count--) {
        tally_row(tallies, table + *--end, shape);
    }
    for (; rows != end; rows += unrolled) {
        tally_rows(tallies, table, rows, unrolled, shape);
    }
    EB_UNROLL
    for (int i = 0; i < shape.used; i++) {
        eb_tally_subtract(tallies[i], from + i * per_tally, to + i * per_tally, shape.wide,
                          shape.bytes);
    }
}

EB_INLINE void subtract_slices(const eb_scoring *scoring, const uint8_t *table, size_t count,
                               size_t row_bytes, int wide, int bytes) {
    const row_shape one = {1, wide, bytes}, all = {EB_TALLIES, wide, bytes};
    const uint32_t *rows = scoring->rows;
    const int32_t *from = scoring->so_far;
    int32_t *to = scoring->scores;
    for (;;) {
        const size_t some = wide || count < ROWS_PER_TALLY ? count : ROWS_PER_TALLY;
        size_t at = 0;
        do {
            const size_t column = at >> wide;
            if (EB_TALLIES > 1 && row_bytes - at > (size_t)(EB_TALLIES - 1) * EB_TALLY_BYTES) {
                subtract_slice(table + at, rows, some, from + column, to + column, all);
                at += (size_t)EB_TALLIES * EB_TALLY_BYTES;
            } else if (EB_LANES > 1 && row_bytes - at > EB_TALLY_BYTES) {
                const row_shape two = {2, wide, bytes};
                subtract_slice(table + at, rows, some, from + column, to + column, two);
                at = row_bytes;
            } else {
                subtract_slice(table + at, rows, some, from + column, to + column, one);
                at += EB_TALLY_BYTES;
            }
        } while (at < row_bytes);
        if (count == some) {
            return;
        }
        count -= some;
        rows += some;
        from = to;
    }
}

EB_OUTLINE void subtract_any_rows(const eb_scoring *scoring, const uint8_t *rows,
                                  const eb_table *table) {
    const int are_aligned = EB_LANES > 1 && table->stride % 16 == 0;
    const size_t used = table->stride - table->padding;
    if (table->cost_bits == 8 && are_aligned) {
        subtract_slices(scoring, rows, table->count, used, 0, 16);
    } else if (table->cost_bits == 8) {
        subtract_slices(scoring, rows, table->count, used, 0, 0);
    } else if (are_aligned) {
        subtract_slices(scoring, rows, table->count, used, 1, 16);
    } else {
        subtract_slices(scoring, rows, table->count, used, 1, 0);
    }
}

/* Rows that one load takes whole. */
EB_INLINE void subtract_short_rows(const eb_scoring *scoring, const uint8_t *rows,
                                   const eb_table *table, int bytes) {
    const row_shape narrow = {1, 0, bytes}, wide = {1, 1, bytes};
    if (table->cost_bits == 8) {
        subtract_slice(rows, scoring->rows, table->count, scoring->so_far, scoring->scores, narrow);
    } else {
        subtract_slice(rows, scoring->rows, table->count, scoring->so_far, scoring->scores, wide);
    }
}

void eb_subtract_rows(const eb_scoring *scoring, const uint8_t *rows, const eb_table *table) {
    const int is_one_tally = EB_LANES > 1 && table->count <= ROWS_PER_TALLY;
    if (is_one_tally && table->stride == 16) {
        subtract_short_rows(scoring, rows, table, 16);
    } else if (is_one_tally && table->stride == 4) {
        subtract_short_rows(scoring, rows, table, 4);
    } else if (is_one_tally && table->stride == 8) {
        subtract_short_rows(scoring, rows, table, 8);
    } else if (is_one_tally && table->stride == 12) {
        subtract_short_rows(scoring, rows, table, 0);
    } else {
        subtract_any_rows(scoring, rows, table);
    }
}

EB_COLD int eb_rows_are_sound(const eb_model *model, eb_section section, size_t lookup_bytes,
                              uint32_t *room) {
    const eb_table *table = (const eb_table *)section.data;
    const size_t after_table = section.length - sizeof *table;
    const uint32_t used = eb_round_up(model->column_count * (table->cost_bits / 8u), 4);
    *room = (uint32_t)(after_table - lookup_bytes - ROW_OVERREAD);
    return (table->cost_bits == 8 || table->cost_bits == 16) &&
           table->stride == used + table->padding &&
           (table->padding == 0 || table->stride == eb_round_up(used, 16)) &&
           after_table >= lookup_bytes + table->stride + ROW_OVERREAD;
}
