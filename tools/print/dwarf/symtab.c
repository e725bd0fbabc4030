#include "tools/print/dwarf/symtab.h"

struct exported_symbol {
    const char *name;
    const char *file; /* the name of the STT_FILE symbol that must precede it, or "" */
    uint64_t address, size;
    uint16_t section_index;
    uint8_t type, binding;
};

typedef VECTOR(struct exported_symbol) exported_symbol_vector;

/* Symbols and sections are both in address order, so `*cursor` only advances. */
static uint16_t find_symbol_section(const struct elf_writer *elf, const symdex_symbol *symbol,
                                    size_t *cursor)
{
    const Elf64_Shdr *sections = elf->sections.items;
    size_t last = elf->info->section_count;
    if (!last)
        return SHN_ABS;
    while (*cursor < last &&
           symbol->address >= sections[*cursor].sh_addr + sections[*cursor].sh_size)
        ++*cursor;
    /* A label such as `_etext` covers nothing, and lies at or past the end of its section. */
    bool is_end_label = !symbol->extent && symbol->address < sections[*cursor].sh_addr;
    return (uint16_t)(is_end_label && *cursor > 1 ? *cursor - 1 : *cursor);
}

/* Of symbols with one address and size, readers name the code after the last, and ELF puts local
 * symbols first. So where the index prefers a local symbol, its aliases must be local too. */
static void keep_alias_order(exported_symbol_vector *symbols)
{
    for (size_t i = symbols->count; i-- > 1;) {
        const struct exported_symbol *preferred = &symbols->items[i];
        struct exported_symbol *alias = &symbols->items[i - 1];
        if (preferred->binding == STB_LOCAL && alias->address == preferred->address &&
            alias->size == preferred->size)
            alias->binding = STB_LOCAL;
    }
}

static symdex_status read_symbols(const struct elf_writer *elf, const symdex *index,
                                  exported_symbol_vector *symbols)
{
    size_t section_cursor = 1;
    for (size_t i = 0; i < elf->info->symbol_count; i++) {
        symdex_symbol symbol;
        symdex_status status = symdex_get_symbol(index, i, &symbol);
        if (status != SYMDEX_OK)
            return status;
        VECTOR_PUSH(symbols,
                    (struct exported_symbol){
                        .name = symbol.name,
                        .file = symbol.line ? "" : symbol.file,
                        .address = symbol.address,
                        .size = symbol.size,
                        .section_index = find_symbol_section(elf, &symbol, &section_cursor),
                        .type = symbol.flags & SYMDEX_SYMBOL_CODE ? STT_FUNC : STT_OBJECT,
                        .binding = symbol.flags & SYMDEX_SYMBOL_LOCAL ? STB_LOCAL : STB_GLOBAL,
                    });
    }
    keep_alias_order(symbols);
    return SYMDEX_OK;
}

struct symtab_writer {
    struct elf_writer *elf;
    VECTOR(const char *) names; /* of `.strtab`, in order */
    uint64_t names_size;
};

static void write_symbol(struct symtab_writer *writer, const struct exported_symbol *symbol)
{
    struct export_target target = writer->elf->target;
    uint8_t record[sizeof(Elf64_Sym)] = {};
    STORE_FIELD(target, Sym, record, st_name, writer->names_size);
    STORE_FIELD(target, Sym, record, st_value, symbol->address);
    STORE_FIELD(target, Sym, record, st_size, symbol->size);
    STORE_FIELD(target, Sym, record, st_info,
                (uint8_t)ELF64_ST_INFO(symbol->binding, symbol->type));
    STORE_FIELD(target, Sym, record, st_shndx, symbol->section_index);
    elf_append_bytes(writer->elf, record, RECORD_SIZE(target, Sym));
    VECTOR_PUSH(&writer->names, symbol->name);
    writer->names_size += strlen(symbol->name) + 1;
}

static void write_local_symbols(struct symtab_writer *writer, const exported_symbol_vector *symbols)
{
    const char *file = "";
    VECTOR_FOR_EACH (symbol, symbols) {
        if (symbol->binding != STB_LOCAL)
            continue;
        if (strcmp(symbol->file, file) != 0) {
            file = symbol->file;
            write_symbol(writer, &(struct exported_symbol){
                                     .name = file, .section_index = SHN_ABS, .type = STT_FILE});
        }
        write_symbol(writer, symbol);
    }
}

symdex_status elf_write_symtab(struct elf_writer *elf, const symdex *index)
{
    exported_symbol_vector symbols = {};
    symdex_status status = read_symbols(elf, index, &symbols);

    struct symtab_writer writer = {.elf = elf};
    elf_begin_section(elf, ".symtab",
                      (Elf64_Shdr){.sh_type = SHT_SYMTAB,
                                   .sh_link = (uint32_t)elf->sections.count + 1,
                                   .sh_addralign = elf->target.address_size,
                                   .sh_entsize = RECORD_SIZE(elf->target, Sym)});
    write_symbol(&writer, &(struct exported_symbol){.name = ""});
    write_local_symbols(&writer, &symbols);
    VECTOR_LAST(&elf->sections).sh_info = (uint32_t)writer.names.count;
    VECTOR_FOR_EACH (symbol, &symbols)
        if (symbol->binding != STB_LOCAL)
            write_symbol(&writer, symbol);

    elf_begin_section(elf, ".strtab", (Elf64_Shdr){.sh_type = SHT_STRTAB});
    VECTOR_FOR_EACH (name, &writer.names)
        elf_append_bytes(elf, *name, strlen(*name) + 1);
    memory_free((void *)writer.names.items);
    VECTOR_FREE(&symbols);
    return status;
}
