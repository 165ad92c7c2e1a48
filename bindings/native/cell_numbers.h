/* Numbers as people write them, whatever the locale. */
#ifndef EB_CELL_NUMBERS_H
#define EB_CELL_NUMBERS_H

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "host_cells.h"

enum { MOST_DIGITS = 19, EXACT_DIGITS = 15, EXACT_POWER = 22, LONGEST_NUMBER = 64 };

typedef struct {
    double value;
    host_spelling spelling;
} number;

static inline bool is_digit(char c) { return (unsigned char)(c - '0') < 10; }

static inline const char *read_digits(const char *at, uint64_t *digits) {
    for (; is_digit(*at); at++) {
        *digits = *digits * 10 + (uint64_t)(*at - '0');
    }
    return at;
}

#define EACH_BYTE UINT64_C(0x0101010101010101)

/* The first in the lowest place, and each digit as its value. */
static inline uint64_t eight_bytes(const char *at) {
    uint64_t word;
    memcpy(&word, at, 8);
    word = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? word : __builtin_bswap64(word);
    return word ^ EACH_BYTE * '0';
}

/* The top bit of each such byte; past the first of them, perhaps of others too. */
static inline uint64_t non_digits(uint64_t word) {
    return (word | (word + EACH_BYTE * (128 - 10))) & EACH_BYTE * 128;
}

static inline uint32_t eight_digits(uint64_t word) {
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    return (uint32_t)(word * 10000 + (word >> 32));
}

/* As read_digits, but eight bytes at a time while that many lie before `end`: a loop over digits
 * would mispredict each number's length. */
static inline const char *read_many_digits(const char *at, const char *end, uint64_t *digits) {
    static const uint32_t powers[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    while (end - at >= 8) {
        const uint64_t word = eight_bytes(at), others = non_digits(word);
        const int count = others ? __builtin_ctzll(others) / 8 : 8;
        *digits =
            *digits * powers[count] + eight_digits(word << (32 - 4 * count) << (32 - 4 * count));
        at += count;
        if (others) {
            return at;
        }
    }
    return read_digits(at, digits);
}

/* The first digits that fit. Each one dropped raises the exponent. */
static uint64_t leading_digits(const char *at, const char *end, int64_t *exponent) {
    uint64_t digits = 0;
    for (; at < end; at++) {
        if (is_digit(*at) && digits < UINT64_C(1000000000000000000)) {
            digits = digits * 10 + (uint64_t)(*at - '0');
        } else {
            *exponent += is_digit(*at);
        }
    }
    return digits;
}

/* Correctly rounded up to 15 digits and 1e22; beyond, within one unit of the last place. */
static inline double times_ten_to(uint64_t digits, int64_t exponent) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    int64_t size = exponent < 0 ? -exponent : exponent;
    if (digits < UINT64_C(1) << 53 && size <= EXACT_POWER) {
        const double exact = (double)(int64_t)digits;
        return exponent < 0 ? exact / powers[size] : exact * powers[size];
    }
    long double value = (long double)digits;
    for (size = size < 400 ? size : 400; size > 0; size -= EXACT_POWER) {
        const long double power = powers[size < EXACT_POWER ? size : EXACT_POWER];
        value = exponent < 0 ? value / power : value * power;
    }
    return (double)value;
}

/* The commonest cells, such as 12 or -0.25, of up to eight bytes after the sign. Eight bytes before
 * `end` must be readable. Any other cell is left to read_plain, with which this agrees. */
__attribute__((always_inline)) static inline bool read_short(const char *at, const char *end,
                                                             number *found) {
    static const double divisors[2][8] = {{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7},
                                          {-1e0, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7}};
    const bool is_negative = *at == '-';
    at += is_negative;
    const size_t size = (size_t)(end - at);
    if (size - 1 >= 8) {
        return false;
    }
    uint64_t word = eight_bytes(end - 8) & UINT64_MAX << (64 - 8 * size);
    const uint64_t others = non_digits(word);
    size_t decimals = 0;
    if (others == 0) {
        found->spelling = ((size > 1) & (*at == '0')) ? HOST_CODE : HOST_WHOLE;
    } else {
        decimals = 7 - (size_t)__builtin_ctzll(others) / 8;
        const char mark = (end - decimals)[-1];
        if ((others & (others - 1)) || !(mark == '.' ? size > 1 : mark == ',' && decimals)) {
            return false;
        }
        word = (word & ~(others * 2 - 1)) | (word & ((others >> 7) - 1)) << 8;
        const bool could_group = (decimals == 3) & (size - 5 < 3) & (*at != '0');
        found->spelling = (host_spelling)(HOST_POINT + (mark == ',') +
                                          could_group * (HOST_POINT_OR_GROUP - HOST_POINT));
    }
    found->value = eight_digits(word) / divisors[is_negative][decimals];
    return true;
}

/* Such as -12.5e3, with `comma` as a second decimal mark. Returns its end, or NULL. */
__attribute__((always_inline)) static inline const char *
read_plain(const char *at, const char *limit, char comma, number *found) {
    const bool is_negative = *at == '-';
    at += is_negative | (*at == '+');
    const char *const first = at;
    uint64_t digits = 0;
    const bool is_long = is_digit(at[0]) && is_digit(at[1]);
    at = is_long ? read_many_digits(at, limit, &digits) : read_digits(at, &digits);
    const ptrdiff_t whole = at - first;
    ptrdiff_t decimals = 0;
    if (*at == '.' || (*at == comma && is_digit(at[1]))) {
        const char *const mark = at;
        at = read_many_digits(mark + 1, limit, &digits);
        decimals = at - mark - 1;
        const bool could_group =
            (decimals == 3) & (whole >= 1) & (whole <= 3) & (*first != '0') & ((*at | 32) != 'e');
        found->spelling = (host_spelling)(HOST_POINT + (*mark == ',') +
                                          could_group * (HOST_POINT_OR_GROUP - HOST_POINT));
    } else {
        const bool is_code = (whole > EXACT_DIGITS) | ((whole > 1) & (*first == '0'));
        found->spelling = is_code ? HOST_CODE : HOST_WHOLE;
    }
    if (whole + decimals == 0) {
        return NULL;
    }
    int64_t exponent = -decimals;
    if (whole + decimals > MOST_DIGITS) {
        digits = leading_digits(first, at, &exponent);
    }
    if ((*at | 32) == 'e') {
        const char *const start = at + 1 + (at[1] == '-' || at[1] == '+');
        uint64_t power = 0;
        const char *const end = read_digits(start, &power);
        if (end == start || end - start > 3) {
            return NULL;
        }
        exponent += at[1] == '-' ? -(int64_t)power : (int64_t)power;
        at = end;
    }
    /* No branch: a signal's signs cannot be predicted. */
    found->value = times_ten_to(digits, exponent) * (double)(1 - 2 * is_negative);
    return at;
}

static inline size_t prefix_length(const char *at, const char *end, const char *prefix) {
    const size_t length = strlen(prefix);
    return (size_t)(end - at) >= length && memcmp(at, prefix, length) == 0 ? length : 0;
}

/* Copies the digits before the decimal mark without what groups them. Returns the rest. */
static const char *ungroup(const char *at, const char *end, char **to, char *group) {
    static const char *const marks[] = {
        ",", ".", " ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89", "\xe2\x80\x99"};
    const char *const first = at;
    while (at < end && is_digit(*at)) {
        *(*to)++ = *at++;
    }
    if (at == first || at - first > 3 || *first == '0') {
        return at;
    }
    for (size_t i = 0; i < sizeof marks / sizeof *marks && *group == 0; i++) {
        for (size_t size; (size = prefix_length(at, end, marks[i])) != 0; at += size + 3) {
            uint64_t unused = 0;
            if (read_digits(at + size, &unused) != at + size + 3 || at + size + 3 > end) {
                break;
            }
            memcpy(*to, at + size, 3);
            *to += 3;
            *group = marks[i][0];
        }
    }
    return at;
}

/* Copies, with full-width digits and marks and a printer's minus as ASCII. Returns the end. */
static char *narrow(const char *at, const char *end, char *to) {
    for (; at < end; at++) {
        if (prefix_length(at, end, "\xe2\x88\x92")) {
            *to++ = '-';
            at += 2;
        } else if (end - at >= 3 && prefix_length(at, end, "\xef\xbc")) {
            *to++ = (char)((at[2] & 63) + ' ');
            at += 2;
        } else {
            *to++ = *at;
        }
    }
    return to;
}

/* Also with grouped thousands, or an accountant's minus. */
static bool read_number(const char *at, const char *end, number *found) {
    if (end - at < 1 || end - at > LONGEST_NUMBER) {
        return false;
    }
    char narrowed[LONGEST_NUMBER + 1] = {0}, plain[LONGEST_NUMBER + 1] = {0};
    char *to = plain, group = 0;
    end = narrow(at, end, narrowed);
    at = narrowed;
    const bool in_brackets = *at == '(' && end[-1] == ')';
    const bool is_negated = in_brackets || (end[-1] == '-' && is_digit(*at));
    const size_t sign = *at == '-' || in_brackets;
    if (sign || is_negated) {
        *to++ = '-';
    }
    at += sign;
    end -= is_negated;
    if (at >= end || !(is_digit(*at) || *at == '.' || *at == '+')) {
        return false;
    }
    memcpy(to, at, (size_t)(end - at));
    if (read_plain(plain, plain, ',', found) != to + (end - at)) {
        memset(to, 0, (size_t)(end - at));
        at = ungroup(at, end, &to, &group);
        memcpy(to, at, (size_t)(end - at));
        if (group == 0 || *to == group || read_plain(plain, plain, ',', found) != to + (end - at)) {
            return false;
        }
        if (found->spelling == HOST_WHOLE && (group == ',' || group == '.')) {
            found->spelling = group == ',' ? HOST_POINT : HOST_POINTS;
        }
    }
    if (is_negated && found->spelling == HOST_WHOLE) {
        found->spelling = HOST_NEGATED;
    }
    return true;
}

#endif
