#include "convert/extract/go/function.h"

#include <inttypes.h>

enum { PCDATA_INLINE_INDEX = 2, FUNCDATA_INLINE_TREE = 3 };
enum { FUNC_SIZE_MAX = 44, READ_SIZE = 2 << 10 };

/* The fields of `_func` that matter here. */
struct go_func {
    uint64_t offset;                       /* in runtime.functab */
    uint32_t pcsp, pcfile, pcln, pcinline; /* offsets in runtime.pctab, or 0 */
    uint32_t cu_offset;
    uint32_t inline_tree; /* an offset from `gofunc`, or UINT32_MAX */
};

/* A value, from an address up to that of the next run. */
struct value_run {
    uint64_t address;
    uint32_t value;
};

struct pc_value_table {
    VECTOR(struct value_run) runs; /* none is empty */
    uint64_t end;
    struct window window;
};

struct go_scratch {
    struct pc_value_table files, lines, inline_indexes;
    struct window entry_window, func_window, cutab_window, funcdata_window;
};

struct go_decoder {
    const struct go_tables *go;
    struct go_scratch *scratch;
    struct error *error;
    struct table_function *function;
    struct go_func func;
};

static void free_pc_value_table(struct pc_value_table *table)
{
    VECTOR_FREE(&table->runs);
    VECTOR_FREE(&table->window.bytes);
}

static void free_scratch(void *memory)
{
    struct go_scratch *scratch = memory;
    free_pc_value_table(&scratch->files);
    free_pc_value_table(&scratch->lines);
    free_pc_value_table(&scratch->inline_indexes);
    VECTOR_FREE(&scratch->entry_window.bytes);
    VECTOR_FREE(&scratch->func_window.bytes);
    VECTOR_FREE(&scratch->cutab_window.bytes);
    VECTOR_FREE(&scratch->funcdata_window.bytes);
}

static bool report_malformed(const struct go_decoder *decoder, const struct section_data *table,
                             uint64_t offset, const char *message)
{
    return section_error_set(decoder->error, decoder->go->file, table->section->name, offset,
                             "%s, for the function at %#" PRIx64, message,
                             decoder->function->start);
}

static bool read_u32(const struct section_data *table, struct window *window, uint64_t offset,
                     uint32_t *value)
{
    struct cursor at = section_data_peek(table, window, offset, 4);
    *value = (uint32_t)cursor_read_uint(&at, 4);
    return !at.failed;
}

/* Sets the function's start, and its end to the start of the next one. */
static bool read_functab_entry(struct go_decoder *decoder, uint64_t index)
{
    const struct go_module *module = &decoder->go->module;
    const struct section_data *functab = &decoder->go->tables[GO_FUNCTAB];
    struct cursor at = section_data_peek(functab, &decoder->scratch->entry_window, 8 * index, 12);
    uint64_t entry_offset = cursor_read_uint(&at, 4);
    decoder->func.offset = cursor_read_uint(&at, 4);
    uint64_t next_entry_offset = cursor_read_uint(&at, 4);
    const struct go_text_section *text =
        &module->text_sections.items[VECTOR_UPPER_BOUND(&module->text_sections, entry_offset) - 1];
    decoder->function->start = text->address + (entry_offset - text->offset);
    decoder->function->end = decoder->function->start + (next_entry_offset - entry_offset);
    return (next_entry_offset >= entry_offset &&
            decoder->function->end >= decoder->function->start) ||
           report_malformed(decoder, functab, 8 * index, "the entries are not in address order");
}

static bool read_func(struct go_decoder *decoder)
{
    const struct section_data *functab = &decoder->go->tables[GO_FUNCTAB];
    struct window *window = &decoder->scratch->func_window;
    struct go_func *func = &decoder->func;
    struct cursor at = section_data_peek(functab, window, func->offset, FUNC_SIZE_MAX);
    const uint8_t *start = at.at;
    cursor_skip(&at, 4); /* entryOff */
    decoder->function->name_offset = cursor_read_uint(&at, 4);
    cursor_skip(&at, 8); /* args, deferreturn */
    func->pcsp = (uint32_t)cursor_read_uint(&at, 4);
    func->pcfile = (uint32_t)cursor_read_uint(&at, 4);
    func->pcln = (uint32_t)cursor_read_uint(&at, 4);
    uint64_t pcdata_count = cursor_read_uint(&at, 4);
    func->cu_offset = (uint32_t)cursor_read_uint(&at, 4);
    if (decoder->go->module.has_start_lines)
        decoder->function->line = (uint32_t)cursor_read_uint(&at, 4);
    cursor_skip(&at, 3); /* funcID, flag, padding */
    unsigned funcdata_count = cursor_read_u8(&at);
    uint64_t pcdata_offset = func->offset + (uint64_t)(at.at - start);
    func->inline_tree = UINT32_MAX;
    return (!at.failed &&
            (pcdata_count <= PCDATA_INLINE_INDEX || funcdata_count <= FUNCDATA_INLINE_TREE ||
             (read_u32(functab, window, pcdata_offset + (UINT64_C(4) * PCDATA_INLINE_INDEX),
                       &func->pcinline) &&
              read_u32(functab, window, pcdata_offset + (4 * (pcdata_count + FUNCDATA_INLINE_TREE)),
                       &func->inline_tree)))) ||
           report_malformed(decoder, functab, func->offset, "a _func record is truncated");
}

/* Each step is a zigzag delta of the value, which starts at -1, and a count of instructions. */
static bool read_pc_value_table(struct go_decoder *decoder, uint32_t table_offset,
                                struct pc_value_table *table)
{
    const struct section_data *pctab = &decoder->go->tables[GO_PCTAB];
    struct table_function *function = decoder->function;
    table->runs.count = 0;
    table->end = function->start;
    table->window.read_size = READ_SIZE;
    uint32_t value = UINT32_MAX;
    for (uint64_t offset = table_offset; table_offset;) {
        struct cursor at =
            section_data_peek(pctab, &table->window, offset, (size_t)2 * ULEB_SIZE_MAX);
        const uint8_t *start = at.at;
        uint64_t delta = cursor_read_uleb(&at);
        if (!delta && offset != table_offset && !at.failed)
            break;
        uint64_t size = (uint32_t)cursor_read_uleb(&at);
        if (at.failed)
            return report_malformed(decoder, pctab, offset, "a pc-value table is truncated");
        offset += (uint64_t)(at.at - start);
        function->decoded_size += (uint64_t)(at.at - start);
        value += zigzag_decode(delta);
        size = MIN(size * decoder->go->module.instruction_size, function->end - table->end);
        if (size)
            VECTOR_PUSH(&table->runs, (struct value_run){table->end, value});
        table->end += size;
    }
    return true;
}

/* -1 where the table has none. */
static uint32_t find_value(const struct pc_value_table *table, uint64_t address)
{
    size_t count = address < table->end ? VECTOR_UPPER_BOUND(&table->runs, address) : 0;
    return count ? table->runs.items[count - 1].value : UINT32_MAX;
}

/* Turns the file numbers of the function's compilation unit into file indexes. */
static bool resolve_files(const struct go_decoder *decoder)
{
    const struct go_tables *go = decoder->go;
    VECTOR_FOR_EACH (run, &decoder->scratch->files.runs) {
        uint64_t offset = 4 * ((uint64_t)decoder->func.cu_offset + run->value);
        uint32_t path_offset = UINT32_MAX;
        if (run->value != UINT32_MAX &&
            !read_u32(&go->tables[GO_CUTAB], &decoder->scratch->cutab_window, offset, &path_offset))
            return report_malformed(decoder, &go->tables[GO_CUTAB], offset,
                                    "a file number is past the end of the table");
        run->value = path_offset == UINT32_MAX
                         ? 0
                         : (uint32_t)VECTOR_UPPER_BOUND(&go->path_offsets, path_offset);
        if (path_offset != UINT32_MAX &&
            (!run->value || go->path_offsets.items[run->value - 1] != path_offset))
            return report_malformed(decoder, &go->tables[GO_CUTAB], offset,
                                    "an entry is not the offset of a path in runtime.filetab");
    }
    return true;
}

/* Merges the runs of files and of lines. */
static void add_rows(const struct go_decoder *decoder)
{
    const struct pc_value_table *files = &decoder->scratch->files;
    const struct pc_value_table *lines = &decoder->scratch->lines;
    struct line_row row = {};
    for (size_t file_index = 0, line_index = 0;;) {
        uint64_t file_address =
            file_index < files->runs.count ? files->runs.items[file_index].address : UINT64_MAX;
        uint64_t line_address =
            line_index < lines->runs.count ? lines->runs.items[line_index].address : UINT64_MAX;
        row.address = MIN(file_address, line_address);
        if (row.address >= lines->end)
            return;
        if (row.address == file_address)
            row.file = files->runs.items[file_index++].value;
        if (row.address == line_address) {
            uint32_t line = lines->runs.items[line_index++].value;
            row.line = line > INT32_MAX ? 0 : line;
        }
        table_function_add_row(decoder->function, row);
    }
}

static struct line_row find_row(const struct table_function *function, uint64_t address)
{
    size_t count = VECTOR_UPPER_BOUND(&function->rows, address);
    return count ? function->rows.items[count - 1] : (struct line_row){};
}

/* A call's `parentPc` is an instruction of its caller whose source position is the call site. */
static bool read_inlined_call(const struct go_decoder *decoder)
{
    enum { SIZE_1_18 = 20, SIZE_1_20 = 16 };
    struct table_function *function = decoder->function;
    const struct section_data *funcdata = &decoder->go->funcdata;
    bool has_start_lines = decoder->go->module.has_start_lines;
    size_t size = has_start_lines ? SIZE_1_20 : SIZE_1_18;
    uint64_t offset = decoder->func.inline_tree + (function->calls.count * size);
    struct cursor at =
        section_data_peek(funcdata, &decoder->scratch->funcdata_window, offset, size);
    cursor_skip(&at, has_start_lines ? 4 : 12);
    uint64_t name_offset = cursor_read_uint(&at, 4);
    uint64_t parent_address = function->start + cursor_read_uint(&at, 4);
    uint32_t start_line = has_start_lines ? (uint32_t)cursor_read_uint(&at, 4) : 0;
    uint32_t parent = find_value(&decoder->scratch->inline_indexes, parent_address) + 1;
    function->decoded_size += size;
    if (at.failed)
        return report_malformed(decoder, funcdata, offset, "an inline tree is truncated");
    if (parent_address >= function->end || parent > function->calls.count)
        return report_malformed(decoder, funcdata, offset,
                                "an inlined call's parentPc is not in an earlier call");
    struct line_row site = find_row(function, parent_address);
    VECTOR_PUSH(&function->calls,
                (struct extracted_call){.parent = parent, .file = site.file, .line = site.line});
    VECTOR_PUSH(
        &function->callees,
        (struct unit_declaration){.name = string_ref_create(STRINGS_OF_TABLE_NAMES, name_offset),
                                  .line = start_line});
    return true;
}

/* The tree has no size: the greatest index in the pc-value table gives it. A callee is declared in
 * the file of its first instruction. */
static bool read_inline_tree(const struct go_decoder *decoder)
{
    struct table_function *function = decoder->function;
    const struct pc_value_table *indexes = &decoder->scratch->inline_indexes;
    VECTOR_FOR_EACH (run, &indexes->runs) {
        if (run->value > INT32_MAX)
            continue;
        while (function->calls.count <= run->value)
            if (!read_inlined_call(decoder))
                return false;
        uint64_t end = run == &VECTOR_LAST(&indexes->runs) ? indexes->end : run[1].address;
        VECTOR_PUSH(&function->call_ranges,
                    (struct ranked_interval){run->address, end, run->value + 1, run->value + 1});
        struct unit_declaration *callee = &function->callees.items[run->value];
        if (!callee->file)
            callee->file = find_row(function, run->address).file;
    }
    return true;
}

static bool decode_function(const void *context, void *memory, uint64_t index, struct error *error,
                            struct table_function *function)
{
    struct go_scratch *scratch = memory;
    struct go_decoder decoder = {context, scratch, error, function, {}};
    const struct go_func *func = &decoder.func;
    if (!read_functab_entry(&decoder, index) || !read_func(&decoder) ||
        !read_pc_value_table(&decoder, func->pcln ? func->pcln : func->pcsp, &scratch->lines))
        return false;
    /* The tables end before the padding. C functions that Go's linker placed have none. */
    if (scratch->lines.runs.count)
        function->end = scratch->lines.end;
    if (!func->pcln)
        return true;
    if (!read_pc_value_table(&decoder, func->pcfile, &scratch->files) || !resolve_files(&decoder))
        return false;
    add_rows(&decoder);
    function->file = find_row(function, function->start).file;
    return func->inline_tree == UINT32_MAX ||
           (read_pc_value_table(&decoder, func->pcinline, &scratch->inline_indexes) &&
            read_inline_tree(&decoder));
}

void go_set_function_decoder(struct function_array *table)
{
    table->decode_function = decode_function;
    table->free_scratch = free_scratch;
    table->scratch_size = sizeof(struct go_scratch);
}
