#include "tools/support/output.h"

#include "format/support/file_io.h"
#include "format/support/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { WRITE_SIZE = 64 * 1024, INITIAL_MEMORY_SIZE = 1024 };

void output_init(struct output *output, int descriptor)
{
    size_t capacity = descriptor == OUTPUT_MEMORY ? INITIAL_MEMORY_SIZE : WRITE_SIZE;
    *output = (struct output){.bytes = {memory_allocate(capacity), 0, capacity},
                              .descriptor = descriptor};
}

void output_deinit(struct output *output)
{
    VECTOR_FREE(&output->bytes);
}

static void write_to_descriptor(struct output *output, const void *bytes, size_t size)
{
    if (!output->error && !file_write_all(output->descriptor, bytes, size))
        output->error = errno;
}

bool output_flush(struct output *output)
{
    if (output->descriptor != OUTPUT_MEMORY) {
        write_to_descriptor(output, output->bytes.items, output->bytes.count);
        output->bytes.count = 0;
    }
    return !output->error;
}

bool output_write_unbuffered(struct output *output, const void *bytes, size_t size)
{
    if (output->descriptor == OUTPUT_MEMORY)
        output_write_bytes(output, bytes, size);
    else if (output_flush(output))
        write_to_descriptor(output, bytes, size);
    return !output->error;
}

void output_grow_buffer(struct output *output, size_t size)
{
    output_flush(output);
    (void)VECTOR_RESERVE(&output->bytes, size);
}

void output_write_spaces(struct output *output, size_t count)
{
    memset(output_reserve(output, count), ' ', count);
    output->bytes.count += count;
}

void output_write_decimal(struct output *output, uint64_t value)
{
    unsigned digits = 1;
    for (uint64_t limit = 10; digits < 20 && value >= limit; limit *= 10)
        digits++;
    char *end = output_reserve(output, digits) + digits;
    output->bytes.count += digits;
    do {
        *--end = (char)('0' + value % 10);
        value /= 10;
    } while (value);
}

void output_write_hex(struct output *output, uint64_t value, unsigned digits)
{
    unsigned needed = (unsigned)(67 - __builtin_clzll(value | 1)) / 4;
    if (digits < needed)
        digits = needed;
    char *text = output_reserve(output, digits);
    output->bytes.count += digits;
    for (; digits > 0; value >>= 4)
        text[--digits] = "0123456789abcdef"[value & 15];
}

void output_write_address(struct output *output, uint64_t value)
{
    output_write_string(output, "0x");
    output_write_hex(output, value, 1);
}

void output_format(struct output *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = string_format_list(format, arguments);
    va_end(arguments);
    output_write_string(output, text);
    free(text);
}
