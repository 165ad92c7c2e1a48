/* The store and the protocol as a shared library, whose flash and line are Python callbacks. */
#include "edgebayes_protocol.h"

#include <stdlib.h>

typedef struct {
    eb_device device; /* first, so that a board is one too */
    eb_device_config config;
    eb_flash flash;
} board;

typedef struct {
    int (*erase)(void *, uint32_t);
    int (*write)(void *, uint32_t, const uint32_t *);
    void (*send)(void *, const uint8_t *, size_t);
    void (*report)(void *, const eb_result *);
    int (*is_trusted)(void *, const uint8_t *, size_t, const uint8_t *, size_t);
} callbacks;

enum { SLOT, BLOCK, PAYLOAD, MEMORY, RATE, AXES, SLOTS };

board *board_new(const uint8_t *flash, const callbacks *calls, const uint32_t *sizes) {
    board *made = calloc(1, sizeof *made);
    made->flash = (eb_flash){flash,        sizes[SLOT], sizes[BLOCK],           calls->erase,
                             calls->write, NULL,        (uint16_t)sizes[SLOTS], sizes[SLOTS] > 2};
    made->config = (eb_device_config){
        .board_name = "host",
        .flash = &made->flash,
        .memory = malloc(sizes[MEMORY]),
        .memory_bytes = sizes[MEMORY],
        .frame = malloc(sizes[PAYLOAD] + EB_FRAME_OVERHEAD),
        .frame_bytes = sizes[PAYLOAD] + EB_FRAME_OVERHEAD,
        .send = calls->send,
        .sensor = {sizes[RATE], sizes[AXES], 1.0f / 32768},
        .report = calls->report,
        .is_trusted = calls->is_trusted,
    };
    return made;
}

int board_restart(board *self) { return eb_device_init(&self->device, &self->config); }

int board_rpm(board *self) {
    const float rpm = eb_stream_reading(eb_device_stream(&self->device), EB_READING_RPM);
    return rpm > 0 ? (int)rpm : 0;
}

void board_free(board *self) {
    free(self->config.memory);
    free(self->config.frame);
    free(self);
}
