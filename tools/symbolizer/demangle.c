#include "tools/symbolizer/demangle.h"

#include "format/support/intern_table.h"
#include "format/support/memory.h"
#include "format/support/text.h"
#include "tools/support/output.h"
#include "tools/support/timeout.h"
#include "tools/symbolizer/llvm_demangle.h"

#include <libiberty/demangle.h>

#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>

enum {
    MEMORY_LIMIT = 128 * 1024 * 1024,
    /* libiberty refuses names over about 1,000 bytes unless told not to, because its use of the
     * stack grows with the name. Real programs have longer ones, so those get a stack to match. */
    SHORT_NAME_SIZE = 1000,
    STACK_BASE = 4 * 1024 * 1024,
    STACK_PER_BYTE = 1024,
    RUST_LIFETIMES_LIMIT = 20 * 1000 * 1000,
    UNTIMED_NAME_SIZE = 100, /* too few back references to take long */
    ATTEMPT_MILLISECONDS_LIMIT = DEMANGLE_MILLISECONDS_LIMIT / 2, /* there are two demanglers */
    OPTIONS = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT,
};

struct demangler {
    unsigned languages;
    struct intern_table names; /* mangled */
    u32_vector result_offsets; /* by index in `names`: an offset in `results` */
    byte_vector results;       /* demangled names; an empty string after a failure */
    char *stem;                /* the current name, without its suffix */
    struct output text;
    jmp_buf too_long;
    struct llvm_demangler llvm;
    const char *llvm_text;
};

static size_t get_cache_size(const struct demangler *demangler)
{
    const struct intern_table *names = &demangler->names;
    return names->keys.count + demangler->results.count + names->slot_count * sizeof *names->slots +
           names->count * (sizeof(uint64_t) + sizeof(uint32_t));
}

static void clear_cache(struct demangler *demangler)
{
    intern_table_free(&demangler->names);
    demangler->names = (struct intern_table){};
    VECTOR_FREE(&demangler->result_offsets);
    VECTOR_FREE(&demangler->results);
}

struct demangler *demangler_create(unsigned languages)
{
    struct demangler *demangler = memory_allocate_zeroed(1, sizeof *demangler);
    demangler->languages = languages;

    output_init(&demangler->text, OUTPUT_MEMORY);
    return demangler;
}

void demangler_destroy(struct demangler *demangler)
{
    if (!demangler)
        return;
    clear_cache(demangler);
    output_deinit(&demangler->text);
    llvm_demangler_deinit(&demangler->llvm);
    free(demangler);
}

static void append_text(const char *piece, size_t size, void *context)
{
    struct demangler *demangler = context;
    if (demangler->text.bytes.count + size > DEMANGLE_TEXT_LIMIT)
        longjmp(demangler->too_long, 1);
    if (size) /* an empty Rust identifier comes as nullptr */
        output_write_bytes(&demangler->text, piece, size);
}

/* The D demangler cannot be stopped, so bound its output beforehand. A back reference is 'Q' and a
 * distance in base 26. It repeats a name, which starts with its length, or else a type, which at
 * worst is everything from there to the reference. */
static bool d_name_is_bounded(const char *name)
{
    size_t size = strlen(name);
    size_t *expanded =
        memory_allocate_zeroed(size + 1, sizeof *expanded); /* of the bytes before each position */
    size_t at = 0;
    for (; at < size && expanded[at] <= DEMANGLE_TEXT_LIMIT; at++) {
        expanded[at + 1] = expanded[at] + 1;
        if (name[at] != 'Q')
            continue;
        size_t distance = 0;
        const char *digit = name + at + 1;
        for (; *digit >= 'A' && *digit <= 'Z' && distance <= at; digit++)
            distance = (distance + (size_t)(*digit - 'A')) * 26;
        if (*digit < 'a' || *digit > 'z')
            continue;
        distance += (size_t)(*digit - 'a');
        if (distance > at)
            continue;
        const char *target = name + at - distance;
        size_t length = *target >= '1' && *target <= '9' ? strtoul(target, nullptr, 10) : 0;
        expanded[at + 1] +=
            length && length < size ? length : expanded[at] - expanded[at - distance];
    }
    free(expanded);
    return at == size;
}

static bool demangle_d(struct demangler *demangler)
{
    char *text =
        d_name_is_bounded(demangler->stem) ? dlang_demangle(demangler->stem, OPTIONS) : nullptr;
    if (!text)
        return false;
    output_write_string(&demangler->text, text);
    free(text);
    return true;
}

/* Rust's binder (`for<'a>`) is 'G' and a count in base 62. The demangler counts to it even in the
 * parts of a name that it does not print. */
static bool rust_name_is_bounded(const char *name)
{
    uint64_t lifetimes = 0;
    for (const char *at = name + 1; (at = strchr(at, 'G')) && lifetimes <= RUST_LIFETIMES_LIMIT;) {
        bool may_bind = at[-1] == 'F' || at[-1] == 'D';
        uint64_t count = 1;
        for (at++; may_bind && ascii_is_alphanumeric(*at); at++)
            count = count > RUST_LIFETIMES_LIMIT ? count : count * 62;
        lifetimes += may_bind && *at == '_' ? count : 0;
    }
    return lifetimes <= RUST_LIFETIMES_LIMIT;
}

static bool demangle_any(struct demangler *demangler)
{
    const char *stem = demangler->stem;
    if (stem[1] == 'D')
        return (demangler->languages & DEMANGLE_D) && demangle_d(demangler);
    /* Rust's older names are also valid C++ names, so Rust goes first. Its own limit on recursion
     * does not depend on length, and is all that ends a cycle of back references. */
    if ((demangler->languages & DEMANGLE_RUST) &&
        (stem[1] == 'R' ? rust_name_is_bounded(stem) : strstr(stem, "17h") != nullptr) &&
        rust_demangle_callback(stem, OPTIONS & ~DMGL_NO_RECURSE_LIMIT, append_text, demangler))
        return true;
    demangler->text.bytes.count = 0;
    return (demangler->languages & DEMANGLE_CXX) &&
           cplus_demangle_v3_callback(stem, OPTIONS, append_text, demangler);
}

/* Leaves the text empty after a failure. */
static void demangle_within_limit(void *context)
{
    struct demangler *demangler = context;
    if (setjmp(demangler->too_long) == 0) {
        if (demangle_any(demangler))
            return;
    }
    demangler->text.bytes.count = 0;
}

/* To expand a C++ pack, libiberty walks its whole pattern and prints nothing meanwhile. With back
 * references that can take years, and the limit on text never comes into play. */
static bool try_libiberty(struct demangler *demangler)
{
    const char *stem = demangler->stem;
    if (stem[1] != 'Z' || strlen(stem) <= UNTIMED_NAME_SIZE ||
        !(strstr(stem, "Dp") || strstr(stem, "sp") || strstr(stem, "sP") || strstr(stem, "sZ"))) {
        demangle_within_limit(demangler);
    } else {
        output_reserve(&demangler->text, DEMANGLE_TEXT_LIMIT);
        if (!run_with_timeout(demangle_within_limit, demangler, ATTEMPT_MILLISECONDS_LIMIT))
            demangler->text.bytes.count = 0;
    }
    return demangler->text.bytes.count > 0;
}

static void demangle_with_llvm(void *context)
{
    struct demangler *demangler = context;
    demangler->llvm_text = llvm_demangle(&demangler->llvm, demangler->stem);
}

/* `___Z` starts the invocation function of a clang block. */
static bool is_itanium_name(const char *name)
{
    return strncmp(name, "_Z", 2) == 0 || strncmp(name, "___Z", 4) == 0;
}

/* LLVM's demangler backtracks, and erases what it printed for an empty pack, so its memory does not
 * bound its time. */
static bool try_llvm(struct demangler *demangler)
{
    if (!(demangler->languages & DEMANGLE_CXX) || !is_itanium_name(demangler->stem))
        return false;
    llvm_demangler_prepare(&demangler->llvm);
    if (strlen(demangler->stem) <= UNTIMED_NAME_SIZE)
        demangle_with_llvm(demangler);
    else if (!run_with_timeout(demangle_with_llvm, demangler, ATTEMPT_MILLISECONDS_LIMIT))
        demangler->llvm_text = nullptr;
    if (demangler->llvm_text && strlen(demangler->llvm_text) <= DEMANGLE_TEXT_LIMIT)
        output_write_string(&demangler->text, demangler->llvm_text);
    llvm_demangler_release(&demangler->llvm);
    return demangler->text.bytes.count > 0;
}

static void *demangle_stem(void *context)
{
    struct demangler *demangler = context;
    bool is_llvm_first = demangler->languages & DEMANGLE_LLVM_FIRST;
    if (!(is_llvm_first && try_llvm(demangler)) && !try_libiberty(demangler) && !is_llvm_first)
        try_llvm(demangler);
    return nullptr;
}

static void demangle_long_stem(struct demangler *demangler, size_t size)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    /* Rounded, so that libc can reuse the stack of the name before. */
    pthread_attr_setstacksize(&attributes, (2 + size * STACK_PER_BYTE / STACK_BASE) * STACK_BASE);
    if (pthread_create(&thread, &attributes, demangle_stem, demangler) == 0)
        pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
}

/* Returns the offset of the result in demangler->results. */
static uint32_t add_result(struct demangler *demangler, const char *name)
{
    struct output *text = &demangler->text;
    size_t stem_size = strcspn(name, "@");
    demangler->stem = string_copy_prefix(name, stem_size);
    text->bytes.count = 0;
    if (stem_size <= SHORT_NAME_SIZE)
        demangle_stem(demangler);
    else
        demangle_long_stem(demangler, stem_size);
    free(demangler->stem);
    if (text->bytes.count > 0)
        output_write_string(text, name + stem_size);

    uint32_t offset = (uint32_t)demangler->results.count;
    const char *result = output_terminate(text);
    VECTOR_APPEND(&demangler->results, result, text->bytes.count + 1);
    return offset;
}

const char *demangle(struct demangler *demangler, const char *name)
{
    if (!demangler || name[0] != '_' ||
        (!is_itanium_name(name) && name[1] != 'R' && name[1] != 'D'))
        return name;
    size_t size = strlen(name);
    if (size > DEMANGLE_NAME_LIMIT)
        return name;
    if (get_cache_size(demangler) > MEMORY_LIMIT)
        clear_cache(demangler);
    uint32_t index = intern_table_add_string(&demangler->names, name, size);
    if (index >= demangler->result_offsets.count) {
        uint32_t offset = add_result(demangler, name);
        while (demangler->result_offsets.count <= index) /* index 0 is the empty string */
            VECTOR_PUSH(&demangler->result_offsets, offset);
    }
    const char *demangled =
        (const char *)demangler->results.items + demangler->result_offsets.items[index];
    return *demangled ? demangled : name;
}
