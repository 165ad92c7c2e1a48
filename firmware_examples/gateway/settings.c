#include "settings.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MAX_SETTINGS_BYTES 16384
#define GENERAL_OPTIONS 7 /* come first; the others are for samples */
#define YEAR 3.2e7

typedef enum { TEXT, NUMBER, WHOLE, FLAG, FORMAT, AXES, UNIT } OptionKind;

typedef struct {
    const char *name, *value;
    OptionKind kind;
    size_t offset;
    double least, most;
    const char *help;
} Option;

#define AT(field) offsetof(Settings, field)

static const Option options[] = {
    {"model", "FILE", TEXT, AT(model), 0, 0, "the model; replace the file to load another"},
    {"input", "PATH", TEXT, AT(input), 0, 0, "a FIFO, serial device or file (standard input)"},
    {"baud", "RATE", WHOLE, AT(baud), 1200, 4e6, "of a serial device (115200)"},
    {"control", "FIFO", TEXT, AT(control), 0, 0, "takes speeds and commands (STATE/control)"},
    {"state", "FOLDER", TEXT, AT(state), 0, 0, "keeps the baseline, alarms, counters and clips"},
    {"asset", "NAME", TEXT, AT(asset), 0, 0, "printed in every line"},
    {"summary", "S", NUMBER, AT(summary), 1e-3, YEAR, "between summaries (3600)"},
    {"format", "TYPE", FORMAT, 0, 0, 0, "f32, s16, s24, s32, text, csv, or IIO's le:s12/16>>4"},
    {"channels", "N", WHOLE, AT(channels), 1, MAX_CHANNELS, "values per instant"},
    {"axes", "1,2,3", AXES, 0, 0, 0, "the channels that the model gets (the first ones)"},
    {"scale", "N", NUMBER, AT(scale), 1e-20, 1e20, "of one count (full scale is 1)"},
    {"unit", "UNIT", UNIT, 0, 0, 0, "after scaling: g, mg, m/s2, mm/s2, in/s2 (the model's)"},
    {"rate", "HZ", NUMBER, AT(rate), 1, 2e6, "the true sample rate (the model's)"},
    {"counter-column", "N", WHOLE, AT(counter_column), 1, MAX_CHANNELS, "counts the instants"},
    {"snapshot", "SAMPLES", WHOLE, AT(snapshot), 0, 1e9,
     "the sensor sends bursts this long; 0 if not"},
    {"snapshot-period", "S", NUMBER, AT(snapshot_period), 1e-3, 1e6, "from one burst to the next"},
    {"rpm", "N", NUMBER, AT(rpm), 0, 1e6, "the shaft's speed while there is no live one"},
    {"always-on", "", FLAG, AT(is_always_on), 0, 0, "the drive never stops: --rpm is live"},
    {"speed-column", "N", WHOLE, AT(speed_column), 1, MAX_CHANNELS, "holds the live speed"},
    {"speed-scale", "N", NUMBER, AT(speed_scale), 1e-20, 1e20, "rpm per count of it (1)"},
    {"speed-expiry", "S", NUMBER, AT(speed_expiry), 1e-3, YEAR, "life of a live speed (30)"},
    {"changes", "", FLAG, AT(changes_only), 0, 0, "print only changes, and the summary"},
    {"healthy", "A,B", TEXT, AT(healthy), 0, 0, "the healthy classes (normal, and its like)"},
    {"hold", "S", NUMBER, AT(hold), 0.1, 86400, "of clear evidence before an alarm (5)"},
    {"learn", "S", NUMBER, AT(learn), 0.1, 1e6, "of running that the baseline takes (3600)"},
    {"known-healthy", "", FLAG, AT(is_vouched), 0, 0, "learn the first baseline without doubt"},
    {"rise", "DB", NUMBER, AT(rise), 1, 200, "over the baseline, that is a change (8)"},
    {"warning", "MM/S", NUMBER, AT(warning), 1e-3, 1e4, "the warning limit of velocity RMS"},
    {"alarm", "MM/S", NUMBER, AT(alarm), 1e-3, 1e4, "its alarm limit"},
    {"silence", "S", NUMBER, AT(silence), 0.1, YEAR, "without samples, before an alarm (60)"},
    {"age", "HOURS", NUMBER, AT(age_hours), 0, 1e6, "the bearing's at the first start (0)"},
    {"clip", "S", NUMBER, AT(clip_seconds), 0, 600, "of signal saved with an alarm (5)"},
    {"clip-cap", "MB", NUMBER, AT(clip_cap_mb), 0, 1e6, "for all clips; the oldest go (50)"},
};

void notice(const char *format, ...) {
    va_list values;
    va_start(values, format);
    (void)fputs("edgebayes-gateway: ", stderr);
    (void)vfprintf(stderr, format, values);
    (void)fputc('\n', stderr);
    va_end(values);
}

int parse_number(const char *text, double *number) {
    char *end = NULL;
    *number = strtod(text, &end);
    return end != text && *end == 0 && isfinite(*number);
}

static void show_help(void) {
    puts("Usage: edgebayes-gateway MODEL [OPTIONS] < samples\n\n"
         "Watches one machine's vibration, and prints a line of JSON per window. With a model\n"
         "of text or of a table, it answers each line instead.\n\n"
         "  --settings FILE          lines of NAME = VALUE, for any of the options below");
    for (const Option *option = options; option != options + COUNT_OF(options); option++) {
        printf("  --%s %-*s %s\n", option->name, 21 - (int)strlen(option->name), option->value,
               option->help);
    }
    puts(
        "\nCommands for the control FIFO: rpm N, lost [N], learn [S], freeze, reset, clear, clip,\n"
        "recount, summary.");
    exit(EXIT_SUCCESS);
}

/* The notation of the kernel's scan_elements/..._type. */
static int parse_scan_type(const char *text, Format *format) {
    if ((strncmp(text, "le:", 3) != 0 && strncmp(text, "be:", 3) != 0) || text[3] == 0 ||
        strchr("sSuU", text[3]) == NULL) {
        return 0;
    }
    char *end = NULL;
    const unsigned long bits = strtoul(text + 4, &end, 10);
    const unsigned long stored = *end == '/' ? strtoul(end + 1, &end, 10) : 0;
    const unsigned long shift = strncmp(end, ">>", 2) == 0 ? strtoul(end + 2, &end, 10) : 0;
    *format = (Format){FORMAT_INTEGER,  (unsigned)stored / 8,    (unsigned)bits,
                       (unsigned)shift, tolower(text[3]) == 's', text[0] == 'b'};
    return *end == 0 && stored % 8 == 0 && stored <= 32 && bits - 1 < stored &&
           shift <= stored - bits;
}

static int parse_format(const char *text, Format *format) {
    static const char *const aliases[][2] = {
        {"s16", "le:s16/16"}, {"s24", "le:s24/24"}, {"s32", "le:s32/32"}};
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        text = strcmp(text, aliases[i][0]) == 0 ? aliases[i][1] : text;
    }
    *format = (Format){.kind = strcmp(text, "text") == 0  ? FORMAT_TEXT
                               : strcmp(text, "csv") == 0 ? FORMAT_CSV
                                                          : FORMAT_FLOAT,
                       .bytes = 4};
    return format->kind != FORMAT_FLOAT || strcmp(text, "f32") == 0 ||
           parse_scan_type(text, format);
}

static int parse_axes(const char *text, Settings *settings) {
    for (settings->axis_count = 0; settings->axis_count < EB_MAX_AXES;) {
        char *end = NULL;
        const unsigned long channel = strtoul(text, &end, 10);
        settings->axes[settings->axis_count++] = (unsigned)channel;
        if (channel - 1 >= MAX_CHANNELS || *end != ',') {
            return channel - 1 < MAX_CHANNELS && *end == 0;
        }
        text = end + 1;
    }
    return 0;
}

static int parse_unit(const char *text, double *mm_s2) {
    static const struct {
        const char *name;
        double mm_s2;
    } units[] = {{"g", 9806.65}, {"mg", 9.80665}, {"m/s2", 1000}, {"mm/s2", 1}, {"in/s2", 25.4}};
    *mm_s2 = 0;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        *mm_s2 = strcmp(text, units[i].name) == 0 ? units[i].mm_s2 : *mm_s2;
    }
    return *mm_s2 != 0;
}

static int apply(Settings *settings, const Option *option, const char *text) {
    void *field = (char *)settings + option->offset;
    double number = 0;
    const int is_in_range =
        parse_number(text, &number) && number >= option->least && number <= option->most;
    switch (option->kind) {
    case TEXT:
        *(const char **)field = text;
        return *text != 0;
    case NUMBER:
        *(double *)field = number;
        return is_in_range;
    case WHOLE:
        *(unsigned *)field = is_in_range ? (unsigned)number : 0;
        return is_in_range && *(unsigned *)field == number;
    case FLAG:
        *(int *)field = strcmp(text, "yes") == 0;
        return *(int *)field || strcmp(text, "no") == 0;
    case FORMAT:
        return parse_format(text, &settings->format);
    case AXES:
        return parse_axes(text, settings);
    default:
        return parse_unit(text, &settings->unit_mm_s2);
    }
}

static const Option *find_option(const char *name) {
    for (const Option *option = options; option != options + COUNT_OF(options); option++) {
        if (strcmp(name, option->name) == 0) {
            return option;
        }
    }
    refuse("there is no option --%s; see --help", name);
}

static void set_option(Settings *settings, const Option *option, const char *text) {
    if (apply(settings, option, text)) {
        const int is_general = option->kind == FORMAT ? settings->format.kind >= FORMAT_TEXT
                                                      : option - options < GENERAL_OPTIONS;
        settings->option_for_samples = is_general ? settings->option_for_samples : option->name;
        return;
    }
    if (option->kind == NUMBER || option->kind == WHOLE) {
        refuse("--%s takes a %snumber from %g to %g, not '%s'", option->name,
               option->kind == WHOLE ? "whole " : "", option->least, option->most, text);
    }
    refuse("--%s cannot be '%s': %s", option->name, text,
           option->kind == FLAG ? "yes or no" : option->help);
}

static char *trimmed(char *text) {
    size_t length = strlen(text);
    while (length != 0 && isspace((unsigned char)text[length - 1])) {
        text[--length] = 0;
    }
    return text + strspn(text, " \t");
}

static void read_file(Settings *settings, const char *path) {
    static char text[MAX_SETTINGS_BYTES + 1]; /* the settings point into it */
    FILE *file = fopen(path, "rb");
    const size_t size = file != NULL ? fread(text, 1, MAX_SETTINGS_BYTES, file) : 0;
    if (file == NULL || ferror(file)) {
        refuse("%s: %s", path, strerror(errno));
    }
    (void)fclose(file);
    text[size] = 0;
    if (size == MAX_SETTINGS_BYTES || strlen(text) != size) {
        refuse("%s: settings are text in UTF-8, of less than 16 KB", path);
    }
    char *rest = text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    for (char *line = NULL; (line = strsep(&rest, "\r\n")) != NULL;) {
        line = trimmed(line);
        if (*line == 0 || *line == '#') {
            continue;
        }
        char *value = strchr(line, '=');
        if (value == NULL) {
            refuse("%s: '%s' is not NAME = VALUE", path, line);
        }
        *value = 0;
        set_option(settings, find_option(trimmed(line)), trimmed(value + 1));
    }
}

static void check_together(const Settings *settings) {
    if (settings->model == NULL) {
        refuse("name a model: edgebayes-gateway MODEL [OPTIONS] < samples; see --help");
    }

    if (settings->alarm != 0 && settings->warning >= settings->alarm) {
        refuse("--warning must be below --alarm");
    }
    if (settings->is_always_on && isnan(settings->rpm)) {
        refuse("--always-on needs --rpm");
    }
}

void read_settings(Settings *settings, int count, char **arguments) {
    *settings = (Settings){.format = {.kind = FORMAT_FLOAT, .bytes = 4},
                           .baud = 115200,
                           .snapshot = UINT_MAX,
                           .rpm = NAN,
                           .speed_scale = 1,
                           .speed_expiry = 30,
                           .summary = 3600,
                           .silence = 60,
                           .clip_seconds = 5,
                           .clip_cap_mb = 50};
    for (int i = 1, models = 0, files = 0; i < count; i++) {
        if (strcmp(arguments[i], "--help") == 0 || strcmp(arguments[i], "-h") == 0) {
            show_help();
        }
        if (strncmp(arguments[i], "--", 2) != 0) {
            if (models++ != 0) {
                refuse("'%s' is one model too many; samples come from --input", arguments[i]);
            }
            settings->model = arguments[i];
            continue;
        }
        char name[32];
        const size_t length = strcspn(arguments[i], "=");
        const char *value = arguments[i][length] == '=' ? arguments[i] + length + 1 : NULL;
        (void)snprintf(name, sizeof name, "%.*s", (int)length - 2, arguments[i] + 2);
        const Option *option = strcmp(name, "settings") != 0 ? find_option(name) : NULL;
        const int is_flag = option != NULL && option->kind == FLAG;
        if (value == NULL && !is_flag && i + 1 == count) {
            refuse("--%s needs a value", name);
        }
        const char *text = value != NULL ? value : is_flag ? "yes" : arguments[++i];
        if (option != NULL) {
            set_option(settings, option, text);
        } else if (files++ == 0) {
            read_file(settings, text);
        } else {
            refuse("--settings may be given once");
        }
    }
    check_together(settings);
}
