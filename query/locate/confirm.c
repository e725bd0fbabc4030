#include "query/locate/confirm.h"

#include "format/object/identity.h"
#include "format/object/object_format.h"
#include "query/index/index.h"
#include "query/index/open.h"
#include "query/locate/symbols.h"

#include <stdlib.h>

static symdex_status read_layout(const symdex *index, struct fingerprint *fingerprint)
{
    struct query query = {.index = index};
    for (size_t i = 0; i < index->info.section_count && !query.status; i++) {
        struct record section = query_read_record(&query, PART_SECTIONS, i);
        if (section.at[SECTION_EXECUTABLE])
            fingerprint_add_code_section(fingerprint, section.at[SECTION_ADDRESS],
                                         section.at[SECTION_SIZE]);
    }
    return query.status;
}

symdex_status index_read_fingerprint(const symdex *index, struct fingerprint *fingerprint)
{
    const struct part *part = &index->header.parts[PART_FINGERPRINT];
    *fingerprint = (struct fingerprint){.id = index->header.id};
    if (part->size == 0)
        return read_layout(index, fingerprint);
    if (part->size != (uint64_t)part->count * sizeof(uint64_t) ||
        !image_verify_range(&index->image, part->offset, part->size))
        return SYMDEX_DAMAGED;
    for (size_t field = 0; field < part->count && field < FINGERPRINT_FIELD_COUNT; field++)
        fingerprint->hashes[field] =
            load_le64(index->image.bytes + part->offset + (field * sizeof(uint64_t)));
    return SYMDEX_OK;
}

/* Sets the section's offset if a segment has all its bytes in the file. */
static bool locate_in_segments(const struct object_file *binary, struct object_section *section)
{
    for (size_t i = 0; i < binary->segment_count; i++) {
        const struct object_segment *segment = &binary->segments[i];
        uint64_t start = section->address - segment->address;
        if (start < segment->file_size && section->size <= segment->file_size - start) {
            section->offset = segment->file_offset + start;
            return true;
        }
    }
    return false;
}

/* `sstrip` removes the section headers, so the index's section table locates the code to sample. */
static symdex_status sample_code_in_segments(const symdex *index, const struct object_file *binary,
                                             struct fingerprint *fingerprint, symdex_error *error)
{
    struct object_file view = *binary;
    view.section_count = index->info.section_count;
    view.sections = calloc(view.section_count + 1, sizeof *view.sections);
    if (!view.sections)
        return public_error_set_status(error, SYMDEX_NO_MEMORY, binary->path);
    struct query query = {.index = index};
    for (size_t i = 0; i < view.section_count; i++) {
        struct record record = query_read_record(&query, PART_SECTIONS, i);
        view.sections[i] = (struct object_section){.name = "an executable section",
                                                   .address = record.at[SECTION_ADDRESS],
                                                   .size = record.at[SECTION_SIZE],
                                                   .loaded = true,
                                                   .executable = record.at[SECTION_EXECUTABLE]};
        view.sections[i].stored = locate_in_segments(binary, &view.sections[i]);
    }
    /* If no segment has the code, that is a mismatch and not a lack of information. */
    struct error internal_error = {};
    bool hashed = fingerprint_hash_code(&view, FINGERPRINT_SAMPLED, &internal_error, fingerprint);
    if (!fingerprint->hashes[FINGERPRINT_CODE_SAMPLE])
        fingerprint->hashes[FINGERPRINT_CODE_SAMPLE] = UINT64_MAX;
    free(view.sections);
    if (query.status)
        return public_error_set_status(error, query.status, index->info.path);
    return hashed ? SYMDEX_OK : public_error_from(&internal_error, error);
}

static bool may_be_in_data_hash(const struct object_file *binary, const char *section_name)
{
    return strncmp(section_name, ".note", strlen(".note")) != 0 &&
           strcmp(section_name, binary->format->index_section_name) != 0;
}

/* After `strip -R .eh_frame`, the hashes of the data cover different sections. */
static symdex_status drop_incomparable_data(const symdex *index, const struct object_file *binary,
                                            struct fingerprint *actual, symdex_error *error)
{
    struct query query = {.index = index};
    size_t recorded_count = 0, actual_count = 0;
    for (size_t i = 0; i < index->info.section_count && !query.status; i++) {
        struct record section = query_read_record(&query, PART_SECTIONS, i);
        recorded_count +=
            may_be_in_data_hash(binary, query_get_name(&query, section.at[SECTION_NAME]));
    }
    for (size_t i = 0; i < binary->section_count; i++)
        actual_count +=
            binary->sections[i].loaded && may_be_in_data_hash(binary, binary->sections[i].name);
    if (actual_count < recorded_count)
        actual->hashes[FINGERPRINT_DATA_SAMPLE] = actual->hashes[FINGERPRINT_DATA] = 0;
    return query.status ? public_error_set_status(error, query.status, index->info.path)
                        : SYMDEX_OK;
}

symdex_status index_find_mismatch(const symdex *index, const struct object_file *binary,
                                  const struct fingerprint *actual, symdex_error *error,
                                  const char **mismatch)
{
    *mismatch = nullptr;
    struct fingerprint recorded, completed = *actual;
    symdex_status status = index_read_fingerprint(index, &recorded);
    if (status != SYMDEX_OK)
        return public_error_set_status(error, status, index->info.path);
    if (binary->section_count <= 1 && recorded.hashes[FINGERPRINT_CODE_SAMPLE])
        status = sample_code_in_segments(index, binary, &completed, error);
    else if (actual->id.kind == ID_HASHES && fingerprint_find_mismatch(&recorded, actual))
        status = drop_incomparable_data(index, binary, &completed, error);
    if (status != SYMDEX_OK)
        return status;
    *mismatch = fingerprint_find_mismatch(&recorded, &completed);
    if (*mismatch)
        return SYMDEX_OK;
    bool has_conflict;
    status = index_compare_symbols(index, &recorded, binary, actual, error, &has_conflict);
    *mismatch = has_conflict ? "symbol table" : nullptr;
    return status;
}

symdex_status index_match_fingerprint(const symdex *index, const struct object_file *binary,
                                      const struct fingerprint *actual, symdex_error *error)
{
    const char *path = index->info.path, *mismatch;
    symdex_status status = index_find_mismatch(index, binary, actual, error, &mismatch);
    if (status != SYMDEX_OK || !mismatch)
        return status;
    /* Print the start of both IDs, unless that would show no difference. */
    char recorded_hex[ID_TEXT_SIZE], actual_hex[ID_TEXT_SIZE];
    identity_format_hex(&index->header.id, recorded_hex);
    identity_format_hex(&actual->id, actual_hex);
    if (strncmp(recorded_hex, actual_hex, 8) == 0)
        return public_error_set(
            error, SYMDEX_OTHER_BUILD,
            "%s was made from another build of %s (the %s differs); run `symdex "
            "convert %s`",
            path, binary->path, mismatch, binary->path);
    return public_error_set(
        error, SYMDEX_OTHER_BUILD,
        "%s was made from build %.8s, but %s is build %.8s; run `symdex convert %s`", path,
        recorded_hex, binary->path, actual_hex, binary->path);
}

bool index_adopt_segments(symdex *index, const struct object_file *binary)
{
    if (binary->debug_only)
        return true;
    symdex_segment *segments = calloc(binary->segment_count + 1, sizeof *segments);
    if (!segments)
        return false;
    for (size_t i = 0; i < binary->segment_count; i++) {
        const struct object_segment *from = &binary->segments[i];
        segments[i] = (symdex_segment){from->address,   from->size,        from->file_offset,
                                       from->file_size, from->permissions, 0};
    }
    free(index->segments);
    index->info.segments = index->segments = segments;
    index->info.segment_count = binary->segment_count;
    index->info.flags |= SYMDEX_BINARY_FILE_OFFSETS;
    return true;
}
