/* A symbol table whose sections may be compressed, which format/object/ alone cannot read. */
#ifndef SYMDEX_CONVERT_SECTION_SYMBOL_READER_H
#define SYMDEX_CONVERT_SECTION_SYMBOL_READER_H

#include "format/object/symbol_table.h"
#include "format/support/vector.h"

struct symbol_reader {
    struct symbol_table table;            /* empty if the file has none */
    byte_vector entries, section_indices; /* what `table` points to, if they are loaded */
};

enum symbol_access {
    SYMBOL_ACCESS_SEQUENTIAL, /* loads only compressed sections */
    SYMBOL_ACCESS_RANDOM,
};

/* Close the reader even after a failure. */
bool symbol_reader_open(const struct object_file *binary, enum symbol_table_kind kind,
                        enum symbol_access access, struct error *error,
                        struct symbol_reader *reader);
void symbol_reader_close(struct symbol_reader *reader);

/* Appends the string table, and a zero byte in case its last name is not terminated. */
bool symbol_reader_append_names(const struct symbol_reader *reader, struct error *error,
                                byte_vector *names);

#endif
