#include "convert/model/string_store.h"

#include "format/index/layout.h"
#include "format/index/strings.h"

#include <inttypes.h>

static constexpr uint64_t OFFSET_MASK = UINT64_MAX >> STRING_SECTION_BITS;

void string_store_init(struct string_store *store, struct conversion *conversion, const char *path,
                       const struct spill_buffer *symbol_names)
{
    *store = (struct string_store){.conversion = conversion,
                                   .path = path,
                                   .symbol_names = symbol_names,
                                   .mutex = PTHREAD_MUTEX_INITIALIZER};
    spill_buffer_append(&store->inline_strings, "", 1);
}

void string_store_finish_adding(struct string_store *store)
{
    intern_table_free(&store->inline_hashes);
    VECTOR_FREE(&store->inline_offsets);
}

void string_store_free(struct string_store *store)
{
    string_store_finish_adding(store);
    spill_buffer_free(&store->inline_strings);
}

bool string_store_add(struct string_store *store, struct string_view text, string_ref *ref)
{
    *ref = 0;
    if (!text.size || text.size > STRING_SIZE_MAX)
        return !text.size;
    XXH128_hash_t hash = XXH3_128bits(text.text, text.size);
    HOLD_MUTEX(&store->mutex);
    uint32_t index = intern_table_add(&store->inline_hashes, &hash, sizeof hash);
    if (index == store->inline_offsets.count) {
        VECTOR_PUSH(&store->inline_offsets, store->inline_strings.size);
        spill_buffer_append(&store->inline_strings, text.text, text.size);
        spill_buffer_append(&store->inline_strings, "", 1);
    }
    *ref = string_ref_create(STRINGS_INLINE, store->inline_offsets.items[index]);
    return true;
}

struct string_view read_buffered_string(const struct spill_buffer *buffer, struct window *window,
                                        uint64_t offset)
{
    for (size_t min_size = 1;;) {
        struct cursor at = spill_buffer_peek(buffer, window, offset, min_size);
        size_t size = strnlen((const char *)at.at, cursor_get_remaining(&at));
        if (size < cursor_get_remaining(&at) || size < min_size)
            return (struct string_view){(const char *)at.at, size};
        min_size = 2 * size;
    }
}

static void close_section(struct string_reader *reader)
{
    struct string_section *section = &reader->store->sections[reader->section_id];
    if (reader->is_open && reader->section_id >= STRINGS_FIRST_ATTACHED) {
        section->needs_verification = !reader->verifies_sections;
        if (reader->verifies_sections)
            stream_finish(&reader->stream);
        stream_close(&reader->stream);
    }
    VECTOR_FREE(&reader->window.bytes);
    reader->is_open = false;
}

static void open_section(struct string_reader *reader, unsigned section_id)
{
    struct string_store *store = reader->store;
    const struct string_section *section = &store->sections[section_id];
    close_section(reader);
    reader->section_id = section_id;
    reader->is_open = true;
    if (section_id >= STRINGS_FIRST_ATTACHED) {
        stream_open(section->file, section->section, store->conversion->error, &reader->stream);
        reader->work_limit = work_limit_create("strings", store->path, reader->stream.size,
                                               store->conversion->error);
    }
}

/* Returns a description of what is malformed, or nullptr. */
static const char *read_streamed_string(struct stream *stream, uint64_t offset,
                                        struct string_view *text)
{
    if (offset >= stream->size)
        return "a string offset exceeds the size of the section";
    for (size_t min_size = 1;;) {
        struct cursor at = stream_peek(stream, offset, min_size);
        size_t size = strnlen((const char *)at.at, cursor_get_remaining(&at));
        if (size > STRING_SIZE_MAX)
            return STRING_LIMIT_MESSAGE;
        if (size < cursor_get_remaining(&at)) {
            *text = (struct string_view){(const char *)at.at, size};
            return nullptr;
        }
        if (size < min_size)
            return "a string has no terminator";
        min_size = 2 * size;
    }
}

struct string_view string_reader_read(struct string_reader *reader, uint64_t sort_key)
{
    struct string_store *store = reader->store;
    unsigned section_id = (unsigned)(sort_key >> (64 - STRING_SECTION_BITS));
    uint64_t offset = sort_key & OFFSET_MASK;
    if (!reader->is_open || section_id != reader->section_id)
        open_section(reader, section_id);
    if (section_id == STRINGS_OF_SYMBOLS)
        return read_buffered_string(store->symbol_names, &reader->window, offset);
    if (section_id == STRINGS_INLINE) {
        HOLD_MUTEX(&store->mutex);
        return read_buffered_string(&store->inline_strings, &reader->window, offset);
    }
    const struct string_section *section = &store->sections[section_id];
    struct string_view text = {"", 0};
    if (!section->file || conversion_has_failed(store->conversion))
        return text;
    const char *message = read_streamed_string(&reader->stream, offset, &text);
    if (message)
        section_error_set(&reader->parse_error, section->file,
                          section->section ? section->section->name : section->name, offset, "%s",
                          message);
    work_limit_charge(&reader->work_limit, text.size);
    return text;
}

void string_reader_close(struct string_reader *reader)
{
    struct string_store *store = reader->store;
    close_section(reader);
    for (unsigned id = STRINGS_FIRST_ATTACHED;
         reader->verifies_sections && id < STRING_SECTION_COUNT; id++) {
        if (store->sections[id].needs_verification) {
            open_section(reader, id);
            close_section(reader);
        }
    }
    if (error_is_set(&reader->parse_error) && !conversion_has_failed(store->conversion))
        conversion_report_missing(store->conversion, MISSING_UNITS, &reader->parse_error);
}
