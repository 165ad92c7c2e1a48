/* Standard input and files end. A FIFO waits for its next writer, and a device for its return. */
#include "gateway.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <termios.h>
#include <unistd.h>

#define READ_BYTES 65536

static speed_t speed_of(unsigned baud) {
#define BAUD(rate)                                                                                 \
    { rate, B##rate }
    static const unsigned speeds[][2] = {
        BAUD(1200),    BAUD(2400),    BAUD(4800),    BAUD(9600),    BAUD(19200),  BAUD(38400),
        BAUD(57600),   BAUD(115200),  BAUD(230400),  BAUD(460800),  BAUD(500000), BAUD(921600),
        BAUD(1000000), BAUD(1500000), BAUD(2000000), BAUD(3000000), BAUD(4000000)};
    for (size_t i = 0; i < sizeof speeds / sizeof *speeds; i++) {
        if (speeds[i][0] == baud) {
            return speeds[i][1];
        }
    }
    refuse("--baud %u is not a speed that Linux has a name for, such as 115200 or 921600", baud);
}

static int set_up_serial(int descriptor, unsigned baud) {
    struct termios mode;
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
        errno = EBUSY;
        return 0;
    }
    if (tcgetattr(descriptor, &mode) != 0) {
        return 0;
    }
    cfmakeraw(&mode);
    mode.c_cflag |= CLOCAL | CREAD;
    return cfsetspeed(&mode, speed_of(baud)) == 0 && tcsetattr(descriptor, TCSAFLUSH, &mode) == 0;
}

static int try_to_open(Gateway *gateway) {
    Source *source = &gateway->source;
    struct stat facts;
    const int descriptor = open(gateway->settings.input, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0) {
        return 0;
    }
    source->is_serial = isatty(descriptor);
    if (fstat(descriptor, &facts) != 0 ||
        (source->is_serial && !set_up_serial(descriptor, gateway->settings.baud))) {
        const int cause = errno;
        close(descriptor);
        errno = cause;
        return 0;
    }
    if (S_ISDIR(facts.st_mode)) {
        refuse("%s is a folder", gateway->settings.input);
    }
    source->descriptor = descriptor;
    source->reopens = !S_ISREG(facts.st_mode);
    /* A device was talking before we listened. */
    gateway->decoder.rest.is_spoilt = source->is_serial;
    return 1;
}

void open_source(Gateway *gateway) {
    const char *path = gateway->settings.input;
    if (path == NULL || strcmp(path, "-") == 0) {
        gateway->source.descriptor = STDIN_FILENO;
        if (isatty(STDIN_FILENO) && takes_samples(gateway) &&
            gateway->settings.format.kind != FORMAT_TEXT) {
            refuse("standard input is a terminal: pipe samples in, or name a device with --input");
        }
    } else if (!try_to_open(gateway)) {
        refuse("%s: %s", path, strerror(errno));
    }
}

void reopen_source(Gateway *gateway) {
    if (gateway->source.descriptor < 0) {
        try_to_open(gateway);
    }
}

int read_source(Gateway *gateway) {
    static uint8_t bytes[READ_BYTES];
    Source *source = &gateway->source;
    const ssize_t size = read(source->descriptor, bytes, sizeof bytes);
    if (size > 0) {
        decode(gateway, bytes, (size_t)size);
    }
    if (size > 0 || (size < 0 && (errno == EINTR || errno == EAGAIN))) {
        return 1;
    }
    if (!source->reopens) {
        if (size < 0) {
            notice("the input failed: %s", strerror(errno));
        }
        end_decoding(gateway, size == 0);
        return (int)size;
    }
    end_decoding(gateway, !takes_samples(gateway) && !source->is_serial);
    if (takes_samples(gateway) && gateway->ring.written != gateway->ring.unbroken_from) {
        take_gap(gateway, 0);
        report_gap(gateway);
    }
    /* A FIFO is opened again before it is closed, so that its next writer always has a reader. */
    const int ended = source->descriptor;
    struct stat facts;
    source->descriptor = -1;
    if (fstat(ended, &facts) == 0 && S_ISFIFO(facts.st_mode)) {
        try_to_open(gateway);
    }
    close(ended);
    return 1;
}
