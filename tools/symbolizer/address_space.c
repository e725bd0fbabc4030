#include "tools/symbolizer/address_space.h"

#include "format/object/arch.h"
#include "format/support/memory.h"
#include "tools/symbolizer/process.h"
#include "tools/symbolizer/retry.h"

struct address_space {
    enum address_space_kind kind;
    struct module *module;
    const char *path;
    symdex_placement placement;
    struct process *process;
    struct address_space_options options; /* of `module` */
    struct retry_timer retry_timer;
};

static bool compute_placement(struct address_space *space,
                              const struct address_space_options *options, struct error *error)
{
    const symdex *index = space->module->index;
    symdex_status status = SYMDEX_OK;
    switch (options->kind) {
    case SPACE_BASE:
        status = symdex_place_base(index, options->address, &space->placement);
        if (status == SYMDEX_NOT_FOUND)
            return error_set(
                error, ERROR_INVALID_ARGUMENT,
                "%s has no loadable segment, so --base cannot apply; name the binary itself",
                space->path);
        break;
    case SPACE_KERNEL:
        status = module_complete(space->module);
        if (status == SYMDEX_OK)
            status = symdex_place_kernel(space->module->index, options->address, &space->placement);
        if (status == SYMDEX_NOT_FOUND)
            return error_set(error, ERROR_NOT_FOUND, "%s has no symbol _stext: it is no kernel",
                             space->path);
        break;
    case SPACE_MAPPING:
        status = symdex_place_mapping(index, &options->mapping, &space->placement);
        break;
    case SPACE_OFFSETS:
        if (!(symdex_get_info(index)->flags & SYMDEX_BINARY_FILE_OFFSETS))
            status = SYMDEX_NO_FILE_OFFSETS;
        break;
    default:
        break;
    }
    return status == SYMDEX_OK || placement_error_set(status, space->path, error);
}

struct address_space *address_space_create_for_module(struct module *module, const char *path,
                                                      const struct address_space_options *options,
                                                      struct error *error)
{
    struct address_space *space = memory_allocate(sizeof *space);
    *space = (struct address_space){
        .kind = options->kind, .module = module, .path = path, .options = *options};
    retry_schedule(&space->retry_timer, module);
    if (compute_placement(space, options, error))
        return space;
    address_space_destroy(space);
    return nullptr;
}

struct address_space *address_space_create_for_process(const struct address_space_options *options,
                                                       struct symbolizer *symbolizer,
                                                       struct error *error)
{
    unsigned pid = options->kind == SPACE_PROCESS ? options->pid : 0;
    struct process *process =
        process_open(pid, options->maps, &options->locator, symbolizer, error);
    if (!process)
        return nullptr;
    struct address_space *space = memory_allocate(sizeof *space);
    *space = (struct address_space){.kind = options->kind, .path = "", .process = process};
    return space;
}

void address_space_destroy(struct address_space *space)
{
    if (!space)
        return;
    if (space->module)
        module_close(space->module);
    process_close(space->process);
    free(space);
}

bool address_space_retry_module(struct address_space *space)
{
    if (!retry_timer_poll(&space->retry_timer))
        return false;
    struct symbolizer *symbolizer = module_get_symbolizer(space->module);
    const char *build_id = space->options.build_id;
    struct address_space updated = *space;
    updated.module = retry_open_module(symbolizer, space->module, build_id ? nullptr : space->path,
                                       build_id, &symbolizer->options);
    if (!updated.module || !compute_placement(&updated, &space->options, &(struct error){})) {
        module_close(updated.module);
        return false;
    }
    module_close(space->module);
    *space = updated;
    retry_schedule(&space->retry_timer, space->module);
    return true;
}

struct module_address address_space_get_binary(const struct address_space *space)
{
    return (struct module_address){.module = space->module,
                                   .index = space->module ? space->module->index : nullptr,
                                   .path = space->path,
                                   .file = space->path};
}

static bool find_byte(struct address_space *space, uint64_t address, struct module_address *site,
                      struct error *error)
{
    if (space->process)
        return process_find(space->process, address, site, error);
    *site = address_space_get_binary(space);
    symdex_status status =
        space->kind == SPACE_OFFSETS
            ? symdex_offset_address(site->index, address, &site->address)
            : symdex_link_address(site->index, &space->placement, address, &site->address);
    if (status != SYMDEX_OK)
        site->index = nullptr;
    return status == SYMDEX_OK || status == SYMDEX_NOT_FOUND ||
           placement_error_set(status, space->path, error);
}

bool address_space_find(struct address_space *space, uint64_t address, unsigned flags,
                        struct module_address *site, struct error *error)
{
    if (space->kind == SPACE_LINKED) {
        *site = address_space_get_binary(space);
        site->address = address;
        return true;
    }
    /* A call that never returns may be the last instruction of its mapping. Bit 0 may select
     * Thumb, and no call is shorter than 2 bytes, so an odd address steps back by 2. */
    uint64_t backward_offset = (flags & SYMDEX_RETURN_ADDRESS) && address > 1 ? 1 + address % 2 : 0;
    if (!find_byte(space, address - backward_offset, site, error))
        return false;
    /* With the Thumb or microMIPS bit set, the call's last byte is one further back. */
    if (backward_offset && !site->index && address % 2 == 1 && address > 1) {
        struct module_address previous;
        if (find_byte(space, address - 2, &previous, &(struct error){}) && previous.index &&
            arch_has_isa_bit(symdex_get_info(previous.index)->arch)) {
            *site = previous;
            backward_offset = 2;
        }
    }
    site->address += backward_offset;
    return true;
}
