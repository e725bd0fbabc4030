#include "convert/model/symbol_names.h"

#include "format/support/text.h"
#include "format/support/vector.h"

enum { IDENTIFIER_SIZE_MAX = 1024 };

/* Whether the `size` characters at `start` follow their length, as `ADC1` does in `_Z4ADC1v`. */
static bool is_identifier(const char *name, size_t start, size_t size)
{
    for (size_t i = start; i > 0 && size && name[i - 1] == (char)('0' + size % 10); i--)
        size /= 10;
    return !size && !ascii_is_digit(name[start]);
}

/* Steps from one identifier to the next. The other numbers that are common in a mangled name are
 * literals (`Li4E`) and references (`S3_`). */
static bool ends_identifier(const char *name, size_t at)
{
    size_t i = 2;
    while (i < at) {
        if (!ascii_is_digit(name[i])) {
            i++;
            continue;
        }
        char *rest;
        size_t size = strtoul(name + i, &rest, 10);
        bool is_length =
            !(name[i - 2] == 'L' && *rest == 'E') && !(strchr("ST", name[i - 1]) && *rest == '_');
        i = (size_t)(rest - name) + (is_length ? MIN(size, at) : 0);
        if (is_length && i == at + 1)
            return true;
    }
    return false;
}

/* Whether two mangled names may differ at a letter and still mean one function. A constructor or
 * destructor has variants (C1, C2; CI1, CI2; D1, D2), and gcc also gives a template's argument pack
 * (J) its older spelling (I). */
static bool is_variant_letter(const char *a, const char *b, size_t at)
{
    if (at < 2 || a[0] != '_' || a[1] != 'Z')
        return false;
    bool pack = (a[at] == 'I' && b[at] == 'J') || (a[at] == 'J' && b[at] == 'I');
    bool own = (a[at - 1] == 'C' || a[at - 1] == 'D') && a[at + 1] && strchr("EIB", a[at + 1]);
    bool inherited = a[at - 2] == 'C' && a[at - 1] == 'I';
    return (pack || ((own || inherited) && ascii_is_digit(a[at]) && ascii_is_digit(b[at]))) &&
           !ends_identifier(a, at);
}

bool names_are_variants(struct string_view symbol, struct string_view name)
{
    if (symbol.size < name.size || (symbol.size > name.size && symbol.text[name.size] != '.'))
        return false;
    for (size_t at = 0; at < name.size; at++)
        if (symbol.text[at] != name.text[at] && !is_variant_letter(symbol.text, name.text, at))
            return false;
    return true;
}

/* gcc gives no linkage name to a C++ function that other units cannot see. */
static bool contains_identifier(struct string_view symbol, struct string_view name)
{
    if (name.size && name.text[0] == '~')
        name = (struct string_view){name.text + 1, name.size - 1};
    /* Each of many symbols may be tried against one long name. */
    size_t size = MIN(name.size, IDENTIFIER_SIZE_MAX + 1);
    const char *arguments = memchr(name.text, '<', size);
    size = arguments ? (size_t)(arguments - name.text) : size;
    if (strncmp(symbol.text, "_Z", 2) != 0 || !size || size > IDENTIFIER_SIZE_MAX)
        return false;
    for (size_t at = 2; at + size <= symbol.size; at++)
        if (is_identifier(symbol.text, at, size) && memcmp(symbol.text + at, name.text, size) == 0)
            return true;
    return false;
}

bool symbol_names_function(struct string_view symbol, struct function_name name)
{
    if (names_are_variants(symbol, name.text))
        return true;
    if (name.is_linkage_name)
        return false;
    /* An operator is mangled as two letters, which tell too little to rule a symbol out. */
    if (strncmp(name.text.text, "operator", 8) == 0 && !ascii_is_identifier(name.text.text[8]))
        return strncmp(symbol.text, "_Z", 2) == 0;
    return contains_identifier(symbol, name.text);
}

bool symbol_is_prefixed_name(struct string_view symbol, struct function_name name)
{
    if (!name.text.size || symbol.size <= name.text.size)
        return false;
    const char *suffix = symbol.text + symbol.size - name.text.size;
    return suffix[-1] == '_' && memcmp(suffix, name.text.text, name.text.size) == 0;
}
