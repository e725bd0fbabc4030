#include "convert/extract/dwarf/unit_map.h"

#include "convert/dwarf/line_program.h"
#include "convert/dwarf/ranges.h"
#include "convert/section/unit_pass.h"

enum { ROOT_SIZE_GUESS = 512, UNMAPPED_UNIT_COUNT_MAX = 64 };

struct unit_scanner {
    struct unit_map *map;
    struct dwarf_file file;
    struct section_data info, lines;
    struct window info_window, line_window;
    struct unit_buffers buffers;
    struct unit_work_limits work_limits;
    bool has_skeleton; /* its `.dwo` could be rebuilt between two requests */
};

/* Whether a line table goes on after its header. Before `header_length` come the version, and from
 * DWARF 5 two bytes of sizes. */
static bool has_line_program(struct unit_scanner *scanner, uint64_t offset)
{
    struct cursor at = section_data_peek(&scanner->lines, &scanner->line_window, offset,
                                         2 * (size_t)INITIAL_LENGTH_SIZE_MAX);
    uint8_t offset_size;
    uint64_t length = cursor_read_initial_length(&at, &offset_size);
    size_t fixed_size = cursor_read_uint(&at, 2) >= 5 ? 4 : 2;
    cursor_skip(&at, fixed_size - 2);
    return length != fixed_size + offset_size + cursor_read_uint(&at, offset_size);
}

/* For a unit whose root DIE has no ranges. */
static bool may_have_code(struct unit_scanner *scanner, struct dwarf_unit *unit)
{
    struct die root;
    struct cursor children;
    if (!unit_read_root(unit, 0, false, &root, &children))
        return true;
    VECTOR_FOR_EACH (abbrev, &scanner->buffers.abbrev_table.abbrevs)
        if (abbrev->roles & ROLE_FUNCTION)
            return true;
    return die_has_attribute(&root, SLOT_STMT_LIST) &&
           has_line_program(scanner, die_get_number(&root, SLOT_STMT_LIST));
}

/* `raw` may hold only the start of the unit. False if its root DIE cannot be read from that. */
static bool map_unit(struct unit_scanner *scanner, const struct raw_unit *raw)
{
    struct unit_map *map = scanner->map;
    struct error parse_error = {};
    struct dwarf_unit unit = {.file = &scanner->file,
                              .raw = raw,
                              .section_name = ".debug_info",
                              .parse_error = &parse_error,
                              .work_limits = &scanner->work_limits,
                              .buffers = &scanner->buffers};
    struct die root;
    struct cursor children;
    if (!unit_read_header(&unit) || !unit_read_root(&unit, 0, true, &root, &children))
        return !unit_has_failed(&unit);
    uint32_t index = (uint32_t)map->offsets.count - 1;
    unit_read_bases(&unit, &root);
    scanner->has_skeleton |= die_has_attribute(&root, SLOT_DWO_NAME);
    if (die_has_attribute(&root, SLOT_RANGES) || die_has_attribute(&root, SLOT_HIGH_PC))
        die_read_ranges(&unit, &root, index, &map->ranges);
    else if (may_have_code(scanner, &unit))
        VECTOR_PUSH(&map->unmapped_units, index);
    return !unit_has_failed(&unit);
}

static bool scan_units(struct unit_scanner *scanner)
{
    const struct section_data *info = &scanner->info;
    for (uint64_t offset = 0; offset < info->size;) {
        struct raw_unit raw = {.offset = offset, .section_size = info->size};
        uint64_t size = 0;
        VECTOR_PUSH(&scanner->map->offsets, offset);
        for (size_t held_size = ROOT_SIZE_GUESS;; held_size *= 64) {
            struct cursor at = section_data_peek(info, &scanner->info_window, offset, held_size);
            raw.bytes = at.at;
            uint64_t length = cursor_read_initial_length(&at, &raw.offset_size);
            size = (uint64_t)(at.at - raw.bytes) + length;
            if (at.failed || length > UNIT_SIZE_MAX || size > info->size - offset)
                return false;
            raw.body = cursor_take(&at, MIN(length, cursor_get_remaining(&at)));
            if (!length || map_unit(scanner, &raw))
                break;
            if (held_size > ROOT_SIZE_GUESS)
                return false;
        }
        offset += size;
    }
    return !scanner->has_skeleton && scanner->map->unmapped_units.count <= UNMAPPED_UNIT_COUNT_MAX;
}

bool unit_map_is_possible(const struct object_file *file)
{
    for (size_t i = 0; i < file->section_count; i++) {
        const struct object_section *section = &file->sections[i];
        if (section->stored && section_is_dwarf(section, nullptr) &&
            (section->compressed || strstr(section->name, "zdebug_")))
            return false;
    }
    return file->type != BINARY_RELOCATABLE &&
           !object_file_find_section(file, ".gnu_debugaltlink") &&
           !object_file_find_dwarf(file, "sup");
}

bool unit_map_build(struct unit_map *map, const struct object_file *file, struct error *error)
{

    struct unit_scanner scanner = {.map = map,
                                   .file = {.object = file,
                                            .reference_space = get_reference_space(DWARF_FILE_MAIN),
                                            .main = &scanner.file},
                                   .info_window = {.read_size = ROOT_SIZE_GUESS},
                                   .line_window = {.read_size = ROOT_SIZE_GUESS}};
    for (enum indexed_section section = 0; section < INDEXED_SECTION_COUNT; section++)
        dwarf_file_open_section(&scanner.file, section, error);
    section_data_open(file, object_file_find_dwarf(file, "info"), error, &scanner.info);
    section_data_open(file, object_file_find_dwarf(file, "line"), error, &scanner.lines);
    scanner.work_limits = unit_work_limits_create(&scanner.file, scanner.info.size, error);
    bool is_built = scanner.info.size && scan_units(&scanner) && !error_is_set(error);
    unit_buffers_free(&scanner.buffers);
    VECTOR_FREE(&scanner.info_window.bytes);
    VECTOR_FREE(&scanner.line_window.bytes);
    return is_built;
}

struct coverage_scan {
    const struct object_file *file;
    pthread_mutex_t mutex;
    ranked_interval_vector sequences;
};

struct coverage_scratch {
    struct line_header header;
    line_row_vector rows;
    ranked_interval_vector sequences;
};

static void free_coverage_scratch(void *memory)
{
    struct coverage_scratch *scratch = memory;
    line_header_free(&scratch->header);
    VECTOR_FREE(&scratch->rows);
    VECTOR_FREE(&scratch->sequences);
}

/* Discarded code at 0 or 1 covers nothing: a partial conversion never serves code that is there. */
static void note_sequence(void *context, const struct raw_sequence *sequence)
{
    struct coverage_scratch *scratch = context;
    if (sequence->origin > 1)
        VECTOR_PUSH(&scratch->sequences, (struct ranked_interval){.start = sequence->rows->address,
                                                                  .end = sequence->end});
}

static void scan_line_table(void *context, void *memory, const struct raw_unit *raw)
{
    struct coverage_scan *scan = context;
    struct coverage_scratch *scratch = memory;
    scratch->sequences.count = 0;
    if (!line_header_read(raw, scan->file->is_64 ? 8 : 4, &scratch->header))
        line_program_run(&scratch->header, &scratch->rows, note_sequence, scratch);
    HOLD_MUTEX(&scan->mutex);
    VECTOR_APPEND(&scan->sequences, scratch->sequences.items, scratch->sequences.count);
}

bool unit_map_has_line(struct unit_map *map, const struct object_file *file, uint64_t address,
                       struct conversion *conversion)
{
    if (!map->has_line_coverage) {
        struct coverage_scan scan = {.file = file};
        unit_pass_run(conversion,
                      &(struct unit_pass){.file = file,
                                          .section = object_file_find_dwarf(file, "line"),
                                          .jobs = conversion->jobs,
                                          .visit = scan_line_table,
                                          .free_scratch = free_coverage_scratch,
                                          .scratch_size = sizeof(struct coverage_scratch),
                                          .context = &scan});
        flatten_and_free_intervals(&scan.sequences, &map->line_coverage);
        map->has_line_coverage = true;
    }
    return interval_map_find(&map->line_coverage, address);
}
