/* locate [--preload] FILE|ID ADDRESS: prints the index that the library finds, and its result. */
#include "query/symdex.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_warning(void *, const char *message)
{
    printf("warning: %s\n", message);
}

static symdex_status open_path_or_build_id(const char *name, const symdex_options *options,
                                           symdex_error *error, symdex **index)
{
    uint8_t id[20];
    if (strlen(name) != 2 * sizeof id || name[strspn(name, "0123456789abcdef")])
        return symdex_open(name, options, error, index);
    for (size_t i = 0; i < sizeof id; i++)
        id[i] = (uint8_t)strtoul((char[]){name[2 * i], name[(2 * i) + 1], 0}, nullptr, 16);
    return symdex_open_build_id(id, sizeof id, options, error, index);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    symdex_options options = {.size = sizeof options,
                              .flags = argc > 3 ? SYMDEX_OPEN_PRELOAD : 0,
                              .debug_directories = getenv("DEBUG_DIRECTORIES"),
                              .warn = print_warning};
    symdex_error error;
    symdex *index;
    if (open_path_or_build_id(argv[argc - 2], &options, &error, &index) != SYMDEX_OK) {
        printf("%s: %s\n", symdex_status_text(error.status), error.message);
        return 1;
    }
    symdex_frame frame = {.name = "??"};
    size_t depth;
    symdex_status status =
        symdex_lookup(index, strtoull(argv[argc - 1], nullptr, 16), 0, &frame, 1, &depth);
    const symdex_info *info = symdex_get_info(index);
    if (status == SYMDEX_OK)
        printf("%s: %s:%u%s\n", info->path, frame.name, frame.line,
               info->flags & SYMDEX_BINARY_FILE_OFFSETS ? "" : " (no file offsets)");
    else
        puts(symdex_status_text(status));
    symdex_close(index);
    return status != SYMDEX_OK;
}
