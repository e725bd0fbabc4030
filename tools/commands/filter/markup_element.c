#include "tools/commands/filter/markup_element.h"

static bool is_tag_character(char character)
{
    return ascii_is_letter(character) || ascii_is_digit(character) || character == '_';
}

/* No field holds a brace, so a line of openings that never close is still read only once. */
static bool is_field_character(char character)
{
    return character != ':' && character != '}' && character != '{';
}

bool element_scan(struct scan text, struct markup_element *element)
{
    const char *start = text.start;
    if (!scan_text(&text, "{{{"))
        return false;
    *element = (struct markup_element){.tag = scan_while(&text, is_tag_character)};
    for (size_t i = 0; i < ELEMENT_FIELDS_MAX; i++)
        element->fields[i] = string_view_create("");
    for (; scan_text(&text, ":"); element->count++) {
        struct string_view field = scan_while(&text, is_field_character);
        if (element->count < ELEMENT_FIELDS_MAX)
            element->fields[element->count] = field;
    }
    if (element->tag.size == 0 || !scan_text(&text, "}}}"))
        return false;
    element->text = scan_get_view((struct scan){start, text.start});
    return true;
}

bool element_is_context(const struct markup_element *element)
{
    return string_view_equals_string(element->tag, "mmap") ||
           string_view_equals_string(element->tag, "module") ||
           string_view_equals_string(element->tag, "reset");
}

bool element_parse_address(const struct markup_element *element, size_t field, uint64_t *address)
{
    struct string_view text = element->fields[field];
    return address_parse(text, address) &&
           (*address == 0 || (text.size > 2 && (text.text[1] | 0x20) == 'x'));
}

bool element_parse_number(const struct markup_element *element, size_t field, uint64_t *number)
{
    struct string_view text = element->fields[field];
    if (text.size > 2 && (text.text[1] | 0x20) == 'x')
        return address_parse(text, number);
    return number_parse(text, text.size > 0 && *text.text == '0' ? 8 : 10, number);
}
