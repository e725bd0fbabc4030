/*
 * Which frames of a plain stack trace are return addresses. In a trace taken by a signal handler,
 * two are not: the trampoline that the handler returns to, and the interrupted instruction after
 * it. One byte before the faulting instruction is often another line, or another function.
 */
#include "format/support/hints.h"
#include "tools/commands/filter/caller_check.h"
#include "tools/commands/filter/log.h"

#include <inttypes.h>

static bool is_trampoline_name(struct string_view name)
{
    static const char *const names[] = {
        "__restore_rt",           "__restore",
        "__kernel_rt_sigreturn",  "__kernel_sigreturn",
        "__default_sa_restorer",  "__default_rt_sa_restorer",
        "__kernel_sigtramp_rt64", "__kernel_sigtramp_rt32",
        "__kernel_sigtramp32",    "__kernel_start_sigtramp_rt64",
        "__vdso_rt_sigreturn",
    };
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (string_view_equals_string(name, names[i]))
            return true;
    }
    return false;
}

/* Sets frame->function_start, and returns whether `address` has the name of a trampoline. */
static bool inspect_symbol(const struct module_address *site, uint64_t address,
                           struct checked_frame *frame)
{
    symdex_symbol symbol;
    if (!site->index || module_find_function_symbol(site->module, address, &symbol) != SYMDEX_OK)
        return false;
    frame->function_start = symbol.address;
    return symbol.name && is_trampoline_name(string_view_create(symbol.name));
}

static bool is_trampoline_code(const struct checked_frame *frame, uint64_t address)
{
    return frame->evidence != EVIDENCE_MATCH && frame->binary && frame->binary->has_binary &&
           call_site_is_sigreturn(&frame->binary->binary, address);
}

/* Sets frame->evidence. A frame-pointer unwinder can print data as a frame: `may_be_data`. */
static void inspect_call(struct checked_frame *frame, bool may_be_data)
{
    if (!frame->binary || !frame->binary->has_binary)
        return;
    uint64_t target;
    enum call_kind kind = call_site_decode(&frame->binary->binary, frame->address, &target);
    frame->call_target = kind == CALL_DIRECT ? target : 0;
    if (kind == CALL_DIRECT || kind == CALL_INDIRECT)
        frame->evidence = EVIDENCE_MATCH;
    else if (kind == CALL_NONE || (kind == CALL_OUTSIDE_CODE && !may_be_data))
        frame->evidence =
            frame->address == frame->function_start ? EVIDENCE_ENTRY_POINT : EVIDENCE_NO_CALL;
}

bool trace_is_continued(const struct log *log)
{
    if (!log->trace_end)
        return false;
    struct scan gap = {log->trace_end, MAX(log->trace_end, log->line.start)};
    scan_text(&gap, "\r");
    scan_text(&gap, "\n");
    return scan_get_size(gap) == 0;
}

struct checked_frame trace_begin_frame(struct log *log, const char *frame_end,
                                       const struct module_address *site)
{
    if (!trace_is_continued(log))
        validation_end_trace(&log->validation);
    log->trace_end = log->line.end;
    log->has_frame = true;
    struct checked_binary *binary = validation_get_binary(&log->validation, site);
    log_copy(log, frame_end);
    return (struct checked_frame){.binary = binary,
                                  .address = site->address,
                                  .annotation_start = log->output->bytes.count,
                                  .primary_start = log->output->bytes.count};
}

/* Where the log gives the PC, that decides: Abseil leaves it out of the trace, so there the frame
 * after the trampoline is a return address after all. */
unsigned trace_get_flags(const struct trace_state *trace, const struct log_frame *frame)
{
    if (frame->role != ROLE_INFERRED)
        return 0;
    bool is_interrupted = trace->pc ? frame->address == trace->pc : trace->after_trampoline;
    return is_interrupted ? 0 : SYMDEX_RETURN_ADDRESS;
}

/* Some handlers subtract 1 from every address. Sets the alternative of `checked` to the next byte,
 * and returns whether a trampoline starts there. */
static bool inspect_next_byte(const struct module_address *site, struct checked_frame *checked)
{
    struct checked_frame next = *checked;
    next.address++;
    bool has_trampoline_name = inspect_symbol(site, next.address, &next);
    checked->alternative_address = next.address;
    checked->alternative_function_start = next.function_start;
    return (has_trampoline_name && next.function_start == next.address) ||
           is_trampoline_code(&next, next.address);
}

/* Sets checked->evidence, and returns the lookup flags. */
static unsigned inspect_unadjusted(struct trace_state *trace, const struct log_frame *frame,
                                   struct module_address *site, struct checked_frame *checked)
{
    unsigned flags = trace_get_flags(trace, frame);
    if (trace->after_trampoline)
        trace->pc = 0;
    /* If the handler has left the PC as it was, the next byte is in the same instruction. */
    if (trace->is_adjusted && flags == 0 && frame->role == ROLE_INFERRED)
        checked->address = ++site->address;
    bool has_trampoline_name = inspect_symbol(site, site->address, checked);
    inspect_call(checked, false);
    trace->after_trampoline = has_trampoline_name || is_trampoline_name(frame->symbol) ||
                              is_trampoline_code(checked, site->address);
    trace->is_adjusted = !trace->after_trampoline && flags != 0 &&
                         checked->evidence == EVIDENCE_NO_CALL && inspect_next_byte(site, checked);
    if (trace->is_adjusted) {
        trace->after_trampoline = true;
        checked->address = ++site->address;
        checked->alternative_address = 0;
    }
    if (trace->after_trampoline || flags == 0)
        checked->evidence = EVIDENCE_EXACT_PC;
    else if (checked->evidence == EVIDENCE_MATCH && checked->address == checked->function_start)
        checked->alternative_address = checked->address;
    checked->is_unadjusted = true;
    return checked->evidence == EVIDENCE_MATCH || checked->evidence == EVIDENCE_NONE
               ? SYMDEX_RETURN_ADDRESS
               : 0;
}

/* Sets checked->evidence. On AArch64, sanitizers and Android subtract 4, and libdw subtracts 1. */
static void inspect_adjusted(const struct module_address *site, struct checked_frame *checked)
{
    bool is_arm64 = site->index && strstr(symdex_get_info(site->index)->arch, "arm64");
    checked->address = (site->address | (is_arm64 ? 3 : 0)) + 1;
    /* Android leaves a trampoline's address as it is. No evidence lets the next frame be a PC. */
    bool has_trampoline_name = inspect_symbol(site, site->address, checked) ||
                               inspect_symbol(site, checked->address, checked);
    inspect_call(checked, true);
    if (has_trampoline_name || is_trampoline_code(checked, site->address) ||
        is_trampoline_code(checked, checked->address))
        checked->evidence = EVIDENCE_NONE;
}

/* Without the code, assume that it is: a second subtraction still ends inside the call. */
static bool may_be_return_address(struct checked_frame checked)
{
    inspect_call(&checked, true);
    return checked.evidence == EVIDENCE_MATCH || checked.evidence == EVIDENCE_NONE;
}

/* Sets checked->evidence, and returns the lookup flags. */
static unsigned inspect_frame(struct trace_state *trace, const struct log_frame *frame,
                              struct module_address *site, struct checked_frame *checked)
{
    if (frame->role == ROLE_INFERRED || frame->role == ROLE_PC)
        return inspect_unadjusted(trace, frame, site, checked);
    if (frame->role == ROLE_MAYBE_ADJUSTED && may_be_return_address(*checked))
        site->address--;
    inspect_adjusted(site, checked);
    return 0;
}

/* gdb and the JVM print the PC once more before the stack. Alone, it could not be validated. */
static bool repeats_lone_pc(const struct log *log, const struct log_frame *frame,
                            const struct module_address *site)
{
    const struct validation *validation = &log->validation;
    return frame->role == ROLE_PC && validation->frames.count == 1 &&
           validation->frames.items->address == site->address;
}

static void annotate_site(struct log *log, const struct log_frame *frame,
                          struct module_address site, unsigned flags)
{
    if (frame->symbol.size > 0 && frame->locate == locate_dladdr_offset)
        log_annotate(log, frame->text, &site, flags);
    else
        log_annotate_address(log, frame->text, site, flags);
}

/* Writes the annotation of checked->alternative_address, which precedes the primary one. */
static void annotate_alternative(struct log *log, const struct log_frame *frame,
                                 struct module_address site, struct checked_frame *checked)
{
    site.address = checked->alternative_address;
    annotate_site(log, frame, site, 0);
    log->annotated = nullptr;
    checked->primary_start = log->output->bytes.count;
    /* Only the first frame of a trace is as likely to be a PC as a return address. */
    if (checked->evidence == EVIDENCE_MATCH && log->validation.frames.count == 0)
        checked->selection = SELECT_NEITHER;
}

/* Compares the direct call of `outer`, if any, with the last frame of the trace. */
static void check_caller(struct log *log, const struct module_address *site,
                         struct checked_frame *outer)
{
    struct checked_frame *frames = log->validation.frames.items;
    size_t count = log->validation.frames.count;
    if (count == 0 || outer->evidence != EVIDENCE_MATCH || outer->call_target == 0 ||
        frames[count - 1].binary != outer->binary || frames[count - 1].address == outer->address ||
        symdex_get_info(site->index)->overlay_count > 0)
        return;
    const struct checked_frame *inner = &frames[count - 1];
    if (inner->alternative_address == inner->address) {
        enum annotation_selection selection = caller_select_annotation(site->module, inner, outer);
        /* A handler that writes the PC over the trampoline prints it twice. */
        for (; count > 0 && frames[count - 1].binary == inner->binary &&
               frames[count - 1].alternative_address == inner->address;
             count--)
            frames[count - 1].selection = selection;
    } else if (caller_contradicts_frame(site->module, inner, outer)) {
        outer->evidence = log_report_mismatch(
            log, site, "the call before 0x%" PRIx64 " does not lead to the function at 0x%" PRIx64,
            outer->address, inner->address);
    }
}

/* Whether the frame can be the caller of the last one. A sample's stack may be stale, and a stated
 * PC or a trampoline is followed by frames that did not call it. */
static bool may_be_caller(const struct log *log, const struct log_frame *frame)
{
    return trace_is_continued(log) && frame->role != ROLE_MAYBE_ADJUSTED && log->trace.pc == 0 &&
           !log->trace.after_trampoline;
}

void trace_add_frame(struct log *log, const struct log_frame *frame, struct module_address *site,
                     enum evidence evidence)
{
    bool is_caller = may_be_caller(log, frame);
    if (log->trace_end && log->line.start - log->trace_end < TRACE_GAP_MAX &&
        (frame->continues_trace || repeats_lone_pc(log, frame, site)))
        log->trace_end = log->line.start;
    /* A build ID makes validation unnecessary, and only these two roles need the binary's code. */
    bool has_build_id = frame->build_id.size > 0;
    bool needs_code =
        !has_build_id || frame->role == ROLE_INFERRED || frame->role == ROLE_MAYBE_ADJUSTED;
    struct checked_frame checked =
        trace_begin_frame(log, frame->text.end, needs_code ? site : &(struct module_address){});
    if (evidence != EVIDENCE_MISMATCH) {
        unsigned flags = inspect_frame(&log->trace, frame, site, &checked);
        if (checked.alternative_address != 0 && !has_build_id)
            annotate_alternative(log, frame, *site, &checked);
        if (site->index)
            annotate_site(log, frame, *site, flags);
        if (is_caller && !has_build_id)
            check_caller(log, site, &checked);
    }
    if (evidence != EVIDENCE_NONE)
        checked.evidence = evidence;
    if (has_build_id) {
        checked.binary = nullptr;
        checked.evidence = EVIDENCE_NONE;
    }
    validation_add_frame(&log->validation, checked);
}
