/* Tables over even bins whose width is a power of two. One float addition rounds a value to its
 * bin, and the same comparison catches values that are off the grid or missing. */
#include "sections.h"
#include "table.h"
#include "vector/vector.h"

#define MAX_BINS 32767u

enum { MAGIC, FIRST, BINS, ROWS_AT };

EB_COLD int eb_grid_is_sound(const eb_model *model, eb_section section) {
    const eb_table *grid = (const eb_table *)section.data;
    uint32_t row_bytes = 0;
    int sound = eb_rows_are_sound(model, section, eb_grid_lookup_bytes(grid), &row_bytes) &&
                grid->detail <= 1;
    for (uint32_t i = 0; sound && i < grid->count; i++) {
        const eb_grid_term *term = eb_grid_terms(grid) + i;
        uint32_t exponent = term->magic >> 23;
        uint32_t above_reach = term->first - term->magic + EB_GRID_REACH;
        /* Steps stay clear of subnormals, and the grid of where the rounding saturates. */
        sound = exponent >= 32 && exponent <= 253 && term->magic << 9 == EB_SIGN_BIT &&
                term->bins - 1 < MAX_BINS && above_reach - 1 < 2 * EB_GRID_REACH - term->bins &&
                eb_is_row_offset(grid, term->first_row) && term->first_row <= row_bytes &&
                term->bins * grid->stride <= row_bytes - term->first_row;
    }
    return sound;
}

EB_INLINE int is_outside(uint32_t bits, eb_familiar_range range) {
    int32_t key = eb_value_key(bits);
    return key < eb_value_key(range.low) || key > eb_value_key(range.high);
}

/* The whole rule, for one value. */
EB_INLINE void locate_with_care(const eb_table *grid, eb_scoring *scoring, size_t i) {
    const eb_grid_term *term = eb_grid_terms(grid) + i;
    const uint32_t bits = *(const eb_word *)(scoring->inputs + i);
    int32_t bin = eb_grid_steps(bits, term->magic) - (int32_t)(term->first - term->magic);
    if ((uint32_t)bin >= term->bins) {
        if (!eb_is_finite(bits) || grid->detail) {
            scoring->rows[i] = EB_DROPPED_ROW;
            scoring->missing++;
            return;
        }
        scoring->out_of_range += (uint32_t)is_outside(bits, eb_grid_ranges(grid)[i]);
        bin = bin < 0 ? 0 : (int32_t)term->bins - 1;
    }
    scoring->rows[i] = term->first_row + (uint32_t)bin * grid->stride;
}

EB_OUTLINE void settle_and_subtract(const eb_table *grid, eb_scoring *scoring) {
    const uint32_t *rows = scoring->rows;
    const size_t count = grid->count;
    for (size_t at = 0; (at = eb_next_dropped(rows, at, count)) < count; at += EB_LANES) {
        for (size_t i = at; i < at + EB_LANES && i < count; i++) {
            if (rows[i] == EB_DROPPED_ROW) {
                locate_with_care(grid, scoring, i);
            }
        }
    }
    eb_subtract_rows(scoring, eb_grid_table(grid), grid);
}

/* The offset of each value's row. Off the grid it is dropped for now, and `settled` is cleared. */
EB_INLINE eb_uvec locate_quickly(eb_vec values, const uint32_t **terms, int bank, uint32_t stride,
                                 eb_uvec *settled) {
    eb_uvec term[4];
#if defined(EB_NO_FPU) /* rounding in integers takes every register, so it comes first */
    const eb_uvec steps = (uint32_t)eb_grid_steps(eb_as_bits(values), **terms);
    eb_load_records(terms, term, bank);
    const eb_uvec bins = steps + term[MAGIC] - term[FIRST];
#else
    eb_load_records(terms, term, bank);
    const eb_uvec bins = eb_as_bits(eb_add(values, eb_as_floats(term[MAGIC]))) - term[FIRST];
#endif
    const eb_uvec rows = term[ROWS_AT] + eb_small_product(bins, stride);
    return eb_drop_outside(rows, settled, bins, term[BINS]);
}

EB_INLINE void locate_quad(const float **inputs, const uint32_t **terms, uint32_t stride,
                           uint32_t **rows, eb_uvec *settled) {
    eb_vec values[4];
    eb_uvec found[4];
    eb_load_quad(inputs, values, 0);
    EB_UNROLL
    for (int i = 0; i < 4; i++) {
        found[i] = locate_quickly(values[i], terms, i, stride, settled);
    }
    eb_store_quad_words(rows, found);
}

void eb_score_grid(const eb_table *grid, eb_scoring *scoring) {
    const uint32_t *terms = &eb_grid_terms(grid)->magic;
    const float *inputs = scoring->inputs;
    uint32_t *rows = scoring->rows;
    const uint32_t stride = grid->stride;
    const float *last = inputs + grid->count;
    const size_t left = EB_HAS_FEW_REGISTERS ? grid->count : grid->count % EB_QUAD;
    eb_uvec settled = eb_usplat(~0u);
    for (const uint32_t *end = rows + (grid->count - left); rows != end;) {
        locate_quad(&inputs, &terms, stride, &rows, &settled);
    }
    for (; inputs < last; inputs += EB_LANES) {
        const eb_vec values = eb_as_floats(eb_load_few(inputs, (size_t)(last - inputs)));
        eb_store_next(&rows, locate_quickly(values, &terms, 0, stride, &settled));
    }
    if (EB_UNLIKELY(!eb_all_set(settled))) {
        settle_and_subtract(grid, scoring);
    } else {
        eb_subtract_rows(scoring, eb_grid_table(grid), grid);
    }
}
