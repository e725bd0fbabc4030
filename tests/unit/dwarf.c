/* DWARF decoding, on bytes written out from the standard's encodings. */
#include "convert/dwarf/form.h"
#include "convert/dwarf/line_program.h"
#include "format/support/hints.h"

#include <criterion/criterion.h>
#include <stdio.h>

static const struct encoding DWARF5 = {.version = 5, .address_size = 8, .offset_size = 4};

#define BYTES(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})

/* Fails unless the value takes exactly `size` bytes, and one byte fewer is an error. */
static struct attribute_value read_whole_value(uint64_t form, const uint8_t *bytes, size_t size)
{
    struct attribute_value value = {.form = (uint16_t)form};
    unsigned layout = form_get_layout(form, DWARF5);
    struct cursor at = cursor_create(bytes, size - 1, false);
    value_read(&at, layout, DWARF5, &value);
    cr_assert(at.failed, "form %#lx", form);
    at = cursor_create(bytes, size, false);
    value_read(&at, layout, DWARF5, &value);
    cr_assert(!at.failed && cursor_get_remaining(&at) == 0, "form %#lx", form);
    return value;
}

Test(dwarf, a_form_reads_its_value_and_rejects_truncation)
{
    cr_assert_eq(read_whole_value(DW_FORM_data2, BYTES(0x34, 0x12)).number, 0x1234);
    cr_assert_eq(read_whole_value(DW_FORM_strx3, BYTES(1, 2, 3)).number, 0x030201);
    cr_assert_eq(read_whole_value(DW_FORM_udata, BYTES(0xb9, 0x64)).number, 12857);
    cr_assert_eq((int64_t)read_whole_value(DW_FORM_sdata, BYTES(0xff, 0x7e)).number, -129);
    cr_assert_eq(read_whole_value(DW_FORM_string, BYTES('a', 'b', 0)).number, 2);
    cr_assert_eq(read_whole_value(DW_FORM_block2, BYTES(1, 0, 7)).number, 1);
    cr_assert_eq(read_whole_value(DW_FORM_exprloc, BYTES(2, 7, 7)).number, 2);
    struct attribute_value value = read_whole_value(DW_FORM_indirect, BYTES(DW_FORM_data1, 9));
    cr_assert(value.form == DW_FORM_data1 && value.number == 9);
}

Test(dwarf, the_size_of_a_form_follows_the_encoding)
{
    const struct encoding dwarf2 = {.version = 2, .address_size = 8, .offset_size = 4};
    const struct encoding dwarf64 = {.version = 5, .address_size = 4, .offset_size = 8};
    cr_assert_eq(form_get_layout(DW_FORM_ref_addr, dwarf2), 8);
    cr_assert_eq(form_get_layout(DW_FORM_ref_addr, DWARF5), 4);
    cr_assert_eq(form_get_layout(DW_FORM_strp, dwarf64), 8);
    cr_assert_eq(form_get_layout(DW_FORM_addr, dwarf64), 4);
    cr_assert_eq(form_get_layout(DW_FORM_flag_present, DWARF5), 0);
    cr_assert_eq(form_get_layout(0x7777, DWARF5), LAYOUT_UNKNOWN);
}

/* Appends "ADDRESS:LINE.COLUMN " for each row, and "END;". */
static void print_sequence(void *context, const struct raw_sequence *sequence)
{
    for (size_t i = 0; i < sequence->count; i++)
        fprintf(context, "%lx:%u.%u ", sequence->rows[i].address, sequence->rows[i].line,
                sequence->rows[i].column);
    fprintf(context, "%lx;", sequence->end);
}

/* Runs a program under a DWARF 4 header with line_base -5, line_range 14 and opcode_base 13.
 * `expected` ends with "!" if the program is malformed. */
static void assert_rows(const char *expected, const uint8_t *program, size_t size)
{
    static const uint8_t header_bytes[] = {4,  0, 27, 0,   0,   0,   1, 1, 1, (uint8_t)-5, 14,
                                           13, 0, 1,  1,   1,   1,   0, 0, 0, 1,           0,
                                           0,  1, 0,  'a', '.', 'c', 0, 0, 0, 0,           0};
    byte_vector table = {};
    VECTOR_APPEND(&table, header_bytes, ARRAY_SIZE(header_bytes));
    VECTOR_APPEND(&table, program, size);
    struct raw_unit raw = {.bytes = table.items,
                           .offset_size = 4,
                           .body = cursor_create(table.items, table.count, false)};
    struct line_header header = {};
    cr_assert_null(line_header_read(&raw, 4, &header));
    char actual[256] = "";
    FILE *stream = fmemopen(actual, sizeof actual, "w");
    line_row_vector rows = {};
    if (line_program_run(&header, &rows, print_sequence, stream))
        fputc('!', stream);
    fclose(stream);
    cr_assert_str_eq(actual, expected);
    line_header_free(&header);
    VECTOR_FREE(&rows);
    VECTOR_FREE(&table);
}

#define SET_ADDRESS(high) 0, 5, DW_LNE_set_address, 0, high, 0, 0
#define END_SEQUENCE 0, 1, DW_LNE_end_sequence
#define SPECIAL(address_step, line_step) (13 + (14 * (address_step)) + (line_step) + 5)

Test(dwarf, special_and_standard_opcodes_advance_the_address_and_line)
{
    assert_rows("100:3.0 104:1.7 115:11.7 117;",
                BYTES(SET_ADDRESS(1), SPECIAL(0, 2), DW_LNS_set_column, 7, SPECIAL(4, -2),
                      DW_LNS_const_add_pc, DW_LNS_advance_line, 10, DW_LNS_copy,
                      DW_LNS_fixed_advance_pc, 2, 0, END_SEQUENCE));
}

Test(dwarf, each_sequence_starts_from_the_initial_registers)
{
    assert_rows("200:6.3 201;100:1.0 101;",
                BYTES(SET_ADDRESS(2), DW_LNS_set_column, 3, SPECIAL(0, 5), DW_LNS_advance_pc, 1,
                      END_SEQUENCE, SET_ADDRESS(1), DW_LNS_copy, DW_LNS_advance_pc, 1,
                      END_SEQUENCE));
}

Test(dwarf, the_last_row_at_an_address_wins)
{
    assert_rows("100:4.0 102;", BYTES(SET_ADDRESS(1), SPECIAL(0, 1), SPECIAL(0, 2),
                                      DW_LNS_advance_pc, 2, END_SEQUENCE));
}

Test(dwarf, an_unknown_extended_opcode_is_skipped_and_a_truncated_one_is_malformed)
{
    assert_rows("100:1.0 101;", BYTES(SET_ADDRESS(1), 0, 3, 0x80, 9, 9, DW_LNS_copy,
                                      DW_LNS_advance_pc, 1, END_SEQUENCE));
    assert_rows("!", BYTES(SET_ADDRESS(1), DW_LNS_copy, 0, 9, 0x80));
}
