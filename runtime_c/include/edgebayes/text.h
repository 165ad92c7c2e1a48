/* Classifying text, alone or beside other columns. */
#ifndef EDGEBAYES_TEXT_H
#define EDGEBAYES_TEXT_H

#include "model.h"

#ifdef __cplusplus
extern "C" {
#endif

#define EB_MAX_TEXTS 16          /* text columns of a model */
#define EB_MAX_TEXT_BYTES 262144 /* a longer text is judged by this much, and is unfamiliar */

/* UTF-8, which may be broken and needs no NUL. One that is empty or all spaces is missing. */
typedef struct {
    const char *bytes;
    size_t length;
} eb_text;

/* Classifies a text with a model whose text_count is 1. Any other columns count as missing. */
eb_error eb_classify_text(const eb_model *model, eb_workspace *workspace, const char *text,
                          size_t length, eb_result *result);

/* Classifies a row and exactly text_count texts. The row's values at the texts' own features are
 * not read. With `features` NULL and `count` 0, all other columns count as missing. */
eb_error eb_classify_mixed(const eb_model *model, eb_workspace *workspace, const float *features,
                           size_t count, const eb_text *texts, size_t text_count,
                           eb_result *result);

/* The feature that a text stands for, which gives its name; -1 if there is no such text. */
int32_t eb_text_feature(const eb_model *model, size_t text);

typedef struct {
    uint32_t known; /* to the model; terms that are only punctuation do not count as that */
    uint32_t total;
} eb_term_counts;

/* The terms in the texts that were last classified in this workspace. */
eb_term_counts eb_terms_read(const eb_model *model, const eb_workspace *workspace);

/* ---- Explaining ---- */

/* As eb_explain. It fills input_count terms, and then one for each whole text. */
eb_error eb_explain_mixed(const eb_model *model, eb_workspace *workspace, const float *features,
                          size_t count, const eb_text *texts, size_t text_count,
                          eb_explanation *explanation, eb_term *terms, size_t term_count);

/* The kinds of term that a text is cut into. A word is also one CJK character, emoji or sign. */
typedef enum {
    EB_TERM_WORD = 0,
    EB_TERM_PAIR = 1,     /* of words; the first word also pairs with the start of the text */
    EB_TERM_TRIPLE = 2,   /* of words */
    EB_TERM_GAPPED = 3,   /* two words with any one between them */
    EB_TERM_SHAPE = 4,    /* a word with digits, whichever digits they are */
    EB_TERM_LETTERS3 = 5, /* three characters of a word, whose start and end count as one each */
    EB_TERM_LETTERS4 = 6,
    EB_TERM_LETTERS5 = 7
} eb_term_kind;

typedef struct {
    uint32_t start, end; /* in bytes, within the text */
    uint32_t number;     /* the same wherever this term of the model occurs */
    int32_t evidence;    /* for the winner and against the runner-up, rounded */
    uint8_t kind;        /* an eb_term_kind */
} eb_text_term;

/* Finds the terms that count in text number `which` of an explained input. It writes the first
 * `capacity` of them, and returns how many there are, or an eb_error. Takes 2 KB of stack. */
int32_t eb_explain_text(const eb_model *model, eb_workspace *workspace, size_t which, eb_text text,
                        const eb_explanation *explanation, eb_text_term *terms, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
