/* The library's lookups, into lists that grow to fit. Start a list from `= {}` and reuse it. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_FRAMES_H
#define SYMDEX_TOOLS_SYMBOLIZER_FRAMES_H

#include "query/symdex.h"

struct frames {
    symdex_frame *items; /* innermost first */
    size_t count;        /* 0 after a failure too */
    size_t capacity;
};

symdex_status frames_lookup(struct frames *frames, const symdex *index, uint64_t address,
                            unsigned flags);
/* Room for frames->count items, which the caller fills in. */
symdex_frame *frames_reserve(struct frames *frames);

/* Subtracts `displacement` from each start address. */
void frames_rebase(struct frames *frames, uint64_t displacement);
void frames_deinit(struct frames *frames);

struct symbols {
    symdex_symbol *items;
    size_t count;
    size_t capacity;
};

/* The symbol that covers an address, then its aliases. */
symdex_status symbols_lookup(struct symbols *symbols, const symdex *index, uint64_t address,
                             unsigned flags);

/* The symbols of one linkage name. */
symdex_status symbols_find(struct symbols *symbols, const symdex *index, const char *name);

/* Subtracts `displacement` from each address. */
void symbols_rebase(struct symbols *symbols, uint64_t displacement);
void symbols_deinit(struct symbols *symbols);

/* Room for symbols->count items, which the caller fills in. */
symdex_symbol *symbols_reserve(struct symbols *symbols);

#endif
