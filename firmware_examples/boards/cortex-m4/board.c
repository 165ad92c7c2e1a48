/* Arm MPS2 with the AN386 image: a Cortex-M4F. It has no flash: PSRAM stands in. */
#include "board.h"

const char board_name[] = "cortex-m4";
