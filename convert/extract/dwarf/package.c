#include "convert/extract/dwarf/package.h"

#include "convert/debug_files/debug_files.h"
#include "convert/debug_files/search.h"
#include "convert/dwarf/package_index.h"
#include "convert/extract/dwarf/info_pass.h"

struct package_reader {
    struct dwarf_state *state;
    struct debug_file_search search;
    struct intern_table dwo_ids;   /* of the skeletons; indexes `skeleton_indexes` */
    u32_vector skeleton_indexes;   /* for each ID, the first skeleton that has it */
    struct package_index index;    /* only the units that a skeleton asks for, by offset */
    struct intern_table unit_keys; /* indexes `index.units` */
};

static struct skeleton *find_skeleton(void *context, uint64_t dwo_id)
{
    const struct package_reader *reader = context;
    uint32_t found = intern_table_find_u64(&reader->dwo_ids, dwo_id);
    return found ? &reader->state->skeletons.items[reader->skeleton_indexes.items[found - 1]]
                 : nullptr;
}

/* A unit of DWARF 5 has its ID in its header. An older one is known by its offset, of which the
 * index has only 32 bits. */
static uint64_t get_unit_key(const struct package_reader *reader, uint64_t dwo_id, uint64_t offset)
{
    return reader->index.is_version_5 ? dwo_id : (uint32_t)offset;
}

static bool find_contributions(void *context, const struct dwarf_unit *unit,
                               struct contributions *contributions)
{
    const struct package_reader *reader = context;
    uint32_t found = intern_table_find_u64(&reader->unit_keys,
                                           get_unit_key(reader, unit->dwo_id, unit->raw->offset));
    if (found)
        *contributions = reader->index.units.items[found - 1].contributions;
    return found;
}

static int compare_offsets(const void *left, const void *right)
{
    return COMPARE(((const struct package_unit *)left)->info_offset,
                   ((const struct package_unit *)right)->info_offset);
}

static void keep_needed_units(struct package_reader *reader)
{
    struct package_index *index = &reader->index;
    if (index->units.count)
        qsort(index->units.items, index->units.count, sizeof *index->units.items, compare_offsets);
    size_t kept_count = 0;
    VECTOR_FOR_EACH (unit, &index->units)
        if (find_skeleton(reader, unit->dwo_id) &&
            intern_table_add_u64(&reader->unit_keys, get_unit_key(reader, unit->dwo_id,
                                                                  unit->info_offset)) == kept_count)
            index->units.items[kept_count++] = *unit;
    index->units.count = kept_count;
}

static bool validate_package(void *context, const struct object_file *file, struct error *reason)
{
    struct package_reader *reader = context;
    const struct object_section *section = object_file_find_dwarf(file, "cu_index");
    if (!section)
        return error_set(reason, ERROR_WRONG_FORMAT, "%s is not a DWARF package", file->path);
    byte_vector bytes = {};
    struct error error = {};
    reader->index.units.count = 0;
    if (section_load(file, section, &error, &bytes) &&
        !package_index_parse(cursor_create(bytes.items, bytes.count, file->big_endian),
                             &reader->index))
        section_error_set(&error, file, section->name, 0, "the index of units is malformed");
    VECTOR_FREE(&bytes);
    if (error_is_set(&error))
        return error_copy(reason, &error);
    keep_needed_units(reader);
    return reader->index.units.count ||
           error_set(reason, ERROR_MISMATCH, "%s is from another build", file->path);
}

static bool try_package(void *context, const char *path)
{
    struct package_reader *reader = context;
    struct conversion *conversion = reader->state->conversion;
    conversion_observe_split_path(conversion, path);
    return path == conversion->options->dwp
               ? debug_file_search_try_explicit_path(&reader->search, path)
               : debug_file_search_try_path(&reader->search, path);
}

/* The index has 32-bit offsets, which wrap in a larger section. */
static bool check_section_sizes(const struct dwarf_file *file, struct error *error)
{
    for (size_t i = 0; i < INDEXED_SECTION_COUNT; i++)
        if (file->sections[i].size > UINT32_MAX)
            return section_error_set(
                error, file->object, file->sections[i].section->name, UINT32_MAX,
                "the section exceeds the 4 GiB that .debug_cu_index can address");
    return true;
}

static void read_units(struct package_reader *reader)
{
    struct dwarf_state *state = reader->state;
    struct dwarf_file *file = &state->files[DWARF_FILE_PACKAGE];
    file->object = &state->package;
    dwarf_state_attach_strings(state, DWARF_FILE_PACKAGE, false);
    const struct object_section *section = dwarf_file_find_section(file, "info");
    state->conversion->work_total += section ? section->size : 0;
    u64_vector offsets = {};
    const struct skeleton *previous = nullptr;
    VECTOR_FOR_EACH (unit, &reader->index.units) {
        const struct skeleton *skeleton = find_skeleton(reader, unit->dwo_id);
        state->keeps_duplicates |= previous && skeleton < previous;
        previous = skeleton;
        VECTOR_PUSH(&offsets, unit->info_offset);
    }
    bool selects_units =
        state->selection && section_get_uncompressed_size(file->object, section) <= UINT32_MAX;
    if (dwarf_state_open_sections(state, file, state->conversion->jobs) &&
        check_section_sizes(file, state->conversion->error))
        info_pass_run(&(struct info_pass){.state = state,
                                          .file = file,
                                          .section = section,
                                          .unit_offsets = selects_units ? &offsets : nullptr,
                                          .jobs = state->conversion->jobs,
                                          .find_contributions = find_contributions,
                                          .find_skeleton = find_skeleton,
                                          .context = reader});
    dwarf_file_close_sections(file);
    VECTOR_FREE(&offsets);
    /* A package holds one of any units that are the same. */
    VECTOR_FOR_EACH (skeleton, &state->skeletons)
        skeleton->is_found = find_skeleton(reader, skeleton->dwo_id)->is_found;
}

void read_package(struct dwarf_state *state, struct error *rejection_reason)
{
    const struct object_file *main_file = state->files[DWARF_FILE_MAIN].object;
    struct package_reader reader = {.state = state,
                                    .search = {.owner = main_file,
                                               .validate_candidate = validate_package,
                                               .context = &reader,
                                               .found = &state->package}};
    for (uint32_t i = 0; i < state->skeletons.count; i++)
        if (intern_table_add_u64(&reader.dwo_ids, state->skeletons.items[i].dwo_id) ==
            reader.skeleton_indexes.count)
            VECTOR_PUSH(&reader.skeleton_indexes, i);
    bool is_found = debug_files_visit_packages(state->model->binary, main_file,
                                               state->conversion->options, try_package, &reader);
    error_copy(rejection_reason, &reader.search.rejection_reason);
    if (is_found) {
        read_units(&reader);
        error_set(rejection_reason, ERROR_MISMATCH, "%s has it from another build, or not at all",
                  state->package.path);
    }
    debug_file_search_free(&reader.search);
    intern_table_free(&reader.dwo_ids);
    VECTOR_FREE(&reader.skeleton_indexes);
    VECTOR_FREE(&reader.index.units);
    intern_table_free(&reader.unit_keys);
}
