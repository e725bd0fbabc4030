/* Many references to one large thing let a small input ask for endless work. A work limit bounds
 * such work in proportion to the input. docs/limits.md lists them. */
#ifndef SYMDEX_CONVERT_SUPPORT_WORK_LIMIT_H
#define SYMDEX_CONVERT_SUPPORT_WORK_LIMIT_H

#include "format/support/error.h"

#include <stdint.h>

struct work_limit {
    const char *subject; /* what is counted, in the plural */
    const char *path;    /* of the input */
    struct error *error;
    unsigned base_mib, factor;
    uint64_t input_size;
    _Atomic uint64_t charged_size;
};

/* Sets the limit's error once the charges exceed it. Returns whether to go on. */
static inline bool work_limit_charge(struct work_limit *limit, uint64_t size)
{
    uint64_t total = atomic_fetch_add(&limit->charged_size, size) + size;
    uint64_t base = (uint64_t)limit->base_mib << 20;
    return total <= base || (total - base) / limit->factor <= limit->input_size ||
           error_set(limit->error, ERROR_LIMIT,
                     "%s: its %s, counted at each use, are over the limit of %u MiB plus %u times "
                     "the size of their sections",
                     limit->path, limit->subject, limit->base_mib, limit->factor);
}

/* A limit of 64 MiB plus 16 times `input_size`. */
static inline struct work_limit work_limit_create(const char *subject, const char *path,
                                                  uint64_t input_size, struct error *error)
{
    return (struct work_limit){.subject = subject,
                               .path = path,
                               .error = error,
                               .base_mib = 64,
                               .factor = 16,
                               .input_size = input_size};
}

#endif
