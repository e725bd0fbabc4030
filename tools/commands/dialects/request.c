#include "tools/commands/dialects/request.h"

#include "format/support/text.h"
#include "tools/support/number.h"

static unsigned take_radix(struct string_view *text)
{
    if (hex_prefix_skip(text))
        return 16;
    if (string_view_skip_prefix(text, "0b") || string_view_skip_prefix(text, "0B"))
        return 2;
    if (string_view_skip_prefix(text, "0o"))
        return 8;
    return text->size > 0 && text->text[0] == '0' ? 8 : 10;
}

bool llvm_number_parse(struct string_view text, uint64_t *value)
{
    unsigned radix = take_radix(&text);
    return number_parse(text, radix, value);
}

static enum response_kind take_command(struct string_view *line)
{
    if (string_view_skip_prefix(line, "DATA "))
        return RESPONSE_DATA;
    if (string_view_skip_prefix(line, "FRAME "))
        return RESPONSE_LOCALS;
    string_view_skip_prefix(line, "CODE ");
    return RESPONSE_CODE;
}

static bool is_quote(char byte)
{
    return byte == '"' || byte == '\'';
}

/* A word, or what stands between quotes. Empty if a quote is not closed. */
static struct string_view take_word(struct string_view *line)
{
    bool quoted = line->size > 0 && is_quote(line->text[0]);
    struct string_view rest = string_view_drop(*line, quoted);
    struct string_view word =
        string_view_take_until(rest, quoted ? (char[]){line->text[0], '\0'} : " \t");
    if (quoted && word.size == rest.size)
        return (struct string_view){"", 0};
    *line = string_view_trim(string_view_drop(rest, word.size + quoted));
    return word;
}

static const char *take_module(struct string_view *line, bool has_module,
                               struct dialect_request *request)
{
    int prefixes = 0;
    for (;; prefixes++) {
        *line = string_view_trim(*line);
        if (string_view_skip_prefix(line, "BUILDID:"))
            request->is_build_id = true;
        else if (!string_view_skip_prefix(line, "FILE:"))
            break;
    }
    if (prefixes > 1)
        return "more than one FILE: or BUILDID:";
    if (has_module)
        return prefixes ? "the command line already names the module" : nullptr;
    struct string_view word = take_word(line);
    if (word.size == 0)
        return "expected a module, with any quote closed";
    for (size_t i = 0; request->is_build_id && i < word.size; i++) {
        if (!ascii_is_hex_digit(word.text[i]))
            return "a build ID is hex digits";
    }
    request->module = word;
    return nullptr;
}

static const char *parse_address_or_symbol(struct string_view word, bool is_hex,
                                           struct dialect_request *request)
{
    if (word.size == 0)
        return "expected an address";
    bool starts_with_digit = ascii_is_digit(word.text[0]);
    if (is_hex && !hex_prefix_skip(&word) && !string_view_skip_prefix(&word, "+0x"))
        string_view_skip_prefix(&word, "+0X");
    if (is_hex ? number_parse(word, 16, &request->number)
               : llvm_number_parse(word, &request->number))
        return nullptr;
    if (starts_with_digit || word.size == 0)
        return "the address is not a number of at most 64 bits";
    request->symbol = word;
    const char *plus = memrchr(word.text, '+', word.size);
    size_t name_size = plus ? (size_t)(plus - word.text) : 0;
    if (name_size > 0 && llvm_number_parse(string_view_drop(word, name_size + 1), &request->number))
        request->symbol.size = name_size;
    else
        request->number = 0;
    return nullptr;
}

const char *llvm_request_parse(struct string_view line, struct llvm_syntax syntax,
                               struct dialect_request *request)
{
    *request = (struct dialect_request){.module = {"", 0}};
    if (memchr(line.text, '\0', line.size))
        return "the line holds a null byte";
    request->kind = take_command(&line);
    const char *parse_error = take_module(&line, syntax.has_module, request);
    return parse_error ? parse_error
                       : parse_address_or_symbol(string_view_take_until(line, " \t"), syntax.is_hex,
                                                 request);
}

bool llvm_request_parse_spaced(struct string_view line, struct llvm_syntax syntax,
                               struct dialect_request *request)
{
    if (syntax.has_module)
        return false;
    *request = (struct dialect_request){.kind = take_command(&line)};
    const char *space = memrchr(line.text, ' ', line.size);
    if (!space || is_quote(line.text[0]) || memchr(line.text, '\0', line.size))
        return false;
    request->module = (struct string_view){line.text, (size_t)(space - line.text)};
    return memchr(line.text, ' ', request->module.size) &&
           !parse_address_or_symbol(string_view_drop(line, request->module.size + 1), syntax.is_hex,
                                    request);
}

/* As strtoull: the digits that are there, and all ones if they overflow. */
static uint64_t scan_number_prefix(struct string_view text, unsigned radix)
{
    uint64_t value = UINT64_MAX;
    number_scan(text, radix, &value);
    return value;
}

bool gnu_request_parse(struct string_view line, struct dialect_request *request)
{
    *request = (struct dialect_request){.kind = RESPONSE_CODE};
    if (line.size == 0 || memchr(line.text, '\0', line.size))
        return false;
    if (ascii_is_digit(line.text[0]) ||
        (ascii_is_hex_digit(line.text[0]) && !memchr(line.text, '+', line.size))) {
        hex_prefix_skip(&line);
        request->number = scan_number_prefix(line, 16);
        return true;
    }
    request->symbol = string_view_take_until(line, " \t+");
    struct string_view rest = string_view_trim(string_view_drop(line, request->symbol.size));
    if (string_view_skip_prefix(&rest, "+")) {
        rest = string_view_trim(rest);
        bool is_negative = string_view_skip_prefix(&rest, "-");
        unsigned radix = take_radix(&rest);
        uint64_t offset = scan_number_prefix(rest, radix);
        request->number = is_negative ? -offset : offset;
    }
    /* Clients send a comma after each address: it must not cost a search of the symbols. */
    return request->symbol.size > 0 && line.text[0] != ',';
}
