/*
 * Usage: inflate FILE
 *
 * The lower bound of a conversion's time: inflates, on one core, each zlib section that a converter
 * has to read, and does nothing with the bytes.
 */
#include "format/object/object_file.h"

#include <elf.h>
#include <err.h>
#include <isa-l/igzip_lib.h>

static void inflate_section(const struct object_file *binary, const struct object_section *section)
{
    static uint8_t in[1 << 16], out[1 << 18];
    static struct inflate_state state;
    struct error error = {};
    isal_inflate_init(&state);
    state.crc_flag = ISAL_ZLIB;
    uint64_t offset = binary->is_64 ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr);
    while (state.block_state != ISAL_BLOCK_FINISH) {
        if (state.avail_in == 0) {
            uint64_t remaining_size = section->size - offset;
            state.next_in = in;
            state.avail_in = (uint32_t)(remaining_size < sizeof in ? remaining_size : sizeof in);
            if (!object_file_read(binary, section->offset + offset, state.avail_in, &error, in))
                errx(1, "%s", error.message);
            offset += state.avail_in;
        }
        bool is_input_exhausted = state.avail_in == 0;
        state.next_out = out;
        state.avail_out = sizeof out;
        if (isal_inflate(&state) < 0 || (is_input_exhausted && state.avail_out == sizeof out))
            errx(1, "%s: %s is not a zlib stream", binary->path, section->name);
    }
}

int main(int argc, char **argv)
{
    static const char *const names[] = {"info",     "abbrev", "line", "line_str",   "str",
                                        "rnglists", "ranges", "addr", "str_offsets"};
    if (argc != 2)
        errx(2, "usage: inflate FILE");
    struct error error = {};
    struct object_file binary;
    if (!object_file_open(argv[1], nullptr, &error, &binary))
        errx(1, "%s", error.message);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const struct object_section *section = object_file_find_dwarf(&binary, names[i]);
        if (section && section->compressed)
            inflate_section(&binary, section);
    }
    object_file_close(&binary);
    return 0;
}
