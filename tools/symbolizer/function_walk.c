#include "tools/symbolizer/function_walk.h"

#include "format/support/intern_table.h"
#include "format/support/vector.h"

struct function_builder {
    function_visitor *visit;
    void *context;
    unsigned flags;
    bool stopped;

    VECTOR(symdex_section) code; /* the executable sections */
    size_t next_code;            /* the first that does not end before the last range */

    struct function_info info; /* under way, if there are rows */
    VECTOR(struct function_row) rows;
    VECTOR(struct inline_node) scopes;
    VECTOR(struct function_span) spans;
    u32_vector open;              /* the last range's scopes, outermost first */
    struct intern_table children; /* numbers the scopes from 1 on, by parent and instance */
};

static symdex_status read_code_sections(const symdex *index, struct function_builder *builder)
{
    for (size_t i = 0; i < symdex_get_info(index)->section_count; i++) {
        symdex_section section;
        symdex_status status = symdex_get_section(index, i, &section);
        if (status != SYMDEX_OK)
            return status;
        if (section.executable)
            VECTOR_PUSH(&builder->code, section);
    }
    return SYMDEX_OK;
}

/* A lookup names whichever symbol covers an address, be it a variable's. */
static bool is_code(struct function_builder *builder, const symdex_range *range)
{
    if (range->frames[0].flags & (SYMDEX_FRAME_FUNCTION | SYMDEX_FRAME_LOCATED))
        return true;
    for (; builder->next_code < builder->code.count; builder->next_code++) {
        const symdex_section *section = &builder->code.items[builder->next_code];
        if (range->start < section->address)
            return false;
        if (range->start - section->address < section->size)
            return true;
    }
    return builder->code.count == 0;
}

static void open_scope(struct function_builder *builder, uint32_t scope_index, uint64_t address)
{
    uint32_t span = (uint32_t)builder->spans.count;
    VECTOR_PUSH(&builder->spans, (struct function_span){.start = address});
    struct inline_node *scope = &builder->scopes.items[scope_index];
    if (scope->span_count++)
        builder->spans.items[scope->last_span].next = span;
    else
        scope->first_span = span;
    scope->last_span = span;
    VECTOR_PUSH(&builder->open, scope_index);
}

static void close_scopes(struct function_builder *builder, size_t kept, uint64_t address)
{
    while (builder->open.count > kept) {
        uint32_t scope = builder->open.items[--builder->open.count];
        builder->spans.items[builder->scopes.items[scope].last_span].end = address;
    }
}

/* The scope of an inlined frame, whose call site is the location in the frame after it. */
static uint32_t intern_child_scope(struct function_builder *builder, uint32_t parent,
                                   const symdex_frame *frame)
{
    uint32_t scope_index =
        intern_table_add_u64(&builder->children, (uint64_t)parent << 32 | frame->instance) + 1;
    if (scope_index < builder->scopes.count)
        return scope_index;

    (void)VECTOR_RESERVE(&builder->scopes, 1);
    struct inline_node *scopes = builder->scopes.items;
    scopes[builder->scopes.count++] =
        (struct inline_node){.name = frame->name,
                             .call_file = frame[1].file,
                             .start_address = frame->start_address,
                             .has_start = frame->flags & SYMDEX_FRAME_HAS_START,
                             .call_line = frame[1].line,
                             .call_column = frame[1].column,
                             .call_discriminator = frame[1].discriminator,
                             .instance = frame->instance,
                             .depth = scopes[parent].depth + 1,
                             .parent = parent};
    if (scopes[parent].first_child)
        scopes[scopes[parent].last_child].next_sibling = scope_index;
    else
        scopes[parent].first_child = scope_index;
    scopes[parent].last_child = scope_index;
    return scope_index;
}

/* Makes the open scopes those of a range. */
static void enter_scopes(struct function_builder *builder, const symdex_range *range)
{
    const symdex_frame *outermost = &range->frames[range->count - 1];
    size_t depth = 1;
    while (depth < range->count && depth < builder->open.count &&
           builder->scopes.items[builder->open.items[depth]].instance ==
               (outermost - depth)->instance)
        depth++;
    close_scopes(builder, depth, range->start);

    uint32_t scope = builder->open.items[depth - 1];
    for (; depth < range->count; depth++) {
        scope = intern_child_scope(builder, scope, outermost - depth);
        open_scope(builder, scope, range->start);
    }
}

static bool is_same_location(const struct function_row *a, const struct function_row *b)
{
    return a->line == b->line && a->column == b->column && a->file == b->file &&
           a->discriminator == b->discriminator && a->in_line_table == b->in_line_table;
}

static void add_row(struct function_builder *builder, const symdex_range *range)
{
    const symdex_frame *frame = range->frames;
    struct function_row row = {.start = range->start,
                               .file = frame->file,
                               .line = frame->line,
                               .column = frame->column,
                               .discriminator = frame->discriminator,
                               .in_line_table = frame->flags & SYMDEX_FRAME_LOCATED};
    builder->info.end = range->end;
    builder->info.located |= row.line || row.file[0];
    if (!builder->rows.count || !is_same_location(&VECTOR_LAST(&builder->rows), &row))
        VECTOR_PUSH(&builder->rows, row);
}

static void begin_function(struct function_builder *builder, const symdex_frame *function,
                           uint64_t start)
{
    builder->info = (struct function_info){.start = start, .function = *function};
    VECTOR_PUSH(&builder->scopes,
                (struct inline_node){.name = function->name,
                                     .call_file = "",
                                     .start_address = function->start_address,
                                     .has_start = function->flags & SYMDEX_FRAME_HAS_START,
                                     .instance = function->instance});
    open_scope(builder, 0, start);
}

static void end_function(struct function_builder *builder)
{
    struct function_info *info = &builder->info;
    close_scopes(builder, 0, info->end);
    info->rows = builder->rows.items;
    info->row_count = builder->rows.count;
    info->scopes = builder->scopes.items;
    info->scope_count = builder->scopes.count;
    info->spans = builder->spans.items;
    builder->stopped = !builder->visit(builder->context, info);

    builder->rows.count = builder->scopes.count = builder->spans.count = 0;
    intern_table_clear(&builder->children);
}

static bool continues_function(const struct function_builder *builder, const symdex_frame *function,
                               uint64_t start)
{
    const struct function_info *info = &builder->info;
    const symdex_frame *first = &info->function;
    if (start != info->end || function->name != first->name ||
        function->start_address != first->start_address)
        return false;
    /* A symbol holds its code together, even where the DWARF describes only a part. */
    return function->instance == first->instance ||
           (function->flags & SYMDEX_FRAME_SYMBOL && !(builder->flags & SYMDEX_DWARF_NAMES));
}

static int add_range(void *context, const symdex_range *range)
{
    struct function_builder *builder = context;
    if (!is_code(builder, range))
        return 0;
    const symdex_frame *function = &range->frames[range->count - 1];
    if (builder->rows.count && !continues_function(builder, function, range->start)) {
        end_function(builder);
        if (builder->stopped)
            return 1;
    }
    if (!builder->rows.count)
        begin_function(builder, function, range->start);
    enter_scopes(builder, range);
    add_row(builder, range);
    return 0;
}

symdex_status function_walk(const symdex *index, uint64_t start, uint64_t end, unsigned flags,
                            function_visitor *visit, void *context)
{
    struct function_builder builder = {.visit = visit, .context = context, .flags = flags};
    symdex_status status = read_code_sections(index, &builder);
    if (status == SYMDEX_OK)
        status = symdex_walk(index, start, end, flags, add_range, &builder);
    if (status == SYMDEX_OK && builder.rows.count)
        end_function(&builder);

    free(builder.code.items);
    free(builder.rows.items);
    free(builder.scopes.items);
    free(builder.spans.items);
    free(builder.open.items);
    intern_table_free(&builder.children);
    return status;
}

uint32_t function_find_next_inline(const struct function_info *info, uint32_t scope)
{
    if (info->scopes[scope].first_child)
        return info->scopes[scope].first_child;
    while (scope && !info->scopes[scope].next_sibling)
        scope = info->scopes[scope].parent;
    return info->scopes[scope].next_sibling;
}
