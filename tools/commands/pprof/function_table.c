#include "tools/commands/pprof/function_table.h"

#include "tools/support/escape.h"

struct profile_function_key {
    uint64_t name_index, system_name_index, path_index;
    int64_t start_line;
};

/* The value of `key_index` in a map. A new key gets `new_value`. */
static uint64_t get_or_insert(u64_vector *values, uint32_t key_index, uint64_t new_value)
{
    if (key_index == values->count)
        VECTOR_PUSH(values, new_value);
    return values->items[key_index];
}

static uint64_t intern_string(struct function_table *table, const char *text, size_t size,
                              uint64_t new_index)
{
    if (size == 0)
        return 0;
    return get_or_insert(&table->string_indexes,
                         intern_table_add_string(&table->string_keys, text, size), new_index);
}

static uint64_t intern_function(struct function_table *table, const Pprof__Function *function)
{
    struct profile_function_key key = {function->name_index, function->system_name_index,
                                       function->path_index, function->start_line};
    return get_or_insert(&table->function_ids,
                         intern_table_add(&table->function_keys, &key, sizeof key), function->id);
}

static void *copy_to_profile(struct profile *profile, const void *bytes, size_t size)
{
    return size ? memcpy(profile_allocate(profile, size), bytes, size) : nullptr;
}

void function_table_init(struct function_table *table, struct profile *profile, bool demangles)
{
    const Pprof__Profile *message = profile->message;
    *table = (struct function_table){
        .profile = profile, .demangler = demangles ? demangler_create(DEMANGLE_ALL) : nullptr};
    output_init(&table->escaped, OUTPUT_MEMORY);
    VECTOR_APPEND(&table->strings, message->strings, message->n_strings);
    VECTOR_APPEND(&table->functions, message->functions, message->n_functions);
    VECTOR_PUSH(&table->string_indexes, 0); /* key 0 is always the empty string */
    for (size_t i = 0; i < message->n_strings; i++)
        intern_string(table, (const char *)message->strings[i].data, message->strings[i].len, i);
    for (size_t i = 0; i < message->n_functions; i++)
        intern_function(table, message->functions[i]);
}

/* Most protobuf parsers reject a whole profile for one string that is not UTF-8. */
static uint64_t add_string(struct function_table *table, const char *unescaped)
{
    table->escaped.bytes.count = 0;
    output_write_text(&table->escaped, unescaped);
    const char *text = output_get_text(&table->escaped);
    size_t size = table->escaped.bytes.count;
    uint64_t string_index = intern_string(table, text, size, table->strings.count);
    if (string_index == table->strings.count)
        VECTOR_PUSH(&table->strings,
                    (ProtobufCBinaryData){size, copy_to_profile(table->profile, text, size)});
    return string_index;
}

static uint64_t add_function(struct function_table *table, const symdex_frame *frame)
{
    Pprof__Function function = PPROF__FUNCTION__INIT;
    while (intern_table_find_u64(&table->profile->function_ids, table->last_id + 1))
        table->last_id++;
    function.id = table->last_id + 1;
    function.system_name_index = add_string(table, frame->name);
    function.name_index = add_string(table, demangle(table->demangler, frame->name));
    function.path_index = add_string(table, frame->file);
    function.start_line = frame->start_line;
    uint64_t id = intern_function(table, &function);
    if (id == function.id) {
        table->last_id = id;
        VECTOR_PUSH(&table->functions, copy_to_profile(table->profile, &function, sizeof function));
    }
    return id;
}

uint64_t function_table_add_frame(struct function_table *table, const symdex_frame *frame)
{
    const uint64_t key[] = {(uintptr_t)frame->name, (uintptr_t)frame->file, frame->start_line};
    uint32_t key_index = intern_table_add(&table->frame_keys, key, sizeof key);
    if (key_index == table->frame_function_ids.count)
        VECTOR_PUSH(&table->frame_function_ids, add_function(table, frame));
    return table->frame_function_ids.items[key_index];
}

void function_table_clear_frames(struct function_table *table)
{
    intern_table_free(&table->frame_keys);
    table->frame_keys = (struct intern_table){};
    VECTOR_FREE(&table->frame_function_ids);
}

void function_table_finish(struct function_table *table)
{
    Pprof__Profile *message = table->profile->message;
    message->n_strings = table->strings.count;
    message->strings = copy_to_profile(table->profile, table->strings.items,
                                       table->strings.count * sizeof(ProtobufCBinaryData));
    message->n_functions = table->functions.count;
    message->functions = copy_to_profile(table->profile, table->functions.items,
                                         table->functions.count * sizeof(Pprof__Function *));
    function_table_clear_frames(table);
    output_deinit(&table->escaped);
    demangler_destroy(table->demangler);
    intern_table_free(&table->string_keys);
    intern_table_free(&table->function_keys);
    VECTOR_FREE(&table->strings);
    VECTOR_FREE(&table->functions);
    VECTOR_FREE(&table->string_indexes);
    VECTOR_FREE(&table->function_ids);
}
