#include "tools/print/source.h"

#include "format/support/file_io.h"
#include "format/support/text.h"
#include "tools/support/escape.h"

#include <errno.h>
#include <fcntl.h>
#include <md5.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { SLOT_COUNT = 4096, MEMORY_LIMIT = 2 * SOURCE_SIZE_LIMIT };

static void source_deinit(struct source_file *source)
{
    free(source->path);
    free(source->text);
    VECTOR_FREE(&source->line_ends);
    *source = (struct source_file){};
}

void source_cache_deinit(struct source_cache *sources)
{
    for (size_t i = 0; sources->slots && i < SLOT_COUNT; i++)
        source_deinit(&sources->slots[i]);
    free(sources->slots);
    *sources = (struct source_cache){};
}

/* The path comes from a binary, so it may name a device or a pipe: those are not even opened. */
static size_t read_text(struct source_file *source)
{
    struct stat status;
    if (stat(source->path, &status) != 0)
        source->error = errno;
    else if (!S_ISREG(status.st_mode))
        source->error = EINVAL;
    else if (status.st_size > SOURCE_SIZE_LIMIT)
        source->error = EFBIG;
    if (source->error)
        return 0;
    source->modified = status.st_mtim;
    int descriptor = open(source->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        source->error = errno;
        return 0;
    }
    source->text = memory_allocate((size_t)status.st_size);
    ssize_t size = file_read_at(descriptor, source->text, (size_t)status.st_size, 0);
    source->error = size < 0 ? errno : 0;
    close(descriptor);
    return size < 0 ? 0 : (size_t)size;
}

static bool is_later(struct timespec left, struct timespec right)
{
    return left.tv_sec != right.tv_sec ? left.tv_sec > right.tv_sec : left.tv_nsec > right.tv_nsec;
}

/* A long-running process may outlast an edit and a rebuild. */
static bool is_cached_text_current(const struct source_file *source, const char *embedded_text)
{
    if (embedded_text || source->is_embedded)
        return embedded_text && source->is_embedded && strcmp(source->text, embedded_text) == 0;
    struct stat status;
    if (stat(source->path, &status) != 0)
        return source->error != 0;
    return !source->error && memcmp(&status.st_mtim, &source->modified, sizeof status.st_mtim) == 0;
}

struct source_file *source_cache_get_file(struct source_cache *sources, const char *path,
                                          const symdex *index, const char *file)
{
    const char *embedded_text;
    symdex_get_source_text(index, file, &embedded_text);
    if (sources->memory_size > MEMORY_LIMIT)
        source_cache_deinit(sources);
    if (!sources->slots)
        sources->slots = memory_allocate_zeroed(SLOT_COUNT, sizeof *sources->slots);
    struct source_file *source = &sources->slots[XXH3_64bits(path, strlen(path)) % SLOT_COUNT];
    if (source->path && strcmp(source->path, path) == 0 &&
        is_cached_text_current(source, embedded_text))
        return source;
    source_deinit(source);
    source->path = string_copy(path);
    source->is_embedded = embedded_text != nullptr;
    source->text = embedded_text ? string_copy(embedded_text) : nullptr;
    size_t size = embedded_text ? strlen(embedded_text) : read_text(source);
    for (size_t offset = 0; offset < size;) {
        const char *newline = memchr(source->text + offset, '\n', size - offset);
        offset = newline ? (size_t)(newline - source->text) + 1 : size;
        VECTOR_PUSH(&source->line_ends, (uint32_t)offset);
    }
    sources->memory_size += size + source->line_ends.count * sizeof *source->line_ends.items;
    return source;
}

bool source_get_line(const struct source_file *source, uint64_t line_number,
                     struct string_view *line)
{
    if (line_number == 0 || line_number > source->line_ends.count)
        return false;
    size_t start = line_number > 1 ? source->line_ends.items[line_number - 2] : 0;
    size_t end = source->line_ends.items[line_number - 1];
    end -= source->text[end - 1] == '\n';
    end -= end > start && source->text[end - 1] == '\r';
    *line = (struct string_view){source->text + start, end - start};
    return true;
}

static void compute_digest(const struct source_file *source, enum line_endings endings,
                           uint8_t digest[SYMDEX_SOURCE_DIGEST_SIZE])
{
    MD5_CTX context;
    MD5Init(&context);
    const char *ending = endings == LINE_ENDINGS_CRLF ? "\r\n" : "\n";
    struct string_view line;
    for (size_t i = 0; source_get_line(source, i + 1, &line); i++) {
        const char *end = source->text + source->line_ends.items[i];
        bool replaces_ending = endings != LINE_ENDINGS_UNCHANGED && end[-1] == '\n';
        MD5Update(&context, (const uint8_t *)line.text,
                  replaces_ending ? line.size : (size_t)(end - line.text));
        if (replaces_ending)
            MD5Update(&context, (const uint8_t *)ending, strlen(ending));
    }
    uint8_t md5[MD5_DIGEST_LENGTH];
    MD5Final(md5, &context);
    memcpy(digest, md5, SYMDEX_SOURCE_DIGEST_SIZE);
}

static bool has_digest(struct source_file *source,
                       const uint8_t expected[SYMDEX_SOURCE_DIGEST_SIZE])
{
    for (enum line_endings endings = 0; endings < LINE_ENDINGS_COUNT; endings++) {
        if (endings == source->digest_count)
            compute_digest(source, endings, source->digests[source->digest_count++]);
        if (memcmp(source->digests[endings], expected, SYMDEX_SOURCE_DIGEST_SIZE) == 0)
            return true;
    }
    return false;
}

enum source_status source_check(struct source_file *source, const symdex *index, const char *file,
                                const char *binary_path)
{
    if (source->error || source->is_embedded || !index)
        return SOURCE_CURRENT;
    uint8_t digest[SYMDEX_SOURCE_DIGEST_SIZE];
    symdex_status status = symdex_get_source_digest(index, file, digest);
    if (status == SYMDEX_OK)
        return has_digest(source, digest) ? SOURCE_CURRENT : SOURCE_CHANGED;
    if (status != SYMDEX_NOT_FOUND)
        return SOURCE_UNVERIFIABLE;
    struct stat binary;
    if (stat(binary_path, &binary) != 0 && stat(symdex_get_info(index)->path, &binary) != 0)
        return SOURCE_CURRENT;
    return is_later(source->modified, binary.st_mtim) ? SOURCE_NEWER : SOURCE_CURRENT;
}

const char *source_describe_status(enum source_status status)
{
    if (status == SOURCE_NEWER)
        return "the file is newer than the binary, so its lines may have moved";
    if (status == SOURCE_CHANGED)
        return "the file's MD5 differs from that of the file that was compiled";
    return "the file's MD5 cannot be read from the index";
}

void output_write_source_line(struct output *output, struct string_view line)
{
    for (const char *tab; (tab = memchr(line.text, '\t', line.size));) {
        size_t size = (size_t)(tab - line.text);
        output_write_text_bytes(output, line.text, size);
        output_write_char(output, '\t');
        line = string_view_drop(line, size + 1);
    }
    output_write_text_bytes(output, line.text, line.size);
}
