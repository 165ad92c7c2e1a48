/* Checksummed frames over the board's byte stream. See docs/protocol.md. */
#ifndef FRAMES_H
#define FRAMES_H

#include "board.h"

typedef struct {
    uint16_t kind, sequence;
    union {
        uint8_t bytes[BOARD_PAYLOAD_BYTES + 4]; /* the checksum arrives behind the payload */
        uint32_t words[BOARD_PAYLOAD_BYTES / 4];
        float floats[BOARD_PAYLOAD_BYTES / 4];
        int16_t halves[BOARD_PAYLOAD_BYTES / 2];
    } payload;
    size_t payload_bytes;
} frame;

/* Waits for the next intact frame. Returns 0 when the host has gone. */
int frame_receive(frame *received);

/* A frame is sent as it is built, so its length is not limited. */
void frame_begin(uint16_t kind, uint16_t sequence);
void frame_add(const void *data, size_t size);
void frame_add_word(uint32_t word);
void frame_end(void);

#endif
