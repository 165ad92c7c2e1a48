/* What the driver asks of each library. A generated data.h holds the model and the inputs. */
#ifndef CONTESTANT_H
#define CONTESTANT_H

#include <stddef.h>
#include <stdint.h>

void prepare(void);

/* Untimed, for work that destroys its input. */
void stage(const float *input);

uint32_t answer(const float *input);

#endif
