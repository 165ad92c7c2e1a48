/* Classes, features and categories by name. */
#include "score.h"

static int32_t position_of(const uint32_t *names, uint32_t first, uint32_t end, const char *name,
                           size_t length) {
    for (uint32_t i = first; i < end; i++) {
        const char *own = eb_name_at(names, (int32_t)i);
        size_t same = 0;
        while (same < length && own[same] != 0 && own[same] == name[same]) {
            same++;
        }
        if (same == length && own[same] == 0) {
            return (int32_t)(i - first);
        }
    }
    return -1;
}

const char *eb_class_name(const eb_model *model, int32_t class_index) {
    const int exists = (uint32_t)class_index < model->class_count;
    return exists ? eb_name_at(model->class_names, class_index) : "";
}

const char *eb_feature_name(const eb_model *model, int32_t feature) {
    const int exists = model->feature_names != NULL && (uint32_t)feature < model->feature_count;
    return exists ? eb_name_at(model->feature_names, feature) : "";
}

int32_t eb_feature_index(const eb_model *model, const char *name, size_t length) {
    const uint32_t count = model->feature_names != NULL ? model->feature_count : 0;
    return position_of(model->feature_names, 0, count, name, length);
}

/* The names of all categories follow the number of each feature's first one. */
static const uint32_t *categories_of(const eb_model *model, int32_t feature, uint32_t *first,
                                     uint32_t *end) {
    if (model->categories == NULL || (uint32_t)feature >= model->feature_count) {
        *first = *end = 0;
        return NULL;
    }
    *first = model->categories[feature];
    *end = model->categories[feature + 1];
    return model->categories + model->feature_count + 1;
}

float eb_category_code(const eb_model *model, int32_t feature, const char *name, size_t length) {
    uint32_t first = 0, end = 0;
    const uint32_t *names = categories_of(model, feature, &first, &end);
    const int32_t code = position_of(names, first, end, name, length);
    if (code <= 0) {
        return eb_float_of(code == 0 ? 0 : EB_NAN_BITS);
    }
    return eb_float_of(eb_quotient_bits((uint32_t)code, 1));
}

const char *eb_category_name(const eb_model *model, int32_t feature, int32_t code) {
    uint32_t first = 0, end = 0;
    const uint32_t *names = categories_of(model, feature, &first, &end);
    return (uint32_t)code < end - first ? eb_name_at(names, (int32_t)first + code) : "";
}
