/* Reads the input as a log, as llvm-symbolizer's markup, and as a process's map. */
#include "tools/commands/filter/filter.h"
#include "tests/fuzz/fuzz.h"
#include "tools/support/line_reader.h"
#include "tools/symbolizer/candidate_list.h"
#include "tools/symbolizer/demangle.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void run_filter(bool (*filter)(const struct filter_options *, int, struct output *),
                       const struct filter_options *options, int input, struct string_view log)
{
    struct output output;
    output_init(&output, OUTPUT_MEMORY);
    if (lseek(input, 0, SEEK_SET) != 0 || !filter(options, input, &output))
        abort();
    /* Only markup is ever replaced. */
    if (filter == filter_log && !memmem(log.text, log.size, "{{{", 3) &&
        output.bytes.count < log.size)
        abort();
    output_deinit(&output);
}

static void read_as_map(struct filter_options *options, int input)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", input);
    struct address_space_options map = {
        .kind = SPACE_MAPS, .maps = path, .locator = options->space.locator};
    struct symbolizer symbolizer = {.options = options->resolve};
    struct address_space *space =
        address_space_create_for_process(&map, &symbolizer, &(struct error){});
    struct module_address site;
    for (uint64_t address = 0x10; space && address < 0x8000; address += 0x1000)
        address_space_find(space, address, SYMDEX_RETURN_ADDRESS, &site, &(struct error){});
    address_space_destroy(space);
    symbolizer_deinit(&symbolizer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int input = memfd_create("log", MFD_CLOEXEC);
    /* No mutation would find the build ID that lets markup reach an index. */
    char id[ID_TEXT_SIZE];
    if (!file_read_build_id("app", nullptr, id))
        abort();
    dprintf(input, "{{{module:9:app:elf:%s}}}\n{{{mmap:0x100000:0x5000:load:9:rx:0}}}\n", id);
    if (write(input, data, size) != (ssize_t)size)
        abort();
    /* The sysroot keeps the paths that a log names inside the scratch directory. */
    struct filter_options options = {
        .resolve.no_debuginfod = true,
        .space = {.kind = SPACE_BASE, .locator.sysroot = "."},
        .languages = DEMANGLE_ALL,
        .color = size % 2,
    };
    VECTOR_PUSH(&options.space.locator.binaries, "app.symdex");
    struct string_view log = {(const char *)data, size};
    run_filter(filter_log, &options, input, log);
    run_filter(filter_llvm_markup, &options, input, log);
    read_as_map(&options, input);
    VECTOR_FREE(&options.space.locator.binaries);
    close(input);
    return 0;
}
