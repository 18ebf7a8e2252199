/* Borrowed byte strings, unaligned little-endian access and variable-length integers. */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || !defined(__SIZEOF_INT128__)
#error "tuplekit needs a 64-bit little-endian target"
#endif

__extension__ typedef __int128 Int128 __attribute__((aligned(8)));
__extension__ typedef unsigned __int128 Uint128 __attribute__((aligned(8)));

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

/* Buffers and arenas keep this many bytes usable past their end, so loops may work in whole words. */
enum { PADDING = 64 };

typedef struct {
    const uint8_t *data;
    size_t size;
} Slice;

/* For printf's "%.*s". */
#define SLICE_ARGS(slice) (int)(slice).size, (const char *)(slice).data

static inline Slice slice_of(const char *text) { return (Slice){(const uint8_t *)text, strlen(text)}; }

static inline Slice slice_between(const uint8_t *start, const uint8_t *end) {
    return (Slice){start, (size_t)(end - start)};
}

static inline Slice slice_from(Slice slice, size_t start) { return (Slice){slice.data + start, slice.size - start}; }

/* Copies as much as there is room for, from `*given` on, moves that on, and returns how much. */
static inline size_t slice_give(Slice slice, size_t *given, uint8_t *to, size_t room) {
    size_t size = MIN(room, slice.size - *given);
    if (size)
        memcpy(to, slice.data + *given, size);
    *given += size;
    return size;
}

static inline bool slice_equal(Slice a, Slice b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline int slice_compare(Slice a, Slice b) {
    int order = a.size && b.size ? memcmp(a.data, b.data, MIN(a.size, b.size)) : 0;
    return order ? COMPARE(order, 0) : COMPARE(a.size, b.size);
}

static inline bool slice_starts_with(Slice text, Slice prefix) {
    return text.size >= prefix.size && slice_equal((Slice){text.data, prefix.size}, prefix);
}

static inline bool is_digit(uint8_t byte) { return (uint8_t)(byte - '0') < 10; }

static inline bool is_letter(uint8_t byte) { return (uint8_t)((byte | 0x20) - 'a') < 26; }

static inline uint8_t ascii_lower(uint8_t byte) { return is_letter(byte) ? byte | 0x20 : byte; }

/* -1 for a byte that is no hexadecimal digit. */
static inline int hex_value(uint8_t byte) {
    uint8_t letter = (uint8_t)((byte | 0x20) - 'a');
    return is_digit(byte) ? byte - '0' : letter < 6 ? 10 + letter : -1;
}

static inline bool slice_equal_ignoring_case(Slice a, Slice b) {
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++)
        if (ascii_lower(a.data[i]) != ascii_lower(b.data[i]))
            return false;
    return true;
}

static inline bool slice_is_word(Slice text, const char *word) {
    return slice_equal_ignoring_case(text, slice_of(word));
}

static inline Slice slice_trim(Slice text) {
    while (text.size && (text.data[0] == ' ' || text.data[0] == '\t'))
        text = slice_from(text, 1);
    while (text.size && (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == '\t'))
        text.size--;
    return text;
}

#define DEFINE_ACCESS(bits) \
    static inline uint##bits##_t load##bits(const void *from) { \
        uint##bits##_t value; \
        memcpy(&value, from, sizeof value); \
        return value; \
    } \
    static inline void store##bits(void *to, uint##bits##_t value) { memcpy(to, &value, sizeof value); }
DEFINE_ACCESS(16)
DEFINE_ACCESS(32)
DEFINE_ACCESS(64)
#undef DEFINE_ACCESS

/* The first `size` (at most 8) bytes of padded memory, as a number. */
static inline uint64_t load_short(const uint8_t *from, size_t size) {
    return load64(from) & (size >= 8 ? UINT64_MAX : (UINT64_C(1) << (8 * size)) - 1);
}

/* The first eight bytes of padded text, as a number that sorts as they do. */
static inline uint64_t slice_leading_bytes(Slice text) { return __builtin_bswap64(load_short(text.data, text.size)); }

/* Most texts differ in their first bytes. */
static inline int slice_compare_padded(Slice a, Slice b) {
    uint64_t first = slice_leading_bytes(a), second = slice_leading_bytes(b);
    return first != second ? COMPARE(first, second) : slice_compare(a, b);
}

/* A memcmp for equality of padded memory, without a call for the usual sizes. */
static inline bool equal_padded(const uint8_t *a, const uint8_t *b, size_t size) {
    if (size <= 8)
        return load_short(a, size) == load_short(b, size);
    if (size > 64)
        return memcmp(a, b, size) == 0;
    uint64_t different = load64(a + size - 8) ^ load64(b + size - 8);
    for (size_t at = 0; at + 8 < size; at += 8)
        different |= load64(a + at) ^ load64(b + at);
    return !different;
}

/* Sixteen bytes, which compare in one instruction on any CPU that has vectors. */
typedef uint8_t Bytes __attribute__((vector_size(16), aligned(1), may_alias));

/* Where the result of such a comparison first holds, or 16. */
static inline size_t bytes_first_set(Bytes found) {
    typedef uint64_t Words __attribute__((vector_size(16)));
    uint64_t low = ((Words)found)[0], high = ((Words)found)[1];
    return low ? (size_t)__builtin_ctzll(low) / 8 : high ? 8 + (size_t)__builtin_ctzll(high) / 8 : 16;
}

/* Thirty-two bytes. Texts that fit in one block are handled without a branch on their size. */
typedef uint64_t Block __attribute__((vector_size(32), aligned(1), may_alias));

/* Ones in the first `size` (at most 32) bytes. */
static inline const Block *block_mask(size_t size) {
    static const uint64_t ones[8] __attribute__((aligned(64))) = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    return (const Block *)((const uint8_t *)ones + 32 - size);
}

/* The same as equal_padded, for sizes that vary from call to call. */
static inline bool equal_blocks(const uint8_t *a, const uint8_t *b, size_t size) {
    Block different = {0};
    for (; size > 32; a += 32, b += 32, size -= 32)
        different |= *(const Block *)a ^ *(const Block *)b;
    different |= (*(const Block *)a ^ *(const Block *)b) & *block_mask(size);
    return !(different[0] | different[1] | different[2] | different[3]);
}

/* A memcpy for short texts that reads and writes up to 32 bytes too many. Returns the end of the copy. */
static inline uint8_t *copy_padded(uint8_t *to, const uint8_t *from, size_t size) {
    *(Block *)to = *(const Block *)from;
    for (size_t done = 32; done < size; done += 32)
        *(Block *)(to + done) = *(const Block *)(from + done);
    return to + size;
}

static inline size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

static inline Uint128 zigzag_encode(Int128 value) { return ((Uint128)value << 1) ^ (Uint128)(value >> 127); }

static inline Int128 zigzag_decode(Uint128 value) { return (Int128)((value >> 1) ^ (0 - (value & 1))); }

enum { VARINT_MAX = 19 };

static inline uint8_t *varint_put(uint8_t *to, Uint128 value) {
    for (; value >= 0x80; value >>= 7)
        *to++ = (uint8_t)(value | 0x80);
    *to = (uint8_t)value;
    return to + 1;
}

/* Reads untrusted bytes. A read past the end gives zeros and sets `failed`, to be checked once. */
typedef struct {
    const uint8_t *at, *end;
    bool failed;
} Cursor;

static inline Cursor cursor_over(Slice bytes) { return (Cursor){bytes.data, bytes.data + bytes.size, false}; }

static inline size_t cursor_left(const Cursor *cursor) { return (size_t)(cursor->end - cursor->at); }

static inline void cursor_fail(Cursor *cursor) {
    cursor->at = cursor->end;
    cursor->failed = true;
}

static inline Slice cursor_take(Cursor *cursor, Uint128 size) {
    if (size > cursor_left(cursor)) {
        cursor_fail(cursor);
        size = 0;
    }
    cursor->at += (size_t)size;
    return (Slice){cursor->at - (size_t)size, (size_t)size};
}

/* An unsigned number of `size` (at most 8) bytes. */
static inline uint64_t cursor_number(Cursor *cursor, size_t size) {
    uint64_t value = 0;
    Slice bytes = cursor_take(cursor, size);
    if (bytes.size == size)
        memcpy(&value, bytes.data, size);
    return value;
}

static inline uint8_t cursor_byte(Cursor *cursor) { return (uint8_t)cursor_number(cursor, 1); }

static inline Uint128 cursor_varint(Cursor *cursor) {
    Uint128 value = 0;
    for (unsigned shift = 0; shift < 128 && cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        value |= (Uint128)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(cursor);
    return 0;
}

/* A varint length, then that many bytes. */
static inline Slice cursor_text(Cursor *cursor) { return cursor_take(cursor, cursor_varint(cursor)); }

#endif
