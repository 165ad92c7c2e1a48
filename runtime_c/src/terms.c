#include "terms.h"
#include "table.h"
#include "vector/vector.h"

#define MOST_LIST_BITS 5u   /* so that eight lengths add up within a byte */
#define MOST_ENTRY_BITS 17u /* so that three bytes hold any entry */
#define SPARE_BYTES 12u     /* that a load may take past the last row or entry */

EB_INLINE uint32_t stride_for(uint32_t columns) {
    return eb_round_up(columns, columns <= 8 ? 4 : 16);
}

EB_INLINE uint32_t low_bits(uint32_t value, uint32_t bits) { return value & ((1u << bits) - 1); }

EB_INLINE uint32_t payload_at(const eb_terms *terms, uint32_t slot) {
    return low_bits(terms->slots[slot], terms->payload_bits);
}

/* Every 16 slots have a start, and the distance from it to the ninth's. */
EB_INLINE uint32_t list_start(const eb_terms *terms, uint32_t slot) {
    static const uint32_t before[8][4] = {
        {0, 0, 0, 0},     {0xffff, 0, 0, 0},     {~0u, 0, 0, 0},     {~0u, 0xffff, 0, 0},
        {~0u, ~0u, 0, 0}, {~0u, ~0u, 0xffff, 0}, {~0u, ~0u, ~0u, 0}, {~0u, ~0u, ~0u, 0xffff}};
    const uint32_t lengths = low_bits(~0u, terms->payload_bits) * 0x10001u;
    const uint32_t *eight = (const uint32_t *)(const void *)(terms->slots + (slot & ~7u));
    eb_uvec halves = eb_usplat(0);
    EB_UNROLL
    for (int i = 0; i < 4; i += EB_LANES) {
        halves += eb_load_words(eight + i) & eb_load_few(before[slot & 7] + i, EB_LANES) & lengths;
    }
    const uint32_t start = terms->starts[slot / 16];
    return (start >> 8) + (slot >> 3 & 1) * (start & 0xffu) +
           (eb_lanes_sum(halves) * 0x10001u >> 16);
}

EB_INLINE uint32_t entry_bits(const eb_terms *terms) {
    return terms->level_bits + terms->column_bits;
}

/* A level in the low bits, then a column, then whatever follows. */
EB_INLINE uint32_t entry_at(const eb_terms *terms, uint32_t bit) {
    if (sizeof(size_t) == 8) {
        const uint32_t *words = (const uint32_t *)(const void *)terms->weights + bit / 32;
        return (uint32_t)((words[0] | (uint64_t)words[1] << 32) >> bit % 32);
    }
    const uint8_t *at = terms->weights + bit / 8;
    return (at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16) >> bit % 8;
}

EB_INLINE uint32_t column_of(const eb_terms *terms, uint32_t entry) {
    return low_bits(entry >> terms->level_bits, terms->column_bits);
}

EB_INLINE int32_t level_of(const eb_terms *terms, uint32_t entry) {
    return terms->levels[low_bits(entry, terms->level_bits)];
}

EB_INLINE void add_list(const eb_terms *terms, uint32_t slot, uint32_t *sums) {
    const uint32_t step = entry_bits(terms);
    uint32_t bit = list_start(terms, slot) * step;
    for (const uint32_t end = bit + payload_at(terms, slot) * step; bit != end; bit += step) {
        const uint32_t entry = entry_at(terms, bit);
        sums[column_of(terms, entry)] += (uint32_t)level_of(terms, entry);
    }
}

static void add_rows(const uint8_t *rows, uint32_t stride, uint32_t *slots, size_t count,
                     uint32_t *sums) {
    const eb_table table = {(uint32_t)count, stride, 8, 0, 0};
    eb_scoring scoring;
    for (size_t i = 0; i < count; i++) {
        slots[i] *= stride;
    }
    scoring.rows = slots;
    scoring.so_far = scoring.scores = (int32_t *)sums;
    eb_subtract_rows(&scoring, rows, &table);
}

void eb_add_terms(const eb_terms_head *table, uint32_t columns, uint32_t *slots, size_t count,
                  uint32_t *sums) {
    eb_terms terms;
    eb_view_terms(table, &terms);
    if (terms.layout == EB_TERMS_LEVEL) {
        uint32_t sum = sums[1];
        for (size_t i = 0; i < count; i++) {
            sum += (uint32_t)level_of(&terms, terms.slots[slots[i]]);
        }
        sums[1] = sum;
    } else if (terms.layout == EB_TERMS_LISTS) {
        for (size_t i = 0; i < count; i++) {
            add_list(&terms, slots[i], sums);
        }
    } else {
        add_rows(terms.weights, stride_for(columns), slots, count, sums);
    }
}

EB_COLD int32_t eb_term_weight(const eb_terms *terms, uint32_t columns, uint32_t slot,
                               uint32_t column) {
    if (terms->layout == EB_TERMS_ROWS) {
        return -(int32_t)terms->weights[slot * stride_for(columns) + column];
    }
    if (terms->layout == EB_TERMS_LEVEL) {
        return column == 1 ? level_of(terms, terms->slots[slot]) : 0;
    }
    int32_t weight = 0;
    for (uint32_t i = list_start(terms, slot), end = i + payload_at(terms, slot); i < end; i++) {
        const uint32_t entry = entry_at(terms, i * entry_bits(terms));
        weight += column_of(terms, entry) == column ? level_of(terms, entry) : 0;
    }
    return weight;
}

static int lists_are_sound(const eb_terms *terms, uint32_t entry_count, uint32_t columns) {
    uint32_t entries = 0;
    int sound = terms->payload_bits <= MOST_LIST_BITS;
    for (uint32_t slot = 0; sound && slot < terms->slot_count; slot++) {
        sound = list_start(terms, slot) == entries;
        entries += payload_at(terms, slot);
    }
    sound &= entries == entry_count;
    for (uint32_t i = 0; sound && i < entries; i++) {
        sound = column_of(terms, entry_at(terms, i * entry_bits(terms))) < columns;
    }
    return sound;
}

EB_COLD int eb_terms_are_sound(eb_section table, uint32_t columns) {
    const eb_terms_head *head = (const eb_terms_head *)table.data;
    if (table.length < sizeof *head || head->layout > EB_TERMS_LISTS || head->payload_bits > 8 ||
        head->slot_count - 1 >= EB_MAX_TERM_SLOTS || head->slot_count % 16 != 0 ||
        head->bucket_count - 1 >= EB_MAX_TERM_SLOTS || head->bucket_count % 8 != 0 ||
        head->level_bits < 3 || head->level_bits > 8 || head->entry_count >> 24 != 0 ||
        (uint32_t)head->level_bits + head->column_bits > MOST_ENTRY_BITS) {
        return 0;
    }
    const uint32_t list_bits = head->entry_count * ((uint32_t)head->level_bits + head->column_bits);
    const uint32_t lookup_bytes =
        (uint32_t)sizeof *head +
        2 * (head->slot_count + head->bucket_count + (1u << head->level_bits));
    if (table.length < lookup_bytes + SPARE_BYTES) {
        return 0;
    }
    const uint32_t room = table.length - lookup_bytes - SPARE_BYTES;
    if (head->layout == EB_TERMS_ROWS) {
        return room == head->slot_count * stride_for(columns);
    }
    if (head->layout == EB_TERMS_LEVEL) {
        return room == 0 && columns == 2 && head->payload_bits == head->level_bits;
    }
    if (room != head->slot_count / 4 + (list_bits + 7) / 8) {
        return 0;
    }
    eb_terms terms;
    eb_view_terms(head, &terms);
    return lists_are_sound(&terms, head->entry_count, columns);
}
