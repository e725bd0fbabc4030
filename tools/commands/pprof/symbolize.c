#include "tools/commands/pprof/symbolize.h"

#include "format/support/sort.h"
#include "format/support/text.h"
#include "tools/commands/pprof/build_check.h"
#include "tools/commands/pprof/function_table.h"
#include "tools/commands/pprof/mapping.h"
#include "tools/print/view.h"
#include "tools/support/report.h"

#include <limits.h>

struct profile_symbolizer {
    struct profile *profile;
    struct module_locator *locator;
    const struct profile_options *options;
    struct function_table functions;
    struct build_check build_check;
    /* Of the current mapping. */
    Pprof__Mapping *mapping;
    u32_vector location_indexes; /* of those that need a lookup */
    u64_vector addresses;        /* their link-time addresses */
    size_t resolved_count;
};

static bool has_line_number(const Pprof__Location *location)
{
    for (size_t i = 0; i < location->n_lines; i++)
        if (location->lines[i]->line)
            return true;
    return false;
}

/* As in pprof, a flag says that some location has the information, not that all have. */
static void update_mapping_flags(Pprof__Mapping *mapping, const symdex_frame *frame)
{
    mapping->has_functions |= *frame->name != '\0';
    mapping->has_filenames |= *frame->file != '\0';
    mapping->has_line_numbers |= frame->line != 0;
    mapping->has_inline_frames |= (frame->flags & SYMDEX_FRAME_FUNCTION) != 0;
}

static int fill_location(void *context, size_t address_index, const symdex_frame *frames,
                         size_t frame_count)
{
    struct profile_symbolizer *symbolizer = context;
    struct profile *profile = symbolizer->profile;
    Pprof__Location *location =
        profile->message->locations[symbolizer->location_indexes.items[address_index]];
    /* A bare symbol must not replace the frames that the profile has. */
    if (frame_count == 0 || (!(frames->flags & (SYMDEX_FRAME_FUNCTION | SYMDEX_FRAME_LOCATED)) &&
                             has_line_number(location)))
        return 0;
    Pprof__Line *lines = profile_allocate(profile, frame_count * sizeof *lines);
    location->lines = profile_allocate(profile, frame_count * sizeof(Pprof__Line *));
    location->n_lines = frame_count;
    location->is_folded = false;
    for (size_t i = 0; i < frame_count; i++) {
        location->lines[i] = &lines[i];
        lines[i] = (Pprof__Line)PPROF__LINE__INIT;
        lines[i].function_id = function_table_add_frame(&symbolizer->functions, &frames[i]);
        lines[i].line = frames[i].line;
        lines[i].column = frames[i].column;
        update_mapping_flags(symbolizer->mapping, &frames[i]);
    }
    symbolizer->resolved_count++;
    return profile->is_over_limit;
}

/* Fills in `addresses`, and drops the locations that lie outside the placement. A profiler has
 * already moved each caller's address into its call, so nothing is subtracted. */
static void translate_addresses(struct profile_symbolizer *symbolizer, struct module *module,
                                const symdex_placement *placement)
{
    u32_vector *indexes = &symbolizer->location_indexes;
    symbolizer->addresses.count = 0;
    for (size_t i = 0; i < indexes->count; i++) {
        uint64_t address = symbolizer->profile->message->locations[indexes->items[i]]->address;
        uint64_t displacement;
        if (symdex_link_address(module->index, placement, address, &address) != SYMDEX_OK ||
            !overlays_choose_section(&module->overlays, address, &displacement))
            continue;
        indexes->items[symbolizer->addresses.count] = indexes->items[i];
        VECTOR_PUSH(&symbolizer->addresses, address + displacement);
    }
    indexes->count = symbolizer->addresses.count;
}

/* Sets `skip_reason` if the mapping has no usable index. */
static bool resolve_locations(struct profile_symbolizer *symbolizer,
                              const struct profile_mapping *mapping, struct error *skip_reason,
                              struct error *error)
{
    struct module_address binary;
    symdex_placement placement;
    if (!mapping_open_module(mapping, symbolizer->locator, &binary, skip_reason) ||
        !mapping_compute_placement(mapping, binary.index, &placement, skip_reason))
        return true;
    symdex_status status = module_load_overlays(binary.module);
    translate_addresses(symbolizer, binary.module, &placement);
    if (!*mapping->build_id &&
        !build_check_binary(&symbolizer->build_check, &binary, symbolizer->location_indexes.items,
                            &symbolizer->addresses, skip_reason))
        return true;
    if (status == SYMDEX_OK && symbolizer->addresses.count > 0)
        status = symdex_lookup_batch(binary.index, symbolizer->addresses.items,
                                     symbolizer->addresses.count, symbolizer->options->flags,
                                     fill_location, symbolizer);
    function_table_clear_frames(&symbolizer->functions);
    return view_check_unmodified(binary.module, error) &&
           profile_check_memory(symbolizer->profile, error) &&
           (status == SYMDEX_OK ||
            error_set(error, ERROR_MALFORMED, "%s: %s", symdex_get_info(binary.index)->path,
                      module_handle_error(binary.module, status)));
}

static void report_counts(const struct profile_symbolizer *symbolizer, const char *name,
                          size_t location_count, size_t kept_count, const struct error *skip_reason)
{
    char *counts = string_format("%s: resolved %zu of %zu locations", name,
                                 symbolizer->resolved_count, location_count);
    if (kept_count) {
        char *kept = string_format(", and %zu already had lines", kept_count);
        STRING_APPEND(&counts, kept);
        free(kept);
    }
    if (error_is_set(skip_reason))
        report_warning("%s: %s", counts, skip_reason->message);
    else if (!symbolizer->options->quiet)
        report_note("%s", counts);
    free(counts);
}

/* The values of `locations` are the indexes of the mapping's locations. */
static bool symbolize_mapping(struct profile_symbolizer *symbolizer, Pprof__Mapping *message,
                              bool is_main, const struct pair *locations, size_t location_count,
                              struct error *error)
{
    const struct profile *profile = symbolizer->profile;
    symbolizer->mapping = message;
    symbolizer->location_indexes.count = symbolizer->resolved_count = 0;
    for (size_t i = 0; i < location_count; i++)
        if (symbolizer->options->force ||
            !has_line_number(profile->message->locations[locations[i].value]))
            VECTOR_PUSH(&symbolizer->location_indexes, locations[i].value);
    size_t kept_count = location_count - symbolizer->location_indexes.count;

    char *path = profile_copy_string(profile, message->path_index, PATH_MAX);
    char *build_id = profile_copy_string(profile, message->build_id_index, PATH_MAX);
    struct profile_mapping mapping = {
        {message->start, message->limit, message->file_offset, SYMDEX_EXECUTE, 0}, path, build_id};
    struct error skip_reason = {};
    bool lacks_main_binary = is_main && !*path && !*build_id && kept_count < location_count;
    if (lacks_main_binary && symbolizer->options->main_binary)
        mapping.path = symbolizer->options->main_binary;
    else if (lacks_main_binary)
        error_set(&skip_reason, ERROR_NOT_FOUND,
                  "the profile does not name its main binary; give it as the only -e");
    bool ok = kept_count == location_count || mapping_is_anonymous(&mapping) ||
              resolve_locations(symbolizer, &mapping, &skip_reason, error);
    if (ok)
        report_counts(symbolizer,
                      *mapping.path ? mapping.path
                      : *build_id   ? build_id
                                    : "[unknown]",
                      location_count, kept_count, &skip_reason);
    free(path);
    free(build_id);
    return ok;
}

/* Pairs of a link to a mapping (index plus one, or 0) and a location's index, sorted by the link.
 */
static struct pair *group_locations(const struct profile *profile)
{
    const Pprof__Profile *message = profile->message;
    struct pair *locations = ALLOCATE(struct pair, message->n_locations + 1);
    for (uint32_t i = 0; i < message->n_locations; i++)
        locations[i] = (struct pair){
            intern_table_find_u64(&profile->mapping_ids, message->locations[i]->mapping_id), i};
    sort_pairs(locations, message->n_locations);
    return locations;
}

bool profile_symbolize(struct profile *profile, struct module_locator *locator,
                       const struct profile_options *options, struct error *error)
{
    const Pprof__Profile *message = profile->message;
    struct profile_symbolizer symbolizer = {
        .profile = profile,
        .locator = locator,
        .options = options,
        .build_check = {.profile = profile, .profile_time = options->profile_time}};
    function_table_init(&symbolizer.functions, profile, options->demangle);
    struct pair *locations = group_locations(profile);
    Pprof__Mapping no_mapping = PPROF__MAPPING__INIT;
    bool ok = true;
    for (size_t start = 0, end = 0; ok && start < message->n_locations; start = end) {
        uint64_t link = locations[start].key;
        while (end < message->n_locations && locations[end].key == link)
            end++;
        ok = symbolize_mapping(&symbolizer, link ? message->mappings[link - 1] : &no_mapping,
                               link == 1 || message->n_mappings == 0, locations + start,
                               end - start, error);
    }
    function_table_finish(&symbolizer.functions);
    memory_free(locations);
    memory_free(symbolizer.build_check.is_caller);
    VECTOR_FREE(&symbolizer.location_indexes);
    VECTOR_FREE(&symbolizer.addresses);
    return ok;
}
