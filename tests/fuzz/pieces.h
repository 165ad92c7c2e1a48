/* A fuzzer's input is a script: pieces with a mark between them. The first byte of a piece says
 * what it is. Lengths and checksums are added here, so that a mutant gets past them. */
#ifndef PIECES_H
#define PIECES_H

#include "../c/driving.h"

#define PIECE_MARK "\xfe|\xfe"

typedef struct {
    const uint8_t *bytes;
    size_t size;
} span;

/* Cuts the next piece off the script. Returns its kind, or -1 at the end. */
static inline int next_piece(span *script, span *piece) {
    const size_t mark = sizeof PIECE_MARK - 1;
    if (script->size == 0) {
        return -1;
    }
    const uint8_t *start = script->bytes, *end = start + script->size;
    const uint8_t *found = memmem(start + 1, script->size - 1, PIECE_MARK, mark);
    *piece = (span){start + 1, (size_t)((found != NULL ? found : end) - start - 1)};
    *script = found != NULL ? (span){found + mark, (size_t)(end - found) - mark} : (span){end, 0};
    return *start;
}

/* Cuts a little-endian number off the piece; missing bytes are zero. */
static inline uint32_t take_number(span *piece, size_t bytes) {
    uint32_t number = 0;
    bytes = bytes < piece->size ? bytes : piece->size;
    memcpy(&number, piece->bytes, bytes);
    piece->bytes += bytes, piece->size -= bytes;
    return number;
}

/* On the heap and no larger than needed, so that ASan sees a read beyond it. */
static inline void *exact_copy(span piece) {
    void *copy = NULL;
    MUST(posix_memalign(&copy, EB_ALIGNMENT, piece.size) == 0);
    return memcpy(copy, piece.bytes, piece.size);
}

/* A u16 offset, and the bytes to put there. */
static inline void apply_patch(uint8_t *bytes, size_t size, span patch) {
    const size_t at = take_number(&patch, 2) % size;
    memcpy(bytes + at, patch.bytes, patch.size < size - at ? patch.size : size - at);
}

/* For a blob, and for the gateway's records: the second word covers all behind it. */
static inline void repair_checksum(uint8_t *bytes, size_t size) {
    const uint32_t checksum = eb_crc32(0, bytes + 8, size - 8);
    memcpy(bytes + 4, &checksum, sizeof checksum);
}

/* One of the models that fuzzing.py wrote to the working folder, or an empty span. */
static inline span stored_model(unsigned number) {
    static span models[256];
    span *model = models + number % 256;
    if (model->bytes == NULL) {
        static uint8_t bytes[1 << 16];
        char name[16];
        snprintf(name, sizeof name, "%u.ebb", number % 256);
        FILE *file = fopen(name, "rb");
        model->size = file != NULL ? fread(bytes, 1, sizeof bytes, file) : 0;
        model->bytes = exact_copy((span){bytes, model->size});
        MUST(file == NULL || fclose(file) == 0);
    }
    return *model;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
