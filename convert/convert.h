/*
 * The converter: one binary in, one index out. docs/converter.md describes its passes.
 *
 *     debug_files/ -> section/ -> dwarf/ -> extract/ -> model/ -> write/       symtab/ feeds model/
 *
 * The output depends on nothing but the debug information and the options' detail and prefix maps:
 * not on the threads, the memory ceiling, the input's path, the time, or (given a build ID) how the
 * sections are compressed. Every failure comes back as an error, and nothing is left allocated.
 */
#ifndef SYMDEX_CONVERT_CONVERT_H
#define SYMDEX_CONVERT_CONVERT_H

#include "convert/options.h"
#include "convert/support/atomic_file.h"
#include "convert/support/resources.h"

/* Part of the cache's key. Raise it whenever some input would convert to other bytes. */
enum { CONVERTER_VERSION = 3 };

struct convert_sink {
    bool (*write)(void *context, const void *bytes, size_t size); /* sets errno after a failure */
    void *context;
    const char *name;           /* for messages */
    struct atomic_file *output; /* whose permissions the inputs limit; may be nullptr */
};

/* Writes the index in order, and only once the input has been read without an error. Any number of
 * conversions may run at once. */
bool convert_to_sink(const struct object_file *input, const struct convert_options *options,
                     const struct convert_sink *sink, struct error *error,
                     struct convert_report *report);

/* convert_to_sink, to a descriptor. */
bool convert(const struct object_file *input, const struct convert_options *options, int fd,
             const char *output_name, struct error *error, struct convert_report *report);

/* Also makes `output` no more accessible than any file that the conversion reads. `fd` is that of
 * `output`, unless the caller transcodes the index. The caller commits `output`. */
bool convert_and_limit_access(const struct object_file *input,
                              const struct convert_options *options, int fd,
                              struct atomic_file *output, struct error *error,
                              struct convert_report *report);

#endif
