#include "convert/symtab/symbols.h"

#include "convert/symtab/collector.h"
#include "convert/symtab/elf_symbols.h"
#include "format/object/object_format.h"

static bool add_tables(const struct object_file *binary, struct error *error,
                       struct object_symbols *symbols)
{
    struct symbol_collector collector = {.symbols = symbols, .error = error};
    return symbol_collector_add_table(&collector, binary, SYMBOL_TABLE_DYNAMIC, nullptr) &&
           symbol_collector_add_table(&collector, binary, SYMBOL_TABLE_STATIC, nullptr);
}

static bool check_names_size(uint64_t size, const char *path, struct error *error)
{
    return size <= UINT32_MAX ||
           error_set(error, ERROR_LIMIT, "%s: the names of its symbols pass the limit of 4 GiB",
                     path);
}

bool object_symbols_read(const struct object_file *binary, const struct object_file *debug,
                         const struct address_layout *layout, struct error *error,
                         struct object_symbols *symbols)
{
    VECTOR_PUSH(&symbols->strings, 0);
    bool ok =
        binary->format == &elf_format
            ? elf_symbols_read(binary, debug, layout, error, symbols)
            : add_tables(binary, error, symbols) && (!debug || add_tables(debug, error, symbols));
    return ok && check_names_size(symbols->strings.count, binary->path, error);
}

void object_symbols_add_missing(struct object_symbols *symbols,
                                const struct object_symbols *additions, const char *path,
                                struct error *error)
{
    size_t names_start = symbols->strings.count;
    if (!additions->list.count ||
        !check_names_size((uint64_t)names_start + additions->strings.count, path, error))
        return;
    struct intern_table addresses = {};
    VECTOR_FOR_EACH (symbol, &symbols->list)
        if (symbol->code)
            intern_table_add_u64(&addresses, symbol->address);
    VECTOR_APPEND(&symbols->strings, additions->strings.items, additions->strings.count);
    VECTOR_FOR_EACH (symbol, &additions->list) {
        if (!intern_table_find_u64(&addresses, symbol->address)) {
            VECTOR_PUSH(&symbols->list, *symbol);
            VECTOR_LAST(&symbols->list).name += (uint32_t)names_start;
        }
    }
    intern_table_free(&addresses);
}

void object_symbols_free(struct object_symbols *symbols)
{
    VECTOR_FREE(&symbols->list);
    VECTOR_FREE(&symbols->strings);
}
