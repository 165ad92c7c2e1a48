/* Assembles a blob, opens it, and drives whatever model that gives.
 *
 *   s  a section: its tag and its bytes       p  a patch to the assembled blob
 *   v  floats, which go before made-up ones   r  u16 rpm
 *   t  a text */
#include "format.h"
#include "pieces.h"

#include <math.h>

#define MOST_SECTIONS 24
#define MOST_FLOATS 4700 /* two windows of an order model at 64 samples a turn */
#define MOST_ROWS 4

static uint8_t assembled[1 << 17];

static size_t assemble(span script) {
    span sections[MOST_SECTIONS], piece;
    uint16_t count = 0;
    for (int kind = 0; count < MOST_SECTIONS && (kind = next_piece(&script, &piece)) >= 0;) {
        sections[count] = piece;
        count += kind == 's';
    }
    size_t end = sizeof(eb_header) + count * sizeof(eb_directory_entry);
    for (size_t i = 0; i < count; i++) {
        const uint32_t tag = take_number(sections + i, 4);
        const eb_directory_entry entry = {tag, eb_round_up((uint32_t)end, EB_ALIGNMENT),
                                          (uint32_t)sections[i].size};
        memcpy(assembled + sizeof(eb_header) + i * sizeof entry, &entry, sizeof entry);
        memset(assembled + end, 0, entry.offset - end);
        memcpy(assembled + entry.offset, sections[i].bytes, entry.length);
        end = entry.offset + entry.length;
    }
    const eb_header header = {EB_MAGIC, 0, (uint32_t)end, EB_FORMAT_VERSION, count};
    memcpy(assembled, &header, sizeof header);
    return end;
}

/* A shaft of 64 samples a turn, and noise that swells at a fault's order. */
static const float *made_up_floats(void) {
    static float floats[MOST_FLOATS];
    for (uint32_t i = floats[0] != 0 ? MOST_FLOATS : 0, noise = 1; i < MOST_FLOATS; i++) {
        const float angle = 6.2831853f * (float)i / 64;
        noise = noise * 1664525u + 1013904223u;
        floats[i] = ((float)(noise >> 8) / (1 << 23) - 1) * expf(sinf(3.55f * angle)) + sinf(angle);
    }
    return floats;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static float floats[MOST_FLOATS];
    span script = {data, size < sizeof assembled / 2 ? size : 0}, piece;
    model_input input = {.values = floats, .count = MOST_FLOATS, .rpm = 1800};
    const size_t length = assemble(script);
    memcpy(floats, made_up_floats(), sizeof floats);
    for (int kind = 0; (kind = next_piece(&script, &piece)) >= 0;) {
        if (kind == 'p') {
            apply_patch(assembled, length, piece);
        } else if (kind == 'v') {
            memcpy(floats, piece.bytes, piece.size < sizeof floats ? piece.size : sizeof floats);
        } else if (kind == 't') {
            input.text = (eb_text){(const char *)piece.bytes, piece.size};
        } else if (kind == 'r') {
            input.rpm = (float)take_number(&piece, 2);
        }
    }
    eb_header header;
    memcpy(&header, assembled, sizeof header);
    repair_checksum(assembled,
                    header.length >= 8 && header.length < length ? header.length : length);

    void *blob = exact_copy((span){assembled, length});
    eb_model model;
    if (eb_model_open(&model, blob, length) == EB_SUCCESS) {
        const size_t enough = model.sample_rate == 0 ? model.feature_count
                              : model.window != 0    ? model.window * model.axes
                                                     : MOST_FLOATS;
        input.count = MOST_ROWS * enough < MOST_FLOATS ? MOST_ROWS * enough + 1 : MOST_FLOATS;
        drive_model(&model, &input);
    }
    free(blob);
    return 0;
}
