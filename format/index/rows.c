#include "format/index/rows.h"

#define MASK_IF(condition) ((condition) ? UINT32_MAX : 0)
#define OP_EFFECTS(base, scope)                                                                    \
    {.kept_lines = {MASK_IF((scope) == SCOPE_OP_KEEP), UINT32_MAX, UINT32_MAX},                    \
     .changed_line = {MASK_IF((base) == LINE_BASE_INNER), MASK_IF((base) == LINE_BASE_OUTER),      \
                      MASK_IF((base) >= LINE_BASE_OTHER)},                                         \
     .kept_call = MASK_IF((scope) == SCOPE_OP_KEEP),                                               \
     .selected_call = MASK_IF((scope) >= SCOPE_OP_FAR),                                            \
     .line_code =                                                                                  \
         (base) == LINE_BASE_INNER && (scope) != SCOPE_OP_KEEP ? CODE_LINE_ENTERED : (base),       \
     .line_base_kind = (base) - ((base) == LINE_BASE_NEW_FILE),                                    \
     .distance = (uint32_t)((scope) - SCOPE_OP_NEWEST)}
#define FOUR_OPS(base, scope)                                                                      \
    OP_EFFECTS(base, scope), OP_EFFECTS(base, (scope) + 1), OP_EFFECTS(base, (scope) + 2),         \
        OP_EFFECTS(base, (scope) + 3)
#define ALL_SCOPE_OPS(base)                                                                        \
    FOUR_OPS(base, 0), FOUR_OPS(base, 4), FOUR_OPS(base, 8), FOUR_OPS(base, 12)

const struct op_effects op_effects[OP_HAS_ROW_FLAGS] = {ALL_SCOPE_OPS(0), ALL_SCOPE_OPS(1),
                                                        ALL_SCOPE_OPS(2), ALL_SCOPE_OPS(3)};

bool rows_open(const struct image *image, const struct part *parts,
               struct huffman_decoder decoders[CODE_COUNT])
{
    const struct part *codes = &parts[PART_CODES];
    const struct part *rows = &parts[PART_ROWS];
    if (rows->parameter == 0 || rows->parameter > BLOCK_ROWS_MAX ||
        parts[PART_BLOCKS].count != ((uint64_t)rows->count + rows->parameter - 1) / rows->parameter)
        return false;
    if (codes->size != (size_t)CODE_COUNT * CODE_STORED_SIZE ||
        !image_verify_range(image, codes->offset, codes->size))
        return false;
    for (size_t code = 0; code < CODE_COUNT; code++)
        if (!huffman_decoder_init(image->bytes + codes->offset + code * CODE_STORED_SIZE,
                                  &decoders[code]))
            return false;
    return true;
}

bool rows_visit(const struct image *image, const struct part *parts,
                const struct huffman_decoder *decoders, uint64_t *row_index, row_visitor *visit,
                void *context)
{
    const struct part *rows = &parts[PART_ROWS];
    const uint64_t first = *row_index;
    struct coded_row row = {};
    uint64_t current = first - first % rows->parameter;
    for (uint64_t i = first / rows->parameter; current < rows->count; i++) {
        struct record block;
        struct bit_reader bits;
        *row_index = current;
        if (!table_read_inline(image, &parts[PART_BLOCKS], BLOCK_SCHEMA, i, &block) ||
            (current > first && row.end != block.at[BLOCK_ADDRESS]) ||
            !rows_start_block(image, rows, &block, &bits, &row))
            return false;
        for (uint64_t end = current + rows_count_in_block(rows, i); current < end; current++) {
            if (UNLIKELY(!row_read(decoders, rows, &bits, &row) || row.start > row.end)) {
                *row_index = current;
                return false;
            }
            if (current >= first && !visit(context, current, &row))
                return true;
        }
    }
    return true;
}
