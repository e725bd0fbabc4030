#include "convert/model/slice.h"

void slice_store(struct slice *slice, struct slice_contents *contents)
{
    SPILL_STORE_VECTOR(&slice->contents, &contents->functions);
    SPILL_STORE_VECTOR(&slice->contents, &contents->sequences);
    SPILL_STORE_VECTOR(&slice->contents, &contents->function_owners);
    SPILL_STORE_VECTOR(&slice->contents, &contents->line_owners);
    SPILL_STORE_VECTOR(&slice->contents, &contents->bytes);
    spill_buffer_finish(&slice->contents);
}

void slice_load(struct slice *slice, struct slice_contents *contents)
{
    uint64_t offset = 0;
    SPILL_LOAD_VECTOR(&slice->contents, &offset, &contents->functions);
    SPILL_LOAD_VECTOR(&slice->contents, &offset, &contents->sequences);
    SPILL_LOAD_VECTOR(&slice->contents, &offset, &contents->function_owners);
    SPILL_LOAD_VECTOR(&slice->contents, &offset, &contents->line_owners);
    SPILL_LOAD_VECTOR(&slice->contents, &offset, &contents->bytes);
    spill_buffer_free(&slice->contents);
}

void slice_contents_free(struct slice_contents *contents)
{
    VECTOR_FREE(&contents->functions);
    VECTOR_FREE(&contents->sequences);
    VECTOR_FREE(&contents->function_owners);
    VECTOR_FREE(&contents->line_owners);
    VECTOR_FREE(&contents->bytes);
}
