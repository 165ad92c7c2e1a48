/* BBC micro:bit, an nRF51822: a Cortex-M0. */
#include "board.h"

const char board_name[] = "cortex-m0";
