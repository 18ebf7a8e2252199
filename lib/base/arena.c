#include "base/arena.h"

#include "base/buffer.h"

#include <stdlib.h>

struct ArenaBlock {
    ArenaBlock *next;
    size_t capacity;
    uint8_t data[];
};

static ArenaBlock *make_block(const Arena *arena, size_t size) {
    const size_t overhead = sizeof(ArenaBlock) + PADDING;
    size_t usual = MIN(MAX(arena->size / 4, 16 * KIB), 16 * MIB);
    size_t total = buffer_fit_huge_pages(MAX(size + size / 8, usual) + overhead);
    ArenaBlock *block = malloc(total);
    if (!block)
        return NULL;
    *block = (ArenaBlock){.capacity = total - overhead};
    if (!arena->avoids_huge_pages)
        buffer_prefer_huge_pages(block, total);
    return block;
}

/* Moves on to a block with room for `size`. Spare blocks that are too small are freed, not piled up. */
static bool advance(Arena *arena, size_t size) {
    ArenaBlock **link = arena->current ? &arena->current->next : &arena->first;
    ArenaBlock *spare = *link;
    if (!spare || spare->capacity < size) {
        ArenaBlock *block = make_block(arena, size);
        if (!block)
            return false;
        arena->size += block->capacity;
        if (spare) {
            block->next = spare->next;
            arena->size -= spare->capacity;
            free(spare);
        }
        *link = block;
    }
    arena->current = *link;
    arena->used = 0;
    return true;
}

void *arena_allocate(Arena *arena, size_t size) {
    if (size > SIZE_MAX / 4)
        return NULL;
    size = round_up(size, 8);
    if ((!arena->current || size > arena->current->capacity - arena->used) && !advance(arena, size))
        return NULL;
    arena->used += size;
    return arena->current->data + arena->used - size;
}

void *arena_zeroed(Arena *arena, size_t size) {
    void *memory = arena_allocate(arena, size);
    return memory ? memset(memory, 0, size) : NULL;
}

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
    uint8_t *copy = arena_allocate(arena, size + 1);
    if (!copy)
        return NULL;
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = 0;
    return copy;
}

void arena_free(Arena *arena) {
    for (ArenaBlock *block = arena->first, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *arena = (Arena){0};
}
