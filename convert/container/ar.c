#include "convert/container/ar.h"

#include "format/support/file_io.h"
#include "format/support/text.h"

#include <ar.h>
#include <inttypes.h>
#include <sys/param.h>

#define THIN_MAGIC "!<thin>\n"
#define BSD_NAME_PREFIX "#1/"

struct ar_reader {
    const struct container_file *file;
    struct error *error;
    uint64_t header_offset;
    struct container_member long_names; /* GNU's member `//` */
    char name[MEMBER_NAME_SIZE_MAX + 2];
};

static bool set_header_error(const struct ar_reader *reader, const char *reason)
{
    return error_set(reader->error, ERROR_MALFORMED,
                     "%s: the member header at offset 0x%" PRIx64 " %s", reader->file->path,
                     reader->header_offset, reason);
}

static bool read_bytes(const struct ar_reader *reader, uint64_t offset, size_t size, void *bytes)
{
    ssize_t count = file_read_at(reader->file->fd, bytes, size, offset);
    if (count < 0)
        return error_set_errno(reader->error, "cannot read %s", reader->file->path);
    return (size_t)count == size || set_header_error(reader, "is truncated");
}

/* Decimal digits, padded with spaces. No field is long enough to overflow. */
static bool parse_decimal(const char *field, size_t size, uint64_t *value)
{
    size_t i = 0;
    for (*value = 0; i < size && ascii_is_digit(field[i]); i++)
        *value = *value * 10 + (uint64_t)(field[i] - '0');
    return i > 0 && (i == size || field[i] == ' ');
}

static bool read_long_name(struct ar_reader *reader, uint64_t offset, uint64_t available_size)
{
    size_t size = (size_t)MIN(available_size, sizeof reader->name - 1);
    if (!read_bytes(reader, offset, size, reader->name))
        return false;
    reader->name[size] = '\0';
    size = strcspn(reader->name, "\n");
    reader->name[size] = '\0';
    return size <= MEMBER_NAME_SIZE_MAX ||
           set_header_error(reader, "has a name that exceeds the limit of 1024 bytes");
}

/* A BSD long name precedes the data, so this removes it from `member`. */
static bool read_name(struct ar_reader *reader, const struct ar_hdr *header,
                      struct container_member *member)
{
    const char *field = header->ar_name;
    size_t size = sizeof header->ar_name, prefix_size = strlen(BSD_NAME_PREFIX);
    uint64_t number;
    if (memcmp(field, BSD_NAME_PREFIX, prefix_size) == 0 &&
        parse_decimal(field + prefix_size, size - prefix_size, &number)) {
        if (number > member->size)
            return set_header_error(reader, "has a name that is longer than the member");
        member->offset += number;
        member->size -= number;
        return read_long_name(reader, member->offset - number, number);
    }
    if (field[0] == '/' && parse_decimal(field + 1, size - 1, &number)) {
        if (number >= reader->long_names.size)
            return set_header_error(reader, "has a name outside the table of long names");
        return read_long_name(reader, reader->long_names.offset + number,
                              reader->long_names.size - number);
    }
    while (size > 0 && field[size - 1] == ' ')
        size--;
    *(char *)mempcpy(reader->name, field, size) = '\0';
    return true;
}

/* Leaves the name empty for a symbol table or the table of long names. */
static bool read_member(struct ar_reader *reader, bool is_thin, struct container_member *member)
{
    struct ar_hdr header;
    *member = (struct container_member){.offset = reader->header_offset + sizeof header};
    if (!read_bytes(reader, reader->header_offset, sizeof header, &header))
        return false;
    if (memcmp(header.ar_fmag, ARFMAG, sizeof header.ar_fmag) != 0 ||
        !parse_decimal(header.ar_size, sizeof header.ar_size, &member->size))
        return set_header_error(reader, "is invalid");
    bool is_table = header.ar_name[0] == '/' && !ascii_is_digit(header.ar_name[1]);
    if (is_thin && !is_table)
        *member = (struct container_member){.offset = member->offset, .encoding = MEMBER_EXTERNAL};
    if (member->offset + member->size > reader->file->size)
        return set_header_error(reader, "has a size that passes the end of the file");
    if (is_table && header.ar_name[1] == '/')
        reader->long_names = *member;
    reader->name[0] = '\0';
    if (!is_table && !read_name(reader, &header, member))
        return false;
    size_t size = strlen(reader->name);
    if (size > 0 && reader->name[size - 1] == '/')
        reader->name[size - 1] = '\0';
    return true;
}

bool ar_visit_members(const struct container_file *file, const char *name, member_visitor *visit,
                      void *context, struct error *error)
{
    struct ar_reader reader = {.file = file, .error = error};
    char magic[SARMAG];
    if (!read_bytes(&reader, 0, sizeof magic, magic))
        return false;
    bool is_thin = memcmp(magic, THIN_MAGIC, SARMAG) == 0;
    if (!is_thin && memcmp(magic, ARMAG, SARMAG) != 0)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s is a universal archive; extract one architecture with `lipo -thin`",
                         file->path);
    for (reader.header_offset = SARMAG; reader.header_offset < file->size;) {
        struct container_member member;
        if (!read_member(&reader, is_thin, &member))
            return false;
        if (*reader.name && (!name || strcmp(name, reader.name) == 0) &&
            visit(context, reader.name, &member))
            break;
        reader.header_offset = (member.offset + member.size + 1) & ~UINT64_C(1);
    }
    return true;
}
