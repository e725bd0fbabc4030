/* Sweeps over a slice, and writes a row wherever the function, the symbol, the innermost inlined
 * call or the location changes. The names are being numbered meanwhile, so what refers to a
 * function keeps its declaration's ID for now. */
#ifndef SYMDEX_CONVERT_WRITE_SWEEP_H
#define SYMDEX_CONVERT_WRITE_SWEEP_H

#include "convert/model/paths.h"
#include "format/index/row_writer.h"

struct swept_function_range {
    uint64_t base;
    uint32_t declaration_id;
    uint32_t symbol; /* its index plus one, or 0 */
    bool starts_at_base;
};

struct swept_call_site {
    uint32_t path, line, column, declaration_id, discriminator;
};

struct swept_slice {
    struct row_slice rows;
    struct spill_buffer function_ranges; /* one stored vector of swept_function_range */
    /* One stored vector of bytes: five ULEB128s for each distinct call site. */
    struct spill_buffer call_sites;
    /* One stored vector of bytes: for each inlined call, INLINED_CALL_PARENT, INLINED_CALL_START,
     * and the index of its call site in the slice, as ULEB128s. */
    struct spill_buffer inlined_calls;
};

/* Memory that one thread reuses for its slices. */
struct sweep;
struct sweep *sweep_create(struct model *model, const struct path_table *paths,
                           struct row_statistics *statistics);
void sweep_destroy(struct sweep *sweep);

/* Frees the slice's contents. */
void sweep_slice(struct sweep *sweep, struct slice *slice, struct swept_slice *output);

struct swept_call_site swept_call_site_unpack(struct cursor *at);

enum { ROWS_PER_BLOCK = 6 }; /* a lookup decodes half a block, and each block costs about 60 bits */

#endif
