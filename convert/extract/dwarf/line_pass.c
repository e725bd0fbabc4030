#include "convert/extract/dwarf/line_pass.h"

#include "convert/dwarf/line_program.h"
#include "convert/model/record_batch.h"
#include "convert/section/unit_pass.h"
#include "format/index/layout.h"

struct line_scratch {
    struct line_header header;
    line_row_vector rows;
    u64_vector directories; /* each a string_ref */
    VECTOR(struct line_table_file) files;
};

/* One table whose program is running. */
struct table_reader {
    struct dwarf_state *state;
    const struct raw_unit *raw;
    struct record_batch *batch;
    uint32_t id;
    struct line_table_use use;
    bool has_sequences;
};

static void free_scratch(void *memory)
{
    struct line_scratch *scratch = memory;
    line_header_free(&scratch->header);
    VECTOR_FREE(&scratch->rows);
    VECTOR_FREE(&scratch->directories);
    VECTOR_FREE(&scratch->files);
}

static void add_sequence(void *context, const struct raw_sequence *raw)
{
    struct table_reader *reader = context;
    const struct dwarf_state *state = reader->state;
    bool is_first = !reader->raw->offset && !reader->has_sequences;
    reader->has_sequences = true;
    uint64_t start = raw->rows->address;
    bool is_at_tombstone = may_be_low_tombstone(state, raw->origin);
    uint64_t shift = state->model->layout->debug_file_shift;
    if (!interval_map_find(&state->code_sections, is_at_tombstone ? raw->origin : start) ||
        !model_needs_range(state->model, start + shift, raw->end + shift))
        return;
    bool is_unverified = is_at_tombstone || model_is_address_unverified(state->model, start);
    bool is_duplicate =
        !is_unverified && comdat_is_duplicate_sequence(&state->comdat, start, raw->end, reader->id);
    struct extracted_sequence sequence = {
        .rows = raw->rows,
        .row_count = raw->count,
        .end = raw->end,
        .position = reader->raw->offset + (uint64_t)(raw->last_opcode - reader->raw->bytes),
        .table = reader->id,
        .first_line = raw->first_line,
        .flags = (is_unverified ? SEQUENCE_IS_UNVERIFIED : 0U) |
                 (is_duplicate ? SEQUENCE_IS_DUPLICATE : 0U) |
                 (start < reader->use.discarded_end ? SEQUENCE_MAY_BE_DISCARDED : 0U) |
                 (is_first ? SEQUENCE_IS_FIRST : 0U),
    };
    record_batch_add_sequence(reader->batch, &sequence);
}

/* False if a string is over the limit. */
static bool add_files(const struct table_reader *reader, struct line_scratch *scratch)
{
    const struct line_header *header = &scratch->header;
    struct dwarf_state *state = reader->state;
    enum dwarf_file_kind kind = reader->use.file_kind;
    bool is_version_5 = header->encoding.version >= 5;
    bool fits = true;
    scratch->directories.count = scratch->files.count = 0;
    VECTOR_FOR_EACH (entry, &header->directories) {
        string_ref directory;
        fits &= dwarf_state_store_string(state, kind, value_get_string(&entry->name), &directory);
        VECTOR_PUSH(&scratch->directories, directory);
    }
    VECTOR_FOR_EACH (entry, &header->files) {
        string_ref directory = entry->directory < scratch->directories.count
                                   ? scratch->directories.items[entry->directory]
                                   : 0;
        /* In DWARF 5, directory 0 is the build directory. */
        bool is_in_build_directory = is_version_5 && entry->directory == 0;
        struct line_table_file file = {
            .build_directory = is_in_build_directory ? directory : reader->use.build_directory,
            .directory = is_in_build_directory ? 0 : directory,
            .digest = entry->digest};
        fits &= dwarf_state_store_string(state, kind, value_get_string(&entry->name), &file.name);
        if (entry->source.form && model_get_detail(state->model) == DETAIL_FULL)
            fits &= dwarf_state_store_string(state, kind, value_get_string(&entry->source),
                                             &file.source);
        VECTOR_PUSH(&scratch->files, file);
    }
    source_files_fill_table(&state->model->source_files, reader->id, scratch->files.items,
                            scratch->files.count, is_version_5 ? 0 : 1, reader->use.is_assembly);
    return fits;
}

static void visit_table(void *context, void *memory, const struct raw_unit *raw)
{
    const struct line_pass *pass = context;
    struct dwarf_state *state = pass->state;
    const struct dwarf_file *file = &state->files[pass->file_kind];
    struct line_scratch *scratch = memory;
    struct table_reader reader = {.state = state, .raw = raw};
    {
        HOLD_MUTEX(&state->mutex);
        reader.id = dwarf_state_get_table_id(state, pass->file_kind, raw->offset);
        state->tables.items[reader.id - 1].is_read = true;
        reader.use = state->tables.items[reader.id - 1];
    }
    const char *message = line_header_read(raw, file->object->is_64 ? 8 : 4, &scratch->header);
    const uint8_t *where = raw->bytes;
    bool has_files = !message;
    if (has_files && !pass->is_files_only) {
        reader.batch = record_batch_take(state->model);
        const uint8_t *bad_opcode =
            line_program_run(&scratch->header, &scratch->rows, add_sequence, &reader);
        record_batch_return(reader.batch, !bad_opcode);
        where = bad_opcode ? bad_opcode : where;
        message = bad_opcode ? "a line program is malformed or truncated" : nullptr;
    }
    if (has_files && !add_files(&reader, scratch))
        message = STRING_LIMIT_MESSAGE;
    if (message) {
        struct error error = {};
        section_error_set(&error, file->object, dwarf_file_find_section(file, "line")->name,
                          raw->offset + (uint64_t)(where - raw->bytes), "%s", message);
        conversion_report_missing(state->conversion, MISSING_UNITS, &error);
    }
}

void line_pass_run(const struct line_pass *pass)
{
    struct conversion *conversion = pass->state->conversion;
    const struct dwarf_file *file = &pass->state->files[pass->file_kind];
    struct unit_pass tables = {.file = file->object,
                               .section = dwarf_file_find_section(file, "line"),
                               .unit_offsets = pass->table_offsets,
                               .jobs = conversion->jobs,
                               .visit = visit_table,
                               .free_scratch = free_scratch,
                               .scratch_size = sizeof(struct line_scratch),
                               .context = (void *)pass,
                               .background_task = pass->background_task};
    if (file->object)
        unit_pass_run(conversion, &tables);
}
