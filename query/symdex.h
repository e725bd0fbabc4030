/*
 * libsymdex: addresses to functions, source lines and inline chains, from a symdex index.
 *
 *     symdex *index;
 *     symdex_error error;
 *     if (symdex_open("app", NULL, &error, &index) != SYMDEX_OK)
 *         return fail(error.message);
 *     symdex_frame frames[32];
 *     size_t depth;
 *     if (symdex_lookup(index, 0x1139, 0, frames, 32, &depth) == SYMDEX_OK && depth > 0)
 *         printf("%s at %s:%u\n", frames[0].name, frames[0].file, frames[0].line);
 *     symdex_close(index);
 *
 * Lifetimes. Strings are borrowed from the handle and last until symdex_close. They are never NULL
 * (unknown is ""), never demangled, and hold the binary's own bytes, which need not be UTF-8.
 *
 * Threads. One handle serves any number of threads. symdex_close must not run concurrently
 * with any other call on the handle.
 *
 * Damage. Opening costs the same at any size, because each part of the file is checked when a
 * lookup first touches it. So any call may return SYMDEX_DAMAGED; none gives a wrong result.
 *
 * The file. A handle keeps one file descriptor, and reads each part into private memory at its
 * first use. If the file is overwritten or truncated, a call gives the original result or
 * SYMDEX_DAMAGED.
 *
 * A NULL argument is SYMDEX_BAD_ARGUMENT, except where a comment allows it.
 *
 * The library never converts, prints, exits, installs a signal handler or uses the network.
 */
#ifndef SYMDEX_H
#define SYMDEX_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SYMDEX_API __attribute__((visibility("default")))

typedef struct symdex symdex;

/* ---- Errors ---- */

typedef enum symdex_status {
    SYMDEX_OK = 0,
    SYMDEX_BAD_ARGUMENT,        /* such as an unknown flag */
    SYMDEX_NO_MEMORY,           /* an allocation failed */
    SYMDEX_IO_ERROR,            /* a file cannot be opened, read, written or mapped */
    SYMDEX_WRONG_FORMAT,        /* neither an index nor an object file */
    SYMDEX_NOT_FOUND,           /* no index for this binary; no mapping for this address */
    SYMDEX_OTHER_BUILD,         /* the only index found was made from another build */
    SYMDEX_UNSUPPORTED_VERSION, /* the index needs a newer library */
    SYMDEX_DAMAGED,             /* a checksum or an invariant does not hold */
    SYMDEX_AMBIGUOUS,           /* a mapping fits more than one segment */
    SYMDEX_NO_FILE_OFFSETS,     /* the index was made from a debug file without its binary */
    /* Only from symdex_convert_file: */
    SYMDEX_MALFORMED_INPUT,   /* the object file or its debug information is not valid */
    SYMDEX_UNSUPPORTED_INPUT, /* it has a version or a feature that symdex does not read */
    SYMDEX_LIMIT_EXCEEDED,    /* max_memory is too low, or the input is past a fixed limit */
    SYMDEX_CANCELLED          /* is_cancelled returned nonzero */
} symdex_status;

typedef struct symdex_error {
    symdex_status status;
    char message[1020]; /* one line that names the file and the cause */
} symdex_error;

/* A short description of a status, such as "the index is damaged". */
SYMDEX_API const char *symdex_status_text(symdex_status status);

/* The library's release, such as "0.2.0". */
SYMDEX_API const char *symdex_version(void);

/* ---- Opening ---- */

/* Copies, verifies and decompresses the whole index at open. Lookups then allocate nothing, are
 * async-signal-safe, and no longer depend on the file or the caller's buffer. */
#define SYMDEX_OPEN_PRELOAD 0x1U

/* Maps the file, so that processes share its pages and the handle keeps no file descriptor. The
 * caller guarantees that the file is replaced only by rename: writing over it (`cp`) changes bytes
 * that were already checked, or raises SIGBUS. SYMDEX_OPEN_PRELOAD takes precedence. */
#define SYMDEX_OPEN_MMAP 0x2U

/* Start from `symdex_options options = {.size = sizeof options};`. Zero is each field's default. */
typedef struct symdex_options {
    size_t size;
    unsigned flags;                /* SYMDEX_OPEN_* */
    const char *arch;              /* the slice of a universal file; default: the host's */
    const char *stores;            /* directories joined by ':'; default: $SYMDEX_PATH */
    const char *debug_directories; /* directories joined by ':', searched before /usr/lib/debug */
    void (*warn)(void *context, const char *message); /* called for each rejected index */
    void *context;
    /* Called for each file that is truncated or damaged, as it is during a copy. */
    void (*unreadable)(void *context, const char *path);
    const char *index_file; /* for symdex_open of a binary: use this index, with no search */
} symdex_options;

/* Opens an index, or finds the index of a binary: beside it, in its `.symdex` section, beside its
 * debug file, then in the stores. Another build's index is never used, and a reduced or incomplete
 * one only if there is no better one. `options` and `error` may be NULL, here and below. */
SYMDEX_API symdex_status symdex_open(const char *path, const symdex_options *options,
                                     symdex_error *error, symdex **index);

/* Finds the index of a build beside its debug file or in the stores. */
SYMDEX_API symdex_status symdex_open_build_id(const uint8_t *id, size_t id_size,
                                              const symdex_options *options, symdex_error *error,
                                              symdex **index);

/* Opens an index at any alignment in memory, which must outlive the handle and not change. */
SYMDEX_API symdex_status symdex_open_memory(const void *data, size_t size,
                                            const symdex_options *options, symdex_error *error,
                                            symdex **index);

/* NULL is allowed. */
SYMDEX_API void symdex_close(symdex *index);

/* ---- Code ---- */

/* Names. By default they are linkage names, and the outermost frame takes the name and start of
 * the symbol that covers the address (`work.cold`). Give at most one of these: */
#define SYMDEX_DWARF_NAMES 0x01U /* DWARF's linkage names; the symbol only where DWARF has none */
#define SYMDEX_SHORT_NAMES 0x02U /* DWARF's source names (`push_back`); never the symbol */

/* Paths without the build directory. */
#define SYMDEX_RELATIVE_PATHS 0x04U

/* Where the compiler wrote line 0, estimate the innermost location from a neighbouring row of the
 * same line sequence. That row may belong to another function or branch. With both flags the
 * closer row is taken, and the earlier on a tie. */
#define SYMDEX_NEAREST_PREV 0x08U
#define SYMDEX_NEAREST_NEXT 0x10U
#define SYMDEX_NEAREST_EITHER (SYMDEX_NEAREST_PREV | SYMDEX_NEAREST_NEXT)

/* The address is a return address: look up the call, at symdex_get_call_address. */
#define SYMDEX_RETURN_ADDRESS 0x20U

/* symdex_frame.flags */
#define SYMDEX_FRAME_INLINED 0x01U     /* inlined into the next frame */
#define SYMDEX_FRAME_HAS_START 0x02U   /* start_address is known */
#define SYMDEX_FRAME_APPROXIMATE 0x04U /* the location is a nearest-line estimate */
#define SYMDEX_FRAME_SYMBOL 0x08U      /* name and start_address are the covering symbol's */
#define SYMDEX_FRAME_FUNCTION 0x10U    /* DWARF describes this frame's function */
#define SYMDEX_FRAME_LOCATED 0x20U     /* DWARF gives the location, even if its line is 0 */

typedef struct symdex_frame {
    const char *name;
    const char *file;       /* where DWARF has nothing: the file that the symbol table names */
    const char *start_file; /* where the function is declared */
    uint64_t start_address;
    uint32_t line; /* 0 is unknown, as for column and start_line */
    uint32_t column;
    uint32_t discriminator;
    uint32_t start_line;
    uint32_t flags;
    uint32_t instance; /* among frames at one depth, equal only for one copy of a function */
    uint64_t reserved[3];
} symdex_frame;

/* Writes the frames at a link-time address, innermost first. `*count` is the full depth, even past
 * `capacity`. An unknown address is SYMDEX_OK with a count of 0. */
SYMDEX_API symdex_status symdex_lookup(const symdex *index, uint64_t address, unsigned flags,
                                       symdex_frame *frames, size_t capacity, size_t *count);

/* Receives the frames of `addresses[address_index]`, which are valid until it returns. An unknown
 * address has a `frame_count` of 0. Returns nonzero to end the batch. */
typedef int symdex_batch_visitor(void *context, size_t address_index, const symdex_frame *frames,
                                 size_t frame_count);

/* Gives the results of symdex_lookup for many addresses, faster. Visits each address once, in any
 * order, on the calling thread. An address whose lookup fails is skipped, and the first such status
 * is returned at the end. Its memory does not grow with `address_count`. */
SYMDEX_API symdex_status symdex_lookup_batch(const symdex *index, const uint64_t *addresses,
                                             size_t address_count, unsigned flags,
                                             symdex_batch_visitor *visit, void *context);

/* The last byte of the call before a return address: one less than the address, after clearing the
 * Thumb bit on 32-bit Arm and the microMIPS or MIPS16 bit on MIPS. UINT64_MAX, at which there is
 * never a result, if `index` is NULL. */
SYMDEX_API uint64_t symdex_get_call_address(const symdex *index, uint64_t return_address);

#define SYMDEX_SOURCE_DIGEST_SIZE 8

/* Writes the first bytes of the MD5 that the DWARF records for a source file, or returns
 * SYMDEX_NOT_FOUND. `file` must be the pointer from a frame or a symbol of this handle, with any
 * flags. A copy is SYMDEX_BAD_ARGUMENT, because different files can have equal relative paths. */
SYMDEX_API symdex_status symdex_get_source_digest(const symdex *index, const char *file,
                                                  uint8_t digest[SYMDEX_SOURCE_DIGEST_SIZE]);

/* Sets `*text` to the terminated contents of a source file, as the compiler embedded them
 * (-gembed-source), or returns SYMDEX_NOT_FOUND. Only an index of full detail has any. `file` is as
 * for symdex_get_source_digest. The text is valid until symdex_close. */
SYMDEX_API symdex_status symdex_get_source_text(const symdex *index, const char *file,
                                                const char **text);

/* Addresses [start, end) with equal frames. The frames are valid until the visitor returns. */
typedef struct symdex_range {
    uint64_t start;
    uint64_t end;
    const symdex_frame *frames;
    size_t count; /* at least 1 */
} symdex_range;

/* Returns nonzero to end the walk. */
typedef int symdex_visitor(void *context, const symdex_range *range);

/* Visits, in order, each range within [start, end) for which symdex_lookup has frames. Takes the
 * name and path flags. Neighbouring ranges may have equal frames. */
SYMDEX_API symdex_status symdex_walk(const symdex *index, uint64_t start, uint64_t end,
                                     unsigned flags, symdex_visitor *visit, void *context);

/* ---- From a location to its addresses ----
 *
 * These visit, in address order, the ranges in which some frame of symdex_lookup is at a location.
 * A range is a contiguous part of one copy of a function, and its `frames` are those at its start.
 * They take the name and path flags. A call scans the index once, without its strings. */

/* `file` is the last components of a path, or a whole absolute path; SYMDEX_NOT_FOUND if no path
 * matches. If `next_line` is not NULL, it receives the first line from `line` on that has code in
 * those files, or 0. */
SYMDEX_API symdex_status symdex_find_line(const symdex *index, const char *file, uint32_t line,
                                          unsigned flags, symdex_visitor *visit, void *context,
                                          uint32_t *next_line);

/* Each of `names` is a linkage name, a source name or a symbol's alias. It also selects the
 * function's clones (`name.cold`), versions (`name@V1`) and template instances (`name<int>`). An
 * unknown name has no range, which is SYMDEX_OK. */
SYMDEX_API symdex_status symdex_find_function(const symdex *index, const char *const *names,
                                              size_t name_count, unsigned flags,
                                              symdex_visitor *visit, void *context);

/* Returns nonzero to end the listing. */
typedef int symdex_name_visitor(void *context, const char *name);

/* Visits, in byte order, the names of functions, symbols and sections that start with `prefix`. A
 * program with a demangler can choose the `names` of symdex_find_function from them. */
SYMDEX_API symdex_status symdex_list_names(const symdex *index, const char *prefix,
                                           symdex_name_visitor *visit, void *context);

/* ---- Symbols and data ---- */

/* symdex_symbol.flags */
#define SYMDEX_SYMBOL_CODE 0x1U  /* it lies in an executable section */
#define SYMDEX_SYMBOL_LOCAL 0x2U /* not visible outside its source file */

typedef struct symdex_symbol {
    const char *name;
    const char *file; /* a variable's declaration, or the source file that the symbol table names */
    uint64_t address;
    uint64_t size;   /* as the symbol table has it: may be 0 */
    uint64_t extent; /* the bytes it covers: `size`, or if that is 0, an inferred size */
    uint32_t line;   /* of a variable's declaration, or 0 */
    uint32_t flags;
    uint64_t reserved[2];
} symdex_symbol;

/* Writes the variable or function symbol that covers an address, then its aliases: the other
 * symbols that start where it does. Takes SYMDEX_RELATIVE_PATHS. Counts as symdex_lookup does. */
SYMDEX_API symdex_status symdex_lookup_data(const symdex *index, uint64_t address, unsigned flags,
                                            symdex_symbol *symbols, size_t capacity, size_t *count);

/* Writes the symbols that have a linkage name, in address order. The first call on a handle sorts
 * the symbols by name. */
SYMDEX_API symdex_status symdex_find_symbol(const symdex *index, const char *name,
                                            symdex_symbol *symbols, size_t capacity, size_t *count);

/* Reads one of the symdex_info.symbol_count symbols, which are in address order. */
SYMDEX_API symdex_status symdex_get_symbol(const symdex *index, size_t symbol_index,
                                           symdex_symbol *symbol);

/* ---- The index and its binary ---- */

typedef enum symdex_id_kind {
    SYMDEX_ID_GNU = 1, /* a GNU or WebAssembly build ID, or a PE file's CodeView GUID */
    SYMDEX_ID_UUID,    /* a Mach-O UUID */
    SYMDEX_ID_GO,      /* Go's build ID, which is text */
    SYMDEX_ID_HASHES   /* no ID: 16 bytes of hash of the code, then 16 of the debug sections */
} symdex_id_kind;

typedef enum symdex_detail {
    SYMDEX_DETAIL_FULL = 0,
    SYMDEX_DETAIL_LINES,    /* names, files, lines and inline chains */
    SYMDEX_DETAIL_FUNCTIONS /* names and inline chains; no source path */
} symdex_detail;

/* symdex_info.missing: what the converter could not read. */
#define SYMDEX_MISSING_DWARF 0x1U        /* there was none: the index holds only symbols */
#define SYMDEX_MISSING_SUPPLEMENT 0x2U   /* the file that dwz shares between binaries */
#define SYMDEX_MISSING_SPLIT 0x4U        /* some .dwo or the .dwp */
#define SYMDEX_MISSING_UNITS 0x8U        /* some DWARF was malformed */
#define SYMDEX_MISSING_SUBSTITUTED 0x10U /* all DWARF, but Go's pclntab or GSYM replaced it */

/* symdex_info.flags */
#define SYMDEX_BINARY_MACHO 0x01U /* without this, _PE, _WASM and _GSYM it is ELF */
#define SYMDEX_BINARY_BIG_ENDIAN 0x02U
#define SYMDEX_BINARY_RELOCATABLE 0x04U  /* the converter chose its sections' addresses */
#define SYMDEX_BINARY_FIXED 0x08U        /* it always loads at its link-time addresses */
#define SYMDEX_BINARY_FILE_OFFSETS 0x10U /* the segments' file offsets are known */
#define SYMDEX_BINARY_TAGGED 0x20U       /* lookups ignore an address's top byte (AArch64) */
#define SYMDEX_BINARY_PREFIX_MAPS 0x40U  /* it was converted with --prefix-map */
#define SYMDEX_BINARY_PE                                                                           \
    0x100U /* addresses include the image base, which is that of segments[0]                       \
            */
#define SYMDEX_BINARY_WASM 0x200U /* addresses are offsets in the code section */
#define SYMDEX_BINARY_GSYM 0x400U /* from GSYM alone: the format and architecture are unknown */

/* A section that occupies memory. In a relocatable file `.text` is at 0 and the others follow. */
typedef struct symdex_section {
    const char *name;
    uint64_t address;
    uint64_t size;
    uint32_t executable;
    uint32_t reserved;
} symdex_section;

/* A code section that shares link-time addresses with another: a linker's OVERLAY, or a GPU kernel.
 * The index has it at unused addresses, which its symdex_section, symbols and frames report, and
 * which lookups in it take: link-time address - `link_address` + `address`. */
typedef struct symdex_overlay {
    uint64_t address;
    uint64_t size;
    uint64_t link_address;
} symdex_overlay;

/* symdex_segment.permissions */
#define SYMDEX_EXECUTE 0x1U
#define SYMDEX_WRITE 0x2U
#define SYMDEX_READ 0x4U

/* An ELF PT_LOAD, a Mach-O segment other than __PAGEZERO, a PE file's headers or one of its
 * sections, or WebAssembly's code section. */
typedef struct symdex_segment {
    uint64_t address;
    uint64_t size;
    uint64_t file_offset; /* this and file_size need SYMDEX_BINARY_FILE_OFFSETS */
    uint64_t file_size;
    uint32_t permissions;
    uint32_t reserved;
} symdex_segment;

typedef struct symdex_table {
    const char *name; /* the "name in `info`" of SPEC.md */
    uint64_t count;   /* records, rows or strings; 0 for a part that has none */
    uint64_t size;    /* bytes */
} symdex_table;

/* Owned by the handle. Later releases may add fields at its end. */
typedef struct symdex_info {
    const char *path; /* the file that holds the index, or "" */
    /* The whole index. Without SYMDEX_OPEN_PRELOAD this maps the file, so a caller that reads it
     * needs the guarantee of SYMDEX_OPEN_MMAP. */
    const void *data;
    uint64_t size;
    uint32_t format_version;
    symdex_detail detail;
    uint32_t missing;
    uint32_t flags;
    symdex_id_kind id_kind;
    const uint8_t *id;
    size_t id_size;
    const char *arch;      /* "x86_64", "arm64", ... */
    uint32_t address_size; /* 4 or 8 */
    size_t symbol_count;
    size_t section_count;
    const symdex_segment *segments;
    size_t segment_count;
    const symdex_table *tables; /* their sizes add up to `size` */
    size_t table_count;
    size_t overlay_count;
    const char *soname; /* DT_SONAME without any directory, or "" */
} symdex_info;

/* NULL if `index` is NULL. */
SYMDEX_API const symdex_info *symdex_get_info(const symdex *index);

/* Reads one of the symdex_info.section_count sections, which are in address order. */
SYMDEX_API symdex_status symdex_get_section(const symdex *index, size_t section_index,
                                            symdex_section *section);

/* Reads one of the symdex_info.overlay_count overlays, which are in order of `address`. */
SYMDEX_API symdex_status symdex_get_overlay(const symdex *index, size_t overlay_index,
                                            symdex_overlay *overlay);

/* Checks every checksum, and every invariant that SPEC.md states. */
SYMDEX_API symdex_status symdex_verify(const symdex *index, symdex_error *error);

/* ---- Run-time addresses ----
 *
 * Lookups take link-time addresses. Describe once where a process has the binary, with one of the
 * symdex_place_* functions, then pass each of its addresses through symdex_link_address. All but
 * symdex_place_kernel allocate nothing and are async-signal-safe. */

/* Run-time addresses [start, limit) are link-time addresses plus `bias`, modulo 2^64. */
typedef struct symdex_placement {
    uint64_t start;
    uint64_t limit;
    uint64_t bias;
} symdex_placement;

/* A part of a file in memory, as /proc/PID/maps and profiles record it. */
typedef struct symdex_mapping {
    uint64_t start;
    uint64_t limit;
    uint64_t file_offset;
    uint32_t permissions; /* as a segment's, or 0 if unknown; for code, SYMDEX_EXECUTE is enough */
    uint32_t reserved;
} symdex_mapping;

/* Places the whole binary by its load address: where its first segment is mapped (dladdr's
 * dli_fbase, Mach-O's __TEXT), or a relocatable file's `.text`. A fixed executable also takes 0. */
SYMDEX_API symdex_status symdex_place_base(const symdex *index, uint64_t base,
                                           symdex_placement *placement);

/* Places one mapping. SYMDEX_NOT_FOUND if it shows no segment of the binary. Segments can share a
 * page of the file, and if the permissions do not tell them apart that is SYMDEX_AMBIGUOUS. */
SYMDEX_API symdex_status symdex_place_mapping(const symdex *index, const symdex_mapping *mapping,
                                              symdex_placement *placement);

/* Places a Linux kernel by the address of `_stext` in /proc/kallsyms. SYMDEX_NOT_FOUND if the
 * binary has no such symbol. */
SYMDEX_API symdex_status symdex_place_kernel(const symdex *index, uint64_t stext,
                                             symdex_placement *placement);

/* The link-time address of a run-time one. SYMDEX_NOT_FOUND outside the placement. */
SYMDEX_API symdex_status symdex_link_address(const symdex *index, const symdex_placement *placement,
                                             uint64_t address, uint64_t *link_address);

/* The link-time address of a byte of the file (of the slice, in a universal file).
 * SYMDEX_NOT_FOUND if no segment loads it, SYMDEX_AMBIGUOUS if two do. */
SYMDEX_API symdex_status symdex_offset_address(const symdex *index, uint64_t file_offset,
                                               uint64_t *link_address);

#ifdef __cplusplus
}
#endif

#endif
