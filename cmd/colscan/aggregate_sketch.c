/* approx_count_distinct, by HyperLogLog. Until there are many hashes it keeps them all, and is exact. */
#include "colscan/aggregate.h"

#include <math.h>

enum { INDEX_BITS = 14, REGISTERS = 1 << INDEX_BITS, MOST_HASHES = 256, MOST_RANK = 64 - INDEX_BITS + 1 };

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

static bool add_hash(Sketch *sketch, uint64_t hash, Arena *heap) {
    uint32_t at = 0;
    for (uint32_t end = sketch->registers ? 0 : sketch->count; at < end;) {
        uint32_t middle = (at + end) / 2;
        if (sketch->hashes[middle] == hash)
            return true;
        if (sketch->hashes[middle] < hash)
            at = middle + 1;
        else
            end = middle;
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
static bool add_to_sketch(Folding *folding, void *state, Value *args) {
    Buffer *text = &folding->evaluator->text;
    Slice bytes = args->text;
    text->size = 0;
    if (!kind_is_text(args->kind)) {
        Value plain = value_canonical(*args);
        folding->evaluator->context.zone = NULL;
        value_append_text(text, &plain, &folding->evaluator->context);
        bytes = buffer_slice(text);
    }
    return evaluator_check(folding->evaluator, !text->failed && add_hash(state, stable_hash(bytes), folding->heap));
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
    for (size_t i = 0; i < REGISTERS; i++)
        ranks[sketch->registers[i]]++;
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
    {"approx_count_distinct", 1, sizeof(Sketch), aggregate_long_type, add_to_sketch, save_sketch, merge_sketch,
     .finish = finish_sketch},
    {0},
};
