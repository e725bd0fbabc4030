/* An element of LLVM's symbolizer markup: {{{TAG:FIELD:FIELD}}} */
#ifndef SYMDEX_TOOLS_COMMANDS_FILTER_MARKUP_ELEMENT_H
#define SYMDEX_TOOLS_COMMANDS_FILTER_MARKUP_ELEMENT_H

#include "tools/support/scan.h"

enum { ELEMENT_FIELDS_MAX = 6 };

struct markup_element {
    struct string_view text; /* with its braces */
    struct string_view tag;
    struct string_view
        fields[ELEMENT_FIELDS_MAX]; /* the first few; those that it lacks are empty */
    size_t count;
};

/* Reads the element that starts the text. */
bool element_scan(struct scan text, struct markup_element *element);

/* Whether it describes the process (reset, module, mmap), and is not something to show. */
bool element_is_context(const struct markup_element *element);

/* A field that is hex with its 0x, or zeros. */
bool element_parse_address(const struct markup_element *element, size_t field, uint64_t *address);

/* A field that is a number in C's notation. */
bool element_parse_number(const struct markup_element *element, size_t field, uint64_t *number);

#endif
