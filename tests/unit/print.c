#include "tools/support/arguments.h"
#include "tools/support/json_writer.h"
#include "tools/support/number.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>

static struct output output;

static void create_output(void)
{
    output_init(&output, OUTPUT_MEMORY);
}

static void destroy_output(void)
{
    output_deinit(&output);
}

TestSuite(print, .init = create_output, .fini = destroy_output);

Test(print, numbers_are_written_as_printf_does_and_read_back)
{
    uint64_t state = 1;
    for (unsigned i = 0; i < 20000; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        uint64_t value = i == 0 ? UINT64_MAX : state >> (i % 64), read;
        char expected[64];
        snprintf(expected, sizeof expected, "%" PRIu64 " 0x%" PRIx64, value, value);
        output.bytes.count = 0;
        output_write_decimal(&output, value);
        size_t digits = output.bytes.count;
        output_write_char(&output, ' ');
        output_write_address(&output, value);
        if (strcmp(output_terminate(&output), expected) != 0 ||
            !number_parse((struct string_view){expected, digits}, 10, &read) || read != value ||
            !address_parse(string_view_create(expected + digits + 1), &read) || read != value)
            cr_assert_fail("%s was written as %s", expected, output_get_text(&output));
    }
}

Test(print, numbers_past_64_bits_are_refused)
{
    uint64_t value;
    cr_assert(address_parse(string_view_create("0x0000ffffffffffffffff"), &value));
    cr_assert_not(address_parse(string_view_create("10000000000000000"), &value));
    cr_assert_not(number_parse(string_view_create("18446744073709551616"), 10, &value));
    cr_assert_not(address_parse(string_view_create("0x"), &value));
}

/* Text is scanned in blocks, so try each kind of byte at every place in every length. */
Test(print, control_and_invalid_bytes_are_escaped_at_any_offset)
{
    static const char *const cases[][3] = {
        {"\n", "\\x0a", "\\n"},
        {"\033", "\\x1b", "\\u001b"},
        {"\177", "\\x7f", "\\u007f"},
        {"\"", "\"", "\\\""},
        {"\\", "\\", "\\\\"},
        {"\xff", "\\xff", "\xef\xbf\xbd"},
        {"\xc3\xa9", "\xc3\xa9", "\xc3\xa9"},
        {"\xc2\x9b", "\\xc2\\x9b", "\\u009b"},
        {"\xe2\x80\xa8", "\\xe2\\x80\\xa8", "\\u2028"},
        {"\xc0\x8a", "\\xc0\\x8a", "\xef\xbf\xbd\xef\xbf\xbd"},
    };
    static const char plain[] = "........................................";
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        for (int place = 0; place < 40 * 40; place++) {
            char forms[3][128];
            for (size_t j = 0; j < 3; j++)
                snprintf(forms[j], sizeof *forms, "%.*s%s%.*s", place / 40, plain, cases[i][j],
                         place % 40, plain);
            output.bytes.count = 0;
            output_write_text(&output, forms[0]);
            bool text_is_right = strcmp(output_terminate(&output), forms[1]) == 0;
            output.bytes.count = 0;
            output_write_json_bytes(&output, forms[0], strlen(forms[0]));
            if (!text_is_right || strcmp(output_terminate(&output), forms[2]) != 0)
                cr_assert_fail("wrong for %s", forms[1]);
        }
    }
}

Test(print, formats_take_sizes_and_unterminated_text)
{
    const char text[] = {'x', 'x', 'x'};
    output_format(&output, "%zu %s %.*s", (size_t)4, "files", 3, text);
    cr_assert_str_eq(output_terminate(&output), "4 files xxx");
}

Test(print, json_has_commas_between_items_and_no_line_break_in_an_empty_array)
{
    struct json_writer json = {.output = &output, .pretty = true};
    json_begin_object(&json, nullptr);
    json_begin_array(&json, "a");
    json_end_array(&json);
    json_begin_array(&json, "b");
    json_write_address(&json, nullptr, 16);
    json_write_null(&json, nullptr);
    json_end_array(&json);
    json_end_object(&json);
    cr_assert_str_eq(output_terminate(&output),
                     "{\n  \"a\": [],\n  \"b\": [\n    \"0x10\",\n    null\n  ]\n}\n");
}

Test(print, arguments_are_split_at_unquoted_white_space)
{
    argument_list list = {};
    arguments_split(" -e\t'a b'\r\n\n\"it's\"x c\\ d '' \"open \\", &list);
    VECTOR_FOR_EACH (argument, &list)
        output_format(&output, "<%s>", *argument);
    arguments_free(&list);
    cr_assert_str_eq(output_terminate(&output), "<-e><a b><it'sx><c d><><open >");
}
