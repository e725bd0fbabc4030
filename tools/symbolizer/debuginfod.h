/*
 * Downloads from the servers in DEBUGINFOD_URLS through elfutils' client, under that client's own
 * timeouts, progress output and cache. Every request names all the servers: the client caches "not
 * found" for all of its users, gdb included, whichever servers it asked.
 */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_DEBUGINFOD_H
#define SYMDEX_TOOLS_SYMBOLIZER_DEBUGINFOD_H

#include "format/object/object_file.h"

/* Start from `= {}`. */
struct debuginfod {
    enum { CLIENT_UNLOADED, CLIENT_READY, CLIENT_DISABLED } state;
    bool has_timed_out;
    void *(*begin)(void);
    void (*end)(void *client);
    int (*find_debuginfo)(void *client, const uint8_t *id, int size, char **path);
    int (*find_section)(void *client, const uint8_t *id, int size, const char *name, char **path);
};

enum download_kind { DOWNLOAD_INDEX, DOWNLOAD_DEBUG_FILE };

/* The path of the file in the client's cache, from malloc, or nullptr. Its identity is unchecked.
 * */
char *debuginfod_download(struct debuginfod *debuginfod, const struct identity *id,
                          enum download_kind kind);

/* Ends the requests for one module, and disables the client if any of them timed out. A timeout
 * does not disable it earlier: with one server silent, another may still have the next file. */
void debuginfod_finish_module(struct debuginfod *debuginfod);

#endif
