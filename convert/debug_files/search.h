/* The one loop over candidate paths for a debug file, a supplement, a `.dwp` or a `.dwo`. It opens
 * and validates each candidate, and records the paths that failed for the error message. */
#ifndef SYMDEX_CONVERT_DEBUG_FILES_SEARCH_H
#define SYMDEX_CONVERT_DEBUG_FILES_SEARCH_H

#include "format/object/debug_file_paths.h"
#include "format/support/vector.h"

/* Whether `candidate` is the expected file. If not, `reason` names it and says how it differs. */
typedef bool candidate_validator(void *context, const struct object_file *candidate,
                                 struct error *reason);

/* Set the first four fields, and leave the others zero. */
struct debug_file_search {
    const struct object_file *owner; /* the file that refers to the one being searched for */
    bool may_be_owner;               /* as with -gsplit-dwarf=single */
    candidate_validator *validate_candidate;
    void *context;
    struct object_file *found;
    VECTOR(char *) missing_paths;
    struct error rejection_reason; /* of the first candidate that exists */
};

/* A path_visitor whose context is a debug_file_search. It returns true with `found` open. */
bool debug_file_search_try_path(void *search, const char *path);

/* Tries a path that the user gave, which may be nullptr. Its absence counts as a rejection. */
bool debug_file_search_try_explicit_path(struct debug_file_search *search, const char *path);

/* Sets `reason` to "OWNER: SUMMARY; REJECTION; ADVICE; looked for PATH, PATH". */
void debug_file_search_set_error(const struct debug_file_search *search, const char *summary,
                                 const char *advice, struct error *reason);
void debug_file_search_free(struct debug_file_search *search);

/* Whether both were opened from one inode. */
bool debug_file_is_same(const struct object_file *a, const struct object_file *b);

/* Compares a candidate's `id` with `expected`. `id_name` is for the message: "build ID". */
bool debug_file_validate_id(const struct identity *expected, const struct identity *id,
                            const char *id_name, const struct object_file *candidate,
                            struct error *reason);

#endif
