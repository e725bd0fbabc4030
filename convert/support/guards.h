/* Release functions for ON_UNWIND and DEFER. */
#ifndef SYMDEX_CONVERT_SUPPORT_GUARDS_H
#define SYMDEX_CONVERT_SUPPORT_GUARDS_H

#include "format/object/object_file.h"
#include "format/support/scope.h"

#include <unistd.h>

static inline void close_object_file(void *file)
{
    object_file_close(file);
}

/* Takes a pointer to the descriptor. */
static inline void close_descriptor(void *fd)
{
    close(*(int *)fd);
}

#endif
