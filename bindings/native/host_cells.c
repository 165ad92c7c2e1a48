#include "host_cells.h"
#include "cell_numbers.h"

enum { SHORT_CELL = 12, LONGEST_MARKER = 4, STOP_SPAN = 64 };

/* What a byte means. */
enum { BLANK = 1, ENDS_CELL = 2, ENDS_ROW = 4, STARTS_WORD = 8, STARTS_ODDLY = 16 };

typedef struct {
    const char *text, *end;
    bool is_last;
    const host_dialect *dialect;
    uint8_t roles[256];
} splitter;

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

/* Sets what lies between a cell's quotes, and returns whether it has any. */
static inline bool content_of(const char *text, const uint32_t *span, const char **start,
                              const char **end) {
    const bool is_quoted = span[0] < span[1] && text[span[0]] == '"' && !(span[1] >> 31);
    *start = text + span[0] + is_quoted;
    *end = text + (span[1] & INT32_MAX);
    return is_quoted;
}

static void assign_roles(splitter *with) {
    const char separator = with->dialect->separator;
    for (int byte = 0; byte < 256; byte++) {
        const char c = (char)byte;
        const bool is_odd = is_padding(c) || c == '"' || c == '\xef'; /* of a byte-order mark */
        with->roles[byte] = is_odd ? STARTS_ODDLY : is_number_like(c) ? 0 : STARTS_WORD;
    }
    for (const uint64_t *marker = with->dialect->markers; *marker; marker++) {
        with->roles[*marker & 255] &= (uint8_t)~STARTS_WORD;
        with->roles[*marker & 255 & ~32u] &= (uint8_t)~STARTS_WORD;
    }
    with->roles[' '] = with->roles['\t'] = STARTS_ODDLY | BLANK | (separator == ' ') * ENDS_CELL;
    if (separator != ' ') {
        with->roles[(unsigned char)separator] = ENDS_CELL;
    }
    with->roles['\r'] = with->roles['\n'] = ENDS_CELL | ENDS_ROW;
}

static inline bool is_header(const host_dialect *dialect, const char *row, const char *end) {
    return (size_t)(end - row) == dialect->header_length && *row == *dialect->header &&
           memcmp(row, dialect->header, dialect->header_length) == 0;
}

static inline const char *after_line_end(const char *at) {
    return at + 1 + (at[0] == '\r' && at[1] == '\n');
}

/* Sets the span of any cell. Returns its separator, its line's end or the text's. */
static const char *split_cell(const splitter *with, const char *at, uint32_t *span) {
    const char *const start = at = after_blanks(with, at);
    const char *quote = *at == '"' && with->dialect->has_quotes ? closing_quote(with, at) : NULL;
    span[0] = (uint32_t)(start - with->text);
    if (quote != NULL) {
        span[1] = (uint32_t)(quote - with->text);
        at = quote + (quote < with->end);
        return ends_cell(with, at) ? at : after_blanks(with, at);
    }
    const char stops[] = {'\n', '\r', with->dialect->separator,
                          with->dialect->separator == ' ' ? '\t' : '\0', '\0'};
    while (!ends_cell(with, at)) {
        at += at - start < SHORT_CELL ? 1 : 1 + strcspn(at + 1, stops);
    }
    /* A quote that is just a character is marked by the end's top bit. */
    span[1] = (uint32_t)(at - with->text) | (uint32_t)(*start == '"') << 31;
    return at;
}

/* Adds any row, unless it is empty or the header. Returns the next; NULL if it is not whole yet. */
static const char *split_row(const splitter *with, const char *row, host_cells *cells) {
    const bool by_blanks = with->dialect->separator == ' ';
    uint32_t *const spans = cells->spans + 2 * cells->rows * cells->width;
    uint32_t count = 0, filled = 0, beyond[2];
    row += prefix_length(row, with->end, "\xef\xbb\xbf");
    const char *at = row, *start, *end;
    for (;; at += !by_blanks) {
        uint32_t *const span = count < cells->width ? spans + 2 * (size_t)count : beyond;
        at = split_cell(with, at, span);
        content_of(with->text, span, &start, &end);
        trim(&start, &end);
        count++;
        filled = start < end ? count : filled;
        at = by_blanks ? after_blanks(with, at) : at;
        if (has_role(with, at, ENDS_ROW) || at == with->end) {
            break;
        }
    }
    if (at == with->end && !with->is_last) {
        return NULL;
    }
    if (filled && !is_header(with->dialect, row, at)) {
        for (size_t i = 2 * (size_t)count; i < 2 * cells->width; i++) {
            spans[i] = 0;
        }
        cells->counts[2 * cells->rows] = count;
        cells->counts[2 * cells->rows++ + 1] = filled;
    }
    return at == with->end ? at : after_line_end(at);
}

/* A bit for each of the next STOP_SPAN bytes that ends a cell. */
static inline uint64_t stops_at(const char *at, char separator) {
    typedef char sixteen __attribute__((vector_size(16)));
    const sixteen bits = {1, 2, 4, 8, 16, 32, 64, '\x80', 1, 2, 4, 8, 16, 32, 64, '\x80'};
    const char other = (char)(separator == ' ' ? '\t' : separator);
    uint64_t stops = 0, halves[2];
    for (int first = 0; first < STOP_SPAN; first += 16) {
        sixteen c;
        memcpy(&c, at + first, sizeof c);
        c = (sixteen)((c == separator) | (c == other) | (c == '\n') | (c == '\r')) & bits;
        memcpy(halves, &c, sizeof halves);
        /* Each product sums eight bytes. */
        stops |= (halves[0] * EACH_BYTE >> 56 | halves[1] * EACH_BYTE >> 56 << 8) << first;
    }
    return stops;
}

static inline bool is_plainly_quoted(const splitter *with, const char *start, const char *end) {
    return *start == '"' && with->dialect->has_quotes && !has_role(with, start + 1, STARTS_ODDLY) &&
           end - start > 2 && closing_quote(with, start) == end - 1;
}

/* Of a row of plain cells that ends before `span`: those up to the last that is not empty. */
static inline size_t filled_of(const uint32_t *span, size_t width) {
    for (; width && span[-2] == span[-1]; span -= 2) {
        width--;
    }
    return width;
}

/* As split_row, but several times as fast, for as long as rows fill the width and no quotes hide a
 * separator. Returns the first row that is left. */
__attribute__((noinline)) static const char *split_plain_rows(const splitter *with, const char *row,
                                                              host_cells *cells) {
    const char *const text = with->text, *start = row;
    const size_t width = cells->width;
    uint32_t *span = cells->spans + 2 * cells->rows * width, *row_end = span + 2 * width;
    for (const char *from = row; with->end - from > STOP_SPAN; from += STOP_SPAN) {
        for (uint64_t left = stops_at(from, with->dialect->separator); left; left &= left - 1) {
            const char *const end = from + __builtin_ctzll(left);
            const char *last = end;
            if (__builtin_expect(has_role(with, start, STARTS_ODDLY), 0)) {
                start = after_blanks(with, start);
                if (start < end && has_role(with, start, STARTS_ODDLY)) {
                    if (!is_plainly_quoted(with, start, end)) {
                        return row;
                    }
                    last--;
                }
            }
            if (end < start) {
                continue;
            }
            *span++ = (uint32_t)(start - text);
            *span++ = (uint32_t)(last - text);
            if (!has_role(with, end, ENDS_ROW) && span < row_end) {
                start = end + 1;
                continue;
            }
            if (!has_role(with, end, ENDS_ROW) || span < row_end ||
                is_header(with->dialect, row, end)) {
                return row;
            }
            const size_t filled = start < end ? width : filled_of(span, width);
            if (filled < (with->dialect->separator == ' ' ? width : 1)) { /* blanks end no cell */
                return row;
            }
            cells->counts[2 * cells->rows] = (uint32_t)width;
            cells->counts[2 * cells->rows + 1] = (uint32_t)filled;
            start = row = after_line_end(end);
            row_end += 2 * width;
            if (++cells->rows == cells->most_rows) {
                return row;
            }
        }
    }
    return row;
}

__attribute__((noinline)) static number read_span(const splitter *with, const uint32_t *span) {
    const char *start, *end;
    number found;
    const bool is_quoted = content_of(with->text, span, &start, &end);
    if (is_quoted && read_plain(start, with->end, ',', &found) == end) {
        return found;
    }
    return read_cell(start, end, with->dialect->markers);
}

/* Apart from the splitting, so that each loop's state fits into registers. */
__attribute__((noinline)) static void read_spans(const splitter *with, const host_cells *cells) {
    const char *const text = with->text, comma = with->dialect->separator == ',' ? '.' : ',';
    const uint32_t *span = cells->spans, *const last = span + 2 * cells->rows * cells->width;
    double *value = cells->numbers;
    uint8_t *spelling = cells->spellings;
    for (; span < last; span += 2) {
        const char *const start = text + span[0], *const end = text + (span[1] & INT32_MAX);
        number found = {NAN, HOST_WORD};
        if (start == end) {
            found.spelling = HOST_EMPTY;
        } else if (!has_role(with, start, STARTS_WORD) &&
                   !(end - text >= 8 && read_short(start, end, &found)) &&
                   read_plain(start, with->end, comma, &found) != end) {
            found = read_span(with, span);
        }
        *value++ = found.value;
        *spelling++ = (uint8_t)found.spelling;
    }
}

size_t host_split_cells(const char *text, size_t length, int is_last, const host_dialect *dialect,
                        host_cells *cells) {
    splitter with = {text, text + length, is_last != 0, dialect, {0}};
    assign_roles(&with);
    const char *row = text, *next = text;
    for (cells->rows = 0; next != NULL && next < with.end && cells->rows < cells->most_rows;) {
        row = split_plain_rows(&with, next, cells);
        next = cells->rows < cells->most_rows ? split_row(&with, row, cells) : row;
    }
    read_spans(&with, cells);
    return (size_t)((next ? next : row) - text);
}

void host_tally_cells(const uint8_t *spellings, size_t rows, size_t width, int64_t *tally) {
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < width; column++) {
            tally[column * HOST_SPELLINGS + *spellings++]++;
        }
    }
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

/* The last bytes, up to eight, with zeros for those before `start`. */
static inline uint64_t tail_of(const char *text, const char *start, const char *end) {
    const ptrdiff_t size = end - start < 8 ? end - start : 8;
    if (end - text >= 8 && size > 0) {
        return eight_bytes(end - 8) & UINT64_MAX << (64 - 8 * size);
    }
    uint64_t tail = 0;
    for (; start < end; start++) {
        tail = tail >> 8 | (uint64_t)(unsigned char)(*start ^ '0') << 56;
    }
    return tail;
}

static inline size_t hash_of(const char *at, const char *end, uint64_t tail) {
    const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t hash = (tail ^ tail >> 32) * odd;
    for (; end - at > 8; at += 8) {
        hash = (hash ^ hash >> 29 ^ eight_bytes(at)) * odd;
    }
    return (size_t)(hash >> 36);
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
        const uint64_t tail = tail_of(text, start, end);
        for (size_t slot = hash_of(start, end, tail);; slot++) {
            uint32_t *const seen = slots + (slot & (slot_count - 1));
            if (*seen == 0) {
                *seen = (uint32_t)i + 1;
                codes[i] = distinct++;
                to = copy_cell(start, end, is_quoted, to);
                break;
            }
            if (content_of(text, spans + 2 * (size_t)(*seen - 1), &other, &other_end) ==
                    is_quoted &&
                other_end - other == end - start && tail_of(text, other, other_end) == tail &&
                (end - start <= 8 || memcmp(other, start, (size_t)(end - start)) == 0)) {
                codes[i] = codes[*seen - 1];
                break;
            }
        }
    }
    return (size_t)(to - joined);
}
