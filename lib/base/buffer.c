#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 * 1024 * 1024, LARGE = 2 * HUGE_PAGE, MALLOC_HEADER = 64 };

/* The kernel aligns a mapping to huge pages only if its size is a whole number of them. */
size_t buffer_fit_huge_pages(size_t size) {
    return size < LARGE ? size : round_up(size + MALLOC_HEADER, HUGE_PAGE) - MALLOC_HEADER;
}

void buffer_prefer_huge_pages(void *memory, size_t size) {
    if (size < LARGE)
        return;
    size_t before = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    madvise((uint8_t *)memory - before, before + size, MADV_HUGEPAGE);
}

uint8_t *buffer_grow(Buffer *buffer, size_t more) {
    size_t capacity = MAX(buffer->size + more + PADDING, buffer->capacity + buffer->capacity / 2);
    capacity = buffer_fit_huge_pages(capacity + PADDING) - PADDING;
    uint8_t *data = more < SIZE_MAX / 4 ? realloc(buffer->data, capacity + PADDING) : NULL;
    if (!data) {
        buffer->failed = true;
        return NULL;
    }
    buffer_prefer_huge_pages(data, capacity + PADDING);
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->size;
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = buffer_extend(buffer, size);
    va_start(arguments, format);
    if (room)
        vsnprintf(room, size + 1, format, arguments);
    va_end(arguments);
}

void buffer_append_repeated(Buffer *buffer, uint8_t byte, size_t count) {
    uint8_t *room = buffer_extend(buffer, count);
    if (room)
        memset(room, byte, count);
}

bool buffer_fill_to(Buffer *buffer, uint8_t byte, size_t size) {
    if (size > buffer->size)
        buffer_append_repeated(buffer, byte, size - buffer->size);
    return !buffer->failed;
}

void buffer_drop(Buffer *buffer, size_t size) {
    buffer->size -= size;
    if (size && buffer->size)
        memmove(buffer->data, buffer->data + size, buffer->size);
}

const char *buffer_string(Buffer *buffer) {
    if (!buffer->data)
        return "";
    buffer->data[buffer->size] = 0;
    return (const char *)buffer->data;
}
