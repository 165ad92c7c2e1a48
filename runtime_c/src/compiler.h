/* What the runtime asks of the compiler, and what it refuses. */
#ifndef EB_COMPILER_H
#define EB_COMPILER_H

#include <float.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) ||           \
    defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__)
#error "edgebayes gives the same bits on every core only without fast-math: add -fno-fast-math"
#endif
#if FLT_EVAL_METHOD == 1 || FLT_EVAL_METHOD == 2
#error "edgebayes needs float arithmetic in float precision: on x86, add -msse2 -mfpmath=sse"
#endif
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "edgebayes reads its blob in place, which needs a little-endian core"
#endif

#if defined(__GNUC__)
#if defined(__OPTIMIZE__)
#define EB_INLINE static inline __attribute__((always_inline, unused))
#else /* at -O0 each inlined copy keeps its own locals: 10 KB of stack for the FFT */
#define EB_INLINE static inline __attribute__((unused))
#endif
#define EB_OUTLINE static __attribute__((noinline))
#define EB_COLD __attribute__((cold)) /* runs once per model: compiled for size */
#define EB_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* GCC misplaces this on a loop that opens another loop's body: give that one a function. */
#define EB_UNROLL _Pragma("GCC unroll 16")
#define EB_KEEP_POINTER(pointer) __asm__("" : "+r"(pointer))
#define EB_KEEP_ORDER() __asm__ volatile("" : : : "memory") /* or early loads spill registers */
#define EB_KEEP_BRANCH() __asm__ volatile("") /* where a jump is cheaper than doing both sides */
#define EB_MAY_ALIAS __attribute__((may_alias))
#if defined(__clang__) && defined(__ARM_ARCH_6M__) /* there Clang would call a library for these   \
                                                    */
EB_INLINE uint32_t eb_fenced(uint32_t value) {
    __asm__ volatile("dmb" : : : "memory");
    return value;
}
#define EB_LOAD_ACQUIRE(counter) eb_fenced(*(volatile uint32_t *)&(counter))
#define EB_STORE_RELEASE(counter, value) (*(volatile uint32_t *)&(counter) = eb_fenced(value))
#else
#define EB_LOAD_ACQUIRE(counter) __atomic_load_n(&(counter), __ATOMIC_ACQUIRE)
#define EB_STORE_RELEASE(counter, value) __atomic_store_n(&(counter), value, __ATOMIC_RELEASE)
#endif
#else
#pragma STDC FP_CONTRACT OFF
#define EB_INLINE static inline
#define EB_OUTLINE static
#define EB_COLD
#define EB_UNLIKELY(condition) (condition)
#define EB_UNROLL
#define EB_KEEP_POINTER(pointer) (void)(pointer)
#define EB_KEEP_ORDER() (void)0
#define EB_KEEP_BRANCH() (void)0
#define EB_MAY_ALIAS
#define EB_LOAD_ACQUIRE(counter) (*(volatile uint32_t *)&(counter))
#define EB_STORE_RELEASE(counter, value) (*(volatile uint32_t *)&(counter) = (value))
#endif

/* Hides where a product came from, so that no compiler flag can fuse it into the next sum. */
#if !defined(__GNUC__) || (defined(__arm__) && !defined(__ARM_FP))
#define EB_KEEP_UNFUSED(product) (void)(product)
#elif defined(__aarch64__) && __GNUC__ >= 12
/* This overrides the command line too, and lets GCC schedule for an in-order core. The second
 * option restores what -ffreestanding implied: no calls to memset. */
#pragma GCC optimize("fp-contract=off", "no-tree-loop-distribute-patterns")
#define EB_KEEP_UNFUSED(product) (void)(product)
#elif defined(__aarch64__)
#define EB_KEEP_UNFUSED(product) __asm__("" : "+w"(product))
#elif defined(__arm__)
#define EB_KEEP_UNFUSED(product) __asm__("" : "+t"(product))
#elif defined(__SSE2__)
#define EB_KEEP_UNFUSED(product) __asm__("" : "+x"(product))
#else
#define EB_KEEP_UNFUSED(product) __asm__("" : "+g"(product))
#endif

#if defined(__thumb__) && !defined(__thumb2__)
#define EB_HAS_FEW_REGISTERS 1
#else
#define EB_HAS_FEW_REGISTERS 0
#endif

#if !defined(EB_NO_FPU) && defined(__arm__) && !defined(__ARM_FP)
#define EB_NO_FPU 1
#endif

#endif
