/*
 * The frames of a Linux oops: FUNCTION+OFFSET/SIZE, then perhaps [MODULE] or [MODULE BUILD-ID].
 * Lookup by name makes them independent of KASLR.
 */
#include "tools/commands/filter/formats/formats.h"

#include "format/object/arch.h"
#include "format/object/debug_file_paths.h"
#include "format/support/hints.h"
#include "format/support/text.h"

#include <inttypes.h>

struct kernel_frame {
    struct scan text;
    struct string_view function, module, build_id;
    uint64_t offset, size;
};

static bool is_name_character(char character)
{
    return ascii_is_letter(character) || ascii_is_digit(character) || character == '_' ||
           character == '.' || character == '$';
}

static bool is_module_character(char character)
{
    return is_name_character(character) || character == '-';
}

static void scan_module(struct scan *text, struct kernel_frame *frame)
{
    struct scan rest = *text;
    if (!scan_blanks(&rest) || !scan_text(&rest, "["))
        return;
    struct string_view module = scan_while(&rest, is_module_character);
    scan_blanks(&rest);
    struct string_view build_id = scan_while(&rest, ascii_is_hex_digit);
    /* A number is the next message's time, where two have run together. */
    uint64_t seconds;
    size_t digits = number_scan(module, 10, &seconds);
    bool is_time = module.size == 0 || (digits < module.size && module.text[digits] == '.');
    if (is_time || !scan_text(&rest, "]"))
        return;
    frame->module = module;
    frame->build_id = build_id;
    *text = rest;
}

/* ---- Which frames are return addresses ---- */

static bool is_bracketed_address_character(char character)
{
    return ascii_is_hex_digit(character) || strchr("[<>]:( \t", character);
}

/* Old kernels and some machines put the address after the label: "NIP [c000000000012345] ".
 * dmesg ends the label's colour there. */
static bool ends_with_label(struct scan before, const char *label)
{
    struct scan rest = before;
    for (const char *found; (found = scan_find(rest, label));) {
        rest.start = found + strlen(label);
        if (ends_in_word((struct scan){before.start, found}, ascii_is_letter))
            continue;
        struct scan between = rest;
        do
            scan_while(&between, is_bracketed_address_character);
        while (scan_color(&between));
        if (scan_get_size(between) == 0)
            return true;
    }
    return false;
}

static bool has_label(struct scan before, const char *const *labels)
{
    while (*labels && !ends_with_label(before, *labels))
        labels++;
    return *labels != nullptr;
}

/* Labels of a PC that the call trace does not repeat: x86's, and powerpc's interrupt frames. */
static bool is_saved_pc(struct scan before)
{
    static const char *const labels[] = {"RIP", "EIP", "EIP is at", "IP:", nullptr};
    return has_label(before, labels) ||
           ((scan_find(before, "--- interrupt: ") || scan_find(before, "--- Exception: ")) &&
            ends_with_label(before, "at"));
}

/* The call trace starts with this PC again: arm64, mips and riscv, arm, powerpc, loongarch, s390.
 */
static bool is_repeated_pc(struct scan before)
{
    static const char *const labels[] = {
        "pc :", "epc", "PC is at", "NIP", "ERA:", "era:", "era   :", "Krnl PSW", nullptr};
    return has_label(before, labels);
}

/* Most architectures trap at a warning. On arm and mips it is a call, to warn_slowpath_fmt. */
static bool is_warning_pc(struct scan before, const char *arch)
{
    return scan_find(before, "WARNING: ") && scan_find(before, " at ") && !arch_has_isa_bit(arch);
}

/* On arm a frame is "CALLEE from CALLER", and the caller of an exception entry is the saved PC. */
static bool is_arm_exception_pc(struct scan before)
{
    static const char *const entries[] = {"__irq_svc", "__dabt_svc", "__pabt_svc", "__und_svc",
                                          "__fiq_svc"};
    const char *separator = scan_find(before, " from ");
    for (size_t i = 0; separator && i < ARRAY_SIZE(entries); i++) {
        if (scan_find((struct scan){before.start, separator}, entries[i]))
            return true;
    }
    return false;
}

/* Whether the unwinder takes the frame after this function from the saved registers. */
static bool is_exception_entry(struct string_view function, const char *arch)
{
    static const struct {
        const char *arch_prefix, *name;
        bool is_prefix;
    } entries[] = {
        {"x86_64", "asm_exc_", true},
        {"x86_64", "asm_sysvec_", true},
        {"x86_64", "asm_common_interrupt", false},
        {"arm64", "el1h_64_sync", false},
        {"arm64", "el1h_64_irq", false},
        {"arm64", "el1h_64_fiq", false},
        {"arm64", "el1h_64_error", false},
        {"riscv", "ret_from_exception", false},
        {"riscv", "handle_exception", false},
        {"riscv", "_new_vmalloc_restore_context", true},
    };
    for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
        struct string_view rest = function;
        if (string_view_skip_prefix(&rest, entries[i].name) &&
            (entries[i].is_prefix || rest.size == 0) &&
            strncmp(arch, entries[i].arch_prefix, strlen(entries[i].arch_prefix)) == 0)
            return true;
    }
    return false;
}

/* s390 prints the address of the last branch on the line after this header. */
static bool is_branch_address(const struct log *log)
{
    struct scan previous_line = log_get_previous_line(log, log->line);
    return scan_back_text(&previous_line, "Last Breaking-Event-Address:");
}

/* arm64 marks a saved PC "(P)", with K or F added where a kretprobe or ftrace had replaced it. */
static bool scan_pc_mark(struct scan *text)
{
    return scan_text(text, " (P)") || scan_text(text, " (PK)") || scan_text(text, " (PF)");
}

/* The lookup flags of the next frame of the trace. `arch` is "" if its binary was not found. */
static unsigned get_frame_flags(struct log *log, const struct kernel_frame *frame,
                                struct scan before, const char *arch)
{
    struct kernel_state *kernel = &log->kernel;
    struct string_view text = scan_get_view(frame->text);
    /* x86 puts "? " before a stale value on the stack. */
    bool is_reliable = !scan_back_text(&(struct scan){before.start, before.end}, "? ");
    bool is_after_entry = kernel->is_after_entry && log->validation.frames.count > 0;
    kernel->is_after_entry = is_reliable && is_exception_entry(frame->function, arch);
    if (is_repeated_pc(before)) {
        free(kernel->pc);
        kernel->pc = string_copy_prefix(text.text, text.size);
        return 0;
    }
    /* No call returns to the start of a function: that is a function pointer. */
    bool is_exact =
        frame->offset <= (uint64_t)arch_has_isa_bit(arch) || (is_after_entry && is_reliable) ||
        is_saved_pc(before) || is_warning_pc(before, arch) || is_arm_exception_pc(before) ||
        is_branch_address(log) || (kernel->pc && string_view_equals_string(text, kernel->pc));
    return is_exact ? 0 : SYMDEX_RETURN_ADDRESS;
}

/* ---- Finding the function ---- */

/* The size that the kernel prints: the distance to the next symbol. 0 if there is none. */
static uint64_t get_next_symbol_distance(const symdex *index, uint64_t address)
{
    uint64_t distance = 0;
    for (size_t low = 0, high = symdex_get_info(index)->symbol_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        symdex_symbol symbol;
        if (symdex_get_symbol(index, middle, &symbol) != SYMDEX_OK)
            return 0;
        if (symbol.address > address) {
            distance = symbol.address - address;
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return distance;
}

static bool ends_section(const symdex *index, const symdex_symbol *symbol, uint64_t distance)
{
    symdex_section section;
    for (size_t i = 0; i < symdex_get_info(index)->section_count; i++) {
        if (symdex_get_section(index, i, &section) == SYMDEX_OK &&
            symbol->address - section.address < section.size)
            return distance == 0 || symbol->address + distance - section.address >= section.size;
    }
    return false;
}

enum size_match { SIZE_MISMATCH, SIZE_POSSIBLE, SIZE_EXACT };

static enum size_match match_symbol_size(const symdex *index, const symdex_symbol *symbol,
                                         uint64_t size)
{
    uint64_t distance = get_next_symbol_distance(index, symbol->address);
    if (size == distance || size == symbol->size)
        return SIZE_EXACT;
    /* What follows a section's last function depends on how the module was laid out. */
    bool possible =
        size > symbol->size && (size < distance || ends_section(index, symbol, distance));
    return possible ? SIZE_POSSIBLE : SIZE_MISMATCH;
}

/* Copies of one static function from a header all have the same result. */
static bool repeats_last_result(struct log *log, const struct module_address *site, unsigned flags)
{
    const struct frames *last = &log->resolver.frames;
    struct frames frames = {};
    module_lookup_frames(site->module, site->address, flags | log->resolver.options->lookup_flags,
                         &frames);
    bool is_repeated =
        frames.count > 0 && frames.count == last->count &&
        frames.items[0].line == last->items[0].line &&
        strcmp(path_get_name(frames.items[0].file), path_get_name(last->items[0].file)) == 0;
    frames_deinit(&frames);
    return is_repeated;
}

/* Static functions share names. Their sizes tell most apart; the rest are all shown. */
static enum evidence annotate_function(struct log *log, const struct kernel_frame *frame,
                                       struct module_address *site, unsigned flags)
{
    char name[FIELD_SIZE];
    if (!field_copy(frame->function, name))
        return EVIDENCE_NONE;
    frame_resolver_find_symbol(&log->resolver, site, name);
    const symbol_vector *symbols =
        lto_symbols_find(&log->lto_symbols, site->index, name, &log->resolver.symbols);
    for (enum size_match expected = SIZE_EXACT; expected > SIZE_MISMATCH; expected--) {
        bool found = false;
        for (size_t i = 0; i < symbols->count; i++) {
            if (match_symbol_size(site->index, &symbols->items[i], frame->size) != expected)
                continue;
            site->address = symbols->items[i].address + frame->offset;
            if (!found || !repeats_last_result(log, site, flags))
                log_annotate(log, frame->text, site, flags);
            found = true;
        }
        if (found)
            return EVIDENCE_MATCH;
    }
    frame_resolver_warn(&log->resolver, "%s has no %s of 0x%" PRIx64 " bytes; is it another build?",
                        site->file, name, frame->size);
    /* BPF programs are in no binary, and kallsyms leaves out some symbols, which adds to a size. */
    for (size_t i = 0; i < symbols->count; i++) {
        if (get_next_symbol_distance(site->index, symbols->items[i].address + frame->size - 1) ==
                1 &&
            frame->size > symbols->items[i].size)
            return EVIDENCE_NONE;
    }
    return symbols->count > 0 ? EVIDENCE_MISMATCH : EVIDENCE_NONE;
}

/* ---- Finding the binary ---- */

static bool open_module(struct log *log, const struct kernel_frame *frame, char name[FIELD_SIZE],
                        struct module_address *site)
{
    char build_id[FIELD_SIZE];
    if (frame->module.size + sizeof ".ko" > FIELD_SIZE)
        return false;
    memcpy(mempcpy(name, frame->module.text, frame->module.size), ".ko", sizeof ".ko");
    struct module_request request = {.path = name, .directory = log->kernel.modules};
    if (field_copy_build_id(frame->build_id, build_id))
        request.build_id = build_id;
    return frame_resolver_open(&log->resolver, &request, site);
}

static bool open_image(struct log *log, struct module_address *site)
{
    struct module_request request = {.path = log->kernel.image ? log->kernel.image : "vmlinux",
                                     .name = "vmlinux",
                                     .build_id = log->kernel.build_id,
                                     .directory = log->kernel.modules};
    /* The first binary is the kernel under any name, if it has a kernel's symbol. */
    *site = log->space && !request.build_id ? address_space_get_binary(log->space)
                                            : (struct module_address){};
    return (site->index && frame_resolver_find_symbol(&log->resolver, site, "_stext")) ||
           frame_resolver_open(&log->resolver, &request, site);
}

/* Reads "FUNCTION+" before the anchor and "OFFSET/SIZE [MODULE]" after it, and leaves the rest. */
static bool scan_frame(struct log_anchor *anchor, struct kernel_frame *frame)
{
    if (!scan_back_text(&anchor->before, "+") || !scan_hex(&anchor->after, &frame->offset) ||
        !scan_text(&anchor->after, "/") || !scan_hex(&anchor->after, &frame->size))
        return false;
    frame->function = scan_back_word(&anchor->before, is_name_character);
    scan_module(&anchor->after, frame);
    frame->text = (struct scan){frame->function.text, anchor->after.start};
    return frame->function.size > 0 && frame->offset <= frame->size;
}

const char *parse_kernel_frame(struct log *log, struct log_anchor anchor)
{
    struct kernel_frame frame = {};
    if (!scan_frame(&anchor, &frame))
        return nullptr;
    char name[FIELD_SIZE];
    struct module_address site = {};
    bool is_open =
        frame.module.size > 0 ? open_module(log, &frame, name, &site) : open_image(log, &site);
    bool has_pc_mark = scan_pc_mark(&anchor.after);
    struct checked_frame checked = trace_begin_frame(log, anchor.after.start, &site);
    unsigned flags = get_frame_flags(log, &frame, anchor.before,
                                     is_open ? symdex_get_info(site.index)->arch : "");
    frame.text.end = anchor.after.start;
    if (is_open)
        checked.evidence = annotate_function(log, &frame, &site, has_pc_mark ? 0 : flags);
    validation_add_frame(&log->validation, checked);
    return frame.text.end;
}

/* What a kernel without kallsyms prints. If a name follows, the name is used instead. */
const char *parse_kernel_address(struct log *log, struct log_anchor anchor)
{
    uint64_t address;
    const char *start = anchor.after.start;
    if (!scan_text(&anchor.after, "[<") || !scan_hex(&anchor.after, &address) ||
        !scan_text(&anchor.after, ">]"))
        return nullptr;
    struct scan frame = {start, anchor.after.start};
    anchor.after.end = anchor.after.start + MIN(scan_get_size(anchor.after), FIELD_SIZE);
    if (scan_find(anchor.after, "+0x"))
        return nullptr;
    bool exact =
        is_saved_pc(anchor.before) || is_repeated_pc(anchor.before) || is_branch_address(log);
    unsigned flags = exact ? 0 : SYMDEX_RETURN_ADDRESS;
    struct module_address site;
    log->has_frame = true;
    if (!log_find_address(log, address, flags, &site))
        return frame.end;
    if (site.index)
        log_annotate_address(log, frame, site, flags);
    else
        frame_resolver_warn(&log->resolver,
                            "some kernel addresses in the log have no symbol and are "
                            "in no known binary; place the image with -e and --stext");
    return frame.end;
}

static bool is_release_character(char character)
{
    return is_module_character(character) || character == '+' || character == '~';
}

/* "Not tainted RELEASE #1" in an oops, or "Linux version RELEASE (builder) #1" at boot. */
static bool find_release(struct scan before, struct string_view *release)
{
    if (!scan_back_blanks(&before))
        return false;
    if (scan_back_text(&before, ")")) {
        before.start = scan_find(before, "Linux version ");
        if (!before.start || !scan_text(&before, "Linux version "))
            return false;
        *release = scan_while(&before, is_release_character);
        return release->size > 0 && ascii_is_digit(*release->text);
    }
    *release = scan_back_while(&before, is_release_character);
    return release->size > 0 && ascii_is_digit(*release->text) &&
           (scan_find(before, "Not tainted ") || scan_find(before, "Tainted: "));
}

/* With CONFIG_STACKTRACE_BUILD_ID, the header of an oops ends with the image's build ID. */
static char *find_build_id(struct scan rest)
{
    enum { BUILD_ID_DIGITS = 40 };
    char build_id[FIELD_SIZE];
    scan_back_blanks(&rest);
    struct string_view digits = scan_back_while(&rest, ascii_is_hex_digit);
    return digits.size == BUILD_ID_DIGITS && scan_back_blanks(&rest) &&
                   field_copy_build_id(digits, build_id)
               ? string_copy(build_id)
               : nullptr;
}

/* The release says where the distribution's debug package is. */
const char *parse_kernel_release(struct log *log, struct log_anchor anchor)
{
    struct string_view release;
    if (!find_release(anchor.before, &release))
        return nullptr;
    struct kernel_state *kernel = &log->kernel;
    int size = (int)release.size;
    kernel_deinit(kernel);
    *kernel = (struct kernel_state){.build_id = find_build_id(anchor.after)};
    kernel->image = string_format(SYSTEM_DEBUG_DIRECTORY "/boot/vmlinux-%.*s", size, release.text);
    kernel->modules = string_format(SYSTEM_DEBUG_DIRECTORY "/lib/modules/%.*s", size, release.text);
    return anchor.after.start + 1;
}

void kernel_deinit(struct kernel_state *kernel)
{
    free(kernel->image);
    free(kernel->modules);
    free(kernel->pc);
    free(kernel->build_id);
}
