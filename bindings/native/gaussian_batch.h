/* Gaussian scores of many rows at once. The runtime's vectors run along one row, which leaves most
 * of a desktop's unused; here each lane is a row. The operations and their order are those of
 * runtime_c/src/gaussian.c, so the bits are the same. */
#ifndef EB_HOST_GAUSSIAN_BATCH_H
#define EB_HOST_GAUSSIAN_BATCH_H

#include "edgebayes.h"

#define BATCH_ROWS 32

/* Whether the model is one Gaussian block over all its features. */
int is_plain_gaussian(const eb_model *model);

/* The floats of scratch that score_gaussian_batch needs. */
size_t gaussian_batch_floats(const eb_model *model);

/* Fills scores[column][row] and the first best column of each row; or -1 where a row may have a
 * missing value, and must go through the runtime. */
void score_gaussian_batch(const eb_model *model, const float *const rows[BATCH_ROWS],
                          float *scratch, int32_t (*scores)[BATCH_ROWS], int32_t best[BATCH_ROWS]);

#endif
