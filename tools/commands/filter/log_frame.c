/* Resolves a parsed frame to a site, whatever its format. */
#include "tools/commands/filter/log.h"

#include "format/object/arch.h"
#include "format/support/text.h"
#include "tools/symbolizer/process.h"

#include <inttypes.h>

bool log_open_module(struct log *log, const struct log_frame *frame, struct module_address *site)
{
    char *path = log->module_path;
    char build_id[FIELD_SIZE];
    struct module_request request = {.path = path, .is_unnamed = frame->path.size == 0};
    if (!field_copy(request.is_unnamed ? string_view_create("the module") : frame->path, path)) {
        frame_resolver_warn(&log->resolver, "a module's path has a zero byte or exceeds %d bytes",
                            FIELD_SIZE - 1);
        return false;
    }
    /* The path alone may lead to another build. */
    if (frame->build_id.size > 0 && !field_copy_build_id(frame->build_id, build_id)) {
        frame_resolver_warn(&log->resolver,
                            "the build ID of %s in the log is truncated or malformed", path);
        return false;
    }
    if (frame->build_id.size > 0)
        request.build_id = build_id;
    else if (frame->is_deleted)
        request.stale = "was deleted or replaced after the process mapped it; name a copy with -e";
    request.arch = arch_find_suffix(path);
    if (request.arch)
        path[request.arch - path - 1] = '\0';
    /* A library that Android maps straight from its package: base.apk!libgame.so */
    const char *member = strstr(path, ".apk!");
    request.name = member ? path_get_name(member + strlen(".apk!")) : nullptr;
    return frame_resolver_open(&log->resolver, &request, site);
}

enum evidence log_report_mismatch(struct log *log, const struct module_address *site,
                                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *cause = string_format_list(format, arguments);
    va_end(arguments);
    frame_resolver_warn(&log->resolver,
                        "%s is not the build that wrote the log: %s; name that build with -e",
                        site->file, cause);
    free(cause);
    return EVIDENCE_MISMATCH;
}

/* Handles the status of translating `value` to a link-time address. */
static enum evidence check_translation(struct log *log, struct module_address *site,
                                       symdex_status status, uint64_t value)
{
    if (status == SYMDEX_NOT_FOUND)
        return log_report_mismatch(log, site, "no segment contains 0x%" PRIx64, value);
    if (status != SYMDEX_OK) {
        struct error error = {};
        placement_error_set(status, site->file, &error);
        frame_resolver_warn(&log->resolver, "%s", error.message);
        site->index = nullptr;
    }
    return EVIDENCE_NONE;
}

enum evidence locate_link_address(struct log *log, struct log_frame *frame,
                                  struct module_address *site)
{
    log_open_module(log, frame, site);
    site->address = frame->offset;
    return EVIDENCE_NONE;
}

enum evidence locate_load_offset(struct log *log, struct log_frame *frame,
                                 struct module_address *site)
{
    if (!log_open_module(log, frame, site))
        return EVIDENCE_NONE;
    symdex_placement placement;
    symdex_status status = symdex_place_base(site->index, 0, &placement);
    if (status == SYMDEX_OK)
        status = symdex_link_address(site->index, &placement, placement.start + frame->offset,
                                     &site->address);
    return check_translation(log, site, status, frame->offset);
}

enum evidence locate_file_offset(struct log *log, struct log_frame *frame,
                                 struct module_address *site)
{
    if (!log_open_module(log, frame, site))
        return EVIDENCE_NONE;
    return check_translation(log, site,
                             symdex_offset_address(site->index, frame->offset, &site->address),
                             frame->offset);
}

const struct log_mapping *log_find_mapping(struct log *log, const struct map_query *query)
{
    /* A JSON log can have several traces and their mappings on one line. */
    uint64_t frame_offset = log_input_get_offset(&log->input, MAX(log->consumed, log->line.start));
    return log_map_find(&log->map, frame_offset, query);
}

enum evidence locate_in_mapping(struct log *log, struct log_frame *frame,
                                const struct log_mapping *mapping, struct module_address *site)
{
    frame->path = string_view_create(mapping->path);
    frame->build_id = string_view_create(mapping->build_id ? mapping->build_id : "");
    frame->is_deleted = mapping->is_deleted;
    frame->offset = frame->address - mapping->mapping.start;
    if (mapping->is_whole_image)
        return locate_load_offset(log, frame, site);
    if (!log_open_module(log, frame, site))
        return EVIDENCE_NONE;
    /* gdb lists no permissions for a core dump, and a frame is in code. */
    symdex_mapping code = mapping->mapping;
    code.permissions |= SYMDEX_EXECUTE;
    symdex_placement placement;
    symdex_status status = symdex_place_mapping(site->index, &code, &placement);
    if (status == SYMDEX_OK)
        site->address = frame->address - placement.bias;
    return check_translation(log, site, status, frame->address);
}

void log_report_unmapped(struct log *log, uint64_t address)
{
    if (log->has_unmapped_address)
        return;
    log->has_unmapped_address = true;
    if (log->space || log->map.mappings.count > 0)
        frame_resolver_warn(&log->resolver,
                            "0x%" PRIx64
                            " is in no known mapping of a binary; such frames are not symbolized",
                            address);
    else
        frame_resolver_warn(&log->resolver,
                            "the log has bare addresses, such as 0x%" PRIx64
                            ", and no memory map; say where the program was "
                            "loaded, with --maps, or with -e and --base",
                            address);
}

enum evidence locate_run_time_address(struct log *log, struct log_frame *frame,
                                      struct module_address *site)
{
    unsigned flags = trace_get_flags(&log->trace, frame);
    if (!log_find_address(log, frame->address, flags, site) || site->index)
        return EVIDENCE_NONE;
    /* A call that never returns may be the last instruction of its mapping. */
    struct map_query query = {.has_address = true, .address = frame->address - (flags != 0)};
    const struct log_mapping *mapping = log_find_mapping(log, &query);
    if (mapping)
        return locate_in_mapping(log, frame, mapping, site);
    log_report_unmapped(log, frame->address);
    return EVIDENCE_NONE;
}

const char *log_resolve_frame(struct log *log, struct log_frame *frame)
{
    struct module_address site = {};
    enum evidence evidence = frame->locate(log, frame, &site);
    trace_add_frame(log, frame, &site, evidence);
    return frame->text.end;
}
