/* The command line, and files of settings. */
#ifndef GATEWAY_SETTINGS_H
#define GATEWAY_SETTINGS_H

#include "edgebayes_monitor.h"

#define MAX_CHANNELS 64
#define EXIT_BAD_USAGE 2

typedef enum { FORMAT_INTEGER, FORMAT_FLOAT, FORMAT_TEXT, FORMAT_CSV } FormatKind;

typedef struct {
    FormatKind kind;
    unsigned bytes, bits, shift;
    int is_signed, is_big_endian;
} Format;

/* A number that was not given is NaN, or 0 where 0 means nothing. Channels count from 1. */
typedef struct {
    const char *model, *input, *state, *control, *asset;
    Format format;
    unsigned channels, axes[EB_MAX_AXES], axis_count;
    unsigned speed_column, counter_column, baud;
    unsigned snapshot; /* UINT_MAX until the model has been asked */
    double scale, unit_mm_s2, rate, rpm, speed_scale, speed_expiry, snapshot_period;
    double hold, learn, rise, warning, alarm, silence, age_hours;
    double summary, clip_seconds, clip_cap_mb;
    const char *healthy;
    const char *option_for_samples; /* one that was given, and is of no use without them */
    int changes_only, is_always_on, is_vouched;
} Settings;

void read_settings(Settings *settings, int count, char **arguments);

/* Parses all of `text` as a finite number. */
int parse_number(const char *text, double *number);

/* A line on standard error; `refuse` then exits with EXIT_BAD_USAGE. */
__attribute__((format(printf, 1, 2))) void notice(const char *format, ...);
#define refuse(...) (notice(__VA_ARGS__), exit(EXIT_BAD_USAGE))

#endif
