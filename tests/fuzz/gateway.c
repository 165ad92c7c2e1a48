/* The gateway without its loop, in the working folder. Whatever the settings say, it is given
 * only the paths below.
 *
 *   g  first: u8 model, then a file of settings    a  an argument, for the next start
 *   i  bytes of input                              r  u8 repeats, and bytes of input
 *   c  bytes for the control FIFO                  m  u8 model and a patch: replaces the file
 *   k  a restart, with a patch to the saved state  w  u16 seconds of silence
 *
 * Its sources are built with `exit`, `mmap` and the like renamed to the functions here. */
#include "../../firmware_examples/gateway/gateway.h"
#include "pieces.h"

#include <fcntl.h>
#include <ftw.h>
#include <setjmp.h>
#include <unistd.h>

#define MOST_ARGUMENTS 8
#define MOST_INPUT_BYTES 200000
#define LONGEST_CLIP 6

static Gateway gateway;
static jmp_buf on_exit_call;
static char *arguments[MOST_ARGUMENTS] = {"edgebayes-gateway", "model.ebb", "--settings=settings"};
static int argument_count;
static size_t input_bytes;

void fuzz_exit(int status) {
    MUST(status == EXIT_SUCCESS || status == EXIT_BAD_USAGE);
    longjmp(on_exit_call, 1);
}

void *fuzz_mmap(void *place, size_t bytes, int protection, int flags, int file, off_t offset) {
    (void)place, (void)protection, (void)flags, (void)file, (void)offset;
    return calloc(1, bytes);
}

int fuzz_munmap(void *memory, size_t bytes) {
    (void)bytes;
    free(memory);
    return 0;
}

int fuzz_sync(int file) { return file < 0; }

static void put_file(const char *path, span content) {
    unlink(path);
    FILE *file = fopen(path, "wb");
    MUST(fwrite(content.bytes, 1, content.size, file) == content.size && fclose(file) == 0);
}

static void put_model(unsigned number, span patch) {
    const span model = stored_model(number);
    uint8_t *blob = exact_copy(model);
    if (model.size != 0) {
        apply_patch(blob, model.size, patch);
        repair_checksum(blob, model.size);
    }
    put_file("model.ebb", (span){blob, model.size});
    free(blob);
}

static void start(void) {
    Settings *settings = &gateway.settings;
    gateway = (Gateway){.control = -1, .state_file = -1};
    read_settings(settings, argument_count, arguments);
    settings->model = "model.ebb", settings->input = "/dev/null", settings->control = NULL;
    settings->state = settings->state != NULL ? "state" : NULL;
    settings->clip_seconds *= settings->clip_seconds <= LONGEST_CLIP;
    start_gateway(&gateway);
}

static void release(void) {
    const int files[] = {gateway.control, gateway.state_file, gateway.source.descriptor};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        MUST(files[i] <= 0 || close(files[i]) == 0);
    }
    release_engine(gateway.engine);
    free(gateway.ring.samples), free(gateway.ring.drives);
    gateway = (Gateway){0};
}

static void stop(void) {
    end_decoding(&gateway, 1);
    stop_gateway(&gateway);
    release();
}

/* Both records, and the monitor's state within them, get a checksum that fits. */
static void patch_state(span patch) {
    const size_t monitor_at = offsetof(Record, monitor);
    static uint8_t record[RECORD_BYTES];
    const int file = open("state/state", O_RDWR);
    for (off_t at = 0; pread(file, record, sizeof record, at) == sizeof record;
         at += RECORD_BYTES) {
        apply_patch(record, sizeof record, patch);
        const uint32_t inner = eb_crc32(0, record + monitor_at + 4, sizeof(eb_monitor_state) - 4);
        memcpy(record + monitor_at, &inner, sizeof inner);
        repair_checksum(record, sizeof record);
        MUST(pwrite(file, record, sizeof record, at) == sizeof record);
    }
    close(file);
}

static void give_input(span piece, unsigned times) {
    for (; times != 0 && input_bytes < MOST_INPUT_BYTES; times--, input_bytes += piece.size) {
        decode(&gateway, piece.bytes, piece.size);
    }
}

static void play(int kind, span piece) {
    if (kind == 'i' || kind == 'r') {
        const unsigned times = kind == 'r' ? take_number(&piece, 1) : 1;
        give_input(piece, times);
    } else if (kind == 'c' && gateway.control >= 0 && piece.size <= PIPE_BUF) {
        MUST(write(gateway.control, piece.bytes, piece.size) == (ssize_t)piece.size);
        read_control(&gateway);
    } else if (kind == 'm') {
        const unsigned number = take_number(&piece, 1);
        put_model(number, piece);
        gateway.model_seen.st_size = -1;
        look_for_new_model(&gateway);
    } else if (kind == 'k') {
        stop();
        patch_state(piece);
        start();
    } else if (kind == 'w') {
        do_chores(&gateway, seconds_now() + take_number(&piece, 2));
    } else if (kind == 'a' && argument_count < MOST_ARGUMENTS) {
        arguments[argument_count++] = strndup((const char *)piece.bytes, piece.size);
    }
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    span script = {data, size}, piece;
    if (next_piece(&script, &piece) != 'g') {
        return 0;
    }
    put_model(take_number(&piece, 1), (span){data, 0});
    put_file("settings", piece);
    argument_count = 3, input_bytes = 0;
    if (setjmp(on_exit_call) == 0) {
        start();
        for (int kind = 0; (kind = next_piece(&script, &piece)) >= 0;) {
            play(kind, piece);
        }
        stop();
    }
    release();
    while (argument_count > 3) {
        free(arguments[--argument_count]);
    }
    nftw("state", remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return 0;
}
