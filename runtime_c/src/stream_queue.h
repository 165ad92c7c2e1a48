/* What every front end uses of a stream: its queue of slots, and the way to an answer. */
#ifndef EB_STREAM_QUEUE_H
#define EB_STREAM_QUEUE_H

#include "score.h"

/* A stream's kind is one of these, or for plain bands their window: one comparison with the
 * model then clears the commonest case. */
enum { EB_UNPREPARED_STREAM = 1, EB_ORDER_STREAM, EB_BASELINE_STREAM, EB_LIFE_STREAM };

EB_INLINE float *eb_slot_at(const eb_stream *stream, uint32_t slot) {
    return stream->slots + (size_t)slot * stream->axes * stream->slot_instants;
}

EB_INLINE uint32_t eb_next_slot(const eb_stream *stream, uint32_t slot) {
    return slot + 1 == stream->slot_count ? 0 : slot + 1;
}

EB_INLINE int eb_slot_is_ready(eb_stream *stream) {
    return EB_LOAD_ACQUIRE(stream->windows_pushed) != stream->windows_processed;
}

EB_INLINE void eb_release_slot(eb_stream *stream) {
    stream->read_slot = eb_next_slot(stream, stream->read_slot);
    EB_STORE_RELEASE(stream->windows_processed, stream->windows_processed + 1);
}

/* Scores the features. A faulty window has none, which leaves the priors in the workspace. */
static inline eb_error eb_answer(eb_stream *stream, eb_reason fault, eb_workspace *workspace,
                                 eb_result *result) {
    const eb_model *model = stream->model;
    for (uint32_t i = 0; fault != EB_REASON_NONE && i < model->feature_count; i++) {
        stream->features[i] = eb_float_of(EB_NAN_BITS);
    }
    eb_error error = eb_classify(model, workspace, stream->features, model->feature_count, result);
    if (fault != EB_REASON_NONE) {
        result->reason = (uint8_t)fault;
    }
    return error;
}

#endif
