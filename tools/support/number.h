/* Numbers as people and programs write them. None of these accepts a value past 64 bits. */
#ifndef SYMDEX_TOOLS_SUPPORT_NUMBER_H
#define SYMDEX_TOOLS_SUPPORT_NUMBER_H

#include "tools/support/line_reader.h"

/* Reads the digits that start the text, in a radix of up to 16, and returns how many there are.
 * Returns 0 if there are none, or if they overflow. */
size_t number_scan(struct string_view text, unsigned radix, uint64_t *value);

/* The whole text is digits. */
bool number_parse(struct string_view text, unsigned radix, uint64_t *value);

/* The whole text is hex, in either case, with or without 0x. */
bool address_parse(struct string_view text, uint64_t *address);

/* Takes 0x or 0X off the start, if it is there. */
static inline bool hex_prefix_skip(struct string_view *text)
{
    return string_view_skip_prefix(text, "0x") || string_view_skip_prefix(text, "0X");
}

/* Bytes, or a number of K, M, G or T, as in "500M", "1.5 GB" and "2GiB". */
bool size_parse(const char *text, uint64_t *size);

#endif
