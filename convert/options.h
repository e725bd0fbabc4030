/* What the caller of a conversion passes in, and what it learns besides the index. */
#ifndef SYMDEX_CONVERT_OPTIONS_H
#define SYMDEX_CONVERT_OPTIONS_H

#include "format/object/object_file.h"
#include "format/support/prefix_map.h"

enum { CONVERT_MEMORY_MIN = 8 << 20 };

struct convert_options {
    unsigned jobs;                   /* threads; 0 is convert_get_default_jobs() */
    size_t max_memory;               /* bytes; 0 is convert_get_default_max_memory() */
    const char *temporary_directory; /* for spilling; nullptr is $TMPDIR, or else /var/tmp */
    const char *debug_directories;   /* joined by ':', searched before the system's */
    const char *debug_file;          /* tried before any search: a debug file or a dSYM bundle */
    const char *supplement;          /* the same for the file that dwz shares */
    const char *dwp;                 /* the same for a DWARF package */
    const char *gsym_directories;    /* joined by ':', searched for FILE.gsym */
    bool ignores_gsym;               /* never use a GSYM file as a binary's debug file */
    unsigned detail;                 /* a symdex_detail */
    const struct prefix_map *prefix_maps;
    size_t prefix_map_count;
    bool allow_incomplete; /* if some debug information is missing or malformed, keep the rest */
    /* Called from any thread, one at a time, with a fraction from 0 to 1. May be nullptr. */
    void (*progress)(void *context, double fraction);
    /* Polled in the same way. Once it returns true, the conversion fails. May be nullptr. */
    bool (*is_cancelled)(void *context);
    /* Called from any thread, before a path is tried as a `.dwo` or `.dwp`. May be nullptr. */
    void (*observe_split_path)(void *context, const char *path);
    void *context;
};

struct convert_report {
    uint64_t size;    /* of the index */
    unsigned missing; /* MISSING_* bits; after a failure, the one that caused it, if any */
    /* With allow_incomplete: the first thing that is missing, and where it was looked for. */
    struct error incomplete_reason;
    /* The input is not just a binary without DWARF: it names a debug file that is missing or stale,
     * or some DWARF is malformed. That deserves a warning. */
    bool unexpected;
    /* With MISSING_DWARF: the build has some, but its debug file is stale or not yet made. */
    bool unusable;
    struct identity supplement_id; /* set with MISSING_SUPPLEMENT, if it has a build ID */
};

#endif
