#include "convert/symtab/elf_symbols.h"

#include "convert/support/guards.h"
#include "convert/symtab/collector.h"
#include "convert/symtab/function_descriptors.h"
#include "convert/symtab/mini_debug_info.h"
#include "convert/symtab/plt.h"
#include "convert/symtab/section_map.h"

struct elf_symbol_adjustments {
    const struct object_file *binary;
    const struct object_file *debug_file; /* may be nullptr */
    const struct address_layout *layout;
    interval_map sections;
    struct function_descriptors descriptors;
};

/* Moves a symbol that refers to an address outside its own section: a function descriptor, or a
 * label at the section's end, which may be the next one's only name (the kernel's `_einittext`). */
static void redirect_symbol(const struct elf_symbol_adjustments *adjustments,
                            const struct object_section *section, struct object_symbol *symbol)
{
    uint64_t target = symbol->address;
    bool at_end = !symbol->size && target - section->address == section->size &&
                  adjustments->binary->type != BINARY_RELOCATABLE;
    if (!at_end && !function_descriptors_resolve(&adjustments->descriptors, target, &target))
        return;
    const struct object_section *other =
        section_map_find(adjustments->binary, &adjustments->sections, target);
    if (other && (at_end || other->executable)) {
        symbol->address = target;
        symbol->limit = other->address + other->size;
        symbol->code = other->executable;
    }
}

static void adjust_symbol(void *context, const struct object_file *binary,
                          const struct object_section *section, struct object_symbol *symbol)
{
    const struct elf_symbol_adjustments *adjustments = context;
    uint64_t shift =
        address_layout_get_shift(adjustments->layout, section, binary == adjustments->debug_file);
    if (!shift)
        redirect_symbol(adjustments, section, symbol);
    symbol->address += shift;
    symbol->limit += shift;
}

static bool add_dynamic_symbols(const struct symbol_collector *collector,
                                const struct object_file *binary)
{
    u32_vector name_offsets = {};
    bool ok = symbol_collector_add_table(collector, binary, SYMBOL_TABLE_DYNAMIC, &name_offsets) &&
              (!name_offsets.count ||
               plt_add_stubs(binary, &name_offsets, collector->error, collector->symbols));
    VECTOR_FREE(&name_offsets);
    return ok;
}

static bool add_static_symbols(const struct symbol_collector *collector,
                               const struct object_file *binary)
{
    return symbol_collector_add_table(collector, binary, SYMBOL_TABLE_STATIC, nullptr);
}

static bool add_mini_debug_info(const struct symbol_collector *collector,
                                const struct object_file *binary)
{
    const struct object_section *section = object_file_find_section(binary, ".gnu_debugdata");
    /* In a relocatable file its sections would have no addresses. */
    if (!section || binary->type == BINARY_RELOCATABLE)
        return true;
    struct object_file embedded_file;
    if (!mini_debug_info_open(binary, section, collector->error, &embedded_file))
        return false;
    DEFER(close_object_file, &embedded_file);
    return add_static_symbols(collector, &embedded_file);
}

static uint64_t get_symtab_size(const struct object_file *binary)
{
    const struct object_section *section =
        binary ? object_file_find_section(binary, ".symtab") : nullptr;
    return section ? section->size : 0;
}

static bool is_linked_by_lld(const struct object_file *binary)
{
    char comment[4096];
    const struct object_section *section = object_file_find_section(binary, ".comment");
    size_t size = section ? MIN(section->size, sizeof comment) : 0;
    return size && object_file_read(binary, section->offset, size, &(struct error){}, comment) &&
           memmem(comment, size, " LLD ", 5);
}

bool elf_symbols_read(const struct object_file *binary, const struct object_file *debug,
                      const struct address_layout *layout, struct error *error,
                      struct object_symbols *symbols)
{
    struct elf_symbol_adjustments adjustments = {
        .binary = binary, .debug_file = debug, .layout = layout};
    struct symbol_collector collector = {symbols, error, adjust_symbol, &adjustments};
    symbols->in_first_use_order = is_linked_by_lld(debug ? debug : binary);
    section_map_build(binary, false, &adjustments.sections);
    /* Stripping only removes symbols, so the debug file's table normally includes the binary's. */
    bool included = debug && get_symtab_size(debug) >= get_symtab_size(binary);
    bool ok = function_descriptors_load(binary, error, &adjustments.descriptors) &&
              add_dynamic_symbols(&collector, binary) && add_mini_debug_info(&collector, binary) &&
              (included || add_static_symbols(&collector, binary)) &&
              (!debug || add_static_symbols(&collector, debug));
    VECTOR_FREE(&adjustments.descriptors.bytes);
    VECTOR_FREE(&adjustments.sections);
    return ok;
}
