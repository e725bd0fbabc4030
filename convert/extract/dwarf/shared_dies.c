#include "convert/extract/dwarf/shared_dies.h"

#include "format/support/sort.h"

void declaration_inherit(struct unit_declaration *declaration, const struct unit_declaration *next)
{
    declaration->linkage_name =
        declaration->linkage_name ? declaration->linkage_name : next->linkage_name;
    declaration->name = declaration->name ? declaration->name : next->name;
    declaration->line = declaration->line ? declaration->line : next->line;
    if (!declaration->table) {
        declaration->table = next->table;
        declaration->file = next->file;
    }
    declaration->continuation = next->continuation;
}

/* A record keeps only whether it has a table, and the bits in which its continuation differs from
 * its own DIE, so that both are short. */
bool shared_die_writer_add(struct shared_die_writer *writer, die_ref ref, uint32_t die_offset,
                           struct unit_declaration link)
{
    byte_vector *records = &writer->records;
    if (records->count > INT32_MAX)
        return false;
    VECTOR_PUSH(&writer->dies, (struct shared_die){die_offset, (uint32_t)records->count});
    link.table = link.table != 0;
    link.continuation = link.continuation ? link.continuation ^ ref : 0;
    uint8_t *end =
        declaration_pack(VECTOR_RESERVE(records, (size_t)PACKED_DECLARATION_SIZE_MAX), &link);
    records->count = (size_t)(end - records->items);
    return true;
}

void shared_die_writer_free(struct shared_die_writer *writer)
{
    VECTOR_FREE(&writer->dies);
    VECTOR_FREE(&writer->records);
}

void shared_dies_add_unit(struct shared_dies *shared, struct shared_die_writer *writer,
                          die_ref unit_start, uint32_t table)
{
    if (!writer->dies.count)
        return;
    /* A last entry marks the end of the records. */
    VECTOR_PUSH(&writer->dies, (struct shared_die){UINT32_MAX, (uint32_t)writer->records.count});
    struct shared_unit unit = {
        .start = unit_start,
        .table = table,
        .die_count = (uint32_t)writer->dies.count - 1,
        .dies = memory_copy(writer->dies.items, writer->dies.count * sizeof *writer->dies.items),
        .records = memory_copy(writer->records.items, writer->records.count),
    };
    writer->dies.count = writer->records.count = 0;
    HOLD_MUTEX(&shared->mutex);
    VECTOR_PUSH(&shared->units, unit);
    shared->is_sorted = false;
}

static int compare_units(const void *left, const void *right)
{
    return COMPARE(((const struct shared_unit *)left)->start,
                   ((const struct shared_unit *)right)->start);
}

static int compare_dies(const void *left, const void *right)
{
    return COMPARE(((const struct shared_die *)left)->die_offset,
                   ((const struct shared_die *)right)->die_offset);
}

bool shared_dies_find(struct shared_dies *shared, die_ref ref, struct unit_declaration *link)
{
    if (!shared->is_sorted && shared->units.count)
        qsort(shared->units.items, shared->units.count, sizeof *shared->units.items, compare_units);
    shared->is_sorted = true;
    size_t count = VECTOR_UPPER_BOUND(&shared->units, ref);
    const struct shared_unit *unit = count ? &shared->units.items[count - 1] : nullptr;
    if (!unit || ref - unit->start >= UINT32_MAX)
        return false;
    const struct shared_die *die =
        bsearch(&(struct shared_die){.die_offset = (uint32_t)(ref - unit->start)}, unit->dies,
                unit->die_count, sizeof *die, compare_dies);
    if (!die)
        return false;
    struct cursor record = cursor_create(unit->records + die->record_offset,
                                         die[1].record_offset - die->record_offset, false);
    *link = declaration_unpack(&record);
    link->table = link->table ? unit->table : 0;
    link->continuation = link->continuation ? link->continuation ^ ref : 0;
    return true;
}

void shared_dies_free(struct shared_dies *shared)
{
    VECTOR_FOR_EACH (unit, &shared->units) {
        memory_free(unit->dies);
        memory_free(unit->records);
    }
    VECTOR_FREE(&shared->units);
}
