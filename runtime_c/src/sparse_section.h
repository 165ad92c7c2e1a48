/* The SPRS section: which features a model has kept. */
#ifndef EB_SPARSE_SECTION_H
#define EB_SPARSE_SECTION_H

#include "format.h"

#define EB_TAG_SPRS EB_TAG('S', 'P', 'R', 'S')

/* Followed by the rising numbers of all features but the last. */
typedef struct {
    uint32_t width;
    uint32_t has_threshold;
    uint32_t threshold; /* the bits of a finite float that is not negative */
} eb_sparse;

EB_INLINE const uint32_t *eb_sparse_numbers(const eb_sparse *sparse) {
    return (const uint32_t *)(const void *)(sparse + 1);
}

int eb_sparse_is_sound(const eb_model *model, eb_section section);

/* eb_classify_sparse for a caller that has found each feature's position, which is feature_count -
 * 1 for one that was not kept. */
eb_error eb_classify_kept(const eb_model *model, eb_workspace *workspace, const uint32_t *positions,
                          const float *values, size_t count, eb_result *result);

#endif
