/* Loops over samples that only the host needs. */
#ifndef EB_HOST_SIGNAL_H
#define EB_HOST_SIGNAL_H

#include "host_rows.h"

/* Pushes float samples, or int16 ones if scale is not 0, and answers each window that they
 * complete. `ends` gets the instants taken by the end of each. Returns the number of windows, or
 * an eb_error. */
ptrdiff_t host_classify_samples(eb_stream *stream, const char *samples, size_t instants,
                                float scale, host_outputs outputs, int64_t *ends);

/* The eb_reason why these interleaved samples are unusable, or an eb_error. */
int host_signal_fault(const float *samples, uint32_t instants, uint32_t axes);

/* Answers an unfinished window. Returns 1, 0 if there is none, or an eb_error. */
int host_flush(eb_stream *stream, host_outputs outputs);

#endif
