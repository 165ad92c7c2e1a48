/* Makes each public call on a board, with ordinary and with awkward input. For each it writes the
 * call's name, the counter's ticks and the stack used. */
#include "board.h"
#include "model.h"

#define BLOCK 32u
#define PIECE 256u
#define SCALES 5

static eb_model model;
static eb_workspace workspace;
static eb_stream stream;
static eb_store store;
static eb_result result;
static uint32_t noise = 1;
static const float scales[SCALES] = {1e-4f, 1e-44f, 1e-25f, 1e25f, 1.0f};

static void write_cost(const char *name, size_t name_bytes, uint32_t ticks, uint32_t stack_bytes) {
    const uint32_t cost[3] = {(uint32_t)name_bytes, ticks, stack_bytes};
    board_write((const uint8_t *)cost, sizeof cost);
    board_write((const uint8_t *)name, name_bytes);
}

#define MEASURE(name, call)                                                                        \
    do {                                                                                           \
        board_stack_mark();                                                                        \
        board_count_start();                                                                       \
        call;                                                                                      \
        const uint32_t ticks = board_count_stop();                                                 \
        write_cost(name, sizeof name - 1, ticks, board_stack_used());                              \
    } while (0)

static int16_t next_noise(void) {
    noise = noise * 1664525u + 1013904223u;
    return (int16_t)(noise >> 16);
}

static void measure_signal(float *probabilities, uint8_t *memory) {
    MEASURE("eb_stream_init", eb_stream_init(&stream, &model, memory, eb_stream_bytes(&model, 1)));
    MEASURE("eb_stream_set_speed", eb_stream_set_speed(&stream, 1800.0f));
    for (int answers = 0, blocks = 0; answers < 2 * SCALES; blocks++) {
        static union {
            float floats[BLOCK * MODEL_AXES];
            int16_t integers[BLOCK * MODEL_AXES];
        } block;
        const float scale = scales[answers % SCALES];
        for (size_t i = 0; i < BLOCK * MODEL_AXES; i++) {
            if (blocks % 2) {
                block.integers[i] = next_noise();
            } else {
                block.floats[i] = (float)next_noise() * scale;
            }
        }
        if (blocks % 2) {
            MEASURE("eb_stream_push_s16",
                    eb_stream_push_s16(&stream, block.integers, BLOCK, scale));
        } else {
            MEASURE("eb_stream_push", eb_stream_push(&stream, block.floats, BLOCK));
        }
        for (eb_error error = EB_SUCCESS; error == EB_SUCCESS;) {
            MEASURE("eb_stream_process", error = eb_stream_process(&stream, &workspace, &result));
            if (error == EB_SUCCESS) {
                MEASURE("eb_probabilities",
                        eb_probabilities(&model, &workspace, probabilities, model.class_count));
                answers++;
            }
        }
    }
    MEASURE("eb_stream_lost", eb_stream_lost(&stream));
}

/* Forty bytes of words of any letters. */
static void measure_texts(const float *row) {
    char bytes[40];
    eb_text texts[EB_MAX_TEXTS];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (char)(next_noise() % 5 == 0 ? ' ' : 'a' + (uint16_t)next_noise() % 26);
    }
    for (size_t i = 0; i < model.text_count; i++) {
        texts[i].bytes = bytes, texts[i].length = sizeof bytes;
    }
    MEASURE("eb_classify_mixed", eb_classify_mixed(&model, &workspace, row, model.feature_count,
                                                   texts, model.text_count, &result));
}

static void measure_rows(float *probabilities, float *row) {
    for (uint32_t number = 0; number < 20 * SCALES; number++) {
        for (uint32_t i = 0; i < model.feature_count; i++) {
            const int is_missing = (uint16_t)next_noise() % 16 < number % 4;
            row[i] = is_missing ? __builtin_nanf("") : next_noise() * scales[number % SCALES];
        }
        if (model.text_count != 0) {
            measure_texts(row);
        } else {
            MEASURE("eb_classify",
                    eb_classify(&model, &workspace, row, model.feature_count, &result));
        }
        MEASURE("eb_probabilities",
                eb_probabilities(&model, &workspace, probabilities, model.class_count));
    }
}

static int measure_store(void) {
    int error = 0;
    eb_store_init(&store, &board_flash, NULL, NULL, &model);
    for (int update = 0; update < 2; update++) {
        MEASURE("eb_store_begin", error |= eb_store_begin(&store, sizeof model_blob));
        for (size_t at = 0; at < sizeof model_blob; at += PIECE) {
            const size_t size = sizeof model_blob - at < PIECE ? sizeof model_blob - at : PIECE;
            MEASURE("eb_store_write", error |= eb_store_write(&store, model_blob + at, size));
        }
        MEASURE("eb_store_activate", error |= eb_store_activate(&store, &model));
    }
    MEASURE("eb_store_init", error |= eb_store_init(&store, &board_flash, NULL, NULL, &model));
    MEASURE("eb_store_roll_back", error |= eb_store_roll_back(&store, &model));
    return error;
}

void report_fault(uint32_t cause, uint32_t address) { (void)cause, (void)address; }

int main(void) {
    const board_region memory = board_memory();
    MEASURE("", (void)0);
    MEASURE("eb_model_open", eb_model_open(&model, model_blob, sizeof model_blob));
    float *probabilities = (float *)(void *)memory.start;
    uint8_t *scratch = (uint8_t *)(probabilities + model.class_count);
    uint8_t *inputs = scratch + (model.workspace_bytes + 3) / 4 * 4;
    const size_t input_bytes = eb_stream_bytes(&model, 1) + !MODEL_AXES * 4 * model.feature_count;
    if (inputs + input_bytes > memory.start + memory.size) {
        return 1;
    }
    eb_workspace_init(&workspace, scratch, model.workspace_bytes);
    if (model.sample_rate != 0) {
        measure_signal(probabilities, inputs);
    }
    measure_rows(probabilities, (float *)(void *)inputs);
    return measure_store() != 0;
}
