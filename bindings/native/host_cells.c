#include "host_cells.h"
#include "cell_numbers.h"

enum { BLANK = 1, ENDS_CELL = 2, ENDS_ROW = 4, SHORT_CELL = 12, LONGEST_MARKER = 4 };

typedef struct {
    const char *end;
    bool is_last;
    const host_dialect *dialect;
    uint8_t roles[256];
} splitter;

typedef struct {
    const char *end, *next; /* next: its separator, its line's end or the text's */
    number content;
} cell;

static inline bool has_role(const splitter *with, const char *at, int role) {
    return with->roles[(unsigned char)*at] & role;
}

static inline const char *after_blanks(const splitter *with, const char *at) {
    while (has_role(with, at, BLANK)) {
        at++;
    }
    return at;
}

static inline bool ends_cell(const splitter *with, const char *at) {
    return has_role(with, at, ENDS_CELL) || at == with->end;
}

static inline bool is_padding(char c) { return c == ' ' || (c >= '\t' && c <= '\r') || c == '\0'; }

static void trim(const char **start, const char **end) {
    while (*start < *end && is_padding(**start)) {
        ++*start;
    }
    while (*start < *end && is_padding((*end)[-1])) {
        --*end;
    }
}

static inline bool is_number_like(char first) {
    return (unsigned char)first <= '9' || first == '\xe2' || first == '\xef';
}

static number read_cell(const char *start, const char *end, const uint64_t *markers) {
    number found;
    trim(&start, &end);
    if (start < end && is_number_like(*start) && read_number(start, end, &found)) {
        return found;
    }
    found.value = NAN;
    found.spelling = start == end ? HOST_EMPTY : HOST_WORD;
    if (end - start <= LONGEST_MARKER) {
        uint64_t packed = 0;
        while (end > start) {
            const unsigned char c = (unsigned char)*--end;
            packed = packed << 8 | (c >= 'A' && c <= 'Z' ? c | 32u : c);
        }
        for (; *markers; markers++) {
            found.spelling = *markers == packed ? HOST_MARKER : found.spelling;
        }
    }
    return found;
}

/* Tab-separated texts are seldom quoted, so two stray quotes could swallow the rows between. */
static bool holds_rows(const char *at, const char *end) {
    size_t tabs = 0, lines = 0;
    for (; at < end; at++) {
        tabs += *at == '\t';
        lines += *at == '\n';
    }
    return lines > 0 && tabs > 0 && tabs % lines == 0;
}

/* The quote that closes a cell; NULL if the first is just a character; the text's end if only
 * more text can tell. */
static const char *closing_quote(const splitter *with, const char *opening) {
    const char *at = opening + 1;
    while ((at = (const char *)memchr(at, '"', (size_t)(with->end - at))) != NULL && at[1] == '"') {
        at += 2;
    }
    if (at == NULL) {
        return with->is_last ? NULL : with->end;
    }
    const bool closes = ends_cell(with, at + 1) || ends_cell(with, after_blanks(with, at + 1));
    return closes && !(with->dialect->separator == '\t' && holds_rows(opening, at)) ? at : NULL;
}

static inline void store(host_cells *cells, size_t index, uint32_t start, uint32_t end,
                         number content) {
    cells->spans[2 * index] = start;
    cells->spans[2 * index + 1] = end;
    cells->numbers[index] = content.value;
    cells->spellings[index] = (uint8_t)content.spelling;
}

/* Any cell but a plain number. */
__attribute__((noinline)) static cell split_other(const splitter *with, const char *at) {
    const char *const start = at;
    const uint64_t *const markers = with->dialect->markers;
    const char *quote = *at == '"' && with->dialect->has_quotes ? closing_quote(with, at) : NULL;
    if (quote == with->end) {
        return (cell){quote, quote, {NAN, HOST_EMPTY}};
    }
    if (quote != NULL) {
        at = ends_cell(with, quote + 1) ? quote + 1 : after_blanks(with, quote + 1);
        return (cell){quote, at, read_cell(start + 1, quote, markers)};
    }
    const char stops[] = {'\n', '\r', with->dialect->separator,
                          with->dialect->separator == ' ' ? '\t' : '\0', '\0'};
    while (!ends_cell(with, at)) {
        at += at - start < SHORT_CELL ? 1 : 1 + strcspn(at + 1, stops);
    }
    return (cell){at, at, read_cell(start, at, markers)};
}

size_t host_split_cells(const char *text, size_t length, int is_last, const host_dialect *dialect,
                        host_cells *cells) {
    splitter with = {text + length, is_last != 0, dialect, {0}};
    const bool by_blanks = dialect->separator == ' ';
    const char comma = dialect->separator == ',' ? '.' : ',';
    with.roles[' '] = with.roles['\t'] = by_blanks ? BLANK | ENDS_CELL : BLANK;
    if (!by_blanks) {
        with.roles[(unsigned char)dialect->separator] = ENDS_CELL;
    }
    with.roles['\r'] = with.roles['\n'] = ENDS_CELL | ENDS_ROW;

    host_cells out = *cells;
    const char *row = text;
    for (out.rows = 0; row < with.end && out.rows < out.most_rows;) {
        row += *row == '\xef' ? prefix_length(row, with.end, "\xef\xbb\xbf") : 0;
        const char *at = row;
        const size_t first = out.rows * out.width;
        uint32_t count = 0, filled = 0;
        for (;; at += !by_blanks) {
            const char *const start = after_blanks(&with, at);
            number content;
            at = read_plain(start, text + length, comma, &content);
            uint32_t end = (uint32_t)((uintptr_t)at - (uintptr_t)text);
            if (at == NULL || !has_role(&with, at, ENDS_CELL)) {
                const cell own = split_other(&with, start);
                /* A quote that is just a character is marked by the end's top bit. */
                end = (uint32_t)(own.end - text) | (uint32_t)(*start == '"' && *own.end != '"')
                                                       << 31;
                at = own.next;
                content = own.content;
            }
            if (count < out.width) {
                store(&out, first + count, (uint32_t)(start - text), end, content);
            }
            count++;
            filled = content.spelling != HOST_EMPTY ? count : filled;
            at = by_blanks ? after_blanks(&with, at) : at;
            if (has_role(&with, at, ENDS_ROW) || at == with.end) {
                break;
            }
        }
        if (at == with.end && !is_last) {
            break;
        }
        const size_t size = (size_t)(at - row);
        const bool is_header = size == dialect->header_length && *row == *dialect->header &&
                               memcmp(row, dialect->header, size) == 0;
        if (filled && !is_header) {
            for (size_t column = count; column < out.width; column++) {
                store(&out, first + column, 0, 0, (number){NAN, HOST_EMPTY});
            }
            out.counts[2 * out.rows] = count;
            out.counts[2 * out.rows++ + 1] = filled;
        }
        row = at + (at < with.end) + (at[0] == '\r' && at[1] == '\n');
    }
    cells->rows = out.rows;
    return (size_t)(row - text);
}

void host_tally_cells(const uint8_t *spellings, size_t rows, size_t width, int64_t *tally) {
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < width; column++) {
            tally[column * HOST_SPELLINGS + *spellings++]++;
        }
    }
}

/* Sets what lies between a cell's quotes, and returns whether it has any. */
static inline bool content_of(const char *text, const uint32_t *span, const char **start,
                              const char **end) {
    const bool is_quoted = span[0] < span[1] && text[span[0]] == '"' && !(span[1] >> 31);
    *start = text + span[0] + is_quoted;
    *end = text + (span[1] & INT32_MAX);
    return is_quoted;
}

void host_read_amounts(const char *text, host_cells *cells, size_t column, const char *prefix,
                       const char *suffix) {
    const size_t before = strlen(prefix), after = strlen(suffix);
    for (size_t index = column; index < cells->rows * cells->width; index += cells->width) {
        const char *start, *end;
        content_of(text, cells->spans + 2 * index, &start, &end);
        trim(&start, &end);
        const bool is_negative = before && *start == '-';
        start += is_negative;
        if (end - start <= (ptrdiff_t)(before + after) || memcmp(start, prefix, before) != 0 ||
            memcmp(end - after, suffix, after) != 0) {
            continue;
        }
        number found;
        if (read_number(start + before, end - after, &found)) {
            cells->numbers[index] = is_negative ? -found.value : found.value;
            cells->spellings[index] = (uint8_t)found.spelling;
        }
    }
}

/* Since 1970, of a leading 2024-01-31 or 2024/01/31; otherwise 0. */
static double days_of(const char *at) {
    uint64_t year = 0, month = 0, day = 0;
    if (read_digits(at, &year) != at + 4 || (at[4] != '-' && at[4] != '/')) {
        return 0;
    }
    const char *const mark = read_digits(at + 5, &month);
    if (*mark != at[4] || read_digits(mark + 1, &day) > at + 10 || year == 0) {
        return 0;
    }
    /* Years that start in March have their leap day last. */
    year -= month <= 2;
    const uint64_t leap_days = year / 4 - year / 100 + year / 400;
    const uint64_t days_before_month = (153 * ((month + 9) % 12) + 2) / 5;
    return (double)(365 * year + leap_days + days_before_month + day) - 719469;
}

static double read_clock(const char *start, const char *end) {
    trim(&start, &end);
    const char *colon = (const char *)memchr(start, ':', (size_t)(end - start));
    if (colon == NULL || colon == start || !is_digit(colon[-1])) {
        return NAN;
    }
    uint64_t hour = 0, minute = 0, second = 0, fraction = 0;
    read_digits(colon - 1 - (colon - 1 > start && is_digit(colon[-2])), &hour);
    const char *at = read_digits(colon + 1, &minute);
    if (at != colon + 3 || *at != ':' || read_digits(at + 1, &second) != at + 3) {
        return NAN;
    }
    at += 3;
    double seconds = 0;
    if (at < end && (*at == '.' || *at == ',' || *at == ':')) {
        const char *const last = read_digits(at + 1, &fraction);
        seconds = times_ten_to(fraction, at + 1 - last);
        at = last;
    }
    at += *at == ' ';
    if (end - at >= 2 && (at[1] | 32) == 'm') {
        hour = hour % 12 + ((*at | 32) == 'p' ? 12 : 0);
    }
    return days_of(start) * 86400 + (double)(hour * 3600 + minute * 60 + second) + seconds;
}

void host_read_clocks(const char *text, const uint32_t *spans, size_t count, double *seconds) {
    for (size_t i = 0; i < count; i++) {
        const char *start, *end;
        content_of(text, spans + 2 * i, &start, &end);
        seconds[i] = read_clock(start, end);
    }
}

static inline size_t hash_of(const char *at, const char *end) {
    uint64_t hash = 0, word;
    for (; end - at >= 8; at += 8) {
        memcpy(&word, at, 8);
        hash = (hash ^ hash >> 29 ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    }
    for (word = 0; at < end; at++) {
        word = word << 8 | (unsigned char)*at;
    }
    return (size_t)((hash ^ hash >> 29 ^ word) * UINT64_C(0x9E3779B97F4A7C15) >> 36);
}

/* Without padding, NULs or doubled quotes, and with one kind of line end. */
static char *copy_cell(const char *at, const char *end, bool is_quoted, char *to) {
    trim(&at, &end);
    const size_t size = (size_t)(end - at);
    memcpy(to, at, size);
    to[size] = '\0';
    if (strcspn(to, "\"\r") == size) {
        return to + size + 1;
    }
    for (; at < end; at++) {
        *to = (char)(*at == '\r' ? '\n' : *at);
        to += *at != '\0';
        at += (is_quoted && *at == '"') || (*at == '\r' && at[1] == '\n');
    }
    *to = '\0';
    return to + 1;
}

size_t host_distinct_cells(const char *text, const uint32_t *spans, size_t count, uint32_t *slots,
                           size_t slot_count, intptr_t *codes, char *joined) {
    char *to = joined;
    intptr_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        const char *start, *end, *other, *other_end;
        const bool is_quoted = content_of(text, spans + 2 * i, &start, &end);
        for (size_t slot = hash_of(start, end);; slot++) {
            uint32_t *const seen = slots + (slot & (slot_count - 1));
            if (*seen == 0) {
                *seen = (uint32_t)i + 1;
                codes[i] = distinct++;
                to = copy_cell(start, end, is_quoted, to);
                break;
            }
            if (content_of(text, spans + 2 * (size_t)(*seen - 1), &other, &other_end) ==
                    is_quoted &&
                other_end - other == end - start &&
                memcmp(other, start, (size_t)(end - start)) == 0) {
                codes[i] = codes[*seen - 1];
                break;
            }
        }
    }
    return (size_t)(to - joined);
}
