/* A damaged index gives the correct result or SYMDEX_DAMAGED. */
#include "format/index/index_builder.h"
#include "format/index/table.h"
#include "format/object/identity.h"
#include "format/support/memory.h"
#include "format/support/vector.h"
#include "tests/support/fixture.h"
#include "tests/support/random.h"

#include <criterion/criterion.h>

enum {
    ADDRESS_COUNT = 24,
    FRAME_CAPACITY = 8,
    AT_VERSION = 8,
    AT_PART_COUNT = 12,
    AT_ID_KIND = 56,
    AT_DIRECTORY = 192,
    ENTRY_SIZE = 32
};

struct address_result {
    symdex_frame frames[FRAME_CAPACITY];
    symdex_symbol symbol;
    size_t depth, aliases;
};

static struct {
    symdex *index;
    uint8_t *bytes; /* a copy to damage */
    size_t size;
    struct header header;
    uint64_t addresses[ADDRESS_COUNT];
    struct address_result results[ADDRESS_COUNT];
} fixture;

static symdex_status look_up_address(const symdex *index, uint64_t address,
                                     struct address_result *result)
{
    symdex_status status =
        symdex_lookup(index, address, SYMDEX_NEAREST_EITHER | SYMDEX_RELATIVE_PATHS, result->frames,
                      FRAME_CAPACITY, &result->depth);
    return status ? status
                  : symdex_lookup_data(index, address, 0, &result->symbol, 1, &result->aliases);
}

/* A program with enough inlining for an index of several chunks, so that most of them are checked
 * by a lookup and not by opening. */
static void build_fixture(void)
{
    fixture_run(
        "{ echo 'volatile int v; static int leaf(int x) { return v += x * v; }';"
        "  for i in $(seq 400); do"
        "    echo \"static int mid$i(int x) { return x & $i ? leaf(x) : leaf(v) + $i; }\";"
        "    echo \"int f$i(int x) { return mid$i(x) ^ leaf($i); }\";"
        "  done; echo 'int main(void) { return 0; }'; } >many.c && clang-22 -g -O1 many.c -o app");
    fixture_convert("app", nullptr, "app.symdex");
    cr_assert_eq(symdex_open("app.symdex", nullptr, nullptr, &fixture.index), SYMDEX_OK);
    const symdex_info *info = symdex_get_info(fixture.index);
    fixture.size = info->size;
    fixture.bytes = memory_copy(info->data, fixture.size);
    cr_assert_gt(fixture.size, 5 * CHUNK_SIZE);
    cr_assert_eq(header_read(fixture.bytes, fixture.size, &fixture.header), HEADER_OK);
    uint64_t start = fixture_find_symbol("app", "f1");
    uint64_t size = fixture_find_symbol("app", "main") - start;
    for (size_t i = 0; i < ADDRESS_COUNT; i++) {
        fixture.addresses[i] = start + size * i / (ADDRESS_COUNT - 1);
        cr_assert_eq(look_up_address(fixture.index, fixture.addresses[i], &fixture.results[i]),
                     SYMDEX_OK);
    }
}

static void free_fixture(void)
{
    symdex_close(fixture.index);
    free(fixture.bytes);
}

TestSuite(damage, .init = build_fixture, .fini = free_fixture);

static bool are_frames_equal(const symdex_frame *a, const symdex_frame *b)
{
    return strcmp(a->name, b->name) == 0 && strcmp(a->file, b->file) == 0 &&
           strcmp(a->start_file, b->start_file) == 0 && a->start_address == b->start_address &&
           a->line == b->line && a->column == b->column && a->discriminator == b->discriminator &&
           a->start_line == b->start_line && a->flags == b->flags;
}

static bool are_results_equal(const struct address_result *a, const struct address_result *b)
{
    bool same = a->depth == b->depth && a->aliases == b->aliases;
    for (size_t i = 0; same && i < a->depth; i++)
        same = are_frames_equal(&a->frames[i], &b->frames[i]);
    return same && (!a->aliases ||
                    (strcmp(a->symbol.name, b->symbol.name) == 0 &&
                     a->symbol.address == b->symbol.address && a->symbol.size == b->symbol.size));
}

static symdex_status open_copy(size_t size, symdex **index)
{
    return symdex_open_memory(fixture.bytes, size, nullptr, nullptr, index);
}

Test(damage, a_flipped_bit_in_any_byte_gives_the_correct_result_or_an_error)
{
    size_t correct_count = 0;
    size_t detected_count = 0;
    for (size_t offset = 0; offset < fixture.size; offset++) {
        fixture.bytes[offset] ^= (uint8_t)(1 << offset % 8);
        symdex *index;
        symdex_status status = open_copy(fixture.size, &index);
        if (status != SYMDEX_OK &&
            status != (offset < AT_VERSION ? SYMDEX_WRONG_FORMAT : SYMDEX_DAMAGED))
            cr_assert_fail("byte %zu: %s", offset, symdex_status_text(status));
        for (size_t i = 0; index && i < ADDRESS_COUNT; i++) {
            struct address_result result;
            status = look_up_address(index, fixture.addresses[i], &result);
            if (status ? status != SYMDEX_DAMAGED
                       : !are_results_equal(&result, &fixture.results[i]))
                cr_assert_fail("byte %zu changes the result at address %zu", offset, i);
            ++*(status ? &detected_count : &correct_count);
        }
        if (index && symdex_verify(index, nullptr) != SYMDEX_DAMAGED)
            cr_assert_fail("verify misses byte %zu", offset);
        symdex_close(index);
        fixture.bytes[offset] ^= (uint8_t)(1 << offset % 8);
    }
    cr_assert(correct_count > 1000 && detected_count > 1000, "%zu correct, %zu detected",
              correct_count, detected_count);
}

Test(damage, an_index_truncated_at_any_length_is_rejected)
{
    for (size_t size = 1; size < fixture.size; size++) {
        void *truncated = memory_copy(fixture.bytes, size);
        symdex *index;
        if (symdex_open_memory(truncated, size, nullptr, nullptr, &index) != SYMDEX_DAMAGED)
            cr_assert_fail("%zu of %zu bytes are accepted", size, fixture.size);
        free(truncated);
    }
}

Test(damage, a_chunk_at_another_offset_fails_its_checksum)
{
    uint8_t *checksums = fixture.bytes + fixture.header.content_size;
    memcpy(fixture.bytes + (size_t)2 * CHUNK_SIZE, fixture.bytes + (size_t)3 * CHUNK_SIZE,
           CHUNK_SIZE);
    memcpy(checksums + (size_t)2 * CHECKSUM_SIZE, checksums + (size_t)3 * CHECKSUM_SIZE,
           CHECKSUM_SIZE);
    symdex *index;
    symdex_options options = {.size = sizeof options, .flags = SYMDEX_OPEN_PRELOAD};
    cr_assert_eq(symdex_open_memory(fixture.bytes, fixture.size, &options, nullptr, &index),
                 SYMDEX_DAMAGED);
}

static symdex_status open_with_new_checksums(void)
{
    image_write_checksums(fixture.bytes, fixture.header.content_size);
    symdex *index;
    symdex_status status = open_copy(fixture.size, &index);
    if (status == SYMDEX_OK)
        status = symdex_verify(index, nullptr);
    symdex_close(index);
    return status;
}

Test(damage, a_newer_version_is_not_taken_for_damage)
{
    store_le32(fixture.bytes + AT_VERSION, FORMAT_VERSION + 1);
    cr_assert_eq(open_with_new_checksums(), SYMDEX_UNSUPPORTED_VERSION);
}

Test(damage, an_unknown_kind_of_identity_is_too_new)
{
    fixture.bytes[AT_ID_KIND] = ID_HASHES + 1;
    cr_assert_eq(open_with_new_checksums(), SYMDEX_UNSUPPORTED_VERSION);
    fixture.bytes[AT_ID_KIND] = 0;
    cr_assert_eq(open_with_new_checksums(), SYMDEX_DAMAGED);
}

Test(damage, an_unknown_part_is_skipped_unless_it_is_required)
{
    /* The last entry is for an optional part, which an index can do without. */
    uint8_t *entry = fixture.bytes + AT_DIRECTORY +
                     (size_t)(load_le32(fixture.bytes + AT_PART_COUNT) - 1) * ENTRY_SIZE;
    store_le32(entry, 1000);
    store_le32(entry + 4, 1);
    cr_assert_eq(open_with_new_checksums(), SYMDEX_UNSUPPORTED_VERSION);
    store_le32(entry + 4, 0);
    cr_assert_eq(open_with_new_checksums(), SYMDEX_OK);
}

static void assert_verify_reports(const char *expected_message)
{
    image_write_checksums(fixture.bytes, fixture.header.content_size);
    symdex *index;
    symdex_error error;
    cr_assert_eq(open_copy(fixture.size, &index), SYMDEX_OK);
    cr_assert_eq(symdex_verify(index, &error), SYMDEX_DAMAGED);
    cr_assert_not_null(strstr(error.message, expected_message), "%s", error.message);
    symdex_close(index);
}

Test(damage, verify_names_an_out_of_range_reference)
{
    uint8_t *group_header = fixture.bytes + fixture.header.parts[PART_INLINED_CALLS].offset;
    store_le32(group_header + GROUP_OFFSET_SIZE + INLINED_CALL_SCHEMA.columns,
               1000000); /* the base of INLINED_CALL_SITE */
    assert_verify_reports("record 0 of its scopes refers to a record");
}

static void raise_second_group_above_its_base(enum part_kind part)
{
    uint8_t *table = fixture.bytes + fixture.header.parts[part].offset;
    table[load_le32(table + get_group_header_size(part_get_schema(part)))] |= 1;
}

Test(damage, verify_names_a_group_that_a_search_would_miss)
{
    raise_second_group_above_its_base(PART_SYMBOLS);
    assert_verify_reports("record 64 of its symbols is not at its group's base");
    raise_second_group_above_its_base(PART_BLOCKS);
    assert_verify_reports("record 64 of its blocks is not at its group's base");
}

static uint8_t *get_first_base(enum part_kind part)
{
    cr_assert_gt(fixture.header.parts[part].count, 0);
    return fixture.bytes + fixture.header.parts[part].offset + GROUP_OFFSET_SIZE +
           part_get_schema(part).columns;
}

Test(damage, verify_names_a_source_digest_of_no_path)
{
    store_le64(get_first_base(PART_SOURCE_DIGESTS), 1000);
    assert_verify_reports("record 0 of its source digests refers to a record");
    store_le64(get_first_base(PART_SOURCE_DIGESTS), 0);
    assert_verify_reports("record 0 of its source digests is out of order");
}

Test(damage, verify_names_an_overlay_that_is_no_section)
{
    fixture_run("printf '.section .a,\"ax\"\nnop\n.section .b,\"ax\"\nnop\nmain:\n' >banks.s && "
                "echo 'SECTIONS { OVERLAY 0x8000 : { .a { *(.a) } .b { *(.b) } } }' >banks.ld && "
                "gcc -g -nostdlib -static -T banks.ld banks.s -o banks");
    fixture_convert("banks", nullptr, "banks.symdex");
    symdex *index = fixture_open_index("banks.symdex", 0);
    const symdex_info *info = symdex_get_info(index);
    cr_assert_leq(info->size, fixture.size);
    fixture.size = info->size;
    memcpy(fixture.bytes, info->data, fixture.size);
    symdex_close(index);
    cr_assert_eq(header_read(fixture.bytes, fixture.size, &fixture.header), HEADER_OK);
    cr_assert_eq(open_with_new_checksums(), SYMDEX_OK);
    store_le64(get_first_base(PART_OVERLAYS), 1);
    assert_verify_reports("record 0 of its overlays is not an executable section");
    store_le64(get_first_base(PART_OVERLAYS), UINT64_MAX);
    assert_verify_reports("record 0 of its overlays is empty, or ends past");
}

static int count_range(void *context, const symdex_range *range)
{
    *(size_t *)context += range->count;
    return 0;
}

Test(damage, random_bytes_with_valid_checksums_give_a_result_or_an_error)
{
    const uint8_t *original = symdex_get_info(fixture.index)->data;
    size_t detected_count = 0;
    for (unsigned round = 0; round < 1500; round++) {
        unsigned seed = round;
        memcpy(fixture.bytes, original, fixture.size);
        /* Group headers and the directory determine the most offsets, so prefer them. */
        const struct part *part = &fixture.header.parts[round % REQUIRED_PART_COUNT];
        size_t offset =
            round % 4
                ? part->offset + random_bits(&seed, 12) % part->size
                : AT_DIRECTORY + random_below(&seed, (uint64_t)REQUIRED_PART_COUNT * ENTRY_SIZE);
        fixture.bytes[offset] = (uint8_t)random_below(&seed, 256);
        image_write_checksums(fixture.bytes, fixture.header.content_size);
        symdex *index;
        if (open_copy(fixture.size, &index) != SYMDEX_OK)
            continue;
        size_t frames = 0;
        symdex_status walked = symdex_walk(index, 0, UINT64_MAX, 0, count_range, &frames);
        symdex_status verified = symdex_verify(index, nullptr);
        cr_assert(walked == SYMDEX_OK || (walked == SYMDEX_DAMAGED && verified == SYMDEX_DAMAGED),
                  "round %u", round);
        detected_count += verified == SYMDEX_DAMAGED;
        symdex_close(index);
    }
    cr_assert_gt(detected_count, 100);
}
