/* Changes inputs before they are scored: scaling, wrapping, Box-Cox and Yeo-Johnson. */
#include "score.h"
#include "sections.h"

#define LN_2 0.69314718f
#define LARGEST 1e30f
#define LARGEST_POWER 64.0f
#define MOST_TURNS 1e6f

EB_COLD int eb_transforms_are_sound(const eb_model *model, eb_section section) {
    const eb_transform *transform = (const eb_transform *)section.data;
    int sound = model->picks != NULL && section.length % sizeof *transform == 0;
    for (size_t left = section.length / sizeof *transform; sound && left > 0; left--, transform++) {
        const uint32_t scale = eb_bits_of(transform->scale) & ~EB_SIGN_BIT;
        const uint32_t parameter = eb_bits_of(transform->parameter) & ~EB_SIGN_BIT;
        sound = transform->input < model->input_count && transform->kind <= EB_YEO_JOHNSON &&
                eb_is_finite(eb_bits_of(transform->shift)) && scale != 0 && eb_is_finite(scale) &&
                parameter <= eb_bits_of(LARGEST) && (parameter != 0 || transform->kind != EB_WRAP);
    }
    return sound;
}

static float within(float limit, float value) {
    return value > limit ? limit : value < -limit ? -limit : value;
}

/* Of a positive normal number, as 2 atanh((m - 1) / (m + 1)) for a mantissa m near 1. */
static float natural_log(float value) {
    const uint32_t shifted = eb_bits_of(value) + 0x004afb0du; /* sqrt(1/2) becomes 1 */
    const float mantissa = eb_float_of((shifted & EB_MANTISSA_BITS) + 0x3f3504f3u);
    const float ratio = (mantissa - 1.0f) / (mantissa + 1.0f);
    const float square = eb_product(ratio, ratio);
    float sum = 0.0f;
    for (int odd = 9; odd > 0; odd -= 2) {
        sum = eb_product(sum, square) + 2.0f / (float)odd;
    }
    return eb_product(sum, ratio) + eb_product((float)((int32_t)(shifted >> 23) - 127), LN_2);
}

/* e^power - 1, precise near zero too. */
static float exp_minus_one(float power) {
    const int32_t twos = (int32_t)(power / LN_2);
    const float rest = power - eb_product((float)twos, LN_2);
    float sum = 0.0f;
    for (int order = 9; order > 0; order--) {
        sum = eb_product(sum + 1.0f, rest) / (float)order;
    }
    const float doubling = eb_float_of((uint32_t)(twos + 127) << 23);
    return eb_product(sum, doubling) + (doubling - 1.0f);
}

static float box_cox(float value, float lambda) {
    const float logarithm = natural_log(value > FLT_MIN ? value : FLT_MIN);
    if (lambda == 0.0f) {
        return logarithm;
    }
    return exp_minus_one(within(LARGEST_POWER, logarithm * lambda)) / lambda;
}

static float wrapped(float value, float period) {
    const float turns = (float)(int32_t)within(MOST_TURNS, value / period);
    const float rest = value - eb_product(turns, period);
    return rest < 0.0f ? rest + period : rest;
}

void eb_transform_inputs(const eb_model *model, float *inputs) {
    const eb_transform *transform = (const eb_transform *)model->transforms;
    for (uint32_t left = model->transform_count; left > 0; left--, transform++) {
        float value = inputs[transform->input];
        if (!eb_is_finite(eb_bits_of(value))) {
            continue;
        }
        const float parameter = transform->parameter;
        value = within(LARGEST, eb_product(value - transform->shift, transform->scale));
        if (transform->kind == EB_WRAP) {
            value = wrapped(value, parameter);
        } else if (transform->kind == EB_BOX_COX) {
            value = box_cox(value, parameter);
        } else if (transform->kind == EB_YEO_JOHNSON) {
            value = value >= 0.0f ? box_cox(1.0f + value, parameter)
                                  : -box_cox(1.0f - value, 2.0f - parameter);
        }
        inputs[transform->input] = within(LARGEST, value);
    }
}
