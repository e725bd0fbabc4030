/*
 * The result of a request, and the printers that format it. `lookup` and the dialects differ in how
 * they fill a response and set up a printer; all of their output is written here.
 */
#ifndef SYMDEX_TOOLS_PRINT_RESPONSE_H
#define SYMDEX_TOOLS_PRINT_RESPONSE_H

#include "format/support/prefix_map.h"
#include "query/symdex.h"
#include "tools/print/source.h"
#include "tools/symbolizer/demangle.h"

enum response_kind {
    RESPONSE_CODE,      /* `frames` are an inline chain */
    RESPONSE_LOCATIONS, /* `frames` are one for each symbol of a name */
    RESPONSE_DATA,
    RESPONSE_LOCALS, /* FRAME, which an index has no data for */
};

struct response {
    enum response_kind kind;
    const char *module;
    const symdex *index; /* that `frames` and `symbols` are from, to check their source files */
    const char *error;   /* nullptr, or the error message */
    bool has_address;
    uint64_t address;        /* as in the request */
    uint64_t link_address;   /* the corresponding link-time address */
    struct string_view name; /* the symbol or section that was asked for, if one was */
    const char *location;    /* for `addresses`: the line or function that was asked for */
    uint64_t end_address;    /* with `location` and `has_address`: the end of the range */
    uint32_t next_line;      /* with `location` and `error`: the next line that has code, or 0 */
    const symdex_frame *frames;
    size_t frame_count;
    const symdex_symbol *symbols; /* the one that covers the address, then its aliases */
    size_t symbol_count;
};

enum style {
    STYLE_READABLE,
    STYLE_JSON,
    STYLE_LLVM,
    STYLE_LLVM_GNU, /* LLVM's imitation of the next */
    STYLE_BINUTILS,
};

/* Start from `= {}`, set the options, then call printer_init. */
struct printer {
    enum style style;
    unsigned languages;    /* to demangle */
    unsigned source_lines; /* to show around each location */
    unsigned address_digits;
    const struct prefix_map *maps;
    size_t map_count;
    bool addresses, functions, basenames, pretty, verbose; /* as the dialects' options */
    bool aliases, modules, color, source_status;           /* for `lookup` */
    bool in_array; /* JSON responses are elements of one array */

    struct output output; /* in memory */
    struct output scratch;
    struct demangler *demangler;
    struct source_cache sources;
};

/* A frame with nothing known. */
extern const symdex_frame unknown_frame;

void printer_init(struct printer *printer);
void printer_deinit(struct printer *printer);
void printer_print(struct printer *printer, const struct response *response);

/* One frame in the readable style, with no line ending. */
void print_readable_frame(struct printer *printer, const symdex_frame *frame,
                          uint64_t link_address);

/* ---- For the styles ---- */

void print_readable(struct printer *printer, const struct response *response);
void print_json(struct printer *printer, const struct response *response);
void print_plain(struct printer *printer, const struct response *response);

/* A source path as it is shown, valid until the next call. */
const char *printer_format_path(struct printer *printer, const char *path);

/* The lines around a frame's, numbered as llvm-symbolizer numbers them, unless the file has
 * changed. Without printer->source_status, a status other than SOURCE_CURRENT is also a warning. */
enum source_status print_source_context(struct printer *printer, struct output *output,
                                        const struct response *response, const symdex_frame *frame);

#endif
