#include "convert/symtab/function_descriptors.h"

#include "convert/section/stream.h"
#include "format/support/endian.h"

#include <elf.h>

bool function_descriptors_load(const struct object_file *binary, struct error *error,
                               struct function_descriptors *descriptors)
{
    *descriptors = (struct function_descriptors){.big_endian = binary->big_endian};
    const struct object_section *opd =
        binary->machine == EM_PPC64 ? object_file_find_section(binary, ".opd") : nullptr;
    if (!opd)
        return true;
    if (!section_load(binary, opd, error, &descriptors->bytes))
        return false;
    if (descriptors->bytes.count >= sizeof(uint64_t))
        descriptors->section = opd;
    return true;
}

bool function_descriptors_resolve(const struct function_descriptors *descriptors, uint64_t address,
                                  uint64_t *code)
{
    const struct object_section *opd = descriptors->section;
    if (!opd || address - opd->address > descriptors->bytes.count - sizeof *code)
        return false;
    *code = load_uint(descriptors->bytes.items + (address - opd->address), sizeof *code,
                      descriptors->big_endian);
    return true;
}
