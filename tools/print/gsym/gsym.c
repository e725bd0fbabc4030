/* The file: a header, the functions' addresses and offsets, the files, the strings, the functions.
 * The first tables' sizes are known only after the walk, so the last three are buffered. */
#include "tools/print/gsym/gsym.h"

#include "format/object/gsym/gsym.h"
#include "format/support/file_io.h"
#include "format/support/hints.h"
#include "tools/print/gsym/function.h"
#include "tools/support/report.h"
#include "tools/symbolizer/overlays.h"

struct gsym_entry {
    uint64_t address;
    size_t offset; /* within the functions */
};

struct gsym_writer {
    struct gsym_strings strings;
    byte_vector functions;
    VECTOR(struct gsym_entry) entries;
    struct overlays overlays; /* their code is omitted: GSYM has one address space */
    bool too_large;
};

static bool add_function(void *context, const struct function_info *function)
{
    struct gsym_writer *writer = context;
    if (overlays_get_displacement(&writer->overlays, function->start) != 0)
        return true;
    writer->too_large = function->end - function->start > UINT32_MAX ||
                        writer->functions.count + writer->strings.text.count > UINT32_MAX;
    if (writer->too_large)
        return false;
    VECTOR_PUSH(&writer->entries, (struct gsym_entry){function->start, writer->functions.count});
    gsym_append_function(function, &writer->strings, &writer->functions);
    return true;
}

/* Part of a longer ID would match no binary, and Go's ID and our hashes mean nothing to readers. */
static size_t get_uuid_size(const symdex_info *info)
{
    bool known = info->id_kind == SYMDEX_ID_GNU || info->id_kind == SYMDEX_ID_UUID;
    return known && info->id_size <= GSYM_UUID_SIZE_MAX ? info->id_size : 0;
}

/* Everything before the files' entries. Returns the size of the whole file. */
static uint64_t write_header_and_tables(const struct gsym_writer *writer, const symdex_info *info,
                                        byte_vector *out)
{
    const struct gsym_entry *entries = writer->entries.items;
    size_t count = writer->entries.count;
    uint64_t base = count ? entries[0].address : 0;
    size_t width = count && entries[count - 1].address - base > UINT32_MAX ? 8 : 4;
    uint64_t strings_offset =
        GSYM_HEADER_SIZE + count * (width + 4) + 4 + writer->strings.files.count;
    uint64_t functions_offset = strings_offset + writer->strings.text.count;
    uint8_t uuid[GSYM_UUID_SIZE_MAX] = {};
    memcpy(uuid, info->id, get_uuid_size(info));

    gsym_append_uint(out, GSYM_MAGIC, 4);
    gsym_append_uint(out, GSYM_VERSION, 2);
    gsym_append_uint(out, width, 1);
    gsym_append_uint(out, get_uuid_size(info), 1);
    gsym_append_uint(out, base, 8);
    gsym_append_uint(out, count, 4);
    gsym_append_uint(out, strings_offset, 4);
    gsym_append_uint(out, writer->strings.text.count, 4);
    bytes_append(out, uuid, sizeof uuid);

    for (size_t i = 0; i < count; i++)
        gsym_append_uint(out, entries[i].address - base, width);
    for (size_t i = 0; i < count; i++)
        gsym_append_uint(out, functions_offset + entries[i].offset, 4);
    gsym_append_uint(out, writer->strings.file_count, 4);
    return functions_offset + writer->functions.count;
}

static bool write_parts(int fd, const byte_vector *head, const struct gsym_writer *writer)
{
    const byte_vector *parts[] = {head, &writer->strings.files, &writer->strings.text,
                                  &writer->functions};
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        if (!file_write_all(fd, parts[i]->items, parts[i]->count))
            return false;
    }
    return true;
}

bool gsym_write(const symdex *index, int fd, const char *output_name, struct error *error,
                uint64_t *size)
{
    const symdex_info *info = symdex_get_info(index);
    struct gsym_writer writer = {};
    gsym_strings_init(&writer.strings);
    symdex_status status = overlays_load(&writer.overlays, index);
    if (status == SYMDEX_OK)
        status = function_walk(index, 0, UINT64_MAX, 0, add_function, &writer);
    bytes_align(&writer.strings.text, 4);
    byte_vector head = {};
    *size = write_header_and_tables(&writer, info, &head);

    bool written = false;
    if (status != SYMDEX_OK)
        error_set(error, status == SYMDEX_DAMAGED ? ERROR_MALFORMED : ERROR_LIMIT,
                  "cannot write %s: %s", output_name, symdex_status_text(status));
    else if (writer.too_large || *size > UINT32_MAX)
        error_set(error, ERROR_LIMIT, "cannot write %s: GSYM limits a file and a function to 4 GiB",
                  output_name);
    else if (!write_parts(fd, &head, &writer))
        error_set_errno(error, "cannot write %s", output_name);
    else
        written = true;

    if (written && info->overlay_count)
        report_warning(
            "%s has only the first section at each address, because GSYM has one address space; "
            "overlay sections omitted: %zu, starting with %s",
            output_name, info->overlay_count, writer.overlays.moved.items[0].name);
    overlays_deinit(&writer.overlays);
    free(head.items);
    free(writer.entries.items);
    free(writer.functions.items);
    gsym_strings_deinit(&writer.strings);
    return written;
}
