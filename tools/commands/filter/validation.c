#include "tools/commands/filter/validation.h"

#include "convert/container/container.h"
#include "format/support/text.h"
#include "query/locate/confirm.h"
#include "tools/symbolizer/candidate_list.h"

#include <inttypes.h>

void validation_init(struct validation *validation, struct frame_resolver *resolver, int log_fd)
{
    struct stat status = {};
    bool is_file = fstat(log_fd, &status) == 0 && S_ISREG(status.st_mode);
    *validation = (struct validation){
        .resolver = resolver, .has_log_time = is_file, .log_time = status.st_mtim};
}

static void close_binaries(struct validation *validation)
{
    while (validation->binary_count > 0) {
        struct checked_binary *binary = &validation->binaries[--validation->binary_count];
        if (binary->has_binary)
            object_file_close(&binary->binary);
        free(binary->file);
        free(binary->arch);
    }
}

void validation_deinit(struct validation *validation)
{
    close_binaries(validation);
    VECTOR_FREE(&validation->frames);
}

static bool is_newer_than_log(const struct validation *validation, const char *path)
{
    return validation->has_log_time && file_is_newer(path, validation->log_time);
}

static bool open_code(const char *path, const char *arch, struct object_file *binary)
{
    if (!container_open_object(path, arch, &(struct error){}, binary))
        return false;
    bool has_code = !binary->debug_only;
    if (!has_code)
        object_file_close(binary);
    return has_code;
}

/* Without a build ID, an index that was made from a debug file lacks the hash of the code. It is
 * then compared as that debug file would be, with the binary's fingerprint as the recorded one. */
static bool is_same_build(const symdex *index, const struct object_file *binary)
{
    struct fingerprint of_binary, of_index;
    return fingerprint_compute(binary, FINGERPRINT_SAMPLED, &(struct error){}, &of_binary) &&
           (index_match_fingerprint(index, binary, &of_binary, nullptr) == SYMDEX_OK ||
            (index_read_fingerprint(index, &of_index) == SYMDEX_OK &&
             !fingerprint_find_mismatch(&of_binary, &of_index)));
}

/* An index or a debug file has no code, but the binary at the log's path does. If that is another
 * build, it shows nothing: either of the two may have written the log. */
static bool open_logged_binary(struct validation *validation, const struct module_address *site,
                               const char *arch, struct object_file *binary)
{
    char *path = module_locator_find_container(validation->resolver->locator,
                                               &(struct module_request){.path = site->path});
    bool is_open = path && open_code(path, arch, binary);
    free(path);
    if (!is_open)
        return false;
    if (is_same_build(site->index, binary))
        return true;
    object_file_close(binary);
    return false;
}

struct checked_binary *validation_get_binary(struct validation *validation,
                                             const struct module_address *site)
{
    if (!site->index || !site->file[0])
        return nullptr;
    const char *arch = symdex_get_info(site->index)->arch;
    for (size_t i = 0; i < validation->binary_count; i++) {
        struct checked_binary *binary = &validation->binaries[i];
        if (strcmp(binary->file, site->file) == 0 && strcmp(binary->arch, arch) == 0)
            return binary;
    }
    if (validation->binary_count == CHECKED_BINARIES_MAX) {
        validation_end_trace(validation);
        close_binaries(validation);
    }
    struct checked_binary *binary = &validation->binaries[validation->binary_count++];
    *binary = (struct checked_binary){.file = string_copy(site->file), .arch = string_copy(arch)};
    binary->has_binary = open_code(site->file, arch, &binary->binary) ||
                         open_logged_binary(validation, site, arch, &binary->binary);
    binary->is_newer =
        binary->has_binary && site->is_found_by_path && is_newer_than_log(validation, site->file);
    return binary;
}

/* An edit that only moves lines changes no code. `strip` and `cp` also make a binary newer than the
 * log, but not its sources. */
static void check_sources(struct validation *validation, struct checked_binary *binary)
{
    const struct frames *frames = &validation->resolver->frames;
    for (size_t i = 0; i < frames->count && !binary->is_rejected; i++) {
        binary->is_rejected = is_newer_than_log(validation, frames->items[i].file);
        if (binary->is_rejected)
            frame_resolver_warn(validation->resolver,
                                "%s and its source %s are newer than the log; name the build that "
                                "wrote the log with -e",
                                binary->file, frames->items[i].file);
    }
}

void validation_add_frame(struct validation *validation, struct checked_frame frame)
{
    frame.annotation_end = validation->resolver->printer.output.bytes.count;
    VECTOR_PUSH(&validation->frames, frame);
    if (!frame.binary)
        return;
    frame.binary->has_match |= frame.evidence == EVIDENCE_MATCH;
    frame.binary->is_rejected |= frame.evidence == EVIDENCE_MISMATCH;
    if (frame.binary->is_newer && frame.annotation_end > frame.annotation_start)
        check_sources(validation, frame.binary);
}

static bool is_same_address(const struct checked_frame *left, const struct checked_frame *right)
{
    return right && left->binary == right->binary && left->address == right->address;
}

/* What a frame that follows no call can be. */
enum pc_kind { PC_IMPOSSIBLE, PC_PLAUSIBLE, PC_FIRST_FRAME };

/* Signal handlers drop their own frames and the trampoline, or write the PC over the trampoline so
 * that it appears twice. A stack ends at an entry point that may have no symbol. */
static enum pc_kind classify_pc(const struct validation *validation, size_t frame_index)
{
    const struct checked_frame *frame = &validation->frames.items[frame_index];
    const struct checked_frame *previous = frame_index > 0 ? frame - 1 : nullptr;
    const struct checked_frame *next =
        frame_index + 1 < validation->frames.count ? frame + 1 : nullptr;
    if (!previous)
        return PC_FIRST_FRAME;
    bool is_plausible = frame->evidence == EVIDENCE_ENTRY_POINT ||
                        previous->evidence == EVIDENCE_NONE || is_same_address(frame, previous) ||
                        is_same_address(frame, next) || (!next && frame->function_start == 0);
    return is_plausible ? PC_PLAUSIBLE : PC_IMPOSSIBLE;
}

/* Whether the second frame of the trace is a call that can reach the function of the first. */
static bool is_first_frame_called(const struct validation *validation)
{
    const struct checked_frame *frames = validation->frames.items;
    return validation->frames.count > 1 && frames[1].evidence == EVIDENCE_MATCH &&
           !frames->binary->is_newer &&
           (frames[1].binary != frames->binary || frames[1].call_target == 0 ||
            frames[1].call_target == frames->function_start);
}

/* Whether the byte after the frame's address is a return address. Sets `*call_target` as in
 * checked_frame. */
static bool ends_call(const struct checked_frame *frame, uint64_t *call_target)
{
    enum call_kind kind = call_site_decode(&frame->binary->binary, frame->address + 1, call_target);
    *call_target = kind == CALL_DIRECT ? *call_target : 0;
    return kind == CALL_DIRECT || kind == CALL_INDIRECT;
}

/* Whether the program has subtracted 1 from each address, except perhaps the first. A build whose
 * code has moved by one byte differs in that its other frames still follow calls. */
static bool is_trace_adjusted(const struct validation *validation)
{
    size_t adjusted_count = 0;
    uint64_t call_target;
    VECTOR_FOR_EACH (frame, &validation->frames) {
        if (!frame->is_unadjusted || !frame->binary)
            continue;
        if (frame->evidence == EVIDENCE_NO_CALL)
            adjusted_count += ends_call(frame, &call_target);
        else if (frame->evidence == EVIDENCE_MATCH && frame != validation->frames.items &&
                 !ends_call(frame, &call_target))
            return false;
    }
    return adjusted_count >= 2;
}

/* Replaces the evidence of each frame that follows no call with that of the next byte. */
static void undo_adjustment(struct validation *validation)
{
    VECTOR_FOR_EACH (frame, &validation->frames) {
        if (!frame->is_unadjusted || frame->evidence != EVIDENCE_NO_CALL)
            continue;
        bool is_entry = frame->alternative_address == frame->alternative_function_start;
        if (ends_call(frame, &frame->call_target)) {
            frame->evidence = EVIDENCE_MATCH;
            frame->binary->has_match = true;
            if (is_entry && frame == validation->frames.items)
                frame->selection = SELECT_NEITHER;
        } else {
            frame->evidence = is_entry ? EVIDENCE_ENTRY_POINT : EVIDENCE_NO_CALL;
            frame->function_start = frame->alternative_function_start;
            frame->selection = SELECT_ALTERNATIVE;
        }
    }
}

static void reject_mismatches(struct validation *validation)
{
    for (size_t i = 0; i < validation->frames.count; i++) {
        const struct checked_frame *frame = &validation->frames.items[i];
        if (frame->evidence != EVIDENCE_NO_CALL || frame->binary->is_rejected ||
            classify_pc(validation, i) != PC_IMPOSSIBLE)
            continue;
        frame->binary->is_rejected = true;
        frame_resolver_warn(validation->resolver,
                            "%s is not the build that wrote the log: the return address 0x%" PRIx64
                            " follows no call; name that build with -e",
                            frame->binary->file, frame->address);
    }
}

/* A trace without evidence, such as a sanitizer's summary, keeps the verdict of the last one. */
static void update_verdict(struct checked_binary *binary)
{
    if (binary->has_match || binary->is_rejected) {
        binary->had_match = binary->has_match;
        binary->was_rejected = binary->is_rejected;
    }
}

static bool is_supported(struct validation *validation, size_t frame_index)
{
    const struct checked_frame *frame = &validation->frames.items[frame_index];
    const struct checked_binary *binary = frame->binary;
    if (!binary || binary->was_rejected)
        return !binary;
    if (binary->is_newer && !binary->had_match) {
        frame_resolver_warn(validation->resolver,
                            "%s is newer than the log; name the build that wrote the log with -e",
                            binary->file);
        return false;
    }
    if (frame->selection == SELECT_NEITHER) {
        frame_resolver_warn(
            validation->resolver,
            "0x%" PRIx64 " in %s may be a PC at the entry of a function or a return "
            "address at the end of the previous one, and no other frame shows which",
            frame->address, binary->file);
        return false;
    }
    if (frame->evidence != EVIDENCE_NO_CALL && frame->evidence != EVIDENCE_ENTRY_POINT)
        return true;
    if (binary->has_match &&
        (classify_pc(validation, frame_index) == PC_PLAUSIBLE || is_first_frame_called(validation)))
        return true;
    frame_resolver_warn(validation->resolver,
                        "%s may not be the build that wrote the log: 0x%" PRIx64
                        " follows no call, and no other frame shows that it is a PC",
                        binary->file, frame->address);
    return false;
}

/* Removes ranges of the output in ascending order, and moves each other byte once. */
struct output_compaction {
    char *text;
    size_t removed_size;
    size_t kept_start; /* the end of the last range */
};

static void remove_range(struct output_compaction *compaction, size_t start, size_t end)
{
    char *kept = compaction->text + compaction->kept_start;
    if (compaction->removed_size > 0)
        memmove(kept - compaction->removed_size, kept, start - compaction->kept_start);
    compaction->removed_size += end - start;
    compaction->kept_start = end;
}

static void remove_unsupported_annotations(struct validation *validation)
{
    struct output *output = &validation->resolver->printer.output;
    struct output_compaction compaction = {.text = output_get_text(output)};
    for (size_t i = 0; i < validation->frames.count; i++) {
        const struct checked_frame *frame = &validation->frames.items[i];
        if (frame->annotation_end == frame->annotation_start)
            continue;
        if (!is_supported(validation, i))
            remove_range(&compaction, frame->annotation_start, frame->annotation_end);
        else if (frame->selection == SELECT_ALTERNATIVE)
            remove_range(&compaction, frame->primary_start, frame->annotation_end);
        else
            remove_range(&compaction, frame->annotation_start, frame->primary_start);
    }
    if (compaction.removed_size > 0)
        remove_range(&compaction, output->bytes.count, output->bytes.count);
    output->bytes.count -= compaction.removed_size;
}

void validation_end_trace(struct validation *validation)
{
    if (validation->frames.count == 0)
        return;
    if (is_trace_adjusted(validation))
        undo_adjustment(validation);
    reject_mismatches(validation);
    for (size_t i = 0; i < validation->binary_count; i++)
        update_verdict(&validation->binaries[i]);
    remove_unsupported_annotations(validation);
    for (size_t i = 0; i < validation->binary_count; i++)
        validation->binaries[i].has_match = validation->binaries[i].is_rejected = false;
    validation->frames.count = 0;
}
