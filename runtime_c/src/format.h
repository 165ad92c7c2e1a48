/* The bytes of a blob, as docs/blob.md specifies them. */
#ifndef EB_FORMAT_H
#define EB_FORMAT_H

#include "bits.h"
#include "edgebayes.h"

#define EB_TAG(a, b, c, d)                                                                         \
    ((uint32_t)(a) | (uint32_t)(b) << 8 | (uint32_t)(c) << 16 | (uint32_t)(d) << 24)
#define EB_MAGIC EB_TAG('E', 'B', 'B', 0x1a)
#define EB_TAG_HEAD EB_TAG('H', 'E', 'A', 'D')
#define EB_TAG_CLAS EB_TAG('C', 'L', 'A', 'S')
#define EB_TAG_PICK EB_TAG('P', 'I', 'C', 'K')
#define EB_TAG_GRID EB_TAG('G', 'R', 'I', 'D')
#define EB_TAG_GAUS EB_TAG('G', 'A', 'U', 'S')
#define EB_TAG_OPTIONAL 0x20u /* a lower-case first letter */

/* With these bounds no score comes within a negligible gap of the lowest. */
#define EB_LOWEST_SCORE (-0x7fffffff)
#define EB_MAX_PRIOR_COST (1 << 27)
#define EB_MAX_FLOAT_COST (1 << 25)

#define EB_SCORE_PADDING 16 /* priors and scores come in whole tallies */

typedef struct {
    uint32_t magic, checksum, length;
    uint16_t version, section_count;
} eb_header;

typedef struct {
    uint32_t tag, offset, length;
} eb_directory_entry;

typedef struct {
    const void *data;
    uint32_t length;
} eb_section;

/* Then priors, limits and each class's first column. */
typedef struct {
    uint32_t feature_count;
    uint16_t class_count, column_count;
    uint32_t score_scale, label_type;
} eb_head;

/* Then a term per input, a familiar range per input, and the rows. */
typedef struct {
    uint32_t count, stride, cost_bits, drops_off_grid;
} eb_grid;

typedef struct {
    uint32_t magic, first, bins, first_row;
} eb_grid_term;

typedef struct {
    uint32_t low, high;
} eb_familiar_range;

/* Then the starting sums, the means and scales in fours, and the normaliser of each term. */
typedef struct {
    uint32_t count, reserved[3];
} eb_gaussian;

#endif
