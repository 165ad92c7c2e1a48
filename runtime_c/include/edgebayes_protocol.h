/* Optional: a whole device. It classifies a sensor, and serves `edgebayes flash`, `validate` and
 * `record` over any stream of bytes. See docs/protocol.md.
 *
 * Call all of it from one thread, and none of it from an interrupt. */
#ifndef EDGEBAYES_PROTOCOL_H
#define EDGEBAYES_PROTOCOL_H

#include "edgebayes_store.h"

#ifdef __cplusplus
extern "C" {
#endif

#define EB_PROTOCOL_VERSION 2
#define EB_FRAME_OVERHEAD 8   /* bytes of a frame buffer that hold no payload */
#define EB_MIN_FRAME_BYTES 76 /* 332 or more keep an upload's overhead below 10% */
#define EB_LEASE_SECONDS 10   /* of a host's silence, after which the sensor is classified again */

typedef struct {
    uint32_t rate; /* Hz; 0 if there is no sensor */
    uint32_t axes;
    float scale; /* of one count, in the unit of the recordings */
} eb_sensor;

/* Measures each call to the runtime, for `validate`. */
typedef struct {
    void (*count_start)(void);
    uint32_t (*count_stop)(void); /* ticks since count_start */
    void (*stack_mark)(void);
    uint32_t (*stack_used)(void); /* bytes since stack_mark */
    uint32_t is_emulated;         /* then the host turns ticks into instructions */
} eb_meter;

typedef struct {
    const char *board_name;
    const eb_flash *flash;
    void *memory; /* for the model's workspace, input and drift counters; aligned to 4 bytes */
    size_t memory_bytes;
    uint32_t *frame; /* holds one request */
    size_t frame_bytes;
    void (*send)(void *context, const uint8_t *bytes, size_t size);
    void *context;

    /* The rest may be zero. */
    eb_sensor sensor;
    void (*report)(void *context, const eb_result *result); /* each window, or line of text */
    /* Asked before a stored model runs, at every start too. Returns nonzero to let it. */
    int (*is_trusted)(void *context, const uint8_t *blob, size_t blob_bytes,
                      const uint8_t *signature, size_t signature_bytes);
    const void *built_in_blob; /* runs while the store has no model */
    size_t built_in_bytes;
    const eb_meter *meter;
} eb_device_config;

/* Since the start. Each stops at 2^32 - 1. */
typedef struct {
    uint32_t predictions;
    uint32_t by_status[3];
    uint32_t lost_samples;
    uint32_t bad_frames;
    uint32_t repeated_requests;
    uint32_t updates; /* rollbacks too */
    uint32_t refused_updates;
} eb_device_counters;

typedef struct {
    /* Read these freely. */
    eb_model model;
    eb_device_counters counters;
    eb_counters
        *drift; /* of the model, in the memory that it leaves; NULL if there is too little */

    /* Private. */
    const eb_device_config *config;
    eb_store store;
    eb_workspace workspace;
    eb_stream stream;
    eb_result result;
    uint32_t needed_bytes, built_in_checksum;
    uint32_t ticks, result_ticks;
    uint16_t idle_ticks, stack_bytes;
    float sensor_rpm;
    uint32_t sensed, unheard; /* instants: in all, and since the last request */
    uint32_t packed_bytes;
    uint32_t frame_length, sent_checksum;
    uint32_t last_checksum, last_results; /* of the last request */
    uint16_t last_sequence;
    int8_t last_status;
    uint8_t is_escaped, awaits_frame, mode, is_on_trial, has_built_in;
} eb_device;

/* Starts with the newest stored model, or else the built-in one. `config` must outlive the device.
 * EB_ERROR_NO_MODEL only means that it waits for one; after any other error, do not use it. */
int eb_device_init(eb_device *device, const eb_device_config *config);

/* Takes bytes from the host, in pieces of any size, and answers each request that they complete.
 * With a model of text, each line that comes outside a frame is classified, and given to `report`.
 */
void eb_device_receive(eb_device *device, const uint8_t *bytes, size_t size);

/* Takes the sensor's next instants, axes interleaved, which follow `lost` that were missed. */
void eb_device_sense(eb_device *device, const int16_t *samples, size_t instants, uint32_t lost);

/* States the speed of the shaft that the sensor watches; 0 if it is not known. A device starts
 * with the one that a host had it keep, as the store's note. */
void eb_device_set_speed(eb_device *device, float rpm);

/* The sensor's stream, for eb_stream_reading, eb_stream_set_age and the like; NULL while the sensor
 * is not being classified. It starts anew after an update, and after a host has used the device. */
eb_stream *eb_device_stream(eb_device *device);

/* Tells the host of a processor exception. This one call is meant for a fault handler. */
void eb_device_fault(eb_device *device, uint32_t cause, uint32_t address);

/* The vector path that the runtime was compiled for. */
const char *eb_vector_name(void);

#ifdef __cplusplus
}
#endif

#endif
