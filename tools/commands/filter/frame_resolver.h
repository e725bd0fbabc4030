/* What every log format shares: finding a module, and looking a frame up. */
#ifndef SYMDEX_TOOLS_COMMANDS_FILTER_FRAME_RESOLVER_H
#define SYMDEX_TOOLS_COMMANDS_FILTER_FRAME_RESOLVER_H

#include "format/support/intern_table.h"
#include "tools/commands/filter/filter_options.h"
#include "tools/print/response.h"
#include "tools/symbolizer/frames.h"

#include <limits.h>

/* A longer path, symbol or build ID is not taken for part of a frame. */
enum { FIELD_SIZE = PATH_MAX };

struct frame_resolver {
    const struct filter_options *options;
    struct symbolizer symbolizer;
    struct module_locator *locator;
    struct printer printer; /* its output holds what is yet to be sent */
    struct frames frames;   /* of the last frame_resolver_lookup */
    struct symbols symbols;
    struct intern_table warnings; /* those reported so far */
    size_t warning_count;
};

/* Reports a failure. After one there is nothing to release. */
bool frame_resolver_init(struct frame_resolver *resolver, const struct filter_options *options);
void frame_resolver_deinit(struct frame_resolver *resolver);

/* Writes what the printer holds. If an index has been overwritten meanwhile, that cannot be
 * trusted: then this drops it, reports the error and returns false. */
bool frame_resolver_flush(struct frame_resolver *resolver, struct output *output);

/* Warns on standard error, once for each text. */
[[gnu::format(printf, 2, 3)]]
void frame_resolver_warn(struct frame_resolver *resolver, const char *format, ...);

/* These warn of their failures. The last two are also false if they find nothing. */
bool frame_resolver_open(struct frame_resolver *resolver, const struct module_request *request,
                         struct module_address *site);
bool frame_resolver_lookup(struct frame_resolver *resolver, const struct module_address *site,
                           unsigned flags);
/* Also completes a deferred module, and updates site->index. */
bool frame_resolver_find_symbol(struct frame_resolver *resolver, struct module_address *site,
                                const char *name);

/* Translates site->address from a link-time address to the one that the index has for it, as
 * overlays_choose_section does. `flags` are the lookup's. Warns of a failure. */
bool frame_resolver_choose_overlay(struct frame_resolver *resolver, struct module_address *site,
                                   unsigned flags);

/* Whether a status is SYMDEX_OK. Warns if not. */
bool frame_resolver_check(struct frame_resolver *resolver, const struct module_address *site,
                          symdex_status status);

/* A part of a line as a C string. False if it is too long or holds a zero byte. */
bool field_copy(struct string_view text, char field[FIELD_SIZE]);

/* The same, in lower case. False unless it is whole bytes of hex. */
bool field_copy_build_id(struct string_view text, char field[FIELD_SIZE]);

#endif
