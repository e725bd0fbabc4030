/*
 * libsymdex_convert: writes the index of a binary, with the same bytes as `symdex convert`.
 *
 *     symdex_error error;
 *     if (symdex_convert_file("app", "app.symdex", NULL, &error) != SYMDEX_OK)
 *         return fail(error.message);
 *
 * Failure. A call that fails leaves any earlier file at the output path unchanged, and leaves no
 * memory, file descriptor, thread or temporary file behind. That holds when memory or descriptors
 * run out too. If a thread cannot be started, the others do its work.
 *
 * Threads. Any number of calls may run at once. The calling thread needs 512 KiB of stack. A call
 * is not a cancellation point for pthread_cancel.
 *
 * Callbacks. They run on the calling thread or on a thread of that call, one at a time, and never
 * after the call returns. They must return: no longjmp and no exception.
 *
 * Signals. A call blocks SIGXFSZ and SIGPIPE in its threads, and discards those that it causes, so
 * a file size limit or a closed pipe is SYMDEX_IO_ERROR.
 *
 * The library never prints, exits, forks, changes a signal's disposition or uses the network.
 */
#ifndef SYMDEX_CONVERT_H
#define SYMDEX_CONVERT_H

#include <symdex.h>

#ifdef __cplusplus
extern "C" {
#endif

/* When some debug information is missing or malformed, keep the rest instead of failing.
 * symdex_info.missing then says what the index lacks. */
#define SYMDEX_CONVERT_ALLOW_INCOMPLETE 0x1U

/* Start from `symdex_convert_options options = {.size = sizeof options};`. Zero is each field's
 * default. */
typedef struct symdex_convert_options {
    size_t size;
    unsigned flags;       /* SYMDEX_CONVERT_* */
    symdex_detail detail; /* default: SYMDEX_DETAIL_FULL */

    /* Neither of these two changes the index's bytes. */
    unsigned thread_count; /* at most; default: the cores that the process may use */
    /* In bytes, for this call, apart from the largest compile unit. At least 8 MiB. Default: 1 GiB,
     * or three quarters of the process's limit if that is less. */
    size_t max_memory;
    const char *temporary_directory; /* default: $TMPDIR, or else /var/tmp */

    const char *arch;              /* the slice of a universal file; default: the host's */
    const char *debug_directories; /* directories joined by ':', searched before /usr/lib/debug */
    const char *debug_file;        /* a separate debug file or a dSYM, tried before the search */
    const char *dwp;               /* a DWARF package, tried before the search */

    /* Each is "OLD=NEW": record source paths under OLD as under NEW. The last match applies. */
    const char *const *prefix_maps;
    size_t prefix_map_count;

    /* `fraction` never decreases. It is 1 exactly once, when the output is complete. */
    void (*progress)(void *context, double fraction);
    /* Polled during the call. Returns nonzero to end it with SYMDEX_CANCELLED. */
    int (*is_cancelled)(void *context);
    /* With SYMDEX_CONVERT_ALLOW_INCOMPLETE: called once if the index is incomplete, with the cause.
     */
    void (*warn)(void *context, const char *message);
    void *context;
} symdex_convert_options;

/* Reads the debug information of the binary or debug file at `input_path`, and writes its index.
 * The input may be compressed, or a member of an archive: `lib.a(member.o)`, `app.apk!/lib.so`.
 *
 * The index appears at `output_path` atomically, and is no more accessible than any file that was
 * read, or than the file that it replaces. A binary is never replaced: that is SYMDEX_BAD_ARGUMENT.
 * A pipe or a device is written directly. `options` and `error` may be NULL. */
SYMDEX_API symdex_status symdex_convert_file(const char *input_path, const char *output_path,
                                             const symdex_convert_options *options,
                                             symdex_error *error);

#ifdef __cplusplus
}
#endif

#endif
