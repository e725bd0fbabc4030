/* Profiles as files: gzip, and the limit on their size. */
#ifndef SYMDEX_TOOLS_COMMANDS_PPROF_PROFILE_FILE_H
#define SYMDEX_TOOLS_COMMANDS_PPROF_PROFILE_FILE_H

#include "convert/support/atomic_file.h"
#include "tools/commands/pprof/profile.h"

/* Reads `fd` to its end, and decodes it as a profile, which may be gzipped. */
bool profile_read(struct profile *profile, int fd, struct error *error);

/* Writes the profile gzipped, as the format requires of a file. */
bool profile_write(const struct profile *profile, const struct atomic_file *file,
                   struct error *error);

#endif
