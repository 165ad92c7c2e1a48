/* Optional: turns a stream's windows into a few alarms, and learns what this machine's health
 * sounds like. See docs/alarms.md.
 *
 * Call all of it from the side that processes the stream. */
#ifndef EDGEBAYES_MONITOR_H
#define EDGEBAYES_MONITOR_H

#include "edgebayes.h"

#ifdef __cplusplus
extern "C" {
#endif

#define EB_MONITOR_SPEEDS 32 /* that the baseline holds, each 5% wide */
#define EB_MONITOR_LEVELS 6  /* four octaves from the top, all below them, and the whole */
#define EB_MONITOR_FAULTS 4  /* outer race, inner race, ball, cage */
#define EB_MONITOR_BLOCK 256
#define EB_MONITOR_SUSPECTS 4
#define EB_MONITOR_NAME_BYTES 48
#define EB_TREND_POINTS 48

/* The most pressing first: a bad sensor puts the others in doubt. */
typedef enum {
    EB_ALARM_SILENT,
    EB_ALARM_SIGNAL, /* flat, clipped or not finite */
    EB_ALARM_NO_SHAFT,
    EB_ALARM_FAULT,
    EB_ALARM_VELOCITY,
    EB_ALARM_CHANGE,
    EB_ALARM_VELOCITY_WARNING,
    EB_ALARMS
} eb_alarm;

typedef enum {
    EB_MACHINE_UNKNOWN,
    EB_MACHINE_STOPPED,
    EB_MACHINE_SETTLING, /* its speed has just changed */
    EB_MACHINE_RUNNING
} eb_machine;

/* Zero stands for the default in each field. */
typedef struct {
    float hold_seconds;  /* of clear evidence before a fault is raised: 5 */
    float learn_seconds; /* per speed: 3600 */
    float rise_db;       /* over the baseline, that counts as a change: 8 */
    float warning_mm_s, alarm_mm_s;
    float true_rate;        /* Hz, if it is not quite the model's */
    float snapshot_seconds; /* for a sensor that sends short snapshots: the signal in each, */
    float snapshot_period;  /* and the seconds from one to the next, if known */
    const char *healthy;    /* class names with commas between; by default normal and its like */
} eb_monitor_config;

typedef struct {
    float rpm;        /* 0: it stands; negative: not known */
    uint32_t is_live; /* the drive says so now. A nameplate's speed does not tell that it runs */
} eb_drive;

typedef struct {
    float mean, variance;
} eb_usual;

typedef struct {
    float rpm; /* 0 for windows without a speed */
    float seconds, seconds_error, wanted_seconds;
    uint32_t windows, comb_windows;
    eb_usual levels[EB_MONITOR_LEVELS]; /* dB */
    eb_usual combs[EB_MONITOR_FAULTS];
} eb_speed_baseline;

typedef struct {
    uint32_t count, interval; /* seconds that a point covers */
    uint32_t opened, last, windows;
    float mean;
    uint32_t times[EB_TREND_POINTS];
    float values[EB_TREND_POINTS];
} eb_trend;

typedef struct {
    uint32_t name_checksum;
    float evidence;
} eb_suspect;

/* All that must outlive a power cut. It holds no pointer, and is the same on every core. */
typedef struct {
    uint32_t checksum, version;

    /* Read these freely. */
    uint64_t windows[3]; /* by eb_status */
    uint64_t stopped_windows;
    uint32_t alarms_raised;
    uint32_t active;                         /* a bit per eb_alarm */
    uint32_t clock_seconds, running_seconds; /* since the first start, and the last reset */
    float evidence[EB_ALARMS];               /* from 0 to 1, at which an alarm is raised */
    uint32_t is_frozen;
    uint32_t speed_count;
    eb_speed_baseline speeds[EB_MONITOR_SPEEDS];

    /* Private. */
    float clock_fraction, running_fraction;
    float vouched_seconds, vouched_error;
    uint32_t signal_reason, shaft_reason;
    char fault[EB_MONITOR_NAME_BYTES];
    eb_suspect suspects[EB_MONITOR_SUSPECTS];
    eb_trend trend;
} eb_monitor_state;

typedef struct {
    float block[EB_MAX_AXES][EB_MONITOR_BLOCK];
    float sums[EB_MONITOR_LEVELS], levels[EB_MONITOR_LEVELS];
    uint32_t filled, blocks, instants, has_levels;
} eb_ear;

typedef struct {
    eb_monitor_state state;

    /* Private. */
    eb_monitor_config config;
    eb_ear ear;
    float steady_rpm, unsettled_seconds;
} eb_monitor;

/* What became of one window. A number that was not measured is NaN. */
typedef struct {
    uint32_t raised, cleared; /* a bit per eb_alarm */
    eb_machine machine;
    uint32_t was_learnt;
    float rpm, velocity_mm_s;
    float fault_db[EB_MONITOR_FAULTS]; /* each fault's tallest line, over the floor */
    float rise_db;                     /* of the level that stands highest over its baseline */
} eb_verdict;

/* Starts with nothing learnt. `config` is copied, but not the text that it points to. */
void eb_monitor_init(eb_monitor *monitor, const eb_monitor_config *config);

/* Hears the instants that the stream took, axes interleaved, up to the end of a window. */
void eb_monitor_listen(eb_monitor *monitor, const float *samples, size_t instants, uint32_t axes);

/* Forgets the unfinished window. Call it with eb_stream_lost, and for a new model. */
void eb_monitor_lost(eb_monitor *monitor);

/* Weighs the result that eb_stream_process has just given. */
void eb_monitor_judge(eb_monitor *monitor, const eb_stream *stream, const eb_result *result,
                      eb_drive drive, eb_verdict *verdict);

/* Says that windows have stopped coming. Returns the bit of the alarm if this raises it. */
uint32_t eb_monitor_silence(eb_monitor *monitor);

/* Says that time passed with no signal, such as with the power off. The trend needs it. */
void eb_monitor_wait(eb_monitor *monitor, uint32_t seconds);

/* What an alarm is about, or was when it was last raised: a class name for EB_ALARM_FAULT. */
const char *eb_monitor_alarm_name(const eb_monitor *monitor, eb_alarm alarm);

/* The name of the most pressing alarm that is active, or NULL. */
const char *eb_monitor_alarm(const eb_monitor *monitor);

/* Days until velocity reaches `limit_mm_s`; 0 if it has, NaN without a clear rising trend. */
float eb_monitor_days_until(const eb_monitor *monitor, float limit_mm_s);

/* Vouches that the machine is healthy for its next `seconds` of running (0: learn_seconds). All of
 * it extends the baseline, whatever the model says, and faults and changes are not raised. */
void eb_monitor_learn(eb_monitor *monitor, float seconds);

/* Stops all learning, and puts what was learnt to use. */
void eb_monitor_freeze(eb_monitor *monitor);

/* Ends every alarm, and returns their bits. One whose cause remains is raised anew. */
uint32_t eb_monitor_clear(eb_monitor *monitor);

/* For a repaired machine: also forgets the baseline, trend and age. The counters stay. */
uint32_t eb_monitor_reset(eb_monitor *monitor);

/* Checksums the state for storing. Keep two copies, and overwrite them in turn. */
const eb_monitor_state *eb_monitor_seal(eb_monitor *monitor);

/* Takes back a sealed state after eb_monitor_init. After a failure the monitor is unchanged. */
eb_error eb_monitor_restore(eb_monitor *monitor, const eb_monitor_state *saved);

/* Whether a class of this model counts as healthy, without which none counts as a fault. */
int eb_monitor_knows_health(const eb_monitor *monitor, const eb_model *model);

/* The mm/s^2 in one unit of the model's samples; 0 if it measures no velocity. */
float eb_monitor_unit(const eb_model *model);

#ifdef __cplusplus
}
#endif

#endif
