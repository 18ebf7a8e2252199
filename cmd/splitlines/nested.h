/* Text as a value of a declared type, nested ones included. */
#ifndef SPLITLINES_NESTED_H
#define SPLITLINES_NESTED_H

#include "tuple/value.h"

/* Each appends a tagged value, and returns false if the padded text is not of that type. */
bool nested_from_json(Slice text, const Field *type, const Zone *zone, Buffer *out, Arena *arena);
/* As PigStorage writes it: (a,b), {(a),(b)} and [k#v]. */
bool nested_from_pig(Slice text, const Field *type, const Zone *zone, Buffer *out);

#endif
