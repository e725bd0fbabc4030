/* Symbolizes the input as a pprof profile. The result must be a valid profile. */
#include "tests/fuzz/fuzz.h"
#include "tools/commands/pprof/profile_file.h"
#include "tools/commands/pprof/symbolize.h"

#include <sys/mman.h>
#include <unistd.h>

static void check_round_trip(const struct profile *profile)
{
    byte_vector bytes = {};
    profile_encode(profile, &bytes);
    struct profile copy = {.path = "output"};
    if (!profile_decode(&copy, &bytes, &(struct error){}) ||
        copy.message->n_locations != profile->message->n_locations ||
        copy.message->n_samples != profile->message->n_samples)
        abort();
    profile_deinit(&copy);
    VECTOR_FREE(&bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int input = memfd_create("profile", MFD_CLOEXEC);
    if (pwrite(input, data, size, 0) != (ssize_t)size)
        abort();
    struct symbolizer symbolizer = {.options.no_debuginfod = true};
    /* The sysroot keeps the paths that a profile names inside the scratch directory. */
    struct module_locator_options locator_options = {.sysroot = "."};
    struct error error = {};
    struct module_locator *locator = module_locator_create(&locator_options, &symbolizer, &error);
    struct profile_options options = {.main_binary = "app", .demangle = true, .force = size % 2};
    struct profile profile = {.path = "input"};
    if (locator && profile_read(&profile, input, &error) &&
        profile_symbolize(&profile, locator, &options, &error))
        check_round_trip(&profile);
    profile_deinit(&profile);
    module_locator_destroy(locator);
    symbolizer_deinit(&symbolizer);
    close(input);
    return 0;
}
