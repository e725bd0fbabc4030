#include "tools/symbolizer/module_set.h"

#include "format/support/intern_table.h"
#include "format/support/memory.h"
#include "format/support/text.h"
#include "format/support/vector.h"
#include "tools/symbolizer/mapping_monitor.h"
#include "tools/symbolizer/retry.h"
#include "tools/symbolizer/symbolizer.h"

#include <errno.h>

#include <sys/queue.h>
#include <sys/resource.h>

enum {
    OPEN_MODULES_MAX = 256,     /* and a quarter of the limit on descriptors: each holds one */
    OPEN_BYTES_MAX = 256 << 20, /* of indexes; their inflated names take about as much again */
    ENTRIES_MAX = 16384,        /* names of modules that are closed, or would not open */
    KEY_BYTES_MAX = 8 << 20,
};

/* What a module was asked for by. Each part may be nullptr. */
struct module_key {
    const char *path, *build_id, *arch;
};

struct module_entry {
    struct module_key key; /* its strings are in `text` */
    struct module *module;
    uint64_t open_bytes; /* what the module counts for in the set */
    bool failed, warned;
    bool is_file_missing; /* the cause of the failure */
    struct retry_timer retry_timer;
    TAILQ_ENTRY(module_entry) link; /* while it is open */
    size_t text_size;
    char text[];
};

struct module_set {
    struct symbolizer *symbolizer;
    struct resolve_options options;
    struct intern_table keys;              /* serialized */
    VECTOR(struct module_entry *) entries; /* by index in `keys` */
    byte_vector serialized_key;
    size_t text_size;
    TAILQ_HEAD(, module_entry) open; /* least recently used first */
    size_t open_count, open_max;
    uint64_t open_bytes;
    struct module_entry *current;
};

static bool strings_are_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool keys_are_equal(const struct module_key *a, const struct module_key *b)
{
    return strings_are_equal(a->path, b->path) && strings_are_equal(a->build_id, b->build_id) &&
           strings_are_equal(a->arch, b->arch);
}

static size_t get_text_size(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

static const char *append_text(struct module_entry *entry, const char *text)
{
    char *copy = entry->text + entry->text_size;
    entry->text_size += get_text_size(text);
    return text ? memcpy(copy, text, get_text_size(text)) : nullptr;
}

/* The result points to nullptr for a new key, and is valid until the next call. */
static struct module_entry **intern_key(struct module_set *set, const struct module_key *key)
{
    const char *fields[] = {key->path, key->build_id, key->arch};
    byte_vector *bytes = &set->serialized_key;
    bytes->count = 0;
    for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
        VECTOR_PUSH(bytes, fields[i] != nullptr);
        if (fields[i])
            VECTOR_APPEND(bytes, fields[i], strlen(fields[i]) + 1);
    }
    uint32_t index = intern_table_add_string(&set->keys, (const char *)bytes->items, bytes->count);
    while (set->entries.count <= index)
        VECTOR_PUSH(&set->entries, nullptr);
    return &set->entries.items[index];
}

static void evict_closed_entries(struct module_set *set)
{
    VECTOR_FOR_EACH (slot, &set->entries) {
        if (*slot && !(*slot)->module) {
            set->text_size -= (*slot)->text_size;
            free(*slot);
        }
    }
    set->entries.count = 0;
    intern_table_clear(&set->keys);
    for (struct module_entry *entry = TAILQ_FIRST(&set->open); entry;
         entry = TAILQ_NEXT(entry, link))
        *intern_key(set, &entry->key) = entry;
}

static struct module_entry *find_entry(struct module_set *set, const struct module_key *key)
{
    struct module_entry *entry = *intern_key(set, key);
    if (entry)
        return entry;
    if (set->entries.count > ENTRIES_MAX || set->text_size >= KEY_BYTES_MAX)
        evict_closed_entries(set);
    entry = memory_allocate_zeroed(1, sizeof *entry + get_text_size(key->path) +
                                          get_text_size(key->build_id) + get_text_size(key->arch));
    entry->key.path = append_text(entry, key->path);
    entry->key.build_id = append_text(entry, key->build_id);
    entry->key.arch = append_text(entry, key->arch);
    set->text_size += entry->text_size;
    *intern_key(set, key) = entry;
    return entry;
}

/* Returns the entry that was used next. */
static struct module_entry *close_entry(struct module_set *set, struct module_entry *entry)
{
    struct module_entry *next = TAILQ_NEXT(entry, link);
    /* Its results may not have been sent yet. */
    const char *overwritten = mapping_monitor_poll(entry->module->monitor);
    if (overwritten && !set->symbolizer->overwritten_path)
        set->symbolizer->overwritten_path = string_copy(overwritten);
    TAILQ_REMOVE(&set->open, entry, link);
    set->open_count--;
    set->open_bytes -= entry->open_bytes;
    entry->open_bytes = 0;
    module_close(entry->module);
    entry->module = nullptr;
    return next;
}

static struct resolve_options get_options(const struct module_set *set,
                                          const struct module_entry *entry)
{
    struct resolve_options options = set->options;
    if (entry->key.arch)
        options.arch = entry->key.arch;
    return options;
}

/* A deferred module grows when it is completed. */
static void update_open_bytes(struct module_set *set, struct module_entry *entry)
{
    set->open_bytes -= entry->open_bytes;
    entry->open_bytes = symdex_get_info(entry->module->index)->size;
    set->open_bytes += entry->open_bytes;
}

/* Takes ownership of `module`, which is nullptr after a failure. */
static void set_module(struct module_set *set, struct module_entry *entry, struct module *module)
{
    entry->module = module;
    entry->failed = !module;
    retry_schedule(&entry->retry_timer, module);
    if (entry->failed)
        return;
    TAILQ_INSERT_TAIL(&set->open, entry, link);
    set->open_count++;
    update_open_bytes(set, entry);
    struct module_entry *oldest = TAILQ_FIRST(&set->open);
    while (oldest && oldest != entry &&
           (set->open_count > set->open_max || set->open_bytes > OPEN_BYTES_MAX))
        oldest = close_entry(set, oldest);
}

static void open_entry(struct module_set *set, struct module_entry *entry, struct error *error)
{
    const struct module_key *key = &entry->key;
    struct resolve_options options = get_options(set, entry);
    struct module *module =
        module_resolve(set->symbolizer, key->path, key->build_id, &options, entry->warned, error);
    entry->warned = true;
    entry->is_file_missing = !module && !key->build_id && error->system_error == ENOENT;
    set_module(set, entry, module);
}

/* A conversion or a download that failed is not repeated. A missing file has had neither. */
static void retry_entry(struct module_set *set, struct module_entry *entry)
{
    if (entry->is_file_missing) {
        open_entry(set, entry, &(struct error){});
        return;
    }
    struct resolve_options options = get_options(set, entry);
    struct module *module = retry_open_module(set->symbolizer, entry->module, entry->key.path,
                                              entry->key.build_id, &options);
    if (!module)
        return;
    if (entry->module)
        close_entry(set, entry);
    set_module(set, entry, module);
}

static void select_entry(struct module_set *set, const struct module_key *key, struct error *error)
{
    struct module_entry *entry = set->current;
    if (entry && entry->module) {
        mapping_monitor_set_idle(entry->module->monitor, true);
        update_open_bytes(set, entry);
    }

    entry = set->current = find_entry(set, key);
    if (entry->module) {
        mapping_monitor_set_idle(entry->module->monitor, false);
        TAILQ_REMOVE(&set->open, entry, link);
        TAILQ_INSERT_TAIL(&set->open, entry, link);
    } else if (!entry->failed) {
        open_entry(set, entry, error);
    }
}

struct module *module_set_open(struct module_set *set, const char *path, const char *build_id,
                               const char *arch, struct error *error)
{
    const struct module_key key = {path, build_id, arch};
    if (!set->current || !keys_are_equal(&set->current->key, &key))
        select_entry(set, &key, error);
    if (retry_timer_poll(&set->current->retry_timer))
        retry_entry(set, set->current);
    return set->current->module;
}

struct module_set *module_set_create(struct symbolizer *symbolizer,
                                     const struct resolve_options *options)
{
    struct module_set *set = ALLOCATE_ZEROED(struct module_set, 1);
    struct rlimit descriptors = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    set->symbolizer = symbolizer;
    set->options = *options;
    set->open_max = (size_t)MIN(descriptors.rlim_cur / 4, OPEN_MODULES_MAX);

    TAILQ_INIT(&set->open);
    return set;
}

void module_set_destroy(struct module_set *set)
{
    if (!set)
        return;
    for (struct module_entry *entry = TAILQ_FIRST(&set->open); entry;
         entry = TAILQ_NEXT(entry, link))
        module_close(entry->module);

    VECTOR_FOR_EACH (slot, &set->entries)
        free(*slot);
    VECTOR_FREE(&set->entries);
    VECTOR_FREE(&set->serialized_key);
    intern_table_free(&set->keys);
    free(set);
}
