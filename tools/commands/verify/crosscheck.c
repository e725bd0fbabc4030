#include "tools/commands/verify/crosscheck.h"

#include "format/object/identity.h"
#include "format/support/memory.h"
#include "tools/commands/verify/code_check.h"
#include "tools/commands/verify/symbol_check.h"
#include "tools/support/escape.h"

#include <inttypes.h>

struct crosscheck_state {
    struct result_comparator comparator;
    struct code_check code;
    struct symbol_verifier symbols;
};

static bool check_identity(const symdex_info *info, const struct object_file *binary,
                           struct error *error)
{
    struct identity index_id = {.kind = (uint8_t)info->id_kind,
                                .size = (uint8_t)MIN(info->id_size, BINARY_ID_MAX)};
    memcpy(index_id.bytes, info->id, index_id.size);
    struct identity id;
    if (!identity_compute(binary, error, &id))
        return false;
    char index_id_text[ID_TEXT_SIZE], text[ID_TEXT_SIZE];
    return identity_matches(&index_id, &id) ||
           error_set(error, ERROR_MISMATCH, "%s was made from build %s, but %s is build %s",
                     info->path, identity_format_hex(&index_id, index_id_text), binary->path,
                     identity_format_hex(&id, text));
}

static const char *check_unit(struct crosscheck_state *checks, uint8_t type, Dwarf_Die *root,
                              Dwarf_Die *split, struct reference_unit *unit)
{
    /* dwz's partial units and type units hold no code, and share their line tables. */
    if (type != DW_UT_compile && type != DW_UT_skeleton)
        return type ? nullptr : "its version or type is unknown";
    if (type == DW_UT_skeleton && !split->cu)
        return "it did not find the unit's .dwo file, and it reads a .dwp only from 0.191 on";
    const char *parse_error =
        reference_unit_read(root, type == DW_UT_skeleton ? split : root, unit);
    if (!parse_error) {
        code_check_unit(&checks->code, unit);
        symbol_check_variables(&checks->symbols, &checks->comparator, unit);
    }
    return parse_error;
}

static bool check_units(struct crosscheck_state *checks, const struct reference_binary *reference,
                        struct error *error)
{
    struct reference_unit unit = {.code_mask = UINT64_MAX - (reference->binary->machine == EM_ARM)};
    const char *parse_error = nullptr;
    Dwarf_Off offset = 0;
    for (Dwarf_CU *handle = nullptr; !parse_error && checks->code.status == SYMDEX_OK;) {
        Dwarf_Die root, split;
        uint8_t type;
        int result =
            dw.dwarf_get_units(reference->dwarf, handle, &handle, nullptr, &type, &root, &split);
        if (result > 0)
            break;
        offset = result == 0 && root.cu ? dw.dwarf_dieoffset(&root) : offset;
        parse_error =
            result < 0 ? dw.dwarf_errmsg(-1) : check_unit(checks, type, &root, &split, &unit);
    }
    reference_unit_deinit(&unit);
    return !parse_error ||
           error_set(error, ERROR_UNSUPPORTED,
                     "libdw %s cannot read %s, at .debug_info+0x%" PRIx64 ": %s",
                     reference->version, reference->units->path, offset, parse_error);
}

static void write_field_value(struct output *output, const char *field, struct field_value value)
{
    if (value.text)
        output_write_text(output, value.text[0] ? value.text : "none");
    else if (strstr(field, "address"))
        output_write_address(output, value.number);
    else
        output_write_decimal(output, value.number);
}

static void write_differences(struct output *output, const struct range_comparison *comparison,
                              uint64_t limit, struct crosscheck_report *report)
{
    VECTOR_FOR_EACH (difference, &comparison->differences) {
        if (report->differences++ >= limit)
            continue;
        output_write_address(output, difference->extent.start);
        if (difference->extent.end - difference->extent.start > 1)
            output_format(output, "-0x%" PRIx64, difference->extent.end);
        output_format(output, ": %s", difference->field);
        if (difference->frame)
            output_format(output, " of frame %zu", difference->frame - 1);
        output_write_string(output, ": the index has ");
        write_field_value(output, difference->field, difference->in_index);
        output_write_string(output, ", the binary ");
        write_field_value(output, difference->field, difference->in_binary);
        output_write_char(output, '\n');
    }
}

static bool run_checks(struct crosscheck_state *checks, const struct reference_binary *reference,
                       struct error *error)
{
    const symdex *index = checks->code.index;
    if (checks->code.status == SYMDEX_OK)
        checks->code.status = symbol_check_init(&checks->symbols, index);
    if (!check_units(checks, reference, error))
        return false;
    code_check_finish(&checks->code);
    symbol_check_finish(&checks->symbols, reference);
    return checks->code.status == SYMDEX_OK ||
           error_set(error, ERROR_MALFORMED, "%s: %s", symdex_get_info(index)->path,
                     symdex_status_text(checks->code.status));
}

bool crosscheck_index(const symdex *index, const struct object_file *binary,
                      const struct convert_options *options, uint64_t limit, struct output *output,
                      struct error *error, struct crosscheck_report *report)
{
    const symdex_info *info = symdex_get_info(index);
    if (!check_identity(info, binary, error))
        return false;
    struct crosscheck_state *checks = memory_allocate_zeroed(1, sizeof *checks);
    checks->comparator.detail = info->detail;
    checks->comparator.maps = options->prefix_maps;
    checks->comparator.map_count = options->prefix_map_count;
    output_init(&checks->comparator.scratch, OUTPUT_MEMORY);
    code_check_init(&checks->code, index, binary, &checks->comparator);

    struct reference_binary reference;
    bool checked =
        reference_open(binary, options, error, &reference) && run_checks(checks, &reference, error);
    if (checked) {
        *report = (struct crosscheck_report){
            .ranges = checks->code.ranges,
            .symbols = reference.module ? info->symbol_count - checks->symbols.unchecked : 0,
            .unchecked = checks->symbols.unchecked,
            .overlay_count = info->overlay_count,
            .version = reference.version};
        write_differences(output, &checks->code.comparison, limit, report);
        write_differences(output, &checks->symbols.names, limit, report);
        write_differences(output, &checks->symbols.variables, limit, report);
    }
    reference_close(&reference);
    symbol_check_deinit(&checks->symbols);
    code_check_deinit(&checks->code);
    output_deinit(&checks->comparator.scratch);
    free(checks);
    return checked;
}
