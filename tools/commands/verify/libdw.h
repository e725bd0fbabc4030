/*
 * elfutils' libdw, loaded when it is needed: `dw.dwarf_tag(die)` calls `dwarf_tag`.
 *
 */
#ifndef SYMDEX_TOOLS_COMMANDS_VERIFY_LIBDW_H
#define SYMDEX_TOOLS_COMMANDS_VERIFY_LIBDW_H

#include "convert/convert.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

// clang-format off
#define LIBDW_FUNCTIONS(X) \
    X(dwarf_attr) X(dwarf_attr_integrate) X(dwarf_begin) X(dwarf_child) X(dwarf_cu_die) \
    X(dwarf_dieoffset) X(dwarf_end) X(dwarf_errmsg) X(dwarf_filesrc) X(dwarf_formaddr) \
    X(dwarf_formref_die) X(dwarf_formstring) X(dwarf_formudata) X(dwarf_get_units) \
    X(dwarf_getlocation) X(dwarf_getlocation_attr) X(dwarf_getsrcfiles) X(dwarf_getsrclines) \
    X(dwarf_hasattr) X(dwarf_lineaddr) X(dwarf_linecol) X(dwarf_linediscriminator) \
    X(dwarf_lineendsequence) X(dwarf_lineno) X(dwarf_linesrc) X(dwarf_onesrcline) X(dwarf_ranges) \
    X(dwarf_setalt) X(dwarf_siblingof) X(dwarf_tag) X(dwfl_begin) X(dwfl_end) X(dwfl_errmsg) \
    X(dwfl_module_getdwarf) X(dwfl_module_getsym_info) X(dwfl_module_getsymtab) \
    X(dwfl_module_info) X(dwfl_report_end) X(dwfl_report_module) X(dwfl_version)
// clang-format on

#define LIBDW_POINTER(name) typeof(name) *(name);
extern struct libdw {
    LIBDW_FUNCTIONS(LIBDW_POINTER)
} dw;

/* A binary as libdw sees it. */
struct reference_binary {
    const struct object_file *binary;
    const struct object_file *units; /* the file that holds the DWARF: `binary` or `debug` */
    struct object_file debug, supplement;
    bool has_supplement;
    Dwfl *session;
    Dwfl_Module *module; /* nullptr unless the binary is ELF */
    int wrapper_fd;      /* otherwise the ELF file that `dwarf` reads */
    Dwarf *dwarf, *supplement_dwarf;
    const char *version; /* libdw's */
};

/* Loads libdw, finds the binary's debug files as the converter does, and opens them all. Fails if
 * this libdw cannot read them. Close the reference either way. */
bool reference_open(const struct object_file *binary, const struct convert_options *options,
                    struct error *error, struct reference_binary *reference);
void reference_close(struct reference_binary *reference);

#endif
