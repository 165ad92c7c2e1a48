/* Start-up, and the byte stream as the console of a debugger or emulator (Arm semihosting). */
#include "bare_metal.h"

enum { SYS_OPEN = 0x01, SYS_WRITE = 0x05, SYS_READ = 0x06, SYS_EXIT_EXTENDED = 0x20 };
enum { MODE_READ = 1, MODE_WRITE = 5, APPLICATION_EXIT = 0x20026 };

static uintptr_t console_in, console_out;

static uintptr_t call_host(uintptr_t operation, uintptr_t a, uintptr_t b, uintptr_t c) {
    const uintptr_t arguments[3] = {a, b, c};
#if defined(__aarch64__)
    register uintptr_t result __asm__("x0") = operation;
    register const uintptr_t *block __asm__("x1") = arguments;
    __asm__ volatile("hlt #0xf000" : "+r"(result) : "r"(block) : "memory");
#else
    register uintptr_t result __asm__("r0") = operation;
    register const uintptr_t *block __asm__("r1") = arguments;
    __asm__ volatile("bkpt #0xab" : "+r"(result) : "r"(block) : "memory");
#endif
    return result;
}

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

board_region board_memory(void) {
    board_region region = {free_start, (uintptr_t)free_end - (uintptr_t)free_start};
    return region;
}

__attribute__((noreturn)) static void stop(int status) {
    for (;;) {
        call_host(SYS_EXIT_EXTENDED, APPLICATION_EXIT, (uintptr_t)status, 0);
    }
}

void board_run(void) {
    const uint32_t *from = data_load;
    for (volatile uint32_t *to = data_start; to != data_end; to++) {
        *to = *from++;
    }
    for (volatile uint32_t *to = bss_start; to != bss_end; to++) {
        *to = 0;
    }
    console_in = call_host(SYS_OPEN, (uintptr_t) ":tt", MODE_READ, 3);
    console_out = call_host(SYS_OPEN, (uintptr_t) ":tt", MODE_WRITE, 3);
    stop(main());
}

void board_fault(uint32_t cause, uint32_t address) {
    report_fault(cause, address);
    stop(1);
}
