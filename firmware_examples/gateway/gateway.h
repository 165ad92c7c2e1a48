/* edgebayes-gateway: one machine's samples, or rows or texts, in, lines of JSON out. See
 * docs/gateway.md.
 *
 *   source -> decoding -> watching (ring, stream, monitor) -> lines, clips, keeping
 *   source -> cells -> rows (columns) -> lines, keeping
 */
#ifndef GATEWAY_H
#define GATEWAY_H

#include "settings.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#define LONGEST_LINE 1024
#define LONGEST_ROW (1 << 20)
#define MOST_CELLS 65536
#define CELL_SEPARATORS ",;\t"
#define CELL 64           /* instants that share a speed */
#define WINDOW_STARTS 256 /* that a clip may start at */
#define HISTORY_BYTES 8192
#define DRIFT_BYTES 8192
#define RECOUNT_FILE "recount" /* in the state folder, it asks for that command */
#define SPARE_MODEL "last-good.ebb"

/* A model file, opened, with the memory that runs it. */
typedef struct {
    eb_model model;
    eb_stream stream;
    eb_workspace workspace;
    eb_counters *drift;
    uint32_t drift_memory[DRIFT_BYTES / 4];
    float row[EB_MAX_FEATURES];          /* these two for a table */
    uint32_t column_of[EB_MAX_FEATURES]; /* each feature that is scored */
    void *memory;
    size_t bytes;
} Engine;

/* Since the first start with this state folder. */
typedef struct {
    uint64_t samples, judged_samples, discarded_samples, lost_samples;
    uint32_t gaps, starts, model_loads, model_refusals, clips, failed_clips, failed_saves;
    uint32_t last_clip;
} Counters;

/* The latest instants, and the speed at each. Positions count from this start of the program. */
typedef struct {
    float *samples;
    eb_drive *drives;  /* per cell */
    uint64_t capacity; /* instants: a power of two */
    uint64_t written, fed;
    uint64_t window_start, unbroken_from;
    uint64_t starts[WINDOW_STARTS], start_count;
} Ring;

typedef struct {
    char bytes[LONGEST_LINE + 1];
    size_t size;
    int is_spoilt; /* too long, or its start was missed */
} Unfinished;

typedef struct {
    unsigned channels, axes[EB_MAX_AXES], axis_count;
    float gain;
    Unfinished rest;
    int has_begun, has_counter, has_complained;
    int64_t counter;
    uint64_t unreadable; /* lines since the last good one */
} Decoder;

typedef enum { LAYOUT_SAMPLES, LAYOUT_TEXT, LAYOUT_CELLS, LAYOUT_NUMBERED } Layout;
typedef enum { CELL_START, PLAIN, QUOTED, JUST_CLOSED } Quoting;

/* The input of a model that takes a line at a time. */
typedef struct {
    Layout layout;
    char *line;
    size_t size; /* stops at LONGEST_ROW + 1 */
    Quoting quoting;
    unsigned quoted_lines;
    int has_rows; /* a header, or a sound row: what comes before those may be a title */
    int is_after_return, has_complained;
    char separator, decimal_mark;
    const char *header; /* NULL if the columns go by position */
    size_t header_size, header_cells;
} Table;

/* Each ends with a NUL, and has lost its quotes and the spaces around it. */
typedef struct {
    char bytes[LONGEST_ROW + 1];
    eb_text each[MOST_CELLS];
    size_t count;
} Cells;

typedef struct {
    int descriptor; /* -1 while it is being reopened */
    int reopens, is_serial;
} Source;

typedef struct {
    Settings settings;
    double rate;
    Source source;
    Decoder decoder;
    Table table;
    Ring ring;
    Engine *engine;
    struct stat model_seen;
    eb_monitor monitor;
    Counters counters;

    float live_rpm;
    uint64_t live_until; /* a position; 0 without a live speed */
    float stated_rpm;    /* to the stream */
    uint64_t missing;    /* instants lost and not yet reported */
    int has_gap;

    int control, state_file;
    Unfinished command;
    uint64_t generation, saved_at_sample;
    double saved_at, heard_at, summarised_at, summary_due;
    uint64_t longest_unfinished;
    eb_result last_result;
    eb_verdict last_verdict;
    int printed_machine;
    float unprinted_seconds;
} Gateway;

static inline int takes_samples(const Gateway *gateway) {
    return gateway->engine->model.sample_rate != 0;
}

static inline int is_blank(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

/* ---- duties.c ---- */

double seconds_now(void); /* monotonic */
void start_gateway(Gateway *gateway);
void do_chores(Gateway *gateway, double now);
void stop_gateway(Gateway *gateway);

/* ---- source.c ---- */

void open_source(Gateway *gateway);
void reopen_source(Gateway *gateway);

/* Returns 0 at the end of the input, and -1 if it failed. */
int read_source(Gateway *gateway);

/* ---- decoding.c ---- */

void prepare_decoder(Gateway *gateway);
void decode(Gateway *gateway, const uint8_t *bytes, size_t size);

/* Takes a last line that has no end, and forgets a part of an instant. */
void end_decoding(Gateway *gateway, int is_whole);

/* Calls `take` with each line that these bytes complete, or with NULL for a spoilt one. */
void split_lines(Gateway *gateway, Unfinished *line, const uint8_t *bytes, size_t size,
                 void (*take)(Gateway *, char *));

/* ---- cells.c ---- */

/* Calls take_row_line with each line that these bytes complete. */
void split_rows(Gateway *gateway, const uint8_t *bytes, size_t size);
void forget_line(Table *table);
size_t split_cells(Cells *cells, const char *line, size_t size, char separator);

/* ---- columns.c ---- */

/* About what share of the model's columns these cells name. */
double share_named(const eb_model *model, const Cells *cells);

/* By the names in `header`, or by position if that is NULL. Returns a name that it lacks. */
const char *match_columns(Engine *engine, const Cells *header);

/* Fills the engine's row, and `texts`. Returns the name of a column with a word for a number. */
const char *read_cells(Engine *engine, const Cells *cells, Table *table, eb_text *texts);

/* Finite values stay finite, and the others are missing. */
float narrowed(double value);

/* ---- rows.c ---- */

void prepare_rows(Gateway *gateway);

/* Finds a new model's columns in the input. Returns why it cannot read that, or NULL. */
const char *fit_rows(Gateway *gateway, Engine *engine);
void take_row_line(Gateway *gateway);
void end_rows(Gateway *gateway, int is_whole);

/* ---- models.c ---- */

void load_first_model(Gateway *gateway);
void look_for_new_model(Gateway *gateway);
void keep_spare_model(const Gateway *gateway);
void release_engine(Engine *engine);

/* ---- watching.c ---- */

void prepare_ring(Gateway *gateway);
void take_instants(Gateway *gateway, const float *samples, size_t instants);
void take_speed(Gateway *gateway, double rpm, double seconds); /* for which it holds */

/* Drops the unfinished window. `instants` is 0 if it is not known how many were lost. */
void take_gap(Gateway *gateway, uint64_t instants);
void report_gap(Gateway *gateway);
void drop_unfinished(Gateway *gateway);

/* Gives the unfinished window to a new engine. */
void replay_unfinished(Gateway *gateway);

/* ---- control.c ---- */

void open_control(Gateway *gateway);
void read_control(Gateway *gateway);
void look_for_recount(Gateway *gateway);

/* ---- keeping.c ---- */

#define RECORD_BYTES 20480 /* whole pages, so that no disk block holds two */

typedef struct {
    char magic[4];
    uint32_t checksum;
    uint64_t generation;
    int64_t time;
    Counters counters;
    float live_rpm, live_seconds;
    uint32_t history_bytes, history_model;
    eb_monitor_state monitor;
    uint8_t history[HISTORY_BYTES];
    _Alignas(4096) uint8_t drift[DRIFT_BYTES]; /* gateway_state.py reads this */
} Record;

void open_state(Gateway *gateway);
void save_state(Gateway *gateway);
void sync_folder(const char *folder);

typedef struct {
    const void *bytes;
    size_t size;
} Piece;

/* The file appears whole or not at all. Returns 0, or an errno. */
int write_whole(const char *folder, const char *name, const Piece *pieces, int count);

/* ---- clips.c ---- */

typedef struct {
    char path[PATH_MAX]; /* "" if none was saved */
    const char *error;
} Clip;

void save_clip(Gateway *gateway, const char *about, Clip *clip);

/* ---- lines.c ---- */

/* `clip` may be NULL. */
void print_window(Gateway *gateway, uint64_t instants, const Clip *clip);
void print_row(Gateway *gateway, const char *problem); /* that may be NULL */
void print_alarms(Gateway *gateway, uint32_t raised, uint32_t cleared);
void print_summary(Gateway *gateway, const char *event);
void print_event(Gateway *gateway, const char *event, const char *key, const char *text);
void print_loss(Gateway *gateway, uint64_t instants);

/* Returns 0 once nobody reads the output. */
int flush_lines(void);

#endif
