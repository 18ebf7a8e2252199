/* A map from names to numbers. Zero-initialise it to start. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include "base/bytes.h"

#define NAME_MISSING UINT32_MAX

typedef struct NameSlot NameSlot;

typedef struct {
    NameSlot *slots;
    size_t capacity, count;
    bool ignores_case;
} Names;

/* NAME_MISSING if the name was never added. */
uint32_t names_find(const Names *names, Slice name);
/* Borrows the name, and replaces its number if it has one. False if memory ran out. */
bool names_set(Names *names, Slice name, uint32_t number);
void names_free(Names *names);

#endif
