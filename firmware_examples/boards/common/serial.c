/* The byte stream over the board's UART, which it polls. */
#include "bare_metal.h"

void stream_open(void) { uart_start(); }

int board_readable(void) { return uart_has_byte(); }

size_t board_read(uint8_t *to, size_t size) {
    while (!uart_has_byte()) {
        uart_sleep();
    }
    size_t count = 0;
    while (count < size && uart_has_byte()) {
        to[count++] = uart_get();
    }
    return count;
}

void board_write(const uint8_t *from, size_t size) {
    for (size_t i = 0; i < size; i++) {
        uart_put(from[i]);
    }
}

/* Nobody will come to press reset. */
void stream_close(int status) {
    (void)status;
    board_restart();
}
