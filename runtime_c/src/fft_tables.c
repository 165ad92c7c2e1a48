/* The window and twiddle tables, from a sine of our own so that they are the same everywhere. */
#include "fft.h"
#include "vector/vector.h"

/* sin(2 pi phase / period), for a period that is a power of two. Taylor series on one octant. */
EB_OUTLINE float sine(uint32_t phase, uint32_t period) {
    static const float odd[] = {1.0f / 362880, -1.0f / 5040, 1.0f / 120, -1.0f / 6, 1.0f};
    static const float even[] = {1.0f / 40320, -1.0f / 720, 1.0f / 24, -1.0f / 2, 1.0f};
    const uint32_t half = period / 2, quarter = period / 4;
    const float sign = phase & half ? -1.0f : 1.0f;
    phase &= half - 1;
    phase = phase > quarter ? half - phase : phase;
    const int near_peak = phase > quarter / 2;
    const float *series = near_peak ? even : odd;
    float turns = (float)(near_peak ? quarter - phase : phase) / (float)period;
    float angle = eb_product(turns, 6.2831855f);
    float square = eb_product(angle, angle);
    float sum = series[0];
    for (int i = 1; i < 5; i++) {
        sum = eb_product(sum, square) + series[i];
    }
    return eb_product(near_peak ? sum : eb_product(sum, angle), sign);
}

/* exp(-2 pi i phase / period), with the imaginary part `spacing` floats after the real one. */
static void store_twiddle(float *to, size_t spacing, uint32_t phase, uint32_t period) {
    to[0] = sine(phase + period / 4, period);
    to[spacing] = sine(0 - phase, period);
}

/* Where the in-place passes leave a frequency: its digits reversed. */
static uint32_t row_holding(uint32_t frequency, uint32_t rows) {
    uint32_t row = 0;
    for (uint32_t digit_bits = eb_fft_first_radix(rows) / 4 + 1; rows > 1; digit_bits = 2) {
        rows >>= digit_bits;
        row += (frequency & ((1u << digit_bits) - 1)) * rows;
        frequency >>= digit_bits;
    }
    return row;
}

static size_t bin_twiddle_floats(uint32_t rows) {
    return (size_t)EB_BIN_TWIDDLE_VECTORS * (rows / 2 + 4);
}

size_t eb_fft_bytes(uint32_t size) {
    uint32_t rows = size / 8;
    size_t floats = size / 2 + bin_twiddle_floats(rows) + EB_ROW_TWIDDLE_FLOATS * rows / 4;
    return sizeof(float) * floats + sizeof(uint16_t) * (rows + 8);
}

EB_COLD void eb_fft_init(eb_fft *fft, uint32_t size, uint8_t *memory) {
    const uint32_t rows = size / 8;
    float *hann = (float *)(void *)memory;
    float *bin_twiddles = hann + size / 2;
    float *row_twiddles = bin_twiddles + bin_twiddle_floats(rows);
    uint16_t *row_of = (uint16_t *)(void *)(row_twiddles + EB_ROW_TWIDDLE_FLOATS * rows / 4);
    fft->size = size;
    fft->hann = hann;
    fft->bin_twiddles = bin_twiddles;
    fft->row_twiddles = row_twiddles;
    fft->row_of = row_of + EB_ROW_OF_MARGIN;

    for (uint32_t i = 0; i < size / 2; i++) {
        float root = sine(i, 2 * size);
        hann[i] = root * root;
    }
    for (uint32_t i = 0; i < rows / 2 + EB_LANES; i++) {
        float *lane = bin_twiddles + (i - i % EB_LANES) * EB_BIN_TWIDDLE_VECTORS + i % EB_LANES;
        for (uint32_t power = 1; power < 8; power++, lane += 2 * EB_LANES) {
            store_twiddle(lane, EB_LANES, power * (i + 1 - EB_LANES), size);
        }
    }
    for (uint32_t i = 0; i < rows / 4; i++) {
        for (uint32_t power = 1; power < 4; power++, row_twiddles += 2) {
            store_twiddle(row_twiddles, 1, power * i, rows);
        }
    }
    for (uint32_t i = 0; i <= rows + 2 * EB_ROW_OF_MARGIN; i++) {
        row_of[i] = (uint16_t)(8 * sizeof(float) * row_holding(i - EB_ROW_OF_MARGIN, rows));
    }
}
