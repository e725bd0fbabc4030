/*
 * The kernel's line about a signal in a user process. The brackets have the file offset, which
 * older kernels omit, and the mapping. The next line may have the code around the PC.
 *
 *     segfault at 0 ip 00007fbc10a70103 sp 00007ffd1c error 6 in app[1103,7fbc10a70000+1000]
 *     trap invalid opcode ip:7fbc10a70103 sp:7ffd1c error:0 in app[7fbc10a70000+1000]
 *     Code: 0f 1f 00 <c7> 07 01
 */
#include "tools/commands/filter/formats/formats.h"

#include <inttypes.h>

enum { CODE_SIZE_MAX = 64, PAGE_SIZE_MIN = 4096 };

struct segfault_frame {
    struct log_frame frame; /* first, for locate_fault */
    uint64_t mapping_start, mapping_size;
};

/* Compares the code before the PC, and its first byte, with the "Code:" line. */
static enum evidence compare_code(struct log *log, const struct module_address *site)
{
    struct scan line = log_get_next_line(log);
    line.start = scan_find(line, "Code: ");
    if (!line.start || !scan_text(&line, "Code: "))
        return EVIDENCE_NONE;
    uint8_t expected[CODE_SIZE_MAX], actual[CODE_SIZE_MAX];
    size_t size = 0;
    for (bool is_pc = false; !is_pc; size++) {
        uint64_t byte;
        while (scan_blanks(&line) || scan_color(&line))
            continue;
        is_pc = scan_text(&line, "<");
        if (size == CODE_SIZE_MAX || !scan_number(&line, 16, &byte))
            return EVIDENCE_NONE;
        expected[size] = actual[size] = (uint8_t)byte;
    }
    const struct checked_binary *binary = validation_get_binary(&log->validation, site);
    if (!binary || !binary->has_binary ||
        !call_site_read_code(&binary->binary, site->address + 1, size, actual))
        return EVIDENCE_NONE;
    return memcmp(actual, expected, size) == 0
               ? EVIDENCE_MATCH
               : log_report_mismatch(log, site, "its code at 0x%" PRIx64 " differs from the log's",
                                     site->address);
}

/* Without a file offset, the mapping must be one whole executable segment, which its size selects.
 */
static enum evidence locate_by_mapping_size(struct log *log, const struct segfault_frame *fault,
                                            struct module_address *site)
{
    const symdex_info *info = symdex_get_info(site->index);
    size_t match_count = 0;
    for (size_t i = 0; i < info->segment_count; i++) {
        const symdex_segment *segment = &info->segments[i];
        uint64_t start = segment->address / PAGE_SIZE_MIN * PAGE_SIZE_MIN;
        uint64_t size = segment->address + segment->size - start;
        if ((segment->permissions & SYMDEX_EXECUTE) && fault->mapping_size - size < PAGE_SIZE_MIN) {
            site->address = start + (fault->frame.address - fault->mapping_start);
            match_count++;
        }
    }
    if (match_count != 1) {
        frame_resolver_warn(&log->resolver,
                            "%s has %zu executable segments of the mapping's 0x%" PRIx64
                            " bytes, and the log has no file offset; is it another build?",
                            site->file, match_count, fault->mapping_size);
        site->index = nullptr;
    }
    return EVIDENCE_NONE;
}

static enum evidence locate_fault(struct log *log, struct log_frame *frame,
                                  struct module_address *site)
{
    enum evidence evidence = EVIDENCE_NONE;
    if (frame->has_offset)
        evidence = locate_file_offset(log, frame, site);
    else if (log_open_module(log, frame, site))
        evidence = locate_by_mapping_size(log, (const struct segfault_frame *)frame, site);
    return site->index && evidence == EVIDENCE_NONE ? compare_code(log, site) : evidence;
}

/* Reads "NAME[OFFSET,START+SIZE]" or "NAME[START+SIZE]". */
static bool scan_mapping(struct scan *text, struct segfault_frame *fault)
{
    const char *bracket = scan_find(*text, "[");
    if (!bracket)
        return false;
    fault->frame.path = scan_get_view((struct scan){text->start, bracket});
    text->start = bracket + 1;
    if (!scan_hex(text, &fault->frame.offset))
        return false;
    fault->mapping_start = fault->frame.offset;
    fault->frame.has_offset = scan_text(text, ",");
    return (!fault->frame.has_offset || scan_hex(text, &fault->mapping_start)) &&
           scan_text(text, "+") && scan_hex(text, &fault->mapping_size) && scan_text(text, "]");
}

const char *parse_segfault_frame(struct log *log, struct log_anchor anchor)
{
    struct segfault_frame fault = {.frame = {.locate = locate_fault, .role = ROLE_PC}};
    if (!scan_back_blanks(&anchor.before) ||
        !number_parse(scan_back_while(&anchor.before, ascii_is_hex_digit), 16,
                      &fault.frame.address) ||
        !(scan_back_text(&anchor.before, "ip ") || scan_back_text(&anchor.before, "ip:")))
        return nullptr;
    struct scan rest = trim_to_field(anchor.after);
    rest.start = scan_find(rest, " in ");
    if (!rest.start || !scan_text(&rest, " in ") || !scan_mapping(&rest, &fault))
        return nullptr;
    fault.frame.text = (struct scan){fault.frame.path.text, rest.start};
    return log_resolve_frame(log, &fault.frame);
}
