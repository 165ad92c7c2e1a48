/* The trainer's reader of svmlight files, with exactly the room that it asks for.
 *
 *   t  the text */
#include "../../bindings/native/host_svmlight.h"
#include "pieces.h"

static void read_text(span piece) {
    char *text = memcpy(malloc(piece.size + 1), piece.bytes, piece.size);
    size_t lines = 0, colons = 0;
    text[piece.size] = '\n';
    for (size_t i = 0; i <= piece.size; i++) {
        lines += text[i] == '\n', colons += text[i] == ':';
    }
    host_sparse_rows rows = {0, malloc(sizeof(int64_t) * (lines + 1)),
                             malloc(sizeof(uint32_t) * colons), malloc(sizeof(float) * colons)};
    double *labels = malloc(sizeof *labels * lines);
    MUST(host_read_svmlight(text, piece.size + 1, &rows, labels) <= piece.size + 1);
    MUST(rows.count <= lines && (size_t)rows.starts[rows.count] <= colons);
    free(text), free(rows.starts), free(rows.numbers), free(rows.values), free(labels);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    span script = {data, size}, piece;
    if (next_piece(&script, &piece) == 't') {
        read_text(piece);
    }
    return 0;
}
