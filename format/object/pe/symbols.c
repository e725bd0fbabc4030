/* Neither COFF symbols nor exports have a size, so each extends to the next known boundary. */
#include "format/object/pe/symbols.h"

#include "format/object/parser.h"
#include "format/object/pe/image.h"
#include "format/object/section_error.h"
#include "format/support/cursor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { IMAGE_SYM_CLASS_EXTERNAL = 2, IMAGE_SYM_CLASS_STATIC = 3, IMAGE_SYM_CLASS_LABEL = 6 };
enum { IMAGE_SYM_CLASS_WEAK_EXTERNAL = 105, IMAGE_SYM_DTYPE_FUNCTION = 2 };
enum { EXPORT_DIRECTORY_SIZE = 40 };
enum { NAME_BYTES_PER_FILE_BYTE_MAX = 16 }; /* docs/limits.md */

struct pe_symbol_scan {
    const struct object_file *binary;
    symbol_visitor *visit;
    void *context;
    struct error *error;
    uint32_t *boundaries; /* relative virtual addresses at which a symbol ends */
    size_t boundary_count;
    uint64_t total_name_size;
    bool has_ended; /* the visitor ended the enumeration */
};

bool pe_find_symbol_table(const struct object_file *binary, enum symbol_table_kind kind,
                          struct error *, struct symbol_table *table)
{
    table->binary = binary;
    table->kind = kind;
    table->entry_size = 1;
    if (kind == SYMBOL_TABLE_STATIC)
        table->entries = binary->symbol_entries;
    else if (binary->pe.exports.size)
        table->entries = pe_get_extent(binary, binary->pe.exports.rva);
    return true;
}

/* ---- Sizes ---- */

static int compare_rvas(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static bool allocate_boundaries(struct pe_symbol_scan *scan, size_t count)
{
    scan->boundaries = object_file_allocate(scan->binary, count, sizeof(uint32_t), scan->error);
    return scan->boundaries != nullptr;
}

static void sort_boundaries(const struct pe_symbol_scan *scan)
{
    qsort(scan->boundaries, scan->boundary_count, sizeof *scan->boundaries, compare_rvas);
}

/* Sets the section, address and size of an entry. False if `rva` is in no loaded section. */
static bool locate_entry(const struct pe_symbol_scan *scan, uint32_t rva,
                         struct symbol_entry *entry)
{
    const struct object_section *section = pe_find_section(scan->binary, rva);
    if (!section)
        return false;
    size_t low = 0, high = scan->boundary_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (scan->boundaries[middle] <= rva)
            low = middle + 1;
        else
            high = middle;
    }
    entry->section = section;
    entry->address = entry->value = pe_get_image_base(scan->binary) + rva;
    entry->size = section->address + pe_get_virtual_size(scan->binary, section) - entry->address;
    if (low < scan->boundary_count)
        entry->size = MIN(entry->size, scan->boundaries[low] - rva);
    entry->type = section->executable ? SYMBOL_TYPE_FUNCTION : SYMBOL_TYPE_VARIABLE;
    return true;
}

/* Any number of symbols may share one long name. */
static bool charge_name(struct pe_symbol_scan *scan, struct string_view name)
{
    scan->total_name_size += name.size;
    return scan->total_name_size / NAME_BYTES_PER_FILE_BYTE_MAX <= scan->binary->size ||
           error_set(scan->error, ERROR_LIMIT,
                     "%s: the names of its symbols pass the limit of %d times the file's size",
                     scan->binary->path, NAME_BYTES_PER_FILE_BYTE_MAX);
}

/* ---- COFF symbols ---- */

struct coff_symbol {
    const uint8_t *name_field;
    uint32_t rva; /* 0 unless it is defined in a loaded section */
    uint8_t storage_class, auxiliary_count;
    bool is_function;
};

static struct coff_symbol read_coff_symbol(const struct object_file *binary, const uint8_t *record)
{
    struct coff_symbol symbol = {
        .name_field = record,
        .is_function = record[14] >> 4 == IMAGE_SYM_DTYPE_FUNCTION,
        .storage_class = record[16],
        .auxiliary_count = record[17],
    };
    uint64_t value = load_le32(record + 8);
    uint64_t section_index = load_uint(record + 12, 2, false);
    if (section_index > binary->pe.header_section_count || !binary->sections[section_index].loaded)
        return symbol;
    const struct object_section *section = &binary->sections[section_index];
    /* Linkers define symbols such as __ImageBase relative to a section that they lie outside. */
    if (value < pe_get_virtual_size(binary, section))
        symbol.rva = (uint32_t)(section->address - pe_get_image_base(binary) + value);
    return symbol;
}

/* False for a debugger's record, and for the definition of an input section. */
static bool is_named_definition(const struct coff_symbol *symbol)
{
    switch (symbol->storage_class) {
    case IMAGE_SYM_CLASS_STATIC:
        return symbol->is_function || !symbol->auxiliary_count;
    case IMAGE_SYM_CLASS_EXTERNAL:
    case IMAGE_SYM_CLASS_WEAK_EXTERNAL:
    case IMAGE_SYM_CLASS_LABEL:
        return true;
    default:
        return false;
    }
}

/* Import libraries name their sections without a definition record: .text, .idata$4. */
static bool is_input_section_name(struct string_view name, const struct object_section *section)
{
    return string_view_equals(name, string_view_create(section->name)) ||
           (name.text[0] == '.' && memchr(name.text, '$', name.size));
}

/* 32-bit x86 encodes the calling convention: _cdecl, _stdcall@8, @fastcall@8, vectorcall@@8. */
static struct string_view remove_decoration(struct string_view name)
{
    if (name.size == 0 || name.text[0] == '?')
        return name;
    size_t end = name.size;
    while (end > 0 && name.text[end - 1] >= '0' && name.text[end - 1] <= '9')
        end--;
    if (end > 1 && end < name.size && name.text[end - 1] == '@') {
        if (name.text[end - 2] == '@')
            return (struct string_view){name.text, end - 2};
        name.size = end - 1;
    }
    size_t prefix_size = name.text[0] == '_' || name.text[0] == '@';
    return (struct string_view){name.text + prefix_size, name.size - prefix_size};
}

/* `strings` is the string table, followed by a zero byte. nullptr for an offset outside it. */
static const char *get_coff_name(const struct object_file *binary, const char *strings,
                                 const uint8_t *field)
{
    if (load_le32(field))
        return (const char *)field;
    return load_le32(field + 4) <= binary->symbol_names.size ? strings + load_le32(field + 4)
                                                             : nullptr;
}

static bool collect_coff_boundaries(struct pe_symbol_scan *scan, const uint8_t *records,
                                    size_t count)
{
    if (!allocate_boundaries(scan, count))
        return false;
    struct coff_symbol symbol;
    for (size_t i = 0; i < count; i += 1U + symbol.auxiliary_count) {
        symbol = read_coff_symbol(scan->binary, records + (i * COFF_SYMBOL_SIZE));
        scan->boundaries[scan->boundary_count++] = symbol.rva;
    }
    sort_boundaries(scan);
    return true;
}

static bool visit_coff_records(struct pe_symbol_scan *scan, const uint8_t *records, size_t count,
                               bool is_function)
{
    const struct object_file *binary = scan->binary;
    const char *strings = (const char *)records + (count * COFF_SYMBOL_SIZE);
    struct coff_symbol symbol;
    for (size_t i = 0; i < count && !scan->has_ended; i += 1U + symbol.auxiliary_count) {
        symbol = read_coff_symbol(binary, records + (i * COFF_SYMBOL_SIZE));
        struct symbol_entry entry = {.index = i,
                                     .local = symbol.storage_class == IMAGE_SYM_CLASS_STATIC ||
                                              symbol.storage_class == IMAGE_SYM_CLASS_LABEL};
        if (symbol.is_function != is_function || !symbol.rva || !is_named_definition(&symbol) ||
            !locate_entry(scan, symbol.rva, &entry))
            continue;
        const char *name = get_coff_name(binary, strings, symbol.name_field);
        if (!name)
            return section_error_set(
                scan->error, binary, "the COFF symbol table", i * COFF_SYMBOL_SIZE,
                "name offset 0x%" PRIx32 " exceeds the size of the string table (0x%" PRIx64 ")",
                load_le32(symbol.name_field + 4), binary->symbol_names.size);
        bool is_short = name == (const char *)symbol.name_field;
        entry.name = (struct string_view){name, is_short ? strnlen(name, COFF_SHORT_NAME_SIZE)
                                                         : strlen(name)};
        if (!charge_name(scan, entry.name))
            return false;
        if (entry.local && is_input_section_name(entry.name, entry.section))
            continue;
        if (binary->machine == PE_MACHINE_I386)
            entry.name = remove_decoration(entry.name);
        scan->has_ended = scan->visit(scan->context, &entry);
    }
    return true;
}

static bool visit_coff_symbols(struct pe_symbol_scan *scan)
{
    const struct object_file *binary = scan->binary;
    const struct object_extent *entries = &binary->symbol_entries;
    size_t count = (size_t)(entries->size / COFF_SYMBOL_SIZE);
    uint8_t *records = object_file_load(binary, entries->offset,
                                        entries->size + binary->symbol_names.size, scan->error);
    /* Functions come last, so that they win over a linker script's labels at their address. */
    bool ok = records && collect_coff_boundaries(scan, records, count) &&
              visit_coff_records(scan, records, count, false) &&
              visit_coff_records(scan, records, count, true);
    free(records);
    return ok;
}

/* ---- Exports ---- */

struct export_tables {
    struct cursor bytes; /* from the export directory to the end of its section */
    struct cursor addresses, names, ordinals;
};

/* A failed cursor unless `size` bytes at `rva` lie within `tables->bytes`. */
static struct cursor take_export_bytes(const struct pe_symbol_scan *scan,
                                       const struct export_tables *tables, uint32_t rva,
                                       uint64_t size)
{
    struct cursor bytes = tables->bytes;
    cursor_skip(&bytes, size ? rva - scan->binary->pe.exports.rva : 0);
    return cursor_take(&bytes, size);
}

static bool read_export_directory(const struct pe_symbol_scan *scan, struct export_tables *tables)
{
    const uint8_t *directory = tables->bytes.at;
    if (cursor_get_remaining(&tables->bytes) < EXPORT_DIRECTORY_SIZE)
        return section_error_set(scan->error, scan->binary, "the export directory", 0,
                                 "its section ends after %zu bytes",
                                 cursor_get_remaining(&tables->bytes));
    uint64_t address_count = load_le32(directory + 20);
    uint64_t name_count = load_le32(directory + 24);
    tables->addresses =
        take_export_bytes(scan, tables, load_le32(directory + 28), 4 * address_count);
    tables->names = take_export_bytes(scan, tables, load_le32(directory + 32), 4 * name_count);
    tables->ordinals = take_export_bytes(scan, tables, load_le32(directory + 36), 2 * name_count);
    return !(tables->addresses.failed || tables->names.failed || tables->ordinals.failed) ||
           section_error_set(scan->error, scan->binary, "the export directory", 20,
                             "%" PRIu64 " addresses and %" PRIu64 " names exceed its section",
                             address_count, name_count);
}

/* Bit 0 of an exported Thumb function is not part of its address. */
static uint32_t get_code_rva(const struct pe_symbol_scan *scan, uint32_t rva)
{
    const struct object_section *section = pe_find_section(scan->binary, rva);
    return section && section->executable ? (uint32_t)(rva & scan->binary->dwarf_address_mask)
                                          : rva;
}

/* The exception table has the start of each function that is not a leaf, so an export does not
 * extend over the unexported functions that follow it. */
static bool collect_export_boundaries(struct pe_symbol_scan *scan, struct cursor addresses)
{
    const struct object_file *binary = scan->binary;
    struct object_extent extent = pe_get_extent(binary, binary->pe.exceptions.rva);
    size_t entry_size = binary->machine == PE_MACHINE_AMD64 ? 12 : 8;
    size_t count = (size_t)MIN(extent.size, binary->pe.exceptions.size) / entry_size;
    uint8_t *entries = object_file_load(binary, extent.offset, count * entry_size, scan->error);
    bool ok = entries && allocate_boundaries(scan, count + (cursor_get_remaining(&addresses) / 4));
    if (ok) {
        for (size_t i = 0; i < count; i++)
            scan->boundaries[scan->boundary_count++] =
                get_code_rva(scan, load_le32(entries + (i * entry_size)));
        while (cursor_get_remaining(&addresses))
            scan->boundaries[scan->boundary_count++] =
                get_code_rva(scan, (uint32_t)cursor_read_uint(&addresses, 4));
        sort_boundaries(scan);
    }
    free(entries);
    return ok;
}

static bool visit_export_names(struct pe_symbol_scan *scan, struct export_tables *tables)
{
    struct pe_directory directory = scan->binary->pe.exports;
    for (uint64_t i = 0; cursor_get_remaining(&tables->names); i++) {
        uint64_t offset = (uint64_t)(tables->names.at - tables->bytes.at);
        uint32_t name_rva = (uint32_t)cursor_read_uint(&tables->names, 4);
        uint64_t ordinal = cursor_read_uint(&tables->ordinals, 2);
        struct cursor name = take_export_bytes(scan, tables, name_rva, 1);
        if (name.failed || ordinal >= cursor_get_remaining(&tables->addresses) / 4)
            return section_error_set(scan->error, scan->binary, "the export directory", offset,
                                     "name address 0x%" PRIx32 " or ordinal %" PRIu64
                                     " is out of range",
                                     name_rva, ordinal);
        uint32_t rva = load_le32(tables->addresses.at + (4 * ordinal));
        bool is_forwarder = rva - directory.rva < directory.size;
        struct symbol_entry entry = {.index = i};
        if (is_forwarder || !locate_entry(scan, get_code_rva(scan, rva), &entry))
            continue;
        entry.name = string_view_create((const char *)name.at);
        if (!charge_name(scan, entry.name))
            return false;
        if (scan->visit(scan->context, &entry))
            break;
    }
    return true;
}

static bool visit_exports(struct pe_symbol_scan *scan, const struct object_extent *extent)
{
    uint8_t *bytes = object_file_load(scan->binary, extent->offset, extent->size, scan->error);
    struct export_tables tables = {.bytes = cursor_create(bytes, (size_t)extent->size, false)};
    bool ok = bytes && read_export_directory(scan, &tables) &&
              collect_export_boundaries(scan, tables.addresses) &&
              visit_export_names(scan, &tables);
    free(bytes);
    return ok;
}

bool pe_visit_symbols(const struct symbol_table *table, symbol_visitor *visit, void *context,
                      struct error *error)
{
    struct pe_symbol_scan scan = {
        .binary = table->binary, .visit = visit, .context = context, .error = error};
    bool ok = table->kind == SYMBOL_TABLE_STATIC ? visit_coff_symbols(&scan)
                                                 : visit_exports(&scan, &table->entries);
    free(scan.boundaries);
    return ok;
}
