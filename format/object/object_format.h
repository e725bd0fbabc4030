/*
 * The operations of an object file format. Each format defines one `struct object_format` in its
 * own directory, and `formats` in open.c lists them. libsymdex links this code, so it uses
 * only libc and reports a failed allocation as an error.
 */
#ifndef SYMDEX_FORMAT_OBJECT_OBJECT_FORMAT_H
#define SYMDEX_FORMAT_OBJECT_OBJECT_FORMAT_H

#include "format/object/symbol_table.h"

struct debug_link;
struct debug_path_search;

/* A file's first bytes, padded with zeros. */
struct file_head {
    uint8_t bytes[64];
};

/* The flags of an index's header that depend on the object format. */
enum {
    OBJECT_INDEX_FLAG_MACHO = 0x01,
    OBJECT_INDEX_FLAG_TAGGED = 0x20,
    OBJECT_INDEX_FLAG_PE = 0x100,
    OBJECT_INDEX_FLAG_WASM = 0x200,
    OBJECT_INDEX_FLAG_GSYM = 0x400,
};

/* Of a code section that a debug file does not describe: every 32-bit address below the tombstones.
 */
static constexpr uint64_t OBJECT_SECTION_SIZE_UNKNOWN = UINT32_MAX - 1;

struct object_format {
    enum file_kind kind;
    const char *name;            /* for messages: "ELF" */
    const char *id_name;         /* "build ID" */
    const char *debug_link_name; /* what identifies a debug file without an ID, or nullptr */
    const char *debug_file_name; /* "dSYM" */

    const char *dwarf_section_prefix; /* precedes "debug_" and "zdebug_" */
    size_t section_name_size_max;     /* longer names are truncated; 0 if there is no limit */
    const char *index_section_name;   /* of an embedded index */
    bool has_symbol_sizes;
    bool has_data_address_space; /* a variable's address may equal an unrelated function's */
    bool has_debug_maps;         /* the linker may leave the DWARF in the object files */
    bool is_debug_information;   /* all its sections are, and none is DWARF */
    bool has_arch_slices; /* one file can hold several architectures, each with its own index */

    /* Returns `kind`, FILE_CORE, or FILE_OTHER if `head` is not of this format. */
    enum file_kind (*detect_kind)(const struct file_head *head);

    /* Fills in a binary whose descriptor, path and extent are set. It clears any bits of
     * `dwarf_address_mask` that are not part of an address. object_file_close undoes a failure. */
    bool (*parse_headers)(struct object_file *binary, const struct file_head *head,
                          struct error *error);

    /* Returns OBJECT_INDEX_FLAG_* bits. */
    uint32_t (*get_index_flags)(const struct object_file *binary);

    /* Replaces `.gnu_debuglink` in debug_link_read. May be nullptr. */
    bool (*read_debug_link)(const struct object_file *binary, struct debug_link *link);

    /* Visits the paths where the debug file of a binary at `path` may be. */
    bool (*visit_debug_file_paths)(struct debug_path_search *search, const char *path);

    /* Fills in a zeroed `table`. If the file has no table of this kind, it stays empty. */
    bool (*find_symbol_table)(const struct object_file *binary, enum symbol_table_kind kind,
                              struct error *error, struct symbol_table *table);

    /* Visits the entries in order. False after a read error, or if the table is malformed. */
    bool (*visit_symbols)(const struct symbol_table *table, symbol_visitor *visit, void *context,
                          struct error *error);

    /* Returns the suffix of `name` that is the symbol's source-level or mangled name. It is
     * nullptr or empty for an assembler's internal label. Only for entries without a `name`. */
    const char *(*trim_symbol_name)(const struct object_file *binary,
                                    const struct symbol_entry *entry, const char *name);
};

extern const struct object_format elf_format, macho_format, pe_format, wasm_format, gsym_format;

#endif
