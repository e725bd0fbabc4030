/*
 * Decides which line sequence owns each address. A sequence has no name, so where several start at
 * one address (ICF, discarded code at 0, overlays), the function that owns the address takes the
 * one of its own line table that fits its extent and its declaration best. Without a function, the
 * symbol's extent must single one out, or the address gets no line.
 */
#ifndef SYMDEX_CONVERT_MODEL_SEQUENCES_H
#define SYMDEX_CONVERT_MODEL_SEQUENCES_H

#include "convert/model/cluster.h"

/* Fills `line_owners` from `function_owners`, and drops the functions that the lines contradict. */
void cluster_choose_sequences(struct cluster *cluster);

#endif
