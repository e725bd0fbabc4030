#include "tests/fuzz/support/bundle.h"

#include "convert/convert.h"
#include "format/support/memory.h"
#include "format/support/vector.h"
#include "query/symdex.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { INPUT, DEBUG_FILE, SUPPLEMENT, PACKAGE, SPLIT_OBJECT, PARTS };
enum { RANGES_WALKED = 200 };

static const char *const paths[PARTS] = {"input", "input.debug", "input.sup", "input.dwp",
                                         "input.dwo"};
static const char letters[PARTS] = {0, 'd', 's', 'p', 'o'};
static const char marker[] = "--debug-file-";

static void require_true(bool condition, const char *message)
{
    if (!condition) {
        fprintf(stderr, "%s\n", message);
        abort();
    }
}

static void write_part(size_t part, const uint8_t *start, const uint8_t *end)
{
    int fd = open(paths[part], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    require_true(fd >= 0 && write(fd, start, (size_t)(end - start)) == end - start, "cannot write");
    close(fd);
}

static void unpack_bundle(const uint8_t *position, const uint8_t *end)
{
    for (size_t part = 0; part < PARTS; part++)
        unlink(paths[part]);
    for (size_t part = INPUT;;) {
        const uint8_t *next = memmem(position, (size_t)(end - position), marker, strlen(marker));
        write_part(part, position, next ? next : end);
        if (!next || (size_t)(end - next) < strlen(marker) + strlen("X--"))
            return;
        const char *letter = memchr(letters, next[strlen(marker)], PARTS);
        if (!letter)
            return;
        part = (size_t)(letter - letters);
        position = next + strlen(marker) + strlen("X--");
    }
}

static const char *get_existing_path(size_t part)
{
    return access(paths[part], F_OK) == 0 ? paths[part] : nullptr;
}

struct walk_comparison {
    const symdex *index;
    size_t range_count;
};

static int compare_with_lookup(void *context, const symdex_range *range)
{
    struct walk_comparison *walk = context;
    symdex_frame frame;
    size_t count;
    require_true(symdex_lookup(walk->index, range->start, 0, &frame, 1, &count) == SYMDEX_OK,
                 "a lookup fails in a new index");
    require_true(count == range->count && frame.line == range->frames[0].line &&
                     strcmp(frame.name, range->frames[0].name) == 0,
                 "a lookup and a walk disagree");
    return ++walk->range_count == RANGES_WALKED;
}

static void check_index(int fd, size_t size)
{
    void *bytes = memory_allocate(size);
    require_true(pread(fd, bytes, size, 0) == (ssize_t)size, "the index is shorter than reported");
    symdex *index;
    symdex_error error;
    require_true(symdex_open_memory(bytes, size, nullptr, &error, &index) == SYMDEX_OK,
                 error.message);
    require_true(symdex_verify(index, &error) == SYMDEX_OK, error.message);
    struct walk_comparison walk = {index, 0};
    require_true(symdex_walk(index, 0, UINT64_MAX, 0, compare_with_lookup, &walk) == SYMDEX_OK,
                 "a walk fails in a new index");
    symdex_close(index);
    free(bytes);
}

static bool try_convert(const struct object_file *input, bool allow_incomplete)
{
    struct convert_options options = {.jobs = 1,
                                      .debug_file = get_existing_path(DEBUG_FILE),
                                      .supplement = get_existing_path(SUPPLEMENT),
                                      .dwp = get_existing_path(PACKAGE),
                                      .allow_incomplete = allow_incomplete};
    struct error error = {};
    struct convert_report report = {};
    int fd = memfd_create("index", MFD_CLOEXEC);
    require_true(fd >= 0, "cannot make the output");
    bool is_converted = convert(input, &options, fd, "index", &error, &report);
    if (is_converted)
        check_index(fd, report.size);
    else
        require_true(error.message[0] != '\0', "a conversion fails without a message");
    close(fd);
    /* For tests/e2e/fuzz.sh, which makes sure that each seed gets this far. */
    static bool is_reported;
    if (is_converted && !allow_incomplete && !is_reported)
        is_reported = fputs("Converted completely\n", stderr) >= 0;
    return is_converted;
}

static void convert_slice(const char *arch)
{
    struct error error = {};
    struct object_file input;
    if (!object_file_open(paths[INPUT], arch, &error, &input)) {
        require_true(error.message[0] != '\0', "a binary is rejected without a message");
        return;
    }
    if (!try_convert(&input, false))
        try_convert(&input, true);
    object_file_close(&input);
}

void convert_bundle(const uint8_t *data, size_t size, enum file_kind kind)
{
    unpack_bundle(data, data + size);
    int fd = open(paths[INPUT], O_RDONLY | O_CLOEXEC);
    enum file_kind found = file_detect_kind(fd);
    close(fd);
    /* Each other format has a fuzzer of its own. */
    if (found != kind && file_kind_is_object(found))
        return;
    char arches[BINARY_SLICES_MAX][BINARY_ARCH_SIZE];
    size_t slices = object_file_list_slices(paths[INPUT], arches);
    if (slices == 0)
        convert_slice(nullptr);
    for (size_t i = 0; i < slices; i++)
        convert_slice(arches[i]);
}
