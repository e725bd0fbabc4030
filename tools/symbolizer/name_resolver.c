#include "tools/symbolizer/name_resolver.h"

#include "format/support/hints.h"
#include "tools/support/line_reader.h"
#include "tools/support/report.h"
#include "tools/symbolizer/demangle.h"
#include "tools/symbolizer/resolve.h"

#include <xxhash.h>

struct hashed_name {
    XXH128_hash_t hash;  /* wide enough to stand for the name */
    size_t record_index; /* of the section or symbol */
};

void names_deinit(struct names *names)
{
    VECTOR_FREE(&names->sections.entries);
    VECTOR_FREE(&names->demangled.entries);
    symbols_deinit(&names->found);
    *names = (struct names){};
}

static void table_add(struct name_table *table, const char *name, size_t size, size_t record_index)
{
    VECTOR_PUSH(&table->entries, (struct hashed_name){XXH3_128bits(name, size), record_index});
}

static int compare_names(const void *left, const void *right)
{
    const struct hashed_name *a = left, *b = right;
    int order = XXH128_cmp(&a->hash, &b->hash);
    return order ? order : COMPARE(a->record_index, b->record_index);
}

static symdex_status table_finish(struct name_table *table, symdex_status status)
{
    table->is_built = status == SYMDEX_OK;
    if (!table->is_built)
        table->entries.count = 0;
    if (table->entries.count > 0)
        qsort(table->entries.items, table->entries.count, sizeof(struct hashed_name),
              compare_names);
    return status;
}

/* Returns how many entries have the name, from *first on. */
static size_t table_find(const struct name_table *table, const char *name, size_t *first)
{
    struct hashed_name expected = {XXH3_128bits(name, strlen(name)), 0};
    size_t low = 0, end = table->entries.count;
    while (low < end) {
        size_t middle = low + (end - low) / 2;
        if (compare_names(&table->entries.items[middle], &expected) < 0)
            low = middle + 1;
        else
            end = middle;
    }
    while (end < table->entries.count &&
           XXH128_isEqual(table->entries.items[end].hash, expected.hash))
        end++;
    *first = low;
    return end - low;
}

static symdex_status list_sections(struct name_table *table, const symdex *index)
{
    symdex_status status = SYMDEX_OK;
    for (size_t i = 0; status == SYMDEX_OK && i < symdex_get_info(index)->section_count; i++) {
        symdex_section section;
        status = symdex_get_section(index, i, &section);
        if (status == SYMDEX_OK)
            table_add(table, section.name, strlen(section.name), i);
    }
    return table_finish(table, status);
}

symdex_status names_find_section(struct names *names, const symdex *index, const char *name,
                                 symdex_section *section)
{
    struct name_table *table = &names->sections;
    symdex_status status = table->is_built ? SYMDEX_OK : list_sections(table, index);
    if (status != SYMDEX_OK)
        return status;
    size_t first;
    if (table_find(table, name, &first) == 0)
        return SYMDEX_NOT_FOUND;
    return symdex_get_section(index, table->entries.items[first].record_index, section);
}

bool names_require_section(struct names *names, struct module *module, const char *path,
                           const char *name, symdex_section *section)
{
    symdex_status status = names_find_section(names, module->index, name, section);
    if (status == SYMDEX_NOT_FOUND)
        report_error("%s loads no section named %s", path, name);
    else if (status != SYMDEX_OK)
        report_error("%s: %s", path, module_handle_error(module, status));
    return status == SYMDEX_OK;
}

/* The length of a function's name before its parameters, or 0 if it does not end with them. */
static size_t find_parameters_offset(const char *name)
{
    const char *last = strrchr(name, ')');
    if (!last)
        return 0;
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
    struct string_view rest = string_view_create(last + 1);
    for (size_t i = 0; i < ARRAY_SIZE(qualifiers); i++)
        string_view_skip_prefix(&rest, qualifiers[i]);
    if (rest.size > 0)
        return 0;
    size_t offset = (size_t)(last - name);
    for (long depth = 1; offset > 0 && depth > 0;) {
        offset--;
        depth += (name[offset] == ')') - (name[offset] == '(');
    }
    return offset;
}

/* Without what the demangler adds to a function's name and nobody types: a template's return type,
 * or the tag in `name[abi:cxx11]`. */
static struct string_view strip_decorations(struct string_view name)
{
    if (name.text[name.size - 1] == ']') {
        const char *tag = memrchr(name.text, '[', name.size);
        if (tag && strncmp(tag, "[abi:", strlen("[abi:")) == 0)
            name.size = (size_t)(tag - name.text);
    } else if (name.text[name.size - 1] == '>') {
        long depth = 0;
        for (size_t offset = name.size; offset-- > 0;) {
            char byte = name.text[offset];
            depth += (byte == '>' || byte == ')') - (byte == '<' || byte == '(');
            if (depth == 0 && byte == ' ')
                return string_view_drop(name, offset + 1);
        }
    }
    return name;
}

size_t demangled_name_get_variants(const char *name, struct string_view variants[NAME_VARIANTS_MAX])
{
    variants[0] = string_view_create(name);
    variants[1] = (struct string_view){name, find_parameters_offset(name)};
    if (variants[1].size == 0)
        return 1;
    variants[2] = strip_decorations(variants[1]);
    return variants[2].size < variants[1].size ? 3 : 2;
}

static void add_name_variants(struct name_table *table, const char *name, size_t record_index)
{
    struct string_view variants[NAME_VARIANTS_MAX];
    size_t count = demangled_name_get_variants(name, variants);
    for (size_t i = 0; i < count; i++)
        table_add(table, variants[i].text, variants[i].size, record_index);
}

static symdex_status list_demangled_names(struct name_table *table, const symdex *index)
{
    struct demangler *demangler = demangler_create(DEMANGLE_ALL);
    symdex_status status = SYMDEX_OK;
    for (size_t i = 0; i < symdex_get_info(index)->symbol_count; i++) {
        symdex_symbol symbol;
        status = symdex_get_symbol(index, i, &symbol);
        if (status != SYMDEX_OK)
            break;
        const char *name = demangle(demangler, symbol.name);
        if (name != symbol.name)
            add_name_variants(table, name, i);
    }
    demangler_destroy(demangler);
    return table_finish(table, status);
}

symdex_status names_find_symbols(struct names *names, struct module *module, const char *name)
{
    struct name_table *table = &names->demangled;
    struct symbols *found = &names->found;
    symdex_status status = module_find_symbols(module, name, found);
    const symdex *index = module->index;
    if (status != SYMDEX_OK || found->count > 0)
        return status;
    status = table->is_built ? SYMDEX_OK : list_demangled_names(table, index);
    size_t first;
    found->count = table_find(table, name, &first);
    symdex_symbol *symbols = symbols_reserve(found);
    for (size_t i = 0; status == SYMDEX_OK && i < found->count; i++)
        status =
            symdex_get_symbol(index, table->entries.items[first + i].record_index, &symbols[i]);
    if (status != SYMDEX_OK)
        found->count = 0;
    return status;
}
