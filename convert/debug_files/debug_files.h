/* Finds the other files that hold a binary's DWARF. Each is used only if its identity matches. */
#ifndef SYMDEX_CONVERT_DEBUG_FILES_DEBUG_FILES_H
#define SYMDEX_CONVERT_DEBUG_FILES_DEBUG_FILES_H

#include "convert/options.h"
#include "format/object/debug_file_paths.h"

enum debug_file_status {
    DEBUG_FILE_UNNEEDED, /* the binary has its own DWARF, or names no supplement */
    DEBUG_FILE_FOUND,    /* the caller closes it */
    DEBUG_FILE_ABSENT,   /* there is no DWARF, and nothing says that there should be */
    DEBUG_FILE_MISSING,  /* one is named, but not there */
    DEBUG_FILE_UNUSABLE, /* there is DWARF, but from another build, or in Mach-O object files */
};

/* Opens the separate debug file or dSYM. If there is none, `reason` lists the paths tried and gives
 * advice. A match with symbols but no DWARF gives DEBUG_FILE_FOUND and also sets `reason`.
 * Without DWARF, the debug file may be a GSYM file. */
enum debug_file_status debug_files_find_separate(const struct object_file *binary,
                                                 const struct convert_options *options,
                                                 struct error *reason, struct object_file *debug);

/* Opens the file that debug_files_find_separate opens, if that finds one. It is faster, because it
 * does not compare the content of a sole candidate, which a conversion may still refuse. */
bool debug_files_locate_separate(const struct object_file *binary,
                                 const struct convert_options *options, struct object_file *debug);

/* Opens the file that dwz shares between binaries. `dwarf` is the file that holds the units. `id`
 * gets the expected build ID, if the link gives one. */
enum debug_file_status debug_files_find_supplement(const struct object_file *dwarf,
                                                   const struct convert_options *options,
                                                   struct error *reason, struct identity *id,
                                                   struct object_file *supplement);

/* Split DWARF is matched unit by unit, which takes the DWARF reader. So these only visit each path
 * where a package, or a skeleton's `.dwo`, may be. They return whether a visit ended the search. */
bool debug_files_visit_packages(const struct object_file *binary, const struct object_file *dwarf,
                                const struct convert_options *options, path_visitor *visit,
                                void *context);
bool debug_files_visit_dwo(const struct object_file *binary, const struct object_file *dwarf,
                           const char *build_directory, const char *name, path_visitor *visit,
                           void *context);

#endif
