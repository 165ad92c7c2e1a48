/* The state file holds two records, which are overwritten in turn and in place. A kill or a power
 * cut can spoil only the one being written, and a full disk neither. */
#include "gateway.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define MAGIC "EBG1"
#define LOCK_TRIES 50
#define LOCK_WAIT_MICROSECONDS 20000
#define LONGEST_OUTAGE (366 * 86400) /* more is a clock that has only now been set */

static Record record;

_Static_assert(sizeof record == RECORD_BYTES, "a record fills its place");

static uint32_t checksum(void) {
    const size_t start = offsetof(Record, generation);
    return eb_crc32(0, (const uint8_t *)&record + start, sizeof record - start);
}

static int read_record(const Gateway *gateway, uint64_t place) {
    return pread(gateway->state_file, &record, sizeof record, (off_t)(place * RECORD_BYTES)) ==
               sizeof record &&
           memcmp(record.magic, MAGIC, 4) == 0 && record.checksum == checksum();
}

static void resume(Gateway *gateway, const Record *saved) {
    const uint32_t refusals = gateway->counters.model_refusals;
    gateway->generation = saved->generation;
    gateway->counters = saved->counters;
    Counters *counters = &gateway->counters;
    counters->model_refusals += refusals;
    counters->discarded_samples = counters->samples - counters->judged_samples;
    const double outage = (double)time(NULL) - (double)saved->time;
    if (outage >= 0 && outage < LONGEST_OUTAGE) {
        eb_monitor_wait(&gateway->monitor, (uint32_t)outage);
        if (outage < saved->live_seconds) {
            const double left = saved->live_seconds - outage, most = gateway->settings.speed_expiry;
            take_speed(gateway, saved->live_rpm, left < most ? left : most);
        }
    }
    eb_counters_restore(gateway->engine->drift, saved->drift, gateway->engine->drift->bytes);
    size_t bytes = 0;
    void *history = eb_stream_history(&gateway->engine->stream, &bytes);
    if (history != NULL && bytes == saved->history_bytes && bytes <= HISTORY_BYTES &&
        saved->history_model == gateway->engine->model.checksum) {
        memcpy(history, saved->history, bytes);
    }
}

static void restore(Gateway *gateway, const char *path) {
    const uint64_t first = read_record(gateway, 0) ? record.generation : 0;
    const uint64_t second = read_record(gateway, 1) ? record.generation : 0;
    if (read_record(gateway, second > first) &&
        eb_monitor_restore(&gateway->monitor, &record.monitor) == EB_SUCCESS) {
        resume(gateway, &record);
    } else if (lseek(gateway->state_file, 0, SEEK_END) > RECORD_BYTES) {
        notice("%s is damaged, or from another version: starting with nothing learnt", path);
    }
}

static void make_folders(const char *folder) {
    char path[PATH_MAX];
    for (size_t end = 1; end <= strlen(folder); end++) {
        if (folder[end] == '/' || folder[end] == 0) {
            (void)snprintf(path, sizeof path, "%.*s", (int)end, folder);
            mkdir(path, 0777);
        }
    }
}

static int is_disk_full(void) { return errno == ENOSPC || errno == EDQUOT; }

/* Waits a moment, for a gateway that was killed and is not quite gone. */
static int open_locked(const char *folder, const char *path) {
    make_folders(folder);
    const int descriptor = is_disk_full() ? -1 : open(path, O_RDWR | O_CREAT, 0666);
    for (int tries = 0; descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) != 0; tries++) {
        if (tries == LOCK_TRIES) {
            refuse("another gateway keeps its state in %s; give each a folder of its own", folder);
        }
        usleep(LOCK_WAIT_MICROSECONDS);
    }
    return descriptor;
}

void open_state(Gateway *gateway) {
    const char *folder = gateway->settings.state;
    char path[PATH_MAX];
    gateway->state_file = -1;
    if (folder == NULL) {
        return;
    }
    if (snprintf(path, sizeof path, "%s/state", folder) > PATH_MAX - NAME_MAX) {
        refuse("the name of the state folder is too long");
    }
    gateway->state_file = open_locked(folder, path);
    if (gateway->state_file < 0) {
        if (!is_disk_full()) {
            refuse("%s: %s", path, strerror(errno));
        }
        notice("%s: %s; nothing will survive a restart", path, strerror(errno));
        return;
    }
    restore(gateway, path);
    if (gateway->generation == 0) { /* takes the room for both records while there is some */
        save_state(gateway);
        sync_folder(folder);
    }
    keep_spare_model(gateway);
}

void save_state(Gateway *gateway) {
    static int has_complained;
    Record *next = &record;
    gateway->saved_at = seconds_now();
    gateway->saved_at_sample = gateway->ring.written;
    if (gateway->state_file < 0) {
        return;
    }
    memset(&record, 0, sizeof record);
    memcpy(next->magic, MAGIC, 4);
    next->generation = gateway->generation + 1;
    next->time = time(NULL);
    next->counters = gateway->counters;
    if (gateway->live_until > gateway->ring.written) {
        next->live_rpm = gateway->live_rpm;
        next->live_seconds =
            (float)((double)(gateway->live_until - gateway->ring.written) / gateway->rate);
    }
    size_t bytes = 0;
    const void *history = eb_stream_history(&gateway->engine->stream, &bytes);
    if (history != NULL && bytes <= HISTORY_BYTES) {
        memcpy(next->history, history, bytes);
        next->history_bytes = (uint32_t)bytes;
        next->history_model = gateway->engine->model.checksum;
    }
    memcpy(next->drift, gateway->engine->drift, gateway->engine->drift->bytes);
    next->monitor = *eb_monitor_seal(&gateway->monitor);
    next->checksum = checksum();
    errno = ENOSPC; /* what a short write means */
    const off_t place = (off_t)(gateway->generation % 2 * RECORD_BYTES);
    if (pwrite(gateway->state_file, &record, sizeof record, place) == sizeof record &&
        fdatasync(gateway->state_file) == 0) {
        gateway->generation++;
        has_complained = 0;
        return;
    }
    gateway->counters.failed_saves++;
    if (!has_complained++) {
        notice("the state cannot be saved: %s; the watch goes on", strerror(errno));
    }
}

void sync_folder(const char *folder) {
    const int descriptor = open(folder, O_RDONLY | O_DIRECTORY);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

int write_whole(const char *folder, const char *name, const Piece *pieces, int count) {
    char draft[PATH_MAX], path[PATH_MAX];
    (void)snprintf(draft, sizeof draft, "%s/.draft", folder);
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(draft, "wb");
    if (file == NULL) {
        return errno;
    }
    int is_written = 1;
    for (int i = 0; is_written && i < count; i++) {
        is_written = fwrite(pieces[i].bytes, 1, pieces[i].size, file) == pieces[i].size;
    }
    is_written =
        is_written && fflush(file) == 0 && fsync(fileno(file)) == 0 && rename(draft, path) == 0;
    const int cause = is_written ? 0 : errno;
    (void)fclose(file);
    if (is_written) {
        sync_folder(folder);
    } else {
        unlink(draft);
    }
    return cause;
}
