#include "tools/support/number.h"

#include <stdckdint.h>

/* One more than each digit's value. A table, since digits and letters alternate at random in an
 * address, and a branch between them would be mispredicted. */
static const uint8_t digit_plus_one[256] = {
    ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,  ['6'] = 7,  ['7'] = 8,
    ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12, ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16,
    ['A'] = 11, ['B'] = 12, ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
};

size_t number_scan(struct string_view text, unsigned radix, uint64_t *value)
{
    uint64_t sum = 0;
    size_t count = 0;
    for (; count < text.size; count++) {
        unsigned digit = digit_plus_one[(unsigned char)text.text[count]] - 1U;
        if (digit >= radix)
            break;
        if (ckd_mul(&sum, sum, radix) || ckd_add(&sum, sum, digit))
            return 0;
    }
    *value = sum;
    return count;
}

bool number_parse(struct string_view text, unsigned radix, uint64_t *value)
{
    return text.size > 0 && number_scan(text, radix, value) == text.size;
}

bool address_parse(struct string_view text, uint64_t *address)
{
    hex_prefix_skip(&text);
    return number_parse(text, 16, address);
}

bool size_parse(const char *text, uint64_t *size)
{
    static const char units[] = "KkMmGgTt";
    char *end;
    double value = strtod(text, &end);
    if (end == text || !(value >= 0))
        return false;
    struct string_view rest = string_view_trim(string_view_create(end));
    const char *unit = rest.size ? strchr(units, *rest.text) : nullptr;
    if (unit) {
        bool binary = rest.text[1] == 'i' || rest.text[1] == 'I';
        for (ptrdiff_t power = 0; power <= (unit - units) / 2; power++)
            value *= binary ? 1024 : 1000;
        rest = (struct string_view){rest.text + 1 + binary, rest.size - 1 - binary};
    }
    *size = value < 1e19 ? (uint64_t)value : UINT64_MAX;
    return rest.size == 0 || (rest.size == 1 && strncasecmp(rest.text, "b", 1) == 0);
}
