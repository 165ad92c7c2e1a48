/* Bytes to instants, speeds and gaps. */
#include "gateway.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define BATCH 256
#define SEPARATORS " \t,;"
#define PATIENT_LINES 100
#define LARGEST_COUNTER 9e15

static int is_special(const Settings *settings, unsigned channel) {
    return channel == settings->speed_column || channel == settings->counter_column;
}

void prepare_decoder(Gateway *gateway) {
    const Settings *settings = &gateway->settings;
    const eb_model *model = &gateway->engine->model;
    Decoder *decoder = &gateway->decoder;
    if (settings->axis_count != 0 && settings->axis_count != model->axes) {
        refuse("--axes names %u channels, and the model takes %u", settings->axis_count,
               model->axes);
    }
    if (settings->speed_column != 0 && settings->speed_column == settings->counter_column) {
        refuse("--speed-column and --counter-column cannot be the same");
    }
    unsigned last = settings->speed_column > settings->counter_column ? settings->speed_column
                                                                      : settings->counter_column;
    for (unsigned axis = 0, next = 1; axis < model->axes; axis++, next++) {
        while (is_special(settings, next)) {
            next++;
        }
        const unsigned channel = settings->axis_count != 0 ? settings->axes[axis] : next;
        if (is_special(settings, channel)) {
            refuse("channel %u cannot be both an axis and a column of speeds or counts", channel);
        }
        decoder->axes[axis] = channel - 1;
        last = channel > last ? channel : last;
    }
    decoder->axis_count = model->axes;
    decoder->channels = settings->channels != 0 ? settings->channels : last;
    if (decoder->channels < last) {
        refuse("--channels is %u, and channel %u is needed", decoder->channels, last);
    }
    const Format *format = &settings->format;
    const double full_scale = format->kind == FORMAT_INTEGER ? 1u << (format->bits - 1) : 1;
    const double unit = settings->unit_mm_s2;
    decoder->gain = (float)((settings->scale != 0 ? settings->scale : 1 / full_scale) *
                            (unit != 0 ? (float)unit / eb_monitor_unit(model) : 1));
}

/* A binary counter wraps with its type. One that goes back has restarted. */
static void take_counter(Gateway *gateway, double value) {
    const Format *format = &gateway->settings.format;
    Decoder *decoder = &gateway->decoder;
    const int64_t counter = fabs(value) < LARGEST_COUNTER ? (int64_t)value : -1;
    int64_t skipped = counter - decoder->counter - 1;
    if (format->kind == FORMAT_INTEGER) {
        skipped &= ((int64_t)1 << format->bits) - 1;
    } else if (counter == 0 && decoder->counter >= UINT8_MAX &&
               (decoder->counter & (decoder->counter + 1)) == 0) {
        skipped = 0;
    }
    if (decoder->has_counter && skipped != 0) {
        take_gap(gateway, skipped > 0 ? (uint64_t)skipped : 0);
    }
    decoder->counter = counter;
    decoder->has_counter = 1;
}

static void take_row(Gateway *gateway, const double *values) {
    const Settings *settings = &gateway->settings;
    const Decoder *decoder = &gateway->decoder;
    float instant[EB_MAX_AXES];
    if (settings->counter_column != 0) {
        take_counter(gateway, values[settings->counter_column - 1]);
    }
    if (settings->speed_column != 0) {
        take_speed(gateway, values[settings->speed_column - 1] * settings->speed_scale,
                   settings->speed_expiry);
    }
    for (unsigned axis = 0; axis < decoder->axis_count; axis++) {
        instant[axis] = (float)values[decoder->axes[axis]] * decoder->gain;
    }
    take_instants(gateway, instant, 1);
}

static inline double value_at(const Format *format, const uint8_t *bytes) {
    if (format->kind == FORMAT_FLOAT) {
        float value = 0;
        memcpy(&value, bytes, sizeof value);
        return value;
    }
    uint32_t word = 0;
    for (unsigned i = 0; i < format->bytes; i++) {
        word = word << 8 | bytes[format->is_big_endian ? i : format->bytes - 1 - i];
    }
    word <<= 32 - format->bits - format->shift;
    const unsigned spare = 32 - format->bits;
    return format->is_signed ? (double)((int32_t)word >> spare) : (double)(word >> spare);
}

static void take_frames(Gateway *gateway, const uint8_t *bytes, size_t frames) {
    const Format format = gateway->settings.format;
    const Decoder *decoder = &gateway->decoder;
    const size_t stride = (size_t)decoder->channels * format.bytes, axes = decoder->axis_count;
    if (gateway->settings.speed_column != 0 || gateway->settings.counter_column != 0) {
        for (double values[MAX_CHANNELS] = {0}; frames != 0; frames--, bytes += stride) {
            for (size_t i = 0; i < decoder->channels; i++) {
                values[i] = value_at(&format, bytes + i * format.bytes);
            }
            take_row(gateway, values);
        }
    }
    while (frames != 0) {
        float samples[BATCH * EB_MAX_AXES];
        const size_t count = frames < BATCH ? frames : BATCH;
        for (size_t axis = 0; axis < axes; axis++) {
            const uint8_t *at = bytes + (size_t)decoder->axes[axis] * format.bytes;
            for (size_t i = 0; i < count; i++, at += stride) {
                samples[i * axes + axis] = (float)value_at(&format, at) * decoder->gain;
            }
        }
        take_instants(gateway, samples, count);
        frames -= count, bytes += count * stride;
    }
}

static void decode_binary(Gateway *gateway, const uint8_t *bytes, size_t size) {
    Unfinished *rest = &gateway->decoder.rest;
    const size_t stride = (size_t)gateway->decoder.channels * gateway->settings.format.bytes;
    if (rest->size != 0) {
        const size_t taken = size < stride - rest->size ? size : stride - rest->size;
        memcpy(rest->bytes + rest->size, bytes, taken);
        rest->size += taken, bytes += taken, size -= taken;
        if (rest->size < stride) {
            return;
        }
        take_frames(gateway, (const uint8_t *)rest->bytes, 1);
    }
    const size_t frames = stride != 0 ? size / stride : 0;
    take_frames(gateway, bytes, frames);
    rest->size = size - frames * stride;
    memcpy(rest->bytes, bytes + size - rest->size, rest->size);
}

static int parse_row(const char *line, unsigned channels, double *values) {
    for (unsigned i = 0; i < channels; i++) {
        char *end = NULL;
        values[i] = strtod(line, &end);
        if (end == line || (*end != 0 && strchr(SEPARATORS, *end) == NULL)) {
            return 0;
        }
        line = end + strspn(end, " \t");
        line += *line == ',' || *line == ';';
    }
    return line[strspn(line, " \t")] == 0;
}

/* Before the first sample, an unreadable line is a heading or a boot log, and no loss. */
static void take_line(Gateway *gateway, char *line) {
    Decoder *decoder = &gateway->decoder;
    double values[MAX_CHANNELS] = {0};
    if (line != NULL && parse_row(line, decoder->channels, values)) {
        decoder->unreadable = 0;
        take_row(gateway, values);
        return;
    }
    if (gateway->ring.written != 0 && gateway->settings.counter_column == 0) {
        take_gap(gateway, 1);
    }
    if (++decoder->unreadable >= PATIENT_LINES && !decoder->has_complained) {
        decoder->has_complained = 1;
        notice("%d lines in a row are not %u number%s; check --channels, --format and --baud",
               PATIENT_LINES, decoder->channels, decoder->channels == 1 ? "" : "s");
    }
}

void split_lines(Gateway *gateway, Unfinished *line, const uint8_t *bytes, size_t size,
                 void (*take)(Gateway *, char *)) {
    for (const uint8_t *end = bytes + size; bytes != end; bytes++) {
        if (*bytes == '\n' || *bytes == '\r') {
            line->bytes[line->size] = 0;
            if (strspn(line->bytes, " \t") != line->size) {
                take(gateway, line->is_spoilt ? NULL : line->bytes);
            }
            line->size = 0, line->is_spoilt = 0;
        } else {
            line->is_spoilt |= *bytes == 0 || line->size == LONGEST_LINE;
            line->bytes[line->size] = (char)*bytes;
            line->size += line->size < LONGEST_LINE;
        }
    }
}

/* A live signal's floats are never all printable for this long. */
static int looks_like_text(const uint8_t *bytes, size_t size) {
    const size_t judged = 256;
    size_t at = 0;
    while (at < size && at < judged && (isprint(bytes[at]) || isspace(bytes[at]))) {
        at++;
    }
    return at == judged && memchr(bytes, '\n', judged) != NULL;
}

void decode(Gateway *gateway, const uint8_t *bytes, size_t size) {
    Decoder *decoder = &gateway->decoder;
    if (!decoder->has_begun && size >= 12 && memcmp(bytes, "RIFF", 4) == 0 &&
        memcmp(bytes + 8, "WAVE", 4) == 0) {
        refuse("the input is a WAV file, not raw samples: pipe in `edgebayes play FILE`, or give "
               "arecord `-t raw`");
    }
    const int is_text = gateway->settings.format.kind == FORMAT_TEXT || !takes_samples(gateway);
    if (!decoder->has_begun && !is_text && gateway->settings.format.kind == FORMAT_FLOAT &&
        looks_like_text(bytes, size)) {
        refuse("the input is text, not raw samples: give --format text");
    }
    if (!decoder->has_begun && is_text && size >= 2 && (bytes[0] ^ bytes[1]) == 1 &&
        bytes[0] >= 0xfe) {
        refuse("the input is UTF-16: pipe it through `iconv -f UTF-16 -t UTF-8`");
    }
    if (!decoder->has_begun && is_text && size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0) {
        bytes += 3, size -= 3;
    }
    decoder->has_begun = 1;
    if (!takes_samples(gateway)) {
        split_rows(gateway, bytes, size);
    } else if (is_text) {
        split_lines(gateway, &decoder->rest, bytes, size, take_line);
    } else {
        decode_binary(gateway, bytes, size);
    }
}

void end_decoding(Gateway *gateway, int is_whole) {
    Decoder *decoder = &gateway->decoder;
    if (!takes_samples(gateway)) {
        end_rows(gateway, is_whole);
    } else if (is_whole && gateway->settings.format.kind == FORMAT_TEXT) {
        decode(gateway, (const uint8_t *)"\n", 1);
    }
    decoder->rest.size = 0, decoder->rest.is_spoilt = 0;
    decoder->has_counter = 0;
}
