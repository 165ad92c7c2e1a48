/* Bytes to lines, and lines to cells: separated values with the quotes of RFC 4180. */
#include "gateway.h"

#include <string.h>

#define MOST_QUOTED_LINES 100 /* or a stray quote would hold up all that follows */

static int is_separator(const Table *table, int byte) {
    return table->separator != 0 ? byte == table->separator
                                 : byte != 0 && strchr(CELL_SEPARATORS, byte) != NULL;
}

/* Quotes count only around a whole cell, and two within one close it and open it again. */
static Quoting after_byte(Quoting quoting, int byte, int separates) {
    if (quoting == QUOTED) {
        return byte == '"' ? JUST_CLOSED : QUOTED;
    }
    if (byte == '"' && quoting != PLAIN) {
        return QUOTED;
    }
    return separates || (byte == ' ' && quoting == CELL_START) ? CELL_START : PLAIN;
}

void forget_line(Table *table) {
    table->size = table->quoted_lines = 0;
    table->quoting = CELL_START;
}

void split_rows(Gateway *gateway, const uint8_t *bytes, size_t size) {
    Table *table = &gateway->table;
    for (const uint8_t *end = bytes + size; bytes != end; bytes++) {
        const int is_second_half = *bytes == '\n' && table->is_after_return;
        const int breaks = *bytes == '\n' || *bytes == '\r';
        table->is_after_return = *bytes == '\r';
        if (breaks && (table->quoting != QUOTED || ++table->quoted_lines > MOST_QUOTED_LINES)) {
            if (!is_second_half || table->size != 0) {
                take_row_line(gateway);
            }
            forget_line(table);
            continue;
        }
        table->line[table->size < LONGEST_ROW ? table->size : LONGEST_ROW] = (char)*bytes;
        table->size += table->size <= LONGEST_ROW;
        if (table->layout == LAYOUT_CELLS) {
            table->quoting = after_byte(table->quoting, *bytes, is_separator(table, *bytes));
        }
    }
}

static void end_cell(eb_text *cell, char *start, char *end) {
    for (; start != end && is_blank(*start); start++) {
    }
    for (; end != start && is_blank(end[-1]); end--) {
    }
    *end = 0;
    *cell = (eb_text){start, (size_t)(end - start)};
}

size_t split_cells(Cells *cells, const char *line, size_t size, char separator) {
    char *start = cells->bytes, *to = start;
    Quoting quoting = CELL_START;
    cells->count = 0;
    for (const char *at = line; at != line + size && cells->count < MOST_CELLS - 1; at++) {
        const Quoting before = quoting;
        quoting = after_byte(before, *at, *at == separator);
        if (*at == separator && before != QUOTED) {
            end_cell(cells->each + cells->count++, start, to);
            start = ++to;
        } else if (*at != '"' || before == PLAIN || before == JUST_CLOSED) {
            *to++ = *at;
        }
    }
    end_cell(cells->each + cells->count++, start, to);
    return cells->count;
}
