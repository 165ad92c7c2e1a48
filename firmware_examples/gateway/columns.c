/* Finds a model's columns among a table's, and turns their cells into its inputs. The rules are
 * those of edgebayes_runtime/rows.py, with letter case folded for ASCII only. */
#include "gateway.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#define LONGEST_NUMBER 64
#define NAMES_SOUGHT 32 /* to tell a header from a row */

static int is_gap(char byte) { return byte == '_' || is_blank(byte); }

static const char *after_gaps(const char *text) {
    while (is_gap(*text)) {
        text++;
    }
    return text;
}

/* But for letter case, and for spaces and underscores between words. */
static int is_spelt_alike(const char *a, const char *b) {
    for (a = after_gaps(a), b = after_gaps(b); *a != 0 && *b != 0;) {
        if (is_gap(*a) && is_gap(*b)) {
            a = after_gaps(a), b = after_gaps(b);
        } else if (tolower((unsigned char)*a++) != tolower((unsigned char)*b++)) {
            return 0;
        }
    }
    return *after_gaps(a) == 0 && *after_gaps(b) == 0;
}

static int32_t column_named(const Cells *header, const char *name, size_t likely) {
    for (int is_exact = 1; *name != 0 && is_exact >= 0; is_exact--) {
        for (size_t step = 0; step < header->count; step++) {
            const size_t column = (likely + step) % header->count;
            const char *own = header->each[column].bytes;
            if (is_exact ? strcmp(own, name) == 0 : is_spelt_alike(own, name)) {
                return (int32_t)column;
            }
        }
    }
    return -1;
}

/* The features that the model scores: those of its terms, and then those of its texts. */
static int32_t used_feature(const eb_model *model, uint32_t number) {
    if (number >= model->input_count) {
        return eb_text_feature(model, number - model->input_count);
    }
    return model->picks != NULL ? model->picks[number] : (int32_t)number;
}

double share_named(const eb_model *model, const Cells *cells) {
    const uint32_t used = model->input_count + model->text_count;
    const uint32_t sought = used < NAMES_SOUGHT ? used : NAMES_SOUGHT;
    double found = 0;
    for (uint32_t i = 0; i < sought; i++) {
        found += column_named(cells, eb_feature_name(model, used_feature(model, i)), 0) >= 0;
    }
    return found / sought;
}

const char *match_columns(Engine *engine, const Cells *header) {
    const eb_model *model = &engine->model;
    for (uint32_t i = 0, last = 0; i < model->input_count + model->text_count; i++) {
        const int32_t feature = used_feature(model, i);
        const char *name = eb_feature_name(model, feature);
        const int32_t column = header != NULL ? column_named(header, name, last) : feature;
        if (column < 0) {
            return name;
        }
        engine->column_of[feature] = last = (uint32_t)column;
    }
    return NULL;
}

static int is_among(const char *word, const char *const *words) {
    while (*words != NULL && strcasecmp(word, *words) != 0) {
        words++;
    }
    return *words != NULL;
}

static float category_of(const eb_model *model, int32_t feature, eb_text cell) {
    const float exact = eb_category_code(model, feature, cell.bytes, cell.length);
    const char *name = NULL;
    for (int32_t code = 0; isnan(exact) && *(name = eb_category_name(model, feature, code));
         code++) {
        if (is_spelt_alike(name, cell.bytes)) {
            return (float)code;
        }
    }
    return exact;
}

float narrowed(double value) {
    return !isfinite(value) ? NAN
                            : (float)(value > FLT_MAX    ? FLT_MAX
                                      : value < -FLT_MAX ? -FLT_MAX
                                                         : value);
}

/* Returns 0 for a word. Where commas do not separate cells, they may be the decimal mark. The first
 * mark that is seen decides, since the other may then stand between thousands. */
static int number_of_cell(eb_text cell, Table *table, float *value) {
    static const char *const missing[] = {"-", "--", "none", NULL};
    static const char *const truths[] = {"true", "false", NULL};
    char copy[LONGEST_NUMBER + 1], *end = NULL;
    const char *text = cell.bytes, *mark = strpbrk(text, table->separator != ',' ? ".," : ".");
    if (mark != NULL && cell.length <= LONGEST_NUMBER) {
        text = memcpy(copy, text, cell.length + 1);
        copy[mark - cell.bytes] = '.';
    }
    const double number = strtod(text, &end);
    int is_number = end == text + cell.length && strpbrk(text, "xX") == NULL;
    if (is_number && mark != NULL) {
        if (table->decimal_mark == 0) {
            table->decimal_mark = *mark;
        }
        is_number = *mark == table->decimal_mark;
    }
    const int is_truth = !is_number && is_among(text, truths);
    *value = is_number ? narrowed(number) : is_truth ? (float)(tolower(*text) == 't') : NAN;
    return is_number || is_truth || is_among(text, missing);
}

const char *read_cells(Engine *engine, const Cells *cells, Table *table, eb_text *texts) {
    static const char *const missing[] = {"",     "?",   "na",   "n/a", "#n/a",
                                          "<na>", "nat", "null", NULL};
    const eb_model *model = &engine->model;
    const char *wordy = NULL;
    for (uint32_t i = 0; i < model->input_count; i++) {
        const int32_t feature = used_feature(model, i);
        const eb_text cell = cells->each[engine->column_of[feature]];
        float *value = engine->row + feature;
        if (*eb_category_name(model, feature, 0) != 0) {
            *value = category_of(model, feature, cell);
        } else if (cell.length == 0) {
            *value = NAN;
        } else if (!number_of_cell(cell, table, value) && !is_among(cell.bytes, missing)) {
            wordy = eb_feature_name(model, feature);
        }
    }
    for (uint32_t i = 0; i < model->text_count; i++) {
        texts[i] = cells->each[engine->column_of[eb_text_feature(model, i)]];
    }
    return wordy;
}
