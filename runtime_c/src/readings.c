/* What a stream measures and remembers besides the class. */
#include "baseline.h"
#include "life.h"
#include "orders.h"
#include "stream_queue.h"

float eb_stream_reading(const eb_stream *stream, eb_reading reading) {
    /* By kind and reading, how far before the end of the features it lies; 0 if it is not there. */
    static const uint8_t from_end[3][EB_READING_LIFE_HIGH + 1] = {
        {EB_ORDER_FEATURES - EB_ORDER_RPM, EB_ORDER_FEATURES - EB_ORDER_CONFIRMED,
         EB_ORDER_FEATURES - EB_ORDER_VELOCITY, 0, 0, 0, 0},
        {EB_BASELINE_FEATURES - EB_BASELINE_RPM, 0, 0, EB_BASELINE_FEATURES - EB_BASELINE_ANOMALY,
         0, 0, 0},
        {EB_LIFE_FEATURES - EB_LIFE_RPM, 0, 0, 0, 3, 2, 1}};
    const uint32_t kind = stream->kind - EB_ORDER_STREAM;
    if (kind >= 3 || (uint32_t)reading > EB_READING_LIFE_HIGH || from_end[kind][reading] == 0 ||
        stream->model->checksum != stream->checksum) {
        return eb_float_of(EB_NAN_BITS);
    }
    return stream->features[stream->model->feature_count - from_end[kind][reading]];
}

void eb_stream_set_age(eb_stream *stream, float seconds) {
    if (stream->kind == EB_LIFE_STREAM) {
        ((eb_history *)stream->state)->age_seconds = seconds;
    }
}

void *eb_stream_history(eb_stream *stream, size_t *bytes) {
    const int has_one =
        stream->kind == EB_LIFE_STREAM && stream->model->checksum == stream->checksum;
    *bytes = has_one ? eb_history_bytes(stream->model) : 0;
    return has_one ? stream->state : NULL;
}
