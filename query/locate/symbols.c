#include "query/locate/symbols.h"

#include "format/object/identity.h"
#include "format/object/symbol_check.h"
#include "query/index/index.h"
#include "query/index/open.h"
#include "query/locate/public_error.h"

/* Each sample may decompress a block of the index's names, which costs as much as a first lookup.
 */
enum { SAMPLE_COUNT = 2 };

static enum symbol_match match_index_symbol(void *context, uint64_t address, const char *name)
{
    struct query *query = context;
    address = index_untag_address(query->index, address);
    enum symbol_match match = SYMBOL_MATCH_UNKNOWN;
    uint64_t end = query_find_upper_bound(query, PART_SYMBOLS, address);
    for (uint64_t link = end; link && !query->status; link--) {
        struct record symbol = query_read_record(query, PART_SYMBOLS, link - 1);
        if (symbol.at[SYMBOL_ADDRESS] != address)
            break;
        if (end - link == SYMBOL_ALIAS_COUNT_MAX)
            return SYMBOL_MATCH_UNKNOWN;
        if (symbol_names_match(name, query_get_name(query, symbol.at[SYMBOL_NAME])))
            return SYMBOL_MATCH_SAME;
        if (!(symbol.at[SYMBOL_FLAGS] & SYMBOL_HAS_NO_SIZE))
            match = SYMBOL_MATCH_DIFFERENT;
    }
    return query->status ? SYMBOL_MATCH_UNKNOWN : match;
}

static bool has_other_hash(const struct fingerprint *recorded, const struct fingerprint *actual,
                           enum fingerprint_field field)
{
    return actual->hashes[field] && actual->hashes[field] != recorded->hashes[field];
}

/* For a table that symbol_check cannot read, such as COFF's, the hashes decide. */
static bool has_hash_conflict(const struct fingerprint *recorded, const struct object_file *binary,
                              const struct fingerprint *actual)
{
    bool differs = false;
    for (unsigned field = FINGERPRINT_GLOBAL_SYMBOLS; field <= FINGERPRINT_LOCAL_SYMBOLS; field++)
        differs |= recorded->hashes[field] && has_other_hash(recorded, actual, field);
    return differs && !symbol_check_find_table(binary, SYMBOL_TABLE_STATIC).entries.size;
}

static void choose_sample_counts(const struct fingerprint *recorded,
                                 const struct fingerprint *actual, struct symbol_comparison *check)
{
    if (actual->id.kind == ID_HASHES) {
        /* Equal hashes make the comparison unnecessary. */
        if (has_other_hash(recorded, actual, FINGERPRINT_GLOBAL_SYMBOLS) ||
            has_other_hash(recorded, actual, FINGERPRINT_LOCAL_SYMBOLS))
            check->static_sample_count = SIZE_MAX;
    } else if (actual->mode == FINGERPRINT_FULL) {
        check->static_sample_count = check->dynamic_sample_count = SIZE_MAX;
    } else if (!recorded->hashes[FINGERPRINT_CODE_SAMPLE]) {
        /* Only the symbols can distinguish another program that has the same layout. */
        check->static_sample_count = check->dynamic_sample_count = SAMPLE_COUNT;
    }
}

symdex_status index_compare_symbols(const symdex *index, const struct fingerprint *recorded,
                                    const struct object_file *binary,
                                    const struct fingerprint *actual, symdex_error *error,
                                    bool *has_conflict)
{
    struct query query = {.index = index};
    struct symbol_comparison check = {
        .binary = binary, .match = match_index_symbol, .context = &query};
    /* The symbols of overlays have other addresses in the index. */
    bool is_comparable = !index->info.overlay_count;
    choose_sample_counts(recorded, actual, &check);
    struct error internal_error = {};
    *has_conflict = has_hash_conflict(recorded, binary, actual) ||
                    (is_comparable && symbol_check_find_conflict(&check, &internal_error));
    /* Damage is reported by the lookups that meet it, and the rest of the index stays usable. */
    if (query.status && query.status != SYMDEX_DAMAGED)
        return public_error_set_status(error, query.status, index->info.path);
    return error_is_set(&internal_error) ? public_error_from(&internal_error, error) : SYMDEX_OK;
}
