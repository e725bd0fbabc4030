#include "convert/section/crel.h"

enum { HEADER_SHIFT_MASK = 3, HEADER_HAS_ADDENDS = 4, HEADER_FLAG_BITS = 3 };
enum { DELTA_SYMBOL = 1, DELTA_TYPE = 2, DELTA_ADDEND = 4, LEB128_CONTINUATION = 0x80 };

struct crel_decoder crel_read_header(struct cursor *cursor)
{
    uint64_t header = cursor_read_uleb(cursor);
    return (struct crel_decoder){.count = header >> HEADER_FLAG_BITS,
                                 .has_addends = header & HEADER_HAS_ADDENDS,
                                 .offset_shift = header & HEADER_SHIFT_MASK};
}

/* The flags and the offset delta are one ULEB128 of up to 67 bits, so its first byte is separate.
 */
void crel_read_entry(struct crel_decoder *decoder, struct cursor *cursor)
{
    unsigned flag_bits = decoder->has_addends ? 3 : 2;
    uint64_t first = cursor_read_uint(cursor, 1);
    uint64_t delta = first % LEB128_CONTINUATION >> flag_bits;
    if (first & LEB128_CONTINUATION)
        delta |= cursor_read_uleb(cursor) << (7 - flag_bits);
    decoder->offset += delta << decoder->offset_shift;
    if (first & DELTA_SYMBOL)
        decoder->symbol += (uint32_t)cursor_read_sleb(cursor);
    if (first & DELTA_TYPE)
        decoder->type += (uint32_t)cursor_read_sleb(cursor);
    if (decoder->has_addends && (first & DELTA_ADDEND))
        decoder->addend += (uint64_t)cursor_read_sleb(cursor);
}
