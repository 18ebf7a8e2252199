#include "colscan/group_items.h"

#include <stdlib.h>

/* Values are counted while there are fewer pairs than this and one for so many rows. That bounds the samples, too. */
enum { FEW_PAIRS = 32 * 1024, ROWS_PER_PAIR = 12 };
enum { AT_ONCE = 512 };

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
           (listed ? listed + group_items_pair_count(items) * sizeof(Sample) : 0);
}

static bool settle(GroupItems *items, Error *error) {
    return (!items->values.failed && !items->pairs.failed &&
            buffer_fill_to(&items->counts, 0,
                           items->has_counts ? group_items_pair_count(items) * sizeof(uint64_t) : 0)) ||
           error_memory(error);
}

bool group_items_count(GroupItems *items, Evaluator *evaluator, const Targets *targets, const Vector *values) {
    uint32_t *numbers = EVALUATOR_ARRAY(evaluator, uint32_t, selection_extent(targets->rows));
    if (!numbers)
        return false;
    keys_number_vector(&items->values, values, targets->rows, numbers, evaluator->arena);
    if (items->has_groups)
        keys_number_pairs(&items->pairs, targets->groups, numbers, targets->rows, evaluator->arena);
    if (!settle(items, evaluator->error))
        return false;
    for (uint32_t i = 0; items->has_counts && i < targets->rows.count; i++)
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
    bool lists = !items->counts_all && group_items_pair_count(items) > FEW_PAIRS + items->rows / ROWS_PER_PAIR;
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
    if (items->has_groups)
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
    for (uint32_t i = 0; i < group_items_pair_count(items); i++) {
        ItemPair pair = group_items_pair(items, i);
        Value value = keys_value(&items->values, pair.value);
        if (pair.count > UINT32_MAX || !samples_add(samples, pair.group, &value, (uint32_t)pair.count)) {
            samples->list.size = size;
            return buffer_check(&samples->list, error) ? STEP_END : STEP_FAILED;
        }
    }
    group_items_clear_pairs(items);
    return step_from(buffer_check(&samples->list, error));
}

static bool merge_distinct(GroupItems *items, GroupItems *other, const uint32_t *places, unsigned threads,
                           Error *error) {
    uint32_t *numbers = calloc(MAX(other->values.count, other->pairs.count), sizeof *numbers);
    bool merged = numbers ? keys_merge(&items->values, &other->values, numbers, threads, error) : error_memory(error);
    if (merged && items->has_groups) {
        keys_translate_pairs(&other->pairs, places, numbers);
        merged = keys_merge(&items->pairs, &other->pairs, numbers, threads, error);
    }
    free(numbers);
    return merged;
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

bool group_items_merge(GroupItems *items, GroupItems *other, const uint32_t *places, unsigned threads, Error *error) {
    for (size_t i = 0; i < BUFFER_COUNT(&other->runs, Samples); i++) {
        Samples *run = &BUFFER_ITEMS(&other->runs, Samples)[i];
        BUFFER_EACH (Sample, sample, &run->list)
            sample->group = places[sample->group];
        if (!take_run(&items->runs, run, i))
            return error_memory(error);
    }
    BUFFER_EACH (ItemLog, log, &other->logs) {
        BUFFER_EACH (LogEntry, entry, &log->entries)
            entry->group = places[entry->group];
        if (!take_log(&items->logs, log))
            return error_memory(error);
    }
    return !other->values.count || merge_distinct(items, other, places, threads, error);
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
    uint32_t pair = keys_number_value(&items->values, &item);
    if (items->has_groups)
        pair = keys_number_pair(&items->pairs, group, pair);
    if (!settle(items, folding->evaluator->error))
        return false;
    if (items->has_counts)
        BUFFER_ITEMS(&items->counts, uint64_t)[pair] += count;
    return true;
}
