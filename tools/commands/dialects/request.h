/* The request lines of the three dialects. Parsing looks at nothing but the line. */
#ifndef SYMDEX_TOOLS_COMMANDS_DIALECTS_REQUEST_H
#define SYMDEX_TOOLS_COMMANDS_DIALECTS_REQUEST_H

#include "tools/print/response.h"

struct dialect_request {
    enum response_kind kind;
    struct string_view module; /* empty if the line names none */
    bool is_build_id;          /* `module` is one, in hex */
    struct string_view symbol; /* empty for an address */
    uint64_t number;           /* the address, or the offset from the symbol */
};

struct llvm_syntax {
    bool is_hex;     /* as under the name addr2line; otherwise numbers are C's */
    bool has_module; /* from the command line */
};

/* `[CODE |DATA |FRAME ][FILE:|BUILDID:][MODULE] ADDRESS`. Returns nullptr, or what is wrong. */
const char *llvm_request_parse(struct string_view line, struct llvm_syntax syntax,
                               struct dialect_request *request);

/* pprof does not quote a path that has spaces. If the line can be read that way too, returns true
 * and that reading. */
bool llvm_request_parse_spaced(struct string_view line, struct llvm_syntax syntax,
                               struct dialect_request *request);

/* A number with C's prefixes, and LLVM's 0b and 0o. */
bool llvm_number_parse(struct string_view text, uint64_t *value);

/* GNU addr2line finds an address or a symbol in nearly anything. False for what is neither. */
bool gnu_request_parse(struct string_view line, struct dialect_request *request);

#endif
