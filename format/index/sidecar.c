#include "format/index/sidecar.h"

#include "format/index/layout.h"

#include <stdio.h>
#include <string.h>

enum { DETAIL_LEVELS = DETAIL_FUNCTIONS + 1 };

static size_t remove_suffix(const char *path, size_t size, const char *suffix)
{
    size_t suffix_size = strlen(suffix);
    bool has_suffix = size > suffix_size && path[size - suffix_size - 1] != '/' &&
                      !memcmp(path + size - suffix_size, suffix, suffix_size);
    return has_suffix ? size - suffix_size : size;
}

size_t sidecar_get_stem_size(const char *path)
{
    const char *bundle = strstr(path, ".dSYM/Contents/Resources/DWARF/");
    if (bundle)
        return (size_t)(bundle - path);
    size_t size = strlen(path);
    while (size > 1 && path[size - 1] == '/')
        size--;
    return remove_suffix(path, remove_suffix(path, size, ".dSYM"), ".debug");
}

char *store_format_suffix(const struct identity *id, char suffix[STORE_SUFFIX_SIZE])
{
    char hex[ID_TEXT_SIZE];
    snprintf(suffix, STORE_SUFFIX_SIZE, "/buildid/%s/section/" INDEX_SECTION,
             identity_format_hex(id, hex));
    return suffix;
}

/* An index with lines ranks above one without; complete lines rank above incomplete full detail. */
unsigned index_get_detail_rank(unsigned detail, unsigned missing)
{
    static const unsigned complete[DETAIL_LEVELS] = {
        [DETAIL_FULL] = DETAIL_RANK_SUBSTITUTED, [DETAIL_LINES] = 5, [DETAIL_FUNCTIONS] = 2};
    static const unsigned incomplete[DETAIL_LEVELS] = {
        [DETAIL_FULL] = 4, [DETAIL_LINES] = 3, [DETAIL_FUNCTIONS] = 1};
    if (detail >= DETAIL_LEVELS || (missing & MISSING_DWARF))
        return 0;
    return (missing & MISSING_SUBSTITUTED ? 0 : DETAIL_RANK_SUBSTITUTED) +
           (index_is_incomplete(missing) ? incomplete[detail] : complete[detail]);
}
