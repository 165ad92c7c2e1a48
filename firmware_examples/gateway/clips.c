/* A clip is a WAV file of what the model heard, and a manifest that gives its speed. */
#include "gateway.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define DIGITS 6
#define NAME_BYTES 96
#define WAVE_FORMAT_IEEE_FLOAT 3

typedef struct __attribute__((packed)) {
    char riff[4];
    uint32_t riff_bytes;
    char wave_format[8];
    uint32_t format_bytes;
    uint16_t format, channels;
    uint32_t rate, bytes_per_second;
    uint16_t frame_bytes, bits, extra_bytes;
    char fact[4];
    uint32_t fact_bytes, frames;
    char data[4];
    uint32_t data_bytes;
} WavHeader;

/* A clip's number, or 0 for a file that is not ours. */
static unsigned long number_of(const char *name) {
    const char *suffix = strrchr(name, '.');
    const size_t digits = strspn(name, "0123456789");
    const int is_ours = digits >= DIGITS && name[digits] == '-' && suffix != NULL &&
                        (strcmp(suffix, ".wav") == 0 || strcmp(suffix, ".csv") == 0);
    return is_ours ? strtoul(name, NULL, 10) : 0;
}

/* Removes the oldest clips until `room` bytes hold the rest. Returns the highest number seen. */
static unsigned long make_room(DIR *folder, double room) {
    for (unsigned long highest = 0;;) {
        unsigned long oldest = ULONG_MAX;
        double used = 0;
        rewinddir(folder);
        for (const struct dirent *entry = NULL; (entry = readdir(folder)) != NULL;) {
            struct stat facts;
            const unsigned long number = number_of(entry->d_name);
            if (number != 0 && fstatat(dirfd(folder), entry->d_name, &facts, 0) == 0) {
                used += (double)facts.st_size;
                oldest = number < oldest ? number : oldest;
                highest = number > highest ? number : highest;
            }
        }
        int has_removed = 0;
        rewinddir(folder);
        for (const struct dirent *entry = NULL; used > room && (entry = readdir(folder)) != NULL;) {
            if (number_of(entry->d_name) == oldest) {
                has_removed |= unlinkat(dirfd(folder), entry->d_name, 0) == 0;
            }
        }
        if (!has_removed) {
            return highest;
        }
    }
}

/* At a window's start, so that `explain` cuts the same windows; the last one whatever its length.
 */
static uint64_t clip_start(const Gateway *gateway, uint64_t wanted) {
    const Ring *ring = &gateway->ring;
    uint64_t start = ring->window_start;
    for (uint64_t back = 1; back <= ring->start_count && back <= WINDOW_STARTS; back++) {
        const uint64_t earlier = ring->starts[(ring->start_count - back) % WINDOW_STARTS];
        if (earlier < ring->unbroken_from || (back > 1 && ring->fed - earlier > wanted)) {
            break;
        }
        start = earlier;
    }
    return ring->written - start > ring->capacity ? ring->written - ring->capacity : start;
}

static int write_clip(const Gateway *gateway, const char *folder, const char *stem,
                      uint64_t start) {
    const Ring *ring = &gateway->ring;
    const eb_model *model = &gateway->engine->model;
    const uint32_t frames = (uint32_t)(ring->fed - start),
                   frame = model->axes * (uint32_t)sizeof(float);
    const WavHeader header = {"RIFF",
                              (uint32_t)sizeof header - 8 + frames * frame,
                              "WAVEfmt ",
                              18,
                              WAVE_FORMAT_IEEE_FLOAT,
                              (uint16_t)model->axes,
                              model->sample_rate,
                              model->sample_rate * frame,
                              (uint16_t)frame,
                              32,
                              0,
                              "fact",
                              4,
                              frames,
                              "data",
                              frames * frame};
    const uint64_t at = start & (ring->capacity - 1);
    const uint64_t first = frames < ring->capacity - at ? frames : ring->capacity - at;
    const Piece wav[] = {{&header, sizeof header},
                         {ring->samples + at * model->axes, first * frame},
                         {ring->samples, (frames - first) * frame}};
    char name[NAME_BYTES + 8], text[2 * NAME_BYTES], rpm[32] = "";
    (void)snprintf(name, sizeof name, "%s.wav", stem);
    const int cause = write_whole(folder, name, wav, 3);
    if (cause != 0) {
        return cause;
    }
    if (gateway->stated_rpm >= 0) {
        const double haste = model->window == 0 ? gateway->rate / model->sample_rate : 1;
        (void)snprintf(rpm, sizeof rpm, "%.9g", gateway->stated_rpm / haste);
    }
    const Piece manifest = {text,
                            (size_t)snprintf(text, sizeof text, "file,rpm\n%s,%s\n", name, rpm)};
    (void)snprintf(name, sizeof name, "%s.csv", stem);
    return write_whole(folder, name, &manifest, 1);
}

static const char *try_to_save(Gateway *gateway, const char *about, char *path) {
    const Settings *settings = &gateway->settings;
    const uint64_t start = clip_start(gateway, (uint64_t)(settings->clip_seconds * gateway->rate));
    const double bytes =
        (double)(gateway->ring.fed - start) * gateway->decoder.axis_count * sizeof(float);
    const double room = settings->clip_cap_mb * 1e6 - bytes - sizeof(WavHeader) - 2 * NAME_BYTES;
    if (bytes == 0 || room < 0) {
        return bytes == 0 ? "there are no samples" : "a clip is larger than --clip-cap";
    }
    char folder[PATH_MAX - 2 * NAME_BYTES], stem[NAME_BYTES];
    (void)snprintf(folder, sizeof folder, "%s/clips", settings->state);
    DIR *listing = mkdir(folder, 0777) == 0 || errno == EEXIST ? opendir(folder) : NULL;
    if (listing == NULL) {
        return strerror(errno);
    }
    const unsigned long highest = make_room(listing, room);
    closedir(listing);
    uint32_t *number = &gateway->counters.last_clip;
    *number = (highest > *number ? (uint32_t)highest : *number) + 1;
    (void)snprintf(stem, sizeof stem, "%0*u-%s", DIGITS, *number, about);
    for (char *at = stem; *at != 0; at++) { /* a class may be called anything */
        *at = isalnum((unsigned char)*at) || *at == '-' ? *at : (char)'_';
    }
    const int cause = write_clip(gateway, folder, stem, start);
    (void)snprintf(path, PATH_MAX, "%s/%s.wav", folder, stem);
    if (cause != 0) {
        unlink(path);
    }
    return cause != 0 ? strerror(cause) : NULL;
}

void save_clip(Gateway *gateway, const char *about, Clip *clip) {
    if (gateway->settings.state == NULL || gateway->settings.clip_seconds == 0) {
        clip->error = "clips need --state, and a --clip above 0";
    } else {
        clip->error = try_to_save(gateway, about, clip->path);
        gateway->counters.clips += clip->error == NULL;
        gateway->counters.failed_clips += clip->error != NULL;
    }
    if (clip->error != NULL) {
        clip->path[0] = 0;
    }
}
