/* The separate debug file, or the dSYM, of a binary that has no DWARF itself. */
#include "convert/debug_files/debug_files.h"

#include "convert/debug_files/content_check.h"
#include "convert/debug_files/search.h"
#include "convert/symtab/address_layout.h"
#include "format/object/fingerprint.h"
#include "format/object/gsym/gsym.h"
#include "format/object/object_format.h"
#include "format/support/memory.h"
#include "format/support/text.h"

#include <isa-l/crc.h>

struct debug_file_criteria {
    const struct object_file *binary;
    bool has_debug_link;
    struct debug_link link;
    bool compares_content;
    char *symbols_only_path; /* the first candidate that matches, but has no more than symbols */
};

static bool validate_crc(uint32_t expected, const struct object_file *candidate,
                         struct error *reason)
{
    uint8_t chunk[1 << 16];
    uint32_t crc = 0;
    for (uint64_t offset = 0; offset < candidate->size; offset += sizeof chunk) {
        size_t size = MIN(candidate->size - offset, sizeof chunk);
        if (!object_file_read(candidate, offset, size, reason, chunk))
            return false;
        crc = crc32_gzip_refl(crc, chunk, size);
    }
    return crc == expected ||
           error_set(reason, ERROR_MISMATCH, "%s is from another build (its CRC is %08x, not %08x)",
                     candidate->path, crc, expected);
}

/* A link without a CRC names a copy of the binary from before it was stripped. */
static bool validate_code(const struct object_file *binary, const struct object_file *candidate,
                          struct error *reason)
{
    if (candidate->debug_only)
        return error_set(reason, ERROR_MISMATCH,
                         "%s may be from another build (it has no build ID or code to check it by)",
                         candidate->path);
    struct fingerprint expected = {};
    struct fingerprint actual = {};
    return fingerprint_hash_code(binary, FINGERPRINT_FULL, reason, &expected) &&
           fingerprint_hash_code(candidate, FINGERPRINT_FULL, reason, &actual) &&
           (expected.hashes[FINGERPRINT_CODE] == actual.hashes[FINGERPRINT_CODE] ||
            error_set(reason, ERROR_MISMATCH, "%s is from another build (its code differs)",
                      candidate->path));
}

/* IDs decide where both files have one: dwz and compression change the CRC, but not the build. */
static bool validate_id(const void *context, const struct object_file *candidate,
                        struct error *reason)
{
    const struct debug_file_criteria *expected = context;
    const struct object_file *binary = expected->binary;
    if (candidate->format != binary->format || candidate->machine != binary->machine)
        return error_set(reason, ERROR_MISMATCH, "%s is for another platform", candidate->path);
    const char *id_name = binary->format->id_name;
    const char *link_name = binary->format->debug_link_name;
    if (binary->id.size && (candidate->id.size || !expected->has_debug_link))
        return debug_file_validate_id(&binary->id, &candidate->id, id_name, candidate, reason);
    if (expected->has_debug_link)
        return expected->link.has_crc ? validate_crc(expected->link.crc, candidate, reason)
                                      : validate_code(binary, candidate, reason);
    return error_set(reason, ERROR_MISMATCH,
                     "%s may be from another build (the binary has no %s%s%s to check it by)",
                     candidate->path, id_name, link_name ? " or " : "", link_name ? link_name : "");
}

/* BOLT keeps the build ID of a binary whose code it rearranges. */
static bool validate_build(void *context, const struct object_file *candidate, struct error *reason)
{
    const struct debug_file_criteria *expected = context;
    uint64_t shift;
    return validate_id(expected, candidate, reason) &&
           address_layout_find_shift(expected->binary, candidate, reason, &shift) &&
           (!expected->compares_content || !expected->binary->id.size ||
            debug_file_validate_content(expected->binary, candidate, shift, reason));
}

static bool validate_debug_file(void *context, const struct object_file *candidate,
                                struct error *reason)
{
    struct debug_file_criteria *expected = context;
    /* find_gsym gives the reason, if it rejects a GSYM file too. */
    if (candidate->format == &gsym_format || !validate_build(expected, candidate, reason))
        return false;
    if (object_file_has_dwarf(candidate))
        return true;
    if (!expected->symbols_only_path)
        expected->symbols_only_path = string_copy(candidate->path);
    return error_set(reason, ERROR_NOT_FOUND, "%s has no DWARF either", candidate->path);
}

static bool validate_gsym(void *context, const struct object_file *candidate, struct error *reason)
{
    const struct object_file *binary = ((const struct debug_file_criteria *)context)->binary;
    if (candidate->format != &gsym_format)
        return error_set(reason, ERROR_WRONG_FORMAT, "%s is not a GSYM file", candidate->path);
    if (!binary->id.size || !candidate->id.size)
        return error_set(reason, ERROR_MISMATCH,
                         "%s may be from another build (%s has no %s to check it by)",
                         candidate->path, binary->id.size ? "it" : "the binary",
                         binary->id.size ? "UUID" : binary->format->id_name);
    return debug_file_validate_id(&binary->id, &candidate->id, "UUID", candidate, reason);
}

/* The paths are llvm-symbolizer's. Those that do not exist are not worth listing in an error. */
static bool find_gsym(struct debug_file_search *dwarf_search, const struct convert_options *options)
{
    const struct object_file *binary = dwarf_search->owner;
    if (options->ignores_gsym || binary->format == &gsym_format)
        return false;
    struct debug_file_search search = {.owner = binary,
                                       .validate_candidate = validate_gsym,
                                       .context = dwarf_search->context,
                                       .found = dwarf_search->found};
    char *suffix =
        STRING_JOIN("/", binary->path + path_get_directory_size(binary->path), GSYM_EXTENSION);
    bool is_found =
        debug_file_search_try_explicit_path(&search, options->debug_file) ||
        path_visit(debug_file_search_try_path, &search, "%s" GSYM_EXTENSION, binary->path) ||
        path_visit_each(options->gsym_directories, suffix, debug_file_search_try_path, &search);
    if (error_is_set(&search.rejection_reason))
        error_copy(&dwarf_search->rejection_reason, &search.rejection_reason);
    memory_free(suffix);
    debug_file_search_free(&search);
    return is_found;
}

static bool detect_debug_map_entry(void *context, const struct symbol_entry *entry)
{
    bool *found = context;
    *found = entry->type == SYMBOL_TYPE_DEBUG_MAP;
    return *found;
}

/* Whether the linker left a debug map: the list of object files that dsymutil takes DWARF from. */
static bool has_debug_map(const struct object_file *binary)
{
    const struct object_format *format = binary->format;
    struct error ignored = {}; /* reading the symbols reports it */
    struct symbol_table table = {};
    bool found = false;
    if (format->has_debug_maps &&
        format->find_symbol_table(binary, SYMBOL_TABLE_STATIC, &ignored, &table))
        format->visit_symbols(&table, detect_debug_map_entry, &found, &ignored);
    return found;
}

static void report_pdb(const struct debug_file_search *search, struct error *reason)
{
    const struct object_extent *extent = &search->owner->pe.pdb_path;
    char path[PATH_MAX] = {};
    if (!object_file_read(search->owner, extent->offset, MIN(extent->size, sizeof path - 1), reason,
                          path))
        return;
    char *summary =
        STRING_JOIN("no DWARF, only the PDB file ", path, ", which symdex does not read");
    debug_file_search_set_error(search, summary, "build with -gdwarf", reason);
    memory_free(summary);
}

static enum debug_file_status report_failure(const struct debug_file_search *search,
                                             const struct debug_file_criteria *expected,
                                             struct error *reason)
{
    const struct object_file *binary = expected->binary;
    if (has_debug_map(binary)) {
        debug_file_search_set_error(search, "its DWARF is still in its object files",
                                    "run dsymutil on it", reason);
        return DEBUG_FILE_UNUSABLE;
    }
    if (binary->pe.pdb_path.size && !expected->has_debug_link) {
        report_pdb(search, reason);
        return DEBUG_FILE_UNUSABLE;
    }
    if (expected->has_debug_link) {
        char *summary =
            STRING_JOIN("no DWARF, and its debug file ", expected->link.name, " is missing");
        debug_file_search_set_error(
            search, summary, "install it, or give its directory to --debug-file-directory", reason);
        memory_free(summary);
    } else {
        char *summary = STRING_JOIN("no DWARF, and no ", binary->format->debug_file_name);
        debug_file_search_set_error(search, summary, "build with -g, and convert before stripping",
                                    reason);
        memory_free(summary);
    }
    if (error_is_set(&search->rejection_reason))
        return DEBUG_FILE_UNUSABLE;
    return expected->has_debug_link ? DEBUG_FILE_MISSING : DEBUG_FILE_ABSENT;
}

/* ---- Several files with the binary's ID ---- */

enum candidate_rank { RANK_UNKNOWN, RANK_OTHER_CONTENT, RANK_OTHER_CRC, RANK_BEST };

struct debug_file_choice {
    struct debug_file_search *search;
    bool is_found; /* search->found holds the best candidate so far */
    enum candidate_rank rank;
};

/* dwz and compression change the CRC of the right file, so it only chooses between files. */
static enum candidate_rank rank_candidate(const struct debug_file_criteria *expected,
                                          const struct object_file *candidate)
{
    struct error ignored = {};
    struct debug_file_criteria strict = *expected;
    strict.compares_content = true;
    if (!expected->compares_content && !validate_build(&strict, candidate, &ignored))
        return RANK_OTHER_CONTENT;
    return !expected->has_debug_link || validate_crc(expected->link.crc, candidate, &ignored)
               ? RANK_BEST
               : RANK_OTHER_CRC;
}

/* A path_visitor. Ranking reads a whole file, so it waits for a second candidate. */
static bool choose_candidate(void *context, const char *path)
{
    struct debug_file_choice *choice = context;
    struct debug_file_search *search = choice->search;
    const struct debug_file_criteria *expected = search->context;
    if (!choice->is_found) {
        choice->is_found = debug_file_search_try_path(search, path);
        /* Without an ID, the CRC has matched. */
        return choice->is_found && !expected->binary->id.size;
    }
    struct object_file *best = search->found, other;
    search->found = &other;
    bool is_valid = debug_file_search_try_path(search, path);
    search->found = best;
    if (!is_valid)
        return false;
    bool is_distinct = !debug_file_is_same(best, &other);
    if (is_distinct && choice->rank == RANK_UNKNOWN)
        choice->rank = rank_candidate(expected, best);
    enum candidate_rank rank =
        is_distinct && choice->rank != RANK_BEST ? rank_candidate(expected, &other) : RANK_UNKNOWN;
    object_file_close(rank > choice->rank ? best : &other);
    if (rank > choice->rank) {
        *best = other;
        choice->rank = rank;
    }
    return choice->rank == RANK_BEST;
}

static bool search_directories(struct debug_file_search *search, const char *debug_directories)
{
    struct debug_file_choice choice = {.search = search};
    debug_file_visit(search->owner, debug_directories, choose_candidate, &choice);
    return choice.is_found;
}

static enum debug_file_status find_separate(const struct object_file *binary,
                                            const struct convert_options *options,
                                            bool compares_content, struct error *reason,
                                            struct object_file *debug)
{
    if (object_file_has_dwarf(binary))
        return DEBUG_FILE_UNNEEDED;
    struct debug_file_criteria expected = {.binary = binary, .compares_content = compares_content};
    expected.has_debug_link = debug_link_read(binary, &expected.link);
    struct debug_file_search search = {.owner = binary,
                                       .validate_candidate = validate_debug_file,
                                       .context = &expected,
                                       .found = debug};

    enum debug_file_status result = DEBUG_FILE_FOUND;
    /* An explicit path is never ranked, and the search goes on only if it is refused. */
    expected.compares_content |= options->debug_file != nullptr;
    if (!debug_file_search_try_explicit_path(&search, options->debug_file) &&
        !search_directories(&search, options->debug_directories) && !find_gsym(&search, options)) {
        result = report_failure(&search, &expected, reason);
        search.validate_candidate = validate_build;
        if (debug_file_search_try_explicit_path(&search, expected.symbols_only_path))
            result = DEBUG_FILE_FOUND;
    }
    memory_free(expected.symbols_only_path);
    debug_file_search_free(&search);
    return result;
}

enum debug_file_status debug_files_find_separate(const struct object_file *binary,
                                                 const struct convert_options *options,
                                                 struct error *reason, struct object_file *debug)
{
    return find_separate(binary, options, true, reason, debug);
}

bool debug_files_locate_separate(const struct object_file *binary,
                                 const struct convert_options *options, struct object_file *debug)
{
    struct error ignored = {};
    return find_separate(binary, options, false, &ignored, debug) == DEBUG_FILE_FOUND;
}
