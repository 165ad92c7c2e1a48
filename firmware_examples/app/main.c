/* The application of every board: classify the sensor or lines of text, report each answer, and
 * accept updates. */
#include "board.h"
#include "sensor.h"

#if defined(BUILT_IN_MODEL)
#include "model.h"
#endif
#if !defined(BOARD_IS_EMULATED)
#define BOARD_IS_EMULATED 0
#endif

#define BUFFER_BYTES (BOARD_PAYLOAD_BYTES > 1024 ? 4096 : 32)

static eb_device device;
static uint32_t frame[(BOARD_PAYLOAD_BYTES + EB_FRAME_OVERHEAD) / 4];
static uint8_t incoming[BUFFER_BYTES];
static uint8_t outgoing[BUFFER_BYTES];
static size_t outgoing_end;

static const eb_meter meter = {board_count_start, board_count_stop, board_stack_mark,
                               board_stack_used, BOARD_IS_EMULATED};

/* Define this to demand signed models: see docs/sdk.md. */
__attribute__((weak)) int model_is_trusted(void *context, const uint8_t *blob, size_t blob_bytes,
                                           const uint8_t *signature, size_t signature_bytes);

static void flush(void) {
    board_write(outgoing, outgoing_end);
    outgoing_end = 0;
}

static void send(void *context, const uint8_t *bytes, size_t size) {
    (void)context;
    for (size_t i = 0; i < size; i++) {
        if (outgoing_end == sizeof outgoing) {
            flush();
        }
        outgoing[outgoing_end++] = bytes[i];
    }
}

static void print(const char *text) {
    for (; *text != 0; text++) {
        send(NULL, (const uint8_t *)text, 1);
    }
}

/* A line that any terminal shows, such as "outer_race 0.998 ok". The host skips it. */
static void report(void *context, const eb_result *result) {
    (void)context;
    uint32_t thousandths = (uint32_t)(result->probability * 1000.0f + 0.5f);
    char probability[] = " 0.000 ";
    for (int at = 5; at > 0; at -= at == 3 ? 2 : 1, thousandths /= 10) {
        probability[at] = (char)('0' + thousandths % 10);
    }
    for (const char *at = result->status == EB_BAD_INPUT ? "-" : result->label; *at != 0; at++) {
        const uint8_t byte = (uint8_t)*at < ' ' ? ' ' : (uint8_t)*at; /* it stays one line */
        send(NULL, &byte, 1);
    }
    print(probability);
    print(eb_status_name(result->status));
    if (result->reason != EB_REASON_NONE) {
        print(" ");
        print(eb_reason_name(result->reason));
    }
    print("\r\n");
}

void report_fault(uint32_t cause, uint32_t address) {
    eb_device_fault(&device, cause, address);
    flush();
}

static int start(eb_device_config *config) {
    const board_region memory = board_memory();
    config->board_name = board_name;
    config->flash = &board_flash;
    config->memory = memory.start;
    config->memory_bytes = memory.size;
    config->frame = frame;
    config->frame_bytes = sizeof frame;
    config->send = send;
    config->context = NULL;
    config->report = report;
    config->is_trusted = model_is_trusted;
    config->meter = &meter;
#if defined(BUILT_IN_MODEL)
    config->built_in_blob = model_blob;
    config->built_in_bytes = MODEL_BLOB_BYTES;
#else
    config->built_in_blob = NULL;
    config->built_in_bytes = 0;
#endif
    sensor_start(&config->sensor);
    const int error = eb_device_init(&device, config);
    return error == EB_ERROR_NO_MODEL ? 0 : error;
}

int main(void) {
    eb_device_config config; /* on the stack, where the M0 has more to spare */
    if (start(&config) != 0) {
        print("edgebayes cannot start: check board_flash, board_memory and the sensor's axes\r\n");
        flush();
        return 1;
    }
    for (const int has_sensor = config.sensor.rate != 0;; flush()) {
        if (has_sensor) {
            sensor_block block;
            sensor_read(&block);
            eb_device_sense(&device, block.samples, block.instants, block.lost);
        }
        if (!has_sensor || board_readable()) {
            const size_t size = board_read(incoming, sizeof incoming);
            if (size == 0) {
                return 0;
            }
            eb_device_receive(&device, incoming, size);
        }
    }
}
