#include "host_totals.h"
#include "compiler.h"

#include <math.h>

#define AHEAD 32 /* entries, by which memory is asked for before it is needed */

/* A feature's classes lie side by side, so that the slot can be fetched before the class is known.
 */
EB_INLINE size_t first_slot(const host_totals *totals, uint32_t number) {
    const uint64_t golden = 0x9e3779b97f4a7c15u, mixed = number * golden;
    return (size_t)((mixed ^ mixed >> 32) * golden >> (64 - totals->bits));
}

EB_INLINE void add_to_slot(host_totals *totals, uint32_t number, uint32_t class_index,
                           double amount) {
    const size_t mask = ((size_t)1 << totals->bits) - 1, step = 2 * (size_t)class_index + 1;
    size_t at = (first_slot(totals, number) + class_index) & mask;
    host_total *slots = totals->slots;
    for (size_t tries = 0; slots[at].amount != 0 &&
                           (slots[at].number != number || slots[at].class_index != class_index);) {
        at = (at + step * ++tries) &
             mask; /* an odd multiple of triangular numbers meets every slot */
    }
    totals->room -= slots[at].amount == 0 && amount != 0;
    slots[at].number = number;
    slots[at].class_index = class_index;
    slots[at].amount += amount;
}

size_t host_add_totals(host_totals *totals, host_sparse_rows rows, const int32_t *classes,
                       const double *weights, float threshold) {
    const size_t low_numbers = totals->low_numbers, class_count = totals->class_count;
    const int64_t last = rows.starts[rows.count] - 1;
    double *low = totals->low;
    for (size_t row = 0; row < rows.count; row++) {
        const double weight = weights != NULL ? weights[row] : 1.0;
        if ((size_t)(rows.starts[row + 1] - rows.starts[row]) > totals->room) {
            return row;
        }
        for (int64_t i = rows.starts[row], end = rows.starts[row + 1]; i < end; i++) {
            const uint32_t number = rows.numbers[i];
            const uint32_t later = rows.numbers[i + AHEAD < last ? i + AHEAD : last];
            __builtin_prefetch(later < low_numbers
                                   ? (void *)(low + later * class_count)
                                   : (void *)(totals->slots + first_slot(totals, later)),
                               1);
            const float value = fabsf(rows.values[i]) <= FLT_MAX ? rows.values[i] : 0.0f;
            const double amount = weight * (isnan(threshold) ? value : (float)(value > threshold));
            if (number < low_numbers) {
                low[number * class_count + (size_t)classes[row]] += amount;
            } else {
                add_to_slot(totals, number, (uint32_t)classes[row], amount);
            }
        }
    }
    return rows.count;
}
