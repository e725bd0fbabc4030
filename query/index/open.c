/* Opening and closing. Only the header, the codes and the segments are read here. */
#include "query/index/open.h"

#include "format/object/identity.h"
#include "format/support/pages.h"
#include "query/index/index.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define ASSERT_SAME_VALUE(public, stored) static_assert((int)(public) == (int)(stored), #public)
ASSERT_SAME_VALUE(SYMDEX_DETAIL_LINES, DETAIL_LINES);
ASSERT_SAME_VALUE(SYMDEX_DETAIL_FUNCTIONS, DETAIL_FUNCTIONS);
ASSERT_SAME_VALUE(SYMDEX_MISSING_DWARF, MISSING_DWARF);
ASSERT_SAME_VALUE(SYMDEX_MISSING_SUPPLEMENT, MISSING_SUPPLEMENT);
ASSERT_SAME_VALUE(SYMDEX_MISSING_SPLIT, MISSING_SPLIT);
ASSERT_SAME_VALUE(SYMDEX_MISSING_UNITS, MISSING_UNITS);
ASSERT_SAME_VALUE(SYMDEX_MISSING_SUBSTITUTED, MISSING_SUBSTITUTED);
ASSERT_SAME_VALUE(SYMDEX_BINARY_GSYM, HEADER_GSYM);
ASSERT_SAME_VALUE(SYMDEX_BINARY_MACHO, HEADER_MACHO);
ASSERT_SAME_VALUE(SYMDEX_BINARY_BIG_ENDIAN, HEADER_BIG_ENDIAN);
ASSERT_SAME_VALUE(SYMDEX_BINARY_RELOCATABLE, HEADER_RELOCATABLE);
ASSERT_SAME_VALUE(SYMDEX_BINARY_FIXED, HEADER_FIXED);
ASSERT_SAME_VALUE(SYMDEX_BINARY_FILE_OFFSETS, HEADER_FILE_OFFSETS);
ASSERT_SAME_VALUE(SYMDEX_BINARY_TAGGED, HEADER_TAGGED);
ASSERT_SAME_VALUE(SYMDEX_BINARY_PREFIX_MAPS, HEADER_PREFIX_MAPS);
ASSERT_SAME_VALUE(SYMDEX_BINARY_PE, HEADER_PE);
ASSERT_SAME_VALUE(SYMDEX_BINARY_WASM, HEADER_WASM);
ASSERT_SAME_VALUE(SYMDEX_ID_GNU, ID_GNU);
ASSERT_SAME_VALUE(SYMDEX_ID_UUID, ID_UUID);
ASSERT_SAME_VALUE(SYMDEX_ID_GO, ID_GO);
ASSERT_SAME_VALUE(SYMDEX_ID_HASHES, ID_HASHES);
ASSERT_SAME_VALUE(SYMDEX_SYMBOL_CODE, SYMBOL_IS_CODE);
ASSERT_SAME_VALUE(SYMDEX_SYMBOL_LOCAL, SYMBOL_IS_LOCAL);

enum {
    BLOCKS_PER_LOOKUP = 512, /* a lookup on a fresh handle costs as much as loading this many */
    LOOKUPS_MIN = 64,
};

struct record query_read_record(struct query *query, enum part_kind part, uint64_t record_index)
{
    const symdex *index = query->index;
    struct record record = {};
    if (!table_read(&index->image, &index->header.parts[part], part_get_schema(part), record_index,
                    &record))
        query_fail(query, SYMDEX_DAMAGED);
    return record;
}

uint64_t query_find_upper_bound(struct query *query, enum part_kind part, uint64_t key)
{
    const symdex *index = query->index;
    uint64_t count;
    if (!table_find_upper_bound(&index->image, &index->header.parts[part], part_get_schema(part),
                                key, &count))
        query_fail(query, SYMDEX_DAMAGED);
    return count;
}

void index_count_lookups(const symdex *index, size_t count)
{
    const struct part *blocks = &index->header.parts[PART_BLOCKS];
    const size_t threshold = blocks->count / BLOCKS_PER_LOOKUP + LOOKUPS_MIN;
    struct index_caches *caches = index->caches;
    if (atomic_load(&caches->lookup_count) >= threshold)
        return;
    count = count < threshold ? count : threshold;
    size_t previous = atomic_fetch_add(&caches->lookup_count, count);
    if (previous < threshold && previous + count >= threshold)
        atomic_store(&caches->decoded_tables,
                     decoded_tables_create(&index->image, index->header.parts));
}

static symdex_status read_header(const uint8_t *bytes, uint64_t size, const char *name,
                                 symdex_error *error, struct header *header)
{
    switch (header_read(bytes, size, header)) {
    case HEADER_OK:
        return SYMDEX_OK;
    case HEADER_NO_INDEX:
        return public_error_set(error, SYMDEX_WRONG_FORMAT, "%s is not a symdex index", name);
    case HEADER_WRONG_SIZE:
        return public_error_set(error, SYMDEX_DAMAGED,
                                "%s is damaged: it is not the size that its header gives; copy or "
                                "convert it again",
                                name);
    case HEADER_TOO_NEW:
        return public_error_set(
            error, SYMDEX_UNSUPPORTED_VERSION,
            "%s needs a newer symdex than " SYMDEX_VERSION
            ": it has format version %u, with features that this one cannot read",
            name, header->version);
    default:
        return public_error_set_status(error, SYMDEX_DAMAGED, name);
    }
}

static symdex_status read_segments(symdex *index)
{
    size_t count = index->header.parts[PART_SEGMENTS].count;
    index->segments = calloc(count + 1, sizeof *index->segments);
    if (!index->segments)
        return SYMDEX_NO_MEMORY;
    struct query query = {.index = index};
    for (size_t i = 0; i < count && !query.status; i++) {
        struct record record = query_read_record(&query, PART_SEGMENTS, i);
        index->segments[i] = (symdex_segment){
            .address = record.at[SEGMENT_ADDRESS],
            .size = record.at[SEGMENT_SIZE],
            .file_offset = record.at[SEGMENT_FILE_OFFSET],
            .file_size = record.at[SEGMENT_FILE_SIZE],
            .permissions = (uint32_t)record.at[SEGMENT_PERMISSIONS],
        };
    }
    return query.status;
}

static symdex_status read_soname(symdex *index)
{
    const struct part *part = &index->header.parts[PART_SONAME];
    if (part->size == 0)
        return SYMDEX_OK;
    if (part->size >= SONAME_SIZE || !image_verify_range(&index->image, part->offset, part->size))
        return SYMDEX_DAMAGED;
    memcpy(index->soname, index->image.bytes + part->offset, (size_t)part->size);
    return strlen(index->soname) == part->size ? SYMDEX_OK : SYMDEX_DAMAGED;
}

static void fill_info(symdex *index, uint64_t size)
{
    const struct header *header = &index->header;
    uint64_t header_size = header->content_size;
    size_t table_count = 1;
    for (enum part_kind kind = 0; kind < PART_COUNT; kind++) {
        const struct part *part = &header->parts[kind];
        if (!part_is_present(kind, part))
            continue;
        index->tables[table_count++] = (symdex_table){part_get_name(kind), part->count, part->size};
        header_size -= part->size < header_size ? part->size : header_size;
    }
    index->tables[0] = (symdex_table){"header", 0, header_size};
    index->tables[table_count++] = (symdex_table){"checksums", count_chunks(header->content_size),
                                                  size - header->content_size};
    index->info = (symdex_info){
        .path = index->path,
        .data = index->info.data ? index->info.data : index->image.bytes,
        .size = size,
        .format_version = header->version,
        .detail = header->detail,
        .missing = header->missing,
        .flags = header->flags,
        .id_kind = header->id.kind,
        .id = header->id.bytes,
        .id_size = header->id.size,
        .arch = header->arch,
        .address_size = header->address_size,
        .symbol_count = header->parts[PART_SYMBOLS].count,
        .section_count = header->parts[PART_SECTIONS].count,
        .segments = index->segments,
        .segment_count = header->parts[PART_SEGMENTS].count,
        .tables = index->tables,
        .table_count = table_count,
        .overlay_count = header->parts[PART_OVERLAYS].count,
        .soname = index->soname,
    };
}

/* Whether bit 0 of a code address selects Thumb, microMIPS or MIPS16. `cpuc-` starts the name of a
 * Mach-O Arm subtype that has no name of its own. */
static bool has_instruction_set_bit(const char *arch)
{
    return strcmp(arch, "arm") == 0 || strncmp(arch, "armv", 4) == 0 ||
           strncmp(arch, "cpuc-", 5) == 0 || strncmp(arch, "mips", 4) == 0;
}

static symdex_status initialize_readers(symdex *index, const uint8_t *bytes, unsigned flags)
{
    const struct header *header = &index->header;
    const struct part *parts = header->parts;
    index->instruction_address_mask = ~(uint64_t)has_instruction_set_bit(header->arch);
    index->caches = calloc(1, sizeof *index->caches);
    if (!index->caches ||
        !image_init(&index->image, bytes, header->content_size, header->content_hash))
        return SYMDEX_NO_MEMORY;
    if (!rows_open(&index->image, parts, index->decoders))
        return SYMDEX_DAMAGED;
    struct query query = {.index = index};
    query_fail(&query,
               string_table_init(&parts[PART_NAME_BLOCKS], &parts[PART_NAMES], &index->names));
    query_fail(&query,
               string_table_init(&parts[PART_PATH_BLOCKS], &parts[PART_PATHS], &index->paths));
    if (parts[PART_SOURCES].size)
        query_fail(&query, parts[PART_SOURCES].count == parts[PART_PATHS].count
                               ? string_table_init(&parts[PART_SOURCE_BLOCKS], &parts[PART_SOURCES],
                                                   &index->sources)
                               : SYMDEX_DAMAGED);
    query_fail(&query, read_segments(index));
    query_fail(&query, read_soname(index));
    if (flags & SYMDEX_OPEN_PRELOAD && !query.status)
        query_fail(&query, index_load_all(index));
    if (flags & SYMDEX_OPEN_PRELOAD && !query.status) {
        query_load_symbols_by_name(&query);
        index_count_lookups(index, SIZE_MAX);
    }
    return query.status;
}

/* Allocates a handle that owns only a copy of `path`. */
static symdex *index_create(const char *path)
{
    symdex *index = calloc(1, sizeof *index);
    char *copy = strdup(path);
    if (!index || !copy) {
        free(index);
        free(copy);
        return nullptr;
    }
    index->path = copy;
    return index;
}

/* Closes the handle after a failure. */
static symdex_status index_finish_open(symdex *index, const uint8_t *bytes, uint64_t size,
                                       const char *name, unsigned flags, symdex_error *error,
                                       symdex **result)
{
    symdex_status status = read_header(bytes, size, name, error, &index->header);
    if (status == SYMDEX_OK) {
        status = initialize_readers(index, bytes, flags);
        if (status != SYMDEX_OK)
            public_error_set_status(error, status, name);
    }
    if (status != SYMDEX_OK) {
        symdex_close(index);
        return status;
    }
    fill_info(index, size);
    *result = index;
    return SYMDEX_OK;
}

symdex_status symdex_open_memory(const void *data, size_t size, const symdex_options *options,
                                 symdex_error *error, symdex **index)
{
    static const char name[] = "the index in memory";
    if (index)
        *index = nullptr;
    if (!index || (!data && size))
        return public_error_set(error, SYMDEX_BAD_ARGUMENT, "symdex_open_memory was given NULL");
    symdex_options effective_options;
    symdex_status status = options_read(options, error, &effective_options);
    if (status != SYMDEX_OK)
        return status;
    symdex *opened = index_create("");
    if (opened && effective_options.flags & SYMDEX_OPEN_PRELOAD && size) {
        opened->copy = malloc(size);
        data = opened->copy ? memcpy(opened->copy, data, size) : nullptr;
    }
    if (!opened || (!data && size)) {
        symdex_close(opened);
        return public_error_set_status(error, SYMDEX_NO_MEMORY, name);
    }
    return index_finish_open(opened, data, size, name, effective_options.flags, error, index);
}

static const uint8_t *map_file(symdex *index, int fd, uint64_t offset, uint64_t size)
{
    uint64_t prefix_size = offset % (uint64_t)sysconf(_SC_PAGESIZE);
    void *mapping = mmap(nullptr, prefix_size + size, PROT_READ, MAP_PRIVATE, fd,
                         (off_t)(offset - prefix_size));
    if (mapping == MAP_FAILED)
        return nullptr;
    index->mapping = mapping;
    index->mapping_size = prefix_size + size;
    return (const uint8_t *)mapping + prefix_size;
}

/* Reads instead of mapping, so that concurrent truncation is an error and not SIGBUS. */
static const uint8_t *copy_file(symdex *index, int fd, uint64_t offset, uint64_t size)
{
    struct object_file file = {.fd = fd, .path = index->path, .offset = offset, .size = size};
    struct error internal_error = {};
    index->copy = object_file_load(&file, 0, size, &internal_error);
    errno = internal_error.system_error ? internal_error.system_error : EIO;
    return index->copy;
}

/* Reserves private memory for the image, which index->image.loader fills on demand. */
static const uint8_t *create_loader(symdex *index, int fd, uint64_t offset, uint64_t size)
{
    index->info.data = map_file(index, fd, offset, size);
    struct image_loader *loader = index->info.data ? malloc(sizeof *loader) : nullptr;
    if (!loader)
        return nullptr;
    index->image.loader = loader;
    loader->file_offset = offset;
    loader->read_count = 0;
    atomic_init(&loader->buffer_in_use, false);
    /* Above the standard streams, which a daemon may close and reopen. */
    loader->fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (loader->fd < 0)
        return nullptr;
    loader->destination = pages_allocate_aligned(size);
    if (!loader->destination)
        return nullptr;
    index->private_size = size;
    return image_load_header(loader, size) ? loader->destination : nullptr;
}

static void destroy_loader(symdex *index)
{
    struct image_loader *loader = index->image.loader;
    if (!loader)
        return;
    if (index->private_size)
        pages_free(loader->destination, index->private_size);
    if (loader->fd >= 0)
        close(loader->fd);
    free(loader);
}

symdex_status index_open_file(int fd, uint64_t offset, uint64_t size, const char *path,
                              unsigned flags, symdex_error *error, symdex **index)
{
    *index = nullptr;
    symdex *opened = index_create(path);
    if (!opened)
        return public_error_set_status(error, SYMDEX_NO_MEMORY, path);
    const uint8_t *bytes = size == 0                     ? (const uint8_t *)""
                           : flags & SYMDEX_OPEN_PRELOAD ? copy_file(opened, fd, offset, size)
                           : flags & SYMDEX_OPEN_MMAP    ? map_file(opened, fd, offset, size)
                                                         : create_loader(opened, fd, offset, size);
    if (!bytes) {
        symdex_status status =
            public_error_set(error, errno == ENOMEM ? SYMDEX_NO_MEMORY : SYMDEX_IO_ERROR,
                             "cannot read %s: %s", path, strerror(errno));
        symdex_close(opened);
        return status;
    }
    return index_finish_open(opened, bytes, size, path, flags, error, index);
}

void symdex_close(symdex *index)
{
    if (!index)
        return;
    string_table_deinit(&index->names);
    string_table_deinit(&index->paths);
    string_table_deinit(&index->sources);
    if (index->caches) {
        ZSTD_freeDCtx(atomic_load(&index->caches->decompression_context));
        free(atomic_load(&index->caches->symbols_by_name));
        shared_arena_deinit(&index->caches->string_blocks);
        decoded_tables_destroy(atomic_load(&index->caches->decoded_tables));
    }
    if (index->mapping)
        munmap(index->mapping, index->mapping_size);
    destroy_loader(index);
    free(index->caches);
    image_deinit(&index->image);
    free(index->segments);
    free(index->copy);
    free(index->path);
    free(index);
}

const symdex_info *symdex_get_info(const symdex *index)
{
    return index ? &index->info : nullptr;
}

symdex_status symdex_get_section(const symdex *index, size_t section_index, symdex_section *section)
{
    if (!index || !section || section_index >= index->info.section_count)
        return SYMDEX_BAD_ARGUMENT;
    struct query query = {.index = index};
    struct record record = query_read_record(&query, PART_SECTIONS, section_index);
    *section = (symdex_section){.name = query_get_name(&query, record.at[SECTION_NAME]),
                                .address = record.at[SECTION_ADDRESS],
                                .size = record.at[SECTION_SIZE],
                                .executable = record.at[SECTION_EXECUTABLE] != 0};
    return query.status;
}

symdex_status symdex_get_overlay(const symdex *index, size_t overlay_index, symdex_overlay *overlay)
{
    if (!index || !overlay || overlay_index >= index->info.overlay_count)
        return SYMDEX_BAD_ARGUMENT;
    struct query query = {.index = index};
    struct record record = query_read_record(&query, PART_OVERLAYS, overlay_index);
    *overlay = (symdex_overlay){.address = record.at[OVERLAY_ADDRESS],
                                .size = record.at[OVERLAY_SIZE],
                                .link_address = record.at[OVERLAY_LINK_ADDRESS]};
    return query.status;
}
