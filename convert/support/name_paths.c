#include "convert/support/name_paths.h"

#include "format/index/layout.h"
#include "format/support/memory.h"
#include "format/support/text.h"

/* A path, and the text around it that is removed with it. */
struct path_match {
    const char *start, *path, *path_end, *end;
};

static bool consume_text(const char **at, const char *end, const char *text)
{
    size_t size = strlen(text);
    if ((size_t)(end - *at) < size || memcmp(*at, text, size) != 0)
        return false;
    *at += size;
    return true;
}

static bool consume_number(const char **at, const char *end)
{
    if (!consume_text(at, end, ":"))
        return false;
    const char *start = *at;
    while (*at < end && ascii_is_digit(**at))
        ++*at;
    return *at > start;
}

/* Parses `lambda at `, `unnamed struct at `, `anonymous union at ` and the like. */
static bool parse_type_prefix(const char *at, const char *end, struct path_match *match)
{
    if (!consume_text(&at, end, "lambda") && !consume_text(&at, end, "unnamed") &&
        !consume_text(&at, end, "anonymous"))
        return false;
    match->start = match->path = at;
    if (consume_text(&match->path, end, " at "))
        return true;
    if (!consume_text(&at, end, " "))
        return false;
    while (at < end && (ascii_is_letter(*at) || *at == '_'))
        at++;
    match->start = match->path = at;
    return consume_text(&match->path, end, " at ");
}

/* A path may contain any character, so only `:LINE:COLUMN)` ends it. For Windows targets clang
 * writes `...' instead of parentheses. */
static bool find_type_location(const char *at, const char *end, struct path_match *match)
{
    for (;; at++) {
        if (at == end)
            return false;
        if ((*at == '(' || *at == '`') && parse_type_prefix(at + 1, end, match))
            break;
    }
    char terminator = *at == '(' ? ')' : '\'';
    for (at = match->path; at < end; at++) {
        match->path_end = match->end = at;
        int number_count = 0;
        while (number_count < 2 && consume_number(&match->end, end))
            number_count++;
        if (number_count == 2 && match->end < end && *match->end == terminator)
            return true;
    }
    return false;
}

/* Only a section name starts with '.' or '/' and contains a '/'. Go's symbols, which contain import
 * paths, start with a letter. */
static bool find_section_path(struct string_view name, struct path_match *match)
{
    const char *end = name.text + name.size;
    const char *path = name.size && (name.text[0] == '.' || name.text[0] == '/')
                           ? memchr(name.text, '/', name.size)
                           : nullptr;
    if (!path)
        return false;
    const char *quote = memchr(path, '"', (size_t)(end - path));
    while (path > name.text && path[-1] != '.' && path[-1] != '"')
        path--;
    *match = (struct path_match){path, path, quote ? quote : end, quote ? quote : end};
    return true;
}

static void append_range(byte_vector *output, const char *start, const char *end)
{
    VECTOR_APPEND(output, start, (size_t)(end - start));
}

/* Appends the text from `*copied` to the end of the match, unless `options` leave it unchanged. */
static void rewrite_match(const struct path_match *match, const struct convert_options *options,
                          const char **copied, byte_vector *output)
{
    if (options->detail == DETAIL_FUNCTIONS) {
        append_range(output, *copied, match->start);
        *copied = match->end;
        return;
    }
    char *path = string_copy_prefix(match->path, (size_t)(match->path_end - match->path));
    struct mapped_path mapped;
    if (prefix_map_apply(options->prefix_maps, options->prefix_map_count, path, &mapped)) {
        append_range(output, *copied, match->path);
        append_range(output, mapped.head, strchr(mapped.head, '\0'));
        append_range(output, mapped.separator, strchr(mapped.separator, '\0'));
        *copied = match->path_end - strlen(mapped.tail);
    }
    memory_free(path);
}

bool name_rewrite_paths(struct string_view name, const struct convert_options *options,
                        byte_vector *output)
{
    const char *copied = name.text, *end = name.text + name.size;
    size_t output_limit = output->count + STRING_SIZE_MAX;
    struct path_match match;
    if (find_section_path(name, &match))
        rewrite_match(&match, options, &copied, output);
    else if (memchr(name.text, ' ', name.size)) /* mangled names have no space */
        for (const char *at = name.text;
             output->count <= output_limit && find_type_location(at, end, &match); at = match.end)
            rewrite_match(&match, options, &copied, output);
    if (copied == name.text)
        return false;
    append_range(output, copied, end);
    return true;
}

void *names_rewrite_paths(struct string_view *names, size_t count,
                          const struct convert_options *options, struct error *error)
{
    if (options->detail != DETAIL_FUNCTIONS && options->prefix_map_count == 0)
        return nullptr;
    byte_vector buffer = {};
    (void)VECTOR_RESERVE(&buffer, 1);
    for (size_t i = 0; i < count && !error_is_set(error); i++) {
        size_t start = buffer.count;
        if (!name_rewrite_paths(names[i], options, &buffer))
            continue;
        if (buffer.count - start > STRING_SIZE_MAX)
            error_set(error, ERROR_LIMIT,
                      "with --prefix-map, the name \"%.40s...\" is over the limit of 16 MiB",
                      names[i].text);
        /* The array may still move, so the pointer is set below. */
        names[i] = (struct string_view){nullptr, (uint32_t)(buffer.count - start)};
        VECTOR_PUSH(&buffer, 0);
    }
    const char *text = (const char *)buffer.items;
    for (size_t i = 0; i < count; i++) {
        if (!names[i].text) {
            names[i].text = text;
            text += names[i].size + 1;
        }
    }
    return buffer.items;
}
