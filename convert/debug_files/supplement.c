/* The file that dwz shares between binaries. `.gnu_debugaltlink` names it with a build ID, and
 * DWARF 5's `.debug_sup` with a checksum that the supplement repeats in its own `.debug_sup`. */
#include "convert/debug_files/debug_files.h"

#include "convert/debug_files/search.h"
#include "convert/section/stream.h"
#include "format/object/identity.h"
#include "format/support/memory.h"
#include "format/support/text.h"

struct supplement_link {
    char name[PATH_MAX];
    struct identity id; /* its kind is ID_GNU for a build ID, and 0 for a checksum */
    bool is_supplement;
};

/* Both forms are a name, then an ID. `.debug_sup` puts a version and a flag before the name, and
 * a length before the ID. */
static bool parse_link(struct cursor at, bool is_debug_sup, struct supplement_link *link)
{
    if (is_debug_sup) {
        cursor_skip(&at, 2);
        link->is_supplement = cursor_read_u8(&at);
    }
    const char *name = cursor_read_string(&at);
    struct cursor id =
        cursor_take(&at, is_debug_sup ? cursor_read_uleb(&at) : cursor_get_remaining(&at));
    size_t name_size = strlen(name) + 1;
    if (at.failed || name_size > sizeof link->name || cursor_get_remaining(&id) > BINARY_ID_MAX)
        return false;
    memcpy(link->name, name, name_size);
    link->id = (struct identity){.kind = is_debug_sup ? 0 : ID_GNU,
                                 .size = (uint8_t)cursor_get_remaining(&id)};
    memcpy(link->id.bytes, id.at, link->id.size);
    return true;
}

static bool read_link(const struct object_file *binary, const struct object_section *section,
                      struct error *error, struct supplement_link *link)
{
    struct stream stream;
    bool ok = stream_open(binary, section, error, &stream);
    if (ok) {
        struct cursor at = stream_peek(&stream, 0, sizeof *link);
        ok = parse_link(at, section_is_dwarf(section, "sup"), link) ||
             section_error_set(error, binary, section->name, 0, "it holds no name and ID");
    }
    stream_close(&stream);
    return ok;
}

static bool validate_supplement(void *context, const struct object_file *candidate,
                                struct error *reason)
{
    const struct supplement_link *link = context;
    if (!link->id.size)
        return error_set(reason, ERROR_MISMATCH,
                         "%s may be from another build (the link has no ID to check it by)",
                         candidate->path);
    if (link->id.kind == ID_GNU)
        return debug_file_validate_id(&link->id, &candidate->id, "build ID", candidate, reason);
    const struct object_section *section = object_file_find_dwarf(candidate, "sup");
    struct supplement_link own = {};
    if (section && !read_link(candidate, section, reason, &own))
        return false;
    if (!own.is_supplement)
        return error_set(reason, ERROR_MALFORMED, "%s is not a supplementary file",
                         candidate->path);
    return debug_file_validate_id(&link->id, &own.id, "checksum", candidate, reason);
}

/* A debug directory may stand for the root, or for the system's debug directory. */
static bool try_debug_directories(struct debug_file_search *search, const char *directories,
                                  const char *name)
{
    size_t system = strlen(SYSTEM_DEBUG_DIRECTORY);
    const char *inside = strncmp(name, SYSTEM_DEBUG_DIRECTORY "/", system + 1) == 0
                             ? name + system
                             : strstr(name, "/.dwz/");
    return (inside &&
            debug_directory_visit(directories, inside, debug_file_search_try_path, search)) ||
           (*name == '/' && path_visit_each(directories, name, debug_file_search_try_path, search));
}

static bool try_all_paths(struct debug_file_search *search, const struct supplement_link *link,
                          const struct convert_options *options)
{
    const char *name = link->name;
    const char *owner = search->owner->path;
    struct identity id = link->id;
    id.kind = ID_GNU; /* packagers file a supplement under its checksum too */
    return debug_file_search_try_explicit_path(search, options->supplement) ||
           (*name == '/' ? debug_file_search_try_path(search, name)
                         : path_visit_siblings(owner, name, debug_file_search_try_path, search)) ||
           try_debug_directories(search, options->debug_directories, name) ||
           debug_file_visit_by_id(&id, options->debug_directories, debug_file_search_try_path,
                                  search) ||
           path_visit_siblings(owner, path_get_name(name), debug_file_search_try_path, search);
}

enum debug_file_status debug_files_find_supplement(const struct object_file *dwarf,
                                                   const struct convert_options *options,
                                                   struct error *reason, struct identity *id,
                                                   struct object_file *supplement)
{
    *id = (struct identity){};
    const struct object_section *section = object_file_find_section(dwarf, ".gnu_debugaltlink");
    if (!section)
        section = object_file_find_dwarf(dwarf, "sup");
    if (!section)
        return DEBUG_FILE_UNNEEDED;
    struct supplement_link link = {};
    if (!read_link(dwarf, section, reason, &link))
        return DEBUG_FILE_MISSING;
    if (link.is_supplement)
        return DEBUG_FILE_UNNEEDED;
    if (link.id.kind == ID_GNU && link.id.size)
        *id = link.id;

    struct debug_file_search search = {.owner = dwarf,
                                       .validate_candidate = validate_supplement,
                                       .context = &link,
                                       .found = supplement};
    bool found = try_all_paths(&search, &link, options);
    if (!found) {
        char *summary = STRING_JOIN("the DWARF that it shares in ", link.name, " is missing");
        debug_file_search_set_error(&search, summary,
                                    "install it, or give its directory to --debug-file-directory",
                                    reason);
        memory_free(summary);
    }
    debug_file_search_free(&search);
    return found ? DEBUG_FILE_FOUND : DEBUG_FILE_MISSING;
}
