/* From the model to the parts of an index. */
#ifndef SYMDEX_CONVERT_WRITE_WRITE_H
#define SYMDEX_CONVERT_WRITE_WRITE_H

#include "convert/model/paths.h"
#include "format/index/index_builder.h"

/* Fills every part that comes from the model, and consumes its slices. The sections are those of
 * `section_file`: the binary, or its debug file if the binary has no section headers. */
void write_parts(struct model *model, const struct path_table *paths,
                 const struct object_file *section_file, struct index_builder *builder);

#endif
