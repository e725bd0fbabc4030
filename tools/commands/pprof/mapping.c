#include "tools/commands/pprof/mapping.h"

#include "format/object/identity.h"
#include "tools/support/scan.h"

#include <inttypes.h>

/* perf's name for the kernel. The symbol whose address is the mapping's start may follow it. */
static const char KERNEL_PATH[] = "[kernel.kallsyms]";

enum { PAGE_SIZE_MIN = 4096, PAGE_SIZE_MAX = 65536, PERF_BUILD_ID_DIGITS = 40 };

bool mapping_is_kernel(const struct profile_mapping *mapping)
{
    return strncmp(mapping->path, KERNEL_PATH, strlen(KERNEL_PATH)) == 0;
}

static bool has_placeholder_path(const struct profile_mapping *mapping)
{
    return !*mapping->path || *mapping->path == '[' || strcmp(mapping->path, "//anon") == 0;
}

bool mapping_is_anonymous(const struct profile_mapping *mapping)
{
    return has_placeholder_path(mapping) && !*mapping->build_id && !mapping_is_kernel(mapping);
}

/* Writes lower-case hex. A build ID that is not hex is Go's, whose bytes are its text. */
static void format_build_id(const char *build_id, char hex[ID_TEXT_SIZE])
{
    struct scan scan = scan_create(string_view_trim(string_view_create(build_id)));
    struct string_view text = scan_get_view(scan);
    if (scan_while(&scan, ascii_is_hex_digit).size == text.size && text.size < ID_TEXT_SIZE) {
        for (size_t i = 0; i < text.size; i++)
            hex[i] = (char)(text.text[i] | 0x20);
        hex[text.size] = '\0';
    } else {
        struct identity id = identity_create(ID_GO, (const uint8_t *)text.text, text.size);
        identity_format_hex(&id, hex);
    }
}

/* perf pads a build ID of 8 or 16 bytes (xxHash, MD5) to 20 with zeros. Returns whether it had. */
static bool strip_perf_padding(char *hex)
{
    for (size_t digits = 16; strlen(hex) == PERF_BUILD_ID_DIGITS && digits <= 32; digits *= 2) {
        if (strspn(hex + digits, "0") == PERF_BUILD_ID_DIGITS - digits) {
            hex[digits] = '\0';
            return true;
        }
    }
    return false;
}

bool mapping_open_module(const struct profile_mapping *mapping, struct module_locator *locator,
                         struct module_address *binary, struct error *error)
{
    struct scan text = scan_create(string_view_create(mapping->path));
    bool is_deleted = scan_back_text(&text, " (deleted)");
    char *path = string_copy_prefix(text.start, scan_get_size(text));
    char hex[ID_TEXT_SIZE];
    format_build_id(mapping->build_id, hex);
    struct module_request request = {
        .path = *path ? path : "[unnamed]",
        .name = mapping_is_kernel(mapping) ? "vmlinux" : nullptr,
        .build_id = *hex ? hex : nullptr,
        .stale = is_deleted && !*hex ? "was deleted while the process ran" : nullptr,
        .is_unnamed = has_placeholder_path(mapping)};
    struct error open_error = {};
    bool ok =
        module_locator_open(locator, &request, binary, &open_error) ||
        (strip_perf_padding(hex) && module_locator_open(locator, &request, binary, &open_error));
    binary->path = mapping->path;
    free(path);
    return ok || error_copy(error, &open_error);
}

static bool find_symbol_address(const symdex *index, const char *name, uint64_t *address)
{
    symdex_symbol symbol = {};
    size_t count = 0;
    symdex_find_symbol(index, name, &symbol, 1, &count);
    *address = symbol.address;
    return count > 0;
}

/* A kernel's mapping starts at a symbol, and its file offset has no meaning. KASLR moves a kernel
 * by whole pages, which tells `_stext` from `_text` if the path names neither. */
static bool compute_kernel_bias(const struct profile_mapping *mapping, const symdex *index,
                                uint64_t *bias, struct error *error)
{
    const char *name = mapping_is_kernel(mapping) ? mapping->path + strlen(KERNEL_PATH) : "";
    uint64_t start = mapping->range.start, address;
    if (!*name)
        name =
            find_symbol_address(index, "_stext", &address) && (start - address) % PAGE_SIZE_MIN == 0
                ? "_stext"
                : "_text";
    if (!find_symbol_address(index, name, &address))
        return error_set(error, ERROR_NOT_FOUND, "the kernel has no symbol %s", name);
    *bias = start - address;
    return true;
}

/* An index that was made from a debug file alone has no file offsets. But a mapping of code that
 * is exactly as long as the pages of the only executable segment starts at its first page. */
static bool infer_bias_from_size(const symdex_mapping *range, const symdex_info *info,
                                 uint64_t *bias)
{
    const symdex_segment *code = nullptr;
    for (size_t i = 0; i < info->segment_count; i++) {
        if (!(info->segments[i].permissions & SYMDEX_EXECUTE))
            continue;
        if (code)
            return false;
        code = &info->segments[i];
    }
    bool is_x86 = strcmp(info->arch, "x86_64") == 0 || strcmp(info->arch, "i386") == 0;
    uint64_t page_size_max = is_x86 ? PAGE_SIZE_MIN : PAGE_SIZE_MAX;
    bool is_found = false;
    for (uint64_t page_size = PAGE_SIZE_MIN; code && page_size <= page_size_max; page_size *= 4) {
        uint64_t start = code->address & -page_size;
        uint64_t end = (code->address + code->size + page_size - 1) & -page_size;
        if (range->start % page_size || range->limit - range->start != end - start)
            continue;
        if (is_found && *bias != range->start - start)
            return false;
        *bias = range->start - start;
        is_found = true;
    }
    return is_found;
}

static bool explain_placement_failure(const symdex_mapping *range, symdex_status status,
                                      struct error *error)
{
    if (status == SYMDEX_NO_FILE_OFFSETS)
        return error_set(error, ERROR_NOT_FOUND,
                         "its index was made from a debug file, which has no file offsets; name "
                         "the binary with -e");
    return error_set(error, ERROR_MISMATCH,
                     "the mapping 0x%" PRIx64 "-0x%" PRIx64 " at file offset 0x%" PRIx64
                     " fits %s executable segment",
                     range->start, range->limit, range->file_offset,
                     status == SYMDEX_AMBIGUOUS ? "more than one" : "no");
}

bool mapping_compute_placement(const struct profile_mapping *mapping, const symdex *index,
                               symdex_placement *placement, struct error *error)
{
    const symdex_info *info = symdex_get_info(index);
    const symdex_mapping *range = &mapping->range;
    *placement = (symdex_placement){range->start, range->limit, 0};
    /* A mapping of the whole address space says that the addresses are link-time ones already. */
    if (!range->start && !range->file_offset && (!range->limit || range->limit == UINT64_MAX)) {
        placement->limit = UINT64_MAX;
        return true;
    }
    symdex_status status;
    if (info->flags & SYMDEX_BINARY_RELOCATABLE)
        status = range->file_offset ? SYMDEX_NOT_FOUND
                                    : symdex_place_base(index, range->start, placement);
    else if (mapping_is_kernel(mapping) || range->start > INT64_MAX)
        return compute_kernel_bias(mapping, index, &placement->bias, error);
    else
        status = symdex_place_mapping(index, range, placement);
    return status == SYMDEX_OK ||
           (status == SYMDEX_NO_FILE_OFFSETS &&
            infer_bias_from_size(range, info, &placement->bias)) ||
           explain_placement_failure(range, status, error);
}
