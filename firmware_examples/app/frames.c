#include "frames.h"
#include "edgebayes.h"

enum { END = 0xc0, ESCAPE = 0xdb, ESCAPED_END = 0xdc, ESCAPED_ESCAPE = 0xdd };

#define HEADER_BYTES 4u
#define CHECKSUM_BYTES 4u
#define CHECKSUM_RESIDUE 0x2144df1cu /* the CRC-32 of any bytes followed by their own */
#define BUFFER_BYTES (BOARD_PAYLOAD_BYTES / 4)

static uint8_t incoming[BUFFER_BYTES];
static size_t incoming_at, incoming_end;
static uint8_t outgoing[BUFFER_BYTES];
static size_t outgoing_end;
static uint32_t outgoing_checksum;

/* Reads up to the next END. Returns the length, which is `room` + 1 if that was too little, or -1
 * when the host has gone. */
static ptrdiff_t read_piece(uint8_t *to, size_t room) {
    size_t length = 0;
    for (int escaped = 0;;) {
        if (incoming_at == incoming_end) {
            incoming_at = 0;
            incoming_end = board_read(incoming, sizeof incoming);
            if (incoming_end == 0) {
                return -1;
            }
        }
        uint8_t byte = incoming[incoming_at++];
        if (byte == END) {
            return (ptrdiff_t)length;
        }
        if (byte != ESCAPE && length < room) {
            to[length] = !escaped ? byte : byte == ESCAPED_END ? END : ESCAPE;
        }
        length += byte != ESCAPE && length <= room;
        escaped = byte == ESCAPE;
    }
}

int frame_receive(frame *received) {
    const size_t room = HEADER_BYTES + BOARD_PAYLOAD_BYTES + CHECKSUM_BYTES;
    for (;;) {
        ptrdiff_t length = read_piece((uint8_t *)received, room);
        if (length < 0) {
            return 0;
        }
        if ((size_t)length >= HEADER_BYTES + CHECKSUM_BYTES && (size_t)length <= room &&
            eb_crc32(0, received, (size_t)length) == CHECKSUM_RESIDUE) {
            received->payload_bytes = (size_t)length - HEADER_BYTES - CHECKSUM_BYTES;
            return 1;
        }
    }
}

static void flush(void) {
    board_write(outgoing, outgoing_end);
    outgoing_end = 0;
}

static void put(uint8_t byte) {
    if (outgoing_end == sizeof outgoing) {
        flush();
    }
    outgoing[outgoing_end++] = byte;
}

void frame_begin(uint16_t kind, uint16_t sequence) {
    put(END);
    outgoing_checksum = 0;
    frame_add_word(kind | (uint32_t)sequence << 16);
}

void frame_add(const void *data, size_t size) {
    const uint8_t *bytes = (const uint8_t *)data;
    outgoing_checksum = eb_crc32(outgoing_checksum, data, size);
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == END || bytes[i] == ESCAPE) {
            put(ESCAPE);
            put(bytes[i] == END ? ESCAPED_END : ESCAPED_ESCAPE);
        } else {
            put(bytes[i]);
        }
    }
}

void frame_add_word(uint32_t word) { frame_add(&word, sizeof word); }

void frame_end(void) {
    frame_add_word(outgoing_checksum);
    put(END);
    flush();
}
