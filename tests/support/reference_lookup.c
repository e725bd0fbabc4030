/* The section "Lookups" of SPEC.md. */
#include "tests/support/reference_decoder.h"
#include "tests/support/reference_index.h"

static const char *get_name(const struct reference_index *index, uint64_t string_index)
{
    REQUIRE(string_index < index->parts[NAMES].count);
    return index->parts[NAMES].strings[string_index];
}

static const char *get_path(const struct reference_index *index, uint64_t string_index,
                            unsigned flags)
{
    REQUIRE(string_index < index->parts[PATHS].count);
    const char *full_path = index->parts[PATHS].strings[string_index];
    return flags & SYMDEX_RELATIVE_PATHS
               ? full_path + get_record(index, FILES, string_index)->file.relative
               : full_path;
}

/* Counts the `items` that start at or before `address`. Each has `size` bytes and starts with
 * one. */
static size_t find_upper_bound(const void *items, size_t count, size_t size, uint64_t address)
{
    size_t found = 0;
    for (size_t step = SIZE_MAX / 2 + 1; step; step /= 2) {
        if (step <= count - found &&
            *(const uint64_t *)((const char *)items + (found + step - 1) * size) <= address)
            found += step;
    }
    return found;
}

static uint64_t untag_address(const struct reference_index *index, uint64_t address)
{
    const uint64_t top = UINT64_C(0xff) << 56;
    if (!(index->info.flags & 0x20))
        return address;
    return address >> 55 & 1 ? address | top : address & ~top;
}

/* A link to symbols. */
static uint64_t find_symbol(const struct reference_index *index, uint64_t address)
{
    const struct reference_part *symbols = &index->parts[SYMBOLS];
    uint64_t link =
        find_upper_bound(symbols->records, symbols->count, sizeof(union reference_record), address);
    while (link) {
        const union reference_record *symbol = get_record(index, SYMBOLS, link - 1);
        if (address - symbol->symbol.address < symbol->symbol.extent)
            break;
        link = symbol->symbol.enclosing ? link - symbol->symbol.enclosing : 0;
    }
    return link;
}

static const struct reference_index_row *find_row(const struct reference_index *index,
                                                  uint64_t address)
{
    static const struct reference_index_row empty_row;
    size_t link = find_upper_bound(index->rows.items, index->rows.count, sizeof empty_row, address);
    return link ? &index->rows.items[link - 1] : &empty_row;
}

static const struct reference_index_row *find_neighbor(const struct reference_index *index,
                                                       uint64_t address)
{
    size_t link = find_upper_bound(index->rows.items, index->rows.count,
                                   sizeof(struct reference_index_row), address);
    if (link && !index->rows.items[link - 1].line)
        link--;
    REQUIRE(link && index->rows.items[link - 1].line);
    return &index->rows.items[link - 1];
}

static const struct reference_index_row *find_nearest_row(const struct reference_index *index,
                                                          const struct reference_index_row *row,
                                                          uint64_t address, unsigned flags)
{
    uint64_t earlier = row->start - (row->previous_distance - 1),
             later = row->start + (row->next_distance - 1);
    bool use_previous = row->previous_distance && flags & SYMDEX_NEAREST_PREV;
    bool use_next = row->next_distance && flags & SYMDEX_NEAREST_NEXT;
    if (use_previous && (!use_next || address - earlier <= later - address))
        return find_neighbor(index, earlier);
    return use_next ? find_neighbor(index, later) : row;
}

static void set_start(symdex_frame *frame, uint64_t address)
{
    frame->start_address = address;
    frame->flags |= SYMDEX_FRAME_HAS_START;
}

static void set_function(const struct reference_index *index,
                         const union reference_record *function, unsigned flags,
                         symdex_frame *frame)
{
    uint64_t short_name = flags & SYMDEX_SHORT_NAMES ? function->function.short_name : 0;
    frame->name = get_name(index, short_name ? short_name - 1 : function->function.name);
    if (index->info.detail == 0) {
        frame->start_file = get_path(index, function->function.file, flags);
        frame->start_line = (uint32_t)function->function.line;
    }
}

static void set_symbol(const struct reference_index *index, uint64_t link, symdex_frame *frame)
{
    const union reference_record *symbol = get_record(index, SYMBOLS, link - 1);
    frame->name = get_name(index, symbol->symbol.name);
    set_start(frame, symbol->symbol.address);
}

static symdex_frame create_frame(const char *file, uint64_t line, uint64_t column,
                                 uint64_t discriminator)
{
    return (symdex_frame){.name = "",
                          .start_file = "",
                          .file = file,
                          .line = (uint32_t)line,
                          .column = (uint32_t)column,
                          .discriminator = (uint32_t)discriminator};
}

/* frames[0] has its location already. */
static size_t read_function_frames(const struct reference_index *index,
                                   const struct reference_index_row *row, unsigned flags,
                                   symdex_frame *frames)
{
    const union reference_record *function_range =
        get_record(index, FUNCTION_RANGES, row->function_range - 1);
    symdex_frame *frame = frames;
    for (uint64_t link = row->inlined_call; link;) {
        const union reference_record *inlined_call = get_record(index, INLINED_CALLS, link - 1),
                                     *call_site = get_call_site(index, link);
        set_function(index, get_function(index, row->function_range, link), flags, frame);
        if (inlined_call->inlined_call.start)
            set_start(frame,
                      function_range->function_range.base + inlined_call->inlined_call.start - 1);
        REQUIRE(frame + 1 < frames + REFERENCE_FRAMES_MAX);
        *++frame = create_frame(get_path(index, call_site->call_site.file, flags),
                                call_site->call_site.line, call_site->call_site.column,
                                call_site->call_site.discriminator);
        link = inlined_call->inlined_call.parent ? link - inlined_call->inlined_call.parent : 0;
    }
    set_function(index, get_function(index, row->function_range, 0), flags, frame);
    if (function_range->function_range.starts_at_base)
        set_start(frame, function_range->function_range.base);
    if (function_range->function_range.symbol && !(flags & SYMDEX_SHORT_NAMES))
        set_symbol(index, function_range->function_range.symbol, frame);
    return (size_t)(frame - frames) + 1;
}

size_t reference_lookup(const struct reference_index *index, uint64_t address, unsigned flags,
                        symdex_frame frames[REFERENCE_FRAMES_MAX])
{
    address = untag_address(index, address);
    const struct reference_index_row *row = find_row(index, address),
                                     *location_row = find_nearest_row(index, row, address, flags);
    frames[0] = create_frame(get_path(index, location_row->file, flags), location_row->line,
                             location_row->column, location_row->discriminator);
    frames[0].flags = location_row == row ? 0 : SYMDEX_FRAME_APPROXIMATE;
    if (row->function_range)
        return read_function_frames(index, row, flags, frames);

    uint64_t link = flags & SYMDEX_SHORT_NAMES ? 0 : find_symbol(index, address);
    if (link) {
        const union reference_record *symbol = get_record(index, SYMBOLS, link - 1);
        set_symbol(index, link, frames);
        if (!row->has_location && !symbol->symbol.line)
            frames->file = get_path(index, symbol->symbol.file, flags);
    }
    return row->has_location || link;
}

symdex_symbol reference_get_symbol(const struct reference_index *index, size_t record_index)
{
    const union reference_record *symbol = get_record(index, SYMBOLS, record_index);
    uint64_t flags = symbol->symbol.flags;
    return (symdex_symbol){.name = get_name(index, symbol->symbol.name),
                           .file = get_path(index, symbol->symbol.file, 0),
                           .address = symbol->symbol.address,
                           .size = flags & 4 ? 0 : symbol->symbol.extent,
                           .extent = symbol->symbol.extent,
                           .line = (uint32_t)symbol->symbol.line,
                           .flags = (flags & 1 ? SYMDEX_SYMBOL_CODE : 0) |
                                    (flags & 2 ? SYMDEX_SYMBOL_LOCAL : 0)};
}

bool reference_find_symbol(const struct reference_index *index, uint64_t address,
                           symdex_symbol *symbol)
{
    uint64_t link = find_symbol(index, untag_address(index, address));
    if (link)
        *symbol = reference_get_symbol(index, link - 1);
    return link;
}

symdex_section reference_get_section(const struct reference_index *index, size_t record_index)
{
    const union reference_record *section = get_record(index, SECTIONS, record_index);
    return (symdex_section){.name = get_name(index, section->section.name),
                            .address = section->section.address,
                            .size = section->section.size,
                            .executable = (uint32_t)section->section.executable};
}

const symdex_info *reference_get_info(const struct reference_index *index)
{
    return &index->info;
}
