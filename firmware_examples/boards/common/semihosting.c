/* The byte stream as the console of a debugger or emulator: far faster than a UART. */
#include "semihosting.h"
#include "bare_metal.h"

static uintptr_t console_in, console_out;

void stream_open(void) {
    console_in = call_host(SYS_OPEN, (uintptr_t) ":tt", MODE_READ, 3);
    console_out = call_host(SYS_OPEN, (uintptr_t) ":tt", MODE_WRITE, 3);
}

int board_readable(void) { return 1; }

/* Both calls return the number of bytes that they did not move. */
size_t board_read(uint8_t *to, size_t size) {
    size_t left = call_host(SYS_READ, console_in, (uintptr_t)to, size);
    return left < size ? size - left : 0;
}

void board_write(const uint8_t *from, size_t size) {
    for (size_t left = size; left != 0;) {
        size_t before = left;
        left = call_host(SYS_WRITE, console_out, (uintptr_t)(from + size - left), left);
        if (left >= before) {
            return;
        }
    }
}

void stream_close(int status) {
    for (;;) {
        call_host(SYS_EXIT_EXTENDED, APPLICATION_EXIT, (uintptr_t)status, 0);
    }
}
