#include "tools/print/dwarf/strings.h"

/* The size of the DW_AT_comp_dir that readers join with the rest of `path` into the same text, or 0
 * if there is none. `prefix_size` includes the separator. */
static size_t get_directory_size(const char *path, size_t prefix_size)
{
    if (!prefix_size || path[prefix_size - 1] != '/' || path[prefix_size] == '/' ||
        !path[prefix_size])
        return 0;
    return prefix_size > 1 && path[prefix_size - 2] != '/' ? prefix_size - 1 : prefix_size;
}

struct build_directories {
    struct intern_table names;
    u32_vector offsets;
};

static uint32_t intern_directory(struct dwarf_strings *strings,
                                 struct build_directories *directories, const char *path,
                                 size_t size)
{
    uint32_t index = intern_table_add_string(&directories->names, path, size);
    if (index == directories->offsets.count) {
        VECTOR_PUSH(&directories->offsets, (uint32_t)strings->line_strings.count);
        bytes_append(&strings->line_strings, path, size);
        VECTOR_PUSH(&strings->line_strings, 0);
    }
    return directories->offsets.items[index];
}

static void read_paths(struct dwarf_strings *strings)
{
    struct query *query = &strings->query;
    struct build_directories directories = {};
    intern_directory(strings, &directories, "", 0);
    for (uint64_t i = 0; i < MAX(query->index->paths.count, 1); i++) {
        const char *text = query_get_path(query, i);
        const char *relative = query_get_relative_path(query, i);
        if (query->status != SYMDEX_OK)
            break;
        size_t prefix_size = (size_t)(relative - text);
        struct exported_path path = {
            .directory_offset = intern_directory(strings, &directories, text,
                                                 get_directory_size(text, prefix_size)),
            .is_absolute = text[0] == '/',
        };
        path.offset = (uint32_t)strings->line_strings.count;
        path.relative_offset = path.offset + (uint32_t)prefix_size;
        bytes_append_string(&strings->line_strings, text);
        intern_table_add_u64(&strings->path_indexes, (uintptr_t)text);
        VECTOR_PUSH(&strings->paths, path);
    }
    intern_table_free(&directories.names);
    VECTOR_FREE(&directories.offsets);
}

void dwarf_strings_init(struct dwarf_strings *strings, const symdex *index)
{
    *strings = (struct dwarf_strings){
        .query = {.index = index},
        .name_offsets = ALLOCATE_ZEROED(uint32_t, index->names.count + 1),
        .names_size = 1,
    };
    read_paths(strings);
    /* GCC's name for a unit that is no single source file, which gdb knows. */
    strings->unit_name_offset = (uint32_t)strings->line_strings.count;
    bytes_append_string(&strings->line_strings, "<artificial>");
}

void dwarf_strings_deinit(struct dwarf_strings *strings)
{
    memory_free(strings->name_offsets);
    VECTOR_FREE(&strings->used_names);
    VECTOR_FREE(&strings->line_strings);
    VECTOR_FREE(&strings->paths);
    intern_table_free(&strings->path_indexes);
}

/* A frame's `instance` is the link to its function range or its inlined call. */
uint32_t dwarf_strings_find_function(struct dwarf_strings *strings, const struct inline_node *scope)
{
    struct query *query = &strings->query;
    if (!scope->depth)
        return (uint32_t)query_read_record(query, PART_FUNCTION_RANGES, scope->instance - 1)
            .at[FUNCTION_RANGE_FUNCTION];
    struct record call =
        QUERY_READ_RECORD(query, PART_INLINED_CALLS, INLINED_CALL, scope->instance - 1);
    return (uint32_t)QUERY_READ_RECORD(query, PART_CALL_SITES, CALL_SITE,
                                       call.at[INLINED_CALL_SITE])
        .at[CALL_SITE_FUNCTION];
}

static uint32_t intern_name(struct dwarf_strings *strings, uint64_t name_index)
{
    const char *name = query_get_name(&strings->query, name_index);
    if (!*name)
        return 0;
    if (!strings->name_offsets[name_index]) {
        strings->name_offsets[name_index] = (uint32_t)strings->names_size;
        strings->names_size += strlen(name) + 1;
        VECTOR_PUSH(&strings->used_names, (uint32_t)name_index);
    }
    return strings->name_offsets[name_index];
}

struct exported_declaration dwarf_strings_read_declaration(struct dwarf_strings *strings,
                                                           uint32_t function_index)
{
    struct query *query = &strings->query;
    struct record function = QUERY_READ_RECORD(query, PART_FUNCTIONS, FUNCTION, function_index);
    uint32_t name = intern_name(strings, function.at[FUNCTION_NAME]);
    struct exported_declaration declaration = {.name = name};
    /* Debuggers demangle only a linkage name, and a reduced index has no other. */
    const char *text = query_get_name(query, function.at[FUNCTION_NAME]);
    if (function.at[FUNCTION_SHORT_NAME] || strncmp(text, "_Z", 2) == 0 ||
        strncmp(text, "_R", 2) == 0)
        declaration.linkage_name = name;
    if (function.at[FUNCTION_SHORT_NAME])
        declaration.name = intern_name(strings, function.at[FUNCTION_SHORT_NAME] - 1);

    if (function.at[FUNCTION_FILE] >= strings->paths.count) {
        query_fail(query, SYMDEX_DAMAGED);
    } else if (query->index->header.detail == DETAIL_FULL) {
        declaration.path_index = (uint32_t)function.at[FUNCTION_FILE];
        declaration.line = (uint32_t)function.at[FUNCTION_LINE];
    }
    return declaration;
}

void dwarf_strings_write_sections(struct dwarf_strings *strings, struct elf_writer *elf)
{
    const Elf64_Shdr header = {
        .sh_type = SHT_PROGBITS, .sh_flags = SHF_MERGE | SHF_STRINGS, .sh_entsize = 1};
    elf_begin_section(elf, ".debug_line_str", header);
    elf_append_bytes(elf, strings->line_strings.items, strings->line_strings.count);
    elf_begin_section(elf, ".debug_str", header);
    elf_append_bytes(elf, "", 1);
    VECTOR_FOR_EACH (name_index, &strings->used_names) {
        const char *name = query_get_name(&strings->query, *name_index);
        elf_append_bytes(elf, name, strlen(name) + 1);
    }
}
