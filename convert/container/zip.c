#include "convert/container/zip.h"

#include "format/support/file_io.h"
#include "format/support/hints.h"
#include "format/support/scope.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>
#include <zip.h>

// clang-format off
#define LIBZIP_FUNCTIONS(X)                                                                        \
    X(zip_source_function_create)                                                                  \
    X(zip_source_free)                                                                             \
    X(zip_source_seek_compute_offset)                                                              \
    X(zip_open_from_source)                                                                        \
    X(zip_discard)                                                                                 \
    X(zip_get_num_entries)                                                                         \
    X(zip_stat_index)                                                                              \
    X(zip_fopen_index)                                                                             \
    X(zip_fread)                                                                                   \
    X(zip_fclose)                                                                                  \
    X(zip_error_strerror)                                                                          \
    X(zip_error_fini)                                                                              \
    X(zip_error_to_data)                                                                           \
    X(zip_strerror)
// clang-format on

struct libzip {
#define DECLARE_POINTER(name) typeof(name) *(name);
    LIBZIP_FUNCTIONS(DECLARE_POINTER)
};

struct zip_reader {
    struct libzip library;
    const struct container_file *file;
    struct error *error;
    zip_t *archive;
    zip_error_t source_error;
    uint64_t position;
};

static bool load_library(struct zip_reader *reader)
{
#define DESCRIBE_SLOT(name) {#name, offsetof(struct libzip, name)},
    static const struct {
        const char *name;
        size_t offset;
    } slots[] = {LIBZIP_FUNCTIONS(DESCRIBE_SLOT)};

    void *handle = dlopen(SYMDEX_LIBZIP_SONAME, RTLD_LAZY);
    for (size_t i = 0; i < ARRAY_SIZE(slots); i++) {
        void *function = handle ? dlsym(handle, slots[i].name) : nullptr;
        if (!function) {
            error_set(reader->error, ERROR_NOT_FOUND, "reading %s needs libzip: %s",
                      reader->file->path, dlerror());
            return false;
        }
        memcpy((char *)&reader->library + slots[i].offset, (const void *)&function,
               sizeof function);
    }
    return true;
}

/* A zip_source_callback over the descriptor. */
static zip_int64_t handle_source_command(void *context, void *data, zip_uint64_t size,
                                         zip_source_cmd_t command)
{
    struct zip_reader *reader = context;
    zip_int64_t result = 0;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_STAT:
        ((zip_stat_t *)data)->size = reader->file->size;
        ((zip_stat_t *)data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_READ:
        result = file_read_at(reader->file->fd, data, size, reader->position);
        if (result < 0)
            reader->source_error.zip_err = ZIP_ER_READ;
        else
            reader->position += (uint64_t)result;
        return result;
    case ZIP_SOURCE_SEEK:
        result = reader->library.zip_source_seek_compute_offset(
            reader->position, reader->file->size, data, size, &reader->source_error);
        if (result < 0)
            return -1;
        reader->position = (uint64_t)result;
        return 0;
    case ZIP_SOURCE_TELL:
        return (zip_int64_t)reader->position;
    case ZIP_SOURCE_ERROR:
        return reader->library.zip_error_to_data(&reader->source_error, data, size);
    default:
        return 0;
    }
}

static bool open_archive(struct zip_reader *reader)
{
    const struct libzip *library = &reader->library;
    zip_error_t reason = {};
    zip_source_t *source =
        library->zip_source_function_create(handle_source_command, reader, &reason);
    reader->archive = source ? library->zip_open_from_source(source, ZIP_RDONLY, &reason) : nullptr;
    if (!reader->archive) {
        library->zip_source_free(source);
        error_set(reader->error, ERROR_MALFORMED, "%s: cannot read the ZIP central directory: %s",
                  reader->file->path, library->zip_error_strerror(&reason));
    }
    library->zip_error_fini(&reason);
    return reader->archive != nullptr;
}

/* libzip has no call for a member's offset. It is where libzip reads the member's first byte. */
static bool locate_member(struct zip_reader *reader, const zip_stat_t *status,
                          struct container_member *member)
{
    *member = (struct container_member){.encoding = MEMBER_UNSUPPORTED};
    if (status->encryption_method != ZIP_EM_NONE ||
        (status->comp_method != ZIP_CM_STORE && status->comp_method != ZIP_CM_DEFLATE))
        return true;
    const struct libzip *library = &reader->library;
    uint8_t first_byte;
    zip_file_t *entry = library->zip_fopen_index(reader->archive, status->index, ZIP_FL_COMPRESSED);
    bool is_read = entry && library->zip_fread(entry, &first_byte, 1) == 1;
    *member = (struct container_member){
        .offset = reader->position - 1,
        .size = status->comp_size,
        .encoding = status->comp_method == ZIP_CM_STORE ? MEMBER_STORED : MEMBER_DEFLATED,
        .crc = status->crc};
    if (entry)
        library->zip_fclose(entry);
    return (is_read && member->size <= reader->file->size - member->offset) ||
           error_set(reader->error, ERROR_MALFORMED,
                     "%s: the %" PRIu64 " bytes of member %s are not in the file",
                     reader->file->path, member->size, status->name);
}

static bool visit_entries(struct zip_reader *reader, const char *name, member_visitor *visit,
                          void *context)
{
    const struct libzip *library = &reader->library;
    zip_int64_t count = library->zip_get_num_entries(reader->archive, 0);
    for (zip_int64_t i = 0; i < count; i++) {
        zip_stat_t status;
        struct container_member member;
        if (library->zip_stat_index(reader->archive, (zip_uint64_t)i, ZIP_FL_ENC_RAW, &status) != 0)
            return error_set(reader->error, ERROR_MALFORMED, "%s: ZIP entry %" PRId64 ": %s",
                             reader->file->path, i, library->zip_strerror(reader->archive));
        if (status.size == 0 || (name && strcmp(name, status.name) != 0))
            continue;
        if (!locate_member(reader, &status, &member))
            return false;
        if (visit(context, status.name, &member))
            break;
    }
    return true;
}

static void close_archive(void *context)
{
    const struct zip_reader *reader = context;
    reader->library.zip_discard(reader->archive);
}

bool zip_visit_members(const struct container_file *file, const char *name, member_visitor *visit,
                       void *context, struct error *error)
{
    struct zip_reader reader = {.file = file, .error = error};
    if (!load_library(&reader) || !open_archive(&reader))
        return false;
    DEFER(close_archive, &reader);
    return visit_entries(&reader, name, visit, context);
}
