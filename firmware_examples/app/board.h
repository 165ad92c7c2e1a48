/* What the application needs of a board. A port implements this and nothing else. */
#ifndef BOARD_H
#define BOARD_H

#include "edgebayes_store.h"

/* The longest payload that the board accepts; it keeps one in RAM. */
#if defined(__thumb__) && !defined(__thumb2__)
#define BOARD_PAYLOAD_BYTES 324
#else
#define BOARD_PAYLOAD_BYTES 16388
#endif

typedef struct {
    uint8_t *start;
    size_t size;
} board_region;

extern const char board_name[];

/* The slots for models. */
extern const eb_flash board_flash;

/* Sleeps until a byte arrives, and takes what there is. Returns 0 when the host has gone. */
size_t board_read(uint8_t *to, size_t size);
void board_write(const uint8_t *from, size_t size);

/* Whether board_read would return at once. Asked only on a board with a sensor. */
int board_readable(void);

/* RAM for the model's workspace and stream. */
board_region board_memory(void);

/* Ticks of the board's finest counter between the two calls; 0 if it has none. */
void board_count_start(void);
uint32_t board_count_stop(void);

/* The most stack that the caller's callees used between the two calls. */
void board_stack_mark(void);
uint32_t board_stack_used(void);

/* Called by the board: the application, and its report of an exception. */
int main(void);
void report_fault(uint32_t cause, uint32_t address);

#endif
