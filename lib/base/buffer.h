/* A growing, owned byte array. Zero-initialise it to start. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include "base/bytes.h"
#include "base/error.h"

/* A failed allocation sets `failed` and drops that write, so a run of appends needs one buffer_check. */
typedef struct {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
} Buffer;

uint8_t *buffer_grow(Buffer *buffer, size_t more);
/* Large blocks from malloc are much faster in huge pages, for which they must first be given a fitting size. */
size_t buffer_fit_huge_pages(size_t size);
void buffer_prefer_huge_pages(void *memory, size_t size);
void buffer_free(Buffer *buffer);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_append_repeated(Buffer *buffer, uint8_t byte, size_t count);
/* Extends it to `size` with that byte, if it is shorter. False if it has failed, now or before. */
bool buffer_fill_to(Buffer *buffer, uint8_t byte, size_t size);
/* Removes the first `size` bytes. */
void buffer_drop(Buffer *buffer, size_t size);
/* The content as a C string, valid until the next change. */
const char *buffer_string(Buffer *buffer);

/* Room for `more` bytes and PADDING at the end, or NULL. The size is unchanged; the data may move. */
static inline uint8_t *buffer_reserve(Buffer *buffer, size_t more) {
    return LIKELY(more < buffer->capacity - buffer->size) ? buffer->data + buffer->size : buffer_grow(buffer, more);
}

/* Adds `more` uninitialised bytes and returns them, or NULL. */
static inline void *buffer_extend(Buffer *buffer, size_t more) {
    uint8_t *room = buffer_reserve(buffer, more);
    if (room)
        buffer->size += more;
    return room;
}

static inline void buffer_end_at(Buffer *buffer, const uint8_t *end) { buffer->size = (size_t)(end - buffer->data); }

static inline void buffer_append(Buffer *buffer, const void *bytes, size_t size) {
    uint8_t *room = buffer_extend(buffer, size);
    if (room && size)
        memcpy(room, bytes, size);
}

static inline void buffer_append_slice(Buffer *buffer, Slice bytes) { buffer_append(buffer, bytes.data, bytes.size); }

static inline void buffer_append_string(Buffer *buffer, const char *text) { buffer_append(buffer, text, strlen(text)); }

static inline void buffer_append_byte(Buffer *buffer, uint8_t byte) { buffer_append(buffer, &byte, 1); }

/* The low `size` bytes of `value`, little-endian. */
static inline void buffer_append_number(Buffer *buffer, uint64_t value, size_t size) {
    buffer_append(buffer, &value, size);
}

static inline void buffer_append_varint(Buffer *buffer, Uint128 value) {
    uint8_t *room = buffer_reserve(buffer, VARINT_MAX);
    if (room)
        buffer_end_at(buffer, varint_put(room, value));
}

/* What cursor_text reads. */
static inline void buffer_append_text(Buffer *buffer, Slice text) {
    buffer_append_varint(buffer, text.size);
    buffer_append_slice(buffer, text);
}

static inline Slice buffer_slice(const Buffer *buffer) {
    static const uint8_t nothing[PADDING];
    return buffer->data ? (Slice){buffer->data, buffer->size} : (Slice){nothing, 0};
}

static inline bool buffer_check(const Buffer *buffer, Error *error) { return !buffer->failed || error_memory(error); }

/* For a buffer used as an array of `type`. */
#define BUFFER_ITEMS(buffer, type) ((type *)(void *)(buffer)->data)
#define BUFFER_COUNT(buffer, type) ((buffer)->size / sizeof(type))
#define BUFFER_EACH(type, item, buffer) \
    for (__typeof__(type) *(item) = BUFFER_ITEMS(buffer, type); \
         (item) && (item) < BUFFER_ITEMS(buffer, type) + BUFFER_COUNT(buffer, type); (item)++)

#endif
