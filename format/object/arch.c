/* The names of architectures. All object formats share them, so that --arch has one spelling. */
#include "format/object/arch.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CPU_X86 = 7,
    CPU_ARM = 12,
    CPU_POWERPC = 18,
    CPU_64 = 0x1000000,
    CPU_64_32 = 0x2000000,
    SUBTYPE_MASK = 0xffffff, /* the top byte holds capabilities */
};

/* A machine or a Mach-O CPU type of 0 means that the format has no such architecture. Of the
 * rows that match an ELF file, the last applies. */
static const struct arch {
    char name[BINARY_ARCH_SIZE];
    uint32_t elf_machine;
    bool elf_64_only, elf_little_endian_only;
    uint32_t cpu_type, cpu_subtype;
    uint32_t pe_machine;
    bool has_isa_bit;
} arches[] = {
    {"i386", .elf_machine = EM_386, .cpu_type = CPU_X86, .cpu_subtype = 3, .pe_machine = 0x14c},
    {"x32", .elf_machine = EM_X86_64},
    {"x86_64", .elf_machine = EM_X86_64, .elf_64_only = true, .cpu_type = CPU_X86 | CPU_64,
     .cpu_subtype = 3, .pe_machine = 0x8664},
    {"x86_64h", .cpu_type = CPU_X86 | CPU_64, .cpu_subtype = 8},
    {"arm", .elf_machine = EM_ARM, .pe_machine = 0x1c4, .has_isa_bit = true},
    {"armv6", .cpu_type = CPU_ARM, .cpu_subtype = 6, .has_isa_bit = true},
    {"armv7", .cpu_type = CPU_ARM, .cpu_subtype = 9, .has_isa_bit = true},
    {"armv7s", .cpu_type = CPU_ARM, .cpu_subtype = 11, .has_isa_bit = true},
    {"armv7k", .cpu_type = CPU_ARM, .cpu_subtype = 12, .has_isa_bit = true},
    {"armv6m", .cpu_type = CPU_ARM, .cpu_subtype = 14, .has_isa_bit = true},
    {"armv7m", .cpu_type = CPU_ARM, .cpu_subtype = 15, .has_isa_bit = true},
    {"armv7em", .cpu_type = CPU_ARM, .cpu_subtype = 16, .has_isa_bit = true},
    {"arm64", .elf_machine = EM_AARCH64, .cpu_type = CPU_ARM | CPU_64, .pe_machine = 0xaa64},
    {"arm64v8", .cpu_type = CPU_ARM | CPU_64, .cpu_subtype = 1},
    {"arm64e", .cpu_type = CPU_ARM | CPU_64, .cpu_subtype = 2},
    {"arm64_32", .cpu_type = CPU_ARM | CPU_64_32, .cpu_subtype = 1},
    {"ppc", .elf_machine = EM_PPC, .cpu_type = CPU_POWERPC},
    {"ppc64", .elf_machine = EM_PPC64, .cpu_type = CPU_POWERPC | CPU_64},
    {"ppc64le", .elf_machine = EM_PPC64, .elf_little_endian_only = true},
    {"s390", .elf_machine = EM_S390},
    {"s390x", .elf_machine = EM_S390, .elf_64_only = true},
    {"riscv32", .elf_machine = EM_RISCV},
    {"riscv64", .elf_machine = EM_RISCV, .elf_64_only = true},
    {"mips", .elf_machine = EM_MIPS, .has_isa_bit = true},
    {"mips64", .elf_machine = EM_MIPS, .elf_64_only = true, .has_isa_bit = true},
    {"loongarch32", .elf_machine = EM_LOONGARCH},
    {"loongarch64", .elf_machine = EM_LOONGARCH, .elf_64_only = true},
    {"sparc64", .elf_machine = EM_SPARCV9},
    {"bpf", .elf_machine = EM_BPF},
    {"avr", .elf_machine = EM_AVR},
    {"xtensa", .elf_machine = EM_XTENSA},
};

enum { ARCH_COUNT = sizeof arches / sizeof *arches };

void arch_get_macho_name(uint32_t type, uint32_t subtype, char name[BINARY_ARCH_SIZE])
{
    subtype &= SUBTYPE_MASK;
    snprintf(name, BINARY_ARCH_SIZE, "cpu%x-%x", type, subtype & 0xff);
    for (const struct arch *arch = arches; type && arch < arches + ARCH_COUNT; arch++)
        if (arch->cpu_type == type && arch->cpu_subtype == subtype)
            memcpy(name, arch->name, strlen(arch->name) + 1);
}

void arch_get_elf_name(uint32_t machine, bool is_64, bool big_endian, char name[BINARY_ARCH_SIZE])
{
    snprintf(name, BINARY_ARCH_SIZE, "em%u", machine);
    for (const struct arch *arch = arches; machine && arch < arches + ARCH_COUNT; arch++)
        if (arch->elf_machine == machine && (is_64 || !arch->elf_64_only) &&
            !(big_endian && arch->elf_little_endian_only))
            memcpy(name, arch->name, BINARY_ARCH_SIZE);
}

void arch_get_pe_name(uint32_t machine, char name[BINARY_ARCH_SIZE])
{
    snprintf(name, BINARY_ARCH_SIZE, "pe%x", machine);
    for (const struct arch *arch = arches; machine && arch < arches + ARCH_COUNT; arch++)
        if (arch->pe_machine == machine)
            memcpy(name, arch->name, BINARY_ARCH_SIZE);
}

const char *arch_resolve_alias(const char *name)
{
    if (strcasecmp(name, "aarch64") == 0)
        return "arm64";
    if (strcasecmp(name, "amd64") == 0 || strcasecmp(name, "x86-64") == 0)
        return "x86_64";
    return name;
}

static const struct arch *find_arch(const char *name)
{
    for (const struct arch *arch = arches; arch < arches + ARCH_COUNT; arch++)
        if (strcasecmp(name, arch->name) == 0)
            return arch;
    return nullptr;
}

uint32_t arch_get_elf_machine(const char *name)
{
    const struct arch *arch = find_arch(name);
    if (arch)
        return arch->elf_machine;
    return strncmp(name, "em", 2) == 0 ? (uint16_t)strtoul(name + 2, nullptr, 10) : EM_NONE;
}

const char *arch_find_suffix(const char *module)
{
    const char *colon = strrchr(module, ':');
    return colon && find_arch(arch_resolve_alias(colon + 1)) ? colon + 1 : nullptr;
}

bool arch_has_isa_bit(const char *name)
{
    const struct arch *arch = find_arch(name);
    return arch && arch->has_isa_bit;
}
