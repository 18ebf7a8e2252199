/* Many allocations with one lifetime. Zero-initialise it to start. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/bytes.h"

typedef struct ArenaBlock ArenaBlock;

typedef struct {
    ArenaBlock *first, *current;
    size_t used;
    size_t size; /* of all its blocks */
    bool avoids_huge_pages;
} Arena;

typedef struct {
    ArenaBlock *block;
    size_t used;
} ArenaMark;

/* Each returns memory aligned to 8 with PADDING readable after it, or NULL. */
void *arena_allocate(Arena *arena, size_t size);
void *arena_zeroed(Arena *arena, size_t size);
/* The copy is followed by a NUL byte. */
void *arena_copy(Arena *arena, const void *bytes, size_t size);

#define ARENA_ARRAY(arena, type, count) ((type *)arena_allocate(arena, sizeof(type) * (count)))
#define ARENA_ZEROED(arena, type, count) ((type *)arena_zeroed(arena, sizeof(type) * (count)))

static inline ArenaMark arena_mark(const Arena *arena) { return (ArenaMark){arena->current, arena->used}; }

/* Ends the life of all that was allocated since the mark, and keeps the memory for reuse. */
static inline void arena_rewind(Arena *arena, ArenaMark mark) {
    arena->current = mark.block;
    arena->used = mark.used;
}

static inline void arena_reset(Arena *arena) { arena_rewind(arena, (ArenaMark){0}); }

void arena_free(Arena *arena);

#endif
