/* A Linux process, on standard input and output. */
#include "board.h"

#include <unistd.h>

const char board_name[] = "linux-arm64";

static uint32_t memory[(4u << 20) / 4];

int board_readable(void) { return 1; }

size_t board_read(uint8_t *to, size_t size) {
    ssize_t count = read(STDIN_FILENO, to, size);
    return count > 0 ? (size_t)count : 0;
}

void board_write(const uint8_t *from, size_t size) {
    for (ssize_t count = 0; size > 0 && count >= 0; size -= (size_t)count, from += count) {
        count = write(STDOUT_FILENO, from, size);
    }
}

board_region board_memory(void) {
    board_region region = {(uint8_t *)memory, sizeof memory};
    return region;
}

/* A process has no instruction counter. The host finds these two by name in QEMU's trace. */
void board_count_start(void) {}

uint32_t board_count_stop(void) { return 0; }
