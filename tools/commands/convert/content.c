#include "tools/commands/convert/content.h"

#include "convert/container/container.h"
#include "tools/support/subprocess.h"
#include "tools/symbolizer/function_walk.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

enum { READ_SIZE = 64 * 1024, EXIT_CONTENT_DIFFERS = 3 };

/* ---- Indexes ---- */

static void hash_record(uint64_t *hash, const char *text, uint64_t address, uint32_t line)
{
    const uint64_t numbers[] = {address, line};
    *hash = XXH3_64bits_withSeed(numbers, sizeof numbers, *hash);
    *hash = XXH3_64bits_withSeed(text, strlen(text), *hash);
}

static bool hash_function(void *context, const struct function_info *function)
{
    for (size_t i = 0; i < function->scope_count; i++)
        hash_record(context, function->scopes[i].name, function->start,
                    function->scopes[i].call_line);
    for (size_t i = 0; i < function->row_count; i++)
        hash_record(context, function->rows[i].file, function->rows[i].start,
                    function->rows[i].line);
    return true;
}

struct line_hash {
    uint64_t hash;
    const char *file; /* of the previous row */
    uint32_t line;
};

/* Skips repeated locations, because symbols decide where functions, and so rows, are split. */
static bool hash_lines(void *context, const struct function_info *function)
{
    struct line_hash *state = context;
    for (size_t i = 0; i < function->row_count; i++) {
        auto row = &function->rows[i];
        if (!row->line || (row->line == state->line && strcmp(row->file, state->file) == 0))
            continue;
        hash_record(&state->hash, row->file, row->start, row->line);
        state->file = row->file;
        state->line = row->line;
    }
    return true;
}

static bool hash_line_tables(const symdex *index, uint64_t *hash)
{
    struct line_hash state = {};
    bool ok = function_walk(index, 0, UINT64_MAX, 0, hash_lines, &state) == SYMDEX_OK;
    *hash = state.hash;
    return ok;
}

/* Hashes decoded records, so that the result depends neither on the encoding nor on whether the
 * index has file offsets. */
static bool hash_index(const symdex *index, uint64_t *hash)
{
    for (size_t i = 0; i < symdex_get_info(index)->symbol_count; i++) {
        symdex_symbol symbol;
        if (symdex_get_symbol(index, i, &symbol) != SYMDEX_OK)
            return false;
        hash_record(hash, symbol.name, symbol.address, symbol.line);
    }
    return function_walk(index, 0, UINT64_MAX, 0, hash_function, hash) == SYMDEX_OK;
}

bool content_differs_between_indexes(const symdex *left, const symdex *right)
{
    const symdex_info *a = symdex_get_info(left), *b = symdex_get_info(right);
    uint64_t left_hash = 0, right_hash = 0;
    /* A debug file lacks its binary's PLT stubs, and function names depend on the symbols. */
    auto hash = a->symbol_count == b->symbol_count ? hash_index : hash_line_tables;
    return !a->missing && !b->missing && a->detail == b->detail &&
           !((a->flags | b->flags) & SYMDEX_BINARY_PREFIX_MAPS) && hash(left, &left_hash) &&
           hash(right, &right_hash) && left_hash != right_hash;
}

/* ---- Binaries ---- */

/* Returns 0 after a read error. */
static uint64_t hash_dwarf_sections(const struct object_file *file)
{
    struct error error = {};
    uint8_t *buffer = memory_allocate(READ_SIZE);
    uint64_t hash = 0;
    for (size_t i = 0; i < file->section_count; i++) {
        const struct object_section *section = &file->sections[i];
        if (!section->stored || !section_is_dwarf(section, nullptr))
            continue;
        for (uint64_t offset = 0; offset < section->size; offset += READ_SIZE) {
            size_t size = (size_t)MIN(section->size - offset, (uint64_t)READ_SIZE);
            if (!object_file_read(file, section->offset + offset, size, &error, buffer))
                break;
            hash = XXH3_64bits_withSeed(buffer, size, hash);
        }
    }
    free(buffer);
    return error_is_set(&error) ? 0 : hash;
}

/* Returns nullptr after a failure. For a child process: nothing is released. */
static symdex *convert_to_memory(const struct object_file *file,
                                 const struct convert_options *options)
{
    struct error error = {};
    struct convert_report report = {};
    symdex *index = nullptr;
    int fd = memfd_create("symdex", MFD_CLOEXEC);
    if (fd < 0 || !convert(file, options, fd, file->path, &error, &report))
        return nullptr;
    void *bytes = mmap(nullptr, (size_t)report.size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes != MAP_FAILED)
        symdex_open_memory(bytes, (size_t)report.size, nullptr, nullptr, &index);
    return index;
}

static bool differs_after_conversion(const struct object_file *left,
                                     const struct object_file *right,
                                     struct convert_options options)
{
    pid_t child = subprocess_start();
    if (child == 0) {
        options.prefix_map_count = 0;
        const symdex *a = convert_to_memory(left, &options),
                     *b = convert_to_memory(right, &options);
        _exit(a && b && content_differs_between_indexes(a, b) ? EXIT_CONTENT_DIFFERS : 0);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) &&
           WEXITSTATUS(status) == EXIT_CONTENT_DIFFERS;
}

bool content_differs_between_files(const char *left, const char *right, const char *arch,
                                   const struct convert_options *options)
{
    struct error error = {};
    struct object_file a, b;
    if (!container_open_object(left, arch, &error, &a))
        return false;
    bool differs = false;
    if (container_open_object(right, arch, &error, &b)) {
        differs = hash_dwarf_sections(&a) != hash_dwarf_sections(&b) &&
                  differs_after_conversion(&a, &b, *options);
        object_file_close(&b);
    }
    object_file_close(&a);
    return differs;
}
