/* Static archives, in the GNU, BSD and thin variants of the `ar` format. */
#ifndef SYMDEX_CONVERT_CONTAINER_AR_H
#define SYMDEX_CONVERT_CONTAINER_AR_H

#include "convert/container/member.h"
#include "format/support/error.h"

/* Visits the members that are called `name`, or all if that is nullptr. */
bool ar_visit_members(const struct container_file *file, const char *name, member_visitor *visit,
                      void *context, struct error *error);

#endif
