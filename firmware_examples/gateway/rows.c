/* For a model of text, of a table or of sparse features: a line in, a line out. */
#include "gateway.h"

#include <stdio.h>
#include <string.h>

#define MOST_ENTRIES (LONGEST_ROW / 4 + 2) /* each but the last takes four bytes */

static Cells cells;

static Layout layout_for(const Gateway *gateway, const eb_model *model) {
    const int is_text_alone = model->feature_count == 1 && model->text_count == 1;
    return eb_is_sparse(model)                                            ? LAYOUT_NUMBERED
           : is_text_alone && gateway->settings.format.kind != FORMAT_CSV ? LAYOUT_TEXT
                                                                          : LAYOUT_CELLS;
}

const char *fit_rows(Gateway *gateway, Engine *engine) {
    static char problem[200];
    const Table *table = &gateway->table;
    if (table->header != NULL) {
        split_cells(&cells, table->header, table->header_size, table->separator);
    }
    const char *absent = match_columns(engine, table->header != NULL ? &cells : NULL);
    if (gateway->engine != NULL && layout_for(gateway, &engine->model) != table->layout) {
        return "the model takes another kind of line than the one before; restart the gateway";
    }
    if (absent != NULL) {
        (void)snprintf(problem, sizeof problem, "the input has no column '%s'", absent);
    }
    return absent != NULL ? problem : NULL;
}

void prepare_rows(Gateway *gateway) {
    static char line[LONGEST_ROW + 1];
    gateway->table.line = line;
    gateway->table.layout = layout_for(gateway, &gateway->engine->model);
}

/* The separator that shows the most of the model's names, or else the right number of cells.
 * Returns whether the line names at least half of the columns, and so is a header. */
static int study_line(const Gateway *gateway, char *separator) {
    const Table *table = &gateway->table;
    const eb_model *model = &gateway->engine->model;
    double most_named = 0;
    *separator = ',';
    for (const char *one = CELL_SEPARATORS; *one != 0; one++) {
        const size_t count = split_cells(&cells, table->line, table->size, *one);
        const double named = share_named(model, &cells);
        if (named > most_named || (most_named == 0 && count == model->feature_count)) {
            most_named = named, *separator = *one;
        }
    }
    return most_named >= 0.5;
}

/* Any writer may begin with a header, and may repeat it. Returns whether this line is one. */
static int take_header(Gateway *gateway) {
    static char header[LONGEST_ROW];
    Table *table = &gateway->table;
    if (table->has_rows) {
        return table->header != NULL && table->size == table->header_size &&
               memcmp(table->line, header, table->size) == 0;
    }
    char separator = 0;
    const int is_header = study_line(gateway, &separator);
    if (is_header) {
        table->header = memcpy(header, table->line, table->size);
        table->header_size = table->size;
        table->header_cells = split_cells(&cells, header, table->size, separator);
    }
    if (is_header || table->header == NULL) {
        table->separator = separator;
    }
    table->has_rows = is_header;
    const char *problem = fit_rows(gateway, gateway->engine);
    if (problem != NULL) {
        refuse("%s, which the model needs", problem);
    }
    return is_header;
}

/* Each of these three returns why the line has no answer, or NULL. */
static const char *classify_text(Gateway *gateway) {
    Engine *engine = gateway->engine;
    const Table *table = &gateway->table;
    const size_t size = table->size < LONGEST_ROW ? table->size : LONGEST_ROW;
    if (gateway->ring.written == 0 && split_cells(&cells, table->line, size, ',') > 1 &&
        share_named(&engine->model, &cells) != 0) {
        notice("each whole line is taken for a text; if that one is a header, give --format csv");
    }
    eb_classify_text(&engine->model, &engine->workspace, table->line, size, &gateway->last_result);
    return NULL;
}

static const char *classify_cells(Gateway *gateway) {
    static char problem[100];
    Engine *engine = gateway->engine;
    const eb_model *model = &engine->model;
    Table *table = &gateway->table;
    const size_t wanted = table->header != NULL ? table->header_cells : model->feature_count;
    eb_text texts[EB_MAX_TEXTS];
    if (split_cells(&cells, table->line, table->size, table->separator) != wanted) {
        (void)snprintf(problem, sizeof problem, "it has %zu cells, and the %s %zu", cells.count,
                       table->header != NULL ? "header" : "model takes", wanted);
        return problem;
    }
    const char *wordy = read_cells(engine, &cells, table, texts);
    if (wordy != NULL && !table->has_complained) {
        table->has_complained = 1;
        notice("row %llu: column '%s' holds no number; such cells count as missing",
               (unsigned long long)gateway->ring.written + 1, wordy);
    }
    if (model->text_count != 0) {
        eb_classify_mixed(model, &engine->workspace, engine->row, model->feature_count, texts,
                          model->text_count, &gateway->last_result);
    } else {
        eb_classify(model, &engine->workspace, engine->row, model->feature_count,
                    &gateway->last_result);
    }
    table->has_rows |= wordy == NULL && 2 * gateway->last_result.missing < model->feature_count;
    return NULL;
}

/* As svmlight has them: a label, which is passed over, NUMBER:VALUE pairs, and a comment. */
static const char *classify_numbered(Gateway *gateway) {
    static uint32_t numbers[MOST_ENTRIES];
    static float values[MOST_ENTRIES];
    Engine *engine = gateway->engine;
    char *line = gateway->table.line, *rest = NULL;
    size_t count = 0, words = 0;
    line[gateway->table.size] = 0;
    if (strlen(line) != gateway->table.size) {
        return "it holds a NUL byte";
    }
    line[strcspn(line, "#")] = 0;
    for (char *word = strtok_r(line, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest)) {
        if ((words++ == 0 && strchr(word, ':') == NULL) || strncmp(word, "qid:", 4) == 0) {
            continue;
        }
        const size_t digits = strspn(word, "0123456789");
        const unsigned long long number = strtoull(word, NULL, 10);
        char *end = NULL, *value = word + digits + 1;
        const int has_number = digits != 0 && word[digits] == ':' && number < UINT32_MAX;
        values[count] = has_number ? narrowed(strtod(value, &end)) : 0;
        if (!has_number || end == value || *end != 0) {
            return "it is not pairs such as 17:1 90210:2.5";
        }
        if (count != 0 && number <= numbers[count - 1]) {
            return "its features' numbers do not rise";
        }
        numbers[count++] = (uint32_t)number;
    }
    eb_classify_sparse(&engine->model, &engine->workspace, numbers, values, count,
                       &gateway->last_result);
    return NULL;
}

static void count_row(Gateway *gateway) {
    Engine *engine = gateway->engine;
    const eb_model *model = &engine->model;
    const float *row = gateway->table.layout == LAYOUT_CELLS ? engine->row : NULL;
    eb_count(engine->drift, model, row, &gateway->last_result);
    if (model->text_count != 0) {
        const eb_term_counts terms = eb_terms_read(model, &engine->workspace);
        eb_count_terms(engine->drift, terms.known, terms.total);
    }
}

static int is_void(const Table *table) {
    size_t at = 0;
    while (at < table->size && at < LONGEST_ROW && is_blank(table->line[at])) {
        at++;
    }
    return at == table->size || (table->layout == LAYOUT_NUMBERED && table->line[at] == '#');
}

void take_row_line(Gateway *gateway) {
    const Table *table = &gateway->table;
    const char *problem = NULL;
    if (table->layout == LAYOUT_TEXT) {
        problem = classify_text(gateway);
    } else if (table->size > LONGEST_ROW) {
        problem = "it is longer than 1 MiB";
    } else if (table->quoting == QUOTED) {
        problem = "a quote is not closed";
    } else if (is_void(table) || (table->layout == LAYOUT_CELLS && take_header(gateway))) {
        return;
    } else {
        problem = (table->layout == LAYOUT_CELLS ? classify_cells : classify_numbered)(gateway);
    }
    if (problem == NULL) {
        count_row(gateway);
    } else {
        gateway->last_result = (eb_result){.label = "", .class_index = -1, .status = EB_BAD_INPUT};
    }
    gateway->monitor.state.windows[gateway->last_result.status]++;
    gateway->ring.fed = ++gateway->ring.written;
    print_row(gateway, problem);
}

void end_rows(Gateway *gateway, int is_whole) {
    Table *table = &gateway->table;
    if (is_whole && table->size != 0) {
        take_row_line(gateway);
    }
    forget_line(table);
    table->has_rows = gateway->decoder.has_begun = 0;
    table->decimal_mark = 0;
}
