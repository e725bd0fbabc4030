/* Validates the candidate indexes of a search, and keeps the most detailed that matches the
 * build. */
#ifndef SYMDEX_QUERY_LOCATE_CANDIDATES_H
#define SYMDEX_QUERY_LOCATE_CANDIDATES_H

#include "query/index/open.h"
#include "query/locate/confirm.h"

enum { VISITED_FILES_MAX = 32 };

/* Set `options`, and either `binary` or `expected.id`. Leave the others zero. */
struct candidates {
    const symdex_options *options;
    const struct object_file *binary;
    fingerprint_function *compute_fingerprint; /* with `binary` */
    struct fingerprint expected;               /* a binary's is computed for the first candidate */
    bool compares_all_symbols;                 /* for the current candidate */
    symdex *best;
    unsigned detail_rank;
    symdex_error rejection_reason; /* of the first rejected candidate, or of the abort */
    bool failed;                   /* the search was aborted */
    struct {
        dev_t device;
        ino_t inode;
    } visited[VISITED_FILES_MAX];
    size_t visited_count;
};

/* Both return true to end the search. candidates_try_path is a path_visitor. */
bool candidates_try_path(void *context, const char *path);
bool candidates_try_section(struct candidates *candidates, const struct object_section *section);

/* Transfers the best candidate to `*index`, or sets `error` to the reason that there is none. */
symdex_status candidates_finish(struct candidates *candidates, symdex_error *error, symdex **index);

/* Calls options->unreadable if `status` is one that a partial copy gives. Returns `status`. */
symdex_status report_unreadable(const symdex_options *options, const char *path,
                                symdex_status status);

#endif
