/* The requests of `lookup`: addresses as people paste them, or a name and an offset. */
#ifndef SYMDEX_TOOLS_COMMANDS_LOOKUP_REQUEST_H
#define SYMDEX_TOOLS_COMMANDS_LOOKUP_REQUEST_H

#include "tools/support/line_reader.h"

/* A line without terminal colours, and decoded if it is ASCII text in UTF-16. The result is in
 * `buffer`, an output in memory whose contents it replaces. */
struct string_view request_decode_line(struct string_view line, struct output *buffer);

/* A line without its comment and the blanks around it. Of a debugger's frame, only the address. */
struct string_view request_strip_comment(struct string_view line);

/* Takes the next address off a list such as `0x1139, [<401a2c>]`. False at the end of the list,
 * which leaves it empty, or at something that is no address. */
bool request_take_address(struct string_view *list, uint64_t *address);

bool request_is_addresses(struct string_view request);

/* Whether a word that is valid hex looks like an identifier: `add`, `f1`. */
bool request_may_be_name(struct string_view hex_word);

struct symbol_offset {
    struct string_view name;
    uint64_t offset;
    uint64_t size; /* of the symbol, as a kernel states it, or 0 */
};

/* `work`, `work+26`, `<work+0x1a>`, `work+0x1a/0x40` or `.init.text+0x10`. Returns nullptr, or what
 * is wrong with the request. */
const char *request_parse_name(struct string_view request, struct symbol_offset *target);

#endif
