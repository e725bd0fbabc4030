#include "convert/extract/dwarf/state.h"

#include "format/index/layout.h"

#include <stdarg.h>
#include <stdio.h>

uint32_t dwarf_state_get_table_id(struct dwarf_state *state, enum dwarf_file_kind kind,
                                  uint64_t offset)
{
    const uint64_t key[] = {kind, offset};
    uint32_t index = intern_table_add(&state->table_keys, key, sizeof key);
    if (index == state->tables.count) {
        VECTOR_PUSH(
            &state->tables,
            (struct line_table_use){.file_kind = kind, .offset = offset, .first_rank = UINT64_MAX});
        source_files_add_table(&state->model->source_files);
    }
    return index + 1;
}

void dwarf_state_report_table(struct dwarf_state *state, uint32_t table_id, const char *format, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const struct line_table_use *table = &state->tables.items[table_id - 1];
    struct error error = {};
    section_error_set(&error, state->files[table->file_kind].object, ".debug_line", table->offset,
                      "%s", message);
    conversion_report_missing(state->conversion, MISSING_UNITS, &error);
}

/* Each kind of file but a `.dwo` has two string sections. */
static unsigned get_string_section_id(enum dwarf_file_kind kind, bool is_line_str)
{
    static_assert(STRINGS_FIRST_ATTACHED + 2 * DWARF_FILE_DWO <= STRING_SECTION_COUNT);
    return STRINGS_FIRST_ATTACHED + 2 * kind + is_line_str;
}

void dwarf_state_attach_strings(struct dwarf_state *state, enum dwarf_file_kind kind,
                                bool is_missing)
{
    const struct dwarf_file *file = &state->files[kind];
    const struct object_file *object =
        file->object || is_missing ? file->object : state->model->binary;
    struct string_section *sections = state->model->strings.sections;
    sections[get_string_section_id(kind, false)] = (struct string_section){
        .file = object, .section = dwarf_file_find_section(file, "str"), .name = ".debug_str"};
    sections[get_string_section_id(kind, true)] =
        (struct string_section){.file = object,
                                .section = dwarf_file_find_section(file, "line_str"),
                                .name = ".debug_line_str"};
}

bool dwarf_state_store_string(struct dwarf_state *state, enum dwarf_file_kind kind,
                              struct dwarf_string string, string_ref *ref)
{
    if (string.location == STRING_ABSENT || string.location == STRING_INLINE)
        return string_store_add(&state->model->strings, string.text, ref);
    kind = string.location == STRING_IN_SUPPLEMENT ? DWARF_FILE_SUPPLEMENT : kind;
    *ref = string_ref_create(get_string_section_id(kind, string.location == STRING_IN_LINE_STR),
                             string.offset);
    return true;
}

string_ref dwarf_state_store_attribute(struct dwarf_state *state, const struct dwarf_unit *unit,
                                       const struct die *die, enum attribute_slot slot)
{
    string_ref ref = 0;
    if (die_has_attribute(die, slot) &&
        !dwarf_state_store_string(state, unit->file->kind, die_get_string(unit, die, slot), &ref))
        unit_fail(unit, die->start, STRING_LIMIT_MESSAGE);
    return ref;
}

struct section_opener {
    const struct dwarf_state *state;
    struct dwarf_file *file;
};

static void open_section(void *context, size_t index)
{
    const struct section_opener *opener = context;
    struct dwarf_file *file = opener->file;
    /* A partial conversion reads a unit of the main file again when a chain leads into it. */
    if (dwarf_file_open_section(file, (enum indexed_section)index,
                                opener->state->conversion->error) &&
        index == SECTION_ABBREV && (!opener->state->selection || file->kind != DWARF_FILE_MAIN))
        abbrev_find_shared_dies(file);
}

bool dwarf_state_open_sections(struct dwarf_state *state, struct dwarf_file *file, unsigned jobs)
{
    parallel_for(jobs, INDEXED_SECTION_COUNT, open_section, &(struct section_opener){state, file});
    return !conversion_has_failed(state->conversion);
}
