#include "format/index/layout.h"

const char *part_get_name(enum part_kind kind)
{
    static const char *const names[PART_COUNT] = {
        "codes",     "blocks",        "rows",     "bodies",      "scopes",         "sites",
        "functions", "symbols",       "files",    "path blocks", "paths",          "name blocks",
        "names",     "sections",      "segments", "fingerprint", "source digests", "overlays",
        "soname",    "source blocks", "sources",
    };
    return names[kind];
}

struct schema part_get_schema(enum part_kind kind)
{
    const struct schema schemas[PART_COUNT] = {
        [PART_BLOCKS] = BLOCK_SCHEMA,
        [PART_FUNCTION_RANGES] = FUNCTION_RANGE_SCHEMA,
        [PART_INLINED_CALLS] = INLINED_CALL_SCHEMA,
        [PART_CALL_SITES] = CALL_SITE_SCHEMA,
        [PART_FUNCTIONS] = FUNCTION_SCHEMA,
        [PART_SYMBOLS] = SYMBOL_SCHEMA,
        [PART_FILES] = FILE_SCHEMA,
        [PART_PATH_BLOCKS] = STRING_BLOCK_SCHEMA,
        [PART_NAME_BLOCKS] = STRING_BLOCK_SCHEMA,
        [PART_SECTIONS] = SECTION_SCHEMA,
        [PART_SEGMENTS] = SEGMENT_SCHEMA,
        [PART_SOURCE_DIGESTS] = SOURCE_DIGEST_SCHEMA,
        [PART_OVERLAYS] = OVERLAY_SCHEMA,
        [PART_SOURCE_BLOCKS] = STRING_BLOCK_SCHEMA,
    };
    return schemas[kind];
}
