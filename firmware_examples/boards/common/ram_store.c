/* Keeps the blob in RAM, for boards that have plenty. */
#include "board.h"
#include "edgebayes.h"

#if defined(__arm__)
#define STORE_BYTES (1u << 20)
#else
#define STORE_BYTES (16u << 20)
#endif

static uint32_t store[STORE_BYTES / 4] __attribute__((aligned(EB_ALIGNMENT)));

board_region board_store(void) {
    board_region region = {(uint8_t *)store, sizeof store};
    return region;
}

void board_store_write(size_t offset, const uint32_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        store[offset / 4 + i] = words[i];
    }
}
