/* Filters each block as it arrives, and answers whenever the shaft has made a window's turns. A
 * window starts with a block; the rest of the block in which it ends is not used. */
#include "order_stream.h"
#include "envelope.h"
#include "fft.h"
#include "stream_queue.h"
#include "velocity.h"
#include "waveform.h"
#include "whitening.h"

#define NOTES 32u /* a power of two above the number of slots */
#define FEATURE_FLOATS ((EB_ORDER_FEATURES + 3) / 4 * 4)
#define SLOWEST_STEP 256.0f
#define LOUDEST_SAMPLE 1e12f /* its envelope still fits a float */
#define STRAY_LIMIT 8.0f

/* Written by the side that pushes until the block is full, then cleared by the other. */
typedef struct {
    float rpm;
    uint16_t has_speed, follows_gap;
} eb_note;

/* All zeros is the start of a window. */
typedef struct {
    eb_envelope envelope;
    eb_extremes extremes;
    uint32_t cells;
    uint32_t fault; /* an eb_reason */
    uint32_t idle_samples;
    float rpm_sum; /* over the cells */
} eb_order_window;

/* Every member that vectors touch is a multiple of EB_ALIGNMENT long. */
typedef struct {
    eb_cells cells;
    float hann[EB_BLOCK];
    float power[EB_POWER_MARGIN + EB_CELLS / 2 + EB_POWER_MARGIN]; /* or a block's scratch */
    float features[FEATURE_FLOATS];
    eb_note notes[NOTES];
    eb_whitening whitening;
    eb_velocity velocity;
    eb_order_window window;
    float rpm;
} eb_order_state;

#define STATE_BYTES eb_round_up(sizeof(eb_order_state), EB_ALIGNMENT)

EB_INLINE eb_order_state *state_of(const eb_stream *stream) {
    return (eb_order_state *)stream->state;
}

EB_INLINE const eb_orders *orders_of(const eb_stream *stream) {
    return (const eb_orders *)stream->model->front_end;
}

EB_OUTLINE void clear(void *memory, size_t bytes) {
    for (volatile eb_word *at = (volatile eb_word *)memory; bytes != 0; bytes -= sizeof *at) {
        *at++ = 0; /* volatile keeps memset out of the link */
    }
}

static void restart(eb_order_state *state) {
    clear(&state->whitening, sizeof state->whitening);
    clear(&state->velocity, sizeof state->velocity);
    clear(&state->window, sizeof state->window);
}

size_t eb_order_stream_bytes(size_t blocks) {
    return EB_ALIGNMENT + eb_fft_bytes(EB_CELLS) + STATE_BYTES + blocks * EB_BLOCK * sizeof(float);
}

EB_COLD void eb_order_stream_init(eb_stream *stream, uint8_t *memory, size_t spare) {
    const size_t slots = spare / (EB_BLOCK * sizeof(float));
    eb_fft_init(&stream->fft, EB_CELLS, memory);
    memory += eb_fft_bytes(EB_CELLS);
    clear(memory, STATE_BYTES);
    stream->kind = EB_ORDER_STREAM;
    stream->state = memory;
    stream->slots = (float *)(void *)(memory + STATE_BYTES);
    stream->slot_count = slots < NOTES ? (uint32_t)slots : NOTES - 1;
    stream->slot_instants = EB_BLOCK;
    eb_order_state *state = state_of(stream);
    stream->features = state->features;
    for (uint32_t i = 0; i < EB_BLOCK / 2; i++) {
        state->hann[i] = stream->fft.hann[i * (EB_CELLS / EB_BLOCK)];
        state->hann[i + EB_BLOCK / 2] = 1.0f - state->hann[i];
    }
}

void eb_order_note_speed(eb_stream *stream) {
    eb_note *note = state_of(stream)->notes + stream->windows_pushed % NOTES;
    note->rpm = stream->rpm;
    note->has_speed = 1;
}

void eb_order_note_gap(eb_stream *stream) {
    state_of(stream)->notes[stream->windows_pushed % NOTES].follows_gap = 1;
}

static void read_note(eb_order_state *state, uint32_t block) {
    eb_note *note = state->notes + block % NOTES;
    if (note->has_speed) {
        state->rpm = note->rpm;
    }
    if (note->follows_gap) {
        restart(state);
    }
    note->has_speed = note->follows_gap = 0;
}

/* Takes the first `count` samples of a block. Returns whether an answer is due. */
static int take_block(const eb_stream *stream, float *samples, uint32_t count) {
    const eb_orders *orders = orders_of(stream);
    eb_order_state *state = state_of(stream);
    eb_order_window *window = &state->window;
    const float step =
        state->rpm * (EB_CELLS_PER_TURN * EB_WHOLE_CELL / 60.0f) / (float)orders->sample_rate;
    if (!(step >= SLOWEST_STEP && step <= EB_WHOLE_CELL)) {
        /* With no turns to count, say so once a second. */
        const uint32_t idle_samples = window->idle_samples + count;
        restart(state);
        window->idle_samples = idle_samples;
        window->fault = step > EB_WHOLE_CELL ? EB_REASON_TOO_FAST : EB_REASON_NO_SPEED;
        return idle_samples >= orders->sample_rate;
    }
    if (window->idle_samples != 0) {
        restart(state);
    }
    float mean = eb_extremes_add(&window->extremes, samples, EB_BLOCK) / EB_BLOCK;
    if (!eb_is_finite(eb_bits_of(mean)) || window->extremes.high > LOUDEST_SAMPLE ||
        window->extremes.low < -LOUDEST_SAMPLE) {
        window->fault = EB_REASON_NOT_FINITE;
        clear(samples, EB_BLOCK * sizeof *samples);
        mean = 0.0f;
    }
    if (orders->velocity_every != 0) {
        eb_velocity_add(&state->velocity, orders, samples, count, mean, state->power);
    }
    float *white = state->power + EB_WHITENING_SCRATCH;
    eb_whiten(&state->whitening, samples, count == EB_BLOCK ? state->hann : NULL, state->power,
              white);
    const uint32_t before = window->cells;
    window->cells = eb_envelope_cells(&window->envelope, orders, samples, white, count,
                                      (uint32_t)step, &state->cells, before);
    window->rpm_sum += eb_product(state->rpm, (float)(window->cells - before));
    return window->cells == EB_CELLS;
}

static eb_reason measure(const eb_stream *stream) {
    eb_order_state *state = state_of(stream);
    const eb_order_window *window = &state->window;
    if (window->fault != EB_REASON_NONE) {
        return (eb_reason)window->fault;
    }
    if (window->cells < EB_FEWEST_TURNS * EB_CELLS_PER_TURN) {
        return EB_REASON_TOO_SHORT;
    }
    eb_reason fault = eb_extremes_fault(&window->extremes);
    if (fault == EB_REASON_NONE) {
        fault = eb_order_features(orders_of(stream), &stream->fft, &state->cells, window->cells,
                                  state->power + EB_POWER_MARGIN, state->features);
    }
    state->features[EB_ORDER_RPM] *= window->rpm_sum / (float)window->cells;
    state->features[EB_ORDER_VELOCITY] = eb_velocity_take(&state->velocity, orders_of(stream));
    return fault;
}

static eb_error answer(eb_stream *stream, eb_workspace *workspace, eb_result *result) {
    eb_order_state *state = state_of(stream);
    const eb_reason fault = measure(stream);
    clear(&state->window, sizeof state->window);
    if (fault != EB_REASON_NONE) {
        restart(state);
    }
    const eb_error error = eb_answer(stream, fault, workspace, result);
    if (error != EB_SUCCESS || fault != EB_REASON_NONE) {
        return error;
    }
    /* At a wrong speed a fault's lines miss every comb, which must not read as health. */
    if (state->features[EB_ORDER_CONFIRMED] == 0.0f) {
        result->status = EB_UNFAMILIAR;
        result->reason = EB_REASON_SPEED_UNCONFIRMED;
    } else if (result->class_index == orders_of(stream)->healthy_class &&
               state->features[EB_STRAY] > STRAY_LIMIT) {
        result->status = EB_UNFAMILIAR;
        result->reason = EB_REASON_UNEXPLAINED_LINES;
    }
    return EB_SUCCESS;
}

eb_error eb_order_process(eb_stream *stream, eb_workspace *workspace, eb_result *result) {
    while (eb_slot_is_ready(stream)) {
        read_note(state_of(stream), stream->windows_processed);
        const int is_due = take_block(stream, eb_slot_at(stream, stream->read_slot), EB_BLOCK);
        eb_release_slot(stream);
        if (is_due) {
            return answer(stream, workspace, result);
        }
    }
    return EB_ERROR_NOT_READY;
}

eb_error eb_order_finish(eb_stream *stream, eb_workspace *workspace, eb_result *result) {
    eb_order_state *state = state_of(stream);
    read_note(state, stream->windows_pushed);
    if (stream->filled != 0) {
        float *samples = eb_slot_at(stream, stream->write_slot);
        for (uint32_t i = stream->filled; i < EB_BLOCK; i++) {
            samples[i] = samples[i % stream->filled]; /* adds no new extreme */
        }
        take_block(stream, samples, stream->filled);
        stream->filled = 0;
    }
    const int has_samples = state->window.extremes.count != 0 || state->window.idle_samples != 0;
    const eb_error error = has_samples ? answer(stream, workspace, result) : EB_ERROR_NOT_READY;
    restart(state);
    return error;
}
