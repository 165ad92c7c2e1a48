/* Inputs whose size varies: a row with texts, or a sparse row. See docs/protocol.md. */
#ifndef EB_PACKED_H
#define EB_PACKED_H

#include "classifier.h"

static inline int eb_takes_packed(const eb_model *model) {
    return model->text_count != 0 || eb_is_sparse(model);
}

/* For an aligned eb_text per text, just before the row: a small core's stack has no room. */
static inline size_t eb_text_list_bytes(const eb_model *model) {
    return model->text_count != 0 ? EB_ALIGNMENT * ((size_t)model->text_count + 1) : 0;
}

/* Where the first text starts: behind the row, and a length for each. */
size_t eb_packed_head_bytes(const eb_model *model);

/* Classifies the device->packed_bytes at eb_classifier_row. `is_cut` says that more were sent. */
eb_error eb_classify_packed(eb_device *device, int is_cut);

/* Takes what comes outside frames as lines of text, if the model is for such, and moves `bytes` to
 * the next one that belongs to a frame. */
void eb_take_lines(eb_device *device, const uint8_t **bytes, const uint8_t *end);

#endif
