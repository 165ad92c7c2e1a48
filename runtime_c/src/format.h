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
#define EB_TAG_EDGE EB_TAG('E', 'D', 'G', 'E')
#define EB_TAG_BERN EB_TAG('B', 'E', 'R', 'N')
#define EB_TAG_WGHT EB_TAG('W', 'G', 'H', 'T')
#define EB_TAG_TEXT EB_TAG('T', 'E', 'X', 'T')
#define EB_TAG_XFRM EB_TAG('X', 'F', 'R', 'M')
#define EB_TAG_FEAT EB_TAG('f', 'e', 'a', 't')
#define EB_TAG_CATS EB_TAG('c', 'a', 't', 's')
#define EB_TAG_OPTIONAL 0x20u /* a lower-case first letter */

/* With these bounds no score comes within a negligible gap of the lowest. */
#define EB_LOWEST_SCORE (-0x7f000000)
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

/* Starts every block of integer rows. `detail` is, by kind: whether values off the GRID are
 * dropped, the bytes of the EDGE runs, nothing for BERN, and the float unit of WGHT costs. */
typedef struct {
    uint32_t count, stride;
    uint16_t cost_bits, padding; /* the bytes of the stride that only align the rows */
    uint32_t detail;
} eb_table;

typedef struct {
    uint32_t magic, first, bins, first_row;
} eb_grid_term;

typedef struct {
    uint32_t low, high;
} eb_familiar_range;

enum { EB_LINEAR, EB_WRAP, EB_BOX_COX, EB_YEO_JOHNSON };

typedef struct {
    uint16_t input, kind;
    float shift, scale, parameter;
} eb_transform;

/* Then the starting sums, the means and scales in fours, and the normaliser of each term. */
typedef struct {
    uint32_t count, reserved[3];
} eb_gaussian;

#endif
