#include "convert/extract/dwarf/info_pass.h"

#include "convert/dwarf/ranges.h"
#include "convert/extract/dwarf/priority.h"
#include "convert/extract/dwarf/walk.h"
#include "convert/section/unit_pass.h"
#include "format/index/layout.h"

#include <dwarf.h>

enum { LANGUAGE_ASSEMBLY = 0x31 }; /* dwarf.h lacks it */

struct info_scratch {
    struct unit_buffers unit_buffers;
    struct walk_buffers walk_buffers;
    struct error parse_error;
};

static void free_scratch(void *memory)
{
    struct info_scratch *scratch = memory;
    unit_buffers_free(&scratch->unit_buffers);
    walk_buffers_free(&scratch->walk_buffers);
}

/* `ranges` is memory to reuse. */
static struct discarded_code_bounds find_discarded_code(struct dwarf_state *state,
                                                        const struct dwarf_unit *unit,
                                                        const struct die *root,
                                                        ranked_interval_vector *ranges)
{
    struct discarded_code_bounds bounds = {};
    ranges->count = 0;
    if (unit->file->kind == DWARF_FILE_MAIN)
        die_read_ranges(unit, root, 0, ranges);
    VECTOR_FOR_EACH (range, ranges)
        if (may_be_low_tombstone(state, range->start))
            bounds.end = MAX(bounds.end, range->end);
    ranked_interval_vector live = {};
    VECTOR_FOR_EACH (range, ranges)
        if (range->start < bounds.end && interval_map_find(&state->code_sections, range->start))
            VECTOR_PUSH(&live, *range);
    if (live.count) {
        flatten_and_free_intervals(&live, &bounds.live_code);
        HOLD_MUTEX(&state->mutex);
        VECTOR_PUSH(&state->live_code_maps, bounds.live_code);
    }
    return bounds;
}

/* The caller holds the mutex. */
static void use_line_table(struct dwarf_state *state, const struct dwarf_unit *unit,
                           const struct die *root, string_ref build_directory,
                           struct unit_context *context)
{
    context->table =
        dwarf_state_get_table_id(state, unit->file->kind, die_get_number(root, SLOT_STMT_LIST));
    struct line_table_use *table = &state->tables.items[context->table - 1];
    uint64_t rank = context->rank | (build_directory ? 0 : RANK_WITHOUT_DIRECTORY);
    if (rank < table->first_rank) {
        uint64_t language = die_get_number(root, SLOT_LANGUAGE);
        table->first_rank = rank;
        table->build_directory = build_directory;
        table->is_assembly = language == DW_LANG_Mips_Assembler || language == LANGUAGE_ASSEMBLY;
    }
    table->discarded_end = MAX(table->discarded_end, context->discarded.end);
}

/* Registers the unit's line table, and the unit itself if it is a skeleton. */
static struct unit_context start_unit(const struct info_pass *pass, struct dwarf_unit *unit,
                                      const struct die *root, ranked_interval_vector *ranges)
{
    struct dwarf_state *state = pass->state;
    unit_read_bases(unit, root);
    struct unit_context context = {.rank = die_ref_get_offset(unit->raw->offset),
                                   .discarded = find_discarded_code(state, unit, root, ranges)};
    string_ref build_directory = dwarf_state_store_attribute(state, unit, root, SLOT_COMP_DIR);
    string_ref dwo_name = dwarf_state_store_attribute(state, unit, root, SLOT_DWO_NAME);
    HOLD_MUTEX(&state->mutex);
    if (die_has_attribute(root, SLOT_STMT_LIST))
        use_line_table(state, unit, root, build_directory, &context);
    /* clang also writes a skeleton for each module that a unit imports. It has no addresses. */
    bool has_addresses = die_has_attribute(root, SLOT_ADDR_BASE) ||
                         die_has_attribute(root, SLOT_LOW_PC) ||
                         die_has_attribute(root, SLOT_RANGES);
    if (die_has_attribute(root, SLOT_DWO_NAME) && has_addresses && !pass->is_shared_only) {
        struct skeleton skeleton = {.context = context,
                                    .bases = unit->bases,
                                    .dwo_id = unit->dwo_id,
                                    .dwo_name = dwo_name,
                                    .build_directory = build_directory};
        skeleton.bases.ranges_base = die_get_number(root, SLOT_RANGES_BASE);
        VECTOR_PUSH(&state->skeletons, skeleton);
        context.rank |= RANK_OF_SKELETON;
    }
    return context;
}

static void read_unit(const struct info_pass *pass, struct dwarf_unit *unit,
                      struct walk_buffers *buffers)
{
    struct contributions contributions = {};
    struct die root;
    struct cursor children;
    if (!unit_read_header(unit) ||
        (pass->find_contributions &&
         !pass->find_contributions(pass->context, unit, &contributions)) ||
        !unit_read_root(unit, contributions.abbrev, false, &root, &children))
        return;
    struct unit_context context;
    if (pass->find_skeleton) {
        struct skeleton *skeleton = pass->find_skeleton(pass->context, unit->dwo_id);
        if (!skeleton)
            return;
        unit_set_split_bases(unit, &contributions, &skeleton->bases);
        context = skeleton->context;
        HOLD_MUTEX(&pass->state->mutex);
        skeleton->is_found = true;
    } else {
        context = start_unit(pass, unit, &root, &buffers->ranges);
    }
    walk_unit(pass->state, unit, &context, children, pass->is_shared_only, buffers);
}

struct info_visit {
    const struct info_pass *pass;
    struct unit_work_limits work_limits;
};

static void visit_unit(void *context, void *memory, const struct raw_unit *raw)
{
    struct info_visit *visit = context;
    const struct info_pass *pass = visit->pass;
    struct info_scratch *scratch = memory;
    struct dwarf_unit unit = {.file = pass->file,
                              .raw = raw,
                              .section_name = pass->section->name,
                              .parse_error = &scratch->parse_error,
                              .work_limits = &visit->work_limits,
                              .buffers = &scratch->unit_buffers};
    read_unit(pass, &unit, &scratch->walk_buffers);
    if (unit_has_failed(&unit)) {
        conversion_report_missing(pass->state->conversion, MISSING_UNITS, unit.parse_error);
        scratch->parse_error = (struct error){};
    }
}

void info_pass_run(const struct info_pass *pass)
{
    struct conversion *conversion = pass->state->conversion;
    /* A work limit fails the conversion even if an incomplete index is allowed: what was kept would
     * depend on the order of the threads. */
    struct info_visit visit = {
        pass, unit_work_limits_create(
                  pass->file, section_get_uncompressed_size(pass->file->object, pass->section),
                  conversion->error)};
    struct unit_pass units = {.file = pass->file->object,
                              .section = pass->section,
                              .unit_offsets = pass->unit_offsets,
                              .jobs = pass->jobs,
                              .visit = visit_unit,
                              .free_scratch = free_scratch,
                              .scratch_size = sizeof(struct info_scratch),
                              .context = &visit,
                              .background_task = pass->background_task};
    unit_pass_run(conversion, &units);
}
