/* No sensor: the device classifies what a host sends. Put your driver in this file's place. */
#include "sensor.h"

void sensor_start(eb_sensor *sensor) { sensor->rate = 0; }

void sensor_read(sensor_block *block) {
    block->samples = NULL;
    block->instants = 0;
    block->lost = 0;
}
