/*
 * An ID finds an index; the fingerprint confirms it. BOLT, debugedit and prelink change a file and
 * keep its build ID, and some builds link every program with one constant ID.
 *
 * A fingerprint is an identity and a few hashes of what `strip` and patchelf leave alone. Each hash
 * is 0 where its input was unavailable (a debug file has no code bytes), and only the hashes that
 * both sides have are compared. query/locate/confirm.h reads the fingerprint of an open index.
 */
#ifndef SYMDEX_FORMAT_OBJECT_FINGERPRINT_H
#define SYMDEX_FORMAT_OBJECT_FINGERPRINT_H

#include "format/object/object_file.h"

/* In the order in which an index stores them. */
enum fingerprint_field {
    FINGERPRINT_LAYOUT,
    FINGERPRINT_CODE_SAMPLE,
    FINGERPRINT_CODE,
    FINGERPRINT_LINE_TABLE,
    /* Only for a binary without a build ID. */
    FINGERPRINT_DYNAMIC_SYMBOLS,
    FINGERPRINT_GLOBAL_SYMBOLS,
    FINGERPRINT_LOCAL_SYMBOLS,
    FINGERPRINT_DATA_SAMPLE,
    FINGERPRINT_DATA,
    FINGERPRINT_DEBUG_LINK,
    FINGERPRINT_FIELD_COUNT
};

/* Without a build ID, either mode also reads all the code, the DWARF and `.symtab`. */
enum fingerprint_mode {
    FINGERPRINT_SAMPLED, /* for lookups: reads at most 48 KiB */
    FINGERPRINT_FULL,    /* for `convert`, `verify` and stores */
};

struct fingerprint {
    struct identity id;
    uint64_t hashes[FINGERPRINT_FIELD_COUNT];
    enum fingerprint_mode mode; /* also selects how many symbols are compared with an index */
};

typedef bool fingerprint_function(const struct object_file *binary, enum fingerprint_mode mode,
                                  struct error *error, struct fingerprint *fingerprint);

/* Skips a compressed `.debug_line`: libsymdex cannot inflate it, but convert/fingerprint.h can. */
bool fingerprint_compute(const struct object_file *binary, enum fingerprint_mode mode,
                         struct error *error, struct fingerprint *fingerprint);

/* The step of fingerprint_compute that sets FINGERPRINT_CODE_SAMPLE and FINGERPRINT_CODE. */
bool fingerprint_hash_code(const struct object_file *binary, enum fingerprint_mode mode,
                           struct error *error, struct fingerprint *fingerprint);

/* Completes a stripped binary's fingerprint with what only its debug file has. */
bool fingerprint_merge_debug_file(struct fingerprint *fingerprint,
                                  const struct object_file *debug_file, struct error *error);

/* nullptr if both can be of one program. Otherwise what differs, as a noun phrase for a message:
 * "code", "line table". To compare an index with a binary, pass the index's as `recorded`. */
const char *fingerprint_find_mismatch(const struct fingerprint *recorded,
                                      const struct fingerprint *actual);

enum { FINGERPRINT_LINE_PREFIX_SIZE = 16384 };

/* Sets FINGERPRINT_LINE_TABLE from the size of `.debug_line` and its first bytes: at least
 * FINGERPRINT_LINE_PREFIX_SIZE, or all. fingerprint_compute does so only if it is uncompressed. */
void fingerprint_set_line_table(struct fingerprint *fingerprint,
                                const struct object_file *dwarf_file, const uint8_t *prefix,
                                uint64_t section_size);

/* Adds one executable section to FINGERPRINT_LAYOUT. The order of the calls does not matter. */
void fingerprint_add_code_section(struct fingerprint *fingerprint, uint64_t address, uint64_t size);

#endif
