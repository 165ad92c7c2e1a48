/* Models of sparse features, which go by the numbers that they had in the training data. */
#ifndef EDGEBAYES_SPARSE_H
#define EDGEBAYES_SPARSE_H

#include "model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Nonzero if the model takes the calls below; with any other they give EB_ERROR_NO_FRONT_END. */
int eb_is_sparse(const eb_model *model);

/* Classifies a row in which feature numbers[i] has values[i], and all others are 0. Give each
 * number once. Those that the model has not kept are passed over. `values` may be NULL if all are
 * 1. With the numbers rising, the bits are those that eb_classify gives for eb_sparse_row. */
eb_error eb_classify_sparse(const eb_model *model, eb_workspace *workspace, const uint32_t *numbers,
                            const float *values, size_t count, eb_result *result);

/* Writes that input as the row of exactly feature_count values that eb_explain takes. */
eb_error eb_sparse_row(const eb_model *model, const uint32_t *numbers, const float *values,
                       size_t count, float *row, size_t row_count);

/* The number of the feature at a position in that row. The last position, which always holds 1,
 * has none, and gives UINT32_MAX as any other does. */
uint32_t eb_sparse_number(const eb_model *model, int32_t feature);

#ifdef __cplusplus
}
#endif

#endif
