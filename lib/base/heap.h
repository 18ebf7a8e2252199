/* A binary heap of pointers, for merging. */
#ifndef BASE_HEAP_H
#define BASE_HEAP_H

#include "base/bytes.h"

/* Restores the order below `at`. It is inlined, so that `comes_first` is too. */
ALWAYS_INLINE void heap_sift_down(void **heap, size_t count, size_t at,
                                  bool (*comes_first)(const void *, const void *)) {
    void *moved = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && comes_first(heap[child + 1], heap[child]);
        if (!comes_first(heap[child], moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

#endif
