/* The runtime's counters over a batch. They go as plain memory, which NumPy reads. */
#ifndef EB_HOST_DRIFT_H
#define EB_HOST_DRIFT_H

#include "host_rows.h"

void host_counters_init(const eb_model *model, char *counters, size_t size);

/* `rows` are contiguous. They and `terms`, each text's known and all, may be NULL. Returns an
 * eb_error. */
int host_count_answers(char *counters, const eb_model *model, const host_answer *answers,
                       const float *rows, const uint32_t *terms, size_t count);

#endif
