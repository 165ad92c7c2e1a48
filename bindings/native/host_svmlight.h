/* Sparse rows from svmlight text. */
#ifndef EB_HOST_SVMLIGHT_H
#define EB_HOST_SVMLIGHT_H

#include "host_sparse.h"

/* Reads lines, of which the last ends in a line feed, into `rows` and a label each, NaN if there is
 * none. There must be room for a row per line feed and an entry per colon. Returns `length`, or
 * the offset of the first word that is not svmlight. */
size_t host_read_svmlight(const char *text, size_t length, host_sparse_rows *rows, double *labels);

#endif
