#include "tools/symbolizer/maps.h"

#include "format/support/memory.h"
#include "tools/support/report.h"
#include "tools/support/scan.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAPPED_ADDRESS_MIN = 0x8000 };

bool permissions_parse(const char *text, size_t size, uint32_t *permissions)
{
    *permissions = 0;
    for (size_t i = 0; i < size; i++) {
        char letter = (char)(text[i] | 0x20);
        if (letter == 'r')
            *permissions |= SYMDEX_READ;
        else if (letter == 'w')
            *permissions |= SYMDEX_WRITE;
        else if (letter == 'x')
            *permissions |= SYMDEX_EXECUTE;
        else if (letter != 'p' && letter != 's' && text[i] != '-')
            return false;
    }
    return size > 0;
}

/* "START-LIMIT PERMISSIONS", by which a mapping is told from any other line. */
static bool scan_extent(struct scan *scan, symdex_mapping *mapping)
{
    if (!scan_hex(scan, &mapping->start) || !scan_text(scan, "-") ||
        !scan_hex(scan, &mapping->limit) || !scan_blanks(scan))
        return false;
    struct string_view letters = scan_while(scan, is_not_blank);
    return letters.size == 4 &&
           permissions_parse(letters.text, letters.size, &mapping->permissions);
}

/* nullptr for what only looks like a file: [heap], and shared or huge anonymous memory. */
static char *parse_file_path(struct scan name)
{
    struct scan rest = name;
    if (scan_get_size(name) == 0 || scan_text(&rest, "[") || scan_text(&rest, "anon_inode:") ||
        scan_text(&rest, "/dev/zero") || scan_text(&rest, "/SYSV") ||
        scan_text(&rest, "/anon_hugepage") || scan_find(name, "/libhugetlbfs.tmp."))
        return nullptr;
    char *path = memory_allocate(scan_get_size(name) + 1);
    char *end = path;
    while (name.start < name.end)
        *end++ = (char)(scan_text(&name, "\\012") ? '\n' : *name.start++);
    *end = '\0';
    return path;
}

static void parse_name(struct scan name, struct region *region)
{
    region->deleted = scan_back_text(&name, " (deleted)");
    region->is_vdso = string_view_equals_string(scan_get_view(name), "[vdso]");
    region->path = parse_file_path(name);
}

/* "OFFSET MAJOR:MINOR INODE PATH" */
static bool scan_source(struct scan *scan, struct region *region)
{
    uint64_t device;
    if (!scan_blanks(scan) || !scan_hex(scan, &region->mapping.file_offset) || !scan_blanks(scan) ||
        !scan_hex(scan, &device) || !scan_text(scan, ":") || !scan_hex(scan, &device) ||
        !scan_blanks(scan) || !scan_number(scan, 10, &region->inode) ||
        (!scan_blanks(scan) && scan_get_size(*scan) > 0))
        return false;
    parse_name(*scan, region);
    return true;
}

static bool is_not_hex_digit(char character)
{
    return !ascii_is_hex_digit(character);
}

static bool is_not_carriage_return(char character)
{
    return character != '\r';
}

/* gdb's "0xSTART 0xLIMIT 0xSIZE 0xOFFSET [PERMISSIONS] PATH". */
static bool parse_gdb_row(struct scan scan, struct region *region)
{
    symdex_mapping mapping = {};
    uint64_t size;
    if (!scan_hex(&scan, &mapping.start) || !scan_blanks(&scan) ||
        !scan_hex(&scan, &mapping.limit) || !scan_blanks(&scan) || !scan_hex(&scan, &size) ||
        !scan_blanks(&scan) || !scan_hex(&scan, &mapping.file_offset) ||
        (!scan_blanks(&scan) && scan_get_size(scan) > 0) || mapping.limit <= mapping.start ||
        mapping.limit - mapping.start != size || (mapping.start | size) % PAGE_SIZE_MIN != 0)
        return false;
    struct scan rest = scan;
    struct string_view letters = scan_while(&rest, is_not_blank);
    uint32_t permissions;
    bool has_permissions =
        letters.size == 4 && permissions_parse(letters.text, letters.size, &permissions);
    scan_blanks(&rest);
    mapping.permissions = has_permissions ? permissions : 0;
    *region = (struct region){
        .mapping = mapping, .is_from_gdb = true, .lacks_permissions = !has_permissions};
    parse_name(has_permissions ? rest : scan, region);
    return true;
}

bool maps_parse_line(struct string_view line, struct region *region)
{
    struct scan scan = scan_create(line);
    *region = (struct region){};
    return scan_extent(&scan, &region->mapping) ? scan_source(&scan, region)
                                                : parse_gdb_row(scan_create(line), region);
}

/* Whether the text starts as a mapping does: a page's address, then a dash or another such address.
 */
static bool starts_with_range(struct scan scan)
{
    uint64_t start, limit;
    if (!scan_hex(&scan, &start) || start % PAGE_SIZE_MIN != 0 || start < MAPPED_ADDRESS_MIN)
        return false;
    return scan_text(&scan, "-") || (scan_blanks(&scan) && scan_hex(&scan, &limit) &&
                                     limit % PAGE_SIZE_MIN == 0 && limit > start);
}

/* In order of precedence. */
enum line_kind { LINE_OTHER, LINE_MAPPING, LINE_UNRECOGNIZED_RANGE, LINE_MALFORMED };

/* A log may put anything before a mapping, so each number in the line is tried as its start. */
static enum line_kind read_mapping(struct scan line, struct maps *maps)
{
    enum line_kind kind = LINE_OTHER;
    for (; line.start < line.end; scan_while(&line, ascii_is_hex_digit)) {
        scan_while(&line, is_not_hex_digit);
        struct scan scan = line;
        struct region region = {};
        if (scan_extent(&scan, &region.mapping)) {
            if (region.mapping.limit <= region.mapping.start || !scan_source(&scan, &region))
                return LINE_MALFORMED;
        } else if (!parse_gdb_row(line, &region)) {
            kind = starts_with_range(line) ? LINE_UNRECOGNIZED_RANGE : kind;
            continue;
        }
        VECTOR_PUSH(&maps->regions, region);
        return LINE_MAPPING;
    }
    return kind;
}

/* A lone CR ends a line too, as in a copy from a serial console. */
static enum line_kind read_line(struct scan line, struct maps *maps)
{
    enum line_kind kind = LINE_OTHER;
    do {
        enum line_kind part = read_mapping(
            scan_create(string_view_trim(scan_while(&line, is_not_carriage_return))), maps);
        kind = MAX(kind, part);
    } while (scan_text(&line, "\r"));
    return kind;
}

static bool read_regions(int descriptor, const char *path, struct error *error, struct maps *maps)
{
    struct line_reader reader;
    line_reader_init(&reader, descriptor);
    struct line line;
    size_t skipped_count = 0, first_skipped_line = 0;
    for (size_t line_number = 0; !error_is_set(error) && line_reader_read_line(&reader, &line);) {
        line_number += !line.continued;
        enum line_kind kind =
            line.continued ? LINE_OTHER : read_line(scan_create(line.bytes), maps);
        if (kind == LINE_UNRECOGNIZED_RANGE && skipped_count++ == 0)
            first_skipped_line = line_number;
        if (kind == LINE_MALFORMED)
            error_set(error, ERROR_MALFORMED,
                      "%s:%zu: expected START-LIMIT PERMISSIONS OFFSET DEVICE INODE PATH", path,
                      line_number);
    }
    errno = reader.error;
    if (reader.error)
        error_set_errno(error, "cannot read %s", path);
    reader.error = 0;
    line_reader_finish(&reader);
    if (maps->regions.count == 0)
        error_set(
            error, ERROR_WRONG_FORMAT,
            "%s lists no mappings in the form of /proc/PID/maps or gdb's `info proc mappings`",
            path);
    if (skipped_count > 0 && !error_is_set(error))
        report_warning(
            "%s:%zu: skipped a line that has an address range but is not a mapping (%zu in all)",
            path, first_skipped_line, skipped_count);
    return maps->regions.count > 0 && !error_is_set(error);
}

static int compare_addresses(const void *left, const void *right)
{
    const symdex_mapping *first = &((const struct region *)left)->mapping;
    const symdex_mapping *second = &((const struct region *)right)->mapping;
    return first->start != second->start ? COMPARE(first->start, second->start)
                                         : COMPARE(first->limit, second->limit);
}

static bool regions_are_equal(const struct region *first, const struct region *second)
{
    const symdex_mapping *a = &first->mapping, *b = &second->mapping;
    return a->start == b->start && a->limit == b->limit && a->file_offset == b->file_offset &&
           (a->permissions == b->permissions || first->lacks_permissions ||
            second->lacks_permissions) &&
           (first->inode == second->inode || first->is_from_gdb || second->is_from_gdb) &&
           strcmp(first->path ? first->path : "", second->path ? second->path : "") == 0;
}

/* Maps of two runs in one file may overlap. Such regions become one, which gives no result. */
static void merge_overlaps(struct maps *maps)
{
    struct region *kept = maps->regions.items;
    for (size_t i = 1; i < maps->regions.count; i++) {
        struct region *next = &maps->regions.items[i];
        if (next->mapping.start >= kept->mapping.limit) {
            *++kept = *next;
            continue;
        }
        kept->overlaps_another |= !regions_are_equal(kept, next);
        kept->mapping.limit = MAX(kept->mapping.limit, next->mapping.limit);
        free(next->path);
    }
    maps->regions.count = (size_t)(kept - maps->regions.items) + 1;
}

bool maps_read(const char *path, struct error *error, struct maps *maps)
{
    *maps = (struct maps){};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_set_errno(error, "cannot open %s", path);
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0)
        maps->saved = status.st_mtim; /* /proc's own files have no size */
    bool read = read_regions(descriptor, path, error, maps);
    close(descriptor);
    if (!read) {
        maps_deinit(maps);
        return false;
    }
    qsort(maps->regions.items, maps->regions.count, sizeof(struct region), compare_addresses);
    merge_overlaps(maps);
    return true;
}

void maps_deinit(struct maps *maps)
{
    VECTOR_FOR_EACH (region, &maps->regions)
        free(region->path);
    VECTOR_FREE(&maps->regions);
}

static int compare_with_address(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const symdex_mapping *mapping = &((const struct region *)item)->mapping;
    return address < mapping->start ? -1 : address >= mapping->limit;
}

const struct region *maps_find(const struct maps *maps, uint64_t address)
{
    return bsearch(&address, maps->regions.items, maps->regions.count, sizeof(struct region),
                   compare_with_address);
}
