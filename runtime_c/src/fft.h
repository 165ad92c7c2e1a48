/* The power spectrum of a real signal whose length is a power of two, 64 or more. */
#ifndef EB_FFT_H
#define EB_FFT_H

#include "compiler.h"
#include "edgebayes.h"

#define EB_POWER_MARGIN 4u /* floats on either side of the spectrum that the FFT may overwrite */
#define EB_POWER_GAIN 4.0f /* the spectrum is this times the squared magnitude of the DFT */

/* The size of the tables. A multiple of EB_ALIGNMENT, and the same on every core. */
size_t eb_fft_bytes(uint32_t size);

/* Computes the tables into aligned memory. fft->hann is the first half of a periodic window. */
void eb_fft_init(eb_fft *fft, uint32_t size, uint8_t *memory);

/* Writes bins 1 to size / 2 from power[0] on, and destroys the samples. Both are aligned. */
void eb_fft_power(const eb_fft *fft, float *samples, float *power);

/* The signal is transformed as size / 8 rows of 8. The first pass over them takes the odd bit. */
EB_INLINE uint32_t eb_fft_first_radix(uint32_t rows) { return rows & 0x55555555u ? 4 : 8; }

/* fft->row_of[k] is the byte offset of the row where those passes leave frequency k. */
#define EB_ROW_TWIDDLE_FLOATS 6u
#define EB_BIN_TWIDDLE_VECTORS 14u
#define EB_ROW_OF_MARGIN 3

#endif
