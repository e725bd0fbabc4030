#include "tools/bench/generate/debug.h"

#include "format/support/vector.h"

#include <dwarf.h>
#include <err.h>
#include <inttypes.h>

enum { UNIT = 1, HELPER, FUNCTION, INLINED, STRUCTURE, MEMBER };
enum { SOURCE_FILE = 1, HEADER_FILE };
enum { MEMBERS = 12, FILLER_SIZE = 64 };

struct dwarf_generator {
    const struct shape *shape;
    byte_vector unit;
    u64_vector line_tables; /* each unit's offset in .debug_line */
    size_t offset_size;
    /* Every form has a fixed size, so these apply to each unit, and locate any helper's DIE. */
    uint64_t unit_size, helpers_start, helper_size;
};

/* ---- Encodings ---- */

static void put_uint(struct dwarf_generator *writer, uint64_t value, size_t size)
{
    memcpy(VECTOR_RESERVE(&writer->unit, sizeof value), &value, sizeof value);
    writer->unit.count += size;
}

static void put_offset(struct dwarf_generator *writer, uint64_t offset)
{
    if (writer->offset_size == 4 && offset > UINT32_MAX)
        errx(1, "an offset passes 4 GiB: add dwarf64=1");
    put_uint(writer, offset, writer->offset_size);
}

static void put_sleb(struct dwarf_generator *writer, int64_t value)
{
    for (; value < -64 || value > 63; value >>= 7)
        put_uint(writer, 0x80 | (value & 0x7f), 1);
    put_uint(writer, value & 0x7f, 1);
}

static void put_bytes(struct dwarf_generator *writer, const void *bytes, size_t size)
{
    VECTOR_APPEND(&writer->unit, bytes, size);
}

/* Leaves room for the length of what follows. Returns the argument for end_length. */
static size_t begin_length(struct dwarf_generator *writer)
{
    put_offset(writer, 0);
    return writer->unit.count;
}

static void end_length(struct dwarf_generator *writer, size_t start)
{
    uint64_t length = writer->unit.count - start;
    if (writer->offset_size == 4 && length >= 0xfffffff0)
        errx(1, "a unit passes 4 GiB: add dwarf64=1");
    memcpy(writer->unit.items + start - writer->offset_size, &length, writer->offset_size);
}

static size_t begin_unit(struct dwarf_generator *writer)
{
    writer->unit.count = 0;
    if (writer->shape->dwarf64)
        put_uint(writer, UINT32_MAX, 4);
    size_t start = begin_length(writer);
    put_uint(writer, 4, 2);
    return start;
}

/* ---- .debug_str: the functions' names, the filler, then the helpers' names ---- */

static uint64_t get_filler_count(const struct shape *shape)
{
    return shape->strings / FILLER_SIZE;
}

static uint64_t get_helper_name_offset(const struct shape *shape, uint64_t helper)
{
    return (get_function_count(shape) + helper) * NAME_SIZE + get_filler_count(shape) * FILLER_SIZE;
}

/* Writes `count` strings, each of `size` bytes. */
static void write_strings(struct elf_output *output, uint64_t count, size_t size,
                          void (*make)(uint64_t index, char *string))
{
    char batch[1 << 16];
    for (uint64_t index = 0; index < count;) {
        size_t used = 0;
        for (; index < count && used + size <= sizeof batch; used += size)
            make(index++, batch + used);
        section_write(output, batch, used);
    }
}

static void make_filler(uint64_t index, char *string)
{
    static const char text[FILLER_SIZE] =
        "________________is_a_name_that_nothing_in_this_program_has_used";
    memcpy(string, text, FILLER_SIZE);
    uint64_t drawn = hash_pair(index, 0);
    for (int i = 0; i < 12; i++, drawn >>= 4)
        string[i] = (char)('a' + drawn % 16);
}

void write_function_names(struct elf_output *output, const struct shape *shape)
{
    write_strings(output, get_function_count(shape), NAME_SIZE, format_function_name);
}

/* ---- .debug_line ---- */

static void put_line_header(struct dwarf_generator *writer, uint64_t unit)
{
    /* One byte an instruction, one operation each, statements by default, lines from -5 to 8, and
     * the twelve standard opcodes with their operand counts. No directories. */
    static const uint8_t fixed[] = {1, 1, 1, 0xfb, 14, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0};
    size_t start = begin_length(writer);
    put_bytes(writer, fixed, sizeof fixed);
    for (const char *suffix = "ch"; *suffix; suffix++) {
        char name[40];
        snprintf(name, sizeof name, "unit%" PRIu64 ".%c", unit, *suffix);
        put_bytes(writer, name, strlen(name) + 1);
        put_uint(writer, 0, 3);
    }
    put_uint(writer, 0, 1);
    end_length(writer, start);
}

static void put_operation(struct dwarf_generator *writer, uint8_t opcode, uint64_t small_operand)
{
    put_uint(writer, opcode | small_operand << 8, 2);
}

static uint8_t get_file_index(uint64_t depth)
{
    return depth ? HEADER_FILE : SOURCE_FILE;
}

static void put_sequence(struct dwarf_generator *writer, uint64_t function)
{
    const struct shape *shape = writer->shape;
    put_bytes(writer, (uint8_t[]){0, 9, DW_LNE_set_address}, 3);
    put_uint(writer, get_row_address(shape, function, 0), 8);
    int64_t line = 1;
    uint8_t file = SOURCE_FILE;
    for (uint64_t row = 0; row < shape->rows; row++) {
        struct generated_location location = get_row_location(shape, function, row);
        if (file != get_file_index(get_row_depth(shape, row))) {
            file = get_file_index(get_row_depth(shape, row));
            put_operation(writer, DW_LNS_set_file, file);
        }
        put_operation(writer, DW_LNS_set_column, location.column);
        put_uint(writer, DW_LNS_advance_line, 1);
        put_sleb(writer, location.line - line);
        line = location.line;
        put_uint(writer, DW_LNS_copy, 1);
        put_operation(writer, DW_LNS_advance_pc, ROW_SIZE);
    }
    put_bytes(writer, (uint8_t[]){0, 1, DW_LNE_end_sequence}, 3);
}

static void write_line_tables(struct elf_output *output, struct dwarf_generator *writer)
{
    const struct shape *shape = writer->shape;
    uint64_t offset = 0;
    for (uint64_t unit = 0; unit < shape->units; unit++) {
        size_t start = begin_unit(writer);
        put_line_header(writer, unit);
        for (uint64_t i = 0; i < shape->functions; i++)
            put_sequence(writer, unit * shape->functions + i);
        end_length(writer, start);
        section_write(output, writer->unit.items, writer->unit.count);
        VECTOR_PUSH(&writer->line_tables, offset);
        offset += writer->unit.count;
    }
}

/* ---- .debug_abbrev and .debug_info ---- */

static void write_abbreviations(struct elf_output *output, const struct shape *shape)
{
    /* clang-format off */
    const uint8_t table[] = {
        UNIT, DW_TAG_compile_unit, DW_CHILDREN_yes,
            DW_AT_comp_dir, DW_FORM_string, DW_AT_language, DW_FORM_data1,
            DW_AT_stmt_list, DW_FORM_sec_offset,
            DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data8, 0, 0,
        HELPER, DW_TAG_subprogram, DW_CHILDREN_no,
            DW_AT_name, DW_FORM_strp, DW_AT_decl_file, DW_FORM_data1,
            DW_AT_decl_line, DW_FORM_data4, DW_AT_inline, DW_FORM_data1, 0, 0,
        FUNCTION, DW_TAG_subprogram, DW_CHILDREN_yes,
            DW_AT_name, DW_FORM_strp, DW_AT_decl_file, DW_FORM_data1,
            DW_AT_decl_line, DW_FORM_data4,
            DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data8, 0, 0,
        INLINED, DW_TAG_inlined_subroutine, DW_CHILDREN_yes,
            DW_AT_abstract_origin, shape->cross ? DW_FORM_ref_addr : DW_FORM_ref4,
            DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data8,
            DW_AT_call_file, DW_FORM_data1, DW_AT_call_line, DW_FORM_data4,
            DW_AT_call_column, DW_FORM_data1, 0, 0,
        STRUCTURE, DW_TAG_structure_type, DW_CHILDREN_yes,
            DW_AT_name, DW_FORM_strp, DW_AT_byte_size, DW_FORM_data1, 0, 0,
        MEMBER, DW_TAG_member, DW_CHILDREN_no,
            DW_AT_name, DW_FORM_strp, DW_AT_type, DW_FORM_ref4,
            DW_AT_data_member_location, DW_FORM_udata, 0, 0,
        0,
    };
    /* clang-format on */
    section_write(output, table, sizeof table);
}

static void put_extent(struct dwarf_generator *writer, uint64_t function, uint64_t first_row,
                       uint64_t rows)
{
    put_uint(writer, get_row_address(writer->shape, function, first_row), 8);
    put_uint(writer, rows * ROW_SIZE, 8);
}

static void put_helpers(struct dwarf_generator *writer, uint64_t unit)
{
    writer->helpers_start = writer->unit.count;
    for (uint64_t helper = unit * HELPERS; helper < (unit + 1) * HELPERS; helper++) {
        put_uint(writer, HELPER, 1);
        put_offset(writer, get_helper_name_offset(writer->shape, helper));
        put_uint(writer, HEADER_FILE, 1);
        put_uint(writer, get_helper_line(helper), 4);
        put_uint(writer, DW_INL_declared_inlined, 1);
    }
    writer->helper_size = (writer->unit.count - writer->helpers_start) / HELPERS;
}

static void put_types(struct dwarf_generator *writer, uint64_t unit)
{
    uint64_t name = get_helper_name_offset(writer->shape, unit * HELPERS);
    uint64_t first = writer->unit.count;
    while (writer->unit.count - first < writer->shape->types) {
        uint64_t drawn = hash_pair(unit, writer->unit.count);
        put_uint(writer, STRUCTURE, 1);
        put_offset(writer, name);
        put_uint(writer, MEMBERS * 8, 1);
        for (uint64_t member = 0; member < MEMBERS; member++, drawn /= HELPERS) {
            put_uint(writer, MEMBER, 1);
            put_offset(writer, name + drawn % HELPERS * NAME_SIZE);
            put_uint(writer, first, 4);
            put_uint(writer, member * 8, 1);
        }
        put_uint(writer, 0, 1);
    }
}

static void put_inlined(struct dwarf_generator *writer, uint64_t function, uint64_t depth)
{
    const struct shape *shape = writer->shape;
    uint64_t helper = get_inlined_helper(shape, function, depth);
    uint64_t origin = writer->helpers_start + helper % HELPERS * writer->helper_size;
    struct generated_location call = get_call_location(shape, function, depth);
    put_uint(writer, INLINED, 1);
    if (shape->cross)
        put_offset(writer, helper / HELPERS * writer->unit_size + origin);
    else
        put_uint(writer, origin, 4);
    put_extent(writer, function, depth, shape->rows - 1 - depth);
    put_uint(writer, get_file_index(depth - 1), 1);
    put_uint(writer, call.line, 4);
    put_uint(writer, call.column, 1);
}

static void put_function(struct dwarf_generator *writer, uint64_t function)
{
    const struct shape *shape = writer->shape;
    put_uint(writer, FUNCTION, 1);
    put_offset(writer, function * NAME_SIZE);
    put_uint(writer, SOURCE_FILE, 1);
    put_uint(writer, get_function_line(shape, function), 4);
    put_extent(writer, function, 0, shape->rows);
    for (uint64_t depth = 1; depth <= shape->depth; depth++)
        put_inlined(writer, function, depth);
    for (uint64_t depth = 0; depth <= shape->depth; depth++)
        put_uint(writer, 0, 1);
}

static void make_unit(struct dwarf_generator *writer, uint64_t unit)
{
    const struct shape *shape = writer->shape;
    size_t start = begin_unit(writer);
    put_offset(writer, 0);
    put_uint(writer, 8, 1);
    put_uint(writer, UNIT, 1);
    put_bytes(writer, "/generated", sizeof "/generated");
    put_uint(writer, DW_LANG_C99, 1);
    put_offset(writer, writer->line_tables.items[unit]);
    put_extent(writer, unit * shape->functions, 0, shape->functions * shape->rows);
    put_helpers(writer, unit);
    put_types(writer, unit);
    for (uint64_t i = 0; i < shape->functions; i++)
        put_function(writer, unit * shape->functions + i);
    put_uint(writer, 0, 1);
    end_length(writer, start);
}

static void write_units(struct elf_output *output, struct dwarf_generator *writer)
{
    make_unit(writer, 0);
    writer->unit_size = writer->unit.count;
    for (uint64_t unit = 0; unit < writer->shape->units; unit++) {
        make_unit(writer, unit);
        section_write(output, writer->unit.items, writer->unit.count);
    }
}

void write_debug_sections(struct elf_output *output, const struct shape *shape,
                          uint32_t compression)
{
    const Elf64_Shdr header = {.sh_type = SHT_PROGBITS, .sh_addralign = 1};
    struct dwarf_generator writer = {.shape = shape, .offset_size = shape->dwarf64 ? 8 : 4};

    section_begin(output, ".debug_abbrev", header, compression);
    write_abbreviations(output, shape);
    section_end(output);

    section_begin(output, ".debug_line", header, compression);
    write_line_tables(output, &writer);
    section_end(output);

    section_begin(output, ".debug_info", header, compression);
    write_units(output, &writer);
    section_end(output);

    section_begin(output, ".debug_str", header, compression);
    write_function_names(output, shape);
    write_strings(output, get_filler_count(shape), FILLER_SIZE, make_filler);
    write_strings(output, shape->units * HELPERS, NAME_SIZE, format_helper_name);
    section_end(output);

    VECTOR_FREE(&writer.unit);
    VECTOR_FREE(&writer.line_tables);
}
