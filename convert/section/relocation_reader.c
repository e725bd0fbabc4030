#include "convert/section/relocation_reader.h"

#include "format/object/section_error.h"
#include "format/support/endian.h"
#include "format/support/vector.h"

#include <elf.h>
#include <inttypes.h>

static size_t get_word_size(const struct object_file *binary)
{
    return binary->is_64 ? 8 : 4;
}

bool section_has_relocations(const struct object_section *section)
{
    return section->type == SHT_REL || section->type == SHT_RELA ||
           section->type == SECTION_TYPE_CREL;
}

/* Decodes the header if `crel_position` is 0, and otherwise the next entry. */
static bool advance_crel(struct relocation_reader *reader, struct error *error)
{
    const struct object_section *section = reader->section;
    uint64_t position = reader->crel_position;
    size_t size = MIN(section->size - position, CREL_ENTRY_SIZE_MAX);
    if (position < reader->window_start ||
        position + size > reader->window_start + reader->window_count) {
        reader->window_start = position;
        reader->window_count = MIN(section->size - position, sizeof reader->window);
        if (!object_file_read(reader->binary, section->offset + position, reader->window_count,
                              error, reader->window))
            return false;
    }
    struct cursor cursor =
        cursor_create(reader->window + (position - reader->window_start), size, false);
    if (position == 0)
        reader->crel = crel_read_header(&cursor);
    else
        crel_read_entry(&reader->crel, &cursor);
    reader->crel_position += size - cursor_get_remaining(&cursor);
    return !cursor.failed || section_error_set(error, reader->binary, section->name, position,
                                               "a CREL entry is truncated or too long");
}

static bool rewind_crel(struct relocation_reader *reader, struct error *error)
{
    reader->crel_position = reader->crel_decoded_count = 0;
    if (!advance_crel(reader, error))
        return false;
    reader->count = reader->crel.count;
    reader->has_addends = reader->crel.has_addends;
    return reader->count < reader->section->size ||
           section_error_set(error, reader->binary, reader->section->name, 0,
                             "the CREL header claims %" PRIu64 " entries in %" PRIu64 " bytes",
                             reader->count, reader->section->size);
}

static bool get_crel(struct relocation_reader *reader, uint64_t index, struct error *error,
                     struct relocation *relocation)
{
    if (index + 1 < reader->crel_decoded_count && !rewind_crel(reader, error))
        return false;
    for (; reader->crel_decoded_count <= index; reader->crel_decoded_count++)
        if (!advance_crel(reader, error))
            return false;
    const struct crel_decoder *entry = &reader->crel;
    bool is_64 = reader->binary->is_64;
    *relocation =
        (struct relocation){.offset = is_64 ? entry->offset : (uint32_t)entry->offset,
                            .addend = is_64 ? entry->addend : (uint64_t)(int32_t)entry->addend,
                            .symbol = entry->symbol,
                            .type = entry->type};
    return true;
}

bool relocation_reader_init(const struct object_file *binary, const struct object_section *section,
                            struct error *error, struct relocation_reader *reader)
{
    reader->binary = binary;
    reader->section = section;
    reader->entry_size = get_word_size(binary) * (section->type == SHT_RELA ? 3 : 2);
    reader->count = section->size / reader->entry_size;
    reader->has_addends = section->type == SHT_RELA;
    reader->window_start = reader->window_count = 0;
    if (section->compressed)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s: %s: compressed relocations are not supported", binary->path,
                         section->name);
    if (section->type == SECTION_TYPE_CREL)
        return rewind_crel(reader, error);
    if (section->size % reader->entry_size)
        return error_set(error, ERROR_MALFORMED,
                         "%s: %s: its size is not a whole number of relocations", binary->path,
                         section->name);
    return true;
}

static void decode_relocation(const struct object_file *binary, const uint8_t *entry,
                              bool has_addend, struct relocation *relocation)
{
    size_t word = get_word_size(binary);
    bool big = binary->big_endian;
    uint64_t info = load_uint(entry + word, word, big);
    relocation->offset = load_uint(entry, word, big);
    relocation->addend = has_addend ? load_uint(entry + 2 * word, word, big) : 0;
    if (!binary->is_64) {
        relocation->addend = (uint64_t)(int32_t)relocation->addend;
        relocation->symbol = (uint32_t)ELF32_R_SYM(info);
        relocation->type = ELF32_R_TYPE(info);
    } else if (binary->machine == EM_MIPS) {
        /* A symbol, then up to three types of a byte each, in this order in either byte order. */
        relocation->symbol = (uint32_t)load_uint(entry + 8, 4, big);
        relocation->type = (uint32_t)load_uint(entry + 12, 4, true);
    } else {
        relocation->symbol = (uint32_t)ELF64_R_SYM(info);
        relocation->type = (uint32_t)ELF64_R_TYPE(info);
    }
}

bool relocation_reader_get(struct relocation_reader *reader, uint64_t index, struct error *error,
                           struct relocation *relocation)
{
    if (reader->section->type == SECTION_TYPE_CREL)
        return get_crel(reader, index, error, relocation);
    size_t size = reader->entry_size;
    if (index - reader->window_start >= reader->window_count) {
        uint64_t read_count = MIN(reader->count - index, sizeof reader->window / size);
        reader->window_count = 0;
        if (!object_file_read(reader->binary, reader->section->offset + index * size,
                              read_count * size, error, reader->window))
            return false;
        reader->window_start = index;
        reader->window_count = read_count;
    }
    decode_relocation(reader->binary, reader->window + (index - reader->window_start) * size,
                      reader->has_addends, relocation);
    return true;
}
