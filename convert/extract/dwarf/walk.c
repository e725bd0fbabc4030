#include "convert/extract/dwarf/walk.h"

#include "convert/dwarf/ranges.h"
#include "convert/extract/dwarf/priority.h"
#include "format/index/layout.h"

#include <dwarf.h>

enum { NESTING_MAX = 10000 };

/* A function or an inlined call whose children are being read. */
struct open_die {
    int64_t depth;
    uint32_t call;    /* its index among its function's calls plus one, or 0 for a function */
    bool is_recorded; /* it is live, and no duplicate */
    bool has_calls;   /* the inlined calls within it are recorded too */
};

/* Its ranges, then those of its calls, are at the end of the buffers' `ranges`. */
struct open_subprogram {
    struct extracted_function function;
    size_t first_range, first_call;
};

struct die_walk {
    struct dwarf_state *state;
    const struct dwarf_unit *unit;
    const struct unit_context *context;
    struct walk_buffers *buffers;
    struct record_batch *batch;
    bool is_shared_only;
    uint64_t function_count, variable_count;
};

void walk_buffers_free(struct walk_buffers *buffers)
{
    VECTOR_FREE(&buffers->open_dies);
    VECTOR_FREE(&buffers->open_subprograms);
    VECTOR_FREE(&buffers->calls);
    VECTOR_FREE(&buffers->ranges);
    VECTOR_FREE(&buffers->claims);
    intern_table_free(&buffers->chain_starts);
    shared_die_writer_free(&buffers->shared);
}

/* ---- Declarations. A DIE with code seldom has its own name: each field of its declaration is the
 * first along a chain of DW_AT_abstract_origin and DW_AT_specification. ---- */

/* One DIE's own part of a chain. */
static struct unit_declaration read_link(const struct die_walk *walk, const struct die *die,
                                         bool has_names)
{
    const struct dwarf_unit *unit = walk->unit;
    struct unit_declaration link = {
        .linkage_name =
            has_names ? dwarf_state_store_attribute(walk->state, unit, die, SLOT_LINKAGE_NAME) : 0,
        .name = has_names ? dwarf_state_store_attribute(walk->state, unit, die, SLOT_NAME) : 0,
        .table = die_has_attribute(die, SLOT_DECL_FILE) ? walk->context->table : 0,
        .file = (uint32_t)die_get_number(die, SLOT_DECL_FILE),
        .line = (uint32_t)die_get_number(die, SLOT_DECL_LINE),
        .continuation = die_get_origin(unit, die),
    };
    /* Some versions of gcc make a DIE its own origin. */
    if (link.continuation == unit_get_die_ref(unit, die->start))
        link.continuation = 0;
    return link;
}

/* A DIE that adds nothing to its origin shares that one's declaration. */
static die_ref get_chain_start(const struct dwarf_unit *unit, const struct die *die)
{
    const uint32_t own_slots = SLOT_BIT(SLOT_NAME) | SLOT_BIT(SLOT_LINKAGE_NAME) |
                               SLOT_BIT(SLOT_DECL_FILE) | SLOT_BIT(SLOT_DECL_LINE);
    return die->abbrev->slots & own_slots ? unit_get_die_ref(unit, die->start)
                                          : die_get_origin(unit, die);
}

/* Follows a chain as far as it stays in the unit. */
static struct unit_declaration follow_chain(const struct die_walk *walk, die_ref start,
                                            bool has_names)
{
    const struct dwarf_unit *unit = walk->unit;
    const struct raw_unit *raw = unit->raw;
    struct unit_declaration declaration = {.continuation = start};
    for (int length = 0; declaration.continuation; length++) {
        uint64_t offset = declaration.continuation - unit_get_die_ref(unit, raw->bytes);
        if (offset >= (uint64_t)(raw->body.end - raw->bytes))
            break;
        struct cursor at = raw->body;
        at.at = raw->bytes + offset;
        struct die die;
        if (length == CHAIN_LENGTH_MAX)
            unit_fail(unit, at.at, CHAIN_LIMIT_MESSAGE);
        if (unit_has_failed(unit) || !die_read(unit, &at, &die))
            break;
        struct unit_declaration link = read_link(walk, &die, has_names);
        declaration_inherit(&declaration, &link);
    }
    return declaration;
}

/* The batch's `find_declaration`: a handle is the start of a chain, and each is followed once. */
static uint32_t find_declaration(void *context, uint64_t start)
{
    const struct die_walk *walk = context;
    uint32_t index = intern_table_add_u64(&walk->buffers->chain_starts, start);
    if (index == walk->batch->declarations.count) {
        struct unit_declaration declaration = follow_chain(walk, start, true);
        VECTOR_PUSH(&walk->batch->declarations, declaration);
    }
    return index;
}

static void share_die(const struct die_walk *walk, const struct die *die)
{
    const struct dwarf_unit *unit = walk->unit;
    if (!shared_die_writer_add(&walk->buffers->shared, unit_get_die_ref(unit, die->start),
                               (uint32_t)(die->start - unit->raw->bytes),
                               read_link(walk, die, die->abbrev->tag == DW_TAG_subprogram)))
        unit_fail(unit, die->start, "a unit has over 2 GiB of declarations");
}

/* ---- Functions, inlined calls and variables ---- */

/* Drops the ranges from index `first` on that are surely of discarded code. Returns whether any of
 * the others matters to the model. */
static bool drop_discarded_ranges(const struct die_walk *walk, size_t first)
{
    const struct discarded_code_bounds *discarded = &walk->context->discarded;
    const struct model *model = walk->state->model;
    ranked_interval_vector *ranges = &walk->buffers->ranges;
    size_t kept_count = first;
    bool is_needed = false;
    for (size_t i = first; i < ranges->count; i++) {
        struct ranked_interval range = ranges->items[i];
        if ((range.start < discarded->end &&
             !interval_map_find(&discarded->live_code, range.start)) ||
            !interval_map_find(&walk->state->code_sections, range.start))
            continue;
        ranges->items[kept_count++] = range;
        is_needed |= model_needs_range(model, range.start + model->layout->debug_file_shift,
                                       range.end + model->layout->debug_file_shift);
    }
    ranges->count = kept_count;
    return is_needed;
}

static struct open_die open_subprogram(struct die_walk *walk, const struct die *die)
{
    struct walk_buffers *buffers = walk->buffers;
    const struct dwarf_unit *unit = walk->unit;
    size_t first = buffers->ranges.count;
    if (unit->file->kind != DWARF_FILE_SUPPLEMENT && !walk->is_shared_only)
        die_read_ranges(unit, die, 0, &buffers->ranges);
    bool is_needed = drop_discarded_ranges(walk, first);
    size_t range_count = buffers->ranges.count - first;

    uint64_t priority = get_function_priority(walk->context->rank, ++walk->function_count);
    if (!range_count ||
        (!walk->state->keeps_duplicates &&
         comdat_is_duplicate_function(&walk->state->comdat, priority, buffers->ranges.items + first,
                                      range_count))) {
        buffers->ranges.count = first;
        return (struct open_die){};
    }
    struct open_subprogram subprogram = {
        .function = {.priority = priority,
                     .low_pc = die_get_address(unit, die, SLOT_LOW_PC),
                     .has_low_pc = die_has_attribute(die, SLOT_LOW_PC),
                     .table = walk->context->table,
                     .declaration = get_chain_start(unit, die),
                     .unverified_end = walk->context->discarded.end,
                     .range_count = range_count},
        .first_range = first,
        .first_call = buffers->calls.count,
    };
    VECTOR_PUSH(&buffers->open_subprograms, subprogram);
    return (struct open_die){.is_recorded = true, .has_calls = is_needed};
}

static void close_subprogram(const struct die_walk *walk)
{
    struct walk_buffers *buffers = walk->buffers;
    const struct open_subprogram *open =
        &buffers->open_subprograms.items[--buffers->open_subprograms.count];
    struct extracted_function function = open->function;
    function.ranges = buffers->ranges.items + open->first_range;
    function.calls = buffers->calls.items + open->first_call;
    function.call_count = buffers->calls.count - open->first_call;
    function.call_ranges = function.ranges + function.range_count;
    function.call_range_count = buffers->ranges.count - open->first_range - function.range_count;
    if (!record_batch_add_function(walk->batch, &function))
        unit_fail(walk->unit, walk->unit->raw->bytes,
                  "a function is over the limit of 4 GiB of code");
    for (size_t i = 0; i < function.range_count; i++) {
        const struct ranked_interval *range = &function.ranges[i];
        if (range->start >= function.unverified_end &&
            !model_is_address_unverified(walk->state->model, range->start))
            VECTOR_PUSH(&buffers->claims, (struct range_claim){range->start, range->end,
                                                               function.priority, function.table});
    }
    buffers->ranges.count = open->first_range;
    buffers->calls.count = open->first_call;
}

static struct open_die open_inlined_call(const struct die_walk *walk, const struct die *die)
{
    struct walk_buffers *buffers = walk->buffers;
    const struct dwarf_unit *unit = walk->unit;
    struct extracted_call call = {
        .parent = VECTOR_LAST(&buffers->open_dies).call,
        .file = (uint32_t)die_get_number(die, SLOT_CALL_FILE),
        .line = (uint32_t)die_get_number(die, SLOT_CALL_LINE),
        .column = (uint32_t)die_get_number(die, SLOT_CALL_COLUMN),
        .discriminator = (uint32_t)die_get_number(die, SLOT_DISCRIMINATOR),
        .has_low_pc = die_has_attribute(die, SLOT_LOW_PC),
        .low_pc = die_get_address(unit, die, SLOT_LOW_PC),
        .declaration = get_chain_start(unit, die),
    };
    VECTOR_PUSH(&buffers->calls, call);
    uint32_t index_plus_one =
        (uint32_t)(buffers->calls.count - VECTOR_LAST(&buffers->open_subprograms).first_call);
    die_read_ranges(unit, die, index_plus_one, &buffers->ranges);
    return (struct open_die){.call = index_plus_one, .is_recorded = true, .has_calls = true};
}

static void close_die(const struct die_walk *walk)
{
    const struct open_die *open = &walk->buffers->open_dies.items[--walk->buffers->open_dies.count];
    if (open->is_recorded && !open->call)
        close_subprogram(walk);
}

/* Only a variable whose location is a fixed address matters, and only to a complete index. */
static void add_variable(struct die_walk *walk, const struct die *die)
{
    const struct dwarf_unit *unit = walk->unit;
    const struct attribute_value *location = &die->values[SLOT_LOCATION];
    uint64_t address;
    if (walk->state->selection || model_get_detail(walk->state->model) != DETAIL_FULL ||
        !location->bytes || !die_evaluate_address(unit, die, location, &address) ||
        may_be_low_tombstone(walk->state, address) ||
        address_is_high_tombstone(address, unit->encoding.address_size))
        return;
    struct unit_declaration declaration = follow_chain(walk, get_chain_start(unit, die), false);
    uint64_t rank = get_variable_rank(walk->context->rank, walk->variable_count++);
    record_batch_add_variable(walk->batch, address, rank, &declaration);
}

static void visit_die(struct die_walk *walk, const struct die *die, int64_t depth)
{
    struct walk_buffers *buffers = walk->buffers;
    unsigned roles = die->abbrev->roles;
    if (roles & ROLE_SHARED)
        share_die(walk, die);
    if (roles & ROLE_VARIABLE)
        add_variable(walk, die);
    if (!(roles & (ROLE_FUNCTION | ROLE_INLINED_CALL)))
        return;
    struct open_die open =
        roles & ROLE_FUNCTION ? open_subprogram(walk, die) : open_inlined_call(walk, die);
    open.depth = depth;
    VECTOR_PUSH(&buffers->open_dies, open);
    if (buffers->open_dies.count > NESTING_MAX + 2) /* the sentinel and the function */
        unit_fail(walk->unit, die->start, "inlined calls are nested deeper than the limit of %d",
                  NESTING_MAX);
    if (!die->abbrev->has_children)
        close_die(walk);
}

/* ---- The hot loop ---- */

ALWAYS_INLINE struct cursor skip_values(const struct dwarf_unit *unit,
                                        const struct abbrev_table *table,
                                        const struct abbrev *abbrev, struct cursor at)
{
    cursor_skip(&at, abbrev->fixed_size);
    for (size_t i = 0; i < abbrev->step_count; i++) {
        const struct skip_step *step = &table->steps.items[abbrev->first_step + i];
        struct attribute_value value;
        value_read(&at, step->layout, unit->encoding, &value);
        cursor_skip(&at, step->fixed_size);
    }
    return at;
}

/* Skips the simplest DIEs, which are most of them, with no branch that depends on which they are.
 * Stops before any other DIE, and before one that would bring the depth to `closing_depth`. */
ALWAYS_INLINE const uint8_t *skip_simple_dies(const struct die_stride *strides, struct cursor at,
                                              int64_t closing_depth, int64_t *depth)
{
    while (cursor_get_remaining(&at) > UINT8_MAX) {
        struct die_stride stride = strides[*at.at];
        if (!stride.size || *depth + stride.depth_change == closing_depth)
            break;
        at.at += stride.size;
        *depth += stride.depth_change;
    }
    return at.at;
}

/* DW_AT_sibling would skip over types, but functions and static variables are nested in those. */
static void walk_dies(struct die_walk *walk, struct cursor at)
{
    const struct dwarf_unit *unit = walk->unit;
    const struct abbrev_table *table = &unit->buffers->abbrev_table;
    struct open_die innermost = VECTOR_LAST(&walk->buffers->open_dies);
    int64_t depth = 0;
    while (cursor_get_remaining(&at)) {
        const uint8_t *start = at.at =
            skip_simple_dies(table->strides, at, innermost.depth, &depth);
        uint64_t code = cursor_read_uleb(&at);
        if (!code) {
            if (UNLIKELY(--depth == innermost.depth)) {
                close_die(walk);
                innermost = VECTOR_LAST(&walk->buffers->open_dies);
            }
            continue;
        }
        const struct abbrev *abbrev = abbrev_table_find(table, code);
        if (UNLIKELY(!abbrev)) {
            die_fail(unit, start, nullptr);
            return;
        }
        if (LIKELY(!abbrev->roles) ||
            (abbrev->roles == ROLE_INLINED_CALL && !innermost.has_calls)) {
            at = skip_values(unit, table, abbrev, at);
        } else {
            struct die die;
            die.start = start;
            die.abbrev = abbrev;
            const uint8_t *end = die_read_values(unit, at.at, &die);
            if (end)
                visit_die(walk, &die, depth);
            else
                die_fail(unit, start, abbrev);
            if (!end || unit_has_failed(unit))
                return;
            at.at = end;
            innermost = VECTOR_LAST(&walk->buffers->open_dies);
        }
        if (UNLIKELY(at.failed))
            die_fail(unit, start, abbrev);
        depth += abbrev->has_children;
    }
}

void walk_unit(struct dwarf_state *state, const struct dwarf_unit *unit,
               const struct unit_context *context, struct cursor children, bool is_shared_only,
               struct walk_buffers *buffers)
{
    struct die_walk walk = {.state = state,
                            .unit = unit,
                            .context = context,
                            .buffers = buffers,
                            .batch = record_batch_take(state->model),
                            .is_shared_only = is_shared_only};
    walk.batch->find_declaration = find_declaration;
    walk.batch->context = &walk;
    intern_table_clear(&buffers->chain_starts);
    buffers->open_dies.count = buffers->open_subprograms.count = buffers->calls.count = 0;
    buffers->ranges.count = buffers->claims.count = buffers->shared.dies.count =
        buffers->shared.records.count = 0;
    (void)VECTOR_RESERVE(&buffers->calls, 1);
    VECTOR_PUSH(&buffers->open_dies, (struct open_die){.depth = INT64_MIN});

    walk_dies(&walk, children);
    while (buffers->open_dies.count > 1 && !unit_has_failed(unit))
        close_die(&walk);
    record_batch_return(walk.batch, !unit_has_failed(unit));
    if (!unit_has_failed(unit)) {
        comdat_table_add(&state->comdat, buffers->claims.items, buffers->claims.count);
        shared_dies_add_unit(&state->shared_dies, &buffers->shared,
                             unit_get_die_ref(unit, unit->raw->bytes), context->table);
    }
}
