/* Calls to a debugger or emulator (Arm semihosting). With neither attached they fault. */
#ifndef SEMIHOSTING_H
#define SEMIHOSTING_H

#include <stdint.h>

enum {
    SYS_OPEN = 0x01,
    SYS_WRITE = 0x05,
    SYS_READ = 0x06,
    SYS_SEEK = 0x0a,
    SYS_FLEN = 0x0c,
    SYS_EXIT_EXTENDED = 0x20,
    SYS_ELAPSED = 0x30
};
enum { MODE_READ = 1, MODE_WRITE = 5, APPLICATION_EXIT = 0x20026 };

static inline uintptr_t call_host_with(uintptr_t operation, void *arguments) {
#if defined(__aarch64__)
    register uintptr_t result __asm__("x0") = operation;
    register void *block __asm__("x1") = arguments;
    __asm__ volatile("hlt #0xf000" : "+r"(result) : "r"(block) : "memory");
#else
    register uintptr_t result __asm__("r0") = operation;
    register void *block __asm__("r1") = arguments;
    __asm__ volatile("bkpt #0xab" : "+r"(result) : "r"(block) : "memory");
#endif
    return result;
}

static inline uintptr_t call_host(uintptr_t operation, uintptr_t a, uintptr_t b, uintptr_t c) {
    uintptr_t arguments[3] = {a, b, c};
    return call_host_with(operation, arguments);
}

#endif
