#include "tools/commands/verify/result_comparison.h"

#include "format/support/text.h"

static bool compare_number_field(const char *field, uint64_t in_index, uint64_t in_binary,
                                 struct difference *difference)
{
    if (in_index == in_binary)
        return true;
    difference->field = field;
    difference->in_index = (struct field_value){.number = in_index};
    difference->in_binary = (struct field_value){.number = in_binary};
    return false;
}

static bool set_string_difference(const char *field, const char *in_index, const char *in_binary,
                                  struct difference *difference)
{
    difference->field = field;
    difference->in_index = (struct field_value){.text = in_index};
    difference->in_binary = (struct field_value){.text = in_binary};
    return false;
}

static bool compare_name_field(const char *field, const char *in_index, const char *in_binary,
                               struct difference *difference)
{
    return strcmp(in_index, in_binary) == 0 ||
           set_string_difference(field, in_index, in_binary, difference);
}

/* Readers differ in whether they double a separator when they join a path's parts. */
static bool are_paths_equal(const char *left, const char *right)
{
    while (*left && *right) {
        size_t left_run = strspn(left, "/\\"), right_run = strspn(right, "/\\");
        if (left_run && right_run) {
            left += left_run;
            right += right_run;
        } else if (*left++ != *right++) {
            return false;
        }
    }
    return *left == *right;
}

static bool is_mapped_path_equal(struct result_comparator *comparator, const char *directory,
                                 const char *name, const char *in_index)
{
    struct output *scratch = &comparator->scratch;
    scratch->bytes.count = 0;
    output_format(scratch, "%s%s%s", directory, directory[0] ? "/" : "", name);
    struct mapped_path mapped;
    prefix_map_apply(comparator->maps, comparator->map_count, output_terminate(scratch), &mapped);
    char *path = STRING_JOIN(mapped.head, mapped.separator, mapped.tail);
    bool equal = are_paths_equal(path, in_index);
    free(path);
    return equal;
}

/* libdw recognizes only a slash as a root, so it puts directories before a Windows drive or host.
 */
static const char *find_last_root(const char *path)
{
    const char *root = path;
    for (const char *position = path; (position = strchr(position, '/'));) {
        position++;
        if ((position[0] && position[1] == ':' && (position[2] == '\\' || position[2] == '/')) ||
            strncmp(position, "\\\\", 2) == 0)
            root = position;
    }
    return root;
}

/* libdw joins DW_AT_comp_dir to some relative names and not to others, and does not say which
 * it did. */
static bool compare_file_field(struct result_comparator *comparator, const char *field,
                               const char *in_index, const struct reference_path *path,
                               struct difference *difference)
{
    size_t slot = (uintptr_t)path->name / 8 % PATH_CACHE_SIZE;
    if (comparator->equal_paths[slot].in_index == in_index &&
        comparator->equal_paths[slot].in_binary == path->name)
        return true;
    bool relative = path->name[0] && path->name[0] != '/';
    if (!is_mapped_path_equal(comparator, "", path->name, in_index) &&
        !is_mapped_path_equal(comparator, "", find_last_root(path->name), in_index) &&
        !(relative && is_mapped_path_equal(comparator, path->directory, path->name, in_index)))
        return set_string_difference(field, in_index, path->name, difference);
    comparator->equal_paths[slot].in_index = in_index;
    comparator->equal_paths[slot].in_binary = path->name;
    return true;
}

static bool compare_location(struct result_comparator *comparator, const symdex_frame *frame,
                             const struct reference_location *location,
                             struct difference *difference)
{
    if (comparator->detail == SYMDEX_DETAIL_FUNCTIONS)
        return true;
    if (!compare_number_field("line", frame->line, location->line, difference) ||
        !compare_file_field(comparator, "file", frame->file, &location->file, difference))
        return false;
    return comparator->detail == SYMDEX_DETAIL_LINES ||
           (compare_number_field("column", frame->column, location->column, difference) &&
            compare_number_field("discriminator", frame->discriminator, location->discriminator,
                                 difference));
}

static bool compare_function(struct result_comparator *comparator, const symdex_frame *frame,
                             const symdex_frame *short_frame, const struct reference_scope *scope,
                             struct difference *difference)
{
    const char *name = frame->flags & SYMDEX_FRAME_SYMBOL ? "" : frame->name;
    if (!compare_name_field("name", name, scope->name, difference))
        return false;
    if (comparator->detail != SYMDEX_DETAIL_FULL)
        return true;
    bool has_start = short_frame->flags & SYMDEX_FRAME_HAS_START;
    return compare_name_field("short name", short_frame->name, scope->short_name, difference) &&
           compare_number_field("start line", frame->start_line, scope->decl_location.line,
                                difference) &&
           compare_file_field(comparator, "start file", frame->start_file,
                              &scope->decl_location.file, difference) &&
           compare_number_field("start address", has_start ? short_frame->start_address : 0,
                                scope->has_start ? scope->start : 0, difference);
}

bool compare_scopes(struct result_comparator *comparator, const struct index_result *result,
                    const struct reference_unit *unit, uint32_t scope,
                    struct difference *difference)
{
    bool has_function = result->count && result->frames->flags & SYMDEX_FRAME_FUNCTION;
    difference->frame = 0;
    if (!compare_number_field("number of frames", has_function ? result->count : 0,
                              scope == NO_SCOPE ? 0 : unit->scopes.items[scope].depth, difference))
        return false;
    const struct reference_scope *callee = nullptr;
    for (size_t i = 0; scope != NO_SCOPE; i++, scope = callee->parent) {
        const symdex_frame *frame = &result->frames[i];
        difference->frame = i + 1;
        if (callee && !compare_location(comparator, frame, &callee->call_location, difference))
            return false;
        callee = &unit->scopes.items[scope];
        if (!compare_function(comparator, frame, &result->short_frames[i], callee, difference))
            return false;
    }
    return true;
}

bool compare_row(struct result_comparator *comparator, const struct index_result *result,
                 const struct reference_row *row, struct difference *difference)
{
    static const symdex_frame no_frame = {.file = ""};
    static const struct reference_location no_location = {.file = {"", ""}};
    bool located = result->count && result->frames->flags & SYMDEX_FRAME_LOCATED;
    difference->frame = 1;
    return compare_location(comparator, located ? result->frames : &no_frame,
                            row && !row->end_sequence ? &row->location : &no_location, difference);
}

bool compare_variable(struct result_comparator *comparator, const symdex_symbol *symbol,
                      const struct reference_variable *variable, struct difference *difference)
{
    const struct reference_location *decl_location = &variable->decl_location;
    difference->frame = 0;
    return compare_number_field("variable's line", symbol->line, decl_location->line, difference) &&
           compare_file_field(comparator, "variable's file", symbol->file, &decl_location->file,
                              difference);
}
