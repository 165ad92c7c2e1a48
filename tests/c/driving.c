#include "driving.h"

#include "edgebayes_monitor.h"

typedef struct {
    const eb_model *model;
    eb_workspace workspace;
    eb_result result;
    eb_counters *counters;
    FILE *scores;
    eb_text texts[EB_MAX_TEXTS];
} model_run;

static void check_answer(const model_run *run, const float *features) {
    const eb_model *model = run->model;
    const eb_result *result = &run->result;
    float *probabilities = malloc(sizeof(float) * model->class_count);
    MUST(eb_probabilities(model, &run->workspace, probabilities, model->class_count) == 0);
    MUST(strcmp(result->label, eb_class_name(model, result->class_index)) == 0);
    MUST((result->status == EB_BAD_INPUT) == (result->class_index < 0));
    MUST(result->probability >= 0.0f && result->probability <= 1.0f);
    for (uint32_t i = 0; i < model->class_count; i++) {
        MUST(probabilities[i] >= 0.0f && probabilities[i] <= 1.0f);
    }
    for (uint32_t i = 0; run->scores != NULL && i < model->column_count; i++) {
        fprintf(run->scores, "%d ", (int)eb_scores(&run->workspace)[i]);
    }
    MUST(eb_count(run->counters, model, features, result) == EB_SUCCESS);
    free(probabilities);
}

static void explain_text(model_run *run, size_t which, const eb_explanation *whole) {
    const eb_text text = run->texts[which];
    const size_t capacity = 64;
    eb_text_term *terms = malloc(sizeof *terms * capacity);
    const int32_t count =
        eb_explain_text(run->model, &run->workspace, which, text, whole, terms, capacity);
    MUST(count >= 0);
    for (size_t i = 0; i < (size_t)count && i < capacity; i++) {
        MUST(terms[i].start <= terms[i].end && terms[i].end <= text.length);
    }
    free(terms);
}

/* Also looks every name up again. */
static void explain(model_run *run, const float *row) {
    const eb_model *model = run->model;
    const size_t count = model->input_count + model->text_count, width = model->feature_count;
    eb_term *terms = malloc(sizeof *terms * count);
    eb_explanation whole;
    if (model->text_count == 0) {
        MUST(eb_explain(model, &run->workspace, row, width, &whole, terms, count) == EB_SUCCESS);
    } else {
        MUST(eb_explain_mixed(model, &run->workspace, row, width, run->texts, model->text_count,
                              &whole, terms, count) == EB_SUCCESS);
    }
    for (size_t i = 0; i < model->text_count; i++) {
        explain_text(run, i, &whole);
    }
    for (size_t i = 0; i < count; i++) {
        const int32_t feature = terms[i].feature;
        const char *name = eb_feature_name(model, feature);
        const char *category = eb_category_name(model, feature, 0);
        MUST(*name == 0 || eb_feature_index(model, name, strlen(name)) >= 0);
        MUST(*category == 0 || eb_category_code(model, feature, category, strlen(category)) == 0);
    }
    free(terms);
}

static void classify_texts(model_run *run, const float *row) {
    const eb_model *model = run->model;
    if (model->text_count == 1) {
        MUST(eb_classify_text(model, &run->workspace, run->texts->bytes, run->texts->length,
                              &run->result) == EB_SUCCESS);
    }
    MUST(eb_classify_mixed(model, &run->workspace, row, model->feature_count, run->texts,
                           model->text_count, &run->result) == EB_SUCCESS);
    const eb_term_counts terms = eb_terms_read(model, &run->workspace);
    MUST(terms.known <= terms.total);
    eb_count_terms(run->counters, terms.known, terms.total);
}

/* Gives the row's values to the features that were kept, and one to a feature that was not. */
static void classify_sparse(model_run *run, float *row) {
    const eb_model *model = run->model;
    const size_t width = model->feature_count;
    uint32_t *numbers = malloc(sizeof *numbers * width);
    float *values = memcpy(malloc(sizeof *values * width), row, sizeof *values * width);
    for (size_t i = 0; i < width; i++) {
        numbers[i] = eb_sparse_number(model, (int32_t)i);
    }
    MUST(eb_classify_sparse(model, &run->workspace, numbers, values, width, &run->result) == 0);
    MUST(eb_sparse_row(model, numbers, values, width, row, width) == EB_SUCCESS);
    free(numbers), free(values);
}

static void drive_rows(model_run *run, const model_input *input) {
    const size_t width = run->model->feature_count;
    float *row = malloc(sizeof(float) * width);
    for (size_t at = 0; at + width <= input->count; at += width) {
        memcpy(row, input->values + at, sizeof(float) * width);
        if (run->model->text_count != 0) {
            classify_texts(run, row);
        } else if (eb_is_sparse(run->model)) {
            classify_sparse(run, row);
        } else {
            MUST(eb_classify(run->model, &run->workspace, row, width, &run->result) == EB_SUCCESS);
        }
        check_answer(run, row);
        explain(run, row);
    }
    free(row);
}

static void check_window(model_run *run, const eb_stream *stream, eb_monitor *monitor, float rpm) {
    const eb_drive drive = {rpm, 1};
    eb_verdict verdict;
    check_answer(run, eb_stream_features(stream));
    eb_monitor_judge(monitor, stream, &run->result, drive, &verdict);
    for (int reading = EB_READING_RPM; reading <= EB_READING_LIFE_HIGH; reading++) {
        eb_stream_reading(stream, (eb_reading)reading);
    }
    explain(run, eb_stream_features(stream));
}

static void drive_stream(model_run *run, const model_input *input) {
    static const eb_monitor_config defaults;
    static eb_monitor monitor;
    const eb_model *model = run->model;
    const size_t bytes = eb_stream_bytes(model, 2), instants = input->count / model->axes;
    char *memory = malloc(bytes + 1);
    eb_stream stream;
    MUST(eb_stream_init(&stream, model, memory + 1, bytes) == EB_SUCCESS);
    eb_monitor_init(&monitor, &defaults);
    eb_stream_set_speed(&stream, input->rpm);
    for (size_t at = 0; at < instants;) {
        const float *samples = input->values + at * model->axes;
        const size_t taken = eb_stream_push(&stream, samples, instants - at);
        MUST(taken != 0);
        eb_monitor_listen(&monitor, samples, taken, model->axes);
        at += taken;
        while (eb_stream_process(&stream, &run->workspace, &run->result) == EB_SUCCESS) {
            check_window(run, &stream, &monitor, input->rpm);
        }
    }
    run->scores = NULL;
    while (eb_stream_flush(&stream, &run->workspace, &run->result) == EB_SUCCESS) {
        check_window(run, &stream, &monitor, input->rpm);
    }
    free(memory);
}

void drive_model(const eb_model *model, const model_input *input) {
    model_run run = {.model = model, .scores = input->scores};
    for (size_t i = 0; i < EB_MAX_TEXTS && i < input->text.length; i++) {
        run.texts[i] = (eb_text){input->text.bytes + i, input->text.length - i};
    }
    char *memory = malloc(model->workspace_bytes + 1);
    eb_workspace_init(&run.workspace, memory + 1, model->workspace_bytes);
    const size_t counter_bytes = eb_counters_bytes(model, EB_MAX_FEATURES);
    run.counters = eb_counters_init(model, malloc(counter_bytes), counter_bytes);
    run.counters->recent = UINT16_MAX - 2; /* so that they are halved */
    (model->sample_rate != 0 ? drive_stream : drive_rows)(&run, input);
    free(memory), free(run.counters);
}
