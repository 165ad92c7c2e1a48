#include "host_svmlight.h"
#include "compiler.h"

#include <math.h>
#include <string.h>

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
