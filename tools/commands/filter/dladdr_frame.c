/* Frames that a program has described through dladdr: a module, perhaps a symbol, and an offset. */
#include "tools/commands/filter/log.h"

#include "format/object/arch.h"

enum { PAGE_MASK = 0xfff, ALIASES_MAX = 16 };

/* A debug file has an exported symbol only as NAME@VERSION. Try the address that the frame would
 * have in the same module as the one before. */
static bool is_versioned_symbol(const struct log *log, const struct log_frame *frame,
                                struct module_address *site)
{
    symdex_symbol symbols[ALIASES_MAX];
    size_t count;
    site->address = frame->address - log->trace.bias;
    uint64_t start = site->address - frame->offset;
    if (module_complete(site->module) != SYMDEX_OK ||
        symdex_lookup_data(site->module->index, start, 0, symbols, ALIASES_MAX, &count) !=
            SYMDEX_OK)
        return false;
    for (size_t i = 0; i < MIN(count, ALIASES_MAX); i++) {
        if (symbols[i].address == start &&
            strncmp(symbols[i].name, frame->symbol.text, frame->symbol.size) == 0 &&
            symbols[i].name[frame->symbol.size] == '@')
            return true;
    }
    return false;
}

/* A loader moves a binary by whole pages. That is a check on the binary, and it also tells apart
 * the versions of a symbol. */
static bool find_symbol_address(struct log *log, const struct log_frame *frame,
                                struct module_address *site)
{
    char name[FIELD_SIZE];
    if (!field_copy(frame->symbol, name))
        return false;
    const struct symbols *symbols = &log->resolver.symbols;
    frame_resolver_find_symbol(&log->resolver, site, name);
    bool fixed = symdex_get_info(site->index)->flags & SYMDEX_BINARY_FIXED;
    for (size_t i = 0; i < symbols->count; i++) {
        site->address = symbols->items[i].address + frame->offset;
        /* glibc measures the offset from the symbol's value, which has the Thumb bit. */
        if (arch_has_isa_bit(symdex_get_info(site->index)->arch))
            site->address += (site->address ^ frame->address) & 1;
        if (((site->address ^ frame->address) & (fixed ? UINT64_MAX : PAGE_MASK)) == 0)
            return true;
    }
    return is_versioned_symbol(log, frame, site);
}

enum evidence locate_dladdr_offset(struct log *log, struct log_frame *frame,
                                   struct module_address *site)
{
    /* The user's address space takes priority over the module in the line. */
    if (log->resolver.options->space.kind != SPACE_LINKED &&
        (!log_find_address(log, frame->address, trace_get_flags(&log->trace, frame), site) ||
         site->index))
        return EVIDENCE_NONE;
    if (!log_open_module(log, frame, site))
        return EVIDENCE_NONE;
    bool is_fixed = symdex_get_info(site->index)->flags & SYMDEX_BINARY_FIXED;
    site->address = frame->has_offset ? frame->offset : frame->address;
    if (frame->symbol.size > 0 && !find_symbol_address(log, frame, site))
        return log_report_mismatch(log, site, "it has no symbol %.*s at that address",
                                   (int)frame->symbol.size, frame->symbol.text);
    if (frame->symbol.size == 0 &&
        (is_fixed ? site->address != frame->address : !frame->has_offset))
        return log_report_mismatch(log, site, "only one of them is position-independent");
    log->trace.bias = frame->address - site->address;
    return EVIDENCE_NONE;
}
