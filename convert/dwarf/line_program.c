#include "convert/dwarf/line_program.h"

#include "convert/dwarf/attributes.h"

struct line_machine {
    struct line_header *header;
    line_row_vector *rows;
    struct raw_sequence sequence;
    uint64_t op_index;
    bool is_discarded; /* the address was last set to a tombstone */
    sequence_visitor *visit;
    void *context;
};

static constexpr struct line_row FIRST_ROW = {.file = 1, .line = 1};

static void end_sequence(struct line_machine *machine, uint64_t end, const uint8_t *opcode)
{
    line_row_vector *rows = machine->rows;
    while (rows->count && VECTOR_LAST(rows).address >= end)
        rows->count--;
    machine->sequence.rows = rows->items;
    machine->sequence.count = rows->count;
    machine->sequence.end = end;
    machine->sequence.last_opcode = opcode;
    if (rows->count)
        machine->visit(machine->context, &machine->sequence);
    rows->count = 0;
}

/* The last row at an address wins. If it has line 0, the last with a line is kept behind it, for
 * the nearest line. */
ALWAYS_INLINE void add_row(struct line_machine *machine, const struct line_row *row,
                           const uint8_t *opcode)
{
    line_row_vector *rows = machine->rows;
    if (UNLIKELY(machine->is_discarded))
        return;
    /* Addresses should only rise. Where they fall, what came before has no known end. */
    if (UNLIKELY(rows->count && row->address < VECTOR_LAST(rows).address)) {
        end_sequence(machine, VECTOR_LAST(rows).address, opcode);
        machine->sequence.origin = row->address;
    }
    if (UNLIKELY(!rows->count)) {
        machine->sequence.first_line = row->line;
    } else if (LIKELY(row->line && VECTOR_LAST(rows).line)) {
        rows->count -= VECTOR_LAST(rows).address == row->address;
    } else {
        while (rows->count && VECTOR_LAST(rows).address == row->address &&
               (row->line || !VECTOR_LAST(rows).line))
            rows->count--;
    }
    VECTOR_PUSH(rows, (struct line_row){row->address, row->file, row->line, row->column,
                                        row->discriminator});
}

/* DWARF 5, 6.2.5.1. A row names the instruction that holds its operation. */
ALWAYS_INLINE uint64_t advance_operations(struct line_machine *machine, uint64_t count)
{
    const struct line_header *header = machine->header;
    if (UNLIKELY(header->operations_per_instruction > 1)) {
        count += machine->op_index;
        machine->op_index = count % header->operations_per_instruction;
        count /= header->operations_per_instruction;
    }
    return count * header->minimum_instruction_length;
}

static bool define_file(struct line_header *header, struct cursor operands)
{
    if (header->encoding.version < 5)
        line_header_read_legacy_file(header, &operands);
    return !operands.failed;
}

/* False if it is malformed. */
ALWAYS_INLINE bool run_extended_opcode(struct line_machine *machine, struct line_row *row,
                                       struct cursor operands, const uint8_t *opcode)
{
    size_t size = cursor_get_remaining(&operands) - 1;
    switch (cursor_get_remaining(&operands) ? cursor_read_u8(&operands) : 0) {
    case DW_LNE_end_sequence:
        if (machine->is_discarded && machine->rows->count)
            row->address = VECTOR_LAST(machine->rows).address;
        end_sequence(machine, row->address, opcode);
        machine->sequence.origin = machine->op_index = 0;
        machine->is_discarded = false;
        *row = FIRST_ROW;
        break;
    case DW_LNE_set_address:
        if (size == 0 || size > 8)
            return false;
        row->address = cursor_read_uint(&operands, size);
        machine->op_index = 0;
        machine->is_discarded = address_is_high_tombstone(row->address, size);
        if (!machine->rows->count)
            machine->sequence.origin = row->address;
        break;
    case DW_LNE_define_file:
        return define_file(machine->header, operands);
    case DW_LNE_set_discriminator:
        row->discriminator = (uint32_t)cursor_read_uleb(&operands);
        break;
    default:
        break;
    }
    return !operands.failed;
}

/* What each special opcode adds. A division for each would be a fifth of the time. */
struct opcode_advance {
    uint32_t operations;
    uint32_t line;
};

static void tabulate_special_opcodes(const struct line_header *header,
                                     struct opcode_advance advances[256])
{
    unsigned step = 0;
    unsigned line = 0;
    for (unsigned opcode = header->opcode_base; opcode < 256; opcode++) {
        advances[opcode] = (struct opcode_advance){step, (uint32_t)(header->line_base + (int)line)};
        if (++line == header->line_range) {
            line = 0;
            step++;
        }
    }
}

const uint8_t *line_program_run(struct line_header *header, line_row_vector *rows,
                                sequence_visitor *visit, void *context)
{
    struct line_machine machine = {
        .header = header, .rows = rows, .visit = visit, .context = context};
    struct opcode_advance advances[256] = {};
    tabulate_special_opcodes(header, advances);
    const unsigned opcode_base = header->opcode_base;
    struct line_row row = FIRST_ROW;
    rows->count = 0;
    for (struct cursor at = header->program; cursor_get_remaining(&at);) {
        const uint8_t *start = at.at;
        unsigned opcode = cursor_read_u8(&at);
        /* gcc sets a column before nearly every row. Tests predict better than one jump does. */
        if (opcode == DW_LNS_set_column && opcode < opcode_base && cursor_get_remaining(&at) > 1 &&
            *at.at < 0x80) {
            row.column = *at.at++;
            opcode = *(start = at.at++);
        }
        if (opcode == DW_LNS_negate_stmt && opcode < opcode_base && cursor_get_remaining(&at))
            opcode = *(start = at.at++);
        if (opcode >= opcode_base || opcode == DW_LNS_copy) {
            row.address += advance_operations(&machine, advances[opcode].operations);
            row.line += advances[opcode].line;
            /* An address means the first operation of its instruction. */
            if (LIKELY(!machine.op_index) || !rows->count ||
                VECTOR_LAST(rows).address != row.address)
                add_row(&machine, &row, start);
            row.discriminator = 0;
            continue;
        }
        switch (opcode) {
        case 0:
            if (!run_extended_opcode(&machine, &row, cursor_take(&at, cursor_read_uleb(&at)),
                                     start))
                return start;
            break;
        case DW_LNS_advance_pc:
            row.address += advance_operations(&machine, cursor_read_uleb(&at));
            break;
        case DW_LNS_advance_line:
            row.line += (uint32_t)cursor_read_sleb(&at);
            break;
        case DW_LNS_set_file:
            row.file = (uint32_t)cursor_read_uleb(&at);
            break;
        case DW_LNS_set_column:
            row.column = (uint32_t)cursor_read_uleb(&at);
            break;
        case DW_LNS_negate_stmt:
            break;
        case DW_LNS_const_add_pc:
            row.address += advance_operations(&machine, advances[255].operations);
            break;
        case DW_LNS_fixed_advance_pc:
            row.address += cursor_read_uint(&at, 2);
            machine.op_index = 0;
            break;
        default:
            for (unsigned i = 0; i < header->operand_counts[opcode - 1]; i++)
                cursor_read_uleb(&at);
            break;
        }
        if (UNLIKELY(at.failed))
            return start;
    }
    return rows->count ? header->program.end : nullptr;
}
