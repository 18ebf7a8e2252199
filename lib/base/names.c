#include "base/names.h"

#include "base/hash.h"

#include <stdlib.h>

struct NameSlot {
    Slice name;
    uint32_t number;
    bool used;
};

/* Not hash_padded, since a name need not be padded. */
static uint64_t hash_name(Slice name, bool ignores_case) {
    uint64_t hash = name.size;
    for (size_t at = 0; at < name.size; at += 8) {
        uint64_t word = 0;
        for (size_t i = at; i < MIN(at + 8, name.size); i++)
            word = word << 8 | (ignores_case ? ascii_lower(name.data[i]) : name.data[i]);
        hash = hash_word(hash ^ word);
    }
    return hash;
}

static NameSlot *find_slot(const Names *names, Slice name) {
    for (size_t at = hash_name(name, names->ignores_case) >> 32;; at++) {
        NameSlot *slot = &names->slots[at & (names->capacity - 1)];
        if (!slot->used)
            return slot;
        if (names->ignores_case ? slice_equal_ignoring_case(slot->name, name) : slice_equal(slot->name, name))
            return slot;
    }
}

uint32_t names_find(const Names *names, Slice name) {
    const NameSlot *slot = names->capacity ? find_slot(names, name) : NULL;
    return slot && slot->used ? slot->number : NAME_MISSING;
}

static bool grow(Names *names) {
    Names old = *names;
    names->capacity = MAX(2 * old.capacity, (size_t)32);
    names->slots = calloc(names->capacity, sizeof *names->slots);
    if (!names->slots) {
        *names = old;
        return false;
    }
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].used)
            *find_slot(names, old.slots[i].name) = old.slots[i];
    free(old.slots);
    return true;
}

bool names_set(Names *names, Slice name, uint32_t number) {
    if (2 * names->count >= names->capacity && !grow(names))
        return false;
    NameSlot *slot = find_slot(names, name);
    if (!slot->used)
        names->count++;
    *slot = (NameSlot){name, number, true};
    return true;
}

void names_free(Names *names) {
    free(names->slots);
    *names = (Names){.ignores_case = names->ignores_case};
}
