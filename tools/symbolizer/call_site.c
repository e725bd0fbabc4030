#include "tools/symbolizer/call_site.h"

#include <elf.h>
#include <string.h>
#include <sys/param.h>

enum { X86_CALL_SIZE_MAX = 7, X86_DIRECT_CALL_SIZE = 5, ARM64_INSTRUCTION_SIZE = 4 };

static const struct object_segment *find_code_segment(const struct object_file *binary,
                                                      uint64_t address)
{
    for (size_t i = 0; i < binary->segment_count; i++) {
        const struct object_segment *segment = &binary->segments[i];
        if ((segment->permissions & PF_X) && address - segment->address < segment->file_size)
            return segment;
    }
    return nullptr;
}

bool call_site_read_code(const struct object_file *binary, uint64_t end, size_t size, uint8_t *code)
{
    const struct object_segment *segment = find_code_segment(binary, end - 1);
    if (!segment || binary->debug_only)
        return false;
    uint64_t end_offset = end - segment->address;
    size_t count = (size_t)MIN(size, end_offset);
    return object_file_read(binary, segment->file_offset + end_offset - count, count,
                            &(struct error){}, code + size - count);
}

static uint32_t load_little_endian(const uint8_t *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* Whether `size` bytes are exactly one FF /2 instruction: opcode, ModR/M, SIB, displacement. */
static bool is_x86_indirect_call(const uint8_t *code, size_t size)
{
    unsigned mod = code[1] >> 6, reg = (code[1] >> 3) & 7, rm = code[1] & 7;
    bool has_sib = mod != 3 && rm == 4;
    if (code[0] != 0xff || reg != 2 || (has_sib && size < 3))
        return false;
    unsigned base = has_sib ? code[2] & 7U : rm;
    size_t displacement_size = mod == 2 || (mod == 0 && base == 5) ? 4 : mod == 1;
    return size == 2U + has_sib + displacement_size;
}

static enum call_kind decode_x86(const struct object_file *binary, const uint8_t *end,
                                 uint64_t address, uint64_t *target)
{
    *target = address + (uint64_t)(int32_t)load_little_endian(end - 4);
    if (end[-X86_DIRECT_CALL_SIZE] == 0xe8 && find_code_segment(binary, *target))
        return CALL_DIRECT;
    for (size_t size = 2; size <= X86_CALL_SIZE_MAX; size++) {
        if (is_x86_indirect_call(end - size, size))
            return CALL_INDIRECT;
    }
    return CALL_NONE;
}

static enum call_kind decode_arm64(const uint8_t *end, uint64_t address, uint64_t *target)
{
    uint32_t instruction = load_little_endian(end - ARM64_INSTRUCTION_SIZE);
    if (address % ARM64_INSTRUCTION_SIZE != 0)
        return CALL_NONE;
    *target = address - ARM64_INSTRUCTION_SIZE + (uint64_t)((int32_t)(instruction << 6) >> 4);
    if ((instruction & 0xfc000000) == 0x94000000) /* BL */
        return CALL_DIRECT;
    bool is_blr = (instruction & 0xfffffc1f) == 0xd63f0000;
    bool is_authenticated_blr = (instruction & 0xfefff800) == 0xd63f0800;
    return is_blr || is_authenticated_blr ? CALL_INDIRECT : CALL_NONE;
}

enum call_kind call_site_decode(const struct object_file *binary, uint64_t return_address,
                                uint64_t *target)
{
    bool is_arm64 = strncmp(binary->arch, "arm64", strlen("arm64")) == 0;
    bool is_x86 = strncmp(binary->arch, "x86_64", strlen("x86_64")) == 0 ||
                  strcmp(binary->arch, "i386") == 0 || strcmp(binary->arch, "x32") == 0;
    if (!(is_arm64 || is_x86) || binary->debug_only || binary->segment_count == 0)
        return CALL_UNKNOWN;
    uint8_t code[X86_CALL_SIZE_MAX] = {};
    if (!call_site_read_code(binary, return_address, sizeof code, code))
        return CALL_OUTSIDE_CODE;
    return is_arm64 ? decode_arm64(code + sizeof code, return_address, target)
                    : decode_x86(binary, code + sizeof code, return_address, target);
}

bool call_site_is_sigreturn(const struct object_file *binary, uint64_t address)
{
    /* mov $15, %rax; syscall */
    static const uint8_t rt_sigreturn[] = {0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05};
    uint8_t code[sizeof rt_sigreturn] = {};
    return strcmp(binary->arch, "x86_64") == 0 &&
           call_site_read_code(binary, address + sizeof code, sizeof code, code) &&
           memcmp(code, rt_sigreturn, sizeof code) == 0;
}
