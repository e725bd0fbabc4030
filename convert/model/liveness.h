/*
 * Decides which functions are live. One rule covers discarded code, COMDAT copies, ICF and
 * overlays:
 *
 *   1. An address in the debug information is believed unless a linker could have written it for
 *      code that is not there: it is 0 or 1 (a tombstone), an offset from 0 that a discarded
 * section of the unit reaches (gold), or an address that several sections share. Such a function is
 *      *unverified*. It is live where a symbol starts that names it. Where no symbol contradicts
 * it, it is *unconfirmed*, and live only if no other function claims its addresses.
 *   2. Of the live functions at an address, the greatest priority wins: the first unit's COMDAT
 *      copy, and within a unit the last DIE (cluster.c).
 *   3. The winner chooses its line sequence (sequences.c) and its symbol (folded.c).
 */
#ifndef SYMDEX_CONVERT_MODEL_LIVENESS_H
#define SYMDEX_CONVERT_MODEL_LIVENESS_H

#include "convert/model/model.h"

/* Applies step 1, after all functions are added and the symbol map is built. */
void model_verify_functions(struct model *model);

/* Whether an unverified function of line table `table` had this range and was not live. */
bool model_has_dead_range(const struct model *model, uint32_t table, uint64_t start, uint64_t end);

#endif
