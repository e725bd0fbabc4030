/*
 * From run-time addresses to link-time ones. A loader moves all of a binary's segments by one bias,
 * so each way of describing a process comes down to finding that bias.
 */
#include "query/index/index.h"

/* The smallest page of any system: every mapping is aligned to it. */
static const uint64_t PAGE_MASK = 0xfff;

static uint64_t add_saturating(uint64_t left, uint64_t right)
{
    return left > UINT64_MAX - right ? UINT64_MAX : left + right;
}

/* x86-64 Linux links its per-CPU variables at 0, far from the image that they are part of. */
static bool is_per_cpu(const symdex_info *info, const symdex_segment *segment)
{
    return (info->flags & SYMDEX_BINARY_FIXED) && segment->address == 0 &&
           segment->permissions == (SYMDEX_READ | SYMDEX_WRITE);
}

/* The sections of a relocatable file load independently, so only `.text` has a known bias. */
static symdex_status get_text_extent(const symdex *index, symdex_placement *image)
{
    /* Not symdex_get_section, which allocates to decompress the name. */
    struct query query = {.index = index};
    for (size_t i = 0; i < index->info.section_count; i++) {
        struct record section = query_read_record(&query, PART_SECTIONS, i);
        if (query.status != SYMDEX_OK)
            return query.status;
        if (section.at[SECTION_EXECUTABLE] && section.at[SECTION_SIZE] > 0) {
            image->start = section.at[SECTION_ADDRESS];
            image->limit = add_saturating(image->start, section.at[SECTION_SIZE]);
            return SYMDEX_OK;
        }
    }
    return SYMDEX_NOT_FOUND;
}

/* The binary as it was linked: a placement with no bias. */
static symdex_status get_image_extent(const symdex *index, symdex_placement *image)
{
    const symdex_info *info = symdex_get_info(index);
    *image = (symdex_placement){.start = UINT64_MAX};
    if (info->flags & SYMDEX_BINARY_RELOCATABLE)
        return get_text_extent(index, image);
    for (size_t i = 0; i < info->segment_count; i++) {
        const symdex_segment *segment = &info->segments[i];
        if (segment->size == 0 || is_per_cpu(info, segment))
            continue;
        uint64_t end = add_saturating(segment->address, segment->size);
        if (segment->address < image->start)
            image->start = segment->address & ~PAGE_MASK;
        if (end > image->limit)
            image->limit = end;
    }
    return image->start < image->limit ? SYMDEX_OK : SYMDEX_NOT_FOUND;
}

static symdex_placement apply_bias(const symdex_placement *image, uint64_t bias)
{
    uint64_t start = image->start + bias;
    return (symdex_placement){start, add_saturating(start, image->limit - image->start), bias};
}

symdex_status symdex_place_base(const symdex *index, uint64_t base, symdex_placement *placement)
{
    if (!index || !placement)
        return SYMDEX_BAD_ARGUMENT;
    symdex_placement image;
    symdex_status status = get_image_extent(index, &image);
    if (status != SYMDEX_OK)
        return status;
    /* 0 is what dl_iterate_phdr and debuggers report for an executable that cannot move. */
    bool at_link_address = base == 0 && (symdex_get_info(index)->flags & SYMDEX_BINARY_FIXED);
    *placement = apply_bias(&image, at_link_address ? 0 : base - image.start);
    return SYMDEX_OK;
}

symdex_status symdex_place_kernel(const symdex *index, uint64_t stext, symdex_placement *placement)
{
    if (!index || !placement)
        return SYMDEX_BAD_ARGUMENT;
    symdex_symbol symbol;
    size_t count = 0;
    symdex_status status = symdex_find_symbol(index, "_stext", &symbol, 1, &count);
    if (status != SYMDEX_OK)
        return status;
    if (count == 0)
        return SYMDEX_NOT_FOUND;
    symdex_placement image;
    status = get_image_extent(index, &image);
    if (status == SYMDEX_OK)
        *placement = apply_bias(&image, stext - symbol.address);
    return status;
}

/* A writable segment may have been made read-only since (RELRO), but not the reverse. */
static bool match_permissions(uint32_t mapped, uint32_t linked)
{
    if (mapped == 0)
        return true;
    if (mapped & SYMDEX_EXECUTE)
        return (linked & SYMDEX_EXECUTE) != 0;
    return !(linked & SYMDEX_EXECUTE) && (mapped & ~linked & SYMDEX_WRITE) == 0;
}

enum segment_match {
    MATCH_NONE,
    MATCH_OVERLAPS, /* a neighbour that shares a page; or large pages, or mappings that were merged
                     */
    MATCH_CONTAINS,
};

static enum segment_match match_segment(const symdex_mapping *mapping,
                                        const symdex_segment *segment)
{
    uint64_t mapping_end = add_saturating(mapping->file_offset, mapping->limit - mapping->start);
    uint64_t segment_end = add_saturating(segment->file_offset, segment->file_size);
    if (!match_permissions(mapping->permissions, segment->permissions) || segment->file_size == 0 ||
        segment_end <= mapping->file_offset || mapping_end <= segment->file_offset)
        return MATCH_NONE;
    bool contains = (segment->file_offset & ~PAGE_MASK) <= mapping->file_offset &&
                    mapping_end - 1 <= ((segment_end - 1) | PAGE_MASK);
    return contains ? MATCH_CONTAINS : MATCH_OVERLAPS;
}

static symdex_status compute_mapping_bias(const symdex_info *info, const symdex_mapping *mapping,
                                          uint64_t *bias)
{
    enum segment_match best = MATCH_NONE;
    bool ambiguous = false;
    for (size_t i = 0; i < info->segment_count; i++) {
        const symdex_segment *segment = &info->segments[i];
        enum segment_match segment_match = match_segment(mapping, segment);
        uint64_t segment_bias =
            (mapping->start - mapping->file_offset) - (segment->address - segment->file_offset);
        if (segment_match > best) {
            best = segment_match;
            ambiguous = false;
            *bias = segment_bias;
        } else if (segment_match == best && segment_match != MATCH_NONE && segment_bias != *bias) {
            ambiguous = true;
        }
    }
    if (best == MATCH_NONE)
        return SYMDEX_NOT_FOUND;
    return ambiguous ? SYMDEX_AMBIGUOUS : SYMDEX_OK;
}

/* A fixed executable loads at its link-time addresses, whatever the file offset. A kernel, in the
 * upper half of the address space, is also ET_EXEC but is relocated (KASLR). */
static bool is_at_link_address(const symdex *index, const symdex_mapping *mapping)
{
    symdex_placement image;
    return (symdex_get_info(index)->flags & SYMDEX_BINARY_FIXED) && mapping->start <= INT64_MAX &&
           get_image_extent(index, &image) == SYMDEX_OK && mapping->start < image.limit &&
           image.start < mapping->limit;
}

symdex_status symdex_place_mapping(const symdex *index, const symdex_mapping *mapping,
                                   symdex_placement *placement)
{
    if (!index || !mapping || !placement || mapping->limit <= mapping->start ||
        (mapping->permissions & ~(SYMDEX_READ | SYMDEX_WRITE | SYMDEX_EXECUTE)))
        return SYMDEX_BAD_ARGUMENT;
    uint64_t bias = 0;
    if (!is_at_link_address(index, mapping)) {
        const symdex_info *info = symdex_get_info(index);
        if (!(info->flags & SYMDEX_BINARY_FILE_OFFSETS))
            return SYMDEX_NO_FILE_OFFSETS;
        symdex_status status = compute_mapping_bias(info, mapping, &bias);
        if (status != SYMDEX_OK)
            return status;
    }
    *placement = (symdex_placement){mapping->start, mapping->limit, bias};
    return SYMDEX_OK;
}

symdex_status symdex_link_address(const symdex *index, const symdex_placement *placement,
                                  uint64_t address, uint64_t *link_address)
{
    if (!index || !placement || !link_address)
        return SYMDEX_BAD_ARGUMENT;
    address = index_untag_address(index, address);
    if (address < placement->start || address >= placement->limit)
        return SYMDEX_NOT_FOUND;
    *link_address = address - placement->bias;
    return SYMDEX_OK;
}

symdex_status symdex_offset_address(const symdex *index, uint64_t file_offset,
                                    uint64_t *link_address)
{
    if (!index || !link_address)
        return SYMDEX_BAD_ARGUMENT;
    const symdex_info *info = symdex_get_info(index);
    if (!(info->flags & SYMDEX_BINARY_FILE_OFFSETS))
        return SYMDEX_NO_FILE_OFFSETS;
    symdex_status status = SYMDEX_NOT_FOUND;
    for (size_t i = 0; i < info->segment_count; i++) {
        const symdex_segment *segment = &info->segments[i];
        uint64_t segment_offset = file_offset - segment->file_offset;
        if (file_offset < segment->file_offset || segment_offset >= segment->file_size)
            continue;
        if (status == SYMDEX_OK)
            return SYMDEX_AMBIGUOUS;
        *link_address = segment->address + segment_offset;
        status = SYMDEX_OK;
    }
    return status;
}
