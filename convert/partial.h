/*
 * A first result without a full conversion: a small index for a few code addresses, from only the
 * units that cover them. It takes uncompressed DWARF, and goes through the same extractor, model
 * and writer. Where its result could differ from the full index's, it gives none.
 */
#ifndef SYMDEX_CONVERT_PARTIAL_H
#define SYMDEX_CONVERT_PARTIAL_H

#include "convert/options.h"

struct partial_converter;

/* Reads the symbols and each unit's root DIE. nullptr if only a full conversion will do, if
 * `.debug_info` is smaller than `min_size`, or on any error, which a full conversion would report.
 * `binary` and `options` must outlive the converter. */
struct partial_converter *partial_converter_create(const struct object_file *binary,
                                                   const struct convert_options *options,
                                                   uint64_t min_size);
void partial_converter_destroy(struct partial_converter *converter);

/* The separate debug file that the converter reads, or nullptr. It opens no other file later. */
const struct object_file *
partial_converter_get_debug_file(const struct partial_converter *converter);

/* An estimate of the work so far, where 1 is that of a full conversion. */
double partial_converter_get_cost(const struct partial_converter *converter);

/* Returns an index, from malloc, in which each of `addresses` has the full index's frames, and its
 * symbol the same name and start. The segments, sections and header flags are the full index's too;
 * nothing else has a meaning. nullptr if some address needs a full conversion, or the units would
 * cost more than `max_cost`. With a count of 0 it reads no unit. */
void *partial_converter_convert(struct partial_converter *converter, const uint64_t *addresses,
                                size_t count, double max_cost, size_t *size);

#endif
