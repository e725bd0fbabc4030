/* The source text that the DWARF embeds (DW_LNCT_LLVM_source), as a string for each path. */
#ifndef SYMDEX_CONVERT_WRITE_SOURCES_H
#define SYMDEX_CONVERT_WRITE_SOURCES_H

#include "convert/model/paths.h"
#include "format/index/index_builder.h"

/* Writes nothing below full detail, or if no path has a source. It reads the model's strings. */
void write_embedded_sources(struct model *model, const struct path_table *paths,
                            struct index_builder *builder);

#endif
