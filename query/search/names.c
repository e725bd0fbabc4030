#include "query/search/names.h"

/* The index of the first name that is not less than `prefix` followed by `next_byte`. */
static uint64_t find_lower_bound(struct query *query, struct string_view prefix, char next_byte)
{
    uint64_t low = 1;
    uint64_t high = query->index->names.count;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        const char *name = query_get_name(query, middle);
        int order = strncmp(name, prefix.text, prefix.size);
        if (order < 0 || (order == 0 && (uint8_t)name[prefix.size] < (uint8_t)next_byte))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* What follows `prefix` in name `name_index`. nullptr if that has another prefix or does not exist.
 */
static const char *get_name_suffix(struct query *query, uint64_t name_index,
                                   struct string_view prefix)
{
    if (name_index >= query->index->names.count)
        return nullptr;
    const char *name = query_get_name(query, name_index);
    bool has_prefix = query->status == SYMDEX_OK && strncmp(name, prefix.text, prefix.size) == 0;
    return has_prefix ? name + prefix.size : nullptr;
}

/* Whether `suffix` starts with one that GCC or LLVM gives to a part or a copy of a function. Other
 * text after a period belongs to the name, as in Go's `main.run`. */
static bool is_clone_suffix(const char *suffix)
{
    static const char *const clone_suffixes[] = {
        ".cold",   ".part",   ".isra",       ".constprop", ".lto_priv",    ".llvm",
        ".__uniq", ".__part", ".localalias", ".eh",        ".specialized",
    };
    for (size_t i = 0; i < ARRAY_SIZE(clone_suffixes); i++) {
        size_t size = strlen(clone_suffixes[i]);
        if (strncmp(suffix, clone_suffixes[i], size) == 0 && (!suffix[size] || suffix[size] == '.'))
            return true;
    }
    return false;
}

static bool has_clone_suffix(const char *name)
{
    for (const char *period = strchr(name, '.'); period; period = strchr(period + 1, '.'))
        if (is_clone_suffix(period))
            return true;
    return false;
}

/* Whether `suffix`, which starts with '<', is the template argument list of `name`. */
static bool is_template_suffix(struct string_view name, const char *suffix)
{
    const char keyword[] = "operator";
    size_t keyword_size = sizeof keyword - 1;
    bool continues_operator = strncmp(name.text, keyword, keyword_size) == 0 &&
                              (name.size == keyword_size || name.text[keyword_size] == '<');
    return !continues_operator && suffix[strlen(suffix) - 1] == '>';
}

/* Whether `name` followed by `suffix` is a name of the function `name`. */
static bool is_same_function(struct string_view name, const char *suffix)
{
    switch (*suffix) {
    case '.':
        return is_clone_suffix(suffix);
    case '<':
        return is_template_suffix(name, suffix);
    case '@': /* a symbol version, or a PLT stub */
        return strcmp(suffix, "@plt") != 0;
    default:
        return !*suffix;
    }
}

bool query_mark_names(struct query *query, const char *name, uint8_t *marks)
{
    static const char next_bytes[] = {'\0', '.', '<', '@'};
    struct string_view prefix = string_view_create(name);
    uint8_t bits = NAME_SELECTED | (has_clone_suffix(name) ? 0 : NAME_WHOLE_FUNCTION);
    bool is_found = false;
    for (size_t i = 0; prefix.size > 0 && i < ARRAY_SIZE(next_bytes); i++) {
        for (uint64_t name_index = find_lower_bound(query, prefix, next_bytes[i]);; name_index++) {
            const char *suffix = get_name_suffix(query, name_index, prefix);
            if (!suffix || *suffix != next_bytes[i])
                break;
            if (is_same_function(prefix, suffix)) {
                marks[name_index + 1] |= bits;
                is_found = true;
            }
        }
    }
    return is_found;
}

symdex_status symdex_list_names(const symdex *index, const char *prefix, symdex_name_visitor *visit,
                                void *context)
{
    if (!index || !prefix || !visit)
        return SYMDEX_BAD_ARGUMENT;
    struct query query = {.index = index};
    struct string_view view = string_view_create(prefix);
    uint64_t name_index = find_lower_bound(&query, view, '\0');
    while (get_name_suffix(&query, name_index, view) &&
           !visit(context, query_get_name(&query, name_index)))
        name_index++;
    return query.status;
}
