/* Merges the records by address, resolves their overlaps, and cuts the result into slices. */
#ifndef SYMDEX_CONVERT_MODEL_RESOLVE_H
#define SYMDEX_CONVERT_MODEL_RESOLVE_H

#include "convert/model/model.h"

/* After model_verify_functions, once all sequences and line tables are added. */
void model_resolve(struct model *model);

#endif
