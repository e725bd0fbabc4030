/* The lines of source files. Start from `= {}`; recently read files are kept. */
#ifndef SYMDEX_TOOLS_PRINT_SOURCE_H
#define SYMDEX_TOOLS_PRINT_SOURCE_H

#include "format/support/vector.h"
#include "query/symdex.h"
#include "tools/support/line_reader.h"

#include <time.h>

enum { SOURCE_SIZE_LIMIT = 128 * 1024 * 1024 };

/* A checkout may have other line endings than the one that was compiled. */
enum line_endings {
    LINE_ENDINGS_UNCHANGED,
    LINE_ENDINGS_LF,
    LINE_ENDINGS_CRLF,
    LINE_ENDINGS_COUNT
};

struct source_file {
    char *path;
    int error; /* errno, if it could not be read */
    char *text;
    u32_vector line_ends; /* of each line, past its newline */
    struct timespec modified;
    unsigned digest_count; /* computed so far */
    uint8_t digests[LINE_ENDINGS_COUNT][SYMDEX_SOURCE_DIGEST_SIZE];
    bool is_embedded; /* its text is from an index, and is terminated */
    bool warned;
};

struct source_cache {
    struct source_file *slots;
    size_t memory_size;
};

void source_cache_deinit(struct source_cache *sources);

/* Valid until the next call. A file that cannot be read has no lines. If `index`, which may be
 * nullptr, embeds the text of `file`, as a lookup returned it, `path` is not read. */
struct source_file *source_cache_get_file(struct source_cache *sources, const char *path,
                                          const symdex *index, const char *file);

enum source_status {
    SOURCE_CURRENT,      /* or unreadable */
    SOURCE_NEWER,        /* there is no MD5, and the file was modified after the binary */
    SOURCE_CHANGED,      /* its MD5 is not the DWARF's */
    SOURCE_UNVERIFIABLE, /* the index's digest cannot be read */
};

/* Compares `source` with what was compiled. `file` is its path as a lookup in `index` returned it.
 * If `binary_path` names no file, the index's file stands in for it. */
enum source_status source_check(struct source_file *source, const symdex *index, const char *file,
                                const char *binary_path);

static inline bool source_is_shown(enum source_status status)
{
    return status == SOURCE_CURRENT || status == SOURCE_NEWER;
}

/* For a status other than SOURCE_CURRENT. */
const char *source_describe_status(enum source_status status);

/* A line without its ending, counted from 1. False if there is no such line. */
bool source_get_line(const struct source_file *source, uint64_t line_number,
                     struct string_view *line);

/* As output_write_text_bytes, but tabs stay. */
void output_write_source_line(struct output *output, struct string_view line);

#endif
