#include "convert/extract/extractor.h"

static const struct extractor *const extractors[] = {&dwarf_extractor, &gsym_extractor,
                                                     &go_extractor};

const struct extractor *find_extractor(const struct object_file *file)
{
    for (size_t i = 0; i < ARRAY_SIZE(extractors); i++)
        if (extractors[i]->is_present(file))
            return extractors[i];
    return nullptr;
}
