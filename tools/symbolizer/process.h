/* A whole process: its mappings, and the very files that it has mapped. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_PROCESS_H
#define SYMDEX_TOOLS_SYMBOLIZER_PROCESS_H

#include "tools/symbolizer/module_locator.h"

struct process;

/* Reads the map of process `pid`, or the saved one at `maps_path` if `pid` is 0. */
struct process *process_open(unsigned pid, const char *maps_path,
                             const struct module_locator_options *options,
                             struct symbolizer *symbolizer, struct error *error);
void process_close(struct process *process);

/* As address_space_find, for the byte at `address`. */
bool process_find(struct process *process, uint64_t address, struct module_address *site,
                  struct error *error);

/* Sets `error` from the `status` of a failed placement. Returns false. */
bool placement_error_set(symdex_status status, const char *path, struct error *error);

#endif
