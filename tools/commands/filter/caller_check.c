/*
 * In a true trace, a call's target need not be the next inner frame's function. A tail call, a PLT
 * entry or a thunk has no frame, and a frame-pointer unwinder omits the caller of a function that
 * has no frame pointer.
 */
#include "tools/commands/filter/caller_check.h"

#include "tools/commands/filter/call_graph.h"

static bool follows_call(const struct object_file *binary, uint64_t address)
{
    uint64_t target;
    enum call_kind kind = call_site_decode(binary, address, &target);
    return kind == CALL_DIRECT || kind == CALL_INDIRECT;
}

/* Whether the function at `target` could have been at the address of `function` in another build:
 * it has the same size, and a call that ends at the same offset as `return_address`. */
static bool is_interchangeable(const struct object_file *binary, struct module *module,
                               const symdex_symbol *function, uint64_t return_address,
                               uint64_t target)
{
    symdex_symbol callee;
    return follows_call(binary, target + (return_address - function->address)) &&
           module_find_function_symbol(module, target, &callee) == SYMDEX_OK &&
           callee.address == target && callee.size == function->size;
}

bool caller_contradicts_frame(struct module *module, const struct checked_frame *inner,
                              const struct checked_frame *outer)
{
    bool is_pc = inner->evidence == EVIDENCE_EXACT_PC;
    uint64_t target = outer->call_target;
    symdex_symbol function;
    if ((!is_pc && inner->evidence != EVIDENCE_MATCH) || target == inner->function_start ||
        module_find_function_symbol(module, inner->address - !is_pc, &function) != SYMDEX_OK ||
        function.size == 0)
        return false;
    /* An unwinder that guesses from the link register can print a call that has returned. */
    if (outer->address - 1 - function.address < function.size)
        return false;
    const struct object_file *binary = &outer->binary->binary;
    if (is_pc && !call_graph_may_reach(binary, module, target, function.address, CALL_DEPTH_ANY))
        return true;
    /* Return addresses on consecutive lines may be of two traces, so they need more evidence. A
     * sanitizer's PC is the last byte of a call. */
    uint64_t return_address = inner->address + is_pc;
    return follows_call(binary, return_address) &&
           is_interchangeable(binary, module, &function, return_address, target) &&
           !call_graph_may_reach(binary, module, target, function.address, CALL_DEPTH_ONE);
}

enum annotation_selection caller_select_annotation(struct module *module,
                                                   const struct checked_frame *inner,
                                                   const struct checked_frame *outer)
{
    const struct object_file *binary = &outer->binary->binary;
    uint64_t target = outer->call_target;
    symdex_symbol previous;
    if (module_find_function_symbol(module, inner->address - 1, &previous) != SYMDEX_OK)
        return inner->selection;
    if (target == previous.address)
        return SELECT_PRIMARY;
    return target == inner->address &&
                   !call_graph_may_reach(binary, module, target, previous.address, CALL_DEPTH_ONE)
               ? SELECT_ALTERNATIVE
               : inner->selection;
}
