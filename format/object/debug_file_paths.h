/* Finds the separate debug file of a stripped binary. The converter reads it, and the library
 * looks for an index beside it. */
#ifndef SYMDEX_FORMAT_OBJECT_DEBUG_FILE_PATHS_H
#define SYMDEX_FORMAT_OBJECT_DEBUG_FILE_PATHS_H

#include "format/object/object_file.h"

#include <limits.h>

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

/* Returns true to end a search. */
typedef bool path_visitor(void *context, const char *path);

/* Formats a path and visits it. One too long for the system is skipped. */
[[gnu::format(printf, 3, 4)]]
bool path_visit(path_visitor *visit, void *context, const char *format, ...);

/* Visits DIRECTORY`suffix` for each directory in a list joined by ':', which may be nullptr. */
bool path_visit_each(const char *directories, const char *suffix, path_visitor *visit,
                     void *context);

/* Visits DIRECTORY`suffix` for each debug directory: `directories`, then the system's. */
bool debug_directory_visit(const char *directories, const char *suffix, path_visitor *visit,
                           void *context);

/* The size of a path's directory, with its final slash. */
int path_get_directory_size(const char *path);

/* False unless the path's last component is a symbolic link. Links to directories need no
 * following: the system resolves them, even before a "..". */
bool path_follow_link(const char *path, char real[PATH_MAX]);

/* Visits `name` in the directory of the file at `path`, then in that of its link target. */
bool path_visit_siblings(const char *path, const char *name, path_visitor *visit, void *context);

/* The arguments of debug_file_visit, for an object format's `visit_debug_file_paths`. */
struct debug_path_search {
    const char *directories;
    path_visitor *visit;
    void *context;
    const struct object_file *binary;
};

/* A path_visitor whose context is a debug_path_search: appends `suffix` to each debug directory. */
bool debug_path_search_visit_suffix(void *context, const char *suffix);

/* Visits GDB's locations for the file that the debug link names, and for BINARY.debug. */
bool debug_path_search_visit_links(struct debug_path_search *search, const char *path);

/* Visits DIRECTORY/.build-id/ab/cdef.debug in each debug directory. */
bool debug_file_visit_by_id(const struct identity *id, const char *directories, path_visitor *visit,
                            void *context);

/* Visits each path by which the binary is known: the one given, the one without links, and for a
 * copy in perf's cache, where the original was. */
bool object_file_visit_paths(const struct object_file *binary, path_visitor *visit, void *context);

/* What `.gnu_debuglink` holds, or WebAssembly's `external_debug_info`, which has no CRC. */
struct debug_link {
    char name[PATH_MAX];
    uint32_t crc;
    bool has_crc;
};

/* False if the binary has no such section, or a malformed one. */
bool debug_link_read(const struct object_file *binary, struct debug_link *link);

/* Visits each path where the debug file may be, whether or not it exists: by build ID, by
 * `.gnu_debuglink`, as BINARY.debug, or in dSYM bundles. Returns whether a visit ended it. */
bool debug_file_visit(const struct object_file *binary, const char *directories,
                      path_visitor *visit, void *context);

#endif
