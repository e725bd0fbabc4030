/* Properties of the filter, on seeded logs made of frames, fragments of frames and other text. */
#include "tools/commands/filter/filter.h"
#include "format/support/hints.h"
#include "tests/support/fixture.h"
#include "tools/symbolizer/call_site.h"
#include "tools/symbolizer/demangle.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

enum { ROUND_COUNT = 60, FRAGMENT_COUNT = 120 };

static size_t get_random(uint64_t *seed, size_t limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*seed >> 33) % limit;
}

static void generate_log(uint64_t *seed, uint64_t address, bool markup, struct output *log)
{
    /* '%' stands for a return address, and '$' for the byte before it. Markup comes last. */
    static const char *const fragments[] = {
        "\n",
        "\n",
        "\n",
        "\r\n",
        "\r",
        " ",
        "12:00 ",
        "\"",
        "\xff",
        "0x",
        "#",
        "{",
        "[<",
        " ./app(+%) [%]",
        " #1 0x1 (./app+$)",
        " #01 pc $ ./app (f(int)+4)",
        " 7: % - <unknown>",
        "    @  % (unknown)",
        " enter+0x1/0x20",
        " [<%>]",
        " #1  0x0000000000001105 n/a (app + %)",
        " C  [app+%]  enter+0x5",
        " 1# % in ./app",
        " 2 app % 0x0 + 4357",
        " ip 1100 sp 0 error 6 in app[1100,1000+1000]",
        " Binary file \"./app\", at +% [%]",
        "\n\t1105 [unknown] (/app)",
        " 1000-2000 r-xp 00001000 00:00 0 ./app",
        "{{{reset}}}\n",
        "{{{module:0:a:elf:ab}}}\n",
        "{{{mmap:%:0x10:load:0:r:0}}}\r\n",
        "{{{symbol:_Z1fv}}}",
    };
    for (size_t i = 0; i < FRAGMENT_COUNT; i++) {
        const char *fragment =
            fragments[get_random(seed, ARRAY_SIZE(fragments) - (markup ? 0 : 4))];
        size_t size = get_random(seed, 4) ? strlen(fragment) : get_random(seed, strlen(fragment));
        for (size_t offset = 0; offset < size; offset++) {
            if (fragment[offset] == '%' || fragment[offset] == '$')
                output_write_address(log, address - (fragment[offset] == '$'));
            else
                output_write_char(log, fragment[offset]);
        }
    }
}

struct log_writer {
    int socket;
    const struct output *log;
    uint64_t seed;
    size_t chunk_size_max; /* bytes in one read */
};

static void *write_log(void *context)
{
    struct log_writer *writer = context;
    for (size_t sent = 0, size; sent < writer->log->bytes.count; sent += size) {
        size = writer->chunk_size_max / 2 + 1 +
               get_random(&writer->seed, writer->chunk_size_max / 2 + 1);
        size = MIN(size, writer->log->bytes.count - sent);
        if (write(writer->socket, output_get_text(writer->log) + sent, size) < 0)
            break;
    }
    close(writer->socket);
    return nullptr;
}

/* A packet socket hands the filter exactly the chunks that were written. */
static struct output run_filter(const struct output *log, uint64_t seed, size_t chunk_size_max)
{
    struct filter_options options = {.space.kind = SPACE_BASE, .languages = DEMANGLE_ALL};
    VECTOR_PUSH(&options.space.locator.binaries, "app");
    int sockets[2];
    cr_assert_eq(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets), 0);
    struct log_writer writer = {sockets[1], log, seed, chunk_size_max};
    pthread_t writer_thread;
    cr_assert_eq(pthread_create(&writer_thread, nullptr, write_log, &writer), 0);
    struct output output;
    output_init(&output, OUTPUT_MEMORY);
    cr_assert(filter_log(&options, sockets[0], &output));
    pthread_join(writer_thread, nullptr);
    close(sockets[0]);
    VECTOR_FREE(&options.space.locator.binaries);
    return output;
}

/* Returns the first return address in `enter`. */
static uint64_t build_app(void)
{
    symdex_close(fixture_open("gcc -g -O2 -fPIC -shared", "logs/library.c"));
    struct object_file binary;
    cr_assert(object_file_open("app", nullptr, &(struct error){}, &binary));
    uint64_t address = fixture_find_symbol("app", "enter") + 1, target;
    while (call_site_decode(&binary, address, &target) == CALL_NONE)
        address++;
    object_file_close(&binary);
    return address;
}

Test(filter, the_output_does_not_depend_on_how_the_input_arrives)
{
    uint64_t address = build_app();
    for (uint64_t round = 0, seed = 1; round < ROUND_COUNT; round++) {
        struct output log;
        output_init(&log, OUTPUT_MEMORY);
        generate_log(&seed, address, true, &log);
        struct output whole = run_filter(&log, round, 2 * log.bytes.count);
        struct output chunked = run_filter(&log, round, round % 20);
        cr_assert_str_eq(output_terminate(&chunked), output_terminate(&whole));
        output_deinit(&chunked);
        output_deinit(&whole);
        output_deinit(&log);
    }
}

Test(filter, without_markup_every_byte_of_the_log_is_kept_in_order)
{
    uint64_t address = build_app();
    for (uint64_t round = 0, seed = 2; round < ROUND_COUNT; round++) {
        struct output log;
        output_init(&log, OUTPUT_MEMORY);
        generate_log(&seed, address, false, &log);
        struct output result = run_filter(&log, round, 64);
        size_t kept = 0;
        for (size_t i = 0; i < result.bytes.count && kept < log.bytes.count; i++)
            kept += output_get_text(&result)[i] == output_get_text(&log)[kept];
        cr_assert_eq(kept, log.bytes.count, "round %" PRIu64, round);
        cr_assert_not_null(strstr(output_terminate(&result), "library.c:"));
        output_deinit(&result);
        output_deinit(&log);
    }
}
