#include "colscan/group_items.h"

#include "base/pool.h"

#include <stdlib.h>

/* Values are counted while there are fewer pairs than this and one for so many rows. That bounds the samples, too. */
enum { FEW_PAIRS = 32 * 1024, ROWS_PER_PAIR = 12 };
enum { AT_ONCE = 512, TASK_PAIRS = 128 * AT_ONCE };

void group_items_clear_pairs(GroupItems *items) {
    keys_free(&items->values);
    keys_free(&items->pairs);
    buffer_free(&items->counts);
}

void group_items_clear(GroupItems *items) {
    group_items_clear_pairs(items);
    buffer_free(&items->samples.list);
    BUFFER_EACH (Samples, run, &items->runs)
        buffer_free(&run->list);
    buffer_free(&items->runs);
    item_log_free(&items->log);
    BUFFER_EACH (ItemLog, log, &items->logs)
        item_log_free(log);
    buffer_free(&items->logs);
    items->samples = (Samples){0};
    items->rows = 0;
}

size_t group_items_pair_memory(const GroupItems *items) {
    return items->counts.size + keys_memory(&items->values) + keys_memory(&items->pairs);
}

/*
 * Samples come with a pair for every twelve, so they fill at most about three quarters of a table. Their copy at the
 * end then fits in the memory that spilled parts would have had.
 */
size_t group_items_memory(const GroupItems *items) {
    size_t listed = items->samples.list.size;
    return group_items_pair_memory(items) + item_log_memory(&items->log) +
           (listed ? listed + items->pairs.count * sizeof(Sample) : 0);
}

static bool settle(GroupItems *items, Error *error) {
    return (!items->values.failed && !items->pairs.failed &&
            buffer_fill_to(&items->counts, 0, items->pairs.count * sizeof(uint64_t))) ||
           error_memory(error);
}

bool group_items_count(GroupItems *items, Evaluator *evaluator, const Targets *targets, const Vector *values) {
    uint32_t *numbers = EVALUATOR_ARRAY(evaluator, uint32_t, selection_extent(targets->rows));
    if (!numbers)
        return false;
    keys_number_vector(&items->values, values, targets->rows, numbers, evaluator->arena);
    keys_number_pairs(&items->pairs, targets->groups, numbers, targets->rows, evaluator->arena);
    if (!settle(items, evaluator->error))
        return false;
    for (uint32_t i = 0; i < targets->rows.count; i++)
        BUFFER_ITEMS(&items->counts, uint64_t)[numbers[targets->rows.rows[i]]]++;
    return true;
}

/* Narrows the rows to those whose values do not fit, and moves those in `made` to its front. */
static bool list_values(Samples *samples, Evaluator *evaluator, Targets *targets, const Vector *values, Value *made) {
    uint32_t *left = EVALUATOR_ARRAY(evaluator, uint32_t, targets->rows.count), count = 0;
    for (uint32_t i = 0; left && i < targets->rows.count; i++) {
        uint32_t row = targets->rows.rows[i];
        Value value = made ? made[i] : vector_get(values, row);
        if (LIKELY(samples_add(samples, targets->groups[row], &value, 1)))
            continue;
        if (made)
            made[count] = value;
        left[count++] = row;
    }
    targets->rows = (Selection){left, count};
    return left && buffer_check(&samples->list, evaluator->error);
}

bool group_items_sample(GroupItems *items, Evaluator *evaluator, Targets targets, Vector values, Value *made) {
    /* Counted values forget that they were doubles, so the first one sets the words' kind. */
    if (!items->rows && targets.rows.count) {
        Value first = made ? *made : vector_get(&values, targets.rows.rows[0]);
        samples_fit(&items->samples, &first, &(int64_t){0});
    }
    items->rows += targets.rows.count;
    bool lists = !items->counts_all && items->pairs.count > FEW_PAIRS + items->rows / ROWS_PER_PAIR;
    if (lists && !list_values(&items->samples, evaluator, &targets, &values, made))
        return false;
    return !targets.rows.count ||
           ((!made || evaluator_check(evaluator, vector_from_values(&values, made, targets.rows, evaluator->arena))) &&
            group_items_count(items, evaluator, &targets, &values));
}

Step group_items_count_samples(GroupItems *items, Evaluator *evaluator) {
    Buffer *list = &items->samples.list;
    Selection rows = selection_all((uint32_t)MIN(BUFFER_COUNT(list, Sample), (size_t)AT_ONCE));
    items->counts_all = true;
    if (!rows.count) {
        buffer_free(list);
        return STEP_END;
    }
    list->size -= rows.count * sizeof(Sample);
    const Sample *samples = (const void *)(list->data + list->size);
    uint32_t groups[AT_ONCE], numbers[AT_ONCE];
    for (uint32_t i = 0; i < rows.count; i++) {
        Value value = samples_value(&items->samples, samples[i].word);
        groups[i] = samples[i].group;
        numbers[i] = keys_number_value(&items->values, &value);
    }
    ArenaMark mark = arena_mark(evaluator->arena);
    keys_number_pairs(&items->pairs, groups, numbers, rows, evaluator->arena);
    arena_rewind(evaluator->arena, mark);
    if (!settle(items, evaluator->error))
        return STEP_FAILED;
    for (uint32_t i = 0; i < rows.count; i++)
        BUFFER_ITEMS(&items->counts, uint64_t)[numbers[i]] += samples[i].count;
    return STEP_OK;
}

Step group_items_list(GroupItems *items, Error *error) {
    Samples *samples = &items->samples;
    size_t size = samples->list.size;
    for (uint32_t pair = 0, group, number; pair < items->pairs.count; pair++) {
        keys_pair(&items->pairs, pair, &group, &number);
        Value value = keys_value(&items->values, number);
        uint64_t count = BUFFER_ITEMS(&items->counts, uint64_t)[pair];
        if (count > UINT32_MAX || !samples_add(samples, group, &value, (uint32_t)count)) {
            samples->list.size = size;
            return buffer_check(&samples->list, error) ? STEP_END : STEP_FAILED;
        }
    }
    group_items_clear_pairs(items);
    return step_from(buffer_check(&samples->list, error));
}

/* Sets the number here of each of the other's values. */
static bool merge_values(Keys *values, const Keys *other, uint32_t *numbers, Evaluator *evaluator) {
    Value some[AT_ONCE];
    for (uint32_t first = 0; first < other->count; first += AT_ONCE, arena_reset(evaluator->arena)) {
        Selection rows = selection_all(MIN(other->count - first, (uint32_t)AT_ONCE));
        for (uint32_t i = 0; i < rows.count; i++)
            some[i] = keys_value(other, first + i);
        Vector vector;
        if (!evaluator_check(evaluator, vector_from_values(&vector, some, rows, evaluator->arena)))
            return false;
        keys_number_vector(values, &vector, rows, numbers + first, evaluator->arena);
    }
    return evaluator_check(evaluator, !values->failed);
}

typedef struct {
    const Keys *pairs, *others;
    const uint32_t *groups, *values; /* what the others' numbers are here */
    bool *is_new;                    /* for each of the others */
} Overlap;

static void translate_pair(const Overlap *overlap, uint32_t pair, uint32_t *group, uint32_t *value) {
    keys_pair(overlap->others, pair, group, value);
    *group = overlap->groups[*group];
    *value = overlap->values[*value];
}

static bool mark_new_pairs(void *context, size_t task, unsigned worker, Error *error) {
    (void)worker;
    const Overlap *overlap = context;
    Keys view = keys_view(overlap->pairs);
    Arena arena = {0};
    uint32_t groups[AT_ONCE], values[AT_ONCE];
    size_t end = MIN((task + 1) * TASK_PAIRS, overlap->others->count);
    for (size_t first = task * TASK_PAIRS; first < end; first += AT_ONCE, arena_reset(&arena)) {
        Selection rows = selection_all((uint32_t)MIN(end - first, (size_t)AT_ONCE));
        for (uint32_t i = 0; i < rows.count; i++)
            translate_pair(overlap, (uint32_t)first + i, &groups[i], &values[i]);
        keys_number_pairs(&view, groups, values, rows, &arena);
        for (uint32_t i = 0; i < rows.count; i++)
            overlap->is_new[first + i] = values[i] == KEY_UNKNOWN;
    }
    arena_free(&arena);
    keys_free_view(&view);
    return !view.failed || error_memory(error);
}

/* All threads look the other's pairs up. The new ones are then only listed, as the last merge looks up no more. */
static bool merge_distinct(GroupItems *items, const GroupItems *other, const uint32_t *places, unsigned threads,
                           Evaluator *evaluator) {
    const uint32_t count = other->pairs.count;
    uint32_t *values = calloc((size_t)other->values.count + 1, sizeof *values);
    Overlap overlap = {&items->pairs, &other->pairs, places, values, calloc((size_t)count + 1, sizeof(bool))};
    bool merged = evaluator_check(evaluator, values && overlap.is_new && keys_prepare_views(&items->pairs)) &&
                  merge_values(&items->values, &other->values, values, evaluator) &&
                  pool_for_each(mark_new_pairs, count / TASK_PAIRS + 1, &overlap, threads, evaluator->error);
    for (uint32_t pair = 0, group, value; merged && pair < count; pair++)
        if (overlap.is_new[pair]) {
            translate_pair(&overlap, pair, &group, &value);
            keys_append_pair(&items->pairs, group, value);
        }
    free(values);
    free(overlap.is_new);
    return merged && evaluator_check(evaluator, !items->pairs.failed);
}

static bool take_run(Buffer *runs, Samples *run, size_t index) {
    Buffer *grown = runs;
    if (BUFFER_COUNT(runs, Samples) < MOST_SAMPLE_RUNS) {
        buffer_append(runs, run, sizeof *run);
        run->list = runs->failed ? run->list : (Buffer){0};
    } else {
        grown = &BUFFER_ITEMS(runs, Samples)[index].list;
        buffer_append_slice(grown, buffer_slice(&run->list));
        buffer_free(&run->list);
    }
    return !grown->failed;
}

static bool take_log(Buffer *logs, ItemLog *log) {
    buffer_append(logs, log, sizeof *log);
    *log = logs->failed ? *log : (ItemLog){0};
    return !logs->failed;
}

bool group_items_end_run(GroupItems *items, Error *error) {
    return ((!items->samples.list.size || take_run(&items->runs, &items->samples, 0)) &&
            (!items->log.entries.size || take_log(&items->logs, &items->log))) ||
           error_memory(error);
}

bool group_items_merge(GroupItems *items, GroupItems *other, const uint32_t *places, unsigned threads,
                       Evaluator *evaluator) {
    for (size_t i = 0; i < BUFFER_COUNT(&other->runs, Samples); i++) {
        Samples *run = &BUFFER_ITEMS(&other->runs, Samples)[i];
        BUFFER_EACH (Sample, sample, &run->list)
            sample->group = places[sample->group];
        if (!take_run(&items->runs, run, i))
            return error_memory(evaluator->error);
    }
    BUFFER_EACH (ItemLog, log, &other->logs) {
        BUFFER_EACH (LogEntry, entry, &log->entries)
            entry->group = places[entry->group];
        if (!take_log(&items->logs, log))
            return error_memory(evaluator->error);
    }
    return !other->pairs.count || merge_distinct(items, other, places, threads, evaluator);
}

bool group_items_merge_saved(GroupItems *items, uint32_t group, Cursor *saved, const Folding *folding) {
    uint64_t count = (uint64_t)cursor_varint(saved);
    const Slice tagged = slice_between(saved->at, saved->end);
    if (!value_validate(tagged))
        cursor_fail(saved);
    Value item = value_decode(saved);
    if (saved->failed)
        return true;
    if (aggregate_items_are_ordered(folding->expr))
        return evaluator_check(folding->evaluator,
                               folding->portable
                                   ? item_log_add(&items->log, group, tagged, folding->order, true)
                                   : item_log_add(&items->log, group, slice_from(item.text, ITEM_ORDER_SIZE),
                                                  load64(item.text.data), false));
    uint32_t pair = keys_number_pair(&items->pairs, group, keys_number_value(&items->values, &item));
    if (!settle(items, folding->evaluator->error))
        return false;
    BUFFER_ITEMS(&items->counts, uint64_t)[pair] += count;
    return true;
}
