/* Checksummed frames over a stream of bytes. See docs/protocol.md. */
#ifndef EB_FRAMES_H
#define EB_FRAMES_H

#include "edgebayes_protocol.h"

#define EB_FRAME_END 0xc0

enum { EB_DONE = 0x80, EB_RESULT, EB_FAULT, EB_DAMAGED, EB_SENSED };

typedef struct {
    uint8_t kind, argument;
    uint16_t sequence;
    uint32_t checksum;
    uint32_t *payload;
    size_t payload_bytes;
} eb_frame;

typedef enum { EB_FRAME_UNFINISHED, EB_FRAME_INTACT, EB_FRAME_DAMAGED } eb_frame_state;

/* Takes bytes up to the end of a frame, and moves `bytes` past them. */
eb_frame_state eb_frame_take(eb_device *device, const uint8_t **bytes, const uint8_t *end,
                             eb_frame *frame);

/* A frame is sent as it is built, so its length is not limited. */
void eb_frame_begin(eb_device *device, uint8_t kind, uint8_t argument, uint16_t sequence);
void eb_frame_add(eb_device *device, const void *data, size_t size);
void eb_frame_add_word(eb_device *device, uint32_t word);
void eb_frame_end(eb_device *device);

#endif
