/* Splits the winner's lead over the runner-up into the prior's part and each term's. */
#include "edges.h"
#include "text_section.h"

/* The two score columns that are compared, and where the current block's inputs and terms are. */
typedef struct {
    uint32_t columns, winner, rival;
    const float *inputs;
    const uint32_t *rows;
    eb_term *terms;
} comparison;

static int32_t row_evidence(const comparison *pair, const eb_table *table, const uint8_t *row) {
    const uint16_t *wide = (const uint16_t *)(const void *)row;
    return table->cost_bits == 8 ? row[pair->rival] - row[pair->winner]
                                 : wide[pair->rival] - wide[pair->winner];
}

static void read_row(const comparison *pair, const eb_table *table, const uint8_t *rows, size_t i) {
    pair->terms[i].evidence = row_evidence(pair, table, rows + pair->rows[i]);
    pair->terms[i].is_dropped = pair->rows[i] == EB_DROPPED_ROW;
}

static float value_of_key(int32_t key) {
    return eb_float_of((uint32_t)eb_value_key((uint32_t)key));
}

static void explain_grid(const comparison *pair, const eb_table *grid) {
    for (size_t i = 0; i < grid->count; i++) {
        read_row(pair, grid, eb_grid_table(grid), i);
    }
}

static void find_bin(const eb_edge_run *run, size_t at, float value, eb_term *term) {
    const int32_t key = eb_value_key(eb_bits_of(value));
    for (uint32_t first = 0, end = eb_run_terms(run)[at].span == 0 ? 0 : run->levels;
         first < end;) {
        const uint32_t middle = (first + end) / 2;
        const int32_t edge = eb_nth_edge(run, at, middle);
        if (edge == EB_NO_EDGE || edge > key) {
            term->high = edge == EB_NO_EDGE ? term->high : value_of_key(edge);
            end = middle;
        } else {
            term->low = value_of_key(edge);
            first = middle + 1;
        }
    }
}

static void explain_edges(const comparison *pair, const eb_table *table) {
    const eb_edge_run *run = eb_first_run(table);
    for (size_t i = 0, at = 0; i < table->count; i++, at++) {
        if (at == run->count) {
            run = eb_next_run(run), at = 0;
        }
        eb_term *term = pair->terms + i;
        read_row(pair, table, eb_edge_rows(table), i);
        find_bin(run, at, pair->inputs[i], term);
        if (run->is_paired && at % 2 == 1) {
            term->joins_previous = 1;
            term->is_dropped = term[-1].is_dropped;
            term->evidence = 0;
        }
    }
}

static void explain_bernoulli(const comparison *pair, const eb_table *table) {
    for (size_t i = 0; i < table->count; i++) {
        read_row(pair, table, eb_bernoulli_rows(table), i);
    }
}

/* Bounded so that all of a model's terms add up within 32 bits; NaN gives 0. */
static int32_t whole_evidence(float evidence) {
    const float most = (float)EB_MAX_FLOAT_COST;
    if (evidence > -most && evidence < most) {
        return (int32_t)evidence;
    }
    return evidence > 0.0f ? EB_MAX_FLOAT_COST : evidence < 0.0f ? -EB_MAX_FLOAT_COST : 0;
}

static void explain_weights(const comparison *pair, const eb_table *table) {
    const uint8_t *row = (const uint8_t *)(table + 1);
    for (size_t i = 0; i < table->count; i++, row += table->stride) {
        const float count = pair->inputs[i];
        eb_term *term = pair->terms + i;
        term->is_dropped = !(count >= -EB_LARGEST_COUNT && count <= EB_LARGEST_COUNT);
        if (!term->is_dropped) {
            const float each = (float)row_evidence(pair, table, row) * eb_float_of(table->detail);
            term->evidence = whole_evidence(count * each);
        }
    }
}

static float gaussian_cost(const eb_gaussian *gaussian, const comparison *pair, size_t column,
                           size_t i) {
    const size_t padded = eb_round_up(gaussian->count, 4);
    const float *parameters = (const float *)(const void *)(gaussian + 1) + 4 * pair->columns;
    const float *mean = parameters + 2 * (padded * column + i) - i % 4;
    const float distance = eb_product(pair->inputs[i] - mean[0], mean[4]);
    return eb_product(distance, distance) + parameters[padded * (2 * pair->columns + column) + i];
}

static void explain_gaussian(const comparison *pair, const eb_gaussian *gaussian) {
    for (size_t i = 0; i < gaussian->count; i++) {
        eb_term *term = pair->terms + i;
        term->is_dropped = !eb_is_finite(eb_bits_of(pair->inputs[i]));
        if (!term->is_dropped) {
            term->evidence = whole_evidence(gaussian_cost(gaussian, pair, pair->rival, i) -
                                            gaussian_cost(gaussian, pair, pair->winner, i));
        }
    }
}

/* Returns whether the block sums in floats. */
static int explain_block(const comparison *pair, const eb_block *block) {
    const eb_table *table = (const eb_table *)block->section;
    if (block->tag == EB_TAG_GRID) {
        explain_grid(pair, table);
    } else if (block->tag == EB_TAG_EDGE) {
        explain_edges(pair, table);
    } else if (block->tag == EB_TAG_BERN) {
        explain_bernoulli(pair, table);
    } else if (block->tag == EB_TAG_WGHT) {
        explain_weights(pair, table);
    } else {
        explain_gaussian(pair, (const eb_gaussian *)block->section);
    }
    return block->tag == EB_TAG_WGHT || block->tag == EB_TAG_GAUS;
}

/* The class and column with the highest score, leaving out one class. */
static int32_t best_class(const eb_model *model, const int32_t *scores, int32_t except,
                          uint32_t *best) {
    int32_t found = -1;
    for (int32_t i = 0; i < (int32_t)model->class_count; i++) {
        for (uint32_t column = model->first_column[i];
             i != except && column < model->first_column[i + 1]; column++) {
            if (found < 0 || scores[column] > scores[*best]) {
                found = i;
                *best = column;
            }
        }
    }
    return found;
}

static uint32_t magnitude(int32_t value) {
    return value < 0 ? 0 - (uint32_t)value : (uint32_t)value;
}

/* Fills in the evidence. The largest float term takes what rounding and saturation leave over. */
static void explain_blocks(const eb_model *model, comparison *pair, int32_t total) {
    eb_term *largest = NULL;
    uint32_t left_over = (uint32_t)total;
    for (const eb_block *block = model->blocks; block != model->blocks + model->block_count;
         block++) {
        const int is_float = explain_block(pair, block);
        for (const eb_term *end = pair->terms + block->count; pair->terms != end; pair->terms++) {
            left_over -= (uint32_t)pair->terms->evidence;
            if (is_float && (largest == NULL || largest->is_dropped ||
                             magnitude(pair->terms->evidence) > magnitude(largest->evidence))) {
                largest = pair->terms;
            }
        }
        pair->inputs += block->count;
        pair->rows += block->count;
    }
    if (largest != NULL) {
        largest->evidence = (int32_t)((uint32_t)largest->evidence + left_over);
    }
}

static void clear_term(eb_term *term, int32_t feature) {
    term->feature = (uint16_t)feature;
    term->joins_previous = 0;
    term->evidence = 0;
    term->low = eb_float_of(EB_SIGN_BIT | EB_EXPONENT_BITS);
    term->high = eb_float_of(EB_EXPONENT_BITS);
}

/* Of the input that was just classified, with a term for each of its inputs cleared. */
static comparison compare_the_best(const eb_model *model, const eb_workspace *workspace,
                                   const float *features, eb_explanation *explanation,
                                   eb_term *terms) {
    const int32_t *scores = eb_scores(workspace);
    comparison pair = {model->column_count, 0, 0, features, NULL, terms};
    explanation->winner = best_class(model, scores, -1, &pair.winner);
    pair.rival = pair.winner;
    explanation->runner_up = best_class(model, scores, explanation->winner, &pair.rival);
    explanation->lead = scores[pair.winner] - scores[pair.rival];
    explanation->prior = model->priors[pair.winner] - model->priors[pair.rival];

    for (size_t i = 0; i < model->input_count; i++) {
        clear_term(terms + i, model->picks != NULL ? model->picks[i] : (int32_t)i);
    }
    pair.rows = (const uint32_t *)(const void *)(workspace->memory + model->rows_at);
    if (model->picks != NULL) {
        pair.inputs = (const float *)(const void *)(workspace->memory + model->inputs_at);
    }
    return pair;
}

eb_error eb_explain(const eb_model *model, eb_workspace *workspace, const float *features,
                    size_t count, eb_explanation *explanation, eb_term *terms, size_t term_count) {
    eb_error error = eb_classify(model, workspace, features, count, &explanation->result);
    if (error != EB_SUCCESS || term_count != model->input_count) {
        return error != EB_SUCCESS ? error : EB_ERROR_COUNT;
    }
    comparison pair = compare_the_best(model, workspace, features, explanation, terms);
    explain_blocks(model, &pair, explanation->lead - explanation->prior);
    return EB_SUCCESS;
}

eb_error eb_explain_mixed(const eb_model *model, eb_workspace *workspace, const float *features,
                          size_t count, const eb_text *texts, size_t text_count,
                          eb_explanation *explanation, eb_term *terms, size_t term_count) {
    eb_error error = eb_classify_mixed(model, workspace, features, count, texts, text_count,
                                       &explanation->result);
    if (error != EB_SUCCESS || term_count != model->input_count + text_count ||
        (features == NULL && model->input_count != 0)) {
        return error != EB_SUCCESS ? error : EB_ERROR_COUNT;
    }
    comparison pair = compare_the_best(model, workspace, features, explanation, terms);
    int32_t of_columns = explanation->lead - explanation->prior;
    for (size_t which = 0; which < text_count; which++) {
        eb_term *term = terms + model->input_count + which;
        eb_text_reading reading;
        eb_read_text(model, workspace, which, texts + which, &reading);
        clear_term(term, eb_text_feature(model, which));
        term->evidence = (int32_t)(reading.sums[pair.rival] - reading.sums[pair.winner]);
        term->is_dropped = reading.total == 0;
        of_columns = (int32_t)((uint32_t)of_columns - (uint32_t)term->evidence);
    }
    if (features != NULL) {
        explain_blocks(model, &pair, of_columns);
    }
    return EB_SUCCESS;
}

float eb_nats(const eb_model *model, int32_t score) {
    return (float)score * (float)model->score_scale * (0.69314718f / EB_ONE_BIT);
}
