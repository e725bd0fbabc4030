#include "convert/symtab/plt.h"

#include "convert/section/relocation_reader.h"
#include "format/support/endian.h"
#include "format/support/memory.h"

#include <elf.h>
#include <stdlib.h>

/* Stubs may share a name, so without a limit a small file could ask for any amount of memory. */
enum { ADDED_NAMES_MAX = 64 << 20 };

struct plt_stub {
    uint64_t slot;
    uint64_t address, size, limit;
    uint32_t symbol; /* in .dynsym; 0 until a relocation names one */
};

typedef VECTOR(struct plt_stub) stub_vector;

static void add_stub(const struct object_section *section, size_t start, size_t size, uint64_t slot,
                     stub_vector *stubs)
{
    VECTOR_PUSH(stubs, (struct plt_stub){.slot = slot,
                                         .address = section->address + start,
                                         .size = size,
                                         .limit = section->address + section->size});
}

/* [endbr64] [mov $index, %r11d] [bnd] jmp *slot(%rip) */
static void scan_x86_64(const struct object_section *section, const uint8_t *code,
                        stub_vector *stubs)
{
    const uint32_t endbr64 = 0xfa1e0ff3;
    enum { JUMP_SIZE = 6, STUB_SIZE = 16 };
    for (size_t start = 0; start + STUB_SIZE <= section->size; start += STUB_SIZE) {
        const uint8_t *stub = code + start;
        size_t at = load_le32(stub) == endbr64 ? 4 : 0;
        if (stub[at] == 0x41 && stub[at + 1] == 0xbb)
            at += 6;
        if (stub[at] == 0xf2)
            at++;
        if (at + JUMP_SIZE > STUB_SIZE || stub[at] != 0xff || stub[at + 1] != 0x25)
            continue;
        uint64_t distance = (uint64_t)(int32_t)load_le32(stub + at + 2);
        add_stub(section, start, STUB_SIZE, section->address + start + at + JUMP_SIZE + distance,
                 stubs);
    }
}

/* [bti c] adrp x16, page; ldr x17, [x16, offset]; add x16, x16, offset; [autia1716] br x17 [nop] */
static void scan_aarch64(const struct object_section *section, const uint8_t *code,
                         stub_vector *stubs)
{
    const uint32_t bti_c = 0xd503245f;
    const uint32_t autia1716 = 0xd503219f;
    const uint32_t nop = 0xd503201f;
    for (size_t at = 0; at + 16 <= section->size; at += 4) {
        uint32_t adrp = load_le32(code + at);
        uint32_t ldr = load_le32(code + at + 4);
        if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
            continue;
        uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
        pages -= (pages & 0x100000) << 1; /* the sign */
        uint64_t page = ((section->address + at) & ~UINT64_C(0xfff)) + (pages << 12);

        size_t start = at && load_le32(code + at - 4) == bti_c ? at - 4 : at;
        size_t end = at + (load_le32(code + at + 12) == autia1716 ? 20 : 16);
        while (end + 4 <= section->size && load_le32(code + end) == nop)
            end += 4;
        add_stub(section, start, end - start, page + UINT64_C(8) * (ldr >> 10 & 0xfff), stubs);
    }
}

static bool find_stubs(const struct object_file *binary, struct error *error, stub_vector *stubs)
{
    static const char *const names[] = {".plt", ".plt.sec"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const struct object_section *section = object_file_find_section(binary, names[i]);
        if (!section || !section->executable)
            continue;
        uint8_t *code = memory_allocate(section->size);
        bool ok = object_file_read(binary, section->offset, section->size, error, code);
        if (ok)
            (binary->machine == EM_X86_64 ? scan_x86_64 : scan_aarch64)(section, code, stubs);
        memory_free(code);
        if (!ok)
            return false;
    }
    return true;
}

static int compare_slots(const void *left, const void *right)
{
    return COMPARE(((const struct plt_stub *)left)->slot, ((const struct plt_stub *)right)->slot);
}

static bool match_relocations(const struct object_file *binary, struct error *error,
                              stub_vector *stubs)
{
    const struct object_section *section = object_file_find_section(binary, ".rela.plt");
    if (!section || section->type != SHT_RELA)
        return true;
    struct relocation_reader reader;
    if (!relocation_reader_init(binary, section, error, &reader))
        return false;
    for (uint64_t i = 0; i < reader.count; i++) {
        struct relocation entry;
        if (!relocation_reader_get(&reader, i, error, &entry))
            return false;
        if (!entry.symbol)
            continue;
        struct plt_stub key = {.slot = entry.offset};
        struct plt_stub *stub =
            bsearch(&key, stubs->items, stubs->count, sizeof key, compare_slots);
        if (stub)
            stub->symbol = entry.symbol;
    }
    return true;
}

/* Returns the offset of a copy of the string at `name`, with the suffix. */
static uint32_t add_name(byte_vector *strings, size_t name)
{
    static const char suffix[] = "@plt";
    size_t length = strlen((const char *)strings->items + name);
    size_t copy = strings->count;
    uint8_t *destination = VECTOR_RESERVE(strings, length + sizeof suffix);
    memcpy(mempcpy(destination, strings->items + name, length), suffix, sizeof suffix);
    strings->count += length + sizeof suffix;
    return (uint32_t)copy;
}

static bool add_stub_symbols(const struct object_file *binary, const u32_vector *name_offsets,
                             stub_vector *stubs, struct error *error,
                             struct object_symbols *symbols)
{
    size_t before = symbols->strings.count;
    VECTOR_FOR_EACH (stub, stubs) {
        if (stub->symbol >= name_offsets->count || !name_offsets->items[stub->symbol])
            continue;
        uint32_t name = add_name(&symbols->strings, name_offsets->items[stub->symbol]);
        if (symbols->strings.count - before > ADDED_NAMES_MAX)
            return error_set(error, ERROR_LIMIT,
                             "%s: the names of its PLT stubs pass the limit of %d MiB",
                             binary->path, ADDED_NAMES_MAX >> 20);
        VECTOR_PUSH(&symbols->list, (struct object_symbol){.address = stub->address,
                                                           .size = stub->size,
                                                           .limit = stub->limit,
                                                           .name = name,
                                                           .code = true,
                                                           .local = true});
    }
    return true;
}

bool plt_add_stubs(const struct object_file *binary, const u32_vector *name_offsets,
                   struct error *error, struct object_symbols *symbols)
{
    if (binary->machine != EM_X86_64 && binary->machine != EM_AARCH64)
        return true;
    stub_vector stubs = {};
    bool ok = find_stubs(binary, error, &stubs);
    if (ok && stubs.count) {
        qsort(stubs.items, stubs.count, sizeof *stubs.items, compare_slots);
        ok = match_relocations(binary, error, &stubs) &&
             add_stub_symbols(binary, name_offsets, &stubs, error, symbols);
    }
    VECTOR_FREE(&stubs);
    return ok;
}
