#include "convert/dwarf/abbrev.h"

#include "format/object/section_error.h"
#include "format/support/dwarf_constants.h"

/* An attribute may take no bytes in a DIE, and still takes time. */
enum { ATTRIBUTE_COUNT_MAX = 1000 };
enum { WINDOW_SIZE = 32 << 10 };

static enum attribute_slot get_attribute_slot(uint64_t name)
{
    static const uint8_t standard_slots[] = {
        [DW_AT_name] = SLOT_NAME,
        [DW_AT_linkage_name] = SLOT_LINKAGE_NAME,
        [DW_AT_decl_file] = SLOT_DECL_FILE,
        [DW_AT_decl_line] = SLOT_DECL_LINE,
        [DW_AT_abstract_origin] = SLOT_ABSTRACT_ORIGIN,
        [DW_AT_specification] = SLOT_SPECIFICATION,
        [DW_AT_low_pc] = SLOT_LOW_PC,
        [DW_AT_high_pc] = SLOT_HIGH_PC,
        [DW_AT_ranges] = SLOT_RANGES,
        [DW_AT_call_file] = SLOT_CALL_FILE,
        [DW_AT_call_line] = SLOT_CALL_LINE,
        [DW_AT_call_column] = SLOT_CALL_COLUMN,
        [DW_AT_location] = SLOT_LOCATION,
        [DW_AT_declaration] = SLOT_DECLARATION,
        [DW_AT_stmt_list] = SLOT_STMT_LIST,
        [DW_AT_language] = SLOT_LANGUAGE,
        [DW_AT_comp_dir] = SLOT_COMP_DIR,
        [DW_AT_dwo_name] = SLOT_DWO_NAME,
        [DW_AT_addr_base] = SLOT_ADDR_BASE,
        [DW_AT_rnglists_base] = SLOT_RNGLISTS_BASE,
        [DW_AT_str_offsets_base] = SLOT_STR_OFFSETS_BASE,
    };
    if (name < sizeof standard_slots)
        return standard_slots[name];
    switch (name) {
    case DW_AT_MIPS_linkage_name:
        return SLOT_LINKAGE_NAME;
    case AT_GNU_DISCRIMINATOR:
        return SLOT_DISCRIMINATOR;
    case DW_AT_GNU_dwo_name:
        return SLOT_DWO_NAME;
    case DW_AT_GNU_dwo_id:
        return SLOT_DWO_ID;
    case DW_AT_GNU_addr_base:
        return SLOT_ADDR_BASE;
    case DW_AT_GNU_ranges_base:
        return SLOT_RANGES_BASE;
    default:
        return SLOT_NONE;
    }
}

struct attribute_specification {
    uint64_t name, form, implicit_value;
};

/* False at the end of an abbreviation. */
ALWAYS_INLINE bool read_specification(struct cursor *at,
                                      struct attribute_specification *specification)
{
    specification->name = cursor_read_uleb(at);
    specification->form = cursor_read_uleb(at);
    specification->implicit_value =
        specification->form == DW_FORM_implicit_const ? cursor_read_sleb(at) : 0;
    return specification->name || specification->form;
}

static uint8_t get_roles(const struct abbrev *abbrev, bool has_expression,
                         const struct dwarf_file *file)
{
    switch (abbrev->tag) {
    case DW_TAG_subprogram:
        return (abbrev->slots & (SLOT_BIT(SLOT_LOW_PC) | SLOT_BIT(SLOT_RANGES)) ? ROLE_FUNCTION
                                                                                : 0) |
               (file->shares_functions ? ROLE_SHARED : 0);
    case DW_TAG_inlined_subroutine:
        return ROLE_INLINED_CALL;
    case DW_TAG_variable:
        if (abbrev->slots & SLOT_BIT(SLOT_LOCATION))
            return has_expression ? ROLE_VARIABLE : 0;
        return file->shares_variables ? ROLE_SHARED : 0;
    case DW_TAG_member: /* a static one, before DWARF 5 */
        return file->shares_variables && abbrev->slots & SLOT_BIT(SLOT_DECLARATION) ? ROLE_SHARED
                                                                                    : 0;
    default:
        return 0;
    }
}

static void compile_attributes(struct abbrev_table *table, const struct dwarf_file *file,
                               struct cursor *at, struct abbrev *abbrev)
{
    bool has_expression = false;
    for (struct attribute_specification given; read_specification(at, &given);) {
        unsigned layout = form_get_layout(given.form, table->encoding);
        enum attribute_slot slot = get_attribute_slot(given.name);
        if (abbrev->attribute_count++ == ATTRIBUTE_COUNT_MAX)
            cursor_fail(at);
        VECTOR_PUSH(&table->attributes,
                    (struct attribute){given.implicit_value, (uint32_t)MIN(given.form, UINT32_MAX),
                                       (uint8_t)layout, (uint8_t)slot});
        abbrev->slots |= SLOT_BIT(slot);
        has_expression |= slot == SLOT_LOCATION && layout >= LAYOUT_BLOCK;
        if (layout > LAYOUT_FIXED_MAX) {
            VECTOR_PUSH(&table->steps, (struct skip_step){layout, 0});
            abbrev->step_count++;
        } else if (abbrev->step_count) {
            VECTOR_LAST(&table->steps).fixed_size += layout;
        } else {
            abbrev->fixed_size += layout;
        }
    }
    abbrev->roles = get_roles(abbrev, has_expression, file);
}

/* Returns whether it reached the table's terminator, or `only_code`. */
static bool compile_abbrevs(struct abbrev_table *table, const struct dwarf_file *file,
                            uint64_t only_code, struct cursor *at)
{
    table->abbrevs.count = table->attributes.count = table->steps.count = 0;
    while (cursor_get_remaining(at)) {
        uint64_t code = cursor_read_uleb(at);
        if (!code)
            return !at->failed;
        uint64_t tag = cursor_read_uleb(at);
        struct abbrev abbrev = {.code = code,
                                .tag = (uint16_t)MIN(tag, UINT16_MAX),
                                .has_children = cursor_read_u8(at),
                                .first_step = (uint32_t)table->steps.count,
                                .first_attribute = (uint32_t)table->attributes.count};
        if (only_code && code != only_code) {
            for (struct attribute_specification skipped; read_specification(at, &skipped);)
                continue;
            continue;
        }
        compile_attributes(table, file, at, &abbrev);
        VECTOR_PUSH(&table->abbrevs, abbrev);
        if (only_code)
            return !at->failed;
    }
    return false;
}

static int compare_codes(const void *left, const void *right)
{
    return COMPARE(((const struct abbrev *)left)->code, ((const struct abbrev *)right)->code);
}

static size_t count_dense_codes(const struct abbrev_table *table)
{
    size_t count = 0;
    while (count < table->abbrevs.count && table->abbrevs.items[count].code == count + 1)
        count++;
    return count;
}

static void index_abbrevs(struct abbrev_table *table)
{
    if (count_dense_codes(table) < table->abbrevs.count)
        qsort(table->abbrevs.items, table->abbrevs.count, sizeof(struct abbrev), compare_codes);
    table->dense_count = count_dense_codes(table);
    memset(table->strides, 0, sizeof table->strides);
    table->strides[0] = (struct die_stride){1, -1};
    for (size_t code = 1; code <= MIN(table->dense_count, 0x7f); code++) {
        const struct abbrev *abbrev = &table->abbrevs.items[code - 1];
        if (!abbrev->roles && !abbrev->step_count && abbrev->fixed_size < UINT8_MAX)
            table->strides[code] = (struct die_stride){(uint8_t)(abbrev->fixed_size + 1),
                                                       abbrev->has_children ? 1 : 0};
    }
}

bool abbrev_table_compile(struct abbrev_table *table, const struct dwarf_file *file,
                          uint64_t offset, struct encoding encoding, uint64_t only_code,
                          struct error *error)
{
    table->read_size = 0;
    if (table->is_complete && table->offset == offset &&
        memcmp(&table->encoding, &encoding, sizeof encoding) == 0)
        return true;
    table->offset = offset;
    table->encoding = encoding;
    table->window.read_size = WINDOW_SIZE;
    const struct section_data *section = &file->sections[SECTION_ABBREV];
    struct cursor at;
    bool is_too_wide;
    /* A table's size shows only at its end. The last of a section may lack its terminator. */
    for (size_t size = 1;; size = 2 * table->read_size) {
        at = section_data_peek(section, &table->window, offset, size);
        const uint8_t *start = at.at;
        bool reaches_end = at.failed || offset + cursor_get_remaining(&at) == section->size;
        bool has_ended = compile_abbrevs(table, file, only_code, &at);
        table->read_size = (size_t)(at.at - start);
        is_too_wide = table->abbrevs.count &&
                      VECTOR_LAST(&table->abbrevs).attribute_count > ATTRIBUTE_COUNT_MAX;
        if (has_ended || reaches_end || is_too_wide)
            break;
    }
    index_abbrevs(table);
    table->is_complete = !at.failed && !only_code;
    if (is_too_wide)
        return section_error_set(error, file->object, ".debug_abbrev", offset,
                                 "an abbreviation is over the limit of %d attributes",
                                 ATTRIBUTE_COUNT_MAX);
    return !at.failed || section_error_set(error, file->object, ".debug_abbrev", offset,
                                           "the abbreviation table is malformed or truncated");
}

void abbrev_table_free(struct abbrev_table *table)
{
    VECTOR_FREE(&table->abbrevs);
    VECTOR_FREE(&table->attributes);
    VECTOR_FREE(&table->steps);
    VECTOR_FREE(&table->window.bytes);
}

const struct abbrev *abbrev_table_search(const struct abbrev_table *table, uint64_t code)
{
    if (!table->abbrevs.count)
        return nullptr;
    return bsearch(&(struct abbrev){.code = code}, table->abbrevs.items, table->abbrevs.count,
                   sizeof(struct abbrev), compare_codes);
}

/* Returns the size of the whole abbreviations that it read. */
static size_t scan_references(struct dwarf_file *file, struct cursor at)
{
    const uint8_t *start = at.at;
    const uint8_t *end = start;
    for (; cursor_get_remaining(&at); end = at.failed ? end : at.at) {
        if (!cursor_read_uleb(&at))
            continue;
        uint64_t tag = cursor_read_uleb(&at);
        cursor_read_u8(&at);
        for (struct attribute_specification given; read_specification(&at, &given);) {
            if ((given.form != DW_FORM_ref_addr && given.form != DW_FORM_indirect) || at.failed ||
                (given.name != DW_AT_abstract_origin && given.name != DW_AT_specification))
                continue;
            file->shares_functions |= tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
            file->shares_variables |= tag == DW_TAG_variable;
        }
    }
    return (size_t)(end - start);
}

void abbrev_find_shared_dies(struct dwarf_file *file)
{
    const struct section_data *section = &file->sections[SECTION_ABBREV];
    file->shares_functions = file->shares_variables = file->kind == DWARF_FILE_SUPPLEMENT;
    struct window window = {};
    size_t size = WINDOW_SIZE;
    for (uint64_t offset = 0; offset < section->size;) {
        size_t scanned_size =
            scan_references(file, section_data_peek(section, &window, offset, size));
        if (!scanned_size && size >= section->size - offset)
            break;
        size = scanned_size ? WINDOW_SIZE : 2 * size;
        offset += scanned_size;
    }
    VECTOR_FREE(&window.bytes);
}
