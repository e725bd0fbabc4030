/* Where split DWARF may be: a `.dwp` package, or each unit's `.dwo`. */
#include "convert/debug_files/debug_files.h"

#include "convert/debug_files/search.h"
#include "format/support/memory.h"
#include "format/support/text.h"

#include <unistd.h>

/* app has app.dwp. So has app.debug, unless it was packaged itself. */
static bool visit_package_paths(const char *path, path_visitor *visit, void *context)
{
    const char *suffix = strrchr(path, '.');
    return path_visit(visit, context, "%s.dwp", path) ||
           (suffix && strcmp(suffix, ".debug") == 0 &&
            path_visit(visit, context, "%.*s.dwp", (int)(suffix - path), path));
}

static bool visit_package_through_links(const char *path, path_visitor *visit, void *context)
{
    char real[PATH_MAX];
    return visit_package_paths(path, visit, context) ||
           (path_follow_link(path, real) && visit_package_paths(real, visit, context));
}

bool debug_files_visit_packages(const struct object_file *binary, const struct object_file *dwarf,
                                const struct convert_options *options, path_visitor *visit,
                                void *context)
{
    if ((options->dwp && visit(context, options->dwp)) ||
        visit_package_through_links(binary->path, visit, context) ||
        (dwarf != binary && visit_package_through_links(dwarf->path, visit, context)))
        return true;
    char *name = STRING_JOIN("/", path_get_name(binary->path), ".dwp");
    bool ended = debug_directory_visit(options->debug_directories, name, visit, context);
    memory_free(name);
    return ended;
}

struct path_filter {
    path_visitor *visit;
    void *context;
};

/* Most candidates name a directory that does not exist. Those would only clutter a list of paths.
 */
static bool visit_if_directory_exists(void *context, const char *path)
{
    const struct path_filter *visitor = context;
    char *directory = string_copy_prefix(path, (size_t)(path_get_name(path) - path));
    bool exists = !*directory || access(directory, F_OK) == 0;
    memory_free(directory);
    return exists && visitor->visit(visitor->context, path);
}

/* After a move, some suffix of the old path still leads from the binary to the file: of
 * /old/build/obj/a.dwo, it is obj/a.dwo from build/app, and ../obj/a.dwo from build/bin/app. */
static bool visit_path_suffixes(const char *owner, const char *path, path_visitor *visit,
                                void *context)
{
    struct path_filter visitor = {visit, context};
    for (const char *suffix = path + strspn(path, "/"); *suffix; suffix += strspn(suffix, "/")) {
        char *in_parent = STRING_JOIN("../", suffix);
        bool ended = path_visit_siblings(owner, suffix, visit_if_directory_exists, &visitor) ||
                     path_visit_siblings(owner, in_parent, visit_if_directory_exists, &visitor);
        memory_free(in_parent);
        if (ended)
            return true;
        suffix += strcspn(suffix, "/");
    }
    return false;
}

bool debug_files_visit_dwo(const struct object_file *binary, const struct object_file *dwarf,
                           const char *build_directory, const char *name, path_visitor *visit,
                           void *context)
{
    bool is_complete_path = *name == '/' || !build_directory || !*build_directory;
    char *path = is_complete_path ? string_copy(name) : STRING_JOIN(build_directory, "/", name);
    bool ended = strlen(path) < PATH_MAX &&
                 (visit(context, path) || visit_path_suffixes(binary->path, path, visit, context) ||
                  (dwarf != binary && visit_path_suffixes(dwarf->path, path, visit, context)));
    memory_free(path);
    return ended;
}
