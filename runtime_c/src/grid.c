/* Tables over even bins whose width is a power of two. One float addition rounds a value to its
 * bin, and the same comparison catches values that are off the grid or missing. */
#include "sections.h"
#include "table.h"
#include "vector/vector.h"

#define MAX_BINS 32767u

EB_COLD int eb_grid_is_sound(const eb_model *model, eb_section section) {
    const eb_table *grid = (const eb_table *)section.data;
    const size_t per_term = sizeof(eb_grid_term) + sizeof(eb_familiar_range);
    uint32_t row_bytes = 0;
    int sound =
        eb_rows_are_sound(model, section, grid->count * per_term, &row_bytes) && grid->detail <= 1;
    for (uint32_t i = 0; sound && i < grid->count; i++) {
        const eb_grid_term *term = eb_grid_terms(grid) + i;
        uint32_t exponent = term->magic >> 23;
        uint32_t above_reach = term->first - term->magic + EB_GRID_REACH;
        /* Steps stay clear of subnormals, and the grid of where the rounding saturates. */
        sound = exponent >= 32 && exponent <= 253 && term->magic << 9 == EB_SIGN_BIT &&
                term->bins - 1 < MAX_BINS && above_reach - 1 < 2 * EB_GRID_REACH - term->bins &&
                term->first_row % 4 == 0 && term->first_row <= row_bytes &&
                term->bins * grid->stride <= row_bytes - term->first_row;
    }
    return sound;
}

EB_INLINE int is_outside(uint32_t bits, eb_familiar_range range) {
    int32_t key = eb_value_key(bits);
    return key < eb_value_key(range.low) || key > eb_value_key(range.high);
}

/* Applies the whole rule to the values that the quick one left undecided. */
EB_OUTLINE void locate_with_care(const eb_table *grid, eb_scoring *scoring) {
    uint32_t *rows = scoring->rows;
    for (size_t i = grid->count; i-- > 0;) {
        if (!EB_UNLIKELY(rows[i] == EB_UNDECIDED_ROW)) {
            continue;
        }
        const eb_grid_term *term = eb_grid_terms(grid) + i;
        uint32_t bits = *(const eb_word *)(scoring->inputs + i);
        int32_t bin = eb_grid_steps(bits, term->magic) - (int32_t)(term->first - term->magic);
        if ((uint32_t)bin >= term->bins) {
            if (!eb_is_finite(bits) || grid->detail) {
                rows[i] = EB_DROPPED_ROW;
                scoring->missing++;
                continue;
            }
            scoring->out_of_range += (uint32_t)is_outside(bits, eb_grid_ranges(grid)[i]);
            bin = bin < 0 ? 0 : (int32_t)term->bins - 1;
        }
        rows[i] = term->first_row + (uint32_t)bin * grid->stride;
    }
}

/* Returns the rows' bits combined, so that one undecided row makes a lane negative. */
EB_INLINE eb_uvec locate_quad(const float **inputs, const uint32_t *terms, uint32_t stride,
                              uint32_t *rows) {
    eb_vec values[4];
    eb_uvec combined = eb_usplat(0);
    eb_load_quad(inputs, values, 0);
    EB_UNROLL
    for (int i = 0; i < 4; i++) {
        eb_uvec found = eb_grid_rows(values[i], terms + 4 * EB_LANES * i, stride);
        eb_store_words(rows + EB_LANES * i, found);
        combined |= found;
    }
    return combined;
}

void eb_score_grid(const eb_table *grid, eb_scoring *scoring) {
    const uint32_t *terms = &eb_grid_terms(grid)->magic;
    const float *inputs = scoring->inputs;
    uint32_t *rows = scoring->rows;
    const uint32_t stride = grid->stride;
    const uint32_t *end = rows + grid->count;
    eb_uvec combined = eb_usplat(0);

    for (const uint32_t *last = end - grid->count % EB_QUAD; rows != last;) {
        combined |= locate_quad(&inputs, terms, stride, rows);
        rows += EB_QUAD, terms += 4 * EB_QUAD;
    }
    if (grid->count < EB_LANES) {
        for (combined = eb_usplat(EB_UNDECIDED_ROW); rows != end; rows++) {
            *rows = EB_UNDECIDED_ROW;
        }
    }
    for (; rows != end; rows += EB_LANES, inputs += EB_LANES, terms += 4 * EB_LANES) {
        if (end - rows < EB_LANES) { /* the last vector overlaps the one before */
            ptrdiff_t back = EB_LANES - (end - rows);
            rows -= back, inputs -= back, terms -= 4 * back;
        }
        eb_uvec found = eb_grid_rows(eb_load(inputs), terms, stride);
        eb_store_words(rows, found);
        combined |= found;
    }
    if (EB_UNLIKELY(eb_lanes_min(combined) < 0)) {
        locate_with_care(grid, scoring);
    }
    eb_subtract_rows(scoring, eb_grid_table(grid), grid);
}
