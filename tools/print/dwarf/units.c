#include "tools/print/dwarf/units.h"

#include "tools/print/dwarf/die.h"
#include "tools/print/dwarf/line_table.h"

#include <dwarf.h>

enum {
    UNIT_SIZE_TARGET = 128 << 10, /* of its DIEs and its line program */
    UNIT_GAP_MAX = 4 << 10,       /* between its functions, because it has one address range */
};

struct unit_writer {
    struct elf_writer *elf;
    struct export_target target;
    struct dwarf_strings strings;
    struct abbrev_writer abbrevs;
    byte_vector debug_line, debug_rnglists, debug_aranges;

    /* The current unit. */
    struct line_table_writer lines;
    byte_vector head;          /* its header and its own DIE */
    byte_vector abstract_dies; /* these follow the head, so their offsets are known at once */
    byte_vector concrete_dies;
    struct intern_table inlined_functions; /* function indexes */
    u32_vector abstract_offsets;           /* for each of those */
    bool is_open, has_linkage_names;
    uint64_t low_pc, high_pc; /* equal in a unit of variables */
    uint32_t directory;       /* of its first path that has a build directory */
    size_t rnglists_start;    /* for target_end_length, or 0 before its first range list */
};

/* ---- Units ---- */

/* In a unit with DIEs, its size is the same before and after they are known. */
static void encode_unit_head(struct unit_writer *writer, uint32_t directory,
                             size_t line_table_offset, bool has_children)
{
    struct export_target target = writer->target;
    byte_vector *out = &writer->head;
    out->count = 0;
    target_append_offset(target, out, 0);
    target_append_uint(target, out, EXPORT_DWARF_VERSION, 2);
    VECTOR_PUSH(out, DW_UT_compile);
    VECTOR_PUSH(out, target.address_size);
    target_append_offset(target, out, 0);

    struct exported_die die;
    die_init(&die, DW_TAG_compile_unit, has_children);
    die_set_value(&die, ATTRIBUTE_UNIT_NAME, writer->strings.unit_name_offset);
    die_set_value(&die, ATTRIBUTE_COMP_DIR, directory);
    /* gdb demangles no linkage name in a C unit. */
    die_set_value(&die, ATTRIBUTE_LANGUAGE,
                  writer->has_linkage_names ? DW_LANG_C_plus_plus : DW_LANG_C99);
    die_set_value(&die, ATTRIBUTE_STMT_LIST, line_table_offset);
    if (writer->low_pc != writer->high_pc) {
        die_set_value(&die, ATTRIBUTE_LOW_PC, writer->low_pc);
        die_set_value(&die, ATTRIBUTE_UNIT_HIGH_PC, writer->high_pc);
    }
    die_append(&die, target, &writer->abbrevs, out);
}

static void append_arange_set(struct unit_writer *writer, uint64_t unit_offset)
{
    enum { ARANGES_VERSION = 2, PADDING_SIZE = 4 };
    struct export_target target = writer->target;
    byte_vector *out = &writer->debug_aranges;
    size_t start = target_begin_length(target, out);
    target_append_uint(target, out, ARANGES_VERSION, 2);
    target_append_offset(target, out, unit_offset);
    target_append_address_size(target, out);
    target_append_uint(target, out, 0, PADDING_SIZE);
    if (writer->low_pc != writer->high_pc) {
        target_append_address(target, out, writer->low_pc);
        target_append_address(target, out, writer->high_pc - writer->low_pc);
    }
    target_append_address(target, out, 0);
    target_append_address(target, out, 0);
    target_end_length(target, out, start);
}

static void close_unit(struct unit_writer *writer)
{
    if (!writer->is_open)
        return;
    append_arange_set(writer, VECTOR_LAST(&writer->elf->sections).sh_size);
    if (writer->rnglists_start)
        target_end_length(writer->target, &writer->debug_rnglists, writer->rnglists_start);
    size_t line_table_offset = writer->debug_line.count;
    encode_unit_head(writer, line_table_finish(&writer->lines, &writer->debug_line),
                     line_table_offset, writer->concrete_dies.count != 0);
    if (writer->concrete_dies.count)
        VECTOR_PUSH(&writer->concrete_dies, 0);
    size_t size = writer->head.count + writer->abstract_dies.count + writer->concrete_dies.count;
    store_uint(writer->head.items, size - DWARF32_OFFSET_SIZE, DWARF32_OFFSET_SIZE,
               writer->target.big_endian);

    byte_vector *parts[] = {&writer->head, &writer->abstract_dies, &writer->concrete_dies};
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        elf_append_bytes(writer->elf, parts[i]->items, parts[i]->count);
        parts[i]->count = 0;
    }
    intern_table_clear(&writer->inlined_functions);
    writer->abstract_offsets.count = writer->rnglists_start = writer->directory = 0;
    writer->is_open = writer->has_linkage_names = false;
}

/* Makes the current unit one that may hold the code [start, end) and files of `directory`. For a
 * variable, `start` and `end` are 0. */
static void select_unit(struct unit_writer *writer, uint64_t start, uint64_t end,
                        uint32_t directory)
{
    size_t size =
        writer->abstract_dies.count + writer->concrete_dies.count + writer->lines.program.count;
    if (size >= UNIT_SIZE_TARGET || start - writer->high_pc > UNIT_GAP_MAX ||
        (directory && writer->directory && directory != writer->directory))
        close_unit(writer);
    writer->high_pc = end;
    writer->directory = directory ? directory : writer->directory;
    if (!writer->is_open) {
        writer->is_open = true;
        writer->low_pc = start;
        encode_unit_head(writer, 0, 0, true);
    }
}

/* ---- Functions ---- */

static uint32_t get_path_directory(const struct unit_writer *writer, const char *path)
{
    const struct dwarf_strings *strings = &writer->strings;
    return strings->paths.items[dwarf_strings_find_path(strings, path)].directory_offset;
}

static uint32_t find_build_directory(const struct unit_writer *writer,
                                     const struct function_info *function)
{
    uint32_t directory = get_path_directory(writer, function->function.start_file);
    for (size_t i = 0; !directory && i < function->row_count; i++) {
        const struct function_row *row = &function->rows[i];
        if (i == 0 || row->file != row[-1].file)
            directory = get_path_directory(writer, row->file);
    }
    return directory;
}

static void set_declaration(struct unit_writer *writer, uint32_t function_index,
                            struct exported_die *die)
{
    struct exported_declaration declaration =
        dwarf_strings_read_declaration(&writer->strings, function_index);
    die_set_nonzero(die, ATTRIBUTE_NAME, declaration.name);
    die_set_nonzero(die, ATTRIBUTE_LINKAGE_NAME, declaration.linkage_name);
    if (declaration.path_index)
        die_set_value(die, ATTRIBUTE_DECL_FILE,
                      line_table_add_file(&writer->lines, declaration.path_index));
    die_set_nonzero(die, ATTRIBUTE_DECL_LINE, declaration.line);
    writer->has_linkage_names |= declaration.linkage_name != 0;
}

/* Returns the offset in the unit of the function's abstract instance. */
static uint32_t intern_abstract_instance(struct unit_writer *writer, uint32_t function_index)
{
    uint32_t index = intern_table_add_u64(&writer->inlined_functions, function_index);
    if (index == writer->abstract_offsets.count) {
        VECTOR_PUSH(&writer->abstract_offsets,
                    (uint32_t)(writer->head.count + writer->abstract_dies.count));
        struct exported_die die;
        die_init(&die, DW_TAG_subprogram, false);
        set_declaration(writer, function_index, &die);
        die_set_value(&die, ATTRIBUTE_INLINE, DW_INL_inlined);
        die_append(&die, writer->target, &writer->abbrevs, &writer->abstract_dies);
    }
    return writer->abstract_offsets.items[index];
}

/* Returns the list's offset in `.debug_rnglists`. */
static size_t append_range_list(struct unit_writer *writer, const struct function_info *function,
                                const struct inline_node *scope)
{
    byte_vector *out = &writer->debug_rnglists;
    if (!writer->rnglists_start) {
        writer->rnglists_start = target_begin_length(writer->target, out);
        target_append_uint(writer->target, out, EXPORT_DWARF_VERSION, 2);
        target_append_address_size(writer->target, out);
        target_append_uint(writer->target, out, 0, 4); /* offset_entry_count */
    }
    size_t offset = out->count;
    const struct function_span *span = &function->spans[scope->first_span];
    for (uint32_t i = 0; i < scope->span_count; i++, span = &function->spans[span->next]) {
        VECTOR_PUSH(out, DW_RLE_offset_pair);
        bytes_append_uleb(out, span->start - writer->low_pc);
        bytes_append_uleb(out, span->end - writer->low_pc);
    }
    VECTOR_PUSH(out, DW_RLE_end_of_list);
    return offset;
}

/* Readers report DW_AT_low_pc as the start address, so a scope without one has a range list even
 * for one range: the first byte of a function's cold part is not its entry. */
static void set_addresses(struct unit_writer *writer, const struct function_info *function,
                          const struct inline_node *scope, struct exported_die *die)
{
    const struct function_span *first = &function->spans[scope->first_span];
    if (scope->has_start)
        die_set_value(die, ATTRIBUTE_LOW_PC, scope->start_address);
    if (scope->has_start && scope->start_address == first->start && scope->span_count == 1)
        die_set_value(die, ATTRIBUTE_HIGH_PC, first->end - first->start);
    else
        die_set_value(die, ATTRIBUTE_RANGES, append_range_list(writer, function, scope));
}

static void append_scope(struct unit_writer *writer, const struct function_info *function,
                         const struct inline_node *scope)
{
    uint32_t function_index = dwarf_strings_find_function(&writer->strings, scope);
    struct exported_die die;
    die_init(&die, scope->depth ? DW_TAG_inlined_subroutine : DW_TAG_subprogram,
             scope->first_child != 0);
    if (scope->depth) {
        die_set_value(&die, ATTRIBUTE_ABSTRACT_ORIGIN,
                      intern_abstract_instance(writer, function_index));
        /* Even an unknown file has an entry: LLVM takes a missing attribute for file 0. */
        die_set_value(&die, ATTRIBUTE_CALL_FILE,
                      line_table_add_path(&writer->lines, scope->call_file));
        die_set_nonzero(&die, ATTRIBUTE_CALL_LINE, scope->call_line);
        die_set_nonzero(&die, ATTRIBUTE_CALL_COLUMN, scope->call_column);
        die_set_nonzero(&die, ATTRIBUTE_DISCRIMINATOR, scope->call_discriminator);
    } else {
        set_declaration(writer, function_index, &die);
    }
    set_addresses(writer, function, scope, &die);
    die_append(&die, writer->target, &writer->abbrevs, &writer->concrete_dies);
}

static void append_scopes(struct unit_writer *writer, const struct function_info *function)
{
    uint32_t index = 0;
    do {
        const struct inline_node *scope = &function->scopes[index];
        append_scope(writer, function, scope);
        index = function_find_next_inline(function, index);
        for (uint32_t depth = function->scopes[index].depth; depth < scope->depth; depth++)
            VECTOR_PUSH(&writer->concrete_dies, 0);
    } while (index);
}

static bool has_line_table_rows(const struct function_info *function)
{
    for (size_t i = 0; i < function->row_count; i++)
        if (function->rows[i].in_line_table)
            return true;
    return false;
}

static bool add_function(void *context, const struct function_info *function)
{
    struct unit_writer *writer = context;
    bool has_die = function->function.flags & SYMDEX_FRAME_FUNCTION;
    if (!has_die && !has_line_table_rows(function))
        return true;
    select_unit(writer, function->start, function->end, find_build_directory(writer, function));
    if (has_die)
        append_scopes(writer, function);
    line_table_add_rows(&writer->lines, function);
    return writer->strings.query.status == SYMDEX_OK && !writer->elf->output.error;
}

/* ---- Variables ---- */

static void add_variable(struct unit_writer *writer, const symdex_symbol *symbol)
{
    select_unit(writer, 0, 0, get_path_directory(writer, symbol->file));
    struct exported_die die;
    die_init(&die, DW_TAG_variable, false);
    die.inline_name = symbol->name;
    die_set_value(&die, ATTRIBUTE_INLINE_NAME, 0);
    if (*symbol->file)
        die_set_value(&die, ATTRIBUTE_DECL_FILE, line_table_add_path(&writer->lines, symbol->file));
    die_set_value(&die, ATTRIBUTE_DECL_LINE, symbol->line);
    die_set_nonzero(&die, ATTRIBUTE_EXTERNAL, !(symbol->flags & SYMDEX_SYMBOL_LOCAL));
    die_set_value(&die, ATTRIBUTE_LOCATION, symbol->address);
    die_append(&die, writer->target, &writer->abbrevs, &writer->concrete_dies);
}

static symdex_status add_variables(struct unit_writer *writer, const symdex *index)
{
    for (size_t i = 0; i < writer->elf->info->symbol_count; i++) {
        symdex_symbol symbol;
        symdex_status status = symdex_get_symbol(index, i, &symbol);
        if (status != SYMDEX_OK)
            return status;
        if (symbol.line)
            add_variable(writer, &symbol);
    }
    return SYMDEX_OK;
}

/* ---- Sections ---- */

static void write_section(struct elf_writer *elf, const char *name, const byte_vector *bytes)
{
    if (!bytes->count)
        return;
    elf_begin_section(elf, name, (Elf64_Shdr){.sh_type = SHT_PROGBITS});
    elf_append_bytes(elf, bytes->items, bytes->count);
}

static symdex_status write_sections(struct unit_writer *writer, const symdex *index)
{
    struct elf_writer *elf = writer->elf;
    elf_begin_section(elf, ".debug_info", (Elf64_Shdr){.sh_type = SHT_PROGBITS});
    symdex_status status =
        function_walk(index, 0, UINT64_MAX, SYMDEX_DWARF_NAMES, add_function, writer);
    close_unit(writer);
    if (status == SYMDEX_OK)
        status = add_variables(writer, index);
    close_unit(writer);
    if (!VECTOR_LAST(&elf->sections).sh_size) {
        elf->sections.count--; /* the index has only symbols */
        return status;
    }

    VECTOR_PUSH(&writer->abbrevs.section, 0);
    write_section(elf, ".debug_abbrev", &writer->abbrevs.section);
    write_section(elf, ".debug_aranges", &writer->debug_aranges);
    write_section(elf, ".debug_rnglists", &writer->debug_rnglists);
    write_section(elf, ".debug_line", &writer->debug_line);
    dwarf_strings_write_sections(&writer->strings, elf);
    return status;
}

static void unit_writer_deinit(struct unit_writer *writer)
{
    dwarf_strings_deinit(&writer->strings);
    intern_table_free(&writer->abbrevs.codes);
    VECTOR_FREE(&writer->abbrevs.section);
    VECTOR_FREE(&writer->debug_line);
    VECTOR_FREE(&writer->debug_rnglists);
    VECTOR_FREE(&writer->debug_aranges);
    line_table_deinit(&writer->lines);
    VECTOR_FREE(&writer->head);
    VECTOR_FREE(&writer->abstract_dies);
    VECTOR_FREE(&writer->concrete_dies);
    intern_table_free(&writer->inlined_functions);
    VECTOR_FREE(&writer->abstract_offsets);
}

symdex_status elf_write_dwarf(struct elf_writer *elf, const symdex *index)
{
    [[gnu::cleanup(unit_writer_deinit)]] struct unit_writer writer = {.elf = elf,
                                                                      .target = elf->target};
    dwarf_strings_init(&writer.strings, index);
    if (writer.strings.query.status != SYMDEX_OK)
        return writer.strings.query.status;
    line_table_init(&writer.lines, writer.target, &writer.strings);
    symdex_status status = write_sections(&writer, index);
    return status != SYMDEX_OK ? status : writer.strings.query.status;
}
