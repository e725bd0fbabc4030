#include "convert/debug_files/content_check.h"

#include "format/object/fingerprint.h"
#include "format/object/object_format.h"
#include "format/object/symbol_check.h"
#include "format/support/scope.h"
#include "format/support/sort.h"

enum { STATIC_SAMPLE_COUNT = 128, DYNAMIC_SAMPLE_COUNT = 32 };

static uint64_t get_section_size(const struct object_file *file, const char *name)
{
    for (size_t i = 0; i < file->section_count; i++)
        if (file->sections[i].loaded && strcmp(file->sections[i].name, name) == 0)
            return file->sections[i].size;
    return 0;
}

static bool has_other_size(const struct object_file *binary, const struct object_file *candidate,
                           const char *section_name)
{
    uint64_t expected = get_section_size(binary, section_name);
    uint64_t actual = get_section_size(candidate, section_name);
    return expected && actual && expected != actual;
}

static bool has_other_code(const struct object_file *binary, const struct object_file *candidate,
                           struct error *error)
{
    struct fingerprint expected = {}, actual = {};
    return !binary->debug_only && !candidate->debug_only &&
           fingerprint_hash_code(binary, FINGERPRINT_FULL, error, &expected) &&
           fingerprint_hash_code(candidate, FINGERPRINT_FULL, error, &actual) &&
           fingerprint_find_mismatch(&expected, &actual);
}

struct debug_file_symbols {
    struct symbol_table table;
    uint64_t shift;
    struct error *error;
    bool is_loaded;
    pair_vector name_offsets; /* by address in the binary */
};

static bool add_debug_file_symbol(void *context, const struct symbol_entry *entry)
{
    struct debug_file_symbols *symbols = context;
    if (symbol_is_comparable(&symbols->table, entry))
        VECTOR_PUSH(&symbols->name_offsets,
                    (struct pair){entry->address + symbols->shift, entry->name_offset});
    return false;
}

static void load_debug_file_symbols(void *context)
{
    struct debug_file_symbols *symbols = context;
    if (symbols->is_loaded)
        return;
    symbols->is_loaded = true;
    symbols->table.binary->format->visit_symbols(&symbols->table, add_debug_file_symbol, symbols,
                                                 symbols->error);
    sort_pairs(symbols->name_offsets.items, symbols->name_offsets.count);
}

/* The caller holds memory from malloc, so an abort must not unwind through it. */
static enum symbol_match match_debug_file_symbol(void *context, uint64_t address, const char *name)
{
    struct debug_file_symbols *symbols = context;
    if (!scope_run(scope_get_current(), load_debug_file_symbols, symbols))
        return SYMBOL_MATCH_UNKNOWN;
    const struct pair *pairs = symbols->name_offsets.items;
    size_t end = VECTOR_UPPER_BOUND(&symbols->name_offsets, address), i = end;
    for (; i > 0 && pairs[i - 1].key == address; i--) {
        char other_name[SYMBOL_NAME_PREFIX_SIZE + 1];
        if (end - i == SYMBOL_ALIAS_COUNT_MAX ||
            !symbol_read_name_prefix(&symbols->table, pairs[i - 1].value, symbols->error,
                                     other_name))
            return SYMBOL_MATCH_UNKNOWN;
        if (symbol_names_match(name, other_name))
            return SYMBOL_MATCH_SAME;
    }
    return i < end ? SYMBOL_MATCH_DIFFERENT : SYMBOL_MATCH_UNKNOWN;
}

static bool has_other_symbols(const struct object_file *binary, const struct object_file *candidate,
                              uint64_t shift, struct error *error)
{
    struct debug_file_symbols symbols = {
        .table = symbol_check_find_table(candidate, SYMBOL_TABLE_STATIC),
        .shift = shift,
        .error = error};
    /* MiniDebugInfo omits the names in `.dynsym`, and keeps their aliases. */
    struct symbol_comparison check = {binary, match_debug_file_symbol, &symbols,
                                      STATIC_SAMPLE_COUNT,
                                      object_file_has_dwarf(candidate) ? DYNAMIC_SAMPLE_COUNT : 0};
    bool has_conflict = symbols.table.entries.size && symbol_check_find_conflict(&check, error);
    scope_check_abort();
    VECTOR_FREE(&symbols.name_offsets);
    return has_conflict;
}

static const char *find_mismatch(const struct object_file *binary,
                                 const struct object_file *candidate, uint64_t shift,
                                 struct error *error)
{
    if (has_other_size(binary, candidate, ".rodata") || has_other_size(binary, candidate, ".data"))
        return "size of the data";
    /* prelink relocates the code that it shifts. */
    if (!shift && has_other_code(binary, candidate, error))
        return "code";
    return has_other_symbols(binary, candidate, shift, error) ? "symbol table" : nullptr;
}

bool debug_file_validate_content(const struct object_file *binary,
                                 const struct object_file *candidate, uint64_t shift,
                                 struct error *reason)
{
    struct error error = {};
    const char *mismatch = find_mismatch(binary, candidate, shift, &error);
    if (errno_is_exhaustion(error.system_error)) /* the conversion reports a malformed file */
        return error_copy(reason, &error);
    return !mismatch || error_set(reason, ERROR_MISMATCH,
                                  "%s is from another build with the same ID (the %s differs)",
                                  candidate->path, mismatch);
}
