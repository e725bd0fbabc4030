/* Decodes SHT_CREL, LLVM's compact relocations: a header, then each entry as LEB128 deltas from the
 * previous one. */
#ifndef SYMDEX_CONVERT_SECTION_CREL_H
#define SYMDEX_CONVERT_SECTION_CREL_H

#include "format/support/cursor.h"

enum { SECTION_TYPE_CREL = 0x40000014 };

/* An entry has a flags byte and up to four LEB128 numbers. The header is one. */
enum { CREL_ENTRY_SIZE_MAX = 1 + 4 * 10 };

struct crel_decoder {
    uint64_t count;
    bool has_addends;
    unsigned offset_shift;
    /* The last entry that was decoded. */
    uint64_t offset, addend;
    uint32_t symbol, type;
};

/* Both leave `cursor->failed` set if the bytes end first. */
struct crel_decoder crel_read_header(struct cursor *cursor);
void crel_read_entry(struct crel_decoder *decoder, struct cursor *cursor);

#endif
