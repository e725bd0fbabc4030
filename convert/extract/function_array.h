/* The shared part of the extractors whose input is one array of functions, each with its own rows
 * and inlined calls: Go's pclntab and GSYM. It decodes slices of the array on the conversion's
 * threads, and gives each function a symbol. */
#ifndef SYMDEX_CONVERT_EXTRACT_FUNCTION_ARRAY_H
#define SYMDEX_CONVERT_EXTRACT_FUNCTION_ARRAY_H

#include "convert/extract/extractor.h"
#include "convert/model/record_batch.h"
#include "convert/section/section_data.h"

typedef VECTOR(struct line_table_file) line_table_file_vector;

/* One element of the array. Its vectors are empty when decoding starts. */
struct table_function {
    uint64_t start, end;  /* under 4 GiB apart; equal if the element owns no address */
    uint64_t name_offset; /* in the table's `names` */
    uint32_t file, line;  /* of its declaration, or 0 */
    line_row_vector rows; /* in address order; without any, it is only a symbol */
    VECTOR(struct extracted_call) calls;
    VECTOR(struct unit_declaration) callees; /* one for each call; `table` is filled in later */
    ranked_interval_vector call_ranges;      /* as in extracted_function */
    uint64_t decoded_size;                   /* of the input that it read, for the work limit */
};

struct function_array {
    const struct object_file *file;
    const struct object_section *names; /* terminated strings; must outlive the model */
    uint64_t function_count;
    uint64_t size;                /* of the input that the functions refer to */
    line_table_file_vector files; /* by the file indexes of rows and calls; index 0 is no file */

    /* Any thread calls it, with its own `scratch`, which is zero at first. */
    bool (*decode_function)(const void *context, void *scratch, uint64_t index, struct error *error,
                            struct table_function *function);
    void (*free_scratch)(void *scratch);
    size_t scratch_size;
    const void *context;
};

/* The string sections of the model for `names`, and for paths that are elsewhere. */
enum { STRINGS_OF_TABLE_NAMES = STRINGS_FIRST_ATTACHED, STRINGS_OF_TABLE_PATHS };

/* Does all that an extractor's `extract` must. */
void function_array_extract(const struct function_array *table, struct model *model,
                            const struct extractor_input *input);

/* Appends a row, or replaces the last one if that is at the same address. */
void table_function_add_row(struct table_function *function, struct line_row row);

/* A section for `size` bytes at `offset` of a file, which must contain them. */
static inline struct object_section create_stored_section(const char *name, uint64_t offset,
                                                          uint64_t size)
{
    return (struct object_section){.name = name, .offset = offset, .size = size, .stored = true};
}

/* The terminated string at `offset`. Its `text` is nullptr if there is none within the limit. */
struct string_view section_data_read_string(const struct section_data *data, struct window *window,
                                            uint64_t offset);

#endif
