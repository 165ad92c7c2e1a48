/* For emulation: plays a file of the host over and over, at its own rate by the host's clock.
 * `edgebayes emulate --sensor` writes it: an eb_sensor, then int16 samples. */
#include "../boards/common/semihosting.h"
#include "board.h"
#include "sensor.h"

#define BLOCK_SAMPLES (BOARD_PAYLOAD_BYTES > 1024 ? 384 : 36)
#define BACKLOG_SECONDS 2u /* what its FIFO holds */

static const char file_name[] = "sensor.bin";
static int16_t samples[BLOCK_SAMPLES];
static const eb_sensor *described;
static uintptr_t file;
static uint32_t file_instants, position;
static uint32_t started, delivered;

void sensor_start(eb_sensor *sensor) {
    file = call_host(SYS_OPEN, (uintptr_t)file_name, MODE_READ, sizeof file_name - 1);
    if (file == UINTPTR_MAX || call_host(SYS_READ, file, (uintptr_t)sensor, sizeof *sensor) != 0) {
        sensor->rate = 0;
        return;
    }
    described = sensor;
    file_instants = (uint32_t)((call_host(SYS_FLEN, file, 0, 0) - sizeof *sensor) /
                               (sizeof *samples * sensor->axes));
}

static uint32_t instants_due(void) {
    uint64_t nanoseconds = 0; /* QEMU's tick */
    call_host_with(SYS_ELAPSED, &nanoseconds);
    const uint32_t now = (uint32_t)(nanoseconds / 1000 * described->rate / 1000000);
    if (started == 0) {
        started = 1;
        delivered = now;
    }
    return now - delivered;
}

void sensor_read(sensor_block *block) {
    const uint32_t instant_bytes = sizeof *samples * described->axes;
    const uint32_t due = instants_due();
    uint32_t count = BLOCK_SAMPLES / described->axes;
    block->samples = samples;
    block->lost = due > BACKLOG_SECONDS * described->rate ? due - count : 0;
    position = (position + block->lost % file_instants) % file_instants;
    count = count < file_instants - position ? count : file_instants - position;
    /* Whole blocks, unless the sensor is so slow that they would come late. */
    block->instants = due >= count ? count : due > described->rate / 16 ? due : 0;
    if (block->instants != 0) {
        call_host(SYS_SEEK, file, sizeof *described + (uintptr_t)position * instant_bytes, 0);
        call_host(SYS_READ, file, (uintptr_t)samples, block->instants * instant_bytes);
    }
    position += (uint32_t)block->instants;
    delivered += block->lost + (uint32_t)block->instants;
}
