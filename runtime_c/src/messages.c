/* Words for the codes. Firmware that prints none links this file away. */
#include "edgebayes.h"

const char *eb_error_text(int error) {
    switch (error) {
    case EB_SUCCESS:
        return "no error";
    case EB_ERROR_NOT_A_MODEL:
        return "not an edgebayes model";
    case EB_ERROR_TRUNCATED:
        return "the model is cut off";
    case EB_ERROR_CHECKSUM:
        return "the model is corrupt: its checksum does not match";
    case EB_ERROR_VERSION:
        return "the model's format is newer than this runtime";
    case EB_ERROR_MALFORMED:
        return "the model is malformed";
    case EB_ERROR_UNKNOWN_SECTION:
        return "the model needs a section that this runtime lacks";
    case EB_ERROR_ALIGNMENT:
        return "the model is not aligned to 16 bytes in memory";
    case EB_ERROR_MEMORY:
        return "too little memory for this model";
    case EB_ERROR_COUNT:
        return "the number of values is not the model's";
    case EB_ERROR_NO_FRONT_END:
        return "the model does not take this kind of input";
    case EB_ERROR_NOT_READY:
        return "no window is complete";
    case EB_ERROR_NO_MODEL:
        return "no model is open, or it changed since the stream was prepared";
    default:
        return "unknown error";
    }
}

const char *eb_status_name(int status) {
    static const char *const names[] = {"ok", "unfamiliar", "bad_input"};
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "";
}

const char *eb_reason_name(int reason) {
    static const char *const names[] = {"none",        "out_of_range",      "poor_fit",
                                        "all_missing", "not_finite",        "flat",
                                        "clipped",     "too_short",         "no_speed",
                                        "too_fast",    "speed_unconfirmed", "unexplained_lines",
                                        "new_speed",   "unknown_words",     "too_long"};
    return (size_t)reason < sizeof names / sizeof *names ? names[reason] : "";
}
