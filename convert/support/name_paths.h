/*
 * Source paths inside names. clang spells a type that has no name by its location, as in
 * `f<(lambda at /src/a.cc:1:2)>`, and macros put __FILE__ into section names, as in
 * `.noinit."/src/a.c".0`. Prefix maps apply to those paths, and DETAIL_FUNCTIONS removes them.
 */
#ifndef SYMDEX_CONVERT_SUPPORT_NAME_PATHS_H
#define SYMDEX_CONVERT_SUPPORT_NAME_PATHS_H

#include "convert/options.h"
#include "format/index/strings.h"
#include "format/support/vector.h"

/* If the detail or the prefix maps of `options` apply to a path in `name`, appends the rewritten
 * name to `output`, without a terminator, and returns true. */
bool name_rewrite_paths(struct string_view name, const struct convert_options *options,
                        byte_vector *output);

/* Rewrites `count` names in place. Returns the memory that holds the new names, for the caller to
 * free, or nullptr. Sets `error` if a name grows past STRING_SIZE_MAX. */
void *names_rewrite_paths(struct string_view *names, size_t count,
                          const struct convert_options *options, struct error *error);

#endif
