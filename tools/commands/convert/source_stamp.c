#include "tools/commands/convert/source_stamp.h"

#include <sys/xattr.h>
#include <xxhash.h>

static const char ATTRIBUTE_NAME[] = "user.symdex.source";

static uint64_t hash_status(const struct stat *status, struct timespec time, uint64_t seed)
{
    const uint64_t fields[] = {status->st_dev, status->st_ino, (uint64_t)status->st_size,
                               (uint64_t)time.tv_sec, (uint64_t)time.tv_nsec};
    return XXH3_64bits_withSeed(fields, sizeof fields, seed);
}

/* Covers the output too, which keeps its attributes when `cp` overwrites it. */
static uint64_t compute_stamp(const struct stat *output, const struct stat *input,
                              const struct debug_inputs *debug_inputs)
{
    uint64_t stamp = hash_status(output, output->st_mtim, CONVERTER_VERSION);
    for (size_t i = 0; i < debug_inputs->count; i++)
        stamp = hash_status(&debug_inputs->files[i], debug_inputs->files[i].st_ctim, stamp);
    return hash_status(input, input->st_ctim, stamp);
}

void source_stamp_write(int output_fd, const struct stat *input,
                        const struct debug_inputs *debug_inputs)
{
    struct stat output;
    if (fstat(output_fd, &output) != 0)
        return;
    uint64_t stamp = compute_stamp(&output, input, debug_inputs);
    fsetxattr(output_fd, ATTRIBUTE_NAME, &stamp, sizeof stamp, 0);
}

bool source_stamp_matches(const char *output_path, const struct stat *output,
                          const struct stat *input, const struct debug_inputs *debug_inputs)
{
    uint64_t stamp;
    return getxattr(output_path, ATTRIBUTE_NAME, &stamp, sizeof stamp) == sizeof stamp &&
           stamp == compute_stamp(output, input, debug_inputs);
}
