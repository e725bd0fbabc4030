#include "tools/commands/filter/call_graph.h"

#include "format/support/memory.h"
#include "tools/symbolizer/call_site.h"

#include <endian.h>
#include <string.h>

enum { FUNCTION_COUNT_MAX = 16, FUNCTION_SIZE_MAX = 16384, ARM64_INSTRUCTION_SIZE = 4 };

enum branch_kind {
    BRANCH_NONE,
    BRANCH_JUMP,
    BRANCH_SHORT_CONDITIONAL, /* x86's Jcc rel8, whose opcodes are common as operand bytes */
    BRANCH_CALL,
    BRANCH_INDIRECT_JUMP,
    BRANCH_INDIRECT_CALL,
};

struct branch {
    enum branch_kind kind;
    uint64_t target; /* of a direct branch */
};

struct call_graph_search {
    const struct object_file *binary;
    struct module *module;
    uint64_t destination;
    enum call_depth depth;
    symdex_symbol functions[FUNCTION_COUNT_MAX]; /* found so far, in the order of their scans */
    size_t function_count;
};

static uint32_t load_word(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return le32toh(word);
}

/* The field of `width` bits at bit `shift` of `word`, sign-extended. */
static uint64_t extract_signed(uint32_t word, unsigned shift, unsigned width)
{
    return (uint64_t)((int32_t)(word << (32 - shift - width)) >> (32 - width));
}

/* `code` is at `address`, and has `size` bytes up to the end of its function. */
static struct branch decode_x86_branch(const uint8_t *code, size_t size, uint64_t address)
{
    if (size >= 5 && (code[0] == 0xe8 || code[0] == 0xe9))
        return (struct branch){code[0] == 0xe8 ? BRANCH_CALL : BRANCH_JUMP,
                               address + 5 + extract_signed(load_word(code + 1), 0, 32)};
    if (size >= 6 && code[0] == 0x0f && (code[1] & 0xf0) == 0x80)
        return (struct branch){BRANCH_JUMP,
                               address + 6 + extract_signed(load_word(code + 2), 0, 32)};
    if (size >= 2 && (code[0] == 0xeb || (code[0] & 0xf0) == 0x70))
        return (struct branch){code[0] == 0xeb ? BRANCH_JUMP : BRANCH_SHORT_CONDITIONAL,
                               address + 2 + extract_signed(code[1], 0, 8)};
    unsigned opcode_extension = size >= 2 && code[0] == 0xff ? (code[1] >> 3) & 7U : 0;
    if (opcode_extension == 2)
        return (struct branch){.kind = BRANCH_INDIRECT_CALL};
    return (struct branch){.kind = opcode_extension == 4 ? BRANCH_INDIRECT_JUMP : BRANCH_NONE};
}

static struct branch decode_arm64_branch(uint32_t word, uint64_t address)
{
    if ((word & 0x7c000000) == 0x14000000) /* B, BL */
        return (struct branch){word >> 31 ? BRANCH_CALL : BRANCH_JUMP,
                               address + extract_signed(word, 0, 26) * ARM64_INSTRUCTION_SIZE};
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* B.cond, CBZ */
        return (struct branch){BRANCH_JUMP,
                               address + extract_signed(word, 5, 19) * ARM64_INSTRUCTION_SIZE};
    if ((word & 0x7e000000) == 0x36000000) /* TBZ */
        return (struct branch){BRANCH_JUMP,
                               address + extract_signed(word, 5, 14) * ARM64_INSTRUCTION_SIZE};
    if ((word & 0xfeff0000) == 0xd63f0000) /* BLR */
        return (struct branch){.kind = BRANCH_INDIRECT_CALL};
    bool is_br = (word & 0xfeff0000) == 0xd61f0000;
    bool is_ret_to_other_register = (word & 0xfffffc1f) == 0xd65f0000 && word != 0xd65f03c0;
    return (struct branch){.kind = is_br || is_ret_to_other_register ? BRANCH_INDIRECT_JUMP
                                                                     : BRANCH_NONE};
}

/* Whether the last instruction may continue into the next function, as in assembly code. A final
 * call is one that never returns. */
static bool may_fall_through(const uint8_t *code, size_t size, bool is_arm64)
{
    const uint8_t *end = code + size;
    if (is_arm64) {
        uint32_t word =
            size >= ARM64_INSTRUCTION_SIZE ? load_word(end - ARM64_INSTRUCTION_SIZE) : 0;
        return (word & 0x7c000000) != 0x14000000 && (word & 0xfe000000) != 0xd6000000;
    }
    return !(end[-1] == 0xc3 || (size >= 2 && end[-2] == 0xeb) ||
             (size >= 2 && end[-2] == 0x0f && end[-1] == 0x0b) ||
             (size >= 5 && (end[-5] == 0xe8 || end[-5] == 0xe9)));
}

/* False if no symbol with a size contains `address`. */
static bool find_function(const struct call_graph_search *search, uint64_t address,
                          symdex_symbol *function)
{
    return module_find_function_symbol(search->module, address, function) == SYMDEX_OK &&
           address - function->address < function->size;
}

/* Queues `function` for a scan. Returns whether it may lead to the destination without one. */
static bool enqueue_function(struct call_graph_search *search, const symdex_symbol *function)
{
    for (size_t i = 0; i < search->function_count; i++) {
        if (search->functions[i].address == function->address)
            return false;
    }
    if (function->address == search->destination || function->size > FUNCTION_SIZE_MAX ||
        search->function_count == FUNCTION_COUNT_MAX)
        return true;
    search->functions[search->function_count++] = *function;
    return false;
}

/* Returns whether `branch`, which is in `function`, may lead to the destination. */
static bool follow_branch(struct call_graph_search *search, const symdex_symbol *function,
                          struct branch branch)
{
    bool follows_calls = search->depth == CALL_DEPTH_ANY;
    if (branch.kind == BRANCH_NONE || branch.kind == BRANCH_INDIRECT_JUMP)
        return branch.kind == BRANCH_INDIRECT_JUMP;
    if (branch.kind == BRANCH_INDIRECT_CALL)
        return follows_calls;
    /* A retpoline calls into itself, and then returns to another function. */
    if (branch.target - function->address < function->size)
        return branch.kind == BRANCH_CALL && branch.target != function->address;
    if (branch.kind == BRANCH_CALL && !follows_calls)
        return branch.target == search->destination;
    uint8_t first_byte;
    if (!call_site_read_code(search->binary, branch.target + 1, 1, &first_byte))
        return false;
    symdex_symbol target;
    bool has_symbol = find_function(search, branch.target, &target);
    /* A compiler's conditional tail call goes to the start of a function. */
    if (branch.kind == BRANCH_SHORT_CONDITIONAL && !follows_calls &&
        (!has_symbol || target.address != branch.target))
        return false;
    return !has_symbol || enqueue_function(search, &target);
}

/* Returns whether a branch of `function` may lead to the destination. */
static bool scan_function(struct call_graph_search *search, const symdex_symbol *function)
{
    bool is_arm64 = strncmp(search->binary->arch, "arm64", strlen("arm64")) == 0;
    size_t size = (size_t)function->size, step = is_arm64 ? ARM64_INSTRUCTION_SIZE : 1;
    uint8_t *code = memory_allocate_zeroed(size, 1);
    bool may_reach = !call_site_read_code(search->binary, function->address + size, size, code) ||
                     may_fall_through(code, size, is_arm64);
    for (size_t offset = 0; !may_reach && offset + step <= size; offset += step) {
        uint64_t address = function->address + offset;
        may_reach =
            follow_branch(search, function,
                          is_arm64 ? decode_arm64_branch(load_word(code + offset), address)
                                   : decode_x86_branch(code + offset, size - offset, address));
    }
    free(code);
    return may_reach;
}

bool call_graph_may_reach(const struct object_file *binary, struct module *module, uint64_t entry,
                          uint64_t destination, enum call_depth depth)
{
    struct call_graph_search search = {
        .binary = binary, .module = module, .destination = destination, .depth = depth};
    symdex_symbol function;
    if (!find_function(&search, entry, &function) || enqueue_function(&search, &function))
        return true;
    for (size_t i = 0; i < search.function_count; i++) {
        if (scan_function(&search, &search.functions[i]))
            return true;
    }
    return false;
}
