/* Files that may be copies of a module, to be picked by build ID or by name. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_CANDIDATE_LIST_H
#define SYMDEX_TOOLS_SYMBOLIZER_CANDIDATE_LIST_H

#include "format/object/identity.h"
#include "format/support/vector.h"
#include "tools/symbolizer/module_request.h"

#include <sys/stat.h>

struct candidate_file {
    char *path;
    char *build_id; /* nullptr until it is needed */
    char *soname;   /* the same; "" if it has none */
    bool named;     /* by the user, rather than found in a directory */
    bool unusable;  /* neither a binary nor an index; known along with the ID */
};

/* Start from `= {}`. */
struct candidate_list {
    VECTOR(struct candidate_file) files;
};

/* Adds a file, or every file under a directory. */
void candidate_list_add(struct candidate_list *candidate_list, const char *path);
void candidate_list_deinit(struct candidate_list *candidate_list);

/* The best copy other than the file `excluded`, which may be nullptr, and its sidecar. Returns
 * nullptr if there is none, and also sets `error` if different builds have the same rank. */
const char *candidate_list_select(struct candidate_list *candidate_list,
                                  const struct module_request *request, const char *excluded,
                                  struct error *error);

/* The file called `name` that the user named, or else the only one so called. May be nullptr. */
const char *candidate_list_find_named(const struct candidate_list *candidate_list,
                                      const char *name);

bool file_is_zip(const char *path);

/* The build ID of a binary or an index, or "" if it has none. False for any other kind of file. */
bool file_read_build_id(const char *path, const char *arch, char text[ID_TEXT_SIZE]);

/* Whether `path` is a regular file and not empty. That excludes /proc, where reading has side
 * effects. */
bool file_is_regular(const char *path);

/* Whether the file exists, and was modified after `time`. */
bool file_is_newer(const char *path, struct timespec time);
bool paths_are_same_file(const char *left, const char *right);

#endif
