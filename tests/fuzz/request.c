/* Request lines through each parser, then as a name through the demangler and every printer. No
 * module is opened, so a line cannot make the fuzzer read the machine's files. */
#include "tools/commands/dialects/request.h"
#include "tests/fuzz/fuzz.h"
#include "tools/commands/lookup/request.h"
#include "tools/support/line_reader.h"

static void require_true(bool condition)
{
    if (!condition)
        abort();
}

static void require_within(struct string_view part, struct string_view line)
{
    require_true(part.size == 0 ||
                 (part.text >= line.text && part.text + part.size <= line.text + line.size));
}

static void parse_for_dialects(struct string_view line)
{
    struct dialect_request request;
    for (unsigned form = 0; form < 4; form++) {
        struct llvm_syntax syntax = {form & 1, form & 2};
        if (llvm_request_parse_spaced(line, syntax, &request))
            require_within(request.module, line);
        llvm_request_parse(line, syntax, &request);
        require_within(request.module, line);
        require_within(request.symbol, line);
    }
    if (gnu_request_parse(line, &request))
        require_within(request.symbol, line);
}

static void parse_for_lookup(struct string_view line)
{
    struct symbol_offset location;
    struct output decoded_line;
    output_init(&decoded_line, OUTPUT_MEMORY);
    line = request_strip_comment(request_decode_line(line, &decoded_line));
    if (!request_is_addresses(line) && !request_parse_name(line, &location))
        require_within(location.name, line);
    output_deinit(&decoded_line);
}

/* Whatever the name and path hold, a response has its number of lines and no other control byte. */
static void print_as_name(const char *name, enum style style, size_t lines)
{
    struct printer printer = {.style = style, .functions = true, .languages = DEMANGLE_ALL};
    symdex_frame frame = {.name = name, .file = name, .start_file = name, .line = 1};
    printer_init(&printer);
    printer_print(&printer, &(struct response){.module = name,
                                               .name = string_view_create(name),
                                               .frames = &frame,
                                               .frame_count = 1});
    for (size_t offset = 0; offset < printer.output.bytes.count; offset++) {
        unsigned char byte = printer.output.bytes.items[offset];
        lines -= byte == '\n';
        require_true(byte >= ' ' || byte == '\n');
    }
    require_true(lines == 0);
    printer_deinit(&printer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct string_view line =
        string_view_trim((struct string_view){size ? (const char *)data : "", size});
    parse_for_dialects(line);
    parse_for_lookup(line);
    char *name = memcpy(memory_allocate_zeroed(line.size + 1, 1), line.text, line.size);
    print_as_name(name, STYLE_READABLE, 1);
    print_as_name(name, STYLE_JSON, 1);
    print_as_name(name, STYLE_LLVM, 3);
    print_as_name(name, STYLE_BINUTILS, 2);
    free(name);
    return 0;
}
