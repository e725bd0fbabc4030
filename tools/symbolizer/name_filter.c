#include "tools/symbolizer/name_filter.h"

#include "format/support/text.h"
#include "tools/support/report.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

void name_filter_init(struct name_filter *filter, char *const *patterns, size_t count,
                      bool keep_mangled)
{
    *filter = (struct name_filter){.patterns = patterns,
                                   .pattern_count = count,
                                   .keep_mangled = keep_mangled,
                                   .demangler = demangler_create(DEMANGLE_ALL)};
}

void name_filter_deinit(struct name_filter *filter)
{
    demangler_destroy(filter->demangler);
}

bool name_filter_check(const struct name_filter *filter, const char *noun)
{
    if (filter->matched || filter->pattern_count == 0)
        return true;
    const char *pattern = filter->patterns[0];
    if (filter->pattern_count > 1)
        report_error("no %s matches any of the patterns", noun);
    else if (strchr(pattern, '*'))
        report_error("no %s matches '%s'", noun, pattern);
    else
        report_error("no %s is called '%s'; for a part of a name, try '*%s*'", noun, pattern,
                     pattern);
    return false;
}

static bool matches_any_pattern(const struct name_filter *filter, const char *name)
{
    for (size_t i = 0; i < filter->pattern_count; i++) {
        /* As a pattern, a pasted `operator[]` would not match itself. */
        if (strcmp(filter->patterns[i], name) == 0 || fnmatch(filter->patterns[i], name, 0) == 0)
            return true;
    }
    return false;
}

/* Where a demangled name's last parentheses open, or nullptr. */
static const char *find_parameters(const char *name)
{
    size_t depth = 0;
    for (const char *position = strrchr(name, ')'); position && position > name; position--) {
        depth += *position == ')';
        if (*position == '(' && --depth == 0)
            return position;
    }
    return nullptr;
}

static bool matches_demangled_name(const struct name_filter *filter, const char *name)
{
    const char *demangled = demangle(filter->demangler, name);
    if (demangled == name)
        return false;
    if (matches_any_pattern(filter, demangled))
        return true;
    const char *parameters = find_parameters(demangled);
    if (!parameters)
        return false;
    char *stem = string_copy_prefix(demangled, (size_t)(parameters - demangled));
    bool matches = matches_any_pattern(filter, stem);
    free(stem);
    return matches;
}

bool name_filter_passes(struct name_filter *filter, const char *name)
{
    bool passes = filter->pattern_count == 0 || matches_any_pattern(filter, name) ||
                  matches_demangled_name(filter, name);
    filter->matched |= passes;
    return passes;
}

const char *name_filter_show(const struct name_filter *filter, const char *name)
{
    return filter->keep_mangled ? name : demangle(filter->demangler, name);
}
