#include "tools/print/dwarf/line_table.h"

#include <dwarf.h>

enum { SPECIAL_LINE_BASE = -5, SPECIAL_LINE_RANGE = 14, SPECIAL_OPCODE_BASE = 13 };

void line_table_init(struct line_table_writer *table, struct export_target target,
                     const struct dwarf_strings *strings)
{
    *table = (struct line_table_writer){
        .target = target,
        .strings = strings,
        .file_indexes = ALLOCATE_ZEROED(uint32_t, strings->paths.count),
    };
}

void line_table_deinit(struct line_table_writer *table)
{
    VECTOR_FREE(&table->files);
    VECTOR_FREE(&table->program);
    memory_free(table->file_indexes);
}

uint32_t line_table_add_file(struct line_table_writer *table, uint32_t path_index)
{
    if (!table->file_indexes[path_index]) {
        VECTOR_PUSH(&table->files, path_index);
        table->file_indexes[path_index] = (uint32_t)table->files.count;
    }
    return table->file_indexes[path_index];
}

uint32_t line_table_add_path(struct line_table_writer *table, const char *path)
{
    if (path != table->last_path) {
        table->last_path = path;
        table->last_file =
            line_table_add_file(table, dwarf_strings_find_path(table->strings, path));
    }
    return table->last_file;
}

static void append_standard_opcode(byte_vector *out, uint8_t opcode, uint64_t operand)
{
    VECTOR_PUSH(out, opcode);
    bytes_append_uleb(out, operand);
}

static void append_extended_opcode(byte_vector *out, uint8_t opcode, size_t operand_size)
{
    const uint8_t bytes[] = {0, (uint8_t)(operand_size + 1), opcode};
    bytes_append(out, bytes, sizeof bytes);
}

static void begin_sequence(struct line_table_writer *table, uint64_t address)
{
    append_extended_opcode(&table->program, DW_LNE_set_address, table->target.address_size);
    target_append_address(table->target, &table->program, address);
    /* The first row must set its file: binutils 2.40 starts a DWARF 5 sequence at file 0, not 1. */
    table->registers = (struct line_registers){.address = address, .line = 1};
    table->in_sequence = true;
}

static void end_sequence(struct line_table_writer *table)
{
    if (!table->in_sequence)
        return;
    append_standard_opcode(&table->program, DW_LNS_advance_pc,
                           table->sequence_end - table->registers.address);
    append_extended_opcode(&table->program, DW_LNE_end_sequence, 0);
    table->in_sequence = false;
}

/* Appends a special opcode, after standard opcodes for the deltas that do not fit in it. */
static void append_special_opcode(byte_vector *out, uint64_t address_delta, int64_t line_delta)
{
    if (line_delta < SPECIAL_LINE_BASE || line_delta >= SPECIAL_LINE_BASE + SPECIAL_LINE_RANGE) {
        VECTOR_PUSH(out, DW_LNS_advance_line);
        bytes_append_sleb(out, line_delta);
        line_delta = 0;
    }
    uint64_t opcode = (uint64_t)(line_delta - SPECIAL_LINE_BASE) + SPECIAL_OPCODE_BASE;
    if (address_delta <= (UINT8_MAX - opcode) / SPECIAL_LINE_RANGE)
        opcode += address_delta * SPECIAL_LINE_RANGE;
    else
        append_standard_opcode(out, DW_LNS_advance_pc, address_delta);
    VECTOR_PUSH(out, (uint8_t)opcode);
}

static void append_row(struct line_table_writer *table, const struct function_row *row)
{
    byte_vector *out = &table->program;
    struct line_registers last = table->registers;
    uint32_t file = line_table_add_path(table, row->file);
    if (file != last.file)
        append_standard_opcode(out, DW_LNS_set_file, file);
    if (row->column != last.column)
        append_standard_opcode(out, DW_LNS_set_column, row->column);
    if (row->discriminator) {
        uint8_t operand[ULEB_SIZE_MAX];
        size_t size = (size_t)(store_uleb(operand, row->discriminator) - operand);
        append_extended_opcode(out, DW_LNE_set_discriminator, size);
        bytes_append(out, operand, size);
    }
    append_special_opcode(out, row->start - last.address, (int64_t)row->line - last.line);
    table->registers = (struct line_registers){row->start, file, row->line, row->column};
}

void line_table_add_rows(struct line_table_writer *table, const struct function_info *function)
{
    for (size_t i = 0; i < function->row_count; i++) {
        const struct function_row *row = &function->rows[i];
        if (!row->in_line_table)
            continue;
        if (row->start != table->sequence_end)
            end_sequence(table);
        if (!table->in_sequence)
            begin_sequence(table, row->start);
        append_row(table, row);
        table->sequence_end = i + 1 < function->row_count ? row[1].start : function->end;
    }
}

/* Readers put the unit's directory before every file name that is not absolute. So the unit can
 * have one only if all relative paths start with it. */
static uint32_t choose_directory(const struct line_table_writer *table)
{
    uint32_t directory = 0;
    VECTOR_FOR_EACH (path_index, &table->files)
        directory =
            directory ? directory : table->strings->paths.items[*path_index].directory_offset;
    VECTOR_FOR_EACH (path_index, &table->files) {
        const struct exported_path *path = &table->strings->paths.items[*path_index];
        if (!path->is_absolute && path->directory_offset != directory)
            return 0;
    }
    return directory;
}

static uint32_t get_file_name(const struct line_table_writer *table, uint32_t path_index,
                              uint32_t directory)
{
    const struct exported_path *path = &table->strings->paths.items[path_index];
    return directory && path->directory_offset == directory ? path->relative_offset : path->offset;
}

static void append_header_fields(const struct line_table_writer *table, uint32_t directory,
                                 byte_vector *out)
{
    static const uint8_t parameters[] = {
        1, /* minimum_instruction_length */
        1, /* maximum_operations_per_instruction */
        1, /* default_is_stmt */
        (uint8_t)SPECIAL_LINE_BASE,
        SPECIAL_LINE_RANGE,
        SPECIAL_OPCODE_BASE,
    };
    static const uint8_t standard_opcode_lengths[] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
    static const uint8_t directory_format[] = {1, DW_LNCT_path, DW_FORM_line_strp};
    static const uint8_t file_format[] = {2, DW_LNCT_path, DW_FORM_line_strp,
                                          DW_LNCT_directory_index, DW_FORM_udata};
    bytes_append(out, parameters, sizeof parameters);
    bytes_append(out, standard_opcode_lengths, sizeof standard_opcode_lengths);
    bytes_append(out, directory_format, sizeof directory_format);
    bytes_append_uleb(out, 1);
    target_append_offset(table->target, out, directory);

    /* File 0 is the unit's name, and nothing refers to it: some readers take index 0 for no file.
     */
    bytes_append(out, file_format, sizeof file_format);
    bytes_append_uleb(out, table->files.count + 1);
    for (size_t i = 0; i <= table->files.count; i++) {
        uint32_t name = i ? get_file_name(table, table->files.items[i - 1], directory)
                          : table->strings->unit_name_offset;
        target_append_offset(table->target, out, name);
        bytes_append_uleb(out, 0);
    }
}

uint32_t line_table_finish(struct line_table_writer *table, byte_vector *section)
{
    struct export_target target = table->target;
    end_sequence(table);
    uint32_t directory = choose_directory(table);

    size_t unit_start = target_begin_length(target, section);
    target_append_uint(target, section, EXPORT_DWARF_VERSION, 2);
    target_append_address_size(target, section);
    size_t header_start = target_begin_length(target, section);
    append_header_fields(table, directory, section);
    target_end_length(target, section, header_start);
    bytes_append(section, table->program.items, table->program.count);
    target_end_length(target, section, unit_start);

    VECTOR_FOR_EACH (path_index, &table->files)
        table->file_indexes[*path_index] = 0;
    table->files.count = table->program.count = 0;
    table->last_path = nullptr;
    return directory;
}
