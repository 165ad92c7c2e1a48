/* Classifies and explains texts with sound models.
 *
 *   m  u8 model       t  a text       l  u8 repeats, and a text to make that much longer */
#include "pieces.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static eb_model models[256];
    span script = {data, size}, piece;
    if (next_piece(&script, &piece) != 'm') {
        return 0;
    }
    const uint32_t number = take_number(&piece, 1);
    const span blob = stored_model(number);
    eb_model *model = models + number;
    if ((model->class_count == 0 && eb_model_open(model, blob.bytes, blob.size) != EB_SUCCESS) ||
        model->text_count == 0) {
        return 0;
    }
    float *row = calloc(model->feature_count, sizeof *row);
    for (int kind = 0; (kind = next_piece(&script, &piece)) >= 0;) {
        const size_t times = kind == 'l' ? take_number(&piece, 1) : 1;
        char *text = malloc(times * piece.size);
        for (size_t i = 0; i < times; i++) {
            memcpy(text + i * piece.size, piece.bytes, piece.size);
        }
        const model_input input = {row, model->feature_count, .text = {text, times * piece.size}};
        drive_model(model, &input);
        free(text);
        script.size *= kind != 'l'; /* one long text is enough */
    }
    free(row);
    return 0;
}
