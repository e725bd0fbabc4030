#include "format/object/debug_file_paths.h"

#include "format/object/identity.h"
#include "format/object/object_format.h"
#include "format/support/endian.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool path_visit(path_visitor *visit, void *context, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    return size > 0 && size < PATH_MAX && visit(context, path);
}

bool path_visit_each(const char *directories, const char *suffix, path_visitor *visit,
                     void *context)
{
    for (const char *directory = directories; directory;) {
        const char *colon = strchr(directory, ':');
        size_t size = colon ? (size_t)(colon - directory) : strlen(directory);
        if (size && size < PATH_MAX &&
            path_visit(visit, context, "%.*s%s", (int)size, directory, suffix))
            return true;
        directory = colon ? colon + 1 : nullptr;
    }
    return false;
}

bool debug_directory_visit(const char *directories, const char *suffix, path_visitor *visit,
                           void *context)
{
    return path_visit_each(directories, suffix, visit, context) ||
           path_visit_each(SYSTEM_DEBUG_DIRECTORY, suffix, visit, context);
}

bool debug_path_search_visit_suffix(void *context, const char *suffix)
{
    const struct debug_path_search *search = context;
    return debug_directory_visit(search->directories, suffix, search->visit, search->context);
}

bool debug_file_visit_by_id(const struct identity *id, const char *directories, path_visitor *visit,
                            void *context)
{
    if (id->size < 2 || (id->kind != ID_GNU && id->kind != ID_UUID))
        return false;
    struct debug_path_search search = {directories, visit, context, nullptr};
    char hex[ID_TEXT_SIZE];
    identity_format_hex(id, hex);
    return path_visit(debug_path_search_visit_suffix, &search, "/.build-id/%.2s/%s.debug", hex,
                      hex + 2);
}

/* perf keeps its copy at CACHE/ORIGINAL/ID/elf. CACHE is the user's choice, so each tail of what
 * comes before the ID may be the original. */
static bool visit_perf_original(const struct object_file *binary, char *copy, path_visitor *visit,
                                void *context)
{
    char hex[ID_TEXT_SIZE];
    char *name = strrchr(copy, '/');
    if (binary->id.kind != ID_GNU || (strcmp(name, "/elf") != 0 && strcmp(name, "/debug") != 0))
        return false;
    *name = '\0';
    char *directory = strrchr(copy, '/');
    /* perf pads a short ID with zeros. */
    if (!directory ||
        strncmp(directory + 1, identity_format_hex(&binary->id, hex), 2UL * binary->id.size) != 0)
        return false;
    *directory = '\0';
    for (const char *tail = copy; *tail && (tail = strchr(tail + 1, '/'));)
        if (visit(context, tail))
            return true;
    return false;
}

bool object_file_visit_paths(const struct object_file *binary, path_visitor *visit, void *context)
{
    if (visit(context, binary->path))
        return true;
    char real[PATH_MAX];
    if (!realpath(binary->path, real))
        return false;
    return (strcmp(real, binary->path) != 0 && visit(context, real)) ||
           visit_perf_original(binary, real, visit, context);
}

bool debug_link_read(const struct object_file *binary, struct debug_link *link)
{
    if (binary->format->read_debug_link)
        return binary->format->read_debug_link(binary, link);
    const struct object_section *section = object_file_find_section(binary, ".gnu_debuglink");
    struct error ignored = {};
    if (!section || section->size > sizeof link->name ||
        !object_file_read(binary, section->offset, (size_t)section->size, &ignored, link->name))
        return false;
    size_t name_size = strnlen(link->name, (size_t)section->size);
    size_t crc_offset = (name_size | 3) + 1;
    if (name_size == 0 || crc_offset + 4 > section->size)
        return false;
    link->crc = (uint32_t)load_uint(link->name + crc_offset, 4, binary->big_endian);
    link->has_crc = true;
    return true;
}

int path_get_directory_size(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

static bool visit_in_directory(const char *path, const char *name, path_visitor *visit,
                               void *context)
{
    return path_visit(visit, context, "%.*s%s", path_get_directory_size(path), path, name);
}

bool path_follow_link(const char *path, char real[PATH_MAX])
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode) && realpath(path, real);
}

bool path_visit_siblings(const char *path, const char *name, path_visitor *visit, void *context)
{
    char real[PATH_MAX];
    return visit_in_directory(path, name, visit, context) ||
           (path_follow_link(path, real) && visit_in_directory(real, name, visit, context));
}

/* GDB's three locations for a file that belongs to the binary at `path`. */
static bool visit_gdb_paths(struct debug_path_search *search, const char *path, const char *name)
{
    int directory = path_get_directory_size(path);
    return path_visit(search->visit, search->context, "%.*s%s", directory, path, name) ||
           path_visit(search->visit, search->context, "%.*s.debug/%s", directory, path, name) ||
           (*path == '/' &&
            path_visit(debug_path_search_visit_suffix, search, "%.*s%s", directory, path, name));
}

bool debug_path_search_visit_links(struct debug_path_search *search, const char *path)
{
    struct debug_link debug_link;
    const char *link = debug_link_read(search->binary, &debug_link) ? debug_link.name : nullptr;
    char default_name[NAME_MAX + sizeof ".debug"];
    snprintf(default_name, sizeof default_name, "%.*s.debug", NAME_MAX,
             path + path_get_directory_size(path));
    return (link && visit_gdb_paths(search, path, link)) ||
           ((!link || strcmp(link, default_name) != 0) &&
            visit_gdb_paths(search, path, default_name));
}

static bool visit_format_paths(void *context, const char *path)
{
    struct debug_path_search *search = context;
    return search->binary->format->visit_debug_file_paths(search, path);
}

bool debug_file_visit(const struct object_file *binary, const char *directories,
                      path_visitor *visit, void *context)
{
    if (debug_file_visit_by_id(&binary->id, directories, visit, context))
        return true;
    struct debug_path_search search = {directories, visit, context, nullptr};
    search.binary = binary;
    return object_file_visit_paths(binary, visit_format_paths, &search);
}
