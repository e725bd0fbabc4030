/* Writes an x86-64 ELF debug file, one section after another, compressing them as they come.
 * Any failure ends the process with a message. */
#ifndef SYMDEX_TOOLS_BENCH_GENERATE_OUTPUT_H
#define SYMDEX_TOOLS_BENCH_GENERATE_OUTPUT_H

#include <elf.h>
#include <stddef.h>

struct elf_output;

struct elf_output *output_create(const char *path);

/* `compression` is 0 or an ELFCOMPRESS_*. Sections are numbered from 1, in the order written. */
void section_begin(struct elf_output *output, const char *name, Elf64_Shdr header,
                   uint32_t compression);
void section_write(struct elf_output *output, const void *bytes, size_t size);
void section_end(struct elf_output *output);

/* Writes the headers, and frees the output. */
void output_finish(struct elf_output *output);

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2 /* glibc has it from 2.37 */
#endif

#endif
