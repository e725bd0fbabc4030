#include "tools/support/json_writer.h"

void json_break_line(struct json_writer *json)
{
    output_write_char(json->output, '\n');
    output_write_spaces(json->output, 2 * json->depth);
}

void json_open_bracket(struct json_writer *json, char bracket)
{
    output_write_char(json->output, bracket);
    json->depth++;
    json->has_items = false;
}

void json_close_bracket(struct json_writer *json, char bracket)
{
    json->depth--;
    if (json->pretty && json->has_items)
        json_break_line(json);
    json->has_items = true;
    output_write_char(json->output, bracket);
    if (json->depth == 0)
        output_write_char(json->output, '\n');
}

void json_write_bool(struct json_writer *json, const char *key, bool value)
{
    json_begin_value(json, key);
    output_write_string(json->output, value ? "true" : "false");
}

void json_write_null(struct json_writer *json, const char *key)
{
    json_begin_value(json, key);
    output_write_string(json->output, "null");
}

void json_write_double(struct json_writer *json, const char *key, double value)
{
    json_begin_value(json, key);
    output_format(json->output, "%.3f", value);
}
