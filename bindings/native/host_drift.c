#include "host_drift.h"
#include "edgebayes/counters.h"

void host_counters_init(const eb_model *model, char *counters, size_t size) {
    eb_counters_init(model, counters, size);
}

int host_count_answers(char *counters, const eb_model *model, const host_answer *answers,
                       const float *rows, size_t count) {
    eb_error error = EB_SUCCESS;
    for (size_t i = 0; i < count && error == EB_SUCCESS; i++) {
        const eb_result result = {.class_index = answers[i].class_index,
                                  .probability = answers[i].probability,
                                  .status = answers[i].status,
                                  .reason = answers[i].reason};
        error = eb_count((eb_counters *)(void *)counters, model,
                         rows != NULL ? rows + i * model->feature_count : NULL, &result);
    }
    return error;
}
