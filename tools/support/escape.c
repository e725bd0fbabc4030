#include "tools/support/escape.h"

typedef signed char bytes16 [[gnu::vector_size(16)]];
typedef uint64_t halves16 [[gnu::vector_size(16)]];

/* Takes signed bytes or a vector of them, so that the first test also catches all but ASCII. */
#define NEEDS_CARE(byte) (((byte) < ' ') | ((byte) == 0x7f))
#define NEEDS_JSON_ESCAPE(byte) (((byte) == '"') | ((byte) == '\\'))

/* Copies 16 bytes, and marks those that cannot stay as they are. */
static inline bytes16 copy_block(char *to, const char *from, bool json)
{
    bytes16 block;
    memcpy(&block, from, sizeof block);
    memcpy(to, &block, sizeof block);
    return json ? NEEDS_CARE(block) | NEEDS_JSON_ESCAPE(block) : NEEDS_CARE(block);
}

/* Nearly all text is printable ASCII, so copy first and keep the copy if it was. */
static inline bool copy_if_plain(struct output *output, const char *text, size_t size, bool json)
{
    char *copy = output_reserve(output, size);
    if (size >= sizeof(bytes16)) {
        size_t last = size - sizeof(bytes16);
        bytes16 marks = copy_block(copy + last, text + last, json);
        for (size_t at = 0; at < last; at += sizeof(bytes16))
            marks |= copy_block(copy + at, text + at, json);
        if (((halves16)marks)[0] | ((halves16)marks)[1])
            return false;
    } else {
        for (size_t at = 0; at < size; at++) {
            signed char byte = (signed char)text[at];
            if (NEEDS_CARE(byte) || (json && NEEDS_JSON_ESCAPE(byte)))
                return false;
            copy[at] = text[at];
        }
    }
    output->bytes.count += size;
    return true;
}

/* The length of the UTF-8 character that starts the text, or 0 if none does. */
static size_t utf8_decode(const char *text, size_t size, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t value = (unsigned char)text[0];
    if (value < 0x80) {
        *character = value;
        return 1;
    }
    size_t length = (size_t)__builtin_clz(~(value << 24));
    if (length < 2 || length > 4 || length > size)
        return 0;
    value &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (text[i] & 0x3f);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *character = value;
    return length;
}

static bool is_control(uint32_t character)
{
    return character < ' ' || (character >= 0x7f && character <= 0x9f) ||
           (character >= 0x2028 && character <= 0x202e) || /* line separators, bidi overrides */
           (character >= 0x2066 && character <= 0x2069);   /* bidi isolates */
}

void output_write_text_bytes(struct output *output, const char *text, size_t size)
{
    if (copy_if_plain(output, text, size, false))
        return;
    for (size_t at = 0; at < size;) {
        uint32_t character;
        size_t length = utf8_decode(text + at, size - at, &character);
        if (length > 0 && !is_control(character)) {
            output_write_bytes(output, text + at, length);
            at += length;
        } else {
            output_write_string(output, "\\x");
            output_write_hex(output, (unsigned char)text[at++], 2);
        }
    }
}

static const char *get_short_json_escape(uint32_t character)
{
    switch (character) {
    case '"':
        return "\\\"";
    case '\\':
        return "\\\\";
    case '\t':
        return "\\t";
    case '\n':
        return "\\n";
    case '\r':
        return "\\r";
    default:
        return nullptr;
    }
}

void output_write_json_bytes(struct output *output, const char *text, size_t size)
{
    if (copy_if_plain(output, text, size, true))
        return;
    for (size_t at = 0; at < size;) {
        uint32_t character;
        size_t length = utf8_decode(text + at, size - at, &character);
        if (length == 0) {
            output_write_string(output, "\xef\xbf\xbd");
            length = 1;
        } else if (get_short_json_escape(character)) {
            output_write_string(output, get_short_json_escape(character));
        } else if (is_control(character)) {
            output_write_string(output, "\\u");
            output_write_hex(output, character, 4);
        } else {
            output_write_bytes(output, text + at, length);
        }
        at += length;
    }
}
