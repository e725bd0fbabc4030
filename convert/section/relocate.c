#include "convert/section/relocate.h"

#include "convert/section/relocation_reader.h"
#include "convert/section/relocation_types.h"
#include "convert/section/symbol_reader.h"
#include "format/object/elf/symbols.h"
#include "format/object/object_format.h"
#include "format/support/endian.h"
#include "format/support/memory.h"

#include <elf.h>
#include <inttypes.h>

struct indexed_relocation {
    struct relocation relocation;
    uint64_t index;
};

struct relocator {
    const struct object_file *binary;
    const struct object_section *section;
    struct symbol_reader symbols;
    /* Entries that are in order are streamed. Only unordered ones are loaded and sorted. */
    VECTOR(struct indexed_relocation) sorted;
    uint64_t next;
    struct relocation_reader reader;
};

/* The bits that one relocation changes. */
struct relocated_field {
    uint8_t *bytes;
    size_t size;
    unsigned bits;
    bool big_endian;
};

static bool is_sorted(struct relocation_reader *reader, struct error *error)
{
    struct relocation entry = {};
    for (uint64_t i = 0; i < reader->count; i++) {
        uint64_t previous = entry.offset;
        if (!relocation_reader_get(reader, i, error, &entry) || entry.offset < previous)
            return false;
    }
    return true;
}

/* Entries at one offset keep their order: RISC-V sets a field, then subtracts from it. */
static int compare_offsets(const void *left, const void *right)
{
    const struct indexed_relocation *a = left;
    const struct indexed_relocation *b = right;
    int order = COMPARE(a->relocation.offset, b->relocation.offset);
    return order ? order : COMPARE(a->index, b->index);
}

static bool sort_relocations(struct relocator *relocator, struct error *error)
{
    if (is_sorted(&relocator->reader, error))
        return true;
    for (uint64_t i = 0; i < relocator->reader.count; i++) {
        struct indexed_relocation entry = {.index = i};
        if (!relocation_reader_get(&relocator->reader, i, error, &entry.relocation))
            return false;
        VECTOR_PUSH(&relocator->sorted, entry);
    }
    qsort(relocator->sorted.items, relocator->sorted.count, sizeof *relocator->sorted.items,
          compare_offsets);
    return !error_is_set(error);
}

static const struct object_section *find_relocations(const struct object_file *binary,
                                                     const struct object_section *section,
                                                     struct error *error)
{
    const struct object_section *found = nullptr;
    for (size_t i = 0; i < binary->section_count; i++) {
        const struct object_section *other = &binary->sections[i];
        if (other->info != (size_t)(section - binary->sections) || !other->size)
            continue;
        if (!section_has_relocations(other))
            continue;
        if (found) {
            error_set(error, ERROR_MALFORMED, "%s: %s: more than one section relocates it",
                      binary->path, section->name);
            return nullptr;
        }
        found = other;
    }
    return found;
}

struct relocator *relocator_create(const struct object_file *binary,
                                   const struct object_section *section, struct error *error)
{
    /* A linked file may keep relocations, as the kernel does, but those are applied already. */
    if (binary->format != &elf_format || binary->type != BINARY_RELOCATABLE)
        return nullptr;
    const struct object_section *entries = find_relocations(binary, section, error);
    if (!entries)
        return nullptr;
    struct relocator *relocator = memory_allocate_zeroed(1, sizeof *relocator);
    relocator->binary = binary;
    relocator->section = section;
    if (relocation_reader_init(binary, entries, error, &relocator->reader) &&
        symbol_reader_open(binary, SYMBOL_TABLE_STATIC, SYMBOL_ACCESS_RANDOM, error,
                           &relocator->symbols) &&
        sort_relocations(relocator, error))
        return relocator;
    relocator_destroy(relocator);
    return nullptr;
}

void relocator_destroy(struct relocator *relocator)
{
    if (!relocator)
        return;
    symbol_reader_close(&relocator->symbols);
    VECTOR_FREE(&relocator->sorted);
    memory_free(relocator);
}

/* False if the field is longer than `available_size`. */
static bool field_measure(struct relocated_field *field, size_t available_size)
{
    available_size = MIN(available_size, RELOCATION_SIZE_MAX);
    if (field->bits != RELOCATION_ULEB128) {
        field->size = (field->bits + 7) / 8;
    } else {
        for (field->size = 1;
             field->size <= available_size && (field->bytes[field->size - 1] & 0x80);)
            field->size++;
    }
    return field->size <= available_size;
}

static uint64_t field_get(const struct relocated_field *field)
{
    if (field->bits != RELOCATION_ULEB128)
        return load_uint(field->bytes, field->size, field->big_endian);
    uint64_t value = 0;
    for (size_t i = field->size; i-- > 0;)
        value = value << 7 | (field->bytes[i] & 0x7fU);
    return value;
}

/* Keeps the value's low bits: one step of a difference may well overflow its field. */
static void field_set(const struct relocated_field *field, uint64_t value)
{
    if (field->bits != RELOCATION_ULEB128) {
        uint64_t mask = UINT64_MAX >> (64 - field->bits);
        value = (field_get(field) & ~mask) | (value & mask);
        for (size_t i = 0; i < field->size; i++, value >>= 8)
            field->bytes[field->big_endian ? field->size - 1 - i : i] = (uint8_t)value;
        return;
    }
    for (size_t i = 0; i < field->size; i++, value >>= 7)
        field->bytes[i] = (uint8_t)((field->bytes[i] & 0x80U) | (value & 0x7fU));
}

static bool set_relocation_error(const struct relocator *relocator, const struct relocation *entry,
                                 enum error_code code, const char *reason, struct error *error)
{
    return error_set(error, code,
                     "%s: %s at offset 0x%" PRIx64 ": %s relocation type %" PRIu32 " %s",
                     relocator->binary->path, relocator->section->name, entry->offset,
                     relocator->binary->arch, entry->type, reason);
}

static bool find_target(const struct relocator *relocator, const struct relocation *entry,
                        uint64_t addend, uint64_t *target)
{
    struct symbol_entry symbol;
    if (!elf_get_symbol(&relocator->symbols.table, entry->symbol, &symbol))
        return false;
    *target = symbol.value + addend;
    if (symbol.section && symbol.section->loaded)
        *target += symbol.section->address;
    else if (entry->symbol && !symbol.section && !symbol.absolute)
        *target = UINT64_MAX; /* undefined or common: a tombstone, where 0 would be live code */
    return true;
}

static bool apply_relocation(const struct relocator *relocator, const struct relocation *entry,
                             uint8_t *bytes, size_t available_size, struct error *error)
{
    const struct object_file *binary = relocator->binary;
    const struct relocation_type *type = relocation_type_find(binary->machine, entry->type);
    if (!type)
        return set_relocation_error(relocator, entry, ERROR_UNSUPPORTED,
                                    "is not supported; convert the linked file", error);
    if (type->action == RELOCATE_NOTHING)
        return true;

    struct relocated_field field = {.bits = type->bits, .big_endian = binary->big_endian};
    field.bytes = bytes;
    if (!field_measure(&field, available_size))
        return set_relocation_error(relocator, entry, ERROR_MALFORMED,
                                    "has a field that does not fit", error);
    uint64_t old = field_get(&field);
    bool accumulates = type->action == RELOCATE_ADD || type->action == RELOCATE_SUBTRACT;
    bool addend_in_place = !relocator->reader.has_addends && !accumulates;
    uint64_t value;
    if (!find_target(relocator, entry, addend_in_place ? old : entry->addend, &value))
        return set_relocation_error(relocator, entry, ERROR_MALFORMED,
                                    "names a symbol that does not exist", error);

    if (type->action == RELOCATE_SET_DISTANCE)
        value -= relocator->section->address + entry->offset;
    else if (accumulates)
        value = type->action == RELOCATE_ADD ? old + value : old - value;
    else if (type->bits == 16 && type->machine == EM_AVR && value > UINT16_MAX &&
             value != UINT64_MAX)
        return set_relocation_error(relocator, entry, ERROR_UNSUPPORTED,
                                    "overflows 16 bits; convert the linked file", error);
    field_set(&field, value);
    return true;
}

bool relocator_apply(struct relocator *relocator, uint64_t offset, uint8_t *bytes,
                     size_t start_limit, size_t size, struct error *error)
{
    for (; relocator->next < relocator->reader.count; relocator->next++) {
        struct relocation entry;
        if (relocator->sorted.count)
            entry = relocator->sorted.items[relocator->next].relocation;
        else if (!relocation_reader_get(&relocator->reader, relocator->next, error, &entry))
            return false;

        uint64_t at = entry.offset - offset;
        if (at >= start_limit)
            return start_limit < size || set_relocation_error(relocator, &entry, ERROR_MALFORMED,
                                                              "lies outside the section", error);
        if (!apply_relocation(relocator, &entry, bytes + at, size - at, error))
            return false;
    }
    return true;
}
