/* Splits delimited UTF-8 text into cells, and reads the numbers among them. */
#ifndef EB_HOST_CELLS_H
#define EB_HOST_CELLS_H

#include <stddef.h>
#include <stdint.h>

/* How a cell is written. From HOST_WHOLE on it has a value; before that its value is NaN. */
typedef enum {
    HOST_EMPTY,
    HOST_MARKER, /* one of the dialect's words for a missing value */
    HOST_WORD,
    HOST_WHOLE,
    HOST_CODE,           /* 007, or more digits than a double holds */
    HOST_NEGATED,        /* (12) or 12- */
    HOST_POINT,          /* 1.5 or 1,234.5 or 1,234,567 */
    HOST_COMMA,          /* 1,5 or 1.234,5 */
    HOST_POINTS,         /* 1.234.567 */
    HOST_POINT_OR_GROUP, /* 1.234, valued as a fraction */
    HOST_COMMA_OR_GROUP, /* 1,234, likewise */
    HOST_SPELLINGS
} host_spelling;

typedef struct {
    char separator; /* ' ' is any run of blanks; '\n' makes each line one cell */
    uint8_t has_quotes;
    const uint64_t *markers; /* lower case, of up to 4 bytes, the first one lowest; then a 0 */
    const char *header;      /* a line to skip wherever it recurs */
    size_t header_length;
} host_dialect;

/* Rows of `width` cells, one row after another. Further cells of a row are only counted. */
typedef struct {
    size_t width, most_rows;
    uint32_t *spans; /* start and end in the text; a quoted cell runs from quote to quote */
    double *numbers;
    uint8_t *spellings;
    uint32_t *counts; /* per row: its cells, and those up to the last one that is not empty */
    size_t rows;
} host_cells;

/* Splits whole rows, but not empty ones, and returns the bytes taken. The text is shorter than
 * 2 GB, and a NUL follows it. */
size_t host_split_cells(const char *text, size_t length, int is_last, const host_dialect *dialect,
                        host_cells *cells);

/* Adds to tally[column][spelling]. */
void host_tally_cells(const uint8_t *spellings, size_t rows, size_t width, int64_t *tally);

/* Reads again, without that prefix and suffix, the words of a column that have them. */
void host_read_amounts(const char *text, host_cells *cells, size_t column, const char *prefix,
                       const char *suffix);

/* Each cell's time of day in seconds, after that of a leading year, month and day; or NaN. */
void host_read_clocks(const char *text, const uint32_t *spans, size_t count, double *seconds);

/* Numbers the different cells in `codes`, and writes each once to `joined`, with a NUL after it.
 * `slots` is a zeroed power of two above `count`. Returns the bytes written. */
size_t host_distinct_cells(const char *text, const uint32_t *spans, size_t count, uint32_t *slots,
                           size_t slot_count, intptr_t *codes, char *joined);

#endif
