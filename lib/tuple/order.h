/* The one order in which values sort, as a comparison and as keys that memcmp compares. */
#ifndef TUPLE_ORDER_H
#define TUPLE_ORDER_H

#include "tuple/value.h"

/*
 * Booleans; numbers by value, untyped ties by their bytes; times; text in byte order; nested values; null.
 * Text must be padded. The caller checks `scratch` for failure.
 */
int order_compare(const Value *a, const Value *b, Buffer *scratch);

/* Appends a key that is no other key's prefix, so keys can be joined. Null is last in both directions. */
void order_append_key(Buffer *out, const Value *value, bool descending);

#endif
