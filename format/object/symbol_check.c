#include "format/object/symbol_check.h"

#include "format/object/object_format.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    SMALL_TABLE_SIZE = 16 << 10, /* of the entries and the names together */
    SAMPLE_WINDOW_COUNT = 32,    /* entries, of which the first comparable one is the sample */
    ALIAS_SEARCH_COUNT_MAX = 8,  /* each search reads all entries */
};

static bool is_compressed(const struct object_extent *extent)
{
    return extent->section && extent->section->compressed;
}

struct symbol_table symbol_check_find_table(const struct object_file *binary,
                                            enum symbol_table_kind kind)
{
    struct symbol_table table = {};
    if (!binary->format->has_symbol_sizes ||
        !binary->format->find_symbol_table(binary, kind, &(struct error){}, &table) ||
        !table.names.size || is_compressed(&table.entries) || is_compressed(&table.names))
        return (struct symbol_table){};
    return table;
}

bool symbol_is_comparable(const struct symbol_table *table, const struct symbol_entry *entry)
{
    if (!entry->size || !entry->section || !entry->section->loaded || !entry->name_offset ||
        entry->name_offset >= table->names.size)
        return false;
    /* In a relocatable file, removing a section changes the addresses of the data after it. */
    return (entry->type == SYMBOL_TYPE_FUNCTION || entry->type == SYMBOL_TYPE_VARIABLE) &&
           (entry->section->executable || table->binary->type != BINARY_RELOCATABLE);
}

bool symbol_read_name_prefix(const struct symbol_table *table, uint32_t name_offset,
                             struct error *error, char name[SYMBOL_NAME_PREFIX_SIZE + 1])
{
    size_t size = (size_t)MIN(table->names.size - name_offset, SYMBOL_NAME_PREFIX_SIZE);
    name[size] = '\0';
    return object_file_read_extent(table->binary, &table->names, name_offset, size, error, name);
}

static size_t measure_name(const char *name)
{
    size_t size = strnlen(name, SYMBOL_NAME_PREFIX_SIZE);
    const char *version = memchr(name, '@', size);
    return version ? (size_t)(version - name) : size;
}

bool symbol_names_match(const char *left, const char *right)
{
    size_t size = measure_name(left);
    return size == measure_name(right) && memcmp(left, right, size) == 0;
}

/* ---- Scans ---- */

struct conflict_scan {
    const struct symbol_comparison *check;
    struct error *error;
    struct symbol_table table;
    bool is_sample; /* stop at the first comparable entry */
    unsigned alias_search_count;
    uint64_t address; /* of an alias search */
    bool found;       /* a conflict; in an alias search, a common name */
};

static enum symbol_match match_entry(const struct conflict_scan *scan,
                                     const struct symbol_entry *entry)
{
    char name[SYMBOL_NAME_PREFIX_SIZE + 1];
    if (!symbol_read_name_prefix(&scan->table, entry->name_offset, scan->error, name))
        return SYMBOL_MATCH_UNKNOWN;
    return scan->check->match(scan->check->context, entry->address, name);
}

static void visit_entries(struct conflict_scan *scan, const struct symbol_table *table,
                          symbol_visitor *visit)
{
    if (table->entries.size)
        table->binary->format->visit_symbols(table, visit, scan, scan->error);
}

static bool visit_alias(void *context, const struct symbol_entry *entry)
{
    struct conflict_scan *scan = context;
    scan->found = entry->address == scan->address && symbol_is_comparable(&scan->table, entry) &&
                  match_entry(scan, entry) == SYMBOL_MATCH_SAME;
    return scan->found;
}

static bool has_common_alias(const struct conflict_scan *scan, enum symbol_table_kind kind,
                             uint64_t address)
{
    struct conflict_scan search = {.check = scan->check,
                                   .error = scan->error,
                                   .table = symbol_check_find_table(scan->check->binary, kind),
                                   .address = address};
    visit_entries(&search, &search.table, visit_alias);
    return search.found;
}

static bool is_finished(const struct conflict_scan *scan)
{
    return scan->found || scan->alias_search_count == ALIAS_SEARCH_COUNT_MAX ||
           error_is_set(scan->error);
}

static bool visit_entry(void *context, const struct symbol_entry *entry)
{
    struct conflict_scan *scan = context;
    if (!symbol_is_comparable(&scan->table, entry))
        return false;
    if (match_entry(scan, entry) == SYMBOL_MATCH_DIFFERENT) {
        scan->alias_search_count++;
        scan->found = !has_common_alias(scan, SYMBOL_TABLE_DYNAMIC, entry->address) &&
                      !has_common_alias(scan, SYMBOL_TABLE_STATIC, entry->address);
    }
    return scan->is_sample || is_finished(scan);
}

static void scan_whole_table(struct conflict_scan *scan)
{
    struct object_extent *names = &scan->table.names;
    uint8_t *bytes = object_file_load(scan->table.binary, names->offset, names->size, scan->error);
    names->bytes = bytes;
    if (bytes)
        visit_entries(scan, &scan->table, visit_entry);
    free(bytes);
}

static void scan_samples(struct conflict_scan *scan, uint64_t entry_count, size_t sample_count)
{
    uint64_t stride = MAX(entry_count / sample_count, 1);
    for (uint64_t first = stride / 2; first < entry_count && !is_finished(scan); first += stride) {
        struct symbol_table window = scan->table;
        window.entries.offset += first * window.entry_size;
        window.entries.size = MIN(entry_count - first, SAMPLE_WINDOW_COUNT) * window.entry_size;
        window.section_indices = (struct object_extent){};
        visit_entries(scan, &window, visit_entry);
    }
}

static bool scan_table(const struct symbol_comparison *check, enum symbol_table_kind kind,
                       size_t sample_count, struct error *error)
{
    struct conflict_scan scan = {
        .check = check, .error = error, .table = symbol_check_find_table(check->binary, kind)};
    if (!scan.table.entries.size)
        return false;
    uint64_t entry_count = scan.table.entries.size / scan.table.entry_size;
    bool is_small = kind == SYMBOL_TABLE_STATIC &&
                    scan.table.entries.size + scan.table.names.size <= SMALL_TABLE_SIZE;
    if (!sample_count && !is_small)
        return false;
    scan.is_sample = entry_count > sample_count && !is_small;
    if (scan.is_sample)
        scan_samples(&scan, entry_count, sample_count);
    else
        scan_whole_table(&scan);
    return scan.found;
}

bool symbol_check_find_conflict(const struct symbol_comparison *check, struct error *error)
{
    return (scan_table(check, SYMBOL_TABLE_STATIC, check->static_sample_count, error) ||
            scan_table(check, SYMBOL_TABLE_DYNAMIC, check->dynamic_sample_count, error)) &&
           !error_is_set(error);
}
