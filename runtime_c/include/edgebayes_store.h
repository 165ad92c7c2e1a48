/* Optional: keeps models in slots of flash, so that a power cut at any moment of an update
 * leaves the old model or the new one. See docs/sdk.md.
 *
 * Its CRCs find accidents. They are no authentication: `approve` is the place for that. */
#ifndef EDGEBAYES_STORE_H
#define EDGEBAYES_STORE_H

#include "edgebayes.h"

#ifdef __cplusplus
extern "C" {
#endif

#define EB_FLASH_UNIT 32 /* bytes in every write; a slot holds this much besides its model */

/* The calls below return 0, an eb_error, or one of these. */
typedef enum {
    EB_STORE_FLASH_FAILED = -64, /* a callback failed, or flash read back other bytes */
    EB_STORE_TOO_LARGE = -65,
    EB_STORE_OUT_OF_ORDER = -66,
    EB_STORE_NO_PREVIOUS = -67,
    EB_STORE_UNTRUSTED = -68, /* these two are for `approve` to return */
    EB_STORE_WRONG_SENSOR = -69,
    EB_STORE_NO_NOTE = -70
} eb_store_error;

/* Slots, one after the other, in flash that the core can read as memory. Offsets count from
 * `start`. A callback returns 0 once it has finished and reading shows its effect. */
typedef struct {
    const uint8_t *start; /* aligned to EB_ALIGNMENT */
    uint32_t slot_bytes;  /* a multiple of block_bytes */
    uint32_t block_bytes; /* what one erase clears: a multiple of EB_FLASH_UNIT */
    int (*erase)(void *context, uint32_t offset);
    /* Programs one aligned unit. No unit is programmed twice between erases. */
    int (*write)(void *context, uint32_t offset, const uint32_t words[EB_FLASH_UNIT / 4]);
    void *context;

    /* The rest may be zero. */
    uint16_t slot_count; /* 2 by default. With 3, an upload spares the model to roll back to */
    uint16_t has_note;   /* two blocks for eb_store_keep_note follow the slots */
} eb_flash;

/* Decides whether this firmware takes a sound model: returns 0, or a negative reason. The upload
 * is the blob, model->blob_bytes long, and then whatever came behind it, such as a signature. */
typedef int (*eb_approve)(void *context, const eb_model *model, const uint8_t *upload, size_t size);

/* The first unit of a slot. It is written last, and that write is the switch. */
typedef struct {
    uint32_t magic;
    uint32_t generation; /* the higher is the newer */
    uint32_t size;       /* of the upload */
    uint32_t model_checksum;
    uint32_t reserved[3];
    uint32_t checksum;
} eb_slot;

typedef struct {
    /* Read these freely. */
    uint32_t upload_bytes;   /* 0 unless an upload has begun */
    uint32_t received_bytes; /* of that upload */
    char refused_section[8]; /* as in eb_model, for the last model that was checked */

    /* Private. */
    const eb_flash *flash;
    eb_approve approve;
    void *context;
    const eb_slot *active, *spare;
    uint32_t unit[EB_FLASH_UNIT / 4];
} eb_store;

/* Opens the newest stored model that is intact and approved. Writes nothing. Without one it
 * returns EB_ERROR_NO_MODEL, and the store is ready for an upload; EB_ERROR_ALIGNMENT means that
 * `flash` breaks its rules. `flash` must outlive the store. `approve` may be NULL. */
int eb_store_init(eb_store *store, const eb_flash *flash, eb_approve approve, void *context,
                  eb_model *model);

/* Starts an upload of `size` bytes, which erases the oldest model. The active one runs on. */
int eb_store_begin(eb_store *store, size_t size);

/* Takes the next bytes, in pieces of any size, and reads each unit back. */
int eb_store_write(eb_store *store, const void *data, size_t size);

/* Checks the complete upload, makes it the active model and opens it as `model`. After a failure
 * `model` is untouched, and the old one stays active. */
int eb_store_activate(eb_store *store, eb_model *model);

/* Returns to the previous model and erases the active one. After a failure `model` is the one
 * that a restart would open. */
int eb_store_roll_back(eb_store *store, eb_model *model);

/* Erases the active model whatever remains, and opens what a restart would: perhaps nothing. */
int eb_store_remove(eb_store *store, eb_model *model);

/* Opens the complete upload without making it active. It lasts until the next eb_store_begin. */
int eb_store_open_upload(eb_store *store, eb_model *model);

/* Opens the active model again. */
int eb_store_open(const eb_store *store, eb_model *model);

/* The active slot, and the one that a rollback would try; NULL if there is none. */
const eb_slot *eb_store_active(const eb_store *store);
const eb_slot *eb_store_previous(const eb_store *store);

/* Keeps one word of your own; a power cut leaves the old or the new. Each change erases a block. */
int eb_store_keep_note(eb_store *store, uint32_t note);

/* That word; 0 if none was kept. */
uint32_t eb_store_note(const eb_store *store);

/* Words for any code that these calls return. */
const char *eb_store_error_text(int error);

#ifdef __cplusplus
}
#endif

#endif
