#include "tools/commands/filter/lto_symbols.h"

#include "format/support/text.h"

/* The size of `name` without its LTO suffix, or 0 if it has none. GCC's suffixes, such as .cold and
 * .isra.0, are not LTO suffixes: kallsyms prints them. */
static size_t get_base_name_size(const char *name)
{
    const char *suffix = strstr(name, ".llvm.");
    if (suffix)
        return (size_t)(suffix - name);
    size_t size = strcspn(name, ".$");
    return name[size] == '$' || (name[size] == '.' && ascii_is_digit(name[size + 1])) ? size : 0;
}

static void add_module(struct lto_symbols *symbols, const symdex *index, uint64_t module_hash)
{
    size_t previous_count = symbols->renamed.count;
    symdex_symbol symbol;
    for (uint32_t i = 0; symdex_get_symbol(index, i, &symbol) == SYMDEX_OK; i++) {
        size_t size = symbol.flags & SYMDEX_SYMBOL_CODE ? get_base_name_size(symbol.name) : 0;
        if (size > 0)
            VECTOR_PUSH(&symbols->renamed,
                        (struct pair){XXH3_64bits_withSeed(symbol.name, size, module_hash), i});
    }
    if (symbols->renamed.count > previous_count)
        sort_pairs(symbols->renamed.items, symbols->renamed.count);
}

const symbol_vector *lto_symbols_find(struct lto_symbols *symbols, const symdex *index,
                                      const char *name, const struct symbols *exact_matches)
{
    /* The handle is no key: the module set may close an index and open it again. */
    const symdex_info *info = symdex_get_info(index);
    uint64_t module_hash = XXH3_64bits_withSeed(info->id, info->id_size, info->symbol_count);
    uint32_t module_count = symbols->modules.count;
    if (intern_table_add_u64(&symbols->modules, module_hash) == module_count)
        add_module(symbols, index, module_hash);

    symbols->result.count = 0;
    for (size_t i = 0; i < exact_matches->count; i++)
        VECTOR_PUSH(&symbols->result, exact_matches->items[i]);
    size_t size = strlen(name);
    uint64_t key = XXH3_64bits_withSeed(name, size, module_hash);
    for (size_t i = VECTOR_UPPER_BOUND(&symbols->renamed, key);
         i > 0 && symbols->renamed.items[i - 1].key == key; i--) {
        symdex_symbol symbol;
        if (symdex_get_symbol(index, symbols->renamed.items[i - 1].value, &symbol) == SYMDEX_OK &&
            get_base_name_size(symbol.name) == size && memcmp(symbol.name, name, size) == 0)
            VECTOR_PUSH(&symbols->result, symbol);
    }
    return &symbols->result;
}

void lto_symbols_deinit(struct lto_symbols *symbols)
{
    intern_table_free(&symbols->modules);
    VECTOR_FREE(&symbols->renamed);
    VECTOR_FREE(&symbols->result);
}
