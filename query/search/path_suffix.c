#include "query/search/path_suffix.h"

#include "format/support/string_view.h"

static bool is_path_separator(char character)
{
    return character == '/' || character == '\\';
}

/* Removes and returns the last component that no `..` cancels. It is empty if there is none. */
static struct string_view pop_component(struct string_view *path)
{
    size_t parent_count = 0;
    while (path->size > 0) {
        size_t start = path->size;
        while (start > 0 && !is_path_separator(path->text[start - 1]))
            start--;
        struct string_view component = {path->text + start, path->size - start};
        path->size = start > 0 ? start - 1 : 0;
        if (component.size == 0 || string_view_equals(component, string_view_create(".")))
            continue;
        if (string_view_equals(component, string_view_create("..")))
            parent_count++;
        else if (parent_count == 0)
            return component;
        else
            parent_count--;
    }
    return *path;
}

bool path_has_suffix(const char *path, const char *suffix)
{
    struct string_view path_rest = string_view_create(path);
    struct string_view suffix_rest = string_view_create(suffix);
    struct string_view expected = pop_component(&suffix_rest);
    if (expected.size == 0)
        return false;
    for (; expected.size > 0; expected = pop_component(&suffix_rest))
        if (!string_view_equals(pop_component(&path_rest), expected))
            return false;
    return !is_path_separator(*suffix) ||
           (is_path_separator(*path) && pop_component(&path_rest).size == 0);
}
