/* The part of a fingerprint that needs decompression, and so is not in libsymdex. */
#ifndef SYMDEX_CONVERT_FINGERPRINT_H
#define SYMDEX_CONVERT_FINGERPRINT_H

#include "format/object/fingerprint.h"

/* Sets FINGERPRINT_LINE_TABLE from `dwarf_file`, however that is compressed. Leaves it absent if
 * the section is malformed, which a conversion reports. */
void fingerprint_hash_line_table(struct fingerprint *fingerprint,
                                 const struct object_file *dwarf_file);

/* fingerprint_compute, with the hash of a compressed `.debug_line` too. */
fingerprint_function fingerprint_compute_decompressed;

#endif
