/* ZIP archives, such as APKs. libzip parses them, and is loaded at its first use. */
#ifndef SYMDEX_CONVERT_CONTAINER_ZIP_H
#define SYMDEX_CONVERT_CONTAINER_ZIP_H

#include "convert/container/member.h"
#include "format/support/error.h"

/* Visits the members that are called `name`, or all if that is nullptr. */
bool zip_visit_members(const struct container_file *file, const char *name, member_visitor *visit,
                       void *context, struct error *error);

#endif
