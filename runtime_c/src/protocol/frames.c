#include "frames.h"

enum { END = EB_FRAME_END, ESCAPE = 0xdb, ESCAPED_END = 0xdc, ESCAPED_ESCAPE = 0xdd };

#define CHECKSUM_RESIDUE 0x2144df1cu /* the CRC-32 of any bytes followed by their own */

static eb_frame_state judge_frame(const eb_device_config *config, size_t length, eb_frame *frame) {
    const uint8_t *bytes = (const uint8_t *)config->frame;
    if (length < EB_FRAME_OVERHEAD || length > config->frame_bytes ||
        eb_crc32(0, bytes, length) != CHECKSUM_RESIDUE) {
        return EB_FRAME_DAMAGED;
    }
    frame->kind = bytes[0];
    frame->argument = bytes[1];
    frame->sequence = (uint16_t)(bytes[2] | bytes[3] << 8);
    frame->payload = config->frame + 1;
    frame->payload_bytes = length - EB_FRAME_OVERHEAD;
    frame->checksum = 0;
    for (size_t i = length - sizeof frame->checksum; i < length; i++) {
        frame->checksum = frame->checksum << 8 | bytes[i];
    }
    return EB_FRAME_INTACT;
}

eb_frame_state eb_frame_take(eb_device *device, const uint8_t **bytes, const uint8_t *end,
                             eb_frame *frame) {
    uint8_t *to = (uint8_t *)device->config->frame;
    const size_t room = device->config->frame_bytes;
    const uint8_t *at = *bytes;
    size_t length = device->frame_length; /* stops at room + 1 */
    int escaped = device->is_escaped;
    for (; at != end && *at != END; at++) {
        const uint8_t byte = *at;
        if (byte != ESCAPE && length < room) {
            to[length] = !escaped ? byte : (uint8_t)(byte == ESCAPED_END ? END : ESCAPE);
        }
        length += byte != ESCAPE && length <= room;
        escaped = byte == ESCAPE;
    }
    const int ended = at != end;
    *bytes = at + ended;
    device->frame_length = ended ? 0 : (uint32_t)length;
    device->is_escaped = !ended && escaped;
    return ended && length != 0 ? judge_frame(device->config, length, frame) : EB_FRAME_UNFINISHED;
}

static void send_raw(const eb_device *device, const uint8_t *bytes, size_t size) {
    if (size != 0) {
        device->config->send(device->config->context, bytes, size);
    }
}

static void send_end(const eb_device *device) {
    const uint8_t end = END;
    send_raw(device, &end, 1);
}

void eb_frame_begin(eb_device *device, uint8_t kind, uint8_t argument, uint16_t sequence) {
    send_end(device);
    device->sent_checksum = 0;
    eb_frame_add_word(device, kind | (uint32_t)argument << 8 | (uint32_t)sequence << 16);
}

void eb_frame_add(eb_device *device, const void *data, size_t size) {
    const uint8_t *bytes = (const uint8_t *)data;
    size_t plain_from = 0;
    device->sent_checksum = eb_crc32(device->sent_checksum, data, size);
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == END || bytes[i] == ESCAPE) {
            const uint8_t pair[2] = {ESCAPE,
                                     (uint8_t)(bytes[i] == END ? ESCAPED_END : ESCAPED_ESCAPE)};
            send_raw(device, bytes + plain_from, i - plain_from);
            send_raw(device, pair, sizeof pair);
            plain_from = i + 1;
        }
    }
    send_raw(device, bytes + plain_from, size - plain_from);
}

void eb_frame_add_word(eb_device *device, uint32_t word) {
    eb_frame_add(device, &word, sizeof word);
}

void eb_frame_end(eb_device *device) {
    eb_frame_add_word(device, device->sent_checksum);
    send_end(device);
}
