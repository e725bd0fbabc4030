#include "tools/bench/generate/output.h"

#include "format/support/memory.h"
#include "format/support/vector.h"

#include <err.h>
#include <isa-l/igzip_lib.h>
#include <stdio.h>
#include <zstd.h>

enum { CHUNK = 1 << 20 };

struct elf_output {
    const char *path;
    FILE *file;
    VECTOR(Elf64_Shdr) sections;
    byte_vector names;
    Elf64_Chdr current; /* the open section's compression and inflated size */
    ZSTD_CCtx *zstd;
    struct isal_zstream deflate;
    uint8_t deflate_memory[ISAL_DEF_LVL1_DEFAULT];
    uint8_t packed[CHUNK];
};

static void write_bytes(struct elf_output *output, const void *bytes, size_t size)
{
    if (size && fwrite(bytes, size, 1, output->file) != 1)
        err(1, "%s", output->path);
}

static void write_bytes_at(struct elf_output *output, uint64_t offset, const void *bytes,
                           size_t size)
{
    if (fseeko(output->file, (off_t)offset, SEEK_SET) != 0)
        err(1, "%s", output->path);
    write_bytes(output, bytes, size);
    if (fseeko(output->file, 0, SEEK_END) != 0)
        err(1, "%s", output->path);
}

static uint64_t get_position(const struct elf_output *output)
{
    return (uint64_t)ftello(output->file);
}

static uint64_t align_output(struct elf_output *output)
{
    write_bytes(output, &(uint64_t){}, -get_position(output) % sizeof(uint64_t));
    return get_position(output);
}

static void put_zlib(struct elf_output *output, const uint8_t *bytes, size_t size, bool last)
{
    struct isal_zstream *stream = &output->deflate;
    stream->next_in = (uint8_t *)bytes;
    stream->avail_in = (uint32_t)size;
    stream->end_of_stream = last;
    do {
        stream->next_out = output->packed;
        stream->avail_out = CHUNK;
        if (isal_deflate(stream) != COMP_OK)
            errx(1, "%s: cannot deflate", output->path);
        write_bytes(output, output->packed, CHUNK - stream->avail_out);
    } while (last ? stream->internal_state.state != ZSTATE_END : stream->avail_in > 0);
}

static void put_zstd(struct elf_output *output, const uint8_t *bytes, size_t size, bool last)
{
    ZSTD_inBuffer in = {bytes, size, 0};
    size_t left;
    do {
        ZSTD_outBuffer out = {output->packed, CHUNK, 0};
        left = ZSTD_compressStream2(output->zstd, &out, &in, last ? ZSTD_e_end : ZSTD_e_continue);
        if (ZSTD_isError(left))
            errx(1, "%s: %s", output->path, ZSTD_getErrorName(left));
        write_bytes(output, output->packed, out.pos);
    } while (last ? left > 0 : in.pos < size);
}

static void put_chunk(struct elf_output *output, const uint8_t *bytes, size_t size, bool last)
{
    if (output->current.ch_type == ELFCOMPRESS_ZLIB)
        put_zlib(output, bytes, size, last);
    else if (output->current.ch_type == ELFCOMPRESS_ZSTD)
        put_zstd(output, bytes, size, last);
    else
        write_bytes(output, bytes, size);
}

struct elf_output *output_create(const char *path)
{
    struct elf_output *output = memory_allocate_zeroed(1, sizeof *output);
    output->path = path;
    output->file = fopen(path, "we");
    output->zstd = ZSTD_createCCtx();
    if (!output->file || !output->zstd)
        err(1, "%s", path);
    ZSTD_CCtx_setParameter(output->zstd, ZSTD_c_compressionLevel, 1);
    VECTOR_PUSH(&output->sections, (Elf64_Shdr){});
    VECTOR_PUSH(&output->names, 0);
    write_bytes(output, &(Elf64_Ehdr){}, sizeof(Elf64_Ehdr));
    write_bytes(output, &(Elf64_Phdr){}, sizeof(Elf64_Phdr));
    return output;
}

void section_begin(struct elf_output *output, const char *name, Elf64_Shdr header,
                   uint32_t compression)
{
    header.sh_name = (uint32_t)output->names.count;
    header.sh_offset = align_output(output);
    header.sh_flags |= compression ? SHF_COMPRESSED : 0;
    VECTOR_PUSH(&output->sections, header);
    size_t name_size = strlen(name) + 1;
    VECTOR_APPEND(&output->names, name, name_size);

    output->current = (Elf64_Chdr){.ch_type = compression, .ch_addralign = 1};
    if (compression)
        write_bytes(output, &output->current, sizeof output->current);
    isal_deflate_init(&output->deflate);
    output->deflate.gzip_flag = IGZIP_ZLIB;
    output->deflate.level = 1;
    output->deflate.level_buf = output->deflate_memory;
    output->deflate.level_buf_size = sizeof output->deflate_memory;
}

void section_write(struct elf_output *output, const void *bytes, size_t size)
{
    output->current.ch_size += size;
    for (size_t done = 0; done < size; done += CHUNK)
        put_chunk(output, (const uint8_t *)bytes + done, MIN(size - done, CHUNK), false);
}

void section_end(struct elf_output *output)
{
    Elf64_Shdr *header = &VECTOR_LAST(&output->sections);
    put_chunk(output, (const uint8_t *)"", 0, true);
    if (header->sh_type != SHT_NOBITS)
        header->sh_size = get_position(output) - header->sh_offset;
    if (output->current.ch_type)
        write_bytes_at(output, header->sh_offset, &output->current, sizeof output->current);
}

void output_finish(struct elf_output *output)
{
    section_begin(output, ".shstrtab", (Elf64_Shdr){.sh_type = SHT_STRTAB}, 0);
    section_write(output, output->names.items, output->names.count);
    section_end(output);

    Elf64_Phdr segment = {.p_type = PT_LOAD, .p_flags = PF_R | PF_X};
    VECTOR_FOR_EACH (section, &output->sections) {
        if (section->sh_flags & SHF_EXECINSTR) {
            segment.p_vaddr = segment.p_paddr = section->sh_addr;
            segment.p_memsz = section->sh_size;
        }
    }
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = EM_X86_64,
        .e_version = EV_CURRENT,
        .e_phoff = sizeof header,
        .e_shoff = align_output(output),
        .e_ehsize = sizeof header,
        .e_phentsize = sizeof segment,
        .e_phnum = 1,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = (uint16_t)output->sections.count,
        .e_shstrndx = (uint16_t)(output->sections.count - 1),
    };
    write_bytes(output, output->sections.items, output->sections.count * sizeof(Elf64_Shdr));
    write_bytes_at(output, 0, &header, sizeof header);
    write_bytes_at(output, header.e_phoff, &segment, sizeof segment);
    if (fclose(output->file) != 0)
        err(1, "%s", output->path);
    ZSTD_freeCCtx(output->zstd);
    VECTOR_FREE(&output->sections);
    VECTOR_FREE(&output->names);
    free(output);
}
