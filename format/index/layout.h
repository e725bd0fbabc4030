/* The parts of an index, and the columns of its tables. SPEC.md gives their meaning in full. */
#ifndef SYMDEX_FORMAT_INDEX_LAYOUT_H
#define SYMDEX_FORMAT_INDEX_LAYOUT_H

#include <stdint.h>

enum { FORMAT_VERSION = 1 };

/* In the directory, a part's kind is one more than this. */
enum part_kind {
    PART_CODES,
    PART_BLOCKS,
    PART_ROWS,
    PART_FUNCTION_RANGES,
    PART_INLINED_CALLS,
    PART_CALL_SITES,
    PART_FUNCTIONS,
    PART_SYMBOLS,
    PART_FILES,
    PART_PATH_BLOCKS,
    PART_PATHS,
    PART_NAME_BLOCKS,
    PART_NAMES,
    PART_SECTIONS,
    PART_SEGMENTS,
    /* The optional parts. An index lists only those that are not empty. */
    PART_FINGERPRINT,
    PART_SOURCE_DIGESTS,
    PART_OVERLAYS,
    PART_SONAME,
    PART_SOURCE_BLOCKS,
    PART_SOURCES,
    PART_COUNT
};
enum { REQUIRED_PART_COUNT = PART_FINGERPRINT };

struct part {
    uint64_t offset, size;
    uint32_t count;     /* records, rows or strings */
    uint32_t parameter; /* rows in a block, or the base-2 logarithm of the strings in one */
};

enum { DETAIL_FULL, DETAIL_LINES, DETAIL_FUNCTIONS };

enum {
    MISSING_DWARF = 1,
    MISSING_SUPPLEMENT = 2,
    MISSING_SPLIT = 4,
    MISSING_UNITS = 8,
    MISSING_SUBSTITUTED = 16, /* there was no DWARF, but Go's pclntab or a GSYM file */
};

/* Whether an index lacks something that its input could have given. */
static inline bool index_is_incomplete(unsigned missing)
{
    return missing & ~(unsigned)MISSING_SUBSTITUTED;
}

enum {
    HEADER_MACHO = 0x01,
    HEADER_BIG_ENDIAN = 0x02,
    HEADER_RELOCATABLE = 0x04,
    HEADER_FIXED = 0x08,
    HEADER_FILE_OFFSETS = 0x10,
    HEADER_TAGGED = 0x20,
    HEADER_PREFIX_MAPS = 0x40,
    HEADER_PE = 0x100,
    HEADER_WASM = 0x200,
    HEADER_GSYM = 0x400,
};

/* AArch64's top-byte-ignore: replaces the tag with copies of bit 55, which is set in kernel
 * addresses. */
static inline uint64_t address_untag(uint64_t address)
{
    const uint64_t tag = UINT64_C(0xff) << 56;
    return address >> 55 & 1 ? address | tag : address & ~tag;
}

/* A table's columns: for each, the size in bytes of its base in a group header. */
enum { COLUMNS_MAX = 8 };
struct schema {
    unsigned columns;
    uint8_t base_sizes[COLUMNS_MAX];
};

/* A block of rows: its first address, its byte offset, and the number of function ranges and
 * inlined calls before it. A link, here and below, is a record's index plus one, or 0 for none. */
enum { BLOCK_ADDRESS, BLOCK_OFFSET, BLOCK_FUNCTION_RANGES, BLOCK_INLINED_CALLS };
static constexpr struct schema BLOCK_SCHEMA = {4, {8, 4, 4, 4}};

/* A contiguous range of one function's code under one symbol. The symbol is a link. */
enum {
    FUNCTION_RANGE_BASE,
    FUNCTION_RANGE_FUNCTION,
    FUNCTION_RANGE_SYMBOL,
    FUNCTION_RANGE_STARTS_AT_BASE
};
static constexpr struct schema FUNCTION_RANGE_SCHEMA = {4, {8, 4, 4, 0}};

/* A DW_TAG_inlined_subroutine. PARENT is the distance back to the enclosing call's record, or 0 for
 * the function range. START is DW_AT_low_pc minus the range's base, plus one; or 0. */
enum { INLINED_CALL_PARENT, INLINED_CALL_SITE, INLINED_CALL_START };
static constexpr struct schema INLINED_CALL_SCHEMA = {3, {0, 4, 4}};

/* A callee, with DW_AT_call_file, DW_AT_call_line, DW_AT_call_column and the discriminator. */
enum {
    CALL_SITE_FUNCTION,
    CALL_SITE_FILE,
    CALL_SITE_LINE,
    CALL_SITE_COLUMN,
    CALL_SITE_DISCRIMINATOR
};
static constexpr struct schema CALL_SITE_SCHEMA = {5, {4, 4, 4, 0, 0}};

/* SHORT_NAME is a link to the names, or 0 if it equals the name. */
enum { FUNCTION_NAME, FUNCTION_FILE, FUNCTION_LINE, FUNCTION_SHORT_NAME };
static constexpr struct schema FUNCTION_SCHEMA = {4, {4, 4, 4, 4}};

/* ENCLOSING is the distance back to the enclosing symbol's record, or 0 for none. */
enum {
    SYMBOL_ADDRESS,
    SYMBOL_NAME,
    SYMBOL_EXTENT,
    SYMBOL_ENCLOSING,
    SYMBOL_FLAGS,
    SYMBOL_FILE,
    SYMBOL_LINE
};
enum { SYMBOL_IS_CODE = 1, SYMBOL_IS_LOCAL = 2, SYMBOL_HAS_NO_SIZE = 4 };
static constexpr struct schema SYMBOL_SCHEMA = {7, {8, 4, 0, 0, 0, 4, 0}};

/* For each path: the length of its build directory prefix. */
enum { FILE_RELATIVE };
static constexpr struct schema FILE_SCHEMA = {1, {0}};

enum { STRING_BLOCK_OFFSET, STRING_BLOCK_SIZE };
static constexpr struct schema STRING_BLOCK_SCHEMA = {2, {8, 0}};

enum { SECTION_ADDRESS, SECTION_SIZE, SECTION_NAME, SECTION_EXECUTABLE };
static constexpr struct schema SECTION_SCHEMA = {4, {8, 0, 4, 0}};

enum { SEGMENT_ADDRESS, SEGMENT_SIZE, SEGMENT_FILE_OFFSET, SEGMENT_FILE_SIZE, SEGMENT_PERMISSIONS };
static constexpr struct schema SEGMENT_SCHEMA = {5, {8, 0, 0, 0, 0}};

/* The first 8 bytes of a source file's MD5, as a little-endian integer. Sorted by path. */
enum { SOURCE_DIGEST_PATH, SOURCE_DIGEST_MD5 };
static constexpr struct schema SOURCE_DIGEST_SCHEMA = {2, {8, 0}};

/* A code section that shares its link-time addresses with an earlier one, and was moved. */
enum { OVERLAY_ADDRESS, OVERLAY_SIZE, OVERLAY_LINK_ADDRESS };
static constexpr struct schema OVERLAY_SCHEMA = {3, {8, 0, 8}};

static inline bool part_is_present(enum part_kind kind, const struct part *part)
{
    return (int)kind < REQUIRED_PART_COUNT || part->size;
}

/* The name that `symdex info` prints. These are public, and SPEC.md lists them. */
const char *part_get_name(enum part_kind kind);

/* The schema has no columns if the part is not a table. */
struct schema part_get_schema(enum part_kind kind);

#endif
