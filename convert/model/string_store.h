/*
 * Strings stay references while the debug information streams past. Afterwards the references are
 * sorted, and each string section streams past once.
 */
#ifndef SYMDEX_CONVERT_MODEL_STRING_STORE_H
#define SYMDEX_CONVERT_MODEL_STRING_STORE_H

#include "convert/section/stream.h"
#include "convert/support/conversion.h"
#include "convert/support/work_limit.h"
#include "format/support/spill.h"

/* An offset, above the ID of its section. 0 is the empty string. */
typedef uint64_t string_ref;

/* The first two sections are the store's own buffers. An extractor attaches the others. */
enum { STRINGS_INLINE, STRINGS_OF_SYMBOLS, STRINGS_FIRST_ATTACHED };
enum { STRING_SECTION_BITS = 3, STRING_SECTION_COUNT = 1 << STRING_SECTION_BITS };

static inline string_ref string_ref_create(unsigned section_id, uint64_t offset)
{
    return MIN(offset, UINT64_MAX >> STRING_SECTION_BITS) << STRING_SECTION_BITS | section_id;
}

/* References in the order of these keys are in the order of their sections' bytes. */
static inline uint64_t string_ref_get_sort_key(string_ref ref)
{
    return ref << (64 - STRING_SECTION_BITS) | ref >> STRING_SECTION_BITS;
}

struct string_section {
    const struct object_file *file;       /* nullptr if its absence has been reported */
    const struct object_section *section; /* nullptr if the file lacks it */
    const char *name;
    bool needs_verification; /* strings were taken from it before its checksum was reached */
};

struct string_store {
    struct conversion *conversion;
    const char *path; /* of the binary, for messages */
    struct string_section sections[STRING_SECTION_COUNT];
    const struct spill_buffer *symbol_names;

    pthread_mutex_t mutex;              /* guards the rest */
    struct spill_buffer inline_strings; /* each is terminated */
    struct intern_table inline_hashes;  /* of 128 bits; indexes `inline_offsets` */
    u64_vector inline_offsets;
};

void string_store_init(struct string_store *store, struct conversion *conversion, const char *path,
                       const struct spill_buffer *symbol_names);
void string_store_free(struct string_store *store);

/* Keeps a copy of a string that is at hand, once. Any thread may call this. Returns false if the
 * string is over the limit. */
bool string_store_add(struct string_store *store, struct string_view text, string_ref *ref);
#define STRING_LIMIT_MESSAGE "a string is over the limit of 16 MiB"

/* Frees what string_store_add needs to find repeated strings. */
void string_store_finish_adding(struct string_store *store);

/* Reads strings in the order of their sort keys. Start from `= {.store = ...}`. */
struct string_reader {
    struct string_store *store;
    bool verifies_sections; /* reads each compressed section to its checksum */

    bool is_open;
    unsigned section_id;
    struct stream stream;
    struct window window;
    struct work_limit work_limit;
    struct error parse_error;
};

/* The view lasts until the next call. After a failure, which the conversion learns, it is empty. */
struct string_view string_reader_read(struct string_reader *reader, uint64_t sort_key);
void string_reader_close(struct string_reader *reader);

/* The terminated string at an offset of a buffer. It lasts until the window's next use. */
struct string_view read_buffered_string(const struct spill_buffer *buffer, struct window *window,
                                        uint64_t offset);

#endif
