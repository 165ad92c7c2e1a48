/* An update never touches the active slot, and a slot counts only once its first unit, written
 * last, is whole. So wherever power fails, the old model or the new one is there. */
#include "edgebayes_store.h"

#define SLOT_MAGIC 0x31534245u /* "EBS1" */
#define NOTE_MAGIC 0x314e4245u /* "EBN1" */
#define UNIT_WORDS (EB_FLASH_UNIT / 4)

static const eb_slot *slot_number(const eb_store *store, uint32_t number) {
    const eb_flash *flash = store->flash;
    return (const eb_slot *)(const void *)(flash->start + (size_t)number * flash->slot_bytes);
}

static uint32_t slots_of(const eb_store *store) {
    return store->flash->slot_count != 0 ? store->flash->slot_count : 2;
}

static uint32_t offset_of(const eb_store *store, const eb_slot *slot) {
    return (uint32_t)((const uint8_t *)slot - store->flash->start);
}

static int is_sealed(const eb_slot *unit, uint32_t magic) {
    return unit->magic == magic && unit->checksum == eb_crc32(0, unit, offsetof(eb_slot, checksum));
}

static int is_committed(const eb_store *store, const eb_slot *slot) {
    return is_sealed(slot, SLOT_MAGIC) && slot->size <= store->flash->slot_bytes - EB_FLASH_UNIT;
}

/* The newest committed slot that is older than `later`, or of all if that is NULL. */
static const eb_slot *newest_before(const eb_store *store, const eb_slot *later) {
    const eb_slot *newest = NULL;
    for (uint32_t i = 0; i < slots_of(store); i++) {
        const eb_slot *slot = slot_number(store, i);
        if (is_committed(store, slot) && (later == NULL || slot->generation < later->generation) &&
            (newest == NULL || slot->generation > newest->generation)) {
            newest = slot;
        }
    }
    return newest;
}

/* An empty one, or one that was passed over at the start, or else the oldest. */
static const eb_slot *least_needed(const eb_store *store) {
    const eb_slot *active = store->active, *oldest = NULL;
    for (uint32_t i = 0; i < slots_of(store); i++) {
        const eb_slot *slot = slot_number(store, i);
        if (slot == active) {
            continue;
        }
        if (!is_committed(store, slot) || (active && slot->generation > active->generation)) {
            return slot;
        }
        oldest = oldest == NULL || slot->generation < oldest->generation ? slot : oldest;
    }
    return oldest;
}

static int open_approved(eb_store *store, const eb_slot *slot, size_t size, eb_model *model) {
    int error = eb_model_open(model, slot + 1, size);
    for (size_t i = 0; i < sizeof store->refused_section; i++) {
        ((volatile char *)store->refused_section)[i] = model->refused_section[i];
    }
    if (error == 0 && store->approve != NULL) {
        error = store->approve(store->context, model, (const uint8_t *)(slot + 1), size);
    }
    if (error != 0) {
        eb_model_open(model, NULL, 0);
    }
    return error;
}

static int open_newest(eb_store *store, eb_model *model) {
    for (const eb_slot *slot = NULL; (slot = newest_before(store, slot)) != NULL;) {
        if (open_approved(store, slot, slot->size, model) == 0) {
            store->active = slot;
            return 0;
        }
    }
    store->active = NULL;
    return eb_store_open(store, model);
}

static int erase_block(const eb_store *store, uint32_t offset) {
    return store->flash->erase(store->flash->context, offset) == 0 ? 0 : EB_STORE_FLASH_FAILED;
}

static int withdraw(const eb_store *store, const eb_slot *slot) {
    int error = erase_block(store, offset_of(store, slot));
    return is_committed(store, slot) ? EB_STORE_FLASH_FAILED : error;
}

static int write_unit(const eb_store *store, uint32_t offset, const uint32_t *words) {
    const eb_flash *flash = store->flash;
    const volatile uint32_t *written = (const uint32_t *)(const void *)(flash->start + offset);
    int intact = flash->write(flash->context, offset, words) == 0;
    for (int i = 0; intact && i < UNIT_WORDS; i++) {
        intact = written[i] == words[i];
    }
    return intact ? 0 : EB_STORE_FLASH_FAILED;
}

/* Writes a unit that is newer than `newest`, which may be NULL. */
static int seal(const eb_store *store, const eb_slot *place, const eb_slot *newest, uint32_t magic,
                uint32_t size, uint32_t word) {
    uint32_t unit[UNIT_WORDS];
    volatile uint32_t *words = unit; /* volatile keeps memset out of the link */
    words[0] = magic;
    words[1] = newest != NULL ? newest->generation + 1 : 1;
    words[2] = size;
    words[3] = word;
    words[4] = words[5] = words[6] = 0;
    words[7] = eb_crc32(0, unit, offsetof(eb_slot, checksum));
    int error = write_unit(store, offset_of(store, place), unit);
    if (error != 0) { /* or a write that only claimed to fail would win the next boot */
        erase_block(store, offset_of(store, place));
    }
    return error;
}

int eb_store_init(eb_store *store, const eb_flash *flash, eb_approve approve, void *context,
                  eb_model *model) {
    store->upload_bytes = store->received_bytes = 0;
    store->refused_section[0] = 0;
    store->flash = NULL;
    store->approve = approve;
    store->context = context;
    store->active = store->spare = NULL;
    if ((uintptr_t)flash->start % EB_ALIGNMENT != 0 || flash->block_bytes == 0 ||
        flash->block_bytes % EB_FLASH_UNIT != 0 || flash->slot_bytes == 0 ||
        flash->slot_bytes % flash->block_bytes != 0 || flash->slot_count == 1) {
        eb_model_open(model, NULL, 0);
        return EB_ERROR_ALIGNMENT;
    }
    store->flash = flash;
    return open_newest(store, model);
}

int eb_store_begin(eb_store *store, size_t size) {
    store->upload_bytes = store->received_bytes = 0;
    if (store->flash == NULL) {
        return EB_ERROR_ALIGNMENT;
    }
    if (size == 0 || size > store->flash->slot_bytes - EB_FLASH_UNIT) {
        return size == 0 ? (int)EB_ERROR_TRUNCATED : (int)EB_STORE_TOO_LARGE;
    }
    store->spare = least_needed(store);
    int error = withdraw(store, store->spare);
    store->upload_bytes = error == 0 ? (uint32_t)size : 0;
    return error;
}

/* Blocks are erased as the upload reaches them, so that no call takes long. */
static int write_gathered(eb_store *store) {
    for (uint32_t i = store->received_bytes; i % EB_FLASH_UNIT != 0; i++) {
        ((volatile uint8_t *)store->unit)[i % EB_FLASH_UNIT] = 0xff;
    }
    const uint32_t units = (store->received_bytes + EB_FLASH_UNIT - 1) / EB_FLASH_UNIT;
    const uint32_t offset = offset_of(store, store->spare) + units * EB_FLASH_UNIT;
    int error = offset % store->flash->block_bytes == 0 ? erase_block(store, offset) : 0;
    return error != 0 ? error : write_unit(store, offset, store->unit);
}

int eb_store_write(eb_store *store, const void *data, size_t size) {
    if (store->upload_bytes == 0 || size > store->upload_bytes - store->received_bytes) {
        return EB_STORE_OUT_OF_ORDER;
    }
    for (size_t i = 0; i < size; i++) {
        const uint32_t at = store->received_bytes++ % EB_FLASH_UNIT;
        ((uint8_t *)store->unit)[at] = ((const uint8_t *)data)[i];
        if ((at == EB_FLASH_UNIT - 1 || store->received_bytes == store->upload_bytes) &&
            write_gathered(store) != 0) {
            store->upload_bytes = store->received_bytes = 0;
            return EB_STORE_FLASH_FAILED;
        }
    }
    return 0;
}

int eb_store_open_upload(eb_store *store, eb_model *model) {
    if (store->upload_bytes == 0 || store->received_bytes != store->upload_bytes) {
        eb_model_open(model, NULL, 0);
        return EB_STORE_OUT_OF_ORDER;
    }
    return open_approved(store, store->spare, store->upload_bytes, model);
}

int eb_store_activate(eb_store *store, eb_model *model) {
    eb_model candidate;
    int error = eb_store_open_upload(store, &candidate);
    if (error != 0) {
        return error;
    }
    /* The newest slot may hold a model that this firmware refused. */
    error = seal(store, store->spare, newest_before(store, NULL), SLOT_MAGIC, store->upload_bytes,
                 candidate.checksum);
    store->upload_bytes = store->received_bytes = 0;
    if (error != 0) {
        return error;
    }
    store->active = store->spare;
    return eb_store_open(store, model);
}

int eb_store_roll_back(eb_store *store, eb_model *model) {
    eb_model candidate;
    const eb_slot *previous = eb_store_previous(store);
    if (previous == NULL) {
        return EB_STORE_NO_PREVIOUS;
    }
    int error = open_approved(store, previous, previous->size, &candidate);
    return error != 0 ? error : eb_store_remove(store, model);
}

int eb_store_remove(eb_store *store, eb_model *model) {
    const eb_slot *removed = store->active;
    if (removed == NULL) {
        return EB_ERROR_NO_MODEL;
    }
    store->upload_bytes = store->received_bytes = 0;
    withdraw(store, removed);
    open_newest(store, model);
    return store->active != removed ? 0 : EB_STORE_FLASH_FAILED;
}

int eb_store_open(const eb_store *store, eb_model *model) {
    if (store->active == NULL) {
        eb_model_open(model, NULL, 0);
        return EB_ERROR_NO_MODEL;
    }
    return eb_model_open(model, store->active + 1, store->active->size);
}

const eb_slot *eb_store_active(const eb_store *store) { return store->active; }

const eb_slot *eb_store_previous(const eb_store *store) {
    return store->active != NULL ? newest_before(store, store->active) : NULL;
}

static const eb_slot *note_number(const eb_store *store, uint32_t number) {
    return slot_number(store, slots_of(store)) +
           number * (store->flash->block_bytes / EB_FLASH_UNIT);
}

static const eb_slot *newest_note(const eb_store *store) {
    const eb_slot *newest = NULL;
    for (uint32_t i = 0; store->flash != NULL && store->flash->has_note && i < 2; i++) {
        const eb_slot *note = note_number(store, i);
        if (is_sealed(note, NOTE_MAGIC) && (!newest || note->generation > newest->generation)) {
            newest = note;
        }
    }
    return newest;
}

uint32_t eb_store_note(const eb_store *store) {
    const eb_slot *newest = newest_note(store);
    return newest != NULL ? newest->model_checksum : 0;
}

int eb_store_keep_note(eb_store *store, uint32_t note) {
    if (note == eb_store_note(store)) {
        return 0;
    }
    if (store->flash == NULL || !store->flash->has_note) {
        return EB_STORE_NO_NOTE;
    }
    const eb_slot *newest = newest_note(store);
    const eb_slot *place = note_number(store, newest == note_number(store, 0));
    int error = erase_block(store, offset_of(store, place));
    return error != 0 ? error : seal(store, place, newest, NOTE_MAGIC, 0, note);
}

const char *eb_store_error_text(int error) {
    switch (error) {
    case EB_STORE_FLASH_FAILED:
        return "the flash did not keep what was written";
    case EB_STORE_TOO_LARGE:
        return "the model is larger than a slot";
    case EB_STORE_OUT_OF_ORDER:
        return "that step is out of order";
    case EB_STORE_NO_PREVIOUS:
        return "there is no previous model";
    case EB_STORE_UNTRUSTED:
        return "the firmware does not trust the model";
    case EB_STORE_WRONG_SENSOR:
        return "the model is for another sensor";
    case EB_STORE_NO_NOTE:
        return "the flash has no place for a note";
    default:
        return eb_error_text(error);
    }
}
