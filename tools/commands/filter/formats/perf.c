/*
 * The output of `perf script`. A sample's own line has a run-time address. A line of a call chain
 * has a file offset or a run-time address, depending on perf's version. The dsoff field is always a
 * file offset. perf's DWARF unwinders adjust return addresses, and the kernel's does not.
 *
 *     app 9604 1793.9: 5000 cpu-clock:      55982cb3b173 [unknown] (/bin/app)
 *                 1173 [unknown] (/bin/app)
 *         55982cb3b173 main+0x13 (/bin/app+0x1173)
 *     PERF_RECORD_MMAP2 9604/9604: [0x55982cb3b000(0x1000) @ 0x1000 <7ebc>]: r-xp /bin/app
 */
#include "tools/commands/filter/formats/formats.h"

#include "format/support/text.h"

enum { ADDRESS_WIDTH = 16, INLINE_DEPTH_MAX = 256, SEARCH_SIZE_MAX = 16384 };

/* Shared libraries are mapped above this address, and have no code at so large an offset. */
static constexpr uint64_t LIBRARY_ADDRESS_MIN = 0x40000000;

const char *parse_perf_mapping(struct log_anchor anchor, struct log_mapping *mapping)
{
    struct scan rest = anchor.after;
    uint64_t start, size, file_offset;
    if (!scan_back_text(&anchor.before, ": [") || !scan_hex(&rest, &start) ||
        !scan_text(&rest, "(") || !scan_hex(&rest, &size) || !scan_text(&rest, ") @ ") ||
        !scan_hex(&rest, &file_offset))
        return nullptr;
    struct string_view build_id = {};
    if (scan_text(&rest, " <"))
        build_id = scan_while(&rest, ascii_is_hex_digit);
    rest = trim_to_field(rest);
    rest.start = scan_find(rest, "]: ");
    if (!rest.start || !scan_text(&rest, "]: ") ||
        !scan_find(scan_create(scan_while(&rest, is_not_blank)), "x") || !scan_blanks(&rest) ||
        *rest.start != '/')
        return nullptr;
    *mapping = (struct log_mapping){
        .mapping = {.start = start, .limit = start + size, .file_offset = file_offset},
        .path = string_copy_prefix(rest.start, scan_get_size(rest)),
        .build_id = build_id.size > 0 ? string_copy_prefix(build_id.text, build_id.size) : nullptr};
    return rest.end;
}

/* Reads the address that starts a line of a call chain, and the space after it. */
static bool scan_chain_address(struct scan *line, uint64_t *address)
{
    return scan_blanks(line) && scan_number(line, 16, address) && scan_text(line, " ") &&
           !scan_find(*line, ":  ");
}

/* Reads a sample's line up to its symbol. The address is right-aligned after the event's name. */
static bool scan_sample_address(struct scan *line, uint64_t *address)
{
    struct scan rest = *line;
    for (const char *colon; (colon = scan_find(rest, ": "));) {
        rest.start = colon + 1;
        scan_blanks(&rest);
        struct scan field = rest;
        if (scan_number(&field, 16, address) && field.start - colon > ADDRESS_WIDTH &&
            scan_text(&field, " ") && !scan_find(field, ": ")) {
            *line = field;
            return true;
        }
    }
    return false;
}

/* A chain's first frame is a PC, and so is its first user frame. Inlined functions precede it with
 * the same address. */
static bool is_innermost_frame(const struct log *log, uint64_t address)
{
    struct scan line = log->line;
    for (size_t depth = 0; depth < INLINE_DEPTH_MAX; depth++) {
        line = log_get_previous_line(log, line);
        struct scan rest = line;
        uint64_t previous_address;
        if (!scan_chain_address(&rest, &previous_address) ||
            (previous_address >> 63 && !(address >> 63)))
            return true;
        if (previous_address != address || !scan_find(rest, " (inlined)"))
            break;
    }
    return false;
}

/* A frame in a shared library shows which kind of address this perf prints. */
static enum perf_address_kind detect_address_kind(const struct log *log)
{
    struct scan text = {log->line.start,
                        log->line.start + MIN(log->end - log->line.start, SEARCH_SIZE_MAX)};
    struct scan line = {text.start, text.start};
    const char *newline = text.start;
    for (const char *suffix; (suffix = scan_find((struct scan){line.end, text.end}, ".so"));) {
        find_enclosing_line(suffix, text.end, &newline, &line);
        struct scan rest = line;
        uint64_t address;
        if (scan_chain_address(&rest, &address) && scan_find(rest, " (/"))
            return address < LIBRARY_ADDRESS_MIN ? PERF_ADDRESS_FILE_OFFSET : PERF_ADDRESS_RUN_TIME;
    }
    return PERF_ADDRESS_UNKNOWN;
}

static bool is_code_address(const symdex *index, uint64_t address)
{
    const symdex_info *info = symdex_get_info(index);
    for (size_t i = 0; i < info->segment_count; i++) {
        const symdex_segment *segment = &info->segments[i];
        if ((segment->permissions & SYMDEX_EXECUTE) && address - segment->address < segment->size)
            return true;
    }
    return false;
}

static bool is_fixed_code_address(const struct module_address *site, uint64_t address)
{
    return (symdex_get_info(site->index)->flags & SYMDEX_BINARY_FIXED) &&
           is_code_address(site->index, address);
}

static enum evidence locate_sampled_address(struct log *log, struct log_frame *frame,
                                            struct module_address *site)
{
    struct map_query query = {.position = MAP_BEFORE,
                              .has_address = true,
                              .address = frame->address,
                              .path = frame->path};
    const struct log_mapping *mapping = log_find_mapping(log, &query);
    if (mapping)
        return locate_in_mapping(log, frame, mapping, site);
    if (log->resolver.options->space.kind != SPACE_LINKED)
        return locate_run_time_address(log, frame, site);
    if (log_open_module(log, frame, site) && !is_fixed_code_address(site, frame->address)) {
        frame_resolver_warn(&log->resolver,
                            "the log has run-time addresses in %s, but not its mapping; run `perf "
                            "script` with --show-mmap-events",
                            site->path);
        site->index = nullptr;
    }
    site->address = frame->address;
    return EVIDENCE_NONE;
}

static enum evidence locate_sampled_offset(struct log *log, struct log_frame *frame,
                                           struct module_address *site)
{
    const struct log_mapping *mapping =
        log_find_mapping(log, &(struct map_query){.position = MAP_BEFORE, .path = frame->path});
    if (mapping && mapping->build_id)
        frame->build_id = string_view_create(mapping->build_id);
    return locate_file_offset(log, frame, site);
}

static enum evidence locate_chain_address(struct log *log, struct log_frame *frame,
                                          struct module_address *site)
{
    if (log->perf_address_kind == PERF_ADDRESS_UNKNOWN)
        log->perf_address_kind = detect_address_kind(log);
    if (log->perf_address_kind == PERF_ADDRESS_RUN_TIME || frame->address >= LIBRARY_ADDRESS_MIN)
        return locate_sampled_address(log, frame, site);
    if (log->perf_address_kind == PERF_ADDRESS_FILE_OFFSET)
        return locate_sampled_offset(log, frame, site);
    /* In a large static executable, one number can be both an offset and an address of code. */
    if (!log_open_module(log, frame, site))
        return EVIDENCE_NONE;
    bool may_be_address = is_fixed_code_address(site, frame->address);
    if (may_be_address &&
        symdex_offset_address(site->index, frame->offset, &site->address) == SYMDEX_OK &&
        is_code_address(site->index, site->address)) {
        frame_resolver_warn(&log->resolver,
                            "the frames of %s may be file offsets or addresses; run `perf script` "
                            "with -F +dsoff",
                            site->path);
        site->index = nullptr;
        return EVIDENCE_NONE;
    }
    log->perf_address_kind = may_be_address ? PERF_ADDRESS_RUN_TIME : PERF_ADDRESS_FILE_OFFSET;
    return may_be_address ? locate_sampled_address(log, frame, site)
                          : locate_sampled_offset(log, frame, site);
}

/* [kernel.kallsyms], [vdso] or [unknown] */
static enum evidence locate_without_file(struct log *log, struct log_frame *frame,
                                         struct module_address *site)
{
    if (log->resolver.options->space.kind == SPACE_KERNEL)
        log_find_address(log, frame->address, 0, site);
    if (!site->index)
        frame_resolver_warn(&log->resolver, "perf names no file for the frames in %.*s%s",
                            (int)frame->path.size, frame->path.text,
                            frame->address >> 63 ? "; place the kernel with -e and --stext" : "");
    return EVIDENCE_NONE;
}

/* Reads "(PATH)", "(PATH (deleted))" or "(PATH+OFFSET)". */
static bool scan_module(struct scan *text, struct log_frame *frame)
{
    struct scan path = {text->start + 1, find_name_end(*text)};
    text->start = path.end;
    if (!scan_back_text(&path, ")"))
        return false;
    struct scan rest = path;
    frame->has_offset = scan_find(path, "+0x") && scan_back_offset(&rest, &frame->offset);
    path = frame->has_offset ? rest : path;
    frame->is_deleted = scan_back_text(&path, " (deleted)");
    frame->path = scan_get_view(path);
    return true;
}

/* Without the symoff field, only the column of the address tells a frame from prose. */
static bool is_symbol_field(const struct log *log, struct scan symbol)
{
    return scan_find(symbol, "[unknown]") || scan_find(symbol, "+0x") ||
           (*log->line.start == '\t' && symbol.start - log->line.start == ADDRESS_WIDTH + 2);
}

const char *parse_perf_frame(struct log *log, struct log_anchor anchor)
{
    struct log_frame frame = {};
    struct scan symbol = anchor.before;
    if (symbol.start != log->line.start)
        return nullptr;
    bool is_chain = scan_chain_address(&symbol, &frame.address);
    if (!is_chain) {
        symbol = anchor.before;
        if (!scan_sample_address(&symbol, &frame.address))
            return nullptr;
    }
    if (!is_symbol_field(log, symbol) || !scan_module(&anchor.after, &frame) ||
        frame.path.size == 0)
        return nullptr;
    frame.text = (struct scan){symbol.start, anchor.after.start};
    frame.continues_trace = is_chain && !is_innermost_frame(log, frame.address);
    frame.role = frame.continues_trace ? ROLE_MAYBE_ADJUSTED : ROLE_PC;
    frame.locate = *frame.path.text == '[' ? locate_without_file
                   : frame.has_offset      ? locate_sampled_offset
                   : is_chain              ? locate_chain_address
                                           : locate_sampled_address;
    frame.offset = frame.has_offset ? frame.offset : frame.address;
    return log_resolve_frame(log, &frame);
}
