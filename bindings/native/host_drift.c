#include "host_drift.h"
#include "edgebayes/counters.h"

void host_counters_init(const eb_model *model, char *counters, size_t size) {
    eb_counters_init(model, counters, size);
}

int host_count_answers(char *counters, const eb_model *model, const host_answer *answers,
                       const float *rows, const uint32_t *terms, size_t count) {
    eb_error error = EB_SUCCESS;
    for (size_t i = 0; i < count && error == EB_SUCCESS; i++) {
        const eb_result result = {.class_index = answers[i].class_index,
                                  .probability = answers[i].probability,
                                  .status = answers[i].status,
                                  .reason = answers[i].reason};
        error = eb_count((eb_counters *)(void *)counters, model,
                         rows != NULL ? rows + i * model->feature_count : NULL, &result);
        if (terms != NULL) {
            eb_count_terms((eb_counters *)(void *)counters, terms[2 * i], terms[2 * i + 1]);
        }
    }
    return error;
}
