/*
 * A write buffer for a descriptor, or a growable buffer in memory. It remembers its first write
 * error and drops what follows, so a printer writes without checks and tests the error once at the
 * end.
 */
#ifndef SYMDEX_TOOLS_SUPPORT_OUTPUT_H
#define SYMDEX_TOOLS_SUPPORT_OUTPUT_H

#include "format/support/vector.h"

enum { OUTPUT_MEMORY = -1 }; /* in place of a descriptor: grow, and never write */

struct output {
    byte_vector bytes; /* in memory, the owner may lower the count to truncate it */
    int descriptor;
    int error; /* errno of the first write that failed */
};

void output_init(struct output *output, int descriptor);

/* Frees the buffer without writing it. */
void output_deinit(struct output *output);

/* Writes what is buffered. False if this write or an earlier one failed. */
bool output_flush(struct output *output);

/* Flushes, then writes these bytes without copying them. */
bool output_write_unbuffered(struct output *output, const void *bytes, size_t size);

/* The buffered bytes, unterminated. Valid until the next write. */
static inline char *output_get_text(const struct output *output)
{
    return (char *)output->bytes.items;
}

/* The slow path of output_reserve: flushes, then grows the buffer if `size` still does not fit. */
void output_grow_buffer(struct output *output, size_t size);

/* Room for `size` bytes. The caller adds what it used to output->bytes.count. */
static inline char *output_reserve(struct output *output, size_t size)
{
    if (UNLIKELY(output->bytes.capacity - output->bytes.count < size))
        output_grow_buffer(output, size);
    return output_get_text(output) + output->bytes.count;
}

static inline void output_write_bytes(struct output *output, const void *bytes, size_t size)
{
    memcpy(output_reserve(output, size), bytes, size);
    output->bytes.count += size;
}

static inline void output_write_char(struct output *output, char character)
{
    *output_reserve(output, 1) = character;
    output->bytes.count++;
}

/* Writes `string` unescaped. Names and paths go through escape.h. */
static inline void output_write_string(struct output *output, const char *string)
{
    output_write_bytes(output, string, strlen(string));
}

/* The contents of an output in memory as a C string, valid until the next write. */
static inline char *output_terminate(struct output *output)
{
    *output_reserve(output, 1) = '\0';
    return output_get_text(output);
}

void output_write_spaces(struct output *output, size_t count);
void output_write_decimal(struct output *output, uint64_t value);

/* Lower case with no prefix, padded with zeros to `digits` (at most 16). */
void output_write_hex(struct output *output, uint64_t value, unsigned digits);

/* "0x" and as few digits as the value needs. */
void output_write_address(struct output *output, uint64_t value);

/* Formats as printf does. It allocates, so keep it off hot paths. */
[[gnu::format(printf, 2, 3)]]
void output_format(struct output *output, const char *format, ...);

#endif
