#include "convert/extract/go/module.h"

#include "convert/extract/function_array.h"
#include "format/object/object_format.h"

#include <elf.h>
#include <inttypes.h>

enum : uint32_t { MAGIC_GO_1_18 = 0xfffffff0, MAGIC_GO_1_20 = 0xfffffff1 };
enum { HEADER_PREFIX_SIZE = 8, HEADER_SIZE_MAX = 72, FUNCTAB_ENTRY_SIZE = 8 };
enum { CANDIDATE_COUNT_MAX = 16, TEXT_SECTION_COUNT_MAX = 1024 }; /* docs/limits.md */
enum { SCAN_SIZE = 64 << 10 };

/* Indexes of the pointer-sized words of `moduledata`. */
enum {
    WORD_PC_HEADER = 0,
    WORD_FUNCNAMETAB = 1,
    WORD_FTAB_LENGTH = 17,
    WORD_TEXT = 22,
    WORD_GOFUNC_1_18 = 38,
    WORD_GOFUNC_1_20 = 40,
    WORD_COUNT = 52,
};

struct pclntab_search {
    const struct object_file *file;
    struct error *error;
    struct go_module *module;
    uint64_t image_base;   /* of Mach-O */
    uint64_t pointer_mask; /* of a pointer's bits that are not those of a chained fixup */
    uint64_t pointer_base; /* what a chained fixup's target is relative to */
    unsigned candidate_count;
    uint64_t words[WORD_COUNT]; /* of `moduledata` */
};

/* The bytes from `address` to the end of its segment. Empty if the file does not have them. */
static struct object_section map_address(const struct object_file *file, const char *name,
                                         uint64_t address)
{
    for (size_t i = 0; i < file->segment_count; i++) {
        const struct object_segment *segment = &file->segments[i];
        uint64_t start = address - segment->address;
        if (segment->file_offset > file->size)
            continue;
        uint64_t size = MIN(segment->file_size, file->size - segment->file_offset);
        if (start < size)
            return create_stored_section(name, segment->file_offset + start, size - start);
    }
    return create_stored_section(name, 0, 0);
}

/* ---- Pointers ---- */

/* lld leaves zeros where a position-independent file has a relative relocation. */
static void apply_addends(const struct pclntab_search *search, const struct object_section *section,
                          uint64_t address, size_t count, uint64_t *words)
{
    size_t word_size = search->module->pointer_size;
    const struct section_data data = {
        .file = search->file, .section = section, .error = search->error, .size = section->size};
    struct window window = {.read_size = SCAN_SIZE};
    for (uint64_t offset = 0; data.size - offset >= 3 * word_size; offset += 3 * word_size) {
        struct cursor at = section_data_peek(&data, &window, offset, 3 * word_size);
        uint64_t target = cursor_read_uint(&at, word_size) - address;
        cursor_skip(&at, word_size); /* r_info */
        if (target < count * word_size && !words[target / word_size])
            words[target / word_size] = cursor_read_uint(&at, word_size);
    }
    VECTOR_FREE(&window.bytes);
}

static bool read_words(const struct pclntab_search *search, uint64_t address, size_t count,
                       uint64_t *words)
{
    const struct object_file *file = search->file;
    size_t word_size = search->module->pointer_size;
    struct object_section extent = map_address(file, "", address);
    if (extent.size < count * word_size ||
        !object_file_read(file, extent.offset, count * word_size, search->error, words))
        return false;
    for (size_t i = count; i-- > 0;)
        words[i] = load_uint((const uint8_t *)words + (i * word_size), word_size, file->big_endian);
    const struct object_section *relocations = object_file_find_section(file, ".rela.dyn");
    if (relocations && relocations->type == SHT_RELA)
        apply_addends(search, relocations, address, count, words);
    return true;
}

static uint64_t decode_pointer(const struct pclntab_search *search, uint64_t word)
{
    return (word & search->pointer_mask) + search->pointer_base;
}

/* A Mach-O chained fixup has 36 bits of target, which are an address or an offset in the image. */
static bool detect_pointer_encoding(struct pclntab_search *search)
{
    const struct go_module *module = search->module;
    uint64_t word = search->words[WORD_PC_HEADER];
    bool is_macho = search->file->format == &macho_format;
    search->pointer_mask = is_macho ? (UINT64_C(1) << 36) - 1 : UINT64_MAX;
    search->pointer_base = module->header_address - (word & search->pointer_mask);
    return (!search->pointer_base || search->pointer_base == search->image_base) &&
           decode_pointer(search, search->words[WORD_FUNCNAMETAB]) ==
               module->header_address + module->table_offsets[GO_FUNCNAMETAB];
}

/* ---- Scanning ---- */

typedef bool match_visitor(struct pclntab_search *search, uint64_t address);

/* Visits each occurrence of `pattern` in the segments that have `permissions`, until `visit`
 * returns true. Overlapping segments cannot make it read more than the file's size. */
static bool scan_segments(struct pclntab_search *search, uint32_t permissions,
                          const uint8_t *pattern, size_t pattern_size, match_visitor *visit)
{
    const struct object_file *file = search->file;
    uint64_t remaining_size = file->size;
    bool is_found = false;
    for (size_t i = 0; i < file->segment_count && !is_found; i++) {
        const struct object_segment *segment = &file->segments[i];
        if ((segment->permissions & permissions) != permissions || !segment->file_size)
            continue;
        struct object_section extent = map_address(file, "", segment->address);
        const struct section_data data = {.file = file,
                                          .section = &extent,
                                          .error = search->error,
                                          .size = MIN(extent.size, remaining_size)};
        remaining_size -= data.size;
        struct window window = {.read_size = SCAN_SIZE};
        for (uint64_t offset = 0; !is_found && data.size - offset >= pattern_size;) {
            struct cursor at = section_data_peek(&data, &window, offset, pattern_size);
            size_t size = cursor_get_remaining(&at);
            const uint8_t *match = memmem(at.at, size, pattern, pattern_size);
            offset += match ? (size_t)(match - at.at) : size - pattern_size;
            is_found = match && visit(search, segment->address + offset);
            offset++;
        }
        VECTOR_FREE(&window.bytes);
    }
    return is_found;
}

static bool try_moduledata(struct pclntab_search *search, uint64_t ftab_length_address)
{
    uint64_t address =
        ftab_length_address - ((uint64_t)WORD_FTAB_LENGTH * search->module->pointer_size);
    return search->candidate_count++ < CANDIDATE_COUNT_MAX &&
           read_words(search, address, WORD_COUNT, search->words) &&
           detect_pointer_encoding(search);
}

/* Its pointers may need relocation, so this searches for the length and capacity of `ftab`. */
static bool find_moduledata(struct pclntab_search *search)
{
    size_t word_size = search->module->pointer_size;
    uint8_t pattern[2 * sizeof(uint64_t)];
    for (size_t i = 0; i < 2 * word_size; i++) {
        size_t byte_index =
            search->file->big_endian ? word_size - 1 - (i % word_size) : i % word_size;
        pattern[i] = (uint8_t)((search->module->function_count + 1) >> 8 * byte_index);
    }
    return scan_segments(search, PF_W, pattern, 2 * word_size, try_moduledata);
}

/* ---- The header ---- */

/* False unless a pclntab of a known layout starts at `address`. */
static bool read_header(struct pclntab_search *search, uint64_t address)
{
    const struct object_file *file = search->file;
    struct go_module *module = search->module;
    struct object_section extent = map_address(file, "", address);
    uint8_t bytes[HEADER_SIZE_MAX];
    if (extent.size < sizeof bytes ||
        !object_file_read(file, extent.offset, sizeof bytes, search->error, bytes))
        return false;
    struct cursor at = cursor_create(bytes, sizeof bytes, file->big_endian);
    uint64_t magic = cursor_read_uint(&at, 4);
    uint64_t padding = cursor_read_uint(&at, 2);
    module->header_address = address;
    module->has_start_lines = magic == MAGIC_GO_1_20;
    module->instruction_size = cursor_read_u8(&at);
    module->pointer_size = cursor_read_u8(&at);
    if ((magic != MAGIC_GO_1_18 && magic != MAGIC_GO_1_20) || padding ||
        !module->instruction_size || module->instruction_size > 4 ||
        module->pointer_size != (file->is_64 ? 8 : 4))
        return false;
    module->function_count = cursor_read_uint(&at, module->pointer_size);
    module->file_count = cursor_read_uint(&at, module->pointer_size);
    cursor_skip(&at, module->pointer_size); /* textStart, which Go 1.26 leaves zero */
    for (size_t i = 0; i < GO_TABLE_COUNT; i++)
        module->table_offsets[i] = cursor_read_uint(&at, module->pointer_size);
    return true;
}

static bool locate_tables(const struct pclntab_search *search)
{
    static const char *const names[] = {"runtime.funcnametab", "runtime.cutab", "runtime.filetab",
                                        "runtime.pctab", "runtime.functab"};
    struct go_module *module = search->module;
    struct object_section extent = map_address(search->file, "", module->header_address);
    uint64_t end = extent.size;
    for (size_t i = GO_TABLE_COUNT; i-- > 0; end = module->table_offsets[i]) {
        uint64_t start = module->table_offsets[i];
        if (start > end)
            return section_error_set(search->error, search->file, "runtime.pcheader",
                                     HEADER_PREFIX_SIZE + ((3 + i) * module->pointer_size),
                                     "%s starts at %#" PRIx64 ", past its end at %#" PRIx64,
                                     names[i], start, end);
        module->tables[i] = create_stored_section(names[i], extent.offset + start, end - start);
    }
    return module->function_count < module->tables[GO_FUNCTAB].size / FUNCTAB_ENTRY_SIZE ||
           section_error_set(search->error, search->file, "runtime.pcheader", HEADER_PREFIX_SIZE,
                             "%" PRIu64 " functions do not fit in runtime.functab",
                             module->function_count);
}

/* A program may embed another as data. Only its own pclntab has a `moduledata` that points to it.
 */
static bool try_header(struct pclntab_search *search, uint64_t address)
{
    if (!read_header(search, address))
        return false;
    search->candidate_count++;
    return search->candidate_count <= CANDIDATE_COUNT_MAX && find_moduledata(search);
}

static const struct object_section *find_pclntab_section(const struct object_file *file)
{
    static const char *const names[] = {".gopclntab", ".data.rel.ro.gopclntab", "__gopclntab"};
    const struct object_section *section = nullptr;
    for (size_t i = 0; i < ARRAY_SIZE(names) && !section; i++)
        section = object_file_find_section(file, names[i]);
    return section;
}

/* PE has no section for the pclntab, and an external linker merges that of a position-independent
 * ELF file into `.data.rel.ro`. */
static bool scan_for_header(struct pclntab_search *search)
{
    const struct object_file *file = search->file;
    if (file->format != &pe_format && !object_file_find_section(file, ".go.buildinfo") &&
        (file->format != &elf_format || file->section_count > 1))
        return false;
    for (uint32_t magic = MAGIC_GO_1_20; magic >= MAGIC_GO_1_18; magic--) {
        uint8_t pattern[6] = {};
        store_le32(pattern, file->big_endian ? __builtin_bswap32(magic) : magic);
        if (scan_segments(search, 0, pattern, sizeof pattern, try_header))
            return true;
    }
    return false;
}

static struct pclntab_search create_search(const struct object_file *file, struct error *error,
                                           struct go_module *module)
{
    struct pclntab_search search = {.file = file, .error = error, .module = module};
    for (size_t i = 0; file->format == &macho_format && i < file->segment_count; i++)
        if (file->segments[i].file_size && !file->segments[i].file_offset)
            search.image_base = file->segments[i].address;
    return search;
}

bool go_module_is_present(const struct object_file *file)
{
    struct go_module module = {};
    struct error ignored = {};
    struct pclntab_search search = create_search(file, &ignored, &module);
    const struct object_section *section = find_pclntab_section(file);
    return file->type != BINARY_RELOCATABLE && !file->debug_only &&
           (section ? read_header(&search, section->address) : scan_for_header(&search));
}

/* ---- The rest of `moduledata` ---- */

static bool read_text_sections(const struct pclntab_search *search, const uint64_t *slice)
{
    enum { WORDS_PER_SECTION = 3 }; /* vaddr, end, baseaddr */
    uint64_t words[WORDS_PER_SECTION * TEXT_SECTION_COUNT_MAX];
    if (!read_words(search, decode_pointer(search, slice[0]), WORDS_PER_SECTION * slice[1], words))
        return false;
    for (size_t i = 0; i < slice[1]; i++) {
        const uint64_t *entry = &words[WORDS_PER_SECTION * i];
        if (i ? entry[0] <= entry[-WORDS_PER_SECTION] : entry[0] != 0)
            return false;
        VECTOR_PUSH(&search->module->text_sections,
                    (struct go_text_section){entry[0], decode_pointer(search, entry[2])});
    }
    return search->module->text_sections.items->address ==
           decode_pointer(search, search->words[WORD_TEXT]);
}

/* Go adds words to `moduledata` without changing the magic number, so `gofunc` is located from the
 * slice `textsectmap`. It is directly before that, or from Go 1.26 on before `epclntab`, and then
 * it points into the pclntab. */
static bool read_moduledata(const struct pclntab_search *search)
{
    struct go_module *module = search->module;
    const uint64_t *words = search->words;
    size_t first_index = (module->has_start_lines ? WORD_GOFUNC_1_20 : WORD_GOFUNC_1_18) + 1;
    size_t index = first_index;
    while (index + 2 < WORD_COUNT && (words[index + 1] != words[index + 2] || !words[index + 1] ||
                                      words[index + 1] > TEXT_SECTION_COUNT_MAX))
        index++;
    if (index + 2 == WORD_COUNT || !read_text_sections(search, &words[index]))
        return false;
    bool has_epclntab = index > first_index;
    uint64_t gofunc = decode_pointer(search, words[index - 1 - has_epclntab]);
    module->funcdata = map_address(search->file, "go:func.*", gofunc);
    return !has_epclntab || (gofunc > module->header_address + module->table_offsets[GO_FUNCTAB] &&
                             gofunc <= decode_pointer(search, words[index - 1]));
}

bool go_module_read(const struct object_file *file, struct error *error, struct go_module *module)
{
    *module = (struct go_module){};
    struct pclntab_search search = create_search(file, error, module);
    const struct object_section *section = find_pclntab_section(file);
    if (!(section ? try_header(&search, section->address) : scan_for_header(&search)))
        return section_error_set(error, file, "runtime.pcheader", 0,
                                 "no moduledata with %" PRIu64 " functions points to it",
                                 module->function_count);
    return locate_tables(&search) &&
           (read_moduledata(&search) ||
            error_set(error, ERROR_UNSUPPORTED,
                      "%s: its Go moduledata is malformed, has a layout that symdex does not know, "
                      "or is over the limit of %d text sections",
                      file->path, TEXT_SECTION_COUNT_MAX));
}

void go_module_free(struct go_module *module)
{
    VECTOR_FREE(&module->text_sections);
}
