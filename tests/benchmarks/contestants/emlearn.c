/* emlearn's Gaussian naive Bayes. */
#include "contestant.h"
#include "data.h"

#define EML_MAX_CLASSES CLASSES
#include "eml_bayes.h"

static EmlBayesModel model = {CLASSES, FEATURES, (EmlBayesSummary *)summaries};

void prepare(void) {}

void stage(const float *input) { (void)input; }

uint32_t answer(const float *row) { return (uint32_t)eml_bayes_predict(&model, row, FEATURES); }
