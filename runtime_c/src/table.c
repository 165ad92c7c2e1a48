/* Sums table rows, a few registers' worth of columns at a time. */
#include "table.h"
#include "vector/vector.h"

#define ROWS_PER_TALLY 256u
#define ROW_OVERREAD 12u /* bytes that a vector load may take past the last row */

EB_INLINE void tally_row(eb_tally tallies[EB_TALLIES], int used, const uint8_t *row, int wide) {
    EB_UNROLL
    for (int i = 0; i < used; i++) {
        tallies[i] = eb_tally_add(tallies[i], row + i * EB_TALLY_BYTES, wide);
    }
}

EB_INLINE void tally_rows(eb_tally tallies[EB_TALLIES], int used, const uint8_t *table,
                          const uint32_t *rows, int count, int wide) {
    EB_UNROLL
    for (int i = 0; i < count; i++) {
        tally_row(tallies, used, table + rows[i], wide);
    }
}

/* `used` and `wide` are constants, so that each call becomes a loop without branches. */
EB_INLINE void subtract_slice(const uint8_t *table, const uint32_t *rows, uint32_t count,
                              const int32_t *from, int32_t *to, int used, int wide) {
    const int unrolled = EB_TALLIES == 1 ? 4 : used == 1 && EB_LANES > 1 ? 8 : 2;
    const int per_tally = EB_TALLY_BYTES / (1 + wide);
    const uint32_t *end = rows + count;
    eb_tally tallies[EB_TALLIES];
    EB_UNROLL
    for (int i = 0; i < used; i++) {
        tallies[i] = eb_tally_zero();
    }
    for (const uint32_t *odd = rows + count % (uint32_t)unrolled; rows != odd; rows++) {
        tally_rows(tallies, used, table, rows, 1, wide);
    }
    for (; rows != end; rows += unrolled) {
        tally_rows(tallies, used, table, rows, unrolled, wide);
    }
    EB_UNROLL
    for (int i = 0; i < used; i++) {
        eb_tally_subtract(tallies[i], from + i * per_tally, to + i * per_tally, wide);
    }
}

EB_INLINE void subtract_all(const eb_scoring *scoring, const uint8_t *table, uint32_t count,
                            uint32_t stride, int wide) {
    const uint32_t *rows = scoring->rows;
    const int32_t *from = scoring->so_far;
    int32_t *to = scoring->scores;
    for (;;) {
        uint32_t some = count < ROWS_PER_TALLY ? count : ROWS_PER_TALLY;
        uint32_t at = 0;
        do {
            if (EB_TALLIES > 1 && stride - at > (EB_TALLIES - 1) * EB_TALLY_BYTES) {
                subtract_slice(table + at, rows, some, from + (at >> wide), to + (at >> wide),
                               EB_TALLIES, wide);
                at += EB_TALLIES * EB_TALLY_BYTES;
            } else {
                subtract_slice(table + at, rows, some, from + (at >> wide), to + (at >> wide), 1,
                               wide);
                at += EB_TALLY_BYTES;
            }
        } while (at < stride);
        if (count == some) {
            return;
        }
        count -= some;
        rows += some;
        from = to;
    }
}

void eb_subtract_rows(const eb_scoring *scoring, const uint8_t *rows, const eb_table *table) {
    if (table->cost_bits == 8) {
        subtract_all(scoring, rows, table->count, table->stride, 0);
    } else {
        subtract_all(scoring, rows, table->count, table->stride, 1);
    }
}

EB_COLD int eb_rows_are_sound(const eb_model *model, eb_section section, size_t lookup_bytes,
                              uint32_t *room) {
    const eb_table *table = (const eb_table *)section.data;
    const size_t after_table = section.length - sizeof *table;
    *room = (uint32_t)(after_table - lookup_bytes - ROW_OVERREAD);
    return (table->cost_bits == 8 || table->cost_bits == 16) &&
           table->stride == eb_round_up(model->column_count * (table->cost_bits / 8), 4) &&
           after_table >= lookup_bytes + table->stride + ROW_OVERREAD;
}
