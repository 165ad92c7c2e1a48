/* A whole device, on flash that takes one write per unit between erases.
 *
 *   d  first: u8 slots, u16 payload, u16 memory, u16 sensor rate, u8 axes, u8 built-in model
 *   f  a request: kind, argument and payload   a  the last frame again
 *   b  bytes on the line, as they are          u  u8 model and a patch: uploads that
 *   s  u32 lost, then the sensor's samples     r  a restart
 *   x  u8: that flash operation from now fails z  a patch to the flash, while the power is off */
#include "edgebayes_protocol.h"
#include "pieces.h"
#include "protocol/commands.h"

#define SLOT_BYTES 8192
#define BLOCK_BYTES 1024
#define FLASH_BYTES (3 * SLOT_BYTES + 2 * BLOCK_BYTES)
#define LONGEST_FRAME 2048
#define CHECKSUM_RESIDUE 0x2144df1cu

enum { END = 0xc0, ESCAPE = 0xdb, ESCAPED_END = 0xdc, ESCAPED_ESCAPE = 0xdd };

typedef struct {
    eb_device device;
    eb_device_config config;
    eb_flash flash;
    uint8_t *nor, is_erased[FLASH_BYTES / EB_FLASH_UNIT];
    uint32_t failing_in, has_failed;
    uint8_t line[2 * LONGEST_FRAME + 2];
    size_t line_bytes;
    uint16_t sequence;
    uint32_t reply_checksum, reply_bytes, is_escaped;
} board;

static int fails(board *self) {
    const int now = self->failing_in != 0 && --self->failing_in == 0;
    self->has_failed |= now;
    return now;
}

static int erase_block(void *context, uint32_t offset) {
    board *self = context;
    MUST(offset % BLOCK_BYTES == 0 && offset < FLASH_BYTES);
    if (fails(self)) {
        return 1;
    }
    memset(self->nor + offset, 0xff, BLOCK_BYTES);
    memset(self->is_erased + offset / EB_FLASH_UNIT, 1, BLOCK_BYTES / EB_FLASH_UNIT);
    return 0;
}

/* A failure here claims success. */
static int write_unit(void *context, uint32_t offset, const uint32_t *words) {
    board *self = context;
    MUST(offset % EB_FLASH_UNIT == 0 && offset < FLASH_BYTES);
    MUST(self->is_erased[offset / EB_FLASH_UNIT]);
    self->is_erased[offset / EB_FLASH_UNIT] = 0;
    memcpy(self->nor + offset, words, fails(self) ? EB_FLASH_UNIT / 2 : EB_FLASH_UNIT);
    return 0;
}

static void check_reply(void *context, const uint8_t *bytes, size_t size) {
    board *self = context;
    for (size_t i = 0; i < size; i++) {
        const uint8_t byte = !self->is_escaped ? bytes[i] : bytes[i] == ESCAPED_END ? END : ESCAPE;
        if (bytes[i] == END) {
            MUST(self->reply_bytes == 0 || self->reply_checksum == CHECKSUM_RESIDUE);
            self->reply_checksum = self->reply_bytes = 0;
        } else if (bytes[i] != ESCAPE) {
            self->reply_checksum = eb_crc32(self->reply_checksum, &byte, 1);
            self->reply_bytes++;
        }
        self->is_escaped = bytes[i] == ESCAPE;
    }
}

static void check_report(void *context, const eb_result *result) {
    const board *self = context;
    MUST(strcmp(result->label, eb_class_name(&self->device.model, result->class_index)) == 0);
}

static void request(board *self, uint8_t kind, uint8_t argument, span payload) {
    uint8_t frame[LONGEST_FRAME] = {kind, argument};
    const size_t room = sizeof frame - EB_FRAME_OVERHEAD;
    const size_t size = 4 + (payload.size < room ? payload.size : room);
    self->sequence++;
    memcpy(frame + 2, &self->sequence, 2);
    memcpy(frame + 4, payload.bytes, size - 4);
    const uint32_t checksum = eb_crc32(0, frame, size);
    memcpy(frame + size, &checksum, 4);
    uint8_t *to = self->line;
    *to++ = END;
    for (const uint8_t *at = frame; at != frame + size + 4; at++) {
        if (*at == END || *at == ESCAPE) {
            *to++ = ESCAPE;
        }
        *to++ = *at == END ? ESCAPED_END : *at == ESCAPE ? ESCAPED_ESCAPE : *at;
    }
    *to++ = END;
    self->line_bytes = (size_t)(to - self->line);
    eb_device_receive(&self->device, self->line, self->line_bytes);
}

static void upload(board *self, span piece) {
    const span model = stored_model(take_number(&piece, 1));
    const uint32_t size = (uint32_t)model.size, step = (uint32_t)self->config.frame_bytes - 12;
    uint8_t *blob = exact_copy(model), payload[LONGEST_FRAME];
    if (size != 0) {
        apply_patch(blob, size, piece);
        repair_checksum(blob, size);
    }
    request(self, EB_BEGIN, 0, (span){(const uint8_t *)&size, 4});
    for (uint32_t at = 0; at < size; at += step) {
        const size_t count = size - at < step ? size - at : step;
        memcpy(payload, &at, 4);
        memcpy(payload + 4, blob + at, count);
        request(self, EB_UPLOAD, 0, (span){payload, 4 + count});
    }
    free(blob);
}

/* Unless its flash has failed, a device wakes with the model that it had. */
static void restart(board *self) {
    const eb_slot *before = eb_store_active(&self->device.store);
    const int error = eb_device_init(&self->device, &self->config);
    MUST(error == 0 || error == EB_ERROR_NO_MODEL);
    MUST(self->has_failed || eb_store_active(&self->device.store) == before);
}

static void sense(board *self, span piece) {
    const uint32_t lost = take_number(&piece, 4);
    int16_t *samples = exact_copy(piece);
    eb_device_sense(&self->device, samples, piece.size / 2 / self->config.sensor.axes, lost);
    free(samples);
}

static void power_up(board *self, span piece) {
    eb_device_config *config = &self->config;
    self->nor = calloc(1, FLASH_BYTES);
    self->flash = (eb_flash){self->nor,
                             SLOT_BYTES,
                             BLOCK_BYTES,
                             erase_block,
                             write_unit,
                             self,
                             2 + take_number(&piece, 1) % 2,
                             1};
    *config = (eb_device_config){.board_name = "fuzz",
                                 .flash = &self->flash,
                                 .send = check_reply,
                                 .report = check_report,
                                 .context = self};
    config->frame_bytes = EB_MIN_FRAME_BYTES + take_number(&piece, 2) % 1024;
    config->frame = malloc(config->frame_bytes);
    config->memory_bytes = take_number(&piece, 2) * 2;
    config->memory = malloc(config->memory_bytes);
    config->sensor.rate = take_number(&piece, 2);
    config->sensor.axes = 1 + take_number(&piece, 1) % EB_MAX_AXES;
    config->sensor.scale = 1.0f / 4096;
    const span built_in = stored_model(take_number(&piece, 1));
    config->built_in_blob = built_in.bytes, config->built_in_bytes = built_in.size;
    restart(self);
}

static void play(board *self, int kind, span piece) {
    if (kind == 'f') {
        const uint32_t head = take_number(&piece, 2);
        request(self, (uint8_t)head, (uint8_t)(head >> 8), piece);
    } else if (kind == 'a') {
        eb_device_receive(&self->device, self->line, self->line_bytes);
    } else if (kind == 'b') {
        eb_device_receive(&self->device, piece.bytes, piece.size);
    } else if (kind == 'u') {
        upload(self, piece);
    } else if (kind == 's') {
        sense(self, piece);
    } else if (kind == 'x') {
        self->failing_in = take_number(&piece, 1);
    } else if (kind == 'z') {
        self->has_failed = 1;
        apply_patch(self->nor, FLASH_BYTES, piece);
        restart(self);
    } else if (kind == 'r') {
        restart(self);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    span script = {data, size}, piece;
    if (next_piece(&script, &piece) != 'd') {
        return 0;
    }
    board *self = calloc(1, sizeof *self);
    power_up(self, piece);
    for (int kind = 0; (kind = next_piece(&script, &piece)) >= 0;) {
        play(self, kind, piece);
    }
    free(self->config.memory), free(self->config.frame), free(self->nor), free(self);
    return 0;
}
