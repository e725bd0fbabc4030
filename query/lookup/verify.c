/* Checks a whole index: its checksums, and the invariants that SPEC.md lists. */
#include "query/index/open.h"
#include "query/lookup/lookup.h"

struct index_verifier {
    struct query query;
    const struct part *parts;
    const char *violation; /* the first invariant that does not hold */
    enum part_kind part;
    uint64_t record_index;
    uint32_t function_range_count, inlined_call_count;
    uint64_t next_section; /* where find_overlay_section resumes */
};

static bool is_valid(const struct index_verifier *verifier)
{
    return !verifier->violation && !verifier->query.status;
}

static void check_invariant(struct index_verifier *verifier, bool condition, const char *violation)
{
    if (!condition && is_valid(verifier))
        verifier->violation = violation;
}

static void check_index(struct index_verifier *verifier, uint64_t record_index,
                        enum part_kind target)
{
    check_invariant(verifier, record_index < verifier->parts[target].count,
                    "refers to a record that does not exist");
}

/* `link` is a record index plus one, or 0. */
static void check_link(struct index_verifier *verifier, uint64_t link, enum part_kind target)
{
    if (link)
        check_index(verifier, link - 1, target);
}

static void verify_strings(struct index_verifier *verifier, const struct string_table *table,
                           enum part_kind part)
{
    const char *previous = "";
    verifier->part = part;
    for (uint64_t i = 0; i < table->frames->count && is_valid(verifier); i++) {
        verifier->record_index = i;
        const char *text = query_get_string(&verifier->query, table, i);
        int order = strcmp(previous, text);
        /* One path may come with different build directories. */
        bool is_in_order = order < 0 || (order == 0 && part == PART_PATHS) || part == PART_SOURCES;
        check_invariant(verifier, i == 0 ? order == 0 : is_in_order, "is out of order");
        previous = text;
        if (part == PART_PATHS)
            query_get_relative_path(&verifier->query, i);
    }
}

/* The binary search assumes that a group's base equals its first key. */
static void check_group_base(struct index_verifier *verifier, uint64_t address)
{
    if (verifier->record_index % GROUP_SIZE == 0)
        check_invariant(verifier,
                        address == table_get_base(&verifier->query.index->image,
                                                  &verifier->parts[verifier->part],
                                                  part_get_schema(verifier->part),
                                                  verifier->record_index / GROUP_SIZE, 0),
                        "is not at its group's base");
}

/* Both tables are in address order, so all overlays together read each section once. */
static bool find_overlay_section(struct index_verifier *verifier, const uint64_t *overlay)
{
    while (verifier->next_section < verifier->parts[PART_SECTIONS].count) {
        struct record section =
            query_read_record(&verifier->query, PART_SECTIONS, verifier->next_section++);
        if (section.at[SECTION_ADDRESS] == overlay[OVERLAY_ADDRESS] &&
            section.at[SECTION_SIZE] == overlay[OVERLAY_SIZE] && section.at[SECTION_EXECUTABLE])
            return true;
    }
    return false;
}

static void verify_overlay(struct index_verifier *verifier, const uint64_t *fields,
                           const uint64_t *previous)
{
    check_invariant(verifier,
                    fields[OVERLAY_SIZE] > 0 &&
                        fields[OVERLAY_SIZE] <= UINT64_MAX - fields[OVERLAY_ADDRESS] &&
                        fields[OVERLAY_SIZE] <= UINT64_MAX - fields[OVERLAY_LINK_ADDRESS],
                    "is empty, or ends past the last address");
    check_invariant(verifier,
                    fields[OVERLAY_ADDRESS] >= previous[OVERLAY_ADDRESS] + previous[OVERLAY_SIZE],
                    "starts before the end of the previous one");
    check_invariant(verifier, find_overlay_section(verifier, fields),
                    "is not an executable section");
}

static void verify_record(struct index_verifier *verifier, const uint64_t *fields,
                          const uint64_t *previous)
{
    switch (verifier->part) {
    case PART_BLOCKS:
        check_group_base(verifier, fields[BLOCK_ADDRESS]);
        break;
    case PART_FUNCTION_RANGES:
        check_index(verifier, fields[FUNCTION_RANGE_FUNCTION], PART_FUNCTIONS);
        check_link(verifier, fields[FUNCTION_RANGE_SYMBOL], PART_SYMBOLS);
        break;
    case PART_INLINED_CALLS:
        check_invariant(verifier, fields[INLINED_CALL_PARENT] <= verifier->record_index,
                        "has a parent distance that exceeds its index");
        check_index(verifier, fields[INLINED_CALL_SITE], PART_CALL_SITES);
        break;
    case PART_CALL_SITES:
        check_index(verifier, fields[CALL_SITE_FUNCTION], PART_FUNCTIONS);
        check_index(verifier, fields[CALL_SITE_FILE], PART_PATHS);
        break;
    case PART_FUNCTIONS:
        check_index(verifier, fields[FUNCTION_NAME], PART_NAMES);
        check_link(verifier, fields[FUNCTION_SHORT_NAME], PART_NAMES);
        check_index(verifier, fields[FUNCTION_FILE], PART_PATHS);
        break;
    case PART_SYMBOLS:
        check_group_base(verifier, fields[SYMBOL_ADDRESS]);
        check_invariant(verifier, fields[SYMBOL_ADDRESS] >= previous[SYMBOL_ADDRESS],
                        "is out of order");
        check_invariant(verifier, fields[SYMBOL_ENCLOSING] <= verifier->record_index,
                        "has an enclosing distance that exceeds its index");
        check_index(verifier, fields[SYMBOL_NAME], PART_NAMES);
        check_index(verifier, fields[SYMBOL_FILE], PART_PATHS);
        break;
    case PART_SECTIONS:
        check_invariant(verifier, fields[SECTION_ADDRESS] >= previous[SECTION_ADDRESS],
                        "is out of order");
        check_index(verifier, fields[SECTION_NAME], PART_NAMES);
        break;
    case PART_SOURCE_DIGESTS:
        check_group_base(verifier, fields[SOURCE_DIGEST_PATH]);
        check_invariant(verifier, fields[SOURCE_DIGEST_PATH] > previous[SOURCE_DIGEST_PATH],
                        "is out of order");
        check_index(verifier, fields[SOURCE_DIGEST_PATH], PART_PATHS);
        break;
    case PART_OVERLAYS:
        verify_overlay(verifier, fields, previous);
        break;
    default:
        break;
    }
}

static void verify_table(struct index_verifier *verifier, enum part_kind part)
{
    struct schema schema = part_get_schema(part);
    struct record previous = {};
    for (uint64_t i = 0; schema.columns && i < verifier->parts[part].count && is_valid(verifier);
         i++) {
        verifier->part = part;
        verifier->record_index = i;
        struct record record = query_read_record(&verifier->query, part, i);
        verify_record(verifier, record.at, previous.at);
        previous = record;
    }
}

static void verify_nearest_lines(struct index_verifier *verifier, const struct coded_row *row)
{
    for (unsigned flag = SYMDEX_NEAREST_PREV; flag <= SYMDEX_NEAREST_NEXT; flag *= 2) {
        struct query query = {.index = verifier->query.index, .flags = flag};
        query_estimate_line(&query, *row, row->start, &(symdex_frame){});
        check_invariant(verifier, query.status == SYMDEX_OK, "has a neighbour without a line");
    }
}

static bool verify_row(void *context, uint64_t record_index, const struct coded_row *row)
{
    struct index_verifier *verifier = context;
    uint32_t block_rows = verifier->parts[PART_ROWS].parameter;
    verifier->part = PART_ROWS;
    verifier->record_index = record_index;
    if (record_index % block_rows == 0) {
        struct record block =
            QUERY_READ_RECORD(&verifier->query, PART_BLOCKS, BLOCK, record_index / block_rows);
        check_invariant(verifier,
                        block.at[BLOCK_FUNCTION_RANGES] == verifier->function_range_count &&
                            block.at[BLOCK_INLINED_CALLS] == verifier->inlined_call_count,
                        "starts a block whose counts are wrong");
    }
    verifier->function_range_count += row->row_flags & ROW_NEW_FUNCTION_RANGE ? 1 : 0;
    verifier->inlined_call_count = row->state.inlined_call > verifier->inlined_call_count
                                       ? row->state.inlined_call
                                       : verifier->inlined_call_count;
    check_invariant(verifier, row_get_function_range(row) || !row->state.inlined_call,
                    "has an inlined call but no function range");
    check_invariant(verifier, row->row_flags < 2 * ROW_LINE_ZERO, "has unknown row flags");
    check_invariant(verifier,
                    row->row_flags & ROW_NO_LOCATION || row->line_base_kind == LINE_BASE_OTHER ||
                        (row->line_base_kind == LINE_BASE_INNER ? row->state.inlined_call
                                                                : row_get_function_range(row)),
                    "has a line base without the corresponding function");
    check_link(verifier, row_get_function_range(row), PART_FUNCTION_RANGES);
    check_link(verifier, row->state.inlined_call, PART_INLINED_CALLS);
    check_index(verifier, row->state.other_file, PART_PATHS);
    if (row->row_flags & ROW_LINE_ZERO)
        verify_nearest_lines(verifier, row);
    if (record_index + 1 == verifier->parts[PART_ROWS].count)
        check_invariant(
            verifier,
            !row_get_function_range(row) && row->row_flags & ROW_NO_LOCATION &&
                row->end == UINT64_MAX,
            "is the last, but has a function range, a location or an end below 2^64 - 1");
    return is_valid(verifier);
}

symdex_status symdex_verify(const symdex *index, symdex_error *error)
{
    if (!index)
        return public_error_set(error, SYMDEX_BAD_ARGUMENT, "symdex_verify: index is NULL");
    const char *name = *index->path ? index->path : "the index in memory";
    const struct image *image = &index->image;
    for (uint64_t offset = 0; offset < image->content_size; offset += CHUNK_SIZE)
        if (!image_verify_range(image, offset, 1))
            return public_error_set(error, SYMDEX_DAMAGED,
                                    "%s is damaged: the chunk at offset %#llx fails its checksum",
                                    name, (unsigned long long)offset);
    if (!image_verify_content_hash(image))
        return public_error_set(error, SYMDEX_DAMAGED, "%s is damaged: its content fails its hash",
                                name);

    struct index_verifier verifier = {.query = {.index = index}, .parts = index->header.parts};
    verify_strings(&verifier, &index->names, PART_NAMES);
    if (is_valid(&verifier))
        verify_strings(&verifier, &index->paths, PART_PATHS);
    if (is_valid(&verifier) && index->sources.count)
        verify_strings(&verifier, &index->sources, PART_SOURCES);
    for (enum part_kind part = 0; part < PART_COUNT; part++)
        verify_table(&verifier, part);
    if (is_valid(&verifier))
        query_visit_rows(&verifier.query, 0, verify_row, &verifier);
    if (is_valid(&verifier))
        return SYMDEX_OK;
    if (verifier.query.status == SYMDEX_NO_MEMORY)
        return public_error_set_status(error, SYMDEX_NO_MEMORY, name);
    return public_error_set(error, SYMDEX_DAMAGED, "%s is damaged: record %llu of its %s %s", name,
                            (unsigned long long)verifier.record_index, part_get_name(verifier.part),
                            verifier.violation ? verifier.violation : "cannot be decoded");
}
