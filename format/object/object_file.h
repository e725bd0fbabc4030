/*
 * An object file's headers, independent of its format (object_format.h). It is read with pread and
 * never mapped, so a file that shrinks gives an error. The library uses it to determine which index
 * a binary needs, and the converter to find the sections that it streams.
 */
#ifndef SYMDEX_FORMAT_OBJECT_OBJECT_FILE_H
#define SYMDEX_FORMAT_OBJECT_OBJECT_FILE_H

#include "format/support/error.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#define INDEX_MAGIC "\x89SYMDEX\n"

enum { BINARY_ARCH_SIZE = 16, BINARY_SLICES_MAX = 32, BINARY_ID_MAX = 128 };

/* The kind of a file, detected from its first bytes. */
enum file_kind {
    FILE_OTHER,
    FILE_INDEX,
    FILE_ELF,
    FILE_MACHO, /* thin or universal */
    FILE_PE,
    FILE_PDB,
    FILE_WASM,
    FILE_GSYM,
    FILE_ARCHIVE,
    FILE_CORE,
    FILE_ZIP,
    FILE_GZIP,
    FILE_XZ,
    FILE_ZSTD,
};

enum file_kind file_detect_kind(int fd);
enum file_kind file_detect_kind_of_bytes(const uint8_t *bytes, size_t size);

/* Whether object_file_open reads files of this kind. */
bool file_kind_is_object(enum file_kind kind);

/* Opens a regular file, or the file inside a dSYM bundle, and never waits on a pipe or a device.
 * Returns -1 after a failure. */
int file_open(const char *path, struct error *error, struct stat *status);

enum binary_type {
    BINARY_FIXED,   /* loads at its link-time addresses */
    BINARY_MOVABLE, /* a shared library or a position-independent executable */
    BINARY_RELOCATABLE,
};

struct object_section {
    const char *name;
    const char *dwarf_name; /* "info" for `.debug_info` or `__zdebug_info`; nullptr if not DWARF */
    uint64_t address;       /* in a relocatable ELF file, one that the parser assigned */
    uint64_t offset;        /* within the slice */
    uint64_t size;
    uint32_t type, link, info; /* ELF's sh_type, sh_link and sh_info; private in PE and Wasm */
    bool loaded;               /* it occupies memory at run time */
    bool executable;
    bool name_may_be_truncated;
    bool stored;     /* its bytes are in this file */
    bool compressed; /* ELF's SHF_COMPRESSED */
    bool grouped;    /* ELF's SHF_GROUP: it belongs to a COMDAT group */
};

struct object_segment {
    uint64_t address, size;
    uint64_t file_offset, file_size;
    uint32_t permissions; /* ELF's PF_R, PF_W and PF_X */
};

/* An ID that the linker wrote. Values of `kind` are the format's ID_*; 0 is none. */
struct identity {
    uint8_t kind;
    uint8_t size;
    uint8_t bytes[BINARY_ID_MAX];
};

/* A table within an object file. */
struct object_extent {
    uint64_t offset, size;
    const struct object_section *section; /* nullptr unless the table is a section */
    const uint8_t *bytes;                 /* if the caller has loaded or decompressed the table */
};

/* A data directory of a PE image. */
struct pe_directory {
    uint32_t rva, size;
};

struct object_file {
    const struct object_format *format;
    int fd;
    char *path;            /* as it was given: for a dSYM, perhaps the bundle's */
    uint64_t offset, size; /* the slice within the file */
    bool is_64, big_endian;
    bool universal;  /* one slice of a universal file */
    bool debug_only; /* a separate debug file: it has headers for its code, but not the bytes */
    enum binary_type type;
    uint32_t machine;            /* e_machine, cputype or COFF's Machine */
    uint32_t machine_flags;      /* e_flags */
    uint64_t dwarf_address_mask; /* clears the Thumb bit, which GNU as leaves in DWARF */
    char arch[BINARY_ARCH_SIZE];
    struct identity id;
    struct object_section *sections; /* by the file's section index: 0 is empty */
    size_t section_count;
    struct object_segment *segments;
    size_t segment_count;
    struct object_extent symbol_entries, symbol_names; /* if they are not sections */
    char *section_names;
    struct {
        uint16_t header_section_count; /* zero-filled ends of sections follow these */
        struct pe_directory exports, exceptions;
        struct object_extent pdb_path; /* empty unless the CodeView record names a PDB file */
    } pe;
    struct {
        uint64_t imported_function_count;
    } wasm;
    /* Only in an ELF file without section headers: PT_DYNAMIC, and each segment as a section. */
    struct object_extent dynamic_segment;
    struct object_section *segment_sections;
    bool is_unpacked;             /* `fd` is a temporary file: see convert/container/ */
    struct stat container_status; /* of the file that it was unpacked from */
};

/* Opens a file, or the file inside a dSYM bundle. `arch` picks a slice of a universal file; nullptr
 * means the host's, or the only one. A thin file ignores `arch`. For any other kind of file the
 * error names the kind. After a failure there is nothing to close. */
bool object_file_open(const char *path, const char *arch, struct error *error,
                      struct object_file *binary);

/* Opens the whole file at `fd`. The binary owns `fd`, even after a failure. */
bool object_file_adopt(int fd, uint64_t file_size, const char *path, const char *arch,
                       struct error *error, struct object_file *binary);

/* Opens the `size` bytes at `offset` of `fd`, such as an archive member. `path` names them in
 * messages. The binary owns `fd`, even after a failure. */
bool object_file_adopt_slice(int fd, uint64_t offset, uint64_t size, const char *path,
                             const char *arch, struct error *error, struct object_file *binary);
void object_file_close(struct object_file *binary);

/* As fstat, for the file that the bytes came from: if they were unpacked, the container. */
bool object_file_get_status(const struct object_file *binary, struct stat *status);

/* Names the slices of a universal file, and returns their count: 0 for any other file. */
size_t object_file_list_slices(const char *path, char arches[BINARY_SLICES_MAX][BINARY_ARCH_SIZE]);

/* The first section of that name whose bytes are in the file, or nullptr. */
const struct object_section *object_file_find_section(const struct object_file *binary,
                                                      const char *name);

/* Whether a section is the DWARF section `name` ("info", "str.dwo") with any prefix: `.debug_`,
 * `.zdebug_`, `__debug_` or `__zdebug_`. A nullptr name matches every DWARF section. */
bool section_is_dwarf(const struct object_section *section, const char *name);

/* The first DWARF section `name` that is stored and not empty. One outside a COMDAT group is
 * preferred. */
const struct object_section *object_file_find_dwarf(const struct object_file *binary,
                                                    const char *name);

/* Whether the file itself has units or a line table. */
bool object_file_has_dwarf(const struct object_file *binary);

/* Fails unless the extent lies within the slice. `description` names it in the message. */
bool object_file_check_extent(const struct object_file *binary, const char *description,
                              uint64_t offset, uint64_t size, struct error *error);

/* Reads exactly `size` bytes at an offset within the slice. */
bool object_file_read(const struct object_file *binary, uint64_t offset, size_t size,
                      struct error *error, void *bytes);

/* Reads exactly `size` bytes at an offset within `extent`, which must contain them. */
bool object_file_read_extent(const struct object_file *binary, const struct object_extent *extent,
                             uint64_t offset, size_t size, struct error *error, void *bytes);

/* Reads `size` bytes into memory from malloc, and appends a zero byte. nullptr after a failure. */
void *object_file_load(const struct object_file *binary, uint64_t offset, uint64_t size,
                       struct error *error);

#endif
