/*
 * Writes JSON to an output, and inserts the commas and the indentation.
 *
 * Each function writes a member of the open object, or with a `key` of nullptr, an element of the
 * open array or a top-level value. Keys are not escaped. The functions that take one are inlined,
 * so that a literal key is copied as a constant.
 */
#ifndef SYMDEX_TOOLS_SUPPORT_JSON_WRITER_H
#define SYMDEX_TOOLS_SUPPORT_JSON_WRITER_H

#include "format/support/string_view.h"
#include "tools/support/escape.h"

/* Start from `= {.output = ...}`. A writer holds one top-level value. */
struct json_writer {
    struct output *output;
    size_t depth;   /* the number of open objects and arrays */
    bool pretty;    /* one member or element on each line */
    bool has_items; /* the innermost open object or array is not empty */
};

/* Starts a line that is indented for json->depth. */
void json_break_line(struct json_writer *json);

/* Writes everything before a value. The caller writes the value to json->output. */
ALWAYS_INLINE void json_begin_value(struct json_writer *json, const char *key)
{
    if (json->has_items)
        output_write_char(json->output, ',');
    json->has_items = true;
    if (json->pretty && json->depth > 0)
        json_break_line(json);
    if (!key)
        return;
    size_t size = strlen(key);
    char *text = output_reserve(json->output, size + 4);
    text[0] = '"';
    memcpy(mempcpy(text + 1, key, size), (const char[]){'"', ':', ' '}, 3);
    json->output->bytes.count += size + 3 + json->pretty;
}

void json_open_bracket(struct json_writer *json, char bracket);
void json_close_bracket(struct json_writer *json, char bracket);

ALWAYS_INLINE void json_begin_object(struct json_writer *json, const char *key)
{
    json_begin_value(json, key);
    json_open_bracket(json, '{');
}

ALWAYS_INLINE void json_begin_array(struct json_writer *json, const char *key)
{
    json_begin_value(json, key);
    json_open_bracket(json, '[');
}

/* A top-level object or array is followed by a newline. */
static inline void json_end_object(struct json_writer *json)
{
    json_close_bracket(json, '}');
}

static inline void json_end_array(struct json_writer *json)
{
    json_close_bracket(json, ']');
}

ALWAYS_INLINE void json_write_string_view(struct json_writer *json, const char *key,
                                          struct string_view value)
{
    json_begin_value(json, key);
    output_write_char(json->output, '"');
    output_write_json_bytes(json->output, value.text, value.size);
    output_write_char(json->output, '"');
}

ALWAYS_INLINE void json_write_string(struct json_writer *json, const char *key, const char *value)
{
    json_begin_value(json, key);
    output_write_json_string(json->output, value);
}

ALWAYS_INLINE void json_write_number(struct json_writer *json, const char *key, uint64_t value)
{
    json_begin_value(json, key);
    output_write_decimal(json->output, value);
}

/* A string of "0x" and hex digits, because many parsers lose precision above 2^53. */
ALWAYS_INLINE void json_write_address(struct json_writer *json, const char *key, uint64_t value)
{
    json_begin_value(json, key);
    output_write_char(json->output, '"');
    output_write_address(json->output, value);
    output_write_char(json->output, '"');
}

void json_write_bool(struct json_writer *json, const char *key, bool value);
void json_write_null(struct json_writer *json, const char *key);

/* A finite number, with three decimal places. */
void json_write_double(struct json_writer *json, const char *key, double value);

#endif
