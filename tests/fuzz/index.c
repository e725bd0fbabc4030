/* An index with valid checksums and arbitrary content. */
#include "format/index/index_builder.h"
#include "format/support/hints.h"
#include "format/support/memory.h"
#include "format/support/vector.h"
#include "query/symdex.h"
#include "tests/fuzz/fuzz.h"
#include "tools/print/dwarf/debug_file.h"

#include <fcntl.h>
#include <unistd.h>

enum { FRAMES = 8, RANGES_MAX = 2000, SYMBOLS_MAX = 200 };

struct query_state {
    const symdex *index;
    size_t range_count;
    size_t string_bytes; /* of every string, so that each is read to its end */
};

static void query_address(struct query_state *query_state, uint64_t address)
{
    static const unsigned flags[] = {0, SYMDEX_SHORT_NAMES | SYMDEX_NEAREST_EITHER,
                                     SYMDEX_DWARF_NAMES | SYMDEX_RELATIVE_PATHS |
                                         SYMDEX_NEAREST_NEXT};
    symdex_frame frames[FRAMES];
    symdex_symbol symbols[FRAMES];
    size_t count;
    for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
        symdex_lookup(query_state->index, address, flags[i], frames, FRAMES, &count);
        for (size_t depth = 0; depth < MIN(count, FRAMES); depth++)
            query_state->string_bytes += strlen(frames[depth].name) + strlen(frames[depth].file) +
                                         strlen(frames[depth].start_file);
    }
    symdex_lookup_data(query_state->index, address, SYMDEX_RELATIVE_PATHS, symbols, FRAMES, &count);
    for (size_t i = 0; i < MIN(count, FRAMES); i++)
        query_state->string_bytes += strlen(symbols[i].name) + strlen(symbols[i].file);
}

static int visit_range(void *context, const symdex_range *range)
{
    struct query_state *query_state = context;
    if (range->start >= range->end || !range->count)
        abort();
    query_address(query_state, range->start);
    return ++query_state->range_count > RANGES_MAX;
}

static void query_index(const symdex *index)
{
    struct query_state query_state = {.index = index};
    const symdex_info *info = symdex_get_info(index);
    symdex_status walk_status = symdex_walk(index, 0, UINT64_MAX, 0, visit_range, &query_state);
    query_state.range_count = 0;
    symdex_find_line(index, "chain.c", 6, 0, visit_range, &query_state, nullptr);
    symdex_find_function(index, (const char *[]){"main", "leaf"}, 2, 0, visit_range, &query_state);
    for (size_t i = 0; i < MIN(info->symbol_count, SYMBOLS_MAX); i++) {
        symdex_symbol symbol;
        size_t count;
        if (symdex_get_symbol(index, i, &symbol) == SYMDEX_OK) {
            query_address(&query_state, symbol.address + symbol.extent);
            symdex_find_symbol(index, symbol.name, &symbol, 1, &count);
        }
    }
    for (size_t i = 0; i < MIN(info->section_count, SYMBOLS_MAX); i++) {
        symdex_section section;
        symdex_placement placement;
        if (symdex_get_section(index, i, &section) == SYMDEX_OK)
            symdex_place_mapping(
                index, &(symdex_mapping){.limit = section.size, .file_offset = section.address},
                &placement);
    }
    /* What passes verification must be usable. */
    if (symdex_verify(index, nullptr) == SYMDEX_OK && walk_status == SYMDEX_DAMAGED)
        abort();
}

static void export_index(const symdex *index)
{
    struct error error = {};
    int fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (debug_file_check_exportable(index, "index", &error))
        debug_file_write(index, fd, "/dev/null", &error);
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *bytes = memory_copy(data, size);
    size_t chunks = (size + CHUNK_SIZE + CHECKSUM_SIZE - 1) / (CHUNK_SIZE + CHECKSUM_SIZE);
    size_t content_size = size - MIN(size, chunks * CHECKSUM_SIZE);
    if (content_size >= IMAGE_PADDING && count_chunks(content_size) == chunks)
        image_write_checksums(bytes, content_size);
    symdex *index;
    symdex_options options = {.size = sizeof options, .flags = size % 2 ? SYMDEX_OPEN_PRELOAD : 0};
    if (symdex_open_memory(bytes, size, &options, nullptr, &index) == SYMDEX_OK) {
        query_index(index);
        export_index(index);
        symdex_close(index);
    }
    free(bytes);
    return 0;
}
