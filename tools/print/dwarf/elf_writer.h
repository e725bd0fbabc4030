/*
 * Writes an ELF file in the shape that `objcopy --only-keep-debug` gives: the binary's segments and
 * allocated sections without their bytes, its ID note, and then sections that the caller streams.
 *
 * Allocated sections are numbered from 1 in address order, as linkers number them. perf depends on
 * that: it looks up a symbol's st_shndx in the binary.
 */
#ifndef SYMDEX_TOOLS_PRINT_DWARF_ELF_WRITER_H
#define SYMDEX_TOOLS_PRINT_DWARF_ELF_WRITER_H

#include "query/symdex.h"
#include "tools/print/dwarf/target.h"
#include "tools/support/output.h"

#include <elf.h>

struct elf_writer {
    const symdex_info *info;
    struct export_target target;
    struct output output;
    uint64_t size;               /* of the file so far */
    VECTOR(Elf64_Shdr) sections; /* in the host's byte order */
    byte_vector section_names;
    size_t note_section; /* the index of the ID's section if that is allocated, or 0 */
};

/* `fd` is an empty, seekable file. Call elf_writer_deinit even after a failure. */
symdex_status elf_writer_init(struct elf_writer *elf, const symdex *index, int fd);
void elf_writer_deinit(struct elf_writer *elf);

/* Starts a section with the type, flags, links, alignment and entry size of `header`. */
void elf_begin_section(struct elf_writer *elf, const char *name, Elf64_Shdr header);

/* Appends to the last section. */
void elf_append_bytes(struct elf_writer *elf, const void *bytes, size_t size);

/* Writes the section names and all headers. False with errno set if any write failed. */
bool elf_writer_finish(struct elf_writer *elf);

/* Sets a field of one of <elf.h>'s structures, in the target's class and byte order. */
#define STORE_FIELD_OF(type, target, record, field, value)                                         \
    store_uint((record) + offsetof(type, field), value, sizeof((type *)0)->field,                  \
               (target).big_endian)
#define STORE_FIELD(target, type, record, field, value)                                            \
    ((target).address_size == 8 ? STORE_FIELD_OF(Elf64_##type, target, record, field, value)       \
                                : STORE_FIELD_OF(Elf32_##type, target, record, field, value))
#define RECORD_SIZE(target, type)                                                                  \
    ((target).address_size == 8 ? sizeof(Elf64_##type) : sizeof(Elf32_##type))

#endif
