/*
 * Notices an index that is written over while it is mapped. `cp` truncates the file, so that a read
 * raises SIGBUS, and then fills it with bytes that stand where checked ones did. A monitor maps
 * zeros over the faulting page, which the reader tolerates, and reports afterwards that the results
 * are invalid.
 */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_MAPPING_MONITOR_H
#define SYMDEX_TOOLS_SYMBOLIZER_MAPPING_MONITOR_H

#include "query/symdex.h"

struct mapping_monitor;

/* Create the monitor, open the index, then attach it. */
struct mapping_monitor *mapping_monitor_create(void);

/* False if the file changed about when it was opened: the handle may then describe other bytes than
 * those that the monitor watches. */
bool mapping_monitor_attach(struct mapping_monitor *monitor, const symdex *index);

/* Destroy it before closing the index. These take nullptr, for an index that has no file. */
void mapping_monitor_destroy(struct mapping_monitor *monitor);

/* An idle index gives no results, so mapping_monitor_poll checks it only once more. */
void mapping_monitor_set_idle(struct mapping_monitor *monitor, bool idle);

/* Unlinks the mapped file, unless another has replaced it. Returns whether the path no longer names
 * it. Several threads may call this at once. */
bool mapping_monitor_unlink_file(const struct mapping_monitor *monitor);

/* The file's path if it has been written over, or else nullptr. */
const char *mapping_monitor_poll(struct mapping_monitor *monitor);

#endif
