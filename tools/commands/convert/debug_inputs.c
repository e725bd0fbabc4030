#include "tools/commands/convert/debug_inputs.h"

#include "convert/debug_files/debug_files.h"

static void add_and_close(struct debug_inputs *inputs, struct object_file *file)
{
    inputs->count += object_file_get_status(file, &inputs->files[inputs->count]);
    object_file_close(file);
}

struct debug_inputs debug_inputs_find(const struct object_file *binary,
                                      const struct convert_options *options)
{
    struct error ignored = {};
    struct object_file debug_file, supplement;
    struct identity supplement_id = {};
    bool is_separate = debug_files_locate_separate(binary, options, &debug_file);
    const struct object_file *dwarf = is_separate ? &debug_file : binary;
    struct debug_inputs inputs = {.has_dwarf = object_file_has_dwarf(dwarf)};
    if (inputs.has_dwarf && debug_files_find_supplement(dwarf, options, &ignored, &supplement_id,
                                                        &supplement) == DEBUG_FILE_FOUND)
        add_and_close(&inputs, &supplement);
    if (is_separate)
        add_and_close(&inputs, &debug_file);
    return inputs;
}
