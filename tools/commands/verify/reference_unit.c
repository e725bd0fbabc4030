#include "tools/commands/verify/reference_unit.h"

#include "format/support/dwarf_constants.h"
#include "format/support/sort.h"

/* No lower than the converter's. libdw finds a sibling by reading all that lies between, so the
 * time to nest grows with its square. */
enum { NESTING_LIMIT = 16384, REFERENCE_LIMIT = 128 };

/* ---- Attributes. Each takes nullptr for one that is absent. ---- */

static const char *get_attribute_string(Dwarf_Attribute *attribute)
{
    const char *text = dw.dwarf_formstring(attribute);
    return text ? text : "";
}

static uint32_t get_attribute_number(Dwarf_Attribute *attribute)
{
    Dwarf_Word number;
    return dw.dwarf_formudata(attribute, &number) == 0 ? (uint32_t)number : 0;
}

/* dwarf_attr_integrate, but libdw 0.188 follows DW_FORM_ref_sup4 within the wrong file. GNU's form
 * means the same. */
static Dwarf_Attribute *find_inherited_attribute(Dwarf_Die *die, unsigned name,
                                                 Dwarf_Attribute *attribute)
{
    Dwarf_Die origin;
    for (unsigned step = 0; die && step <= REFERENCE_LIMIT; step++) {
        if (dw.dwarf_attr(die, name, attribute))
            return attribute;
        if (!dw.dwarf_attr(die, DW_AT_abstract_origin, attribute) &&
            !dw.dwarf_attr(die, DW_AT_specification, attribute))
            break;
        if (attribute->form == DW_FORM_ref_sup4)
            attribute->form = DW_FORM_GNU_ref_alt;
        die = dw.dwarf_formref_die(attribute, &origin);
    }
    return nullptr;
}

static const char *get_comp_dir(Dwarf_Die *root)
{
    Dwarf_Attribute attribute;
    return get_attribute_string(dw.dwarf_attr_integrate(root, DW_AT_comp_dir, &attribute));
}

/* The file index belongs to the unit that holds the attribute. dwarf_decl_file knows that, but old
 * ones refuse DWARF 5's file 0. */
static struct reference_path get_attribute_file(Dwarf_Attribute *attribute)
{
    Dwarf_Die root;
    Dwarf_Half version;
    Dwarf_Files *files;
    const char *name = nullptr;
    if (attribute &&
        dw.dwarf_cu_die(attribute->cu, &root, &version, nullptr, nullptr, nullptr, nullptr,
                        nullptr) &&
        (version >= 5 || get_attribute_number(attribute)) &&
        dw.dwarf_getsrcfiles(&root, &files, nullptr) == 0)
        name = dw.dwarf_filesrc(files, get_attribute_number(attribute), nullptr, nullptr);
    return name ? (struct reference_path){get_comp_dir(&root), name}
                : (struct reference_path){"", ""};
}

static struct reference_location get_decl_location(Dwarf_Die *die)
{
    Dwarf_Attribute file, line;
    return (struct reference_location){
        .file = get_attribute_file(find_inherited_attribute(die, DW_AT_decl_file, &file)),
        .line = get_attribute_number(find_inherited_attribute(die, DW_AT_decl_line, &line))};
}

static struct reference_location get_call_location(Dwarf_Die *die)
{
    Dwarf_Attribute file, line, column, discriminator;
    return (struct reference_location){
        .file = get_attribute_file(dw.dwarf_attr(die, DW_AT_call_file, &file)),
        .line = get_attribute_number(dw.dwarf_attr(die, DW_AT_call_line, &line)),
        .column = get_attribute_number(dw.dwarf_attr(die, DW_AT_call_column, &column)),
        .discriminator =
            get_attribute_number(dw.dwarf_attr(die, AT_GNU_DISCRIMINATOR, &discriminator))};
}

/* ---- Functions and variables ---- */

static void read_scope_attributes(Dwarf_Die *die, struct reference_scope *scope)
{
    Dwarf_Attribute attribute;
    scope->short_name = get_attribute_string(find_inherited_attribute(die, DW_AT_name, &attribute));
    scope->name =
        get_attribute_string(find_inherited_attribute(die, DW_AT_linkage_name, &attribute));
    if (!scope->name[0])
        scope->name = get_attribute_string(
            find_inherited_attribute(die, DW_AT_MIPS_linkage_name, &attribute));
    if (!scope->name[0])
        scope->name = scope->short_name;
    scope->decl_location = get_decl_location(die);
    scope->call_location = get_call_location(die);
    scope->has_start =
        dw.dwarf_formaddr(dw.dwarf_attr(die, DW_AT_low_pc, &attribute), &scope->start) == 0;
}

/* Adds a scope under `*parent`, and makes it the parent. */
static bool read_scope(Dwarf_Die *die, struct reference_unit *unit, uint32_t *parent)
{
    uint32_t scope_index = (uint32_t)unit->scopes.count;
    struct reference_scope scope = {.parent = *parent, .function = scope_index, .depth = 1};
    if (*parent != NO_SCOPE) {
        scope.function = unit->scopes.items[*parent].function;
        scope.depth = unit->scopes.items[*parent].depth + 1;
    }
    read_scope_attributes(die, &scope);
    scope.start &= unit->code_mask;
    VECTOR_PUSH(&unit->scopes, scope);
    *parent = scope_index;

    struct reference_range range = {.scope = scope_index, .function = scope.function};
    Dwarf_Addr base;
    ptrdiff_t next = 0;
    while ((next = dw.dwarf_ranges(die, next, &base, &range.extent.start, &range.extent.end)) > 0) {
        range.extent.start &= unit->code_mask;
        range.extent.end &= unit->code_mask;
        /* Code discarded to -1 or -2 wraps around, and so do its rows. */
        if (range.extent.start >= UINT64_MAX - 1 && range.extent.end < range.extent.start)
            range.extent.start = 0;
        if (range.extent.start < range.extent.end)
            VECTOR_PUSH(&unit->ranges, range);
    }
    return next == 0;
}

static bool has_code(Dwarf_Die *die)
{
    return dw.dwarf_hasattr(die, DW_AT_low_pc) || dw.dwarf_hasattr(die, DW_AT_ranges);
}

static bool get_static_address(Dwarf_Attribute *location, uint64_t *address)
{
    /* Any other form is a location list, which a static variable does not need. */
    if (location->form != DW_FORM_exprloc && location->form != DW_FORM_block1)
        return false;
    Dwarf_Op *operations;
    size_t count;
    if (dw.dwarf_getlocation(location, &operations, &count) != 0 || count == 0)
        return false;
    uint64_t offset =
        count == 2 && operations[1].atom == DW_OP_plus_uconst ? operations[--count].number : 0;
    Dwarf_Attribute entry;
    if (count == 1 && operations->atom == DW_OP_addr)
        *address = operations->number;
    else if (count != 1 ||
             (operations->atom != DW_OP_addrx && operations->atom != DW_OP_GNU_addr_index) ||
             dw.dwarf_getlocation_attr(location, operations, &entry) != 0 ||
             dw.dwarf_formaddr(&entry, address) != 0)
        return false;
    *address += offset;
    return true;
}

static void read_variable(Dwarf_Die *die, struct reference_unit *unit)
{
    Dwarf_Attribute location;
    uint64_t address;
    if (dw.dwarf_attr(die, DW_AT_location, &location) && get_static_address(&location, &address))
        VECTOR_PUSH(&unit->variables, (struct reference_variable){address, get_decl_location(die)});
}

/* `*scope` comes in as that of the DIE, and goes out as that of its children. */
static bool read_die(Dwarf_Die *die, struct reference_unit *unit, uint32_t *scope)
{
    int tag = dw.dwarf_tag(die);
    if (tag == DW_TAG_variable)
        read_variable(die, unit);
    if (tag == DW_TAG_subprogram) {
        *scope = NO_SCOPE; /* a function inside another is not a frame of it */
        return !has_code(die) || read_scope(die, unit, scope);
    }
    return tag != DW_TAG_inlined_subroutine || *scope == NO_SCOPE || read_scope(die, unit, scope);
}

/* Walks the DIEs depth first, with an explicit stack: NESTING_LIMIT calls would overflow a
 * thread's. */
static const char *read_descendants(const Dwarf_Die *root, struct reference_unit *unit)
{
    struct die_stack_entry {
        Dwarf_Die die;
        uint32_t scope;
    } current = {*root, NO_SCOPE};
    VECTOR(struct die_stack_entry) parents = {};
    int result;
    do {
        Dwarf_Die child;
        result = dw.dwarf_child(&current.die, &child);
        if (result == 0) {
            VECTOR_PUSH(&parents, current);
            current.die = child;
        }
        while (result > 0 && parents.count) {
            result = dw.dwarf_siblingof(&current.die, &current.die);
            if (result > 0)
                current = parents.items[--parents.count];
            else
                current.scope = VECTOR_LAST(&parents).scope;
        }
        if (result == 0 && !read_die(&current.die, unit, &current.scope))
            result = -1;
    } while (result == 0 && parents.count <= NESTING_LIMIT);
    free(parents.items);
    if (result == 0)
        return "its DIEs nest too deeply";
    return result < 0 ? dw.dwarf_errmsg(-1) : nullptr;
}

static int compare_range_scopes(const void *left, const void *right)
{
    const struct reference_range *a = left, *b = right;
    return a->function != b->function ? COMPARE(a->function, b->function)
                                      : COMPARE(a->scope, b->scope);
}

/* ---- Lines ---- */

static bool read_rows(Dwarf_Die *root, struct reference_unit *unit)
{
    Dwarf_Lines *lines;
    size_t count = 0;
    if (dw.dwarf_hasattr(root, DW_AT_stmt_list) && dw.dwarf_getsrclines(root, &lines, &count) != 0)
        return false;
    const char *directory = get_comp_dir(root);
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dw.dwarf_onesrcline(lines, i);
        struct reference_row row = {.first_candidate = i};
        int line_number, column;
        dw.dwarf_lineaddr(line, &row.address);
        dw.dwarf_lineendsequence(line, &row.end_sequence);
        dw.dwarf_lineno(line, &line_number);
        dw.dwarf_linecol(line, &column);
        dw.dwarf_linediscriminator(line, &row.location.discriminator);
        const char *name = dw.dwarf_linesrc(line, nullptr, nullptr);
        row.location.file = (struct reference_path){directory, name ? name : ""};
        row.location.line = (uint32_t)line_number;
        row.location.column = (uint32_t)column;
        VECTOR_PUSH(&unit->rows, row);
    }
    return true;
}

size_t reference_unit_count_rows(const struct reference_unit *unit, uint64_t address)
{
    return VECTOR_UPPER_BOUND(&unit->rows, address);
}

/* Finds overlapping function ranges: a tombstoned function at 0 can overlap live code. */
static void find_overlaps(const struct reference_unit *unit, extent_vector *ambiguous_extents)
{
    extent_vector functions = {};
    VECTOR_FOR_EACH (range, &unit->ranges) {
        if (range->scope == range->function)
            VECTOR_PUSH(&functions, range->extent);
    }
    extents_sort(&functions);
    struct extent furthest = {};
    VECTOR_FOR_EACH (extent, &functions) {
        bool is_alias = extent->start == furthest.start && extent->end == furthest.end;
        if (extent->start < furthest.end && !is_alias)
            VECTOR_PUSH(ambiguous_extents,
                        (struct extent){furthest.start, MAX(furthest.end, extent->end)});
        if (extent->end > furthest.end)
            furthest = *extent;
    }
    VECTOR_FREE(&functions);
}

/* libdw puts a sequence's end before every row at its address, even that sequence's own last. Two
 * ends at one address are ICF copies, which began after the end before them. */
static void find_shared_ends(const struct reference_unit *unit, extent_vector *ambiguous_extents)
{
    uint64_t previous_end = 0;
    for (size_t i = 0; i + 1 < unit->rows.count; i++) {
        const struct reference_row *row = &unit->rows.items[i];
        if (!row->end_sequence)
            continue;
        if (row[1].address == row->address && row->address < UINT64_MAX)
            VECTOR_PUSH(ambiguous_extents,
                        (struct extent){row[1].end_sequence ? previous_end : row->address,
                                        row->address + 1});
        previous_end = row->address;
    }
}

static void mark_ambiguous_rows(struct reference_unit *unit)
{
    extent_vector ambiguous_extents = {};
    find_overlaps(unit, &ambiguous_extents);
    find_shared_ends(unit, &ambiguous_extents);
    extents_merge(&ambiguous_extents);
    VECTOR_FOR_EACH (extent, &ambiguous_extents) {
        size_t first = extent->start ? reference_unit_count_rows(unit, extent->start - 1) : 0;
        for (size_t i = first; i < unit->rows.count && unit->rows.items[i].address < extent->end;
             i++) {
            unit->rows.items[i].is_ambiguous = true;
            unit->rows.items[i].first_candidate = first;
        }
    }
    VECTOR_FREE(&ambiguous_extents);
}

const char *reference_unit_read(Dwarf_Die *skeleton, Dwarf_Die *tree, struct reference_unit *unit)
{
    unit->rows.count = unit->scopes.count = unit->ranges.count = unit->variables.count = 0;
    if (!read_rows(skeleton, unit))
        return dw.dwarf_errmsg(-1);
    const char *parse_error = read_descendants(tree, unit);
    if (unit->ranges.count)
        qsort(unit->ranges.items, unit->ranges.count, sizeof *unit->ranges.items,
              compare_range_scopes);
    mark_ambiguous_rows(unit);
    return parse_error;
}

void reference_unit_deinit(struct reference_unit *unit)
{
    VECTOR_FREE(&unit->rows);
    VECTOR_FREE(&unit->scopes);
    VECTOR_FREE(&unit->ranges);
    VECTOR_FREE(&unit->variables);
}
