/* approx_count_distinct, by HyperLogLog. Until there are many hashes it keeps them all, and is exact. */
#include "colscan/aggregate.h"

#include <math.h>
#include <stdlib.h>

enum { INDEX_BITS = 14, REGISTERS = 1 << INDEX_BITS, MOST_RANK = 64 - INDEX_BITS + 1 };
enum { MOST_EXACT = 256, MOST_LISTED = 1024, LOOK_AHEAD = 16 };

typedef struct {
    uint8_t *registers;
    uint64_t *hashes; /* as they came: to append one touches less memory than to look for it */
    uint32_t count, capacity;
} Sketch;

/* Partial results store it, so it is the same in every process and every release. */
static uint64_t stable_hash(Slice bytes) {
    uint64_t hash = bytes.size;
    for (size_t at = 0; at <= bytes.size; at += 8) {
        hash += load_short(bytes.data + at, bytes.size - at) + UINT64_C(0x9e3779b97f4a7c15);
        hash = (hash ^ hash >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
        hash = (hash ^ hash >> 27) * UINT64_C(0x94d049bb133111eb);
        hash ^= hash >> 31;
    }
    return hash;
}

static uint8_t *register_for(uint8_t *registers, uint64_t hash) { return &registers[hash >> (64 - INDEX_BITS)]; }

static void raise_register(uint8_t *registers, uint64_t hash) {
    uint8_t rank = (uint8_t)(__builtin_clzll(hash << INDEX_BITS | UINT64_C(1) << (INDEX_BITS - 1)) + 1);
    uint8_t *chosen = register_for(registers, hash);
    *chosen = MAX(*chosen, rank);
}

/* Returns the sketch's own registers, or else fills `room` from its hashes. */
static uint8_t *registers_of(const Sketch *sketch, uint8_t *room) {
    if (sketch->registers || !room)
        return sketch->registers;
    memset(room, 0, REGISTERS);
    for (uint32_t i = 0; i < sketch->count; i++)
        raise_register(room, sketch->hashes[i]);
    return room;
}

static bool use_registers(Sketch *sketch, Arena *heap) {
    if (!sketch->registers)
        sketch->registers = registers_of(sketch, ARENA_ARRAY(heap, uint8_t, REGISTERS));
    return sketch->registers;
}

/* Stops, and returns most + 1, if there are more. `most` is a power of two. `distinct` may be the sketch's hashes. */
static uint32_t find_distinct(const Sketch *sketch, uint64_t *distinct, uint32_t most) {
    uint16_t slots[4 * MOST_LISTED];
    const uint32_t mask = 8 * most - 1;
    uint32_t count = 0;
    memset(slots, 0, (mask + 1) * sizeof *slots);
    for (uint32_t i = 0; i < sketch->count; i++) {
        uint64_t hash = sketch->hashes[i];
        uint32_t at = hash & mask;
        while (slots[at] && distinct[slots[at] - 1] != hash)
            at = (at + 1) & mask;
        if (slots[at])
            continue;
        if (count == most)
            return most + 1;
        distinct[count++] = hash;
        slots[at] = (uint16_t)count;
    }
    return count;
}

/* Drops repeats if that frees half of the list, and else takes a longer list, or the registers. */
static bool make_room(Sketch *sketch, Arena *heap) {
    const uint32_t half = sketch->capacity / 2, distinct = half ? find_distinct(sketch, sketch->hashes, half) : 1;
    if (distinct <= half) {
        sketch->count = distinct;
        return true;
    }
    if (sketch->capacity == MOST_LISTED)
        return use_registers(sketch, heap);
    sketch->capacity = MAX(4 * sketch->capacity, 4U);
    uint64_t *longer = ARENA_ARRAY(heap, uint64_t, sketch->capacity);
    sketch->hashes = longer && half ? memcpy(longer, sketch->hashes, sketch->count * sizeof *longer) : longer;
    return longer;
}

static inline bool add_hash(Sketch *sketch, uint64_t hash, Arena *heap) {
    if (!sketch->registers && sketch->count == sketch->capacity && !make_room(sketch, heap))
        return false;
    if (sketch->registers)
        raise_register(sketch->registers, hash);
    else
        sketch->hashes[sketch->count++] = hash;
    return true;
}

/* Over MOST_EXACT if the count is to be estimated. */
static uint32_t count_exactly(const Sketch *sketch, uint64_t distinct[MOST_EXACT]) {
    uint32_t most = 2;
    while (most < MIN(sketch->count, (uint32_t)MOST_EXACT))
        most *= 2;
    return sketch->registers ? REGISTERS : find_distinct(sketch, distinct, most);
}

/* A value is hashed as its text, without trailing zeros, so that its type does not matter. */
static uint64_t hash_value(Evaluator *evaluator, Value value) {
    if (kind_is_text(value.kind))
        return stable_hash(value.text);
    value = value_canonical(value);
    evaluator->text.size = 0;
    evaluator->context.zone = NULL;
    value_append_text(&evaluator->text, &value, &evaluator->context);
    return stable_hash(buffer_slice(&evaluator->text));
}

static uint64_t hash_integer(int64_t integer) {
    uint8_t text[NUMBER_TEXT_MAX + PADDING];
    return stable_hash(slice_between(text, number_put_long(text, integer)));
}

/* The hashes come first, so that what each will touch can be fetched ahead. */
static bool sketch_many(Folding *folding, Targets *targets, Vector *values) {
    if (!aggregate_flatten(folding, targets, values))
        return false;
    Evaluator *evaluator = folding->evaluator;
    const uint32_t *rows = targets->rows.rows, count = targets->rows.count;
    Sketch *sketches = (Sketch *)(void *)targets->states;
    uint64_t *hashes = EVALUATOR_ARRAY(evaluator, uint64_t, count);
    const bool has_integers = values->layout == LAYOUT_INTEGER && kind_is_integer(values->kind);
    for (uint32_t i = 0; hashes && i < count; i++) {
        __builtin_prefetch(&sketches[targets->groups[rows[i]]]);
        hashes[i] =
            has_integers ? hash_integer(values->integers[rows[i]]) : hash_value(evaluator, vector_get(values, rows[i]));
    }
    bool added = hashes && !evaluator->text.failed;
    for (uint32_t i = 0; added && i < count; i++) {
        uint32_t later = MIN(i + LOOK_AHEAD, count - 1);
        const Sketch *ahead = &sketches[targets->groups[rows[later]]];
        if (ahead->registers)
            __builtin_prefetch(register_for(ahead->registers, hashes[later]), 1);
        else if (ahead->hashes)
            __builtin_prefetch(ahead->hashes + ahead->count, 1);
        added = add_hash(&sketches[targets->groups[rows[i]]], hashes[i], folding->heap);
    }
    targets->rows.count = 0;
    return evaluator_check(evaluator, added);
}

static int compare_hashes(const void *a, const void *b) { return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b); }

/* A partial result is the same for any order of the rows. */
static void save_sketch(const Folding *folding, const void *state, Buffer *out) {
    Sketch sketch = *(const Sketch *)state;
    uint64_t distinct[MOST_EXACT];
    uint8_t room[REGISTERS];
    if (folding->portable) {
        uint32_t count = count_exactly(&sketch, distinct);
        if (count > MOST_EXACT) {
            sketch.registers = registers_of(&sketch, room);
        } else {
            qsort(distinct, count, sizeof *distinct, compare_hashes);
            sketch = (Sketch){.hashes = distinct, .count = count};
        }
    }
    buffer_append_varint(out, sketch.registers ? REGISTERS : sketch.count);
    if (sketch.registers)
        buffer_append(out, sketch.registers, REGISTERS);
    else
        buffer_append(out, sketch.hashes, sketch.count * sizeof *sketch.hashes);
}

static bool merge_sketch(Folding *folding, void *state, Cursor *saved) {
    Sketch *sketch = state;
    Uint128 count = cursor_varint(saved);
    bool merged = count != REGISTERS || use_registers(sketch, folding->heap);
    Slice registers = cursor_take(saved, count == REGISTERS && merged ? REGISTERS : 0);
    uint8_t *own = sketch->registers;
    for (size_t i = 0; i < registers.size; i++)
        own[i] = MAX(own[i], MIN(registers.data[i], (uint8_t)MOST_RANK));
    for (; merged && count && count != REGISTERS && !saved->failed; count--)
        merged = add_hash(sketch, cursor_number(saved, 8), folding->heap);
    return evaluator_check(folding->evaluator, merged);
}

/* Sets how many registers hold each rank. */
static void count_ranks(const Sketch *sketch, uint32_t ranks[MOST_RANK + 1]) {
    uint8_t room[REGISTERS];
    const uint8_t *registers = registers_of(sketch, room);
    for (uint32_t i = 0; registers == room && i < sketch->count; i++) {
        uint8_t *raised = register_for(room, sketch->hashes[i]);
        ranks[*raised]++;
        *raised = 0;
    }
    /* Most are often empty, and counting those one by one would wait on each store. */
    for (size_t i = 0; registers != room && i < REGISTERS; i += sizeof(uint64_t))
        for (uint64_t eight = load64(registers + i); eight;) {
            unsigned shift = (unsigned)__builtin_ctzll(eight) / 8 * 8;
            ranks[eight >> shift & 0xff]++;
            eight &= ~(UINT64_C(0xff) << shift);
        }
    ranks[0] = REGISTERS;
    for (size_t rank = 1; rank <= MOST_RANK; rank++)
        ranks[0] -= ranks[rank];
}

/* Ertl's estimator, which needs no table of corrections. Its term for full registers is nil with 64-bit hashes. */
static bool finish_sketch(Folding *folding, void *state, Value *result) {
    (void)folding;
    uint64_t distinct[MOST_EXACT];
    *result = value_long(count_exactly(state, distinct));
    if (result->integer <= MOST_EXACT)
        return true;
    uint32_t ranks[MOST_RANK + 1] = {0};
    count_ranks(state, ranks);
    double sum = 0, empty = (double)ranks[0] / REGISTERS, series = empty, weight = 1;
    for (int rank = MOST_RANK; rank > 0; rank--)
        sum = (sum + ranks[rank]) / 2;
    for (int i = 0; i < 64; i++) {
        empty *= empty;
        series += empty * weight;
        weight *= 2;
    }
    *result = value_long(llround(fmin((double)REGISTERS * REGISTERS / (2 * M_LN2) / (sum + REGISTERS * series), 1e18)));
    return true;
}

const Aggregate sketch_aggregates[] = {
    {"approx_count_distinct", 1, sizeof(Sketch), aggregate_long_type, NULL, save_sketch, merge_sketch, finish_sketch,
     .add_many = sketch_many},
    {0},
};
