#include "format/support/hints.h"
#include "format/support/vector.h"
#include "tools/bench/generate/debug.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <xxhash.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values are written in the host's order");

static const char usage[] =
    "Usage: generate OUTPUT [none|zlib|zstd] [NAME=NUMBER]... >ANSWERS\n"
    "\n"
    "Writes an ELF debug file of any size, with zlib sections by default, and prints what\n"
    "`llvm-symbolizer --addresses --verbose` must say of some of its addresses.\n"
    "\n"
    "  units=10       compile units\n"
    "  functions=10   functions in each unit\n"
    "  rows=14        line rows in each function: at least depth + 2\n"
    "  depth=3        nested inlined calls in each function\n"
    "  types=0        bytes of type DIEs in each unit\n"
    "  strings=0      bytes of .debug_str that nothing refers to\n"
    "  cross=0        1: inlined calls refer to functions of all units\n"
    "  zeros=0        1: all rows but each function's first and last have line 0\n"
    "  dwarf64=0      1: 64-bit offsets\n";

enum { TEXT_SECTION = 1, NAMES_SECTION };

static bool parse_number(const char *word, const char *prefix, uint64_t *value)
{
    size_t length = strlen(prefix);
    if (strncmp(word, prefix, length) != 0 || !isdigit((unsigned char)word[length]))
        return false;
    char *end;
    errno = 0;
    *value = strtoull(word + length, &end, 10);
    return !*end && !errno;
}

static bool parse_shape(const char *word, struct shape *shape)
{
    return parse_number(word, "units=", &shape->units) ||
           parse_number(word, "functions=", &shape->functions) ||
           parse_number(word, "rows=", &shape->rows) ||
           parse_number(word, "depth=", &shape->depth) ||
           parse_number(word, "types=", &shape->types) ||
           parse_number(word, "strings=", &shape->strings) ||
           parse_number(word, "cross=", &shape->cross) ||
           parse_number(word, "zeros=", &shape->zeros) ||
           parse_number(word, "dwarf64=", &shape->dwarf64);
}

static bool parse_compression(const char *word, uint32_t *compression)
{
    static const char *const names[] = {"none", [ELFCOMPRESS_ZLIB] = "zlib",
                                        [ELFCOMPRESS_ZSTD] = "zstd"};
    for (uint32_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (strcmp(word, names[i]) == 0) {
            *compression = i;
            return true;
        }
    }
    return false;
}

static void write_text(struct elf_output *output, const struct shape *shape)
{
    Elf64_Shdr header = {.sh_type = SHT_NOBITS,
                         .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                         .sh_addr = TEXT_START,
                         .sh_size =
                             get_row_address(shape, get_function_count(shape), 0) - TEXT_START};
    section_begin(output, ".text", header, 0);
    section_end(output);
}

static void write_symbols(struct elf_output *output, const struct shape *shape)
{
    section_begin(output, ".strtab", (Elf64_Shdr){.sh_type = SHT_STRTAB}, 0);
    section_write(output, "", 1);
    write_function_names(output, shape);
    section_end(output);

    Elf64_Sym symbol = {};
    Elf64_Shdr header = {
        .sh_type = SHT_SYMTAB, .sh_link = NAMES_SECTION, .sh_info = 1, .sh_entsize = sizeof symbol};
    section_begin(output, ".symtab", header, 0);
    section_write(output, &symbol, sizeof symbol);
    for (uint64_t function = 0; function < get_function_count(shape); function++) {
        symbol = (Elf64_Sym){.st_name = (uint32_t)(1 + function * NAME_SIZE),
                             .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                             .st_shndx = TEXT_SECTION,
                             .st_value = get_row_address(shape, function, 0),
                             .st_size = shape->rows * ROW_SIZE};
        section_write(output, &symbol, sizeof symbol);
    }
    section_end(output);
}

static void write_build_id(struct elf_output *output, const struct shape *shape)
{
    XXH128_hash_t id = XXH3_128bits(shape, sizeof *shape);
    Elf64_Nhdr note = {sizeof ELF_NOTE_GNU, sizeof id, NT_GNU_BUILD_ID};
    Elf64_Shdr header = {.sh_type = SHT_NOTE, .sh_addralign = 4};
    section_begin(output, ".note.gnu.build-id", header, 0);
    section_write(output, &note, sizeof note);
    section_write(output, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU);
    section_write(output, &id, sizeof id);
    section_end(output);
}

int main(int argc, char **argv)
{
    if (argc < 2 || argv[1][0] == '-') {
        fputs(usage, stderr);
        return 2;
    }
    struct shape shape = {.units = 10, .functions = 10, .rows = 14, .depth = 3};
    uint32_t compression = ELFCOMPRESS_ZLIB;
    for (int i = 2; i < argc; i++) {
        if (!parse_shape(argv[i], &shape) && !parse_compression(argv[i], &compression))
            errx(2, "cannot understand %s; see --help", argv[i]);
    }
    /* The bound keeps .strtab, whose offsets have 32 bits, under 4 GiB. */
    if (!shape.units || !shape.functions || shape.functions > UINT32_MAX / NAME_SIZE / shape.units)
        errx(2, "units times functions must be from 1 to %u", UINT32_MAX / NAME_SIZE);
    if (shape.rows < 2 || shape.rows - 2 < shape.depth)
        errx(2, "rows must be at least depth + 2");

    struct elf_output *output = output_create(argv[1]);
    write_text(output, &shape);
    write_symbols(output, &shape);
    write_build_id(output, &shape);
    write_debug_sections(output, &shape, compression);
    output_finish(output);
    print_results(&shape, stdout);
    if (fflush(stdout) != 0)
        err(1, "standard output");
    return 0;
}
