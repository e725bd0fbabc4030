#include "convert/symtab/collector.h"

#include "convert/section/symbol_reader.h"
#include "format/index/layout.h"
#include "format/object/object_format.h"

#include "format/support/scope.h"

#include <inttypes.h>

static_assert((int)OBJECT_INDEX_FLAG_MACHO == (int)HEADER_MACHO &&
              (int)OBJECT_INDEX_FLAG_TAGGED == (int)HEADER_TAGGED &&
              (int)OBJECT_INDEX_FLAG_PE == (int)HEADER_PE &&
              (int)OBJECT_INDEX_FLAG_WASM == (int)HEADER_WASM &&
              (int)OBJECT_INDEX_FLAG_GSYM == (int)HEADER_GSYM);

struct table_scan {
    const struct symbol_collector *collector;
    const struct object_file *binary;
    u32_vector *name_offsets;
    size_t names_start, names_size; /* of the table's names, within the symbols' strings */
    uint32_t source_file;           /* the name of the last SYMBOL_TYPE_SOURCE_FILE, or 0 */
    bool has_tagged_addresses;
};

static void add_symbol(const struct table_scan *scan, const struct symbol_entry *entry,
                       const char *name)
{
    const struct symbol_collector *collector = scan->collector;
    const struct object_section *section = entry->section;
    if (!section || !section->loaded || !name || !*name)
        return;
    struct object_symbol symbol = {
        .address = scan->has_tagged_addresses ? address_untag(entry->address) : entry->address,
        .size = entry->size,
        .limit = section->address + section->size,
        .name = (uint32_t)(name - (const char *)collector->symbols->strings.items),
        .file = entry->local ? scan->source_file : 0,
        .code = section->executable,
        .local = entry->local,
    };
    if (collector->adjust)
        collector->adjust(collector->context, scan->binary, section, &symbol);
    VECTOR_PUSH(&collector->symbols->list, symbol);
}

/* Returns a terminated copy among the symbols' strings. */
static const char *append_name(const struct table_scan *scan, struct string_view name)
{
    byte_vector *strings = &scan->collector->symbols->strings;
    size_t offset = strings->count;
    VECTOR_APPEND(strings, name.text, name.size);
    VECTOR_PUSH(strings, 0);
    return (const char *)strings->items + offset;
}

static bool visit_entry(void *context, const struct symbol_entry *entry)
{
    struct table_scan *scan = context;
    if (entry->type == SYMBOL_TYPE_DEBUG_MAP)
        return false;
    if (entry->name.text) {
        add_symbol(scan, entry, append_name(scan, entry->name));
        return false;
    }
    if (entry->name_offset >= scan->names_size) {
        error_set(scan->collector->error, ERROR_MALFORMED,
                  "%s: the name of symbol %" PRIu64 " lies outside its string table",
                  scan->binary->path, entry->index);
        return true;
    }
    uint32_t name_offset = (uint32_t)(scan->names_start + entry->name_offset);
    const char *name = (const char *)scan->collector->symbols->strings.items + name_offset;
    if (scan->name_offsets) {
        while (scan->name_offsets->count < entry->index)
            VECTOR_PUSH(scan->name_offsets, 0);
        VECTOR_PUSH(scan->name_offsets, entry->name_offset ? name_offset : 0);
    }
    if (entry->type == SYMBOL_TYPE_SOURCE_FILE)
        scan->source_file = *name ? name_offset : 0;
    else if (entry->type != SYMBOL_TYPE_OTHER)
        add_symbol(scan, entry, scan->binary->format->trim_symbol_name(scan->binary, entry, name));
    return false;
}

struct entry_visit {
    struct table_scan *scan;
    const struct symbol_entry *entry;
    bool should_stop;
};

static void run_entry_visit(void *context)
{
    struct entry_visit *visit = context;
    visit->should_stop = visit_entry(visit->scan, visit->entry);
}

/* The caller may hold memory from malloc, so an abort must not unwind through it. */
static bool visit_entry_without_unwinding(void *scan, const struct symbol_entry *entry)
{
    struct entry_visit visit = {.scan = scan, .entry = entry};
    return !scope_run(scope_get_current(), run_entry_visit, &visit) || visit.should_stop;
}

static bool add_entries(struct table_scan *scan, const struct symbol_reader *reader)
{
    struct object_symbols *symbols = scan->collector->symbols;
    struct error *error = scan->collector->error;
    const struct symbol_table *table = &reader->table;
    scan->names_start = symbols->strings.count;
    if (!symbol_reader_append_names(reader, error, &symbols->strings))
        return false;
    scan->names_size = symbols->strings.count - scan->names_start - 1;
    if (table->entry_size > 1)
        (void)VECTOR_RESERVE(&symbols->list, table->entries.size / table->entry_size);
    bool ok =
        scan->binary->format->visit_symbols(table, visit_entry_without_unwinding, scan, error);
    scope_check_abort();
    return ok && !error_is_set(error);
}

bool symbol_collector_add_table(const struct symbol_collector *collector,
                                const struct object_file *binary, enum symbol_table_kind kind,
                                u32_vector *name_offsets)
{
    struct table_scan scan = {
        .collector = collector,
        .binary = binary,
        .name_offsets = name_offsets,
        .has_tagged_addresses = binary->format->get_index_flags(binary) & OBJECT_INDEX_FLAG_TAGGED,
    };
    struct symbol_reader reader;
    bool ok =
        symbol_reader_open(binary, kind, SYMBOL_ACCESS_SEQUENTIAL, collector->error, &reader) &&
        (!reader.table.entries.size || add_entries(&scan, &reader));
    symbol_reader_close(&reader);
    return ok;
}
