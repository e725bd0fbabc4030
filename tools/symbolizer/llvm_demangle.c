/* tools/cmake/llvm-demangler.symbols gives the llvm_* names to the demangler's symbols. */
#include "tools/symbolizer/llvm_demangle.h"

#include "format/support/memory.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    SMALL_ARENA_SIZE = 256 << 10,
    /* For the tree of the longest name, and an output buffer that doubles past the text's limit. */
    LARGE_ARENA_SIZE = 40 << 20,
    BLOCK_ALIGNMENT = alignof(max_align_t), /* a block's size precedes it, padded to this */
};

struct demangler_arena {
    struct llvm_demangler *demangler;
    uint8_t *next;
    size_t remaining_size;
    jmp_buf exhausted;
};

/* The demangler passes no context to its allocator. */
static thread_local struct demangler_arena current_arena;

char *llvm_cxa_demangle(const char *name, char *buffer, size_t *buffer_size, int *status);
// NOLINTBEGIN(misc-use-internal-linkage): the demangler's object file calls them
void *llvm_malloc(size_t size);
void *llvm_realloc(void *block, size_t size);
void llvm_free(void *block);
// NOLINTEND(misc-use-internal-linkage)

static bool map_large_arena(struct demangler_arena *arena)
{
    if (arena->demangler->large_arena)
        return false;
    void *bytes =
        mmap(nullptr, LARGE_ARENA_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return false;
    arena->next = arena->demangler->large_arena = bytes;
    arena->remaining_size = LARGE_ARENA_SIZE;
    return true;
}

/* Never returns nullptr, on which the demangler would abort. */
void *llvm_malloc(size_t size)
{
    struct demangler_arena *arena = &current_arena;
    size_t padded_size = ((size / BLOCK_ALIGNMENT) + 2) * BLOCK_ALIGNMENT;
    if (size > LARGE_ARENA_SIZE / 2 ||
        (padded_size > arena->remaining_size && !map_large_arena(arena)))
        longjmp(arena->exhausted, 1);
    uint8_t *header = arena->next;
    arena->next += padded_size;
    arena->remaining_size -= padded_size;
    memcpy(header, &size, sizeof size);
    return header + BLOCK_ALIGNMENT;
}

void *llvm_realloc(void *block, size_t size)
{
    void *new_block = llvm_malloc(size);
    if (block) {
        size_t old_size;
        memcpy(&old_size, (uint8_t *)block - BLOCK_ALIGNMENT, sizeof old_size);
        memcpy(new_block, block, old_size < size ? old_size : size);
    }
    return new_block;
}

void llvm_free(void *)
{
}

/* The demangler refers to the C++ runtime, but calls it only after a failed assertion. */
[[noreturn]] static void abandon_name(void)
{
    longjmp(current_arena.exhausted, 1);
}

#define DEFINE_UNUSED_SYMBOL(name) [[noreturn, gnu::alias("abandon_name")]] void name(void)
DEFINE_UNUSED_SYMBOL(llvm_unwind_resume);
DEFINE_UNUSED_SYMBOL(llvm_terminate);
DEFINE_UNUSED_SYMBOL(llvm_delete_32);
DEFINE_UNUSED_SYMBOL(llvm_delete_64);
DEFINE_UNUSED_SYMBOL(llvm_abort_message);
DEFINE_UNUSED_SYMBOL(llvm_begin_catch);
DEFINE_UNUSED_SYMBOL(llvm_personality);
DEFINE_UNUSED_SYMBOL(llvm_class_type_info);
DEFINE_UNUSED_SYMBOL(llvm_si_class_type_info);

void llvm_demangler_prepare(struct llvm_demangler *demangler)
{
    if (!demangler->small_arena)
        demangler->small_arena = memory_allocate(SMALL_ARENA_SIZE);
}

void llvm_demangler_release(struct llvm_demangler *demangler)
{
    if (demangler->large_arena)
        munmap(demangler->large_arena, LARGE_ARENA_SIZE);
    demangler->large_arena = nullptr;
}

const char *llvm_demangle(struct llvm_demangler *demangler, const char *name)
{
    current_arena.demangler = demangler;
    current_arena.next = demangler->small_arena;
    current_arena.remaining_size = SMALL_ARENA_SIZE;
    if (setjmp(current_arena.exhausted) != 0)
        return nullptr;
    return llvm_cxa_demangle(name, nullptr, nullptr, nullptr);
}

void llvm_demangler_deinit(struct llvm_demangler *demangler)
{
    memory_free(demangler->small_arena);
}
