/*
 * Transcodes an index to a lower detail or to mapped paths, without the DWARF.
 *
 *     source.c decodes -> strings.c and records.c renumber -> reduce.c writes the rows
 */
#ifndef SYMDEX_CONVERT_REDUCE_REDUCE_H
#define SYMDEX_CONVERT_REDUCE_REDUCE_H

#include "convert/options.h"
#include "convert/reduce/stored_index.h"
#include "format/support/vector.h"

/* Applies the detail and the prefix maps of `options`. The caller frees `output->items`. Fails if
 * `input` is damaged, or has less detail than `options` ask for. */
bool reduce_index(struct stored_index input, const struct convert_options *options,
                  struct error *error, byte_vector *output);

/* Whether `input` holds a path that `options` remove or map, or cannot be decoded. */
bool reduce_would_change_paths(struct stored_index input, const struct convert_options *options);

#endif
