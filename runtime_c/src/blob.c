/* Opens a blob. Whatever the other files read from it without checking is checked here. */
#include "score.h"
#include "sections.h"

static int open_head(eb_model *model, eb_section section) {
    const eb_head *head = (const eb_head *)section.data;
    if (section.length < sizeof *head) {
        return 0;
    }
    uint32_t classes = head->class_count;
    uint32_t columns = head->column_count;
    uint32_t padded = eb_round_up(columns, EB_SCORE_PADDING);
    if (head->feature_count - 1 >= EB_MAX_FEATURES || classes == 0 || columns > EB_MAX_COLUMNS ||
        head->score_scale - 1 >= EB_ONE_BIT || head->label_type > 3 ||
        section.length != sizeof *head + 4 * (padded + columns) + 2 * (classes + 1)) {
        return 0;
    }
    model->feature_count = head->feature_count;
    model->class_count = classes;
    model->column_count = columns;
    model->score_scale = head->score_scale;
    model->negligible_gap = EB_NEGLIGIBLE_BITS * EB_ONE_BIT / head->score_scale;
    model->priors = (const int32_t *)(const void *)(head + 1);
    model->limits = model->priors + padded;
    model->first_column = (const uint16_t *)(const void *)(model->limits + columns);

    int sound = model->first_column[0] == 0 && model->first_column[classes] == columns;
    for (uint32_t i = 0; i < classes; i++) {
        sound &= model->first_column[i] < model->first_column[i + 1];
    }
    for (uint32_t i = 0; i < padded; i++) {
        sound &= model->priors[i] <= 0 && model->priors[i] >= -EB_MAX_PRIOR_COST;
    }
    return sound;
}

static int names_are_sound(eb_section section, uint32_t count) {
    const uint32_t *starts = (const uint32_t *)section.data;
    int sound = section.length > 4 * count && ((const char *)section.data)[section.length - 1] == 0;
    for (uint32_t i = 0; sound && i < count; i++) {
        sound = starts[i] >= 4 * count && starts[i] < section.length;
    }
    return sound;
}

static int open_categories(eb_model *model, eb_section section) {
    const uint32_t *first = (const uint32_t *)section.data;
    const uint32_t features = model->feature_count;
    if (section.length <= 4 * (features + 1) || first[features] > EB_MAX_CATEGORIES) {
        return 0;
    }
    eb_section names = {first + features + 1, section.length - 4 * (features + 1)};
    int sound = names_are_sound(names, first[features]);
    for (uint32_t i = 0; i < features; i++) {
        sound &= first[i] <= first[i + 1];
    }
    model->categories = first;
    return sound;
}

static int open_picks(eb_model *model, eb_section section) {
    /* Blocks were counted against the features unless the picks come first. */
    int sound = model->picks == NULL && model->block_count == 0 && section.length % 2 == 0 &&
                section.length / 2 <= EB_MAX_FEATURES;
    model->picks = (const uint16_t *)section.data;
    model->input_count = section.length / 2;
    for (uint32_t i = 0; sound && i < model->input_count; i++) {
        sound = model->picks[i] < model->feature_count;
    }
    return sound;
}

/* Every block starts with the number of inputs that it takes. */
static int add_block(eb_model *model, uint32_t tag, eb_section section) {
    if (model->block_count == EB_MAX_BLOCKS || section.length < 16) {
        return 0;
    }
    eb_block *block = &model->blocks[model->block_count++];
    block->section = section.data;
    block->tag = tag;
    block->count = *(const uint32_t *)section.data;
    return block->count - 1 < EB_MAX_FEATURES;
}

static eb_error open_section(eb_model *model, uint32_t tag, eb_section section) {
    int sound = 0;
    if ((tag == EB_TAG_HEAD) != (model->priors == NULL)) {
        return EB_ERROR_MALFORMED;
    }
    switch (tag) {
    case EB_TAG_HEAD:
        sound = open_head(model, section);
        model->input_count = model->feature_count;
        break;
    case EB_TAG_CLAS:
        sound = model->class_names == NULL && names_are_sound(section, model->class_count);
        model->class_names = (const uint32_t *)section.data;
        break;
    case EB_TAG_PICK:
        sound = open_picks(model, section);
        break;
    case EB_TAG_FEAT:
        sound = names_are_sound(section, model->feature_count);
        model->feature_names = (const uint32_t *)section.data;
        break;
    case EB_TAG_CATS:
        sound = open_categories(model, section);
        break;
#if !defined(EB_WITHOUT_XFRM)
    case EB_TAG_XFRM:
        sound = model->transforms == NULL && eb_transforms_are_sound(model, section);
        model->transforms = section.data;
        model->transform_count = section.length / sizeof(eb_transform);
        break;
#endif
#if !defined(EB_WITHOUT_GRID)
    case EB_TAG_GRID:
        sound = add_block(model, tag, section) && eb_grid_is_sound(model, section);
        break;
#endif
#if !defined(EB_WITHOUT_GAUS)
    case EB_TAG_GAUS:
        sound = add_block(model, tag, section) && eb_gaussian_is_sound(model, section);
        break;
#endif
#if !defined(EB_WITHOUT_EDGE)
    case EB_TAG_EDGE:
        sound = add_block(model, tag, section) && eb_edges_are_sound(model, section);
        break;
#endif
#if !defined(EB_WITHOUT_BERN)
    case EB_TAG_BERN:
        sound = add_block(model, tag, section) && eb_bernoulli_is_sound(model, section);
        break;
#endif
#if !defined(EB_WITHOUT_WGHT)
    case EB_TAG_WGHT:
        sound = add_block(model, tag, section) && eb_weights_are_sound(model, section);
        break;
#endif
#if !defined(EB_WITHOUT_TEXT)
    case EB_TAG_TEXT:
        model->workspace_bytes = eb_text_workspace_bytes(model, section);
        sound = model->text == NULL && model->workspace_bytes != 0;
        model->text = section.data;
        model->text_count = sound ? *(const uint16_t *)section.data : 0;
        break;
#endif
    default:
        return tag & EB_TAG_OPTIONAL ? EB_SUCCESS : eb_open_front_end(model, tag, section);
    }
    return sound ? EB_SUCCESS : EB_ERROR_MALFORMED;
}

static eb_error open_sections(eb_model *model, const eb_header *header) {
    const eb_directory_entry *entry = (const eb_directory_entry *)(const void *)(header + 1);
    uint32_t end = (uint32_t)(sizeof *header + header->section_count * sizeof *entry);
    if (end > header->length || header->length > EB_MAX_BLOB_BYTES) {
        return EB_ERROR_MALFORMED;
    }
    for (uint32_t i = 0; i < header->section_count; i++, entry++) {
        eb_error error = EB_ERROR_MALFORMED;
        if (entry->offset % EB_ALIGNMENT == 0 && entry->offset >= end &&
            entry->offset <= header->length && entry->length <= header->length - entry->offset) {
            eb_section section = {(const uint8_t *)header + entry->offset, entry->length};
            error = open_section(model, entry->tag, section);
        }
        if (error != EB_SUCCESS) {
            for (int letter = 0; letter < 4; letter++) {
                uint8_t code = (uint8_t)(entry->tag >> 8 * letter);
                model->refused_section[letter] = (char)(code > ' ' && code <= '~' ? code : '?');
            }
            return error;
        }
        end = entry->offset + entry->length;
    }
    return EB_SUCCESS;
}

static eb_error plan_workspace(eb_model *model) {
    uint32_t inputs = 0;
    uint32_t looked_up = 0; /* inputs up to the last that selects a row */
    uint32_t scratch = 0;
    for (uint32_t i = 0; i < model->block_count; i++) {
        inputs += model->blocks[i].count;
        if (model->blocks[i].tag == EB_TAG_GAUS || model->blocks[i].tag == EB_TAG_WGHT) {
            scratch = 4 * (model->column_count + 3);
        } else {
            looked_up = inputs;
        }
    }
    if (model->class_names == NULL || inputs + model->text_count == 0 ||
        inputs != model->input_count || (model->text != NULL && model->front_end != NULL)) {
        return EB_ERROR_MALFORMED;
    }
    uint32_t per_input = 4 * eb_round_up(inputs, 4);
    uint32_t score_bytes = 4 * eb_round_up(model->column_count, EB_SCORE_PADDING);
    model->class_scores_at = model->column_count != model->class_count ? score_bytes : 0;
    model->rows_at = model->class_scores_at + score_bytes + EB_ALIGNMENT;
    /* With room for a last vector's spare lanes. */
    model->inputs_at = model->rows_at + 4 * eb_round_up(looked_up, 4) + EB_ALIGNMENT;
    model->scratch_at = model->inputs_at + (model->picks != NULL ? per_input : 0);
    model->text_at = model->scratch_at + eb_round_up(4 * scratch, EB_ALIGNMENT);
    model->workspace_bytes += model->text_at + EB_ALIGNMENT; /* it held what the texts need */
    return EB_SUCCESS;
}

static eb_error check_header(const eb_header *header, size_t size) {
    const size_t covered_from = offsetof(eb_header, length);
    if ((uintptr_t)header % EB_ALIGNMENT != 0) {
        return EB_ERROR_ALIGNMENT;
    }
    if (header == NULL || size < sizeof header->magic || header->magic != EB_MAGIC) {
        return EB_ERROR_NOT_A_MODEL;
    }
    if (size < sizeof *header || size < header->length) {
        return EB_ERROR_TRUNCATED;
    }
    if (header->length < sizeof *header ||
        header->checksum !=
            eb_crc32(0, (const uint8_t *)header + covered_from, header->length - covered_from)) {
        return EB_ERROR_CHECKSUM;
    }
    return header->version == EB_FORMAT_VERSION ? EB_SUCCESS : EB_ERROR_VERSION;
}

EB_COLD eb_error eb_model_open(eb_model *model, const void *blob, size_t size) {
    const eb_header *header = (const eb_header *)blob;
    volatile uint8_t *bytes = (volatile uint8_t *)model; /* volatile keeps memset out of the link */
    for (size_t i = 0; i < sizeof *model; i++) {
        bytes[i] = 0;
    }
    eb_error error = check_header(header, size);
    if (error == EB_SUCCESS) {
        error = open_sections(model, header);
    }
    if (error == EB_SUCCESS) {
        error = plan_workspace(model);
    }
    if (error != EB_SUCCESS) {
        model->feature_count = model->class_count = model->column_count = 0;
        model->sample_rate = model->window = model->text_count = 0;
        return error;
    }
    model->blob = blob;
    model->blob_bytes = header->length;
    model->checksum = header->checksum;
    return EB_SUCCESS;
}
