#include "host_sparse.h"
#include "call.h"
#include "sparse_section.h"

#include <math.h>

#define FILTER_BITS 17 /* 16 KB, which stays in the first cache */
#define PLACE_BITS 15  /* for twice EB_MAX_FEATURES */
#define FEWEST_ROWS_TO_INDEX 256

/* Most of millions of features were not kept, which one bit says. A hash table finds the others. */
typedef struct {
    uint8_t filter[(1u << FILTER_BITS) / 8];
    uint16_t places[1u << PLACE_BITS]; /* a position + 1, or 0 */
} feature_index;

EB_INLINE uint32_t hash_of(uint32_t number, int bits) {
    return number * 0x9e3779b1u >> (32 - bits);
}

/* Where a number is, or would go. */
EB_INLINE uint16_t *place_of(feature_index *index, const uint32_t *kept, uint32_t number) {
    uint32_t at = hash_of(number, PLACE_BITS);
    while (index->places[at] != 0 && kept[index->places[at] - 1] != number) {
        at = (at + 1) % (1u << PLACE_BITS);
    }
    return index->places + at;
}

static eb_error classify_indexed(const eb_model *model, host_sparse_rows rows,
                                 eb_workspace *workspace, const host_outputs *outputs) {
    size_t longest = 1;
    for (size_t row = 0; row < rows.count; row++) {
        const size_t size = (size_t)(rows.starts[row + 1] - rows.starts[row]);
        longest = size > longest ? size : longest;
    }
    feature_index *index =
        (feature_index *)calloc(sizeof *index + longest * (sizeof(uint32_t) + sizeof(float)), 1);
    if (index == NULL) {
        return EB_ERROR_MEMORY;
    }
    uint32_t *found = (uint32_t *)(void *)(index + 1);
    float *values = (float *)(void *)(found + longest);
    const uint32_t *kept = eb_sparse_numbers((const eb_sparse *)model->front_end);
    for (uint32_t i = 0; i + 1 < model->feature_count; i++) {
        const uint32_t bit = hash_of(kept[i], FILTER_BITS);
        index->filter[bit / 8] |= (uint8_t)(1u << bit % 8);
        *place_of(index, kept, kept[i]) = (uint16_t)(i + 1);
    }
    for (size_t row = 0; row < rows.count; row++) {
        size_t count = 0;
        for (int64_t i = rows.starts[row], end = rows.starts[row + 1]; i < end; i++) {
            const uint32_t bit = hash_of(rows.numbers[i], FILTER_BITS);
            found[count] = rows.numbers[i];
            values[count] = rows.values[i];
            count += index->filter[bit / 8] >> bit % 8 & 1;
        }
        for (size_t i = 0; i < count; i++) {
            const uint32_t place = *place_of(index, kept, found[i]);
            found[i] = (place != 0 ? place : model->feature_count) - 1;
        }
        eb_result result;
        eb_classify_kept(model, workspace, found, values, count, &result);
        record(model, workspace, &result, outputs, row);
    }
    free(index);
    return EB_SUCCESS;
}

int host_classify_sparse(const eb_model *model, host_sparse_rows rows, host_outputs outputs) {
    call_memory memory;
    if (!eb_is_sparse(model) || !acquire(&memory, model)) {
        return eb_is_sparse(model) ? EB_ERROR_MEMORY : EB_ERROR_NO_FRONT_END;
    }
    const int is_many = rows.count >= FEWEST_ROWS_TO_INDEX;
    const eb_error error =
        is_many ? classify_indexed(model, rows, &memory.workspace, &outputs) : EB_SUCCESS;
    for (size_t row = 0; !is_many && row < rows.count; row++) {
        const int64_t first = rows.starts[row];
        eb_result result;
        eb_classify_sparse(model, &memory.workspace, rows.numbers + first, rows.values + first,
                           (size_t)(rows.starts[row + 1] - first), &result);
        record(model, &memory.workspace, &result, &outputs, row);
    }
    free(memory.heap);
    return error;
}

/* ---- Counting ---- */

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

/* ---- svmlight ---- */

#define MOST_EXACT_DIGITS 19
#define ROUNDS_TO_INFINITY 0x1.ffffffp127

EB_INLINE int is_digit(char letter) { return (unsigned)(letter - '0') < 10; }

EB_INLINE int is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

EB_INLINE int ends_line(char letter) { return letter == '\n' || letter == '#'; }

/* Returns where the digits end. Too many of them give UINT64_MAX. */
EB_INLINE const char *read_whole(const char *at, uint64_t *number) {
    const char *first = at;
    uint64_t sum = 0;
    for (; is_digit(*at); at++) {
        sum = 10 * sum + (uint64_t)(*at - '0');
    }
    *number = at - first > MOST_EXACT_DIGITS ? UINT64_MAX : sum;
    return at;
}

/* Unlike strtod, the same in any locale, and exact enough for a float. NULL if it is no number. */
EB_INLINE const char *read_decimal(const char *at, double *number) {
    const int is_negative = *at == '-';
    at += is_negative || *at == '+';
    const char *first = at, *point = NULL;
    double digits = 0, exponent = 0;
    for (; is_digit(*at) || (*at == '.' && point == NULL); at++) {
        if (*at == '.') {
            point = at;
        } else if (digits < 1e18) {
            digits = 10 * digits + (*at - '0');
            exponent -= point != NULL;
        } else {
            exponent += point == NULL;
        }
    }
    if (at - first == (point != NULL)) {
        return NULL;
    }
    if ((*at | 0x20) == 'e') {
        const int is_down = at[1] == '-';
        uint64_t power = 0;
        first = at + 1 + (is_down || at[1] == '+');
        if ((at = read_whole(first, &power)) == first) {
            return NULL;
        }
        exponent += is_down ? -(double)power : (double)power;
    }
    if (exponent != 0 && digits != 0) {
        digits = exponent < 0 ? digits / pow(10, -exponent) : digits * pow(10, exponent);
    }
    *number = is_negative ? -digits : digits;
    return (is_blank(*at) || ends_line(*at)) && digits < ROUNDS_TO_INFINITY ? at : NULL;
}

EB_INLINE const char *past_blanks(const char *at) {
    while (is_blank(*at)) {
        at++;
    }
    return at;
}

size_t host_read_svmlight(const char *text, size_t length, host_sparse_rows *rows, double *labels) {
    int64_t entries = 0;
    rows->count = 0;
    rows->starts[0] = 0;
    for (const char *at = text, *end = text + length; at != end; at++) {
        at = past_blanks(at);
        if (!ends_line(*at)) {
            const char *next = read_decimal(at, labels + rows->count);
            if (next == NULL) {
                labels[rows->count] = NAN;
            }
            for (at = past_blanks(next != NULL ? next : at); !ends_line(*at);
                 at = past_blanks(next)) {
                uint64_t number = 0;
                double value = 0;
                const int is_query = at[0] == 'q' && at[1] == 'i' && at[2] == 'd';
                next = is_query ? at + 3 : read_whole(at, &number);
                if (next == at || *next != ':' || number >= UINT32_MAX ||
                    (next = read_decimal(next + 1, &value)) == NULL) {
                    return (size_t)(at - text);
                }
                rows->numbers[entries] = (uint32_t)number;
                rows->values[entries] = (float)value;
                entries += !is_query;
            }
            rows->starts[++rows->count] = entries;
        }
        at = *at == '\n' ? at : (const char *)memchr(at, '\n', (size_t)(end - at));
    }
    return length;
}
