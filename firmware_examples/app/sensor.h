/* What the application needs of an accelerometer. One file in sensors/ implements it. */
#ifndef SENSOR_H
#define SENSOR_H

#include "edgebayes_protocol.h"

typedef struct {
    const int16_t *samples; /* axes interleaved; valid until the next sensor_read */
    size_t instants;
    uint32_t lost; /* instants missed before these; at least 1 after an overrun of unknown length */
} sensor_block;

/* Starts sampling, and describes the sensor. Leaves the rate at 0 if there is none. */
void sensor_start(eb_sensor *sensor);

/* Takes what has been sampled since the last call, without waiting. */
void sensor_read(sensor_block *block);

#endif
