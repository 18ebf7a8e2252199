/* approx_count_distinct, by HyperLogLog. Until there are many hashes it keeps them all, and is exact. */
#include "colscan/aggregate.h"

#include <math.h>

enum { INDEX_BITS = 14, REGISTERS = 1 << INDEX_BITS, MOST_HASHES = 256, MOST_RANK = 64 - INDEX_BITS + 1 };
enum { LOOK_AHEAD = 8 };

typedef struct {
    uint8_t *registers;
    uint64_t *hashes; /* sorted */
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

static void raise_register(uint8_t *registers, uint64_t hash) {
    uint8_t rank = (uint8_t)(__builtin_clzll(hash << INDEX_BITS | UINT64_C(1) << (INDEX_BITS - 1)) + 1);
    uint8_t *chosen = &registers[hash >> (64 - INDEX_BITS)];
    *chosen = MAX(*chosen, rank);
}

static bool use_registers(Sketch *sketch, Arena *heap) {
    if (!sketch->registers) {
        sketch->registers = arena_zeroed(heap, REGISTERS);
        for (uint32_t i = 0; sketch->registers && i < sketch->count; i++)
            raise_register(sketch->registers, sketch->hashes[i]);
    }
    return sketch->registers;
}

/* Hashes are spread evenly, so each lies near this place. */
static uint32_t guess_place(const Sketch *sketch, uint64_t hash) {
    return (uint32_t)((hash >> 32) * sketch->count >> 32);
}

static bool add_hash(Sketch *sketch, uint64_t hash, Arena *heap) {
    uint32_t at = guess_place(sketch, hash);
    if (!sketch->registers) {
        while (at && sketch->hashes[at - 1] >= hash)
            at--;
        while (at < sketch->count && sketch->hashes[at] < hash)
            at++;
        if (at < sketch->count && sketch->hashes[at] == hash)
            return true;
    }
    if (sketch->registers || sketch->count == MOST_HASHES) {
        if (use_registers(sketch, heap))
            raise_register(sketch->registers, hash);
        return sketch->registers;
    }
    if (sketch->count == sketch->capacity) {
        sketch->capacity = MAX(4 * sketch->capacity, 4U);
        uint64_t *larger = ARENA_ARRAY(heap, uint64_t, sketch->capacity);
        if (!larger)
            return false;
        sketch->hashes = sketch->count ? memcpy(larger, sketch->hashes, sketch->count * sizeof hash) : larger;
    }
    memmove(sketch->hashes + at + 1, sketch->hashes + at, (sketch->count++ - at) * sizeof hash);
    sketch->hashes[at] = hash;
    return true;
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

/* The hashes come first, so that what each will touch can be fetched ahead. */
static bool sketch_many(Folding *folding, Targets *targets, const Vector *values) {
    Evaluator *evaluator = folding->evaluator;
    const uint32_t *rows = targets->rows.rows, count = targets->rows.count;
    Sketch *sketches = (Sketch *)(void *)targets->states;
    uint64_t *hashes = EVALUATOR_ARRAY(evaluator, uint64_t, count);
    for (uint32_t i = 0; hashes && i < count; i++) {
        __builtin_prefetch(&sketches[targets->groups[rows[i]]]);
        hashes[i] = hash_value(evaluator, vector_get(values, rows[i]));
    }
    bool added = hashes && !evaluator->text.failed;
    for (uint32_t i = 0; added && i < count; i++) {
        uint32_t later = MIN(i + LOOK_AHEAD, count - 1);
        const Sketch *ahead = &sketches[targets->groups[rows[later]]];
        if (ahead->registers)
            __builtin_prefetch(&ahead->registers[hashes[later] >> (64 - INDEX_BITS)]);
        for (size_t at = ahead->registers ? ahead->count : guess_place(ahead, hashes[later]); at < ahead->count;
             at += 8)
            __builtin_prefetch(&ahead->hashes[at]);
        added = add_hash(&sketches[targets->groups[rows[i]]], hashes[i], folding->heap);
    }
    targets->rows.count = 0;
    return evaluator_check(evaluator, added);
}

static void save_sketch(const Folding *folding, const void *state, Buffer *out) {
    (void)folding;
    const Sketch *sketch = state;
    buffer_append_varint(out, sketch->registers ? REGISTERS : sketch->count);
    if (sketch->registers)
        buffer_append(out, sketch->registers, REGISTERS);
    else
        buffer_append(out, sketch->hashes, sketch->count * sizeof *sketch->hashes);
}

static bool merge_sketch(Folding *folding, void *state, Cursor *saved) {
    Sketch *sketch = state;
    Uint128 count = cursor_varint(saved);
    bool merged = count != REGISTERS || use_registers(sketch, folding->heap);
    Slice registers = cursor_take(saved, count == REGISTERS && merged ? REGISTERS : 0);
    for (size_t i = 0; i < registers.size; i++)
        sketch->registers[i] = MAX(sketch->registers[i], MIN(registers.data[i], (uint8_t)MOST_RANK));
    for (; merged && count && count != REGISTERS && !saved->failed; count--)
        merged = add_hash(sketch, cursor_number(saved, 8), folding->heap);
    return evaluator_check(folding->evaluator, merged);
}

/* Ertl's estimator, which needs no table of corrections. Its term for full registers is nil with 64-bit hashes. */
static bool finish_sketch(Folding *folding, void *state, Value *result) {
    (void)folding;
    const Sketch *sketch = state;
    *result = value_long(sketch->count);
    if (!sketch->registers)
        return true;
    uint32_t ranks[MOST_RANK + 1] = {0};
    /* Most are often empty, and counting those one by one would wait on each store. */
    ranks[0] = REGISTERS;
    for (size_t i = 0; i < REGISTERS; i += sizeof(uint64_t))
        for (uint64_t eight = load64(sketch->registers + i); eight;) {
            unsigned shift = (unsigned)__builtin_ctzll(eight) / 8 * 8;
            ranks[eight >> shift & 0xff]++;
            eight &= ~(UINT64_C(0xff) << shift);
        }
    for (size_t rank = 1; rank <= MOST_RANK; rank++)
        ranks[0] -= ranks[rank];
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
