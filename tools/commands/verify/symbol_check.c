#include "tools/commands/verify/symbol_check.h"

#include "format/support/memory.h"
#include "tools/symbolizer/overlays.h"

/* `.symtab` writes a version as name@VERSION, and `.dynsym` leaves it out. */
static int compare_unversioned_names(const char *left, const char *right)
{
    size_t left_size = strcspn(left, "@"), right_size = strcspn(right, "@");
    int order = memcmp(left, right, MIN(left_size, right_size));
    return order ? order : COMPARE(left_size, right_size);
}

/* A null name in `key` is equal to every name. */
static int compare_symbols(const void *left, const void *right)
{
    const symdex_symbol *symbol = left, *key = right;
    if (symbol->address != key->address || !key->name)
        return COMPARE(symbol->address, key->address);
    return compare_unversioned_names(symbol->name, key->name);
}

/* Gives the symbols of overlays their link-time addresses, which the symbol table has, and sorts
 * all by address and name. */
static symdex_status restore_link_addresses(struct symbol_verifier *check, const symdex *index)
{
    struct overlays overlays = {};
    symdex_status status = overlays_load(&overlays, index);
    VECTOR_FOR_EACH (symbol, &check->symbols)
        symbol->address -= overlays_get_displacement(&overlays, symbol->address);
    if (check->symbols.count > 0)
        qsort(check->symbols.items, check->symbols.count, sizeof *check->symbols.items,
              compare_symbols);
    overlays_deinit(&overlays);
    return status;
}

symdex_status symbol_check_init(struct symbol_verifier *check, const symdex *index)
{
    const symdex_info *info = symdex_get_info(index);
    *check = (struct symbol_verifier){.has_variables = info->detail == SYMDEX_DETAIL_FULL &&
                                                       !(info->flags & SYMDEX_BINARY_WASM)};
    size_t count = info->symbol_count;
    symdex_symbol *symbols = VECTOR_RESERVE(&check->symbols, count);
    symdex_status status = SYMDEX_OK;
    for (size_t i = 0; i < count && status == SYMDEX_OK; i++)
        status = symdex_get_symbol(index, i, &symbols[i]);
    check->symbols.count = status == SYMDEX_OK ? count : 0;
    return status == SYMDEX_OK ? restore_link_addresses(check, index) : status;
}

void symbol_check_deinit(struct symbol_verifier *check)
{
    VECTOR_FREE(&check->symbols);
    range_comparison_deinit(&check->names);
    range_comparison_deinit(&check->variables);
}

static struct extent create_byte_extent(uint64_t address)
{
    return (struct extent){address, address + 1};
}

/* The symbols at an address, with `name` unless that is nullptr, are those from the result up to
 * `*end`. */
static size_t find_symbol_range(const struct symbol_verifier *check, uint64_t address,
                                const char *name, size_t *end)
{
    const symdex_symbol key = {.address = address, .name = name};
    const symdex_symbol *symbols = check->symbols.items;
    size_t low = 0, high = check->symbols.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_symbols(&symbols[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (*end = low; *end < check->symbols.count && compare_symbols(&symbols[*end], &key) == 0;)
        ++*end;
    return low;
}

void symbol_check_variables(struct symbol_verifier *check, struct result_comparator *comparator,
                            const struct reference_unit *unit)
{
    if (!check->has_variables)
        return;
    VECTOR_FOR_EACH (variable, &unit->variables) {
        if (variable->decl_location.line == 0)
            continue;
        struct difference difference = {.extent = create_byte_extent(variable->address)};
        for (size_t end, i = find_symbol_range(check, variable->address, nullptr, &end); i < end;
             i++) {
            if (compare_variable(comparator, &check->symbols.items[i], variable, &difference))
                range_comparison_add_match(&check->variables, difference.extent);
            else if (variable->address > 1) /* 0 and 1 are tombstones */
                VECTOR_PUSH(&check->variables.differences, difference);
        }
    }
}

static void record_symbol_difference(struct symbol_verifier *check, uint64_t address,
                                     const char *field, struct field_value in_index,
                                     struct field_value in_binary)
{
    VECTOR_PUSH(&check->names.differences,
                (struct difference){create_byte_extent(address), field, 0, in_index, in_binary});
}

/* Marks the index's copies of one of the table's symbols. */
static void match_symbol(struct symbol_verifier *check, const char *name, uint64_t address,
                         const GElf_Sym *entry, bool *found)
{
    const symdex_symbol *same_name_symbol = nullptr;
    bool matched = false;
    for (size_t end, i = find_symbol_range(check, address, name, &end); i < end; i++) {
        const symdex_symbol *symbol = &check->symbols.items[i];

        same_name_symbol = symbol;
        if (symbol->size == entry->st_size)
            matched = found[i] = true;
    }
    int type = GELF_ST_TYPE(entry->st_info);
    bool required = type == STT_FUNC || (type == STT_OBJECT && check->has_variables);
    if (matched || entry->st_size == 0 || !required)
        return;
    if (same_name_symbol)
        record_symbol_difference(check, address, "symbol's size",
                                 (struct field_value){.number = same_name_symbol->size},
                                 (struct field_value){.number = entry->st_size});
    else
        record_symbol_difference(check, address, "symbol", (struct field_value){.text = ""},
                                 (struct field_value){.text = name});
}

/* On Arm and MIPS a function's lowest bit names its instruction set. libdwfl leaves it in a linked
 * file, and in a relocatable one clears it even for a variable. AArch64's top byte is a tag. */
static uint64_t get_symbol_start(const struct object_file *binary, const GElf_Sym *entry,
                                 uint64_t address)
{
    int type = GELF_ST_TYPE(entry->st_info);
    if (binary->machine == EM_ARM || binary->machine == EM_MIPS)
        return type == STT_FUNC || type == STT_GNU_IFUNC ? address & ~UINT64_C(1)
                                                         : address | (entry->st_value & 1);
    return binary->machine == EM_AARCH64 ? (uint64_t)((int64_t)(address << 8) >> 8) : address;
}

static void compare_symbol_table(struct symbol_verifier *check,
                                 const struct reference_binary *reference, bool *found)
{
    int count = dw.dwfl_module_getsymtab(reference->module);
    for (int i = 1; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        GElf_Word section;
        Dwarf_Addr bias;
        const char *name = dw.dwfl_module_getsym_info(reference->module, i, &entry, &address,
                                                      &section, nullptr, &bias);
        /* It gives -1 for a section that occupies no memory. */
        if (name && name[0] && section != SHN_UNDEF && section != (GElf_Word)-1 &&
            entry.st_shndx != SHN_ABS && entry.st_shndx != SHN_COMMON)
            match_symbol(check, name, get_symbol_start(reference->binary, &entry, address - bias),
                         &entry, found);
    }
}

void symbol_check_finish(struct symbol_verifier *check, const struct reference_binary *reference)
{
    bool *found = memory_allocate_zeroed(check->symbols.count + 1, sizeof *found);
    if (reference->module)
        compare_symbol_table(check, reference, found);
    for (size_t i = 0; i < check->symbols.count; i++) {
        const symdex_symbol *symbol = &check->symbols.items[i];
        if (!found[i] && strstr(symbol->name, "@plt"))
            check->unchecked++;
        else if (!found[i] && reference->module)
            record_symbol_difference(check, symbol->address, "symbol",
                                     (struct field_value){.text = symbol->name},
                                     (struct field_value){.text = ""});
        if (symbol->line)
            VECTOR_PUSH(&check->variables.differences,
                        (struct difference){.extent = create_byte_extent(symbol->address),
                                            .field = "variable's line",
                                            .in_index = {.number = symbol->line}});
    }
    free(found);
    range_comparison_resolve(&check->names);
    range_comparison_resolve(&check->variables);
}
