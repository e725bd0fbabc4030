#include "format/object/elf/symbols.h"

#include "format/object/elf/dynamic.h"
#include "format/object/elf/fields.h"

#include <sys/param.h>

enum { SECTION_INDEX_SIZE = sizeof(Elf32_Word), SEARCHED_SEGMENTS_MAX = 64 };

/* The first section of `type`. With `linked`, the first whose sh_link is that section. */
static const struct object_section *find_section(const struct object_file *binary, uint32_t type,
                                                 const struct object_section *linked)
{
    for (size_t i = 1; i < binary->section_count; i++) {
        const struct object_section *section = &binary->sections[i];
        if (section->type == type && (!linked || section->link == linked - binary->sections))
            return section;
    }
    return nullptr;
}

static struct object_extent get_extent(const struct object_section *section)
{
    if (!section)
        return (struct object_extent){};
    return (struct object_extent){
        .offset = section->offset, .size = section->size, .section = section};
}

bool elf_find_symbol_table(const struct object_file *binary, enum symbol_table_kind kind,
                           struct error *error, struct symbol_table *table)
{
    table->binary = binary;
    table->entry_size = SIZE_OF(binary, Sym);
    const struct object_section *section =
        find_section(binary, kind == SYMBOL_TABLE_DYNAMIC ? SHT_DYNSYM : SHT_SYMTAB, nullptr);
    if (!section && kind == SYMBOL_TABLE_DYNAMIC && binary->dynamic_segment.size)
        return elf_find_dynamic_symbols(binary, error, table);
    if (!section)
        return true;
    if (section->link >= binary->section_count ||
        binary->sections[section->link].type != SHT_STRTAB)
        return error_set(error, ERROR_MALFORMED, "%s: %s has no string table: its sh_link is %u",
                         binary->path, section->name, section->link);
    table->entries = get_extent(section);
    table->names = get_extent(&binary->sections[section->link]);
    table->section_indices = get_extent(find_section(binary, SHT_SYMTAB_SHNDX, section));
    return true;
}

static enum symbol_type decode_type(unsigned type)
{
    switch (type) {
    case STT_NOTYPE:
        return SYMBOL_TYPE_UNSPECIFIED;
    case STT_FUNC:
        return SYMBOL_TYPE_FUNCTION;
    case STT_GNU_IFUNC:
        return SYMBOL_TYPE_INDIRECT_FUNCTION;
    case STT_OBJECT:
        return SYMBOL_TYPE_VARIABLE;
    case STT_FILE:
        return SYMBOL_TYPE_SOURCE_FILE;
    default:
        return SYMBOL_TYPE_OTHER;
    }
}

static uint64_t get_address(const struct object_file *binary, const struct symbol_entry *entry)
{
    uint64_t address = entry->value;
    if (binary->type == BINARY_RELOCATABLE && entry->section)
        address += entry->section->address;
    /* The low bit of a function selects Thumb or microMIPS. */
    bool is_function =
        entry->type == SYMBOL_TYPE_FUNCTION || entry->type == SYMBOL_TYPE_INDIRECT_FUNCTION;
    bool has_isa_bit = is_function && (binary->machine == EM_ARM || binary->machine == EM_MIPS);
    return has_isa_bit ? address & ~UINT64_C(1) : address;
}

/* An executable segment may hold constants too, so a variable in one is left out. */
static const struct object_section *find_segment_section(const struct object_file *binary,
                                                         const struct symbol_entry *entry)
{
    for (size_t i = 0; i < MIN(binary->segment_count, SEARCHED_SEGMENTS_MAX); i++) {
        const struct object_section *section = &binary->segment_sections[i];
        if (entry->address - section->address < section->size)
            return section->executable && entry->type == SYMBOL_TYPE_VARIABLE ? nullptr : section;
    }
    return nullptr;
}

/* `extended_index` is the symbol's SHT_SYMTAB_SHNDX entry, or nullptr. */
static void decode_symbol(const struct object_file *binary, uint64_t index, const uint8_t *record,
                          const uint8_t *extended_index, struct symbol_entry *entry)
{
    uint64_t info = FIELD(binary, Sym, record, st_info);
    uint64_t shndx = FIELD(binary, Sym, record, st_shndx);
    uint64_t section_index = shndx < SHN_LORESERVE ? shndx : 0;
    if (shndx == SHN_XINDEX && extended_index)
        section_index = load_uint(extended_index, SECTION_INDEX_SIZE, binary->big_endian);
    bool has_section = section_index && section_index < binary->section_count;
    *entry = (struct symbol_entry){
        .index = index,
        .value = FIELD(binary, Sym, record, st_value),
        .size = FIELD(binary, Sym, record, st_size),
        .section = has_section ? &binary->sections[section_index] : nullptr,
        .name_offset = (uint32_t)FIELD(binary, Sym, record, st_name),
        .type = decode_type(ELF64_ST_TYPE(info)),
        .local = ELF64_ST_BIND(info) == STB_LOCAL,
        .absolute = shndx == SHN_ABS,
        .undefined = shndx == SHN_UNDEF,
    };
    entry->address = get_address(binary, entry);
    if (binary->segment_sections && section_index)
        entry->section = find_segment_section(binary, entry);
}

static bool has_section_indices(const struct symbol_table *table, uint64_t symbol_count)
{
    return table->section_indices.size >= symbol_count * SECTION_INDEX_SIZE;
}

bool elf_get_symbol(const struct symbol_table *table, uint64_t index, struct symbol_entry *entry)
{
    if ((index + 1) * table->entry_size > table->entries.size)
        return false;
    const uint8_t *extended_index = has_section_indices(table, index + 1)
                                        ? table->section_indices.bytes + index * SECTION_INDEX_SIZE
                                        : nullptr;
    decode_symbol(table->binary, index, table->entries.bytes + index * table->entry_size,
                  extended_index, entry);
    return true;
}

bool elf_visit_symbols(const struct symbol_table *table, symbol_visitor *visit, void *context,
                       struct error *error)
{
    const struct object_file *binary = table->binary;
    uint8_t records[SYMBOL_WINDOW_COUNT * sizeof(Elf64_Sym)];
    uint8_t indices[SYMBOL_WINDOW_COUNT][SECTION_INDEX_SIZE];
    uint64_t symbol_count = table->entries.size / table->entry_size;
    bool is_extended = has_section_indices(table, symbol_count);
    /* Entry 0 is reserved. */
    for (uint64_t first = 1; first < symbol_count; first += SYMBOL_WINDOW_COUNT) {
        size_t count = (size_t)MIN(symbol_count - first, SYMBOL_WINDOW_COUNT);
        if (!object_file_read_extent(binary, &table->entries, first * table->entry_size,
                                     count * table->entry_size, error, records) ||
            (is_extended &&
             !object_file_read_extent(binary, &table->section_indices, first * SECTION_INDEX_SIZE,
                                      count * SECTION_INDEX_SIZE, error, indices)))
            return false;
        for (size_t i = 0; i < count; i++) {
            struct symbol_entry entry;
            decode_symbol(binary, first + i, records + i * table->entry_size,
                          is_extended ? indices[i] : nullptr, &entry);
            if (visit(context, &entry))
                return true;
        }
    }
    return true;
}

/* Mapping symbols ($a, $d, $t, $x) mark where code and data alternate. For linker relaxation, the
 * assembler also keeps its local labels (.L). Neither names anything. */
const char *elf_trim_symbol_name(const struct object_file *binary, const struct symbol_entry *entry,
                                 const char *name)
{
    if (entry->type != SYMBOL_TYPE_UNSPECIFIED)
        return name;
    uint32_t machine = binary->machine;
    bool has_mapping_symbols =
        machine == EM_ARM || machine == EM_AARCH64 || machine == EM_RISCV || machine == EM_CSKY;
    bool is_mapping_symbol =
        has_mapping_symbols && name[0] == '$' && name[1] && strchr("adtx", name[1]);
    return is_mapping_symbol || (name[0] == '.' && name[1] == 'L') ? nullptr : name;
}
