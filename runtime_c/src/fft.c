/* Real FFT. The signal is read as rows of 8 samples, whose halves are the real and imaginary parts
 * of four complex columns. Transforming down the columns needs no shuffles and one twiddle for a
 * whole block. A last radix-8 pass across each row then separates the 8 real columns, joins their
 * spectra and squares the magnitudes, so there is no pass for reordering or for the real split. */
#include "fft.h"
#include "vector/vector.h"

#define ROW 8u /* floats */

typedef struct {
    eb_vec re, im;
} eb_complex;

/* The address is hidden, or GCC gives each half of a row its own index and cannot pair them. */
EB_INLINE float *row_at(float *samples, size_t byte_offset) {
    float *row = (float *)(void *)((char *)samples + byte_offset);
    EB_KEEP_POINTER(row);
    return row;
}

EB_INLINE eb_complex complex_of(eb_vec re, eb_vec im) {
    eb_complex z = {re, im};
    return z;
}

EB_INLINE eb_complex plus(eb_complex a, eb_complex b) {
    return complex_of(eb_add(a.re, b.re), eb_add(a.im, b.im));
}

EB_INLINE eb_complex minus(eb_complex a, eb_complex b) {
    return complex_of(eb_sub(a.re, b.re), eb_sub(a.im, b.im));
}

EB_INLINE eb_complex plus_i_times(eb_complex a, eb_complex b) {
    return complex_of(eb_sub(a.re, b.im), eb_add(a.im, b.re));
}

EB_INLINE eb_complex minus_i_times(eb_complex a, eb_complex b) {
    return complex_of(eb_add(a.re, b.im), eb_sub(a.im, b.re));
}

EB_INLINE eb_complex times(eb_complex a, eb_vec re, eb_vec im) {
    return complex_of(eb_mul_sub(eb_mul(a.re, re), a.im, im),
                      eb_mul_add(eb_mul(a.re, im), a.im, re));
}

/* a * exp(-i pi / 4) */
EB_INLINE eb_complex eighth_turn(eb_complex a) {
    eb_vec root_half = eb_splat(0.70710678f);
    return complex_of(eb_mul(eb_add(a.re, a.im), root_half), eb_mul(eb_sub(a.im, a.re), root_half));
}

EB_INLINE void dft4(eb_complex z[4]) {
    eb_complex even_sum = plus(z[0], z[2]), even_gap = minus(z[0], z[2]);
    eb_complex odd_sum = plus(z[1], z[3]), odd_gap = minus(z[1], z[3]);
    z[0] = plus(even_sum, odd_sum);
    z[1] = minus_i_times(even_gap, odd_gap);
    z[2] = minus(even_sum, odd_sum);
    z[3] = plus_i_times(even_gap, odd_gap);
}

EB_INLINE void dft8(eb_complex z[8]) {
    eb_complex even[4] = {z[0], z[2], z[4], z[6]};
    eb_complex odd[4] = {z[1], z[3], z[5], z[7]};
    dft4(even);
    dft4(odd);
    odd[1] = eighth_turn(odd[1]);
    odd[3] = eighth_turn(odd[3]);
    EB_UNROLL
    for (int i = 0; i < 2; i++) {
        z[i] = plus(even[i], odd[i]);
        z[i + 4] = minus(even[i], odd[i]);
        z[i + 2] = minus_i_times(even[i + 2], odd[i + 2]);
        z[i + 6] = plus_i_times(even[i + 2], odd[i + 2]);
    }
}

EB_INLINE void butterfly(float *const rows[8], int column, int radix, const eb_vec *twiddles) {
    eb_complex z[8];
    EB_UNROLL
    for (int i = 0; i < radix; i++) {
        const float *at = rows[i] + column;
        z[i] = complex_of(eb_load_aligned(at), eb_load_aligned(at + 4));
        if (twiddles != NULL && i > 0) {
            z[i] = times(z[i], twiddles[2 * i - 2], twiddles[2 * i - 1]);
        }
    }
    if (radix == 8) {
        dft8(z);
    } else {
        dft4(z);
    }
    EB_UNROLL
    for (int i = 0; i < radix; i++) {
        float *at = rows[i] + column;
        eb_store_aligned(at, z[i].re);
        eb_store_aligned(at + 4, z[i].im);
    }
}

/* Over `radix` rows that lie `spacing` floats apart: ROW, as a constant, if `adjacent`. */
EB_INLINE void butterfly_each_column(float *row, size_t spacing, int adjacent, int radix,
                                     const eb_vec *twiddles) {
    float *rows[8];
    rows[0] = row;
    EB_UNROLL
    for (int i = 1; i < radix; i++) {
        rows[i] = adjacent ? rows[i - 1] + ROW : row_at(rows[i - 1], sizeof(float) * spacing);
    }
    EB_UNROLL
    for (int column = 0; column < 4; column += EB_LANES) {
        butterfly(rows, column, radix, twiddles);
    }
}

EB_INLINE void transform_block(float *row, size_t spacing, int adjacent, int radix,
                               const eb_vec *twiddles) {
    const float *end = row + spacing;
    do {
        butterfly_each_column(row, spacing, adjacent, radix, twiddles);
        row += ROW;
    } while (row != end);
}

/* Splits each of `blocks` blocks in four. Block f holds the frequencies that equal f mod blocks. */
EB_INLINE void split_blocks(const eb_fft *fft, float *samples, uint32_t blocks, size_t spacing,
                            int adjacent) {
    const float *from = fft->row_twiddles;
    const uint16_t *end = fft->row_of + blocks;
    for (const uint16_t *start = fft->row_of; start != end; start++) {
        eb_vec twiddles[EB_ROW_TWIDDLE_FLOATS];
        EB_UNROLL
        for (uint32_t i = 0; i < EB_ROW_TWIDDLE_FLOATS; i++) {
            twiddles[i] = eb_splat(from[i]);
        }
        transform_block(row_at(samples, *start), spacing, adjacent, 4, twiddles);
        from += spacing / ROW * EB_ROW_TWIDDLE_FLOATS;
    }
}

EB_OUTLINE void transform_columns(const eb_fft *fft, float *samples) {
    uint32_t blocks = eb_fft_first_radix(fft->size / ROW);
    size_t spacing = blocks == 8 ? fft->size / 8 : fft->size / 4;
    if (blocks == 8) {
        transform_block(samples, spacing, 0, 8, NULL);
    } else {
        transform_block(samples, spacing, 0, 4, NULL);
    }
    for (; spacing > 4 * ROW; blocks *= 4) {
        spacing /= 4;
        split_blocks(fft, samples, blocks, spacing, 0);
    }
    if (spacing > ROW) {
        split_blocks(fft, samples, blocks, ROW, 1);
    }
}

/* Twice the spectra of the 8 real columns, at the frequencies that the two lists of rows hold. */
EB_INLINE void separate_columns(float *samples, const uint16_t *rising, const uint16_t *falling,
                                eb_complex z[8]) {
    const float *rows[EB_LANES], *mirrors[EB_LANES];
    eb_vec re[4], im[4], mirror_re[4], mirror_im[4];
    EB_UNROLL
    for (int lane = 0; lane < EB_LANES; lane++) {
        rows[lane] = row_at(samples, rising[lane]);
        mirrors[lane] = row_at(samples, falling[-lane]);
    }
    eb_load_transposed(rows, 0, re);
    eb_load_transposed(mirrors, 0, mirror_re);
    eb_load_transposed(rows, 4, im);
    eb_load_transposed(mirrors, 4, mirror_im);
    EB_UNROLL
    for (int i = 0; i < 4; i++) {
        z[i] = complex_of(eb_add(re[i], mirror_re[i]), eb_sub(im[i], mirror_im[i]));
        z[i + 4] = complex_of(eb_add(im[i], mirror_im[i]), eb_sub(mirror_re[i], re[i]));
    }
}

EB_INLINE eb_vec squared_magnitude(eb_complex z) {
    return eb_mul_add(eb_mul(z.re, z.re), z.im, z.im);
}

/* Row k and its mirror give bins k + m * rows and (m + 1) * rows - k, for m from 0 to 3. The first
 * vector ends at k = 0; later ones overwrite what its other lanes leave. */
EB_OUTLINE void transform_rows(const eb_fft *fft, float *samples, float *power) {
    const ptrdiff_t rows = (ptrdiff_t)(fft->size / ROW);
    const float *twiddles = fft->bin_twiddles;
    const uint16_t *rising = fft->row_of + 1 - EB_LANES;
    const uint16_t *falling = fft->row_of + rows - 1 + EB_LANES;
    float *up = power - EB_LANES;
    float *down = power + rows - 1;
    do {
        eb_complex z[8];
        separate_columns(samples, rising, falling, z);
        EB_UNROLL
        for (int i = 1; i < 8; i++, twiddles += 2 * EB_LANES) {
            z[i] = times(z[i], eb_load_aligned(twiddles), eb_load_aligned(twiddles + EB_LANES));
        }
        dft8(z);
        EB_UNROLL
        for (int m = 0; m < 4; m++) {
            eb_store_aligned(up + m * rows, squared_magnitude(z[m]));
        }
        EB_UNROLL
        for (int m = 0; m < 4; m++) {
            eb_store(down + m * rows, eb_reverse(squared_magnitude(z[7 - m])));
        }
        rising += EB_LANES, falling -= EB_LANES;
        up += EB_LANES, down -= EB_LANES;
    } while (rising <= falling);
}

void eb_fft_power(const eb_fft *fft, float *samples, float *power) {
    transform_columns(fft, samples);
    transform_rows(fft, samples, power);
}
