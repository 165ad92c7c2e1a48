/* Reads a file into memory of exactly its size, aligned for a blob. */
#ifndef WHOLE_FILE_H
#define WHOLE_FILE_H

#include "edgebayes.h"

#include <stdio.h>
#include <stdlib.h>

static void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    void *data = NULL;
    if (file == NULL || fseek(file, 0, SEEK_END) != 0) {
        abort();
    }
    *size = (size_t)ftell(file);
    rewind(file);
    if (posix_memalign(&data, EB_ALIGNMENT, *size) != 0 || fread(data, 1, *size, file) != *size) {
        abort();
    }
    fclose(file);
    return data;
}

#endif
