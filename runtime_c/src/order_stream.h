/* The order front end's side of a stream. Its slots hold blocks, not windows. */
#ifndef EB_ORDER_STREAM_H
#define EB_ORDER_STREAM_H

#include "orders.h"

size_t eb_order_stream_bytes(size_t blocks);

/* `memory` is aligned, and holds at least one block. `spare` is what it has beyond none. */
void eb_order_stream_init(eb_stream *stream, uint8_t *memory, size_t spare);

/* For the side that pushes: leaves word with the block under way. */
void eb_order_note_speed(eb_stream *stream);
void eb_order_note_gap(eb_stream *stream);

eb_error eb_order_process(eb_stream *stream, eb_workspace *workspace, eb_result *result);

/* Once eb_order_process has nothing more. */
eb_error eb_order_finish(eb_stream *stream, eb_workspace *workspace, eb_result *result);

#endif
