#include "tools/commands/lookup/request.h"

#include "format/support/text.h"
#include "tools/support/number.h"

enum { BARE_ADDRESS_SIZE_MIN = 8 }; /* in a frame, without 0x */

static bool is_in_set(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

/* ---- Lines ---- */

/* ASCII text in UTF-16 of either byte order, which was split at the byte of its newline. */
static bool is_utf16(struct string_view line)
{
    bool has_null = false;
    for (size_t position = 0; position < line.size; position++) {
        has_null |= !line.text[position];
        if (position > 0 && !line.text[position] == !line.text[position - 1])
            return false;
    }
    return has_null;
}

/* The size of the terminal control sequence that starts `text`, or 0. */
static size_t measure_control_sequence(struct string_view text)
{
    if (text.size < 3 || text.text[0] != '\e' || text.text[1] != '[')
        return 0;
    size_t size = 2;
    while (size < text.size && is_in_set(text.text[size], "0123456789;:"))
        size++;
    return size < text.size && ascii_is_letter(text.text[size]) ? size + 1 : 0;
}

struct string_view request_decode_line(struct string_view line, struct output *buffer)
{
    if (!string_view_skip_prefix(&line, "\xff\xfe"))
        string_view_skip_prefix(&line, "\xfe\xff");
    buffer->bytes.count = 0;
    output_reserve(buffer, line.size + 1);
    bool drops_nulls = is_utf16(line);
    while (line.size > 0) {
        size_t size = measure_control_sequence(line);
        if (size == 0 && (line.text[0] || !drops_nulls))
            output_write_char(buffer, line.text[0]);
        line = string_view_drop(line, size ? size : 1);
    }
    return (struct string_view){output_get_text(buffer), buffer->bytes.count};
}

/* Takes `#3` off a frame that has an address: `#3  0x1139 in work ()`, `#03 pc 00001139`. */
static bool skip_frame_number(struct string_view *line)
{
    struct string_view rest = *line;
    uint64_t value;
    size_t digit_count = string_view_skip_prefix(&rest, "#") ? number_scan(rest, 10, &value) : 0;
    if (digit_count == 0 || digit_count == rest.size || !is_in_set(rest.text[digit_count], " \t:"))
        return false;
    rest = string_view_trim(string_view_drop(rest, digit_count + 1));
    if (string_view_skip_prefix(&rest, "pc "))
        rest = string_view_trim(rest);
    struct string_view list = rest;
    bool has_hex_prefix =
        memmem(rest.text, rest.size, "0x", 2) || memmem(rest.text, rest.size, "0X", 2);
    /* `#1 bad build` is a comment, although `bad` is hex. */
    if (!has_hex_prefix && !(request_take_address(&list, &value) &&
                             (list.size == 0 || rest.size - list.size >= BARE_ADDRESS_SIZE_MIN)))
        return false;
    *line = rest;
    return true;
}

struct string_view request_strip_comment(struct string_view line)
{
    line = string_view_trim(line);
    bool is_frame = skip_frame_number(&line) || string_view_skip_prefix(&line, "=> ");
    struct string_view rest = line;
    uint64_t address;
    /* What follows a frame's address describes it. */
    if (request_take_address(&rest, &address)) {
        struct string_view word =
            string_view_trim((struct string_view){line.text, line.size - rest.size});
        rest = string_view_trim(rest);
        if (!request_is_addresses(line) && (is_frame || string_view_skip_prefix(&rest, "in ")))
            return word;
    }
    /* A name can hold the sign too, but not after a blank: `{lambda()#1}`. */
    for (size_t position = 0; position < line.size; position++) {
        if (line.text[position] == '#' &&
            (position == 0 || is_in_set(line.text[position - 1], " \t")))
            line.size = position;
    }
    return string_view_trim(line);
}

/* ---- Addresses ---- */

static struct string_view strip_characters(struct string_view text, const char *opening,
                                           const char *closing)
{
    while (text.size > 0 && is_in_set(text.text[0], opening))
        text = string_view_drop(text, 1);
    while (text.size > 0 && is_in_set(text.text[text.size - 1], closing))
        text.size--;
    return text;
}

/* Hex that may have digit separators (C++'s and WinDbg's), or an assembler's `h` suffix. */
static bool parse_pasted_address(struct string_view word, uint64_t *address)
{
    /* `each` is a name. */
    if (word.size > 1 && ascii_is_digit(word.text[0]) && is_in_set(word.text[word.size - 1], "hH"))
        word.size--;
    hex_prefix_skip(&word);
    *address = 0;
    for (size_t i = 0; i < word.size; i++) {
        uint64_t digit;
        if (i > 0 && i + 1 < word.size && is_in_set(word.text[i], "'`"))
            continue;
        if (!number_parse((struct string_view){word.text + i, 1}, 16, &digit) || *address >> 60)
            return false;
        *address = *address << 4 | digit;
    }
    return word.size > 0;
}

/* Skips the `<main+4>` after an address, and after `<main+4>:` the instruction too. */
static void skip_symbol_annotation(struct string_view *list)
{
    struct string_view rest = strip_characters(*list, " \t", "");
    if (rest.size == 0 || rest.text[0] != '<')
        return;
    size_t size = 1;
    for (long depth = 1; depth > 0 && size < rest.size; size++)
        depth += (rest.text[size] == '<') - (rest.text[size] == '>' && rest.text[size - 1] != '-');
    uint64_t address;
    if (rest.text[size - 1] != '>' ||
        parse_pasted_address((struct string_view){rest.text + 1, size - 2}, &address))
        return;
    *list = string_view_drop(rest, size < rest.size && rest.text[size] == ':' ? rest.size : size);
}

bool request_take_address(struct string_view *list, uint64_t *address)
{
    static const char separators[] = " \t\r,;|";
    *list = strip_characters(*list, " \t\r,;|\"'`[]<>(){}", "");
    struct string_view word = {list->text, 0};
    while (word.size < list->size && !is_in_set(word.text[word.size], separators))
        word.size++;
    struct string_view number = strip_characters(word, "+*", "\"'`]>)}:.");
    if (!parse_pasted_address(string_view_trim(number), address))
        return false;
    *list = string_view_drop(*list, word.size);
    skip_symbol_annotation(list);
    return true;
}

bool request_is_addresses(struct string_view request)
{
    uint64_t address;
    while (request_take_address(&request, &address))
        continue;
    return request.size == 0;
}

bool request_may_be_name(struct string_view hex_word)
{
    size_t size = 0;
    while (size < hex_word.size && ascii_is_letter(hex_word.text[size]))
        size++;
    return size > 0 && hex_word.size - size <= 2;
}

/* ---- Names ---- */

/* Decimal as gdb prints it, or hex with its prefix as the kernel and glibc do. */
static bool parse_offset(struct string_view text, uint64_t *value)
{
    text = string_view_trim(text);
    bool is_hex = hex_prefix_skip(&text);
    return number_parse(text, is_hex ? 16 : 10, value);
}

/* `<main+4>` is, as gdb prints it. Rust's `<S as T>::run::<u32>` is not. */
static bool is_in_angle_brackets(struct string_view text)
{
    if (text.size <= 2 || text.text[0] != '<' || text.text[text.size - 1] != '>')
        return false;
    long depth = 1;
    for (size_t position = 1; position + 1 < text.size; position++) {
        depth += (text.text[position] == '<') -
                 (text.text[position] == '>' && text.text[position - 1] != '-');
        if (depth == 0 && text.text[position + 1] == ':')
            return false;
    }
    return true;
}

const char *request_parse_name(struct string_view request, struct symbol_offset *target)
{
    if (memchr(request.text, '\0', request.size))
        return "the line holds a null byte";
    request = strip_characters(request, "\"'", "\"',;:");
    if (is_in_angle_brackets(request))
        request = (struct string_view){request.text + 1, request.size - 2};
    if (request.size == 0 || ascii_is_digit(request.text[0]))
        return "not a hex address of at most 64 bits";
    *target = (struct symbol_offset){.name = request};
    const char *plus = memrchr(request.text, '+', request.size);
    if (!plus)
        return nullptr;
    size_t name_size = (size_t)(plus - request.text);
    struct string_view numbers = string_view_trim(string_view_drop(request, name_size + 1));
    if (numbers.size == 0 || !ascii_is_digit(numbers.text[0]))
        return nullptr; /* as in operator+ */
    target->name = string_view_trim((struct string_view){request.text, name_size});
    struct string_view offset = string_view_take_until(numbers, "/");
    if (target->name.size == 0 || !parse_offset(offset, &target->offset) ||
        (offset.size < numbers.size &&
         !parse_offset(string_view_drop(numbers, offset.size + 1), &target->size)))
        return "expected NAME+OFFSET, with the offset in decimal or after 0x";
    return nullptr;
}
